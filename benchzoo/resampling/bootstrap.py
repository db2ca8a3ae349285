"""Bootstrap draws of assessment rows that keep dependent rows together."""

from math import ceil
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.outcomes.target import Target
from benchzoo.resampling.plan import Resampling
from benchzoo.task.task import Task

LEVEL = 0.95
"""Of every interval. A baseline is beaten when the gain's interval lies above zero."""
FEWEST_BLOCKS = 8
FEWEST_CLUSTERS = 20
"""For a sandwich estimate of a coefficient's variance."""


def units_of(task: Task, plan: Resampling, rows: Array, losses: Array | None = None) -> Array:
    """For each of `rows` (which may repeat), a code that dependent rows share.

    In time these are blocks, at least as long as a window and the lead. While enough blocks remain,
    they grow for overlapping windows and for autocorrelated `losses` (Carlstein 1986).
    """
    if task.timeline is None or task.history is None:
        return np.unique(plan.clusters[rows], return_inverse=True)[1]
    times = task.timeline.moments
    origins, moments = np.unique(times[rows], return_inverse=True)
    n, reach = len(origins), task.history.lead
    if task.history.horizon:  # The origins that pass before a forecast's outcome is known.
        reach = int(np.max(np.searchsorted(origins, task.timeline.label_moments[rows]) - moments))
    length = max(reach, round(n ** (1 / 3)))
    if plan.holdout is None or rows[0] < plan.holdout[0]:
        window = len(np.unique(times[plan.splits[0].test]))
        is_doubled = len(np.unique(rows)) < len(rows) and n >= 2 * window * FEWEST_BLOCKS
        length = window * max(ceil(length / window), 2 if is_doubled else 1)
    if losses is not None and n > 3:
        series = np.bincount(moments, losses) / np.bincount(moments)
        series -= series.mean()
        rho = np.clip(series[1:] @ series[:-1] / (series @ series + 1e-300), 0, 0.99)
        carlstein = ceil((2 * rho / (1 - rho**2)) ** (2 / 3) * n ** (1 / 3))
        length = max(length, min(carlstein, n // FEWEST_BLOCKS))
    return np.minimum(moments // length, max(0, n // length - 1))


def are_clustered(units: Array) -> bool:
    """A few copied rows change nothing."""
    return bool(units.max() + 1 < 0.95 * len(units))


def drawn_rows(target: Target, size: Any, stream: np.random.Generator) -> Array:
    """With replacement, each as often as it weighs."""
    shares = None if target.weights is None else target.weights / target.weights.sum()
    return stream.choice(len(target), size, p=shares)


def draw_counts(units: Array, draws: int, stream: np.random.Generator) -> Array:
    """Draws × rows: how often each row's unit was drawn."""
    n = units.max() + 1
    picks = stream.integers(n, size=(draws, n)) + n * np.arange(draws)[:, None]
    return np.bincount(picks.ravel(), minlength=draws * n).reshape(draws, n)[:, units].astype(float)
