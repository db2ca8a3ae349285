"""Conformal prediction intervals from out-of-fold errors.

Errors are centred and divided by their size, as in Lei et al. (2018). Each end of an interval is
then its own quantile, as in Romano et al. (2019), among the rows with similar predictions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri
from sklearn.isotonic import IsotonicRegression

from benchzoo.common.arrays import Array

NEIGHBOURS, NEIGHBOUR_SHARE = 250, 0.15
RATING_POINTS = 11
ANCHORS = np.linspace(0, 1, 21)
"""The ranks of the predictions at which quantiles are taken."""
FEWEST_TO_SHAPE = 30


@dataclass(frozen=True)
class Support:
    """The least and the most that a target can be."""

    low: float
    high: float

    @classmethod
    def of(cls, y: Array, drifts: bool = False) -> Self:
        """A series that `drifts` towards 1 or 100 may well pass it."""
        least, most = float(y.min()), float(y.max())
        low, high = 0.0 if least >= 0 else -np.inf, 0.0 if most <= 0 else np.inf
        for whole in (100.0, 1.0):
            if least >= 0 and 0.9 * whole <= most <= whole and not drifts:
                high = whole
        pile = 5 if len(np.unique(y)) <= RATING_POINTS else max(5, 0.02 * len(y))
        return cls(
            least if np.sum(y == least) >= pile else low,
            most if np.sum(y == most) >= pile else high,
        )

    def clip(self, values: Array) -> Array:
        return np.clip(values, self.low, self.high)


@dataclass(frozen=True)
class Line:
    """A broken line, level beyond its ends."""

    knots: Array
    heights: Array

    def __call__(self, x: Array) -> Array:
        return np.interp(x, self.knots, self.heights)


ZERO = Line(np.zeros(1), np.zeros(1))


def independent_rows(errors: Array, clusters: Array, level: float) -> int:
    """How many independent rows the errors are worth, by the design effect of their clusters."""
    centred = errors - errors.mean()
    between, total = np.sum(np.bincount(clusters, centred) ** 2), np.sum(centred**2)
    worth = len(errors) * total / between if between > total else len(errors)
    # With fewer, the ends would be the most extreme errors, however many rows there are.
    return round(min(len(errors), max(worth, 2 / (1 - level))))


def _hats(x: Array, count: int) -> tuple[Array, Array]:
    """Knots at the quantiles of x, and the basis of the broken lines on them."""
    knots = np.unique(np.quantile(x, np.linspace(0, 1, count)))
    return knots, np.column_stack([np.interp(x, knots, unit) for unit in np.eye(len(knots))])


def _log_size(scores: Array, sizes: Array, n: int) -> Line:
    """The mean of `sizes` by gamma regression, with as many knots as the BIC allows."""
    sizes = np.maximum(sizes, 1e-3 * sizes.mean() or 1e-300)
    dispersion, fits = None, []
    # A few errors, of which some are near 0, would make the sizes differ without bound.
    for count in (5, 3, 2, 1) if n >= FEWEST_TO_SHAPE else (1,):
        knots, basis = _hats(scores, count)
        inverse, heights = np.linalg.pinv(basis), np.full(len(knots), np.log(sizes.mean()))
        for _ in range(30):
            heights += np.clip(inverse @ (sizes / np.exp(basis @ heights) - 1), -1, 1)
        ratios = sizes / np.exp(basis @ heights)
        dispersion = dispersion or max(float(np.var(ratios)), 0.1)
        deviance = 2 * n * np.mean(ratios - np.log(ratios)) / dispersion
        fits.append((deviance + len(knots) * np.log(n), Line(knots, heights)))
    return min(fits, key=lambda fit: fit[0])[1]


def _bias(predictions: Array, errors: Array, sizes: Array, n: int) -> Line:
    """The mean error by weighted least squares, where the BIC finds one."""

    def cost(line: Line, n_terms: int) -> float:
        square = np.mean(((errors - line(predictions)) / sizes) ** 2)
        return n * np.log(square + 1e-300) + n_terms * np.log(n)

    fits = [(cost(ZERO, 0), ZERO)]
    for count in (2, 3, 5, 8):
        knots, basis = _hats(predictions, count)
        line = Line(knots, np.linalg.lstsq(basis / sizes[:, None], errors / sizes)[0])
        fits.append((cost(line, len(knots)), line))
    return min(fits, key=lambda fit: fit[0])[1]


class ErrorShape:
    """The centre and the size of the errors, as functions of the prediction."""

    def __init__(self, predictions: Array, y: Array, n: int, centred: bool) -> None:
        """`n` is the number of independent rows. Errors are `centred` on 0, or on their mean."""
        knots, counts = np.unique(predictions, return_counts=True)
        ranks = (np.cumsum(counts) - counts / 2) / len(y)
        self.normal_score = Line(knots, ndtri(np.clip(ranks, 0.5 / n, 1 - 0.5 / n)))
        scores, errors = self.normal_score(predictions), y - predictions
        self.bias, self.log_size = ZERO, _log_size(scores, np.abs(errors), n)
        for _ in range(0 if centred else 2):
            self.bias = _bias(predictions, errors, self.size(predictions), n)
            self.log_size = _log_size(scores, np.abs(errors - self.bias(predictions)), n)

    def centre(self, predictions: Array) -> Array:
        return predictions + self.bias(predictions)

    def size(self, predictions: Array) -> Array:
        return np.exp(self.log_size(self.normal_score(predictions)))

    def standardised(self, predictions: Array, y: Array) -> Array:
        return (y - self.centre(predictions)) / self.size(predictions)


class Intervals:
    def __init__(
        self,
        shape: ErrorShape,
        support: Support,
        predictions: Array,
        y: Array,
        factors: Array,
        n: int,
        level: float,
    ) -> None:
        """From out-of-fold predictions of `n` rows, whose errors have `factors` times the size."""
        order = np.argsort(predictions, kind="stable")
        z = (shape.standardised(predictions, y) / factors)[order]
        predictions, y = predictions[order], y[order]
        # The chance that the target is the least that it can be, and the most.
        self.at_low = _chance(predictions, y <= support.low, increasing=False)
        self.at_high = _chance(predictions, y >= support.high, increasing=True)
        self.tail = tail = (1 - level) / 2  # The share of rows that each end may miss.
        share = min(1.0, max(NEIGHBOUR_SHARE, NEIGHBOURS / n))
        # The k-th of m errors has on average k / (m + 1) of new errors below it.
        chances, m = np.array([tail, 2 * tail, 1 - 2 * tail, 1 - tail]), share * n
        chances = np.clip((chances * (m + 1) - 0.5) / m, 0, 1)
        anchors, found = np.unique(np.quantile(predictions, ANCHORS)), []
        for anchor in anchors:
            near = _neighbours(predictions, anchor, round(share * len(y)))
            found.append(np.quantile(z[near], chances, method="hazen"))
        self.quantiles = [Line(anchors, heights) for heights in np.array(found).T]
        self.shape, self.support = shape, support

    def __call__(self, predictions: Array, factors: Array) -> tuple[Array, Array]:
        """The low and high ends, for errors of `factors` times the usual size."""
        low, only_low, only_high, high = (line(predictions) for line in self.quantiles)
        # An end that is a likely value (no cost, a count of 0) is covered whole, which leaves all
        # the misses to the other side.
        at_low = (self.at_low(predictions) > self.tail) | (predictions <= self.support.low)
        at_high = (self.at_high(predictions) > self.tail) | (predictions >= self.support.high)
        low = np.where(at_low, -np.inf, np.where(at_high, only_low, low))
        high = np.where(at_high, np.inf, np.where(at_low, only_high, high))
        centre, size = self.shape.centre(predictions), self.shape.size(predictions) * factors
        return (
            self.support.clip(np.minimum(centre + size * low, predictions)),
            self.support.clip(np.maximum(centre + size * high, predictions)),
        )


def _chance(predictions: Array, happened: Array, increasing: bool) -> Line:
    fit = IsotonicRegression(increasing=increasing).fit(predictions, happened.astype(float))
    return Line(fit.X_thresholds_, fit.y_thresholds_)


def _neighbours(ordered: Array, value: float, count: int) -> slice:
    """About `count` positions around a value, without parting ties."""
    middle = (np.searchsorted(ordered, value) + np.searchsorted(ordered, value, "right")) // 2
    start = int(np.clip(middle - count // 2, 0, len(ordered) - count))
    first, last = ordered[start], ordered[start + count - 1]
    return slice(np.searchsorted(ordered, first), np.searchsorted(ordered, last, "right"))
