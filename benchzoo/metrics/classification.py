"""Metrics of class probabilities: the positive class's alone for two classes, else all."""

from collections.abc import Callable

import numpy as np
from scipy.special import digamma

from benchzoo.common.arrays import Array
from benchzoo.metrics.metric import Metric, agreement_metric, error_metric, weighted_mean
from benchzoo.metrics.regression import squared_error

SMALLEST_PROBABILITY = 1e-15
Area = Callable[[Array, Array, Array], Array]


def _multiclass_brier(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean(((p - np.eye(p.shape[-1])[y]) ** 2).sum(axis=-1), w)


def _log_loss(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    is_binary = p.shape[-1] == 1
    own = np.where(y == 1, p[..., 0], 1 - p[..., 0]) if is_binary else p[..., np.arange(len(y)), y]
    return weighted_mean(-np.log(np.maximum(own, SMALLEST_PROBABILITY)), w)


def over_classes(per_class: list[Array] | Array) -> Array:
    """The mean over the classes that are present, if there are two or more."""
    present = np.isfinite(per_class).sum(axis=0)
    return np.where(present > 1, np.nansum(per_class, axis=0) / present, np.nan)


def _by_class(area: Area, y: Array, p: Array, w: Array) -> Array:
    if p.shape[-1] > 1:
        return over_classes([by_prediction(area, y == c, p[..., c], w) for c in np.unique(y)])
    return by_prediction(area, y, p[..., 0], w)


def by_prediction(area: Area, y: Array, p: Array, w: Array) -> Array:
    """One sort serves all the weightings of a prediction."""
    if p.ndim == 1:
        return area(y, p, w)
    shape = np.broadcast_shapes(p.shape, w.shape)
    p, w = p.reshape((1,) * (len(shape) - p.ndim) + p.shape), np.broadcast_to(w, shape)
    areas = np.empty(shape[:-1])
    for index in np.ndindex(p.shape[:-1]):
        part = tuple(i if n > 1 else slice(None) for i, n in zip(index, p.shape, strict=False))
        areas[part] = area(y, p[index], w[part])
    return areas


def in_order(places: Array, leads: Array, scores: Array, w: Array) -> Array:
    """See `concordance`, whose compiler other runs need not load."""
    from benchzoo.metrics.concordance import concordance

    return concordance(places, leads, scores, w)


def _weight_below(p: Array, w: Array, rows: Array) -> tuple[Array, Array]:
    """These rows' predictions in order, and the weight that lies before each place among them."""
    rows = rows[np.argsort(p[rows])]
    return p[rows], np.cumulative_sum(w[..., rows], axis=-1, include_initial=True)


def _roc_area(y: Array, p: Array, w: Array) -> Array:
    positive = np.flatnonzero(y == 1)
    levels, below = _weight_below(p, w, np.flatnonzero(y != 1))
    first, last = (np.searchsorted(levels, p[positive], side) for side in ("left", "right"))
    outranked = (below[..., first] + below[..., last]) / 2
    return weighted_mean(outranked, w[..., positive]) / below[..., -1]


def _precision_area(y: Array, p: Array, w: Array) -> Array:
    """A constant scores what a random order does on average, which is more than the events' share.

    Otherwise every model would beat the baseline on small folds of noise.
    """
    positive, reached = np.flatnonzero(y == 1), []
    events, total = w[..., positive].sum(axis=-1), w.sum(axis=-1)
    if np.ptp(p):
        for rows in positive, np.arange(len(y)):
            levels, below = _weight_below(p, w, rows)
            reached.append(below[..., -1:] - below[..., np.searchsorted(levels, p[positive])])
        area = weighted_mean(reached[0] / np.maximum(reached[1], 1e-300), w[..., positive])
    else:
        rows = np.clip(total, 2, len(y))  # Case weights add no rows.
        found, harmonic = events * rows / total, digamma(rows + 1) + np.euler_gamma
        area = (found - 1 + (rows - found) * harmonic / rows) / (rows - 1)
    return np.where((events > 0) & (events < total), area, np.nan)


def _auc(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return _by_class(_roc_area, y, p, w)


def _average_precision(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return _by_class(_precision_area, y, p, w)


BRIER, MULTICLASS_BRIER = (
    error_metric("brier", "Brier score", formula, bounds=(0, worst), meaning=meaning)
    for formula, worst, meaning in (
        (squared_error, 1, "the mean squared gap between the probability and what happened"),
        (_multiclass_brier, 2, "the mean squared gap between the probabilities and what happened"),
    )
)
AUC = agreement_metric(
    "roc_auc",
    "AUC",
    _auc,
    ranks_only=True,
    meaning="the chance that a row of a class gets a higher probability of it than another row "
    "does; guessing scores 0.5",
)
AVERAGE_PRECISION = Metric(
    "average_precision",
    "average precision",
    _average_precision,
    greater_is_better=True,
    bounds=(0, 1),
    ranks_only=True,
    meaning="the area under the curve of PPV against sensitivity",
)
LOG_LOSS = error_metric(
    "log_loss",
    "log loss",
    _log_loss,
    meaning="the mean of minus the logarithm of the probability given to what happened",
)
