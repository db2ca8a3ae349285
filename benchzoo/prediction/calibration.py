"""A stored comparison's prediction intervals for new rows."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.errors import InputError
from benchzoo.io.schema import Schema
from benchzoo.prediction.forecast import Forecast, Output
from benchzoo.prediction.horizon import half_widths
from benchzoo.prediction.intervals import ErrorShape, Intervals, Support, independent_rows
from benchzoo.prediction.refitting import FinalModel, training_features
from benchzoo.prediction.spread import size_factors
from benchzoo.prediction.widening import MOST_STEPS, drift, growth, recursive_errors
from benchzoo.record import Record
from benchzoo.resampling.plan import Resampling, Split
from benchzoo.task.history import clock, rows_at
from benchzoo.task.novelty import has_trend
from benchzoo.task.task import Task

REFITS = 8
TIME_BLOCKS = 12
COPIES_A_ROW = 3
OF_SQUARES = "r2", "poisson_deviance"

Refits = Iterator[tuple[Split, Output]]


def require_level(final: FinalModel, level: float) -> None:
    if not final.record.task.outcome.is_amount:
        raise InputError(
            "--interval is for numbers and counts; classes and events come with probabilities"
        )
    if not 0 < level < 1:
        raise InputError(f"--interval takes a share between 0 and 1, such as 0.9, not {level:g}")
    n = len(np.unique(final.record.plan.tested_rows(len(final.entry.scores))))
    if ceil((n + 1) * level) > n:
        raise InputError(f"--interval {level:g} needs more than the {n} rows that were assessed")


def bounds(
    final: FinalModel, new: pd.DataFrame, forecast: Forecast, level: float
) -> tuple[Array, Array]:
    """The low and high ends of each new row's interval."""
    task, plan, predicted = final.record.task, final.record.plan, final.entry.predictions[:, 0]
    widths = np.full(len(forecast.outputs), _optimism(final.record))
    tested, own = plan.tested_rows(len(final.entry.scores)), task.target.values[~task.is_test]
    y, support = task.target.values[tested], Support.of(own, plan.is_rolling and has_trend(own))
    if task.history and task.history.horizon:
        widths *= half_widths(task, tested, y - predicted, forecast, level)
        centre = forecast.outputs[:, 0]
        low, high = support.clip(centre - widths), support.clip(centre + widths)
        return np.minimum(low, centre), np.maximum(high, centre)
    if forecast.is_recursive:
        widths *= _by_step(task, _refits(final), forecast, level)
    elif (
        task.history
        and task.timeline
        and not task.history.own_past
        and task.timeline.progress is None
    ):
        widths *= _by_distance(task, plan, _refits(final), task.history.timed(new))
    rows, position = np.unique(tested, return_inverse=True)

    def by_row(values: Array) -> Array:
        return np.bincount(position, values) / np.bincount(position)

    if task.history:
        clusters = np.arange(len(rows)) * TIME_BLOCKS // len(rows)
        left_out = {task.history.time, task.outcome.name, *task.history.lag_names}
    else:
        clusters, left_out = plan.clusters[rows], set()
    copies = _copies(task.target.take(rows).weights, len(rows))
    kept, scored = (np.repeat(np.arange(len(c)), c) for c in (copies, copies[position]))
    n = min(len(rows), independent_rows(by_row(y - predicted)[kept], clusters[kept], level))
    # In a series, the size of a prediction mostly tells its time, and a past bias does not last.
    shape = ErrorShape(predicted[scored], y[scored], n, centred=plan.is_rolling)
    schema = Schema.of(
        task.features[[name for name in task.plain_features if name not in left_out]]
    )
    X, sizes = schema.matrix(task.features.iloc[rows]), np.abs(shape.standardised(predicted, y))
    found = size_factors(X[kept], by_row(sizes)[kept], clusters[kept], schema.matrix(new))
    factors, new_factors = found[0][np.searchsorted(kept, position[scored])], found[1]
    intervals = Intervals(shape, support, predicted[scored], y[scored], factors, n, level)
    return intervals(forecast.outputs[:, 0], new_factors * widths)


def _copies(weights: Array | None, count: int) -> Array:
    """Whole numbers in proportion to the weights, which make the rows a plain sample."""
    if weights is None:
        return np.ones(count, np.int64)
    reached = np.rint(np.cumsum(weights) * COPIES_A_ROW / weights.mean()).astype(np.int64)
    return np.diff(reached, prepend=0)


def _refits(final: FinalModel) -> Refits:
    """The model as it would have been at several earlier origins."""
    for block in final.record.plan.blocks(REFITS):
        split = final.record.plan.split(("merged", *block))
        yield split, final.fitted(split.train)[-1].feature_output


def _by_step(task: Task, refits: Refits, forecast: Forecast, level: float) -> Array:
    """Each row's error as a multiple of that of a row whose lags are all observed."""
    assert task.history and task.timeline
    n, first = task.n_rows, forecast.first_step
    following = rows_at(task.timeline.times[:n], task.timeline.series[:n], 1)
    features, delays, last = training_features(task), task.history.delays, first + MOST_STEPS
    errors = [
        recursive_errors(output, features, task.target.values, following, split.test, delays, last)
        for split, output in refits
    ]
    return growth(np.hstack(errors), first, forecast.steps, level)


def _by_distance(task: Task, plan: Resampling, refits: Refits, new: pd.DataFrame) -> Array:
    """For a model that never sees the target's past, and so ages from its last training row on."""
    assert task.history and task.timeline
    times, column = task.timeline.times[: task.n_rows], new[task.history.time]
    ahead = np.where(column.isna(), 0, clock(column) - times[-1])
    if not np.any(ahead > 0):
        return np.ones(len(new))
    features, errors, distances = training_features(task), [], []
    for split, output in refits:
        later = np.arange(split.test[0], task.n_rows)
        errors.append(task.target.values[later] - output(features.iloc[later])[:, 0])
        distances.append(times[later] - times[split.train[-1]])
    usual = np.concatenate([times[split.test] - times[split.train[-1]] for split in plan.splits])
    return drift(np.concatenate(errors), np.concatenate(distances), usual, ahead)


def _optimism(record: Record) -> float:
    """The errors are those of a model picked for them, and the estimate says by how much."""
    estimate, metric = record.estimate, record.metric
    if estimate is None or estimate.method == "holdout" or not metric.is_error:
        return 1.0
    sizes = np.array([estimate.value, estimate.uncorrected])
    sizes = 1 - sizes if metric.greater_is_better else sizes
    expected, seen = np.sqrt(sizes) if metric.name in OF_SQUARES else sizes
    return float(expected / seen) if seen else 1.0
