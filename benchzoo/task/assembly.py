"""From a Dataset and one of its targets to a Task."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.io.table import kind_of, kinds_of
from benchzoo.outcomes.censored import censoring_notes, other_endpoints
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.outcomes.weights import weight_notes
from benchzoo.settings import Settings
from benchzoo.task.checks import kept_counters
from benchzoo.task.copies import find_copies, joined, shared_with_test, table_cells, whole_rows
from benchzoo.task.history import (
    History,
    Timeline,
    clock,
    last_rows,
    rows_at,
    series_codes,
    time_order,
)
from benchzoo.task.leaks import find_leaks
from benchzoo.task.privacy import discreet
from benchzoo.task.roles import Dataset
from benchzoo.task.task import Task

FEWEST_ROWS = 10
MAX_LAGGED_CELLS = 200_000_000


def make_task(data: Dataset, outcome: Outcome, settings: Settings) -> Task:
    notes: list[Note] = []
    target, predictors = outcome.name, data.predictors
    past = [name for name in data.targets if name not in data.without_past]
    if data.time:
        data = _in_time_order(data, data.time, notes)
        if settings.folds or settings.repeats:
            message = "--folds and --repeats do nothing with --time."
            notes.append(Note("unused_option", None, message))
    y = outcome.encode(data.frame[target])
    label_row, has_label_row = np.arange(len(y)), np.ones(len(y), dtype=bool)
    if data.time and settings.lead:
        times, series = clock(data.frame[data.time]), series_codes(data.frame, data.panel)
        label_row = rows_at(times, series, settings.lead)
        has_label_row = (label_row >= 0) & (data.is_test[label_row] == data.is_test)
        predictors = [*predictors, *past]
    y = y[label_row]
    if missing := int(np.sum(has_label_row & np.isnan(y))):
        message = f"{counted(missing, 'row')} without a value of {target!r}: dropped."
        notes.append(Note("missing_target", target, message))
    used = has_label_row & ~np.isnan(y)
    labelled = data.frame[[target, *outcome.companions.values()]].iloc[label_row]
    used[used] = informative_rows(outcome, labelled[used], notes, "dropped")
    training = used & ~data.is_test
    require_rows(training.sum(), target, settings)
    observed = outcome.target(y[used], labelled[used])
    own = observed.take(~data.is_test[used])
    if not np.ptp(own.values):
        raise InputError(f"the target {target!r} is constant, so there is nothing to predict")

    suspects = [name for name in predictors if name not in (target, data.time)]
    leaks, leak_notes = _leaks(data.frame.loc[training, suspects], outcome, own, data)
    if own.events is not None:
        rest = data.frame.loc[training, suspects].drop(
            columns=[n.column for n in leak_notes if n.column]
        )
        leak_notes += other_endpoints(rest, own.values, data.keep)
    elif not data.time:
        others = [name for name in data.outcome_columns if name != target]
        table = data.frame[training].drop(columns=others)
        leak_notes[:0] = censoring_notes(table, target, data.dropped, data.keep)
    predictors = [name for name in predictors if name not in leaks]
    notes += kept_counters(name for name in data.counters if name not in leaks)
    shown = [*predictors, *data.outcome_columns, *filter(None, [data.time, data.panel, data.by])]
    data = replace(data, notes=discreet(data.notes, shown, data.group))
    features, history, timeline = data.frame[predictors].reset_index(drop=True), None, None
    if data.time:
        history = _history(data, data.time, target, [*dict.fromkeys(predictors + past)], settings)
        if history.lags:
            features = features.join(history.lagged(data.frame.reset_index(drop=True)))
        recent = history.recent(features, outcome.encode)
        timeline = _timeline(data, history, recent, label_row, notes).take(used)
    if not features.shape[1]:
        reasons = " ".join(note.message for note in [*data.notes, *leak_notes][:3])
        raise InputError(f"no column is left to predict {target!r} from. {reasons}".strip())
    notes += outcome.notes(own, settings.folds or 10)
    notes += [] if own.weights is None else weight_notes(outcome.weights, own.weights)
    task = Task(
        features[used].reset_index(drop=True),
        outcome,
        observed,
        data.frame.index.to_numpy()[used],
        data.is_test[used],
        _column_roles(data.frame, predictors, target)
        | {name: role for role, name in outcome.companions.items()},
        data.source,
        data.description,
        timeline=timeline,
        history=history,
        notes=[*leak_notes, *data.notes, *notes],
        formats={name: form for name, form in data.formats.items() if name not in leaks},
        subgroups=data.frame.loc[used, data.subgroups].reset_index(drop=True),
        group=data.group,
    )
    return task if data.time else _grouped(task, data.subset(np.flatnonzero(used)), settings)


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


def _column_roles(frame: pd.DataFrame, predictors: list[str], target: str) -> dict[str, str]:
    used = set(predictors)
    return {
        name: kind if name in used else "dropped"
        for name, kind in kinds_of(frame).items()
        if name != target or name in used
    }


def require_rows(count: int, target: str, settings: Settings) -> None:
    fewest = min(FEWEST_ROWS, (settings.initial or FEWEST_ROWS) + 1)
    if count < fewest:
        raise InputError(
            f"too few rows: {count} with a value of {target!r}, and at least {fewest} are needed"
        )


def _in_time_order(data: Dataset, time: str, notes: list[Note]) -> Dataset:
    if undated := int(data.frame[time].isna().sum()):
        message = f"{counted(undated, 'row')} without a time: dropped."
        notes.append(Note("missing_time", time, message))
        data = data.subset(np.flatnonzero(data.frame[time].notna()))
    relevant = {*data.predictors, *data.targets, time, data.panel}
    columns = [name for name in data.frame if name in relevant]
    data = data.subset(time_order(data.frame[columns], time, data.panel))
    times = data.frame[time]
    if times[data.is_test].min() <= times[~data.is_test].max():
        raise InputError(
            f"with --time, every row of --test must be later in {time!r} than the data"
        )
    return data


def _history(
    data: Dataset, time: str, target: str, columns: list[str], settings: Settings
) -> History:
    kinds = kinds_of(data.frame)
    varying = [n for n in columns if n not in (data.panel, time) and kinds[n] != "date"]
    if len(varying) * settings.lags * len(data.frame) > MAX_LAGGED_CELLS:
        raise InputError(
            f"--lags {settings.lags} would add more than {MAX_LAGGED_CELLS:,} cells; "
            "use fewer lags, or --drop columns"
        )
    taken, lags = set(data.frame), []
    for steps in range(1, settings.lags + 1):
        for column in varying:
            name = f"{column}_lag{steps}"
            while name in taken:
                name += "_"
            taken.add(name)
            lags.append((name, column, steps))
    own_past = [target] if settings.lead and target in columns else []
    own_past += [name for name, column, _ in lags if column == target]
    stored = [*dict.fromkeys(filter(None, [time, data.panel, *columns]))]
    depth = settings.lead + settings.lags
    tail = last_rows(data.frame.loc[~data.is_test, stored], data.panel, target, depth)
    names = sorted(data.frame[data.panel].fillna("").unique()) if data.panel else []
    return History(time, data.panel, settings.lead, lags, own_past, tail, names)


def _timeline(
    data: Dataset, history: History, recent: Array, label_row: Array, notes: list[Note]
) -> Timeline:
    column = data.frame[history.time]
    times, series = clock(column), series_codes(data.frame, data.panel)
    if (history.lead or history.lags) and pd.MultiIndex.from_arrays([times, series]).has_duplicates:
        message = (
            "Several rows of one series share a time; leads and lags step past such rows. "
            "If they belong to different series, use --panel."
        )
        notes.append(Note("tied_times", history.time, message))
    return Timeline(times, times[label_row], series, recent, kind_of(column) == "date")


def _grouped(task: Task, data: Dataset, settings: Settings) -> Task:
    """Tie together the rows of a group, and the copies of a row."""
    notes, groups, frame, group = [], None, data.frame, data.group
    if group:
        groups = pd.factorize(frame[group], use_na_sentinel=False)[0]
        if unknown := int(frame[group].isna().sum()):
            message = f"{counted(unknown, 'row')} without a group: kept together as one."
            notes.append(Note("missing_group", group, message))
    rows = whole_rows(task.features, task.target.values, data.counters)
    training, weights = ~task.is_test, task.target.take(~task.is_test).weights
    if (own := table_cells(task.features[training], rows[training], weights)) is not None:
        message = (
            f"The rows are the cells of a table of frequencies. The {own.max() + 1:,} patterns of "
            "the predictors are each kept in one fold, so scores and intervals treat those as "
            "the sample. To have them for "
            f"individuals, repeat each row as {task.outcome.weights!r} says and leave out "
            "--weights."
        )
        notes.append(Note("frequency_table", task.outcome.weights, message))
    elif (own := find_copies(rows[training])) is not None:
        fate = "split as --folds-file says, which may flatter some models"
        if settings.folds_file is None:
            fate = "each is kept in one fold with its original"
        extra = len(own) - own.max() - 1
        notes.append(Note("duplicates", None, f"{counted(extra, 'repeated row')}: {fate}."))
    if own is not None:
        copies = np.r_[own, own.max() + 1 + np.arange(task.is_test.sum())]
        groups = copies if groups is None else joined(groups, copies)
    if task.is_test.any():
        notes += shared_with_test(rows, task.is_test, frame[group] if group else None)
    return replace(task, groups=groups, notes=[*task.notes, *notes])
