"""The quantile regression forest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from benchzoo_models.estimators.base import Array, Regressor, Weighted
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.trees.ensemble import batches
from benchzoo_models.estimators.trees.forests import RandomForestRegressor


@dataclass(eq=False, repr=False, kw_only=True)
class QuantileForestRegressor(Weighted, Regressor):
    """Meinshausen's (2006) forest, which estimates the target's whole conditional distribution.

    Each tree shares one unit of weight among all training rows in the new row's leaf. `predict`
    gives the weighted median of their targets, and `predict_quantiles` any quantiles. The
    parameters are those of `RandomForestRegressor`.
    """

    n_trees: int | None = None
    max_features: int | float = 0.4
    min_split: int = 5
    random_state: Any = None

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        forest = RandomForestRegressor(**self.get_params())
        forest._fit(X, y, weights)
        self.trees_ = forest.trees_
        order = np.argsort(y, kind="stable")
        self.targets_, self.counts_, X = y[order], or_ones(weights, len(y))[order], X[order]
        self.members_, self.bounds_ = _group(self.trees_.leaves(X), len(self.trees_.nodes))

    def _predict(self, X: Array) -> Array:
        return self._quantiles(X, np.array([0.5]))[:, 0]

    def predict_quantiles(self, X: ArrayLike, quantiles: Sequence[float]) -> Array:
        """Rows × quantiles. Each is the smallest target whose cumulative weight reaches it."""
        levels = np.array(quantiles, dtype=np.float64, ndmin=1)
        if not np.all((levels > 0) & (levels <= 1)):
            raise ValueError(f"quantiles must be above 0 and at most 1, not {quantiles}")
        return self._quantiles(self._new_rows(X), levels)

    def _quantiles(self, X: Array, levels: Array) -> Array:
        ranks = [
            _ranks(self.trees_.leaves(rows), self.members_, self.bounds_, self.counts_, levels)
            for rows in batches(X)
        ]
        return self.targets_[np.concatenate(ranks)]


@njit(cache=True)
def _group(leaves: Array, n_nodes: int) -> tuple[Array, Array]:
    """A counting sort: the rows of leaf `i` are `members[bounds[i] : bounds[i + 1]]`."""
    members, bounds = np.empty(leaves.size, dtype=np.uint32), np.zeros(n_nodes + 1, dtype=np.int64)
    for leaf in leaves.flat:
        bounds[leaf] += 1
    for i in range(n_nodes):
        bounds[i + 1] += bounds[i]
    for tree in leaves:
        for row, leaf in enumerate(tree):
            bounds[leaf] -= 1
            members[bounds[leaf]] = row
    return members, bounds


@njit(cache=True)
def _ranks(leaves: Array, members: Array, bounds: Array, counts: Array, levels: Array) -> Array:
    n_trees, n_known = len(leaves), len(members) // len(leaves)
    ranks = np.empty((leaves.shape[1], len(levels)), dtype=np.int64)
    # Sums over blocks of 64 ranks let the search and the clearing skip most training rows.
    weights, blocks = np.zeros(n_known + 64), np.zeros((n_known >> 6) + 1)
    for i in range(leaves.shape[1]):
        for t in range(n_trees):
            own, size = members[bounds[leaves[t, i]] : bounds[leaves[t, i] + 1]], 0.0
            for rank in own:
                size += counts[rank]
            for rank in own:
                share = counts[rank] / size
                weights[rank] += share
                blocks[rank >> 6] += share
        for q in range(len(levels)):
            wanted, rank = levels[q] * n_trees * (1 - 1e-10), 0
            while blocks[rank >> 6] < wanted:
                wanted -= blocks[rank >> 6]
                rank += 64
            while weights[rank] < wanted and rank < n_known - 1:
                wanted -= weights[rank]
                rank += 1
            ranks[i, q] = rank
        for block in range(len(blocks)):
            if blocks[block]:
                blocks[block] = weights[64 * block : 64 * block + 64] = 0.0
    return ranks
