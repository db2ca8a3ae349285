"""A frozen model's predictions of a new table that has the outcomes too."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchzoo.analysis.validation import NewRows
from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.io import read_table
from benchzoo.io.names import find_column, matching_columns
from benchzoo.io.schema import Schema
from benchzoo.io.table import Reading, kind_of
from benchzoo.prediction.forecast import Forecast
from benchzoo.prediction.reading import Request, new_table
from benchzoo.prediction.refitting import FinalModel
from benchzoo.task.assembly import informative_rows
from benchzoo.task.copies import shared_with_test, whole_rows
from benchzoo.task.history import clock, rows_at, series_codes, time_order
from benchzoo.task.roles import split_names
from benchzoo.task.subgroups import levels_of, reported_columns
from benchzoo.task.task import Task
from benchzoo.task.timeline import Timeline


def new_rows(final: FinalModel, request: Request, subgroups: Sequence[str]) -> NewRows:
    """Without `subgroups`, those of the run that the new table has."""
    record, task, target = final.record, final.record.task, final.record.task.outcome.name
    schema, asked = _schema(task, subgroups)
    read = new_table(record, request, schema)
    frame = read.frame.reset_index(drop=True)
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        model, positions = final.fitted()[-1], read.frame.index.to_numpy()
        frame = task.history.timed(frame) if task.history else frame
        timeline: Timeline | None
        if task.history and task.history.horizon:
            forecast, frame, timeline = _stacked(model, frame, task)
            positions, order = positions[frame.index], np.arange(len(frame))
            y, labels, frame = _encoded(task, frame), order, frame.reset_index(drop=True)
        else:
            forecast, (order, y, labels, timeline) = model.forecast(frame), _in_order(task, frame)
        others = {m.name: replace(final, entry=m).fitted()[-1] for m in record.baselines}
        baselines = {name: own.feature_output(forecast.features) for name, own in others.items()}
    is_scored = ~np.isnan(y) & ~forecast.lacks_history
    if task.history and task.history.lead:
        is_scored &= ~task.history.missed(frame)
    rows = order[is_scored[order]]
    outcome, notes = task.outcome, list[Note]()
    if outcome.weights and outcome.weights not in frame:
        message = f"The new table has no column {outcome.weights!r}, so its rows count alike."
        outcome, notes = replace(outcome, weights=""), [Note("no_weights", None, message)]
    labelled, known, total = frame.iloc[labels[rows]], len(rows), len(frame)
    kept = informative_rows(outcome, labelled, notes, "not scored")
    if not len(rows := rows[kept]):
        raise InputError(f"the new table has no row with a value of {target!r} to score")
    frame = frame.iloc[rows].reset_index(drop=True)
    for name in (name for name in asked if name in frame and name not in task.raw_schema.kinds):
        frame[name] = _typed(frame[name]) if name != task.group else frame[name]
    group = task.group if task.group in frame else None
    shown = reported_columns(frame, [name for name in asked if name in frame], group)
    new = replace(
        task,
        features=forecast.features[list(task.features)].iloc[rows].reset_index(drop=True),
        outcome=outcome,
        target=outcome.target(y[rows], labelled[kept]),
        rows=positions[rows],
        is_test=np.zeros(len(rows), bool),
        source=Path(request.data).name if isinstance(request.data, str | Path) else "",
        reading=read.whole.description,
        groups=pd.factorize(frame[group], use_na_sentinel=False)[0] if group else None,
        timeline=timeline and timeline.take(rows),
        subgroups=_cut_as_before(frame[shown], task),
        group=group,
    )
    notes += [*read.whole.notes, *(Note("unlike_training", *each) for each in read.novelty.notes())]
    is_kept = any(matching_columns(n, [target]) for n in split_names(request.keep, [target]))
    notes += outcome.notes_on_new(new.target, "The new rows", is_kept)
    is_direct = bool(task.history and task.history.horizon)
    is_recursive = (forecast.steps[rows] > forecast.first_step) & (not is_direct)
    notes += _on_rows(task, new, total - known, is_recursive)
    baselines = {name: own[rows] for name, own in baselines.items()}
    options: dict[str, Any] = {
        "target": target * (len(record.settings.target) > 1),
        "unit": request.unit,
    }
    options |= {"subgroups": list(subgroups), "keep": list(request.keep), **request.reading}
    given = {name: value for name, value in options.items() if value}
    return NewRows(replace(new, notes=notes), forecast.outputs[rows], baselines, given)


def _schema(task: Task, subgroups: Sequence[str]) -> tuple[Schema, list[str]]:
    """With the target, the groups and the subgroups. Also returns the last by their names."""
    schema, target, known = (
        task.fitting_schema,
        task.outcome.name,
        [*task.columns, task.outcome.name],
    )
    stored = [] if task.subgroups is None else [n for n in task.subgroups if n != task.group]
    names = split_names(subgroups, known)
    asked = [
        find_column(n, known, "--subgroups") if matching_columns(n, known) else n for n in names
    ]
    if target in asked:
        raise InputError(f"--subgroups {target!r} is the target; name other columns")
    labels = [str(label) for label in task.outcome.classes]
    form = task.formats.get(target)
    is_text = any(isinstance(label, str | bool) for label in task.outcome.classes)
    schema.kinds[target] = form.kind if form else "categorical" if is_text else "numeric"
    schema.levels.update({target: labels} if schema.kinds[target] == "categorical" else {})
    if schema.kinds[target] == "numeric":  # So that a code such as −999 is known for one.
        values = task.outcome.decode(task.target.values)
        schema.ranges[target] = float(values.min()), float(values.max())
    schema.formats.update({target: form} if form else {})
    optional = [
        name
        for name in [*stored, *filter(None, [task.group])]
        if name not in {*schema.kinds, *asked}
    ]
    for name in [*optional, *(name for name in asked if name not in schema.kinds)]:
        schema.kinds[name], schema.levels[name] = "categorical", []
    optional += filter(None, [task.outcome.weights])
    return replace(schema, optional=tuple(optional)), list(dict.fromkeys(asked or stored))


def _typed(column: pd.Series) -> pd.Series:
    """A column that the model does not use was read as text, and may hold numbers or dates."""
    typed = read_table(column.to_frame().assign(**{f"{column.name}_": 1}), Reading()).frame.iloc[
        :, 0
    ]
    return column if kind_of(typed) == "categorical" or len(typed) != len(column) else typed


def _cut_as_before(subgroups: pd.DataFrame, old: Task) -> pd.DataFrame:
    """Numbers and dates get the development rows' quartiles, where the run has that column."""
    sources = [old.features, *([] if old.subgroups is None else [old.subgroups])]
    known = {name: own[name][~old.is_test] for own in sources for name in subgroups if name in own}
    alike = [n for n in known if kind_of(known[n]) == kind_of(subgroups[n]) != "categorical"]
    return subgroups.assign(**{name: levels_of(subgroups[name], known[name]) for name in alike})


