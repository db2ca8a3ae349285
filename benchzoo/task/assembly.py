"""From a Dataset and one of its targets to a Task."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.io.table import kinds_of
from benchzoo.outcomes.censored import censoring_notes, other_endpoints
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.outcomes.weights import weight_notes
from benchzoo.settings import Settings
from benchzoo.task.checks import kept_counters
from benchzoo.task.copies import find_copies, joined, shared_with_test, table_cells, whole_rows
from benchzoo.task.horizon import Pairs
from benchzoo.task.leaks import find_leaks
from benchzoo.task.privacy import discreet
from benchzoo.task.roles import Dataset
from benchzoo.task.series import Series
from benchzoo.task.task import Task

FEWEST_ROWS = 10


def make_task(data: Dataset, outcome: Outcome, settings: Settings) -> Task:
    notes: list[Note] = []
    target, predictors, rows = outcome.name, data.predictors, np.arange(len(data.frame))
    series, pairs = None, Pairs(rows, rows, 0 * rows)
    if data.time:
        series = Series(data, outcome, settings, notes)
        data, pairs = series.data, series.pairs()
        predictors = [*predictors, *series.past * series.looks_ahead]
    pairs, observed = _labelled(data, outcome, pairs, settings, notes)
    is_test = data.is_test[pairs.labels]
    own = observed.take(~is_test)
    leaks, leak_notes = _checked(data, outcome, own, pairs.take(~is_test), predictors)
    predictors = [name for name in predictors if name not in leaks]
    texts, text_notes = _usable_texts(data, outcome, own, pairs.take(~is_test), predictors)
    leak_notes += text_notes
    notes += kept_counters(name for name in data.counters if name not in leaks)
    shown = [*predictors, *data.outcome_columns, *filter(None, [data.time, data.panel, data.by])]
    data = replace(data, notes=discreet(data.notes, shown, data.group))
    if series:
        features, timeline = series.features(predictors, pairs, texts)
    else:
        features, timeline = data.frame[predictors].iloc[pairs.origins].reset_index(drop=True), None
    if texts:
        features = features.join(data.frame[texts].iloc[pairs.origins].reset_index(drop=True))
    if not features.shape[1]:
        reasons = " ".join(note.message for note in [*data.notes, *leak_notes][:3])
        raise InputError(f"no column is left to predict {target!r} from. {reasons}".strip())
    notes += outcome.notes(own, settings.folds or 10)
    notes += [] if own.weights is None else weight_notes(outcome.weights, own.weights)
    task = Task(
        features,
        outcome,
        observed,
        data.frame.index.to_numpy()[pairs.origins],
        is_test,
        _column_roles(data, [*predictors, *texts], outcome),
        data.source,
        data.description,
        timeline=timeline,
        history=series.history if series else None,
        notes=[*leak_notes, *data.notes, *notes],
        formats={name: form for name, form in data.formats.items() if name not in leaks},
        subgroups=data.frame[data.subgroups].iloc[pairs.origins].reset_index(drop=True),
        group=data.group,
        texts=tuple(texts),
    )
    if timeline is None:
        return _grouped(task, data.subset(pairs.origins), settings)
    order = np.lexsort([timeline.moments, is_test])
    return task if np.all(np.diff(order) > 0) else task.take(order)


def _labelled(
    data: Dataset, outcome: Outcome, pairs: Pairs, settings: Settings, notes: list[Note]
) -> tuple[Pairs, Target]:
    """The pairs whose outcome is known, and those outcomes."""
    name, y = outcome.name, outcome.encode(data.frame[outcome.name])
    if missing := int(np.isnan(y if settings.horizon else y[np.unique(pairs.labels)]).sum()):
        message = f"{counted(missing, 'row')} without a value of {name!r}: dropped."
        notes.append(Note("missing_target", name, message))
    pairs, columns = pairs.take(~np.isnan(y[pairs.labels])), [name, *outcome.companions.values()]
    pairs = pairs.take(
        informative_rows(outcome, data.frame[columns].iloc[pairs.labels], notes, "dropped")
    )
    training = pairs.labels[~data.is_test[pairs.labels]]
    require_rows(len(np.unique(training)), name, settings)
    if not np.ptp(y[training]):
        raise InputError(f"the target {name!r} is constant, so there is nothing to predict")
    return pairs, outcome.target(y[pairs.labels], data.frame[columns].iloc[pairs.labels])


def _checked(
    data: Dataset, outcome: Outcome, target: Target, pairs: Pairs, predictors: list[str]
) -> tuple[list[str], list[Note]]:
    """The predictors that restate the target, and the notes on leaks and on censoring."""
    nearest = np.flatnonzero(pairs.steps == pairs.steps.min())
    pairs, target = pairs.take(nearest), target.take(nearest)
    suspects = [name for name in predictors if name not in (outcome.name, data.time)]
    frame = data.frame[suspects].iloc[pairs.origins].reset_index(drop=True)
    for name in set(data.known) & set(suspects):
        frame[name] = data.frame[name].array.take(pairs.labels)
    leaks, notes = _leaks(frame, outcome, target, data)
    if target.events is not None:
        rest = frame.drop(columns=[note.column for note in notes if note.column])
        notes += other_endpoints(rest, target.values, data.keep)
    elif not data.time:
        others = [name for name in data.outcome_columns if name != outcome.name]
        table = data.frame.iloc[pairs.origins].drop(columns=others)
        notes[:0] = censoring_notes(table, outcome.name, data.dropped, data.keep)
    return leaks, notes


def _usable_texts(
    data: Dataset, outcome: Outcome, target: Target, pairs: Pairs, predictors: list[str]
) -> tuple[list[str], list[Note]]:
    """Checked apart, so that the other models' columns never depend on a raw model's presence."""
    if not data.texts:
        return [], []
    # A table's only column is never dropped, so the texts get company.
    leaks, notes = _checked(data, outcome, target, pairs, [*data.texts, *predictors[-3:]])
    texts = [name for name in data.texts if name not in leaks]
    return texts, [note for note in notes if note.column in data.texts]


def informative_rows(outcome: Outcome, frame: pd.DataFrame, notes: list[Note], fate: str) -> Array:
    """A mask of those among rows with a value of the target. `notes` gets one on any others."""
    kept = np.ones(len(frame), bool)
    for words, mask in outcome.left_out(frame).items():
        if count := int(np.sum(mask & kept)):
            notes.append(
                Note("left_out", outcome.name, f"{counted(count, 'row')} {words}: {fate}.")
            )
        kept &= ~mask
    return kept


def _leaks(
    frame: pd.DataFrame, outcome: Outcome, target: Target, data: Dataset
) -> tuple[list[str], list[Note]]:
    leaks: list[str] = []
    notes: dict[str | None, Note] = {}
    for values, kind in outcome.facets(target):
        names, found = find_leaks(frame.drop(columns=leaks), values, kind, data.keep, data.counters)
        leaks += names
        notes |= {note.column: note for note in found}
    return leaks, list(notes.values())


def _column_roles(data: Dataset, predictors: list[str], outcome: Outcome) -> dict[str, str]:
    used, made = set(predictors), data.time_parts and data.time_parts.name
    kinds = {
        name: kind if name in used else "dropped"
        for name, kind in kinds_of(data.frame).items()
        if name in used or name not in (outcome.name, made)
    }
    return kinds | {name: role for role, name in outcome.companions.items()}


def require_rows(count: int, target: str, settings: Settings) -> None:
    fewest = min(FEWEST_ROWS, (settings.initial or FEWEST_ROWS) + 1)
    if count < fewest:
        paired = " and a row to predict it from" * bool(settings.lead or settings.horizon)
        raise InputError(
            f"too few rows: {count} with a value of {target!r}{paired}, and at least "
            f"{fewest} are needed"
        )


def _grouped(task: Task, data: Dataset, settings: Settings) -> Task:
    """Tie together the rows of a group, and the copies of a row."""
    notes, groups, frame, group = [], None, data.frame, data.group
    if group:
        groups = pd.factorize(frame[group], use_na_sentinel=False)[0]
        if unknown := int(frame[group].isna().sum()):
            message = f"{counted(unknown, 'row')} without a group: kept together as one."
            notes.append(Note("missing_group", group, message))
    features = task.without_texts().features
    rows = whole_rows(features, task.target.values, data.counters)
    has_own_folds = settings.folds_file is not None or settings.cv is not None
    training, weights = ~task.is_test, task.target.take(~task.is_test).weights
    if (own := table_cells(features[training], rows[training], weights)) is not None:
        message = (
            f"The rows are the cells of a table of frequencies. The {own.max() + 1:,} patterns of "
            "the predictors are each kept in one fold, so scores and intervals treat those as "
            "the sample. To have them for "
            f"individuals, repeat each row as {task.outcome.weights!r} says and leave out "
            "--weights."
        )
        notes.append(Note("frequency_table", task.outcome.weights, message))
    elif (own := find_copies(rows[training])) is not None:
        fate = "split as your own folds say, which may flatter some models"
        if not has_own_folds:
            fate = "each is kept in one fold with its original"
        extra = len(own) - own.max() - 1
        notes.append(Note("duplicates", None, f"{counted(extra, 'repeated row')}: {fate}."))
    # The user's folds follow the user's groups, which copies would join across those folds.
    if own is not None and not (group and has_own_folds):
        copies = np.r_[own, own.max() + 1 + np.arange(task.is_test.sum())]
        groups = copies if groups is None else joined(groups, copies)
    if task.is_test.any():
        notes += shared_with_test(rows, task.is_test, frame[group] if group else None)
    return replace(task, groups=groups, notes=[*task.notes, *notes])
