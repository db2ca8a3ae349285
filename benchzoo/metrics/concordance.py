"""The share of pairs that a score puts in order, for any number of weightings of the rows."""

from pathlib import Path

import numpy as np
from numba import njit

from benchzoo.common.arrays import Array
from benchzoo_models.caches import ensure_numba_cache

ensure_numba_cache(Path(__file__).parent)


def concordance(places: Array, leads: Array, scores: Array, weights: Array) -> Array:
    """A row is paired with every row of a later place, and should have the higher score.

    A pair counts by the product of its rows' `weights` (… × rows) and its earlier row's `leads`.
    Equal scores count half.
    """
    order = np.argsort(-places, kind="stable")
    ranks = np.unique(scores[order], return_inverse=True)[1]
    by_row = np.ascontiguousarray(weights.reshape(-1, len(order))[:, order].T, float)
    in_order, pairs = _count(places[order].astype(float), leads[order].astype(float), ranks, by_row)
    return (in_order / pairs).reshape(weights.shape[:-1])


@njit(cache=True)
def _count(places: Array, leads: Array, ranks: Array, weights: Array) -> tuple[Array, Array]:
    """From the last place to the first, with the later rows' weights in a Fenwick tree by rank."""
    (n, draws), size = weights.shape, ranks.max() + 1
    tree, at_rank, later = np.zeros((size + 1, draws)), np.zeros((size, draws)), np.zeros(draws)
    in_order, pairs, added = np.zeros(draws), np.zeros(draws), 0
    for row in range(n):
        while places[added] > places[row]:
            for draw in range(draws):
                later[draw] += weights[added, draw]
                at_rank[ranks[added], draw] += weights[added, draw]
            node = ranks[added] + 1
            while node <= size:
                for draw in range(draws):
                    tree[node, draw] += weights[added, draw]
                node += node & -node
            added += 1
        if not leads[row]:
            continue
        for draw in range(draws):
            pairs[draw] += leads[row] * weights[row, draw] * later[draw]
            in_order[draw] += leads[row] * weights[row, draw] * at_rank[ranks[row], draw] / 2
        node = ranks[row]
        while node > 0:
            for draw in range(draws):
                in_order[draw] += leads[row] * weights[row, draw] * tree[node, draw]
            node -= node & -node
    return in_order, pairs
