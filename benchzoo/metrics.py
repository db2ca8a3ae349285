"""Scores from predictions.

A prediction is a number per row (a value, or the positive class's probability) or, for three
classes or more, a row of probabilities. Every metric takes row weights, so that the bootstrap uses
the same code, and broadcasts over leading axes of both. Where the outcomes leave it undefined it
is NaN.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchzoo.errors import InputError

Array = NDArray[Any]
Formula = Callable[[Array, Array, Array, int], Array]
LARGEST_CORRELATION = 0.9999
SMALLEST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    greater_is_better: bool
    formula: Formula | None
    """None for a user's function in a stored run."""
    classes: int = 0
    bounds: tuple[float, float] = (-np.inf, np.inf)
    fisher: bool = False
    """Averaged through Fisher's z."""
    ranks_only: bool = False
    """Blind to the level of the predictions, so any constant scores the same."""
    slow: bool = False

    def score(self, y: Array, predictions: Array, weights: Array | None = None) -> Array:
        assert self.formula is not None
        weights = np.ones(len(y)) if weights is None else weights
        with np.errstate(all="ignore"):
            return self.formula(y, predictions, weights, self.classes)

    def is_defined(self, y: Array) -> bool:
        if not self.classes:
            return not np.isnan(self.score(y, 0.9 * y + 0.1 * y.mean()))
        return not np.isnan(
            self.score(y, 0.8 * perfect_prediction(y, self.classes) + 0.2 / self.classes)
        )

    @property
    def sign(self) -> int:
        """Multiply a score by this, and smaller is better."""
        return -1 if self.greater_is_better else 1

    def loss(self, scores: Any) -> Array:
        """Scores on the scale that is averaged and tested, where smaller is better."""
        if self.fisher:
            scores = np.arctanh(np.clip(scores, -LARGEST_CORRELATION, LARGEST_CORRELATION))
        return self.sign * np.asarray(scores)

    def from_loss(self, loss: Any) -> Any:
        return np.tanh(self.sign * loss) if self.fisher else self.sign * loss

    def mean(self, scores: Array) -> float:
        defined = scores[~np.isnan(scores)]
        return float(self.from_loss(self.loss(defined).mean())) if len(defined) else np.nan


def as_prediction(probabilities: Array) -> Array:
    """Rows of class probabilities in the form that metrics take."""
    return probabilities[..., 1] if probabilities.shape[-1] == 2 else probabilities


def perfect_prediction(y: Array, classes: int) -> Array:
    return np.eye(classes)[y] if classes > 2 else y.astype(float)


def predicted_class(predictions: Array, classes: int) -> Array:
    return predictions.argmax(axis=-1) if classes > 2 else (predictions >= 0.5).astype(np.int64)


def _mean(values: Array, weights: Array) -> Array:
    return np.vecdot(values, weights) / weights.sum(axis=-1)


def _varies(values: Array, weights: Array) -> Array:
    # A spread within rounding error of the level is no spread.
    lowest = np.where(weights > 0, values, np.inf).min(axis=-1)
    highest = np.where(weights > 0, values, -np.inf).max(axis=-1)
    return highest - lowest > 1e-14 * np.abs(highest)


def _squared_error(y: Array, p: Array, w: Array, classes: int) -> Array:
    errors = (p - perfect_prediction(y, classes)) ** 2
    return _mean(errors.sum(axis=-1) if classes > 2 else errors, w)


def _rmse(y: Array, p: Array, w: Array, classes: int) -> Array:
    return np.sqrt(_squared_error(y, p, w, classes))


def _mae(y: Array, p: Array, w: Array, classes: int) -> Array:
    return _mean(np.abs(p - y), w)


def _centred(values: Array, weights: Array) -> Array:
    return values - _mean(values, weights)[..., None]


def _r2(y: Array, p: Array, w: Array, classes: int) -> Array:
    explained = 1 - _mean((p - y) ** 2, w) / _mean(_centred(y, w) ** 2, w)
    return np.where(_varies(y, w), explained, np.nan)


def _correlation(y: Array, p: Array, w: Array, classes: int) -> Array:
    dy, dp = _centred(y, w), _centred(p, w)
    r = np.clip(_mean(dy * dp, w) / np.sqrt(_mean(dy**2, w) * _mean(dp**2, w)), -1, 1)
    return np.where(_varies(y, w), np.where(_varies(p, w), r, 0.0), np.nan)


def _log_loss(y: Array, p: Array, w: Array, classes: int) -> Array:
    own = p[..., np.arange(len(y)), y] if classes > 2 else np.where(y == 1, p, 1 - p)
    return _mean(-np.log(np.maximum(own, SMALLEST_PROBABILITY)), w)


def _accuracy(y: Array, p: Array, w: Array, classes: int) -> Array:
    return _mean((predicted_class(p, classes) == y).astype(float), w)


def _over_classes(per_class: list[Array]) -> Array:
    """The mean over the classes that are present, if there are two or more."""
    present = np.isfinite(per_class).sum(axis=0)
    return np.where(present > 1, np.nansum(per_class, axis=0) / present, np.nan)


def _balanced_accuracy(y: Array, p: Array, w: Array, classes: int) -> Array:
    hits = (predicted_class(p, classes) == y).astype(float)
    return _over_classes([_mean(hits, w * (y == c)) for c in np.unique(y)])


