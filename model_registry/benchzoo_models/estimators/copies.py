"""Case weights as copies of rows, for methods that count rows or draw them."""

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array


def or_ones(weights: Array | None, n_rows: int) -> Array:
    return np.ones(n_rows) if weights is None else weights


def whole_copies(weights: Array | None, n_rows: int) -> Array:
    """The equal parts that each row is counted and drawn in: its weight rounded, and at least 1."""
    return np.maximum(np.rint(or_ones(weights, n_rows)), 1).astype(np.int64)


@njit(cache=True)
def run_totals(lengths: Array, rows: Array, copies: Array) -> Array:
    """The copies in each of the runs that `rows` fall into."""
    totals, start = np.zeros(len(lengths), dtype=np.int64), 0
    for run in range(len(lengths)):
        for i in range(start, start + lengths[run]):
            totals[run] += copies[rows[i]]
        start += lengths[run]
    return totals
