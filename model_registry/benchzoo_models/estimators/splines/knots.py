"""MARS's candidate knots, and sums over every knot's hinge in one pass through the rows."""

from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.copies import run_totals, whole_copies
from benchzoo_models.estimators.memo import shared
from benchzoo_models.estimators.ties import bin_size, tie_counts

# Friedman's (1991, section 3.8) accepted chance that a run of noise draws a knot.
_RUN_CHANCE = 0.05


class KnotGrid(NamedTuple):
    """Each column's knots in rising order, the first being its minimum, and each cell's place.

    Cells are stored by row. One at its column's minimum adds to no hinge and is left out, which
    makes one-hot columns nearly free.
    """

    knots: Array
    column_starts: Array
    row_starts: Array
    knot_below: Array
    excess: Array
    """How far a cell lies above the knot below it."""
    min_span: int
    end_span: int


@shared
def knot_grid(X: Array, max_knots: int, weights: Array | None = None) -> KnotGrid:
    copies = whole_copies(weights, len(X))
    n_rows, n_columns = int(copies.sum()), X.shape[1]
    min_span = int(-np.log2(-np.log1p(-_RUN_CHANCE) / (n_columns * n_rows)) / 2.5)
    end_span = int(3 - np.log2(_RUN_CHANCE / n_columns))
    order = np.argsort(np.ascontiguousarray(X.T), axis=1)
    knots, column_starts, below = _place_knots(X, order, copies, min_span, max_knots)
    stored = below >= 0
    knot_below = below[stored]
    return KnotGrid(
        knots,
        column_starts,
        np.append(0, np.cumsum(stored.sum(axis=1))).astype(np.uint64),
        knot_below.astype(np.uint32),
        X[stored] - knots[knot_below],
        min_span,
        end_span,
    )


@njit(cache=True)
def _place_knots(
    X: Array, order: Array, copies: Array, min_span: int, max_knots: int
) -> tuple[Array, Array, Array]:
    n_rows, n_columns = X.shape
    knots = np.empty(n_columns * min(n_rows, copies.sum() // min_span + 1))
    starts = np.empty(n_columns + 1, np.int64)
    below = np.empty((n_rows, n_columns), np.int64)
    n_knots = 0
    for j in range(n_columns):
        starts[j] = n_knots
        sizes = run_totals(tie_counts(X[:, j][order[j]]), order[j], copies)
        rows, bins = bin_size(sizes, max_knots)
        spacing = max(min_span, rows // bins)
        current, since_knot = -1, spacing
        for rank in range(n_rows):
            value = X[order[j, rank], j]
            below[order[j, rank], j] = current
            ends_a_run = rank + 1 < n_rows and X[order[j, rank + 1], j] > value
            since_knot += copies[order[j, rank]]
            if ends_a_run and since_knot >= spacing:
                knots[n_knots] = value
                current, since_knot = n_knots, 0
                n_knots += 1
    starts[n_columns] = n_knots
    return knots[:n_knots].copy(), starts, below


@njit(cache=True, fastmath=True)
def hinge_products(grid: KnotGrid, rows: Array, a: Array, b: Array, out: Array) -> None:
    """Put Σ a·b·(x − t)₊ over `rows` in `out[:, 0]`, for every knot t. `out[:, 1]` is scratch."""
    knots, starts, row_starts, knot_below, excess, _, _ = grid
    for k in range(len(knots)):
        out[k, 0] = out[k, 1] = 0.0
    for i in rows:
        weight = a[i] * b[i]
        for cell in range(row_starts[i], row_starts[i + np.uint64(1)]):
            k = knot_below[cell]
            out[k, 0] += weight * excess[cell]
            out[k, 1] += weight
    # Friedman's update: moving the knot down adds the gap times the weight above it.
    for j in range(len(starts) - 1):
        product, above, previous = 0.0, 0.0, 0.0
        for signed in range(starts[j + 1] - 1, starts[j] - 1, -1):
            at = np.uint32(signed)
            product += out[at, 0] + above * (previous - knots[at])
            above += out[at, 1]
            out[at, 0], previous = product, knots[at]


@njit(cache=True)
def hinge_squares(
    grid: KnotGrid, rows: Array, parent: Array, sizes: Array
) -> tuple[Array, Array, Array]:
    """Per knot, with h = parent·(x − t)₊: h·h, h·(h at the first knot), and rows where h > 0."""
    knots, starts, row_starts, knot_below, excess, _, _ = grid
    sums = np.zeros((len(knots), 4))
    for i in rows:
        weight = parent[i] * parent[i]
        for cell in range(row_starts[i], row_starts[i + np.uint64(1)]):
            k = knot_below[cell]
            sums[k, 0] += weight
            sums[k, 1] += weight * excess[cell]
            sums[k, 2] += weight * excess[cell] * excess[cell]
            sums[k, 3] += sizes[i]
    squares, with_line, counts = np.empty(len(knots)), np.empty(len(knots)), np.empty(len(knots))
    for j in range(len(starts) - 1):
        above, first, second, count, previous = 0.0, 0.0, 0.0, 0.0, 0.0
        for t in range(starts[j + 1] - 1, starts[j] - 1, -1):
            gap, previous = previous - knots[t], knots[t]
            second += sums[t, 2] + gap * (2 * first + gap * above)
            first += sums[t, 1] + gap * above
            above += sums[t, 0]
            count += sums[t, 3]
            squares[t], counts[t] = second, count
            with_line[t] = second + (knots[t] - knots[starts[j]]) * first
    return squares, with_line, counts
