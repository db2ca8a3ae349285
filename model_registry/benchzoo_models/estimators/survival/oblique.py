"""Trees that split on linear combinations of columns, which no table of bins can hold."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.trees.cuts import random_cut
from benchzoo_models.estimators.trees.draws import draw, put_back, random_bits
from benchzoo_models.estimators.trees.ensemble import Ensemble
from benchzoo_models.estimators.trees.grower import average, centre, partition
from benchzoo_models.estimators.trees.growth import INLINED, NODE, UNCOUNTED, Growth, Tree

CUTS = 5
ATTEMPTS = 3
"""Draws of columns before a node that finds no cut becomes a leaf."""
# That lets sums be vectorised. Projections keep their order, so a row always goes the same way.
_SUMS_IN_ANY_ORDER: dict[str, Any] = INLINED | {"fastmath": {"reassoc"}, "forceinline": False}

Direction = tuple[Array, Array]
"""Splits × terms of column numbers, and of coefficients. A node's `column` numbers its split."""


class _Scratch(NamedTuple):
    seeds: Array
    sums: Array  # For each row of the node: its weight, then its weighted, centred targets.
    terms: Array  # The drawn columns of the node's rows, centred.
    system: Array  # The normal equations, with a right-hand side for each target.
    projected: Array
    columns: Array  # 0, 1, 2, ... between nodes.


