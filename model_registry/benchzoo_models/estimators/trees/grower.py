"""The one tree grower, for every tree model of our own.

It lowers the weighted squared error of one or more targets; on class indicators that is the Gini
index.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array, indicators
from benchzoo_models.estimators.trees.bins import Table
from benchzoo_models.estimators.trees.conditional import tested_split
from benchzoo_models.estimators.trees.cuts import greedy_split
from benchzoo_models.estimators.trees.draws import random_bits
from benchzoo_models.estimators.trees.growth import (
    CONDITIONAL,
    INLINED,
    NODE,
    POISSON,
    UNCOUNTED,
    Growth,
    Scratch,
    Tree,
)


def targets_for(y: Array, n_classes: int) -> Array:
    """Rows × targets. Two classes need only the second one's indicator."""
    return indicators(y) if n_classes > 2 else y.astype(np.float64)[:, None]


class Grower:
    """Grows one tree after another on a table, in the same working memory.

    CONDITIONAL tests the columns in `categories` as unordered levels.
    """

    def __init__(
        self,
        table: Table,
        n_targets: int,
        growth: Growth,
        rng: np.random.Generator,
        categories: Sequence[int] | None = None,
    ) -> None:
        n_columns, n_rows = table.values.shape
        is_category = np.zeros(n_columns, dtype=np.bool_)
        if categories is not None:
            is_category[list(categories)] = True
        self.table, self.growth, self.rng = table, growth, rng
        self.used = np.zeros(n_columns, dtype=np.bool_)
        self._scratch = Scratch(
            np.empty((n_rows, 1 + n_targets)),
            np.zeros((table.low.shape[1], 1 + n_targets)),
            np.zeros(64, dtype=np.int64),
            np.empty(1 + n_targets),
            np.arange(n_columns),
            np.empty(n_columns),
            self.used,
            is_category if is_category.any() else is_category[:0],
        )
        self._blank = Tree(
            np.empty(2 * n_rows, dtype=NODE),
            np.empty((2 * n_rows, n_targets)),
            np.empty(2 * n_rows),
            np.empty(2 * n_rows, dtype=np.uint32),
            np.empty((2 * n_rows, 2), dtype=np.int64),
        )
        self._pending = np.empty((n_rows + 1, 3), dtype=np.int64)

    def grow(self, targets: Array, weights: Array) -> Tree:
        """A tree on the rows of positive weight. The next tree overwrites all but its nodes."""
        seed = self.rng.bit_generator.random_raw() >> 1
        tree = self._blank
        size = _grow(
            self.table, targets, weights, self.growth, seed, tree, self._scratch, self._pending
        )
        return Tree(
            tree.nodes[:size].view(np.uint8).copy().view(NODE),
            tree.means[:size],
            tree.gains[:size],
            tree.rows,
            tree.spans[:size],
        )


@njit(**INLINED)
def _grow_nodes(
    table: Table,
    targets: Array,
    weights: Array,
    growth: Growth,
    seed: int,
    tree: Tree,
    scratch: Scratch,
    pending: Array,
) -> int:
    n_rows = 0
    for row in range(len(weights)):
        tree.rows[n_rows] = row
        n_rows += weights[row] > 0
    tree.spans[0, 0], tree.spans[0, 1] = 0, n_rows
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, 0, seed
    size, n_pending = 1, 1
    while n_pending:
        n_pending -= 1
        index, depth, seed = pending[n_pending, 0], pending[n_pending, 1], pending[n_pending, 2]
        start, stop = tree.spans[index, 0], tree.spans[index, 1]
        rows, node = tree.rows[start:stop], tree.nodes[index]
        node.column, node.left, node.threshold, node.strength = 0, 0, 0.0, -np.inf
        tree.gains[index] = 0.0
        weight, varies = average(rows, targets, weights, tree.means[index])
        too_small = weight < growth.min_split or weight < 2 * growth.min_leaf
        if not varies or too_small or depth >= growth.max_depth:
            continue
        centre(rows, targets, weights, tree.means[index], scratch.sums)
        if growth.method == CONDITIONAL:
            gain, column, threshold = tested_split(
                table, rows, weight, tree.means[index], growth, seed, scratch
            )
        else:
            rate = tree.means[index, 0] if growth.method == POISSON else 0.0
            gain, column, threshold = greedy_split(table, rows, weight, rate, growth, seed, scratch)
        if gain < 0:
            continue
        node.column, node.left, node.threshold, node.strength = column, size, threshold, weight
        tree.gains[index], scratch.used[column] = gain, True
        middle = start + partition(rows, table.values[column], threshold, tree.rows[n_rows:])
        tree.spans[size, 0], tree.spans[size, 1] = start, middle
        tree.spans[size + 1, 0], tree.spans[size + 1, 1] = middle, stop
        for side in range(2):
            # A node's seed comes from its parent's, so a tree stopped early equals one pruned.
            pending[n_pending, 0], pending[n_pending, 1] = size, depth + 1
            pending[n_pending, 2] = random_bits(seed, -1 - side)
            size, n_pending = size + 1, n_pending + 1
    return size


@njit(**INLINED)
def average(rows: Array, targets: Array, weights: Array, mean: Array) -> tuple[float, bool]:
    weight, varies = 0.0, False
    for c in range(len(mean)):
        weight, total, first = 0.0, 0.0, targets[rows[0], c]
        for i in range(len(rows)):
            weight += weights[rows[i]]
            total += weights[rows[i]] * targets[rows[i], c]
            varies |= targets[rows[i], c] != first
        mean[c] = total / weight
    return weight, varies


@njit(**INLINED)
def centre(rows: Array, targets: Array, weights: Array, mean: Array, sums: Array) -> None:
    for c in range(len(mean)):
        middle = mean[c]
        for i in range(len(rows)):
            sums[i, 0] = weight = weights[rows[i]]
            sums[i, c + 1] = weight * (targets[rows[i], c] - middle)


@njit(**INLINED)
def partition(rows: Array, values: Array, threshold: float, spare: Array) -> int:
    """Move the rows that go left to the front, keeping their order, and count them."""
    n_left = 0
    for i in range(len(rows)):
        rows[np.uint64(n_left)] = spare[np.uint64(i - n_left)] = row = rows[i]
        n_left += values[row] <= threshold
    for i in range(len(rows) - n_left):
        rows[np.uint64(n_left + i)] = spare[i]
    return n_left


def _cached_for(sources: int) -> Any:
    """Numba's cache sees a change in a kernel's own file or closure, but not in what it calls."""

    @njit(**UNCOUNTED)
    def grow(*arguments: Any) -> int:
        _ = sources
        return _grow_nodes(*arguments)

    return grow


_grow = _cached_for(
    crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))
)
