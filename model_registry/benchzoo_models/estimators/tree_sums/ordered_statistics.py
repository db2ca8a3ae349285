"""Categories as the mean target of their level, without a row's own target leaking in."""

from collections.abc import Sequence

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import or_ones, weighted

FEW_LEVELS = 10


class OrderedStatistics:
    """The ordered target statistics of Prokhorenkova et al. (2018).

    A training row gets the mean target of the earlier rows of its level in a random order, and a
    new row that of all training rows. Both count the overall mean as one more row. A weighted
    row stays whole, or its copies would tell each other its target.
    """

    def __init__(
        self, X: Array, targets: Array, categories: Sequence[int], weights: Array | None = None
    ) -> None:
        self._centre = np.average(targets, axis=0, weights=weights)
        self._weights = weights
        self._levels: dict[int, tuple[Array, Array, Array]] = {}
        for column in categories:
            levels, codes = np.unique(X[:, column], return_inverse=True)
            if len(levels) > 2:
                counts, centred = np.bincount(codes, weights), (targets - self._centre).T
                sums = np.column_stack([np.bincount(codes, t) for t in weighted(centred, weights)])
                self._levels[column] = levels, counts, sums / (counts[:, None] + 1)
        self.count = len(self._levels) * targets.shape[1]

    def for_training(
        self, X: Array, targets: Array, orders: int, rng: np.random.Generator
    ) -> Array:
        """The columns, then `count` statistics for each order."""
        parts, weights = [self._with_counts(X)], or_ones(self._weights, len(X))[:, None]
        for shuffled in (rng.permutation(len(X)) for _ in range(orders)):
            for column in self._levels:
                rows = shuffled[np.argsort(X[shuffled, column], kind="stable")]
                first = np.searchsorted(X[rows, column], X[rows, column])
                own = weights[rows] * np.c_[targets[rows] - self._centre, np.ones(len(X))]
                before = np.cumsum(own, axis=0) - own
                earlier = before - before[first]
                parts.append(np.empty_like(targets))
                parts[-1][rows] = earlier[:, :-1] / (earlier[:, -1:] + 1)
        return np.hstack(parts)

    def for_new_rows(self, X: Array) -> Array:
        means = [self._look_up(X, column, own[2]) for column, own in self._levels.items()]
        return np.hstack([self._with_counts(X), *means])

    def _with_counts(self, X: Array) -> Array:
        """Many levels give way to their frequencies: their codes may follow the target."""
        X = X.copy()
        for column, (levels, counts, _) in self._levels.items():
            if len(levels) > FEW_LEVELS:
                X[:, column] = self._look_up(X, column, counts[:, None])[:, 0]
        return X

    def _look_up(self, X: Array, column: int, by_level: Array) -> Array:
        levels = self._levels[column][0]
        places = np.searchsorted(levels, X[:, column]).clip(max=len(levels) - 1)
        return by_level[places] * (levels[places] == X[:, column])[:, None]