class ObliqueGrower:
    """As `Grower`, for standardised columns. `directions` gains an item with each tree."""

    def __init__(
        self, X: Array, n_targets: int, growth: Growth, penalty: float, rng: np.random.Generator
    ) -> None:
        n, terms = len(X), growth.tries
        self.X, self.growth, self.rng = X, growth, rng
        self.penalty = max(float(penalty), 1e-6)  # Columns may be constant or collinear.
        self.directions: list[Direction] = []
        self._direction = np.empty((n, terms), dtype=np.uint32), np.empty((n, terms))
        self._blank = Tree(
            np.empty(2 * n, dtype=NODE),
            np.empty((1, n_targets)),
            np.empty(0),
            np.empty(2 * n, dtype=np.uint32),
            np.empty((2 * n, 2), dtype=np.int64),
        )
        self._scratch = _Scratch(
            np.empty(2 * n, dtype=np.int64),
            np.empty((n, 1 + n_targets)),
            np.empty((terms + 1 + n_targets, n)),
            np.empty((terms, terms + n_targets)),
            np.empty(n),
            np.arange(X.shape[1]),
        )

    def grow(self, targets: Array, weights: Array) -> Tree:
        """A tree without means or gains. The next one overwrites all but its nodes."""
        tree, scratch, (columns, coefficients) = self._blank, self._scratch, self._direction
        scratch.seeds[0] = self.rng.bit_generator.random_raw() >> 1
        size = _grow(
            self.X,
            targets,
            weights,
            self.growth,
            self.penalty,
            tree,
            columns,
            coefficients,
            scratch,
        )
        self.directions.append((columns[: size // 2].copy(), coefficients[: size // 2].copy()))
        nodes = tree.nodes[:size].view(np.uint8).copy().view(NODE)
        return tree._replace(nodes=nodes, spans=tree.spans[:size])


def oblique_leaves(trees: Ensemble, directions: list[Direction], X: Array) -> Array:
    """As `Ensemble.leaves`."""
    found = np.empty((len(directions), len(X)), dtype=np.uint32)
    for start, direction, own in zip(trees.starts, directions, found, strict=False):
        _find(trees.nodes, start, *direction, X, own)
    return found


@njit(**INLINED)
def _project(X: Array, row: int, columns: Array, coefficients: Array) -> float:
    total = 0.0
    for j in range(len(columns)):
        total += coefficients[j] * X[row, columns[j]]
    return total


@njit(**UNCOUNTED)
def _find(
    nodes: Array, start: int, columns: Array, coefficients: Array, X: Array, found: Array
) -> None:
    for row in range(len(X)):
        at = start
        while nodes[at].left:
            node = nodes[at]
            value = _project(X, row, columns[node.column], coefficients[node.column])
            at = start + node.left + (value > node.threshold)
        found[row] = at


@njit(**UNCOUNTED)
def _grow(
    X: Array,
    targets: Array,
    weights: Array,
    growth: Growth,
    penalty: float,
    tree: Tree,
    columns: Array,
    coefficients: Array,
    scratch: _Scratch,
) -> int:
    n_rows = 0
    for row in range(len(weights)):
        tree.rows[n_rows] = row
        n_rows += weights[row] > 0
    tree.spans[0, 0], tree.spans[0, 1] = 0, n_rows
    index, size = -1, 1
    while index + 1 < size:
        index += 1
        start, stop, seed = tree.spans[index, 0], tree.spans[index, 1], scratch.seeds[index]
        rows, node, split = tree.rows[start:stop], tree.nodes[index], size // 2
        node.column, node.left, node.threshold, node.strength = 0, 0, 0.0, -np.inf
        weight, varies = average(rows, targets, weights, tree.means[0])
        if not varies or weight < max(growth.min_split, 2 * growth.min_leaf):
            continue
        centre(rows, targets, weights, tree.means[0], scratch.sums)
        gain, threshold = -1.0, 0.0
        for attempt in range(ATTEMPTS):
            own = random_bits(seed, attempt)
            for j in range(growth.tries):
                columns[split, j] = draw(scratch.columns, j, own)
            put_back(scratch.columns, growth.tries)
            _normal_equations(X, rows, weight, columns[split], scratch)
            _solve(scratch.system, penalty, coefficients[split])
            for row in rows:
                scratch.projected[row] = _project(X, row, columns[split], coefficients[split])
            gain, threshold = _best_cut(rows, weight, growth.min_leaf, own, scratch)
            if gain >= 0:
                break
        if gain < 0:
            continue
        node.column, node.left, node.threshold, node.strength = split, size, threshold, weight
        middle = start + partition(rows, scratch.projected, threshold, tree.rows[n_rows:])
        tree.spans[size, 0], tree.spans[size, 1] = start, middle
        tree.spans[size + 1, 0], tree.spans[size + 1, 1] = middle, stop
        # A node's seed comes from its parent's, so a tree stopped early equals one pruned.
        scratch.seeds[size], scratch.seeds[size + 1] = random_bits(seed, -1), random_bits(seed, -2)
        size += 2
    return size


@njit(**INLINED)
def _best_cut(
    rows: Array, weight: float, min_leaf: float, seed: int, scratch: _Scratch
) -> tuple[float, float]:
    best, best_threshold = -1.0, 0.0
    for cut in range(CUTS):
        position = random_bits(seed, -1 - cut) / 2.0**63
        gain, threshold = random_cut(
            scratch.projected, rows, weight, min_leaf, position, scratch.sums
        )
        if gain > best * (1 + 1e-10) and gain >= 0:
            best, best_threshold = gain, threshold
    return best, best_threshold


@njit(**_SUMS_IN_ANY_ORDER)
def _normal_equations(
    X: Array, rows: Array, weight: float, columns: Array, scratch: _Scratch
) -> None:
    """The upper triangle. A column that is constant in the node gives exact zeros."""
    m, n, terms, sums = len(columns), len(rows), scratch.terms, scratch.sums
    for c in range(sums.shape[1]):
        for i in range(n):
            terms[m + c, i] = sums[i, c]
    weights = terms[m]
    for j in range(m - 1, -1, -1):
        own, origin, total = terms[j], X[rows[0], columns[j]], 0.0
        for i in range(n):
            own[i] = X[rows[i], columns[j]] - origin
            total += weights[i] * own[i]
        mean = total / weight
        for i in range(n):
            own[i] -= mean
        for k in range(j, m):
            other, total = terms[k], 0.0
            for i in range(n):
                total += weights[i] * own[i] * other[i]
            scratch.system[j, k] = total
        for c in range(1, sums.shape[1]):
            other, total = terms[m + c], 0.0
            for i in range(n):
                total += own[i] * other[i]
            scratch.system[j, m + c - 1] = total


@njit(**INLINED)
def _solve(system: Array, penalty: float, coefficients: Array) -> None:
    """The ridge regression of the target that the columns explain best, by elimination."""
    m, width = system.shape
    for j in range(m):
        system[j, j] = max(system[j, j], 0.0) + penalty
        for k in range(j + 1, m):
            factor = system[j, k] / system[j, j]
            for c in range(k, width):
                system[k, c] -= factor * system[j, c]
    best, target = -1.0, m
    for c in range(m, width):
        explained = 0.0
        for j in range(m):
            explained += system[j, c] * system[j, c] / system[j, j]
        if explained > best:
            best, target = explained, c
    for j in range(m - 1, -1, -1):
        total = system[j, target]
        for k in range(j + 1, m):
            total -= system[j, k] * coefficients[k]
        coefficients[j] = total / system[j, j]
