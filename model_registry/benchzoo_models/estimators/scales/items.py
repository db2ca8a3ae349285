"""Choosing, weighting and scoring the items of a scale. NaN marks a missing item."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import freedom, or_ones, total_weight
from benchzoo_models.forms import ItemScale

# Items with this share of the fullest item's pairs count as complete, and rank as in psych.
_NEARLY_COMPLETE = 0.9


class Scales:
    """One scale for each item count, with its least-squares line to the outcome."""

    def __init__(
        self,
        X: Array,
        y: Array,
        counts: Sequence[int],
        min_correlation: float,
        signs_only: bool,
        case_weights: Array | None = None,
    ) -> None:
        copies, total = or_ones(case_weights, len(y)), total_weight(y, case_weights)
        self.means, self.inverse_sds, self.correlations, pairs = _item_statistics(X, y, copies)
        # What is reported is the number of rows, whatever they weigh.
        self.pairs = pairs.astype(np.int64) if case_weights is None else (~np.isnan(X)).sum(axis=0)
        # Rounding leaves ties to the column order, and an exact zero without a sign.
        sizes = np.abs(self.correlations).round(12)
        evidence = np.where(sizes >= min_correlation, sizes * _precisions(pairs), 0)
        self._order = np.argsort(-evidence, kind="stable")
        self._counts = np.minimum(counts, np.count_nonzero(evidence))
        self._weights = np.sign(self.correlations) if signs_only else self.correlations
        self.mean_outcome = (copies * y).sum() / total
        deviations = y - self.mean_outcome
        sd_outcome = np.sqrt(copies * deviations @ deviations / freedom(total, 1))
        self.mean_scores, inverse_sds, correlations, _ = _item_statistics(
            self._scores(X), y, copies
        )
        self.slopes = correlations * sd_outcome * inverse_sds

    def weights(self) -> Array:
        """Each item's weight in the last scale."""
        weights = self._weights.copy()
        weights[self._order[self._counts[-1] :]] = 0
        return weights

    def form(self) -> ItemScale:
        """Of the last scale."""
        weights, offset = (
            self.weights() * self.inverse_sds,
            -self.slopes[-1:] * self.mean_scores[-1:],
        )
        line = self.slopes[-1] * weights[:, None], offset, np.array([self.mean_outcome])
        return ItemScale(self.inverse_sds > 0, self.means, *line)

    def predict(self, X: Array) -> Array:
        """Counts × rows. A row without any item gets the mean outcome."""
        offsets = self._scores(X) - self.mean_scores
        offsets[np.isnan(offsets)] = 0
        return (self.mean_outcome + self.slopes * offsets).T

    def _scores(self, X: Array) -> Array:
        return _scores(X, self.means, self.inverse_sds, self._weights, self._order, self._counts)


def _precisions(pairs: Array) -> Array:
    """Relative to a complete item's. A chance correlation has the sd 1 / √(pairs − 1)."""
    spare = np.maximum(pairs - 1, 1)
    return np.sqrt(np.minimum(spare / (_NEARLY_COMPLETE * spare.max()), 1))


@njit(cache=True)
def _item_statistics(X: Array, y: Array, copies: Array) -> tuple[Array, Array, Array, Array]:
    """Mean, 1/sd and correlation over each item's own rows (0 if undefined), and their number."""
    n_rows, n_items = X.shape
    counts, means, y_means = np.zeros(n_items), np.zeros(n_items), np.zeros(n_items)
    xx, yy, xy = np.zeros(n_items), np.zeros(n_items), np.zeros(n_items)
    # Welford's updates give a constant a sum of squares of exactly 0.
    for i in range(n_rows):
        weight = copies[i]
        for j in range(n_items):
            if not np.isnan(X[i, j]):
                counts[j] += weight
                dx, dy, share = X[i, j] - means[j], y[i] - y_means[j], weight / counts[j]
                means[j] += share * dx
                y_means[j] += share * dy
                rest = weight * (1 - share)
                xx[j] += rest * dx * dx
                yy[j] += rest * dy * dy
                xy[j] += rest * dx * dy
    inverse_sds, correlations = np.zeros(n_items), np.zeros(n_items)
    for j in range(n_items):
        if xx[j] > 0:
            inverse_sds[j] = np.sqrt(max(counts[j] - 1, min(counts[j], 1.0)) / xx[j])
            if yy[j] > 0:
                correlations[j] = xy[j] / np.sqrt(xx[j]) / np.sqrt(yy[j])
    return means, inverse_sds, correlations, counts


@njit(cache=True)
def _scores(
    X: Array, means: Array, inverse_sds: Array, weights: Array, order: Array, counts: Array
) -> Array:
    """Rows × counts: the mean of weight × z over a row's items, those that weigh 0 included."""
    scores, totals = np.empty((len(X), len(counts))), np.zeros(len(order) + 1)
    for i in range(len(X)):
        n_present = 0
        for rank in range(len(order)):
            j = order[rank]
            totals[rank + 1] = totals[rank]
            if inverse_sds[j] > 0 and not np.isnan(X[i, j]):
                totals[rank + 1] += weights[j] * inverse_sds[j] * (X[i, j] - means[j])
                n_present += 1
        for c in range(len(counts)):
            scores[i, c] = totals[counts[c]] / n_present if n_present else np.nan
    return scores
