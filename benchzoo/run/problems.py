"""The comparisons that a command asks for: targets × units × feature sets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import counted, natural
from benchzoo.errors import InputError
from benchzoo.fitting.problem import Problem
from benchzoo.fitting.workflow import seeded
from benchzoo.io import read_table
from benchzoo.io.table import Reading, kind_of
from benchzoo.metrics.custom import PREFIX
from benchzoo.metrics.metric import Metric
from benchzoo.metrics.regression import MAE, RMSE
from benchzoo.outcomes.kinds import METRIC_NAMES, infer_outcome
from benchzoo.outcomes.outcome import Outcome
from benchzoo.record import Name
from benchzoo.resampling.given import given_plan
from benchzoo.resampling.kfold import kfold_plan
from benchzoo.resampling.plan import Resampling
from benchzoo.resampling.rolling import rolling_plan
from benchzoo.settings import Settings
from benchzoo.task.assembly import informative_rows, make_task, require_rows
from benchzoo.task.roles import Dataset
from benchzoo.task.structure import Suspect, suspects
from benchzoo.task.task import Task

MAX_COMPARISONS = 20_000
ROWS_TO_TRY = 200
Planner = Callable[[Task], Resampling]


def problems_of(data: Dataset, settings: Settings) -> dict[Name, Problem | str]:
    """In a study, a comparison that cannot be made is listed with the reason."""
    own, units = data.frame[~data.is_test], _units(data)
    sets = {name: data.matching(name, found) for name, found in dict(settings.feature_set).items()}
    if (count := len(data.targets) * len(units) * max(1, len(sets))) > MAX_COMPARISONS:
        raise InputError(f"that is {count:,} comparisons, and the limit is {MAX_COMPARISONS:,}")
    varying = [name for name in data.targets if own[name].nunique() > 1] or data.targets
    outcomes = {name: _outcome(own, name, data, settings) for name in varying}
    for option, own_value in {"positive": "positive", "threshold": "cut_off"}.items():
        is_unused = all(getattr(outcome, own_value) is None for outcome in outcomes.values())
        if option in settings.changed() and is_unused:
            raise InputError(f"--{option} applies only to a target with two classes")
    planner = _planner(own, data.group, settings)
    found: dict[tuple[str, str], Problem | str] = {}
    for target, outcome in outcomes.items():
        metric = _metric(own, outcome, settings)
        for unit, part in units.items():
            try:
                found[target, unit] = _problem(part, outcome, metric, planner, settings)
            except InputError as error:
                if not settings.is_study:
                    raise
                found[target, unit] = str(error)
    for target in (name for name in data.targets if name not in outcomes):
        found |= {(target, unit): f"the target {target!r} is constant or empty" for unit in units}
    problems = {
        (target, unit, name): _restricted(problem, sets.get(name))
        for (target, unit), problem in found.items()
        for name in sets or [""]
    }
    if all(isinstance(problem, str) for problem in problems.values()):
        first = next(iter(problems.values()))
        raise InputError(f"no comparison of the study can be made; the first: {first}")
    return problems


def _outcome(own: pd.DataFrame, name: str, data: Dataset, settings: Settings) -> Outcome:
    if not settings.is_study and (count := own[name].count()):
        require_rows(count, name, settings)
    return infer_outcome(own, name, settings, data.companions[name], data.formats[name])


def _metric(own: pd.DataFrame, outcome: Outcome, settings: Settings) -> Metric:
    metric = settings.metric
    if not metric or str(metric).lower().replace("-", "_") in METRIC_NAMES:
        return outcome.metric(metric)
    from benchzoo.metrics.scorers import as_function

    if (function := as_function(metric, outcome.classes)) is None:
        return outcome.metric(str(metric))
    own = own[own[outcome.name].notna()]
    own = own[informative_rows(outcome, own, [], "")]
    target = outcome.target(outcome.encode(own[outcome.name]), own)
    return outcome.custom_metric(function, target)


def _units(data: Dataset) -> dict[str, Dataset]:
    if data.by is None:
        return {"": data}
    labels = data.frame[data.by].reset_index(drop=True)
    if missing := int(labels.isna().sum()):
        message = f"{counted(missing, 'row')} without a value of {data.by!r}: dropped."
        data = replace(data, notes=[*data.notes, Note("missing_unit", data.by, message)])
    groups = labels.groupby(labels).indices
    in_order = sorted(groups, key=natural)
    return {label: data.subset(groups[label]) for label in in_order}


def _planner(table: pd.DataFrame, group: str | None, settings: Settings) -> Planner:
    def by_cv(task: Task) -> Resampling:
        groups = table[group].reindex(task.rows) if group else None
        with seeded(settings.seed):  # For a splitter that shuffles without a seed of its own.
            return given_plan(task, settings, len(table), groups)

    if settings.time:
        return partial(rolling_plan, settings=settings)
    given = None if settings.folds_file is None else _read_folds(settings.folds_file, len(table))
    return partial(kfold_plan, settings=settings, given=given) if settings.cv is None else by_cv


def _problem(
    data: Dataset, outcome: Outcome, metric: Metric, planner: Planner, settings: Settings
) -> Problem:
    task = make_task(data, outcome, settings)
    if settings.test is not None and not task.is_test.any():
        raise InputError(f"the test table has no row with a value of {outcome.name!r}")
    plan = planner(task)
    target = task.target.take(plan.development)
    if not np.ptp(target.values):
        raise InputError(f"the target {outcome.name!r} is constant outside the holdout")
    notes, is_default = task.notes, metric is RMSE and not (settings.metric or settings.is_study)
    if is_default and plan.assesses_single_rows and not plan.is_rolling:
        message = "Each resample assesses one row, so models are ranked by the MAE, not the RMSE."
        metric, notes = MAE, [Note("single_rows", None, message), *notes]
    outcome = outcome.deciding_for(metric, target, settings.threshold)
    metric = outcome.ruled(metric)
    if plan.is_free and all(own.train.max() < own.test.min() for own in plan.splits):
        message = (
            "These splits follow the rows' order, but the intervals and the verdict take the rows "
            "as independent, and no baseline repeats the last value. For a series, use --time."
        )
        notes = [*notes, Note("suggest_time", None, message)]
    if task.is_test.any():
        test, is_kept = task.target.take(task.is_test), outcome.name in data.keep
        notes = notes + outcome.notes_on_new(test, "The test rows", is_kept)
    censored = task.target.censored_as(plan.development)
    task = replace(task, outcome=outcome, target=censored, notes=notes)
    found = _undeclared(data, task, plan.development, settings)
    problem = Problem(task, plan, metric, settings.seed, found)
    if not problem.defined.any():
        raise InputError(
            f"the {metric.label} is undefined on every resample, as the outcomes within each "
            "do not vary; use larger assessment sets or another --metric"
        )
    if found_notes := _single_row_notes(problem):
        return replace(problem, task=replace(task, notes=[*found_notes, *notes]))
    return problem


def _single_row_notes(problem: Problem) -> list[Note]:
    """The RMSE of one row is its absolute error, so the mean over such resamples is the MAE.

    A user's scorer goes on, since scikit-learn gives the same number. So do windows in time.
    """
    task, plan, metric = problem.task, problem.plan, problem.metric
    if not plan.assesses_single_rows:
        return []
    if task.outcome.averages_rows(metric, task.target.take(plan.development[:ROWS_TO_TRY])):
        return []
    fault = (
        f"resample assesses one row, and the mean of single rows’ scores is not the {metric.label} "
        "of all rows (for the RMSE, it is the MAE)"
    )
    if plan.is_rolling or metric.name.startswith(PREFIX):
        message = f"Each {fault}. Models are ranked by that mean, so do not report it as such."
        return [Note("single_rows", None, message)]
    if task.target.weights is not None:
        raise InputError(
            "each resample assesses one row, so --weights would not count in its score"
        )
    raise InputError(
        f"each {fault}; use larger folds, or a --metric such as mae or neg_mean_squared_error"
    )


def _undeclared(data: Dataset, task: Task, rows: Array, settings: Settings) -> list[Suspect]:
    """None where the user has said how the rows hang together, or which ones are new."""
    declared = settings.time, settings.group, settings.folds_file, settings.cv, settings.test
    if not settings.estimate or any(option is not None for option in declared):
        return []
    frame = data.frame.loc[task.rows[rows]].drop(columns=data.outcome_columns)
    return suspects(frame, task.outcome.proxy(task.target.take(rows)), set(task.plain_features))


def _restricted(problem: Problem | str, columns: list[str] | None) -> Problem | str:
    if isinstance(problem, str) or columns is None:
        return problem
    task = problem.task.with_predictors(columns)
    is_empty = not task.features.shape[1]
    return "the feature set has no usable column" if is_empty else replace(problem, task=task)


def _read_folds(source: Any, n_rows: int) -> Array:
    try:
        frame = read_table(source, Reading(missing=("off",))).frame
    except InputError as error:
        raise InputError(f"--folds-file: {error}") from None
    if len(frame) != n_rows:
        raise InputError(f"--folds-file has {len(frame):,} rows, but the data have {n_rows:,}")
    for name, column in frame.items():
        if kind_of(column) != "numeric" or np.any(column.dropna() % 1):
            raise InputError(f"--folds-file: the column {name!r} must hold whole fold numbers")
    return frame.to_numpy()
