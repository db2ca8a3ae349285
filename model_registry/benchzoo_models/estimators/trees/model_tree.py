"""The M5 model tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array, centre_and_scale
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.trees.ensemble import tree_leaves
from benchzoo_models.estimators.trees.growth import Growth
from benchzoo_models.estimators.trees.single import grow_one
from benchzoo_models.estimators.trees.staged import StagedRegressor


@dataclass(eq=False, repr=False, kw_only=True)
class ModelTreeRegressor(StagedRegressor):
    """A tree with linear models in its nodes: M5 (Quinlan 1992; Wang and Witten 1997).

    The tree grows to leaves of `min_leaf` rows. A node's model starts from the columns tested below
    it, and drops them while that lowers its error times (n + `penalty` · v) / (n − v), for n rows
    and v parameters. The model replaces the subtree if, so inflated, it is no worse. A prediction
    passes from the leaf to the root, and at each step its n rows are weighed against `smoothing`
    rows for the parent's model.

    Departures: splits lower the variance, not the standard deviation; errors are root mean
    squares, not mean absolute values; and new values are clipped to each column's training range.
    """

    path: ClassVar[str] = "smoothing"

    smoothing: float = 15.0
    min_leaf: int = 4
    penalty: float = 2.0
    random_state: Any = None

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        growth = Growth(X.shape[1], min_leaf=float(self.min_leaf))
        tree = grow_one(X, y[:, None].copy(), growth, self.random_state, weights=weights)
        # In the tree's order, each node's rows are adjacent.
        order = tree.rows[: len(X)]
        counts = or_ones(weights, len(X))[order]
        self.nodes_ = tree.nodes
        self.sizes_ = np.diff(np.append(0, counts.cumsum())[tree.spans])[:, 0]
        splits = tree.nodes["left"] > 0
        self.columns_, tested = np.unique(tree.nodes["column"][splits], return_inverse=True)
        known = X[:, self.columns_]
        self.range_ = known.min(axis=0), known.max(axis=0)
        centres, scales = centre_and_scale(X, weights)
        self.column_centres_, self.column_scales_ = centres[self.columns_], scales[self.columns_]
        candidates = np.zeros((len(splits), len(self.columns_)), dtype=np.bool_)
        candidates[splits, tested] = True
        data = np.column_stack([self._design(X), y])[order]
        self.models_ = _fit_and_prune(
            self.nodes_, tree.spans, candidates, data, counts, float(self.penalty)
        )

    def _design(self, X: Array) -> Array:
        columns = np.clip(X[:, self.columns_], *self.range_) - self.column_centres_
        return np.column_stack([columns / self.column_scales_, np.ones(len(X))])

    def _stages(self, X: Array, values: Sequence[float]) -> Array:
        leaves, design = tree_leaves(self.nodes_, X), self._design(X)
        models = (_smooth(self.nodes_, self.sizes_, self.models_, float(k)) for k in values)
        return np.array([np.vecdot(model[leaves], design) for model in models])[..., None]


@njit(cache=True)
def _fit_and_prune(
    nodes: Array, spans: Array, candidates: Array, data: Array, counts: Array, penalty: float
) -> Array:
    """Each node's slopes and intercept. Nodes whose model beats their subtree become leaves."""
    n_columns = candidates.shape[1]
    models = np.zeros((len(nodes), n_columns + 1))
    squares, sizes = np.empty(len(nodes)), np.empty(len(nodes), dtype=np.int64)
    chosen = np.empty(n_columns + 1, dtype=np.int64)
    for i in range(len(nodes) - 1, -1, -1):
        left, rows, count = nodes[i].left, data[spans[i, 0] : spans[i, 1]], 0
        for j in range(n_columns if left else 0):
            candidates[i, j] |= candidates[left, j] | candidates[left + 1, j]
            chosen[count] = j
            count += candidates[i, j]
        chosen[count] = n_columns + 1
        own_counts = counts[spans[i, 0] : spans[i, 1]]
        n_rows = own_counts.sum()
        squares[i], sizes[i] = _regress(rows, own_counts, chosen[: count + 1], penalty, models[i])
        if left:
            below = squares[left] + squares[left + 1], sizes[left] + sizes[left + 1] + 1
            own = _inflated(squares[i], sizes[i], n_rows, penalty)
            if own <= _inflated(below[0], below[1], n_rows, penalty):
                nodes[i].left, nodes[i].strength = 0, -np.inf
            else:
                squares[i], sizes[i] = below
    return models


