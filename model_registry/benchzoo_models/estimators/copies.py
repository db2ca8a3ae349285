"""Case weights as copies of rows, for methods that count rows or draw them."""

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import or_ones

FEW_COPIES = 8
"""Up to this many copies a row, each copy has its own random draw, as a repeated row would."""


def whole_copies(weights: Array | None, n_rows: int) -> Array:
    """The equal parts that each row is counted and drawn in: its weight rounded, and at least 1."""
    return np.maximum(np.rint(or_ones(weights, n_rows)), 1).astype(np.int64)


def random_rows(
    n_rows: int, count: int, rng: np.random.Generator, weights: Array | None, replace: bool = False
) -> Array:
    """The rows of `count` random copies or, without replacement, of all if there are fewer."""
    if weights is None:
        return rng.integers(n_rows, size=count) if replace else rng.permutation(n_rows)[:count]
    ends = np.cumsum(whole_copies(weights, n_rows))
    if replace:
        drawn = rng.integers(ends[-1], size=count)
    elif ends[-1] <= FEW_COPIES * n_rows:
        drawn = rng.permutation(ends[-1])[:count]
    else:
        drawn = rng.choice(ends[-1], min(count, ends[-1]), replace=False)
    return np.searchsorted(ends, drawn, side="right")


@njit(cache=True)
def run_totals(lengths: Array, rows: Array, copies: Array) -> Array:
    """The copies in each of the runs that `rows` fall into."""
    totals, start = np.zeros(len(lengths), dtype=np.int64), 0
    for run in range(len(lengths)):
        for i in range(start, start + lengths[run]):
            totals[run] += copies[rows[i]]
        start += lengths[run]
    return totals
