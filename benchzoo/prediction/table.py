"""The table that `predict` returns: predictions, their intervals, and warnings."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchzoo.common.text import counted
from benchzoo.io.names import find_column
from benchzoo.prediction.calibration import bounds, require_level
from benchzoo.prediction.contributions import contributions
from benchzoo.prediction.forecast import Forecast
from benchzoo.prediction.reading import Request, new_table
from benchzoo.prediction.refitting import FinalModel
from benchzoo.task.history import History
from benchzoo.task.novelty import Novelty, Profile
from benchzoo.task.roles import split_names
from benchzoo.task.task import Task

NO_HISTORY = "not predicted: the rows just before it in time are missing, or their target is"
AFTER_TRAINING = (
    "The forecasts follow the training table. For those after the --test table, give it as the "
    "new table."
)
FAR_EXPOSURE = 5
ODD_LAG = "a lag comes from a row with a warning"


def prediction_table(
    final: FinalModel, request: Request, level: float | None, explain: bool
) -> pd.DataFrame:
    if level is not None:
        require_level(final, level)
    read, unit = new_table(final.record, request, final.record.task.raw_schema), request.unit
    table, new, novelty, by = read.whole, read.frame.reset_index(drop=True), read.novelty, read.by
    model = final.fitted()[-1]
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        forecast = model.forecast(new)
        columns = model.outcome.table(forecast.outputs)
        if level is not None:
            columns["low"], columns["high"] = bounds(final, new, forecast, level)
        parts = contributions(final, model, forecast) if explain else None
    result, blank, history = pd.DataFrame(columns), forecast.lacks_history, model.history
    others, is_stacked = len(table.frame) - len(new), bool(history and history.horizon)
    if is_stacked:
        novelty, others = _of_forecasts(final.record.task, forecast, request), 0
    if blank.any() or others:
        # Whole numbers and truth values stay what they are beside a blank.
        labels = {name: object for name, column in result.items() if column.dtype.kind in "ib"}
        result = result.astype(labels).mask(pd.Series(blank), axis=0)
    if any(texts := _warnings(novelty, forecast, final.record.task)) or others:
        result["warning"] = texts
    if is_stacked and history.panel:
        result[history.panel + "_" * (history.panel in ("time", "step"))] = forecast.features[
            history.panel
        ]
    if forecast.times is not None and (is_stacked or history.lead or forecast.is_recursive):
        result = result.assign(**_time_columns(history, forecast.times))
        result["step"] = pd.Series(forecast.steps, dtype="Int64").mask(blank)
    if parts is not None:
        result = result.join(parts.mask(pd.Series(blank), axis=0))
    notes = read.notes
    if model.outcome.cut_off not in (None, 0.5):
        notes.append(model.outcome.decision_rule)
    if is_stacked:
        notes += [text for _, text in novelty.notes()]
        notes += [AFTER_TRAINING] * bool(final.record.task.is_test.any() and not len(new))
    if blank.any() and not is_stacked:
        notes.append(
            f"{counted(blank.sum(), 'row')} left blank; the column 'warning' says why. Where lags "
            "need earlier rows, add those rows; a target that you leave blank there is forecast."
        )
    if others:
        notes.append(f"{counted(others, 'row')} whose {by!r} is not {unit!r}: left blank.")
        result = result.set_axis(read.frame.index).reindex(table.frame.index)
        result["warning"] = result["warning"].fillna(f"not predicted: {by!r} is not {unit!r}")
    result.attrs["notes"] = notes
    return result


def _time_columns(history: History, times: pd.Series) -> dict[str, pd.Series]:
    """Of two time columns, `time` is the first."""
    if history.parts is None:
        is_whole = times.dtype.kind == "f" and (times.dropna() % 1 == 0).all()
        return {"time": times.convert_dtypes() if is_whole else times}
    days, prompts = history.parts.split(times).values()
    return {"time": days, f"time_{history.parts.second}": prompts}


def _of_forecasts(task: Task, forecast: Forecast, request: Request) -> Novelty:
    """Only a known column can be refused, since all of a series' forecasts share one origin."""
    assert task.history
    history = task.history
    known = {name: column for name, role, column in history.derived if role == "ahead"}
    names = {n: n for n in task.features if n not in (*history.made_names, *known.values())} | known
    old, new = (
        own[list(names)].rename(columns=names) for own in (task.features, forecast.features)
    )
    found = Profile.of(old, history.time, history.panel).compare(new).oddities
    novelty = Novelty([replace(o, refuses=o.refuses and o.column in known.values()) for o in found])
    kept = [find_column(n, task.columns, "--keep") for n in split_names(request.keep, list(old))]
    novelty.require_familiar(kept, "the new table")
    return novelty


def _unpredicted(history: History | None) -> str:
    if history and history.horizon:
        steps = counted(history.horizon, "step")
        return f"not predicted: it is not within {steps} after the last observed row of its series"
    later = ", or the later row with what is known ahead is" * bool(history and history.known)
    beyond = ", or the time to forecast lies beyond --max-gap"
    return NO_HISTORY + later + beyond * bool(history and history.lead and history.is_gap_given)


def _warnings(novelty: Novelty, forecast: Forecast, task: Task) -> list[str]:
    marks = novelty.marks()
    if exposure := task.outcome.companions.get("exposure"):
        is_blank = forecast.features[exposure].isna().to_numpy()
        marks.append((is_blank, f"not predicted: {exposure!r} is blank"))
        most = task.outcome.beside(task.target)["exposure"].max()
        is_far = (forecast.features[exposure] > FAR_EXPOSURE * most).to_numpy()
        marks.append((is_far, f"{exposure!r} is far above the training values, up to {most:g}"))
    is_odd = np.zeros(len(forecast.steps) + 1, dtype=bool)
    for rows, _ in marks:
        is_odd[:-1] |= rows
    if forecast.lag_rows:
        marks.append((is_odd[np.array(forecast.lag_rows)].any(axis=0) & ~is_odd[:-1], ODD_LAG))
    texts: list[list[str]] = [[] for _ in forecast.steps]
    for rows, text in [(forecast.lacks_history, _unpredicted(task.history)), *marks]:
        for row in np.flatnonzero(rows):
            texts[row].append(text)
    return ["; ".join(each) for each in texts]
