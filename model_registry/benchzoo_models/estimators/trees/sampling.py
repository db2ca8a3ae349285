"""Samples of rows, as the weights that the grower takes."""

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.copies import FEW_COPIES, whole_copies

_MOST_HYPERGEOMETRIC = 10**9  # NumPy's limit.


def count_for(share: float, total: int) -> int:
    return min(total, max(1, round(share * total)))


def bootstrap(n_rows: int, rng: np.random.Generator) -> Array:
    return np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows).astype(np.float64)


def subsample(n_rows: int, share: float, rng: np.random.Generator) -> Array:
    """1 for a share of the rows, drawn without replacement."""
    keys, last = rng.random(n_rows), count_for(share, n_rows) - 1
    return (keys <= np.partition(keys, last)[last]).astype(np.float64)


class Sampler:
    """Samples of weighted rows, drawn as from a table that holds each row's copies.

    A fractional weight is shared equally among the nearest whole number of copies.
    """

    def __init__(self, n_rows: int, weights: Array | None = None) -> None:
        self.weights = or_ones(weights, n_rows)
        self.total = float(self.weights.sum())
        self._is_plain = weights is None
        self._copies = whole_copies(weights, n_rows)
        self._n_copies = int(self._copies.sum())
        self._firsts = np.cumsum(self._copies) - self._copies
        self._are_few = self._n_copies <= FEW_COPIES * n_rows
        self.has_copies = self._n_copies > n_rows
        self._each = self.weights / self._copies

    def bootstrap(self, rng: np.random.Generator) -> Array:
        if self._are_few:
            return self._by_row(bootstrap(self._n_copies, rng))
        return self._each * rng.multinomial(self._n_copies, self._copies / self._n_copies)

    def subsample(self, share: float, rng: np.random.Generator) -> Array:
        if self._are_few:
            return self._by_row(subsample(self._n_copies, share, rng))
        if self._n_copies >= _MOST_HYPERGEOMETRIC:
            return self._each * rng.binomial(self._copies, share)
        count = count_for(share, self._n_copies)
        return self._each * rng.multivariate_hypergeometric(self._copies, count)

    def _by_row(self, drawn: Array) -> Array:
        return drawn if self._is_plain else self._each * np.add.reduceat(drawn, self._firsts)
