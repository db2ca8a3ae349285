"""The curvature and the rows' scores of Cox's partial likelihood, for a model linear in columns.

Each of a time's d Efron denominators has a mean of the columns, which lies between the mean of
the rows that outlive the time and that of the rows that fail at it. So sums over the d need only
their average, and the gap between those two means.
"""

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.survival.partial_likelihood import PartialLikelihood, RiskSets


def information(sets: RiskSets, point: PartialLikelihood, columns: Array) -> Array:
    """Minus the Hessian in the coefficients of columns × rows."""
    events, spreads, means, gaps = _moments(sets, point, columns)
    rooted, tied = columns * np.sqrt(point.expected), events != 1
    means *= np.sqrt(events)[:, None]
    gaps = gaps[tied]
    return rooted @ rooted.T - means.T @ means - (gaps.T * spreads[tied]) @ gaps


def score_residuals(sets: RiskSets, point: PartialLikelihood, columns: Array) -> Array:
    """Rows × columns: each row's part of the gradient, with its weight (Lin and Wei 1989)."""
    events, spreads, means, gaps = _moments(sets, point, columns)
    _, outliving, failing, slopes, _, _, _, shrinkage = point.by_time[:, :, None]
    of_outliving = slopes * means + spreads[:, None] * gaps
    steps = np.divide(of_outliving, outliving, out=np.zeros_like(means), where=outliving > 0)
    before = np.zeros_like(steps)
    for k in range(1, len(steps)):
        before[k] = shrinkage[k] * (before[k - 1] + steps[k - 1])
    of_failing = before + (events[:, None] * means - of_outliving) / failing
    last, failed = sets.outlived + sets.event - 1, sets.event[:, None]
    centres = point.risks[:, None] * np.where(failed, of_failing[last], (before + steps)[last])
    return (columns * point.gradient).T + centres - failed * sets.weights[:, None] * means[last]


def _moments(
    sets: RiskSets, point: PartialLikelihood, columns: Array
) -> tuple[Array, Array, Array, Array]:
    """By time: d; the means' sum of squares in units of the gap; their average; and the gap."""
    events, _, _, slopes, bends = point.by_time[:5]
    rows = np.ascontiguousarray(columns.T)
    means, gaps = _means_and_gaps(sets.outlived, sets.event, point.risks, point.by_time, rows)
    return events, slopes - bends - slopes * slopes / events, means, gaps


@njit(cache=True)
def _means_and_gaps(
    outlived: Array, event: Array, risks: Array, by_time: Array, rows: Array
) -> tuple[Array, Array]:
    count, width = by_time.shape[1], rows.shape[1]
    # Until the last loop they hold the sums of the rows that fail, and of those that are censored.
    means, gaps, later = np.zeros((count, width)), np.zeros((count, width)), np.zeros(width)
    for i in range(len(rows)):
        k, risk = outlived[i], risks[i]
        if event[i]:
            for j in range(width):
                means[k, j] += risk * rows[i, j]
        elif k:
            for j in range(width):
                gaps[k - 1, j] += risk * rows[i, j]
    for k in range(count - 1, -1, -1):
        per_outliving = 1 / by_time[1, k] if by_time[1, k] > 1e-300 else 0.0
        per_failing, share = 1 / by_time[2, k], by_time[3, k] / by_time[0, k]
        shrinkage = by_time[7, k]
        for j in range(width):
            outliving, failing = later[j] + gaps[k, j], means[k, j]
            later[j] = shrinkage * (outliving + failing)
            gaps[k, j] = outliving * per_outliving - failing * per_failing
            means[k, j] = failing * per_failing + share * gaps[k, j]
    return means, gaps
