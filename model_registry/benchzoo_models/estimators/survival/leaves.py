"""The follow-up that lies in trees' leaves, pooled for each new row."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.trees.ensemble import Ensemble, pack
from benchzoo_models.estimators.trees.growth import UNCOUNTED, Tree


class Members(NamedTuple):
    """Each tree's training rows, in its own order. A curve in every node would take far more."""

    starts: Array
    cells: Array
    weights: Array


def pack_members(grown: Iterable[tuple[Tree, Array]], cells: Array) -> tuple[Ensemble, Members]:
    """From each tree and its rows' weights. A node's values are its span among the members."""
    own_cells, own_weights, trees = [], [], []
    for tree, weights in grown:
        rows = tree.rows[: tree.spans[0, 1]]
        own_cells.append(cells.take(rows))
        own_weights.append(weights.take(rows))
        trees.append((tree.nodes, tree.spans.astype(np.uint32)))
    starts = np.cumsum([0, *map(len, own_cells)])
    return pack(trees), Members(starts, np.concatenate(own_cells), np.concatenate(own_weights))


def pooled_counts(
    trees: Ensemble, members: Members, leaves: Array, levels: Sequence[float], n_cells: int
) -> Array:
    """Levels × rows × cells: the members of a row's leaves, pruned at each falling level."""
    totals = np.zeros((leaves.shape[1], len(levels), n_cells))
    most = np.diff(trees.starts).max()
    scratch = np.empty((most, n_cells)), np.empty(most, dtype=np.int64), np.empty(most)
    _pool(*trees, members, leaves, np.array(levels, dtype=np.float64), totals, *scratch)
    return totals.swapaxes(0, 1)


@njit(**UNCOUNTED)
def _pool(
    nodes: Array,
    spans: Array,
    starts: Array,
    members: Members,
    leaves: Array,
    levels: Array,
    totals: Array,
    counts: Array,
    parents: Array,
    lasts_until: Array,
) -> None:
    n_cells = counts.shape[1]
    for t in range(len(leaves)):
        tree, span = nodes[starts[t] : starts[t + 1]], spans[starts[t] :]
        cells, weights = members.cells[members.starts[t] :], members.weights[members.starts[t] :]
        lasts_until[0] = np.inf
        for i in range(len(tree)):
            left = np.int64(tree[i].left)
            if left:
                parents[left] = parents[left + 1] = i
                lasts_until[left] = lasts_until[left + 1] = min(lasts_until[i], tree[i].strength)
        for i in range(len(tree) - 1, -1, -1):
            own, left = counts[i], np.int64(tree[i].left)
            if left:
                first, second = counts[left], counts[left + 1]
                for c in range(n_cells):
                    own[c] = first[c] + second[c]
            else:
                for c in range(n_cells):
                    own[c] = 0.0
                for m in range(span[i, 0], span[i, 1]):
                    own[cells[m]] += weights[m]
        for row in range(leaves.shape[1]):
            at = leaves[t, row] - starts[t]
            for v in range(len(levels) - 1, -1, -1):
                while lasts_until[at] < levels[v]:
                    at = parents[at]
                total, own = totals[row, v], counts[at]
                for c in range(n_cells):
                    total[c] += own[c]