def _auc(y: Array, p: Array, w: Array, classes: int) -> Array:
    if classes > 2:
        return _over_classes([_auc(y == c, p[..., c], w, 2) for c in np.unique(y)])
    if p.ndim > 1:
        # One sort serves all the weightings of a prediction.
        shape = np.broadcast_shapes(p.shape, w.shape)
        p, w = p.reshape((1,) * (len(shape) - p.ndim) + p.shape), np.broadcast_to(w, shape)
        areas = np.empty(shape[:-1])
        for index in np.ndindex(p.shape[:-1]):
            part = tuple(i if n > 1 else slice(None) for i, n in zip(index, p.shape, strict=False))
            areas[part] = _auc(y, p[index], w[part], 2)
        return areas
    positive, negative = np.flatnonzero(y == 1), np.flatnonzero(y != 1)
    negative = negative[np.argsort(p[negative])]
    below = np.cumulative_sum(w[..., negative], axis=-1, include_initial=True)
    ends = [np.searchsorted(p[negative], p[positive], side) for side in ("left", "right")]
    return _mean((below[..., ends[0]] + below[..., ends[1]]) / 2, w[..., positive]) / below[..., -1]


_POSITIVE, _UNIT = (0, np.inf), (0, 1)
_REGRESSION = (
    Metric("rmse", "RMSE", False, _rmse, bounds=_POSITIVE),
    Metric("mae", "MAE", False, _mae, bounds=_POSITIVE),
    Metric("r2", "R²", True, _r2, bounds=(-np.inf, 1)),
)
_CLASSIFICATION = (
    Metric("brier", "Brier score", False, _squared_error, bounds=(0, 2)),
    Metric("roc_auc", "AUC", True, _auc, bounds=_UNIT, ranks_only=True),
    Metric("log_loss", "log loss", False, _log_loss, bounds=_POSITIVE),
    Metric("accuracy", "accuracy", True, _accuracy, bounds=_UNIT),
    Metric("balanced_accuracy", "balanced accuracy", True, _balanced_accuracy, bounds=_UNIT),
)
_CORRELATION = Metric(
    "correlation", "correlation", True, _correlation, bounds=(-1, 1), fisher=True, ranks_only=True
)


def standard_metrics(classes: int) -> list[Metric]:
    """Those that every leaderboard shows, the default first."""
    return [replace(m, classes=classes) for m in (_CLASSIFICATION if classes else _REGRESSION)]


def named_metric(name: str | None, classes: int) -> Metric:
    offered = standard_metrics(classes)
    if name is None:
        return offered[0]
    if classes <= 2:
        offered.append(replace(_CORRELATION, classes=classes))
    wanted = name.lower().replace("-", "_")
    for metric in offered:
        if wanted in (metric.name, metric.label.lower()):
            return metric
    problem = f"{classes} classes" if classes else "regression"
    names = ", ".join(metric.name for metric in offered)
    raise InputError(f"--metric {name!r} is not one for {problem}; choose from {names}")


def function_metric(function: Callable[..., float], y: Array, classes: int) -> Metric:
    """A metric from `function(observed, predicted)`.

    Its direction is found by trying it on good and bad predictions, because a wrong guess would
    crown the worst model. For classes it gets probabilities, or class codes if it refuses those.
    """
    name = "custom_" + getattr(function, "__name__", "metric").strip("<>")
    y = y[np.argsort(y, kind="stable")]
    good, bad = (perfect_prediction(values, classes) for values in (y, y[::-1]))
    if classes:
        good, bad = (0.8 * p + 0.2 / classes for p in (good, bad))
    for hard in (False, True) if classes else (False,):
        try:
            high, low = (float(_call(function, hard, y, p, classes)) for p in (good, bad))
        except Exception as error:
            problem = f"raised {type(error).__name__}: {error}"
            continue
        if high > low or high < low:
            formula = partial(_apply, function, hard)
            return Metric(
                name, name.removeprefix("custom_"), high > low, formula, classes, slow=True
            )
        problem = "scores right and wrong predictions alike"
    raise InputError(f"the metric, called as metric(observed, predicted), {problem}")


def _call(function: Callable[..., float], hard: bool, y: Array, p: Array, classes: int) -> float:
    with warnings.catch_warnings(action="ignore"):
        return function(y, predicted_class(p, classes) if hard else p)


def _apply(
    function: Callable[..., float], hard: bool, y: Array, p: Array, w: Array, classes: int
) -> Array:
    def one(predictions: Array, weights: Array) -> float:
        rows = np.repeat(np.arange(len(y)), weights.astype(np.int64))
        try:
            return _call(function, hard, y[rows], predictions[rows], classes)
        except ValueError:  # How scikit-learn's metrics say "undefined on these rows".
            return np.nan

    core = 2 if classes > 2 else 1
    leading = np.broadcast_shapes(p.shape[:-core], w.shape[:-1])
    p, w = np.broadcast_to(p, leading + p.shape[-core:]), np.broadcast_to(w, (*leading, len(y)))
    return np.array([one(p[i], w[i]) for i in np.ndindex(leading)], float).reshape(leading)