@njit(cache=True)
def _inflated(squares: float, size: int, n_rows: float, penalty: float) -> float:
    if size >= n_rows:
        return np.inf
    # The floor lets the smaller of two exact fits win.
    return np.sqrt(max(squares / n_rows, 1e-12)) * (n_rows + penalty * size) / (n_rows - size)


@njit(cache=True)
def _regress(
    rows: Array, counts: Array, chosen: Array, penalty: float, model: Array
) -> tuple[float, int]:
    """Backward elimination on the chosen columns, the last of which is the target.

    Fills `model`, and returns its sum of squared errors and its number of parameters.
    """
    n_rows = counts.sum()
    means, products = _moments(rows, counts, n_rows, chosen)
    target, size = len(chosen) - 1, 1
    active = np.zeros(target, dtype=np.bool_)
    for j in range(target):
        if products[j, j] > 1e-6 * n_rows and size < n_rows - 1:
            _sweep(products, j, 1.0)
            active[j], size = True, size + 1
    while size > 1:
        weakest, rise = 0, np.inf
        for j in range(target):
            if active[j] and products[j, target] ** 2 / -products[j, j] < rise:
                weakest, rise = j, products[j, target] ** 2 / -products[j, j]
        squares = products[target, target]
        without = _inflated(squares + rise, size - 1, n_rows, penalty)
        if without > _inflated(squares, size, n_rows, penalty):
            break
        _sweep(products, weakest, -1.0)
        active[weakest], size = False, size - 1
    model[-1] = means[target]
    for j in range(target):
        if active[j]:
            model[chosen[j]] = products[j, target]
            model[-1] -= products[j, target] * means[j]
    return products[target, target], size


@njit(cache=True)
def _moments(rows: Array, counts: Array, n_rows: float, chosen: Array) -> tuple[Array, Array]:
    means, centred = np.zeros(len(chosen)), np.empty((len(rows), len(chosen)))
    for i in range(len(rows)):
        for j in range(len(chosen)):
            means[j] += counts[i] * rows[i, chosen[j]] / n_rows
    for i in range(len(rows)):
        root = np.sqrt(counts[i])
        for j in range(len(chosen)):
            centred[i, j] = root * (rows[i, chosen[j]] - means[j])
    return means, np.dot(centred.T, centred)


@njit(cache=True)
def _sweep(products: Array, k: int, direction: float) -> None:
    """The symmetric sweep operator: 1 brings column `k` into the regression, −1 takes it out."""
    pivot = products[k, k]
    for i in range(len(products)):
        if i != k:
            factor = products[i, k] / pivot
            for j in range(len(products)):
                products[i, j] -= factor * products[k, j]
            products[i, k] = direction * factor
    for j in range(len(products)):
        products[k, j] = products[j, k]
    products[k, k] = -1 / pivot


@njit(cache=True)
def _smooth(nodes: Array, sizes: Array, models: Array, smoothing: float) -> Array:
    """For each leaf, the one linear model that smoothing along its branch amounts to."""
    smoothed, shares = np.zeros(models.shape), np.ones(len(nodes))
    for i in range(len(nodes)):
        left = nodes[i].left
        if left:
            for child in range(left, left + 2):
                shares[child] = shares[i] * sizes[child] / (sizes[child] + smoothing)
                for j in range(models.shape[1]):
                    smoothed[child, j] = smoothed[i, j] + (shares[i] - shares[child]) * models[i, j]
        else:
            for j in range(models.shape[1]):
                smoothed[i, j] += shares[i] * models[i, j]
    return smoothed
