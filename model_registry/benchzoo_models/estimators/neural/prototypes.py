"""The two steps that batch k-means and the batch self-organising map have in common."""

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array

_ROWS_AT_ONCE = 256


def nearest(X: Array, prototypes: Array) -> Array:
    """The index of each row's nearest prototype."""
    half_squares = np.einsum("ij,ij->i", prototypes, prototypes) / 2
    found = np.empty(len(X), dtype=np.int64)
    for first in range(0, len(X), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        closeness = X[rows] @ prototypes.T
        closeness -= half_squares
        closeness.argmax(axis=1, out=found[rows])
    return found


@njit(cache=True)
def cell_totals(X: Array, cells: Array, n_cells: int) -> Array:
    """For each cell, the sum of its rows, followed by their number."""
    totals = np.zeros((n_cells, X.shape[1] + 1))
    for i in range(len(X)):
        row, total = X[i], totals[cells[i]]
        for j in range(len(row)):
            total[j] += row[j]
        total[-1] += 1
    return totals