def _stacked(
    model: Any, frame: pd.DataFrame, task: Task
) -> tuple[Forecast, pd.DataFrame, Timeline]:
    """With a horizon: a forecast for each origin and step, and the new row that each is of."""
    assert task.history and task.timeline
    both, features, pairs = model.forecaster_.scored(frame)
    times, series = clock(both[task.history.time]), series_codes(both, task.history.panel)
    unknown = np.full(len(features), np.nan)
    own = times[pairs.origins], times[pairs.labels], series[pairs.origins], unknown
    timeline = Timeline(*own, task.timeline.is_date, steps=pairs.steps)
    forecast = Forecast(model.feature_output(features), pairs.steps, unknown > 0, [], features)
    return forecast, frame.iloc[both.index[pairs.labels]], timeline


def _encoded(task: Task, frame: pd.DataFrame) -> Array:
    try:
        return task.outcome.encode(frame[task.outcome.name])
    except InputError as error:
        raise InputError(
            f"{error}; if it means that the outcome is unknown, name it in --missing"
        ) from None


def _in_order(task: Task, frame: pd.DataFrame) -> tuple[Array, Array, Array, Timeline | None]:
    """The rows in time order, and the encoded value and the row that each prediction is of."""
    labels, y, history = np.arange(len(frame)), _encoded(task, frame), task.history
    if history is None or task.timeline is None:
        return labels, y, labels, None
    order = time_order(frame, history.time, history.panel)
    order = order[frame[history.time].notna().to_numpy()[order]]
    times, series = clock(frame[history.time]), series_codes(frame, history.panel)
    if history.lead and len(order):
        later = rows_at(times[order], history.stretches(frame.iloc[order]), history.lead)
        labels[order] = np.where(later >= 0, order[later], -1)
        y = np.r_[y, np.nan][labels]
    unknown = np.full(len(y), np.nan)
    return order, y, labels, Timeline(times, times, series, unknown, task.timeline.is_date)


def _not_later(old: Task, new: Task) -> int:
    """The rows from the time of training. On own clocks, new series may well be."""
    if not (old.timeline and new.timeline) or old.timeline.progress is not None:
        return 0
    return int(np.sum(new.timeline.times <= old.timeline.times[~old.is_test].max()))


def _on_rows(old: Task, new: Task, unscored: int, is_recursive: np.ndarray) -> list[Note]:
    notes, own = [], ~old.is_test
    if unscored:
        lacks = f"a value of {old.outcome.name!r}" + " or earlier rows" * bool(old.history)
        message = f"{counted(unscored, 'row')} without {lacks}: not scored."
        notes.append(Note("missing_target", old.outcome.name, message))
    if count := int(is_recursive.sum()):
        message = f"{counted(count, 'forecast')} had to use earlier forecasts as lags."
        notes.append(Note("recursive", None, message))
    if count := _not_later(old, new):
        message = (
            f"{counted(count, 'new row')} from no later than the training rows: the model may have "
            "seen what followed."
        )
        notes.append(Note("test_overlap", None, message))
    features = pd.concat([old.features[own], new.features], ignore_index=True)
    rows = whole_rows(features, np.r_[old.target.values[own], new.target.values], ())
    sides = [
        task.subgroups[task.group]
        for task in (old, new)
        if task.subgroups is not None and task.group in task.subgroups
    ]
    groups = pd.concat([sides[0][own], sides[1]], ignore_index=True) if len(sides) == 2 else None
    return notes + shared_with_test(rows, np.arange(len(rows)) >= own.sum(), groups)
