"""k-means, and the two steps that the batch self-organising map shares with it."""

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.copies import random_rows
from benchzoo_models.estimators.kernels import row_blocks

_LLOYD_STEPS = 10


def k_means(X: Array, most: int, rng: np.random.Generator, weights: Array | None = None) -> Array:
    """Lloyd's algorithm from random rows. A centre that wins no row is dropped."""
    centres, single = X[random_rows(len(X), most, rng, weights)], X.astype(np.float32)
    counts = or_ones(weights, len(X))
    for _ in range(_LLOYD_STEPS):
        totals = cell_totals(X, nearest(single, centres.astype(np.float32)), len(centres), counts)
        totals = totals[totals[:, -1] > 0]
        previous, centres = centres, totals[:, :-1] / totals[:, -1:]
        if np.array_equal(previous, centres):
            break
    return centres


def nearest(X: Array, prototypes: Array) -> Array:
    """The index of each row's nearest prototype."""
    half_squares = np.einsum("ij,ij->i", prototypes, prototypes) / 2
    found = np.empty(len(X), dtype=np.int64)
    for rows in row_blocks(len(X), len(prototypes)):
        closeness = X[rows] @ prototypes.T
        closeness -= half_squares
        closeness.argmax(axis=1, out=found[rows])
    return found


@njit(cache=True)
def cell_totals(X: Array, cells: Array, n_cells: int, counts: Array) -> Array:
    """For each cell, the sum of its rows, each `counts` times, followed by their number."""
    totals = np.zeros((n_cells, X.shape[1] + 1))
    for i in range(len(X)):
        row, total, count = X[i], totals[cells[i]], counts[i]
        for j in range(len(row)):
            total[j] += count * row[j]
        total[-1] += count
    return totals
