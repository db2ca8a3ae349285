"""The forward and backward passes of MARS (Friedman 1991), for one response or several.

The forward pass keeps a ledger for each parent term: the inner products of all its candidate
hinges, net of the terms chosen so far. A new term then costs one pass through the parent's rows,
where recomputing the products would cost one pass per term in the model.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.splines.knots import KnotGrid, hinge_products, hinge_squares

# The columns of a table of terms. A term is its parent times max(0, sign · (x − knot)).
PARENT, COLUMN, KNOT, SIGN, DEGREE = range(5)
# The rows of a ledger: the least square that counts as new (infinite where a knot is barred),
# then a hinge's products with itself, with its column's straight line and with each response.
_FLOOR, _SQUARE, _LINE, _RESPONSES = range(4)
# A candidate needs this share of its square outside the model; less is rounding error.
_NOVELTY = 1e-9
# Levels of one category often fit equally well. The first wins, or rounding would choose.
_CLEARLY = 1 + 1e-9


class Limits(NamedTuple):
    degree: int
    max_terms: int
    tol: float
    knot_cost: float
    """The parameters that GCV counts for placing a knot."""
    n_rows: float


@njit(cache=True)
def forward_pass(
    X: Array, Y: Array, roots: Array, sizes: Array, grid: KnotGrid, limits: Limits
) -> tuple[Array, Array, Array]:
    """The terms, R of their QR factorisation, and Y·Q.

    `roots` are the square roots of the row weights; `Y` is responses × rows, times `roots`.
    `sizes` are what the rows count for in the spans between knots.
    """
    degree, max_terms, tol, knot_cost, n_rows = limits
    basis, Q = np.empty((max_terms, len(X))), np.empty((max_terms, len(X)))
    R, effects = np.zeros((max_terms, max_terms)), np.zeros((max_terms, len(Y)))
    terms, scratch = np.zeros((max_terms, 5), np.int64), np.empty((len(grid.knots), 2))
    for i in range(len(X)):
        basis[0, i] = roots[i]
    total = _dot(Y.ravel(), Y.ravel())
    size: Any = np.int64(0)  # A literal 0 would compile the callees twice.
    settled = size
    size += _orthogonalise(basis, Q, R, Y, effects, size)
    parents, supports = [], []
    ledgers: list[Array] = []
    while settled < size < max_terms:
        n_old = len(ledgers)
        for m in range(settled, size):
            if terms[m, DEGREE] < degree:
                rows = _support(basis[m])
                parents.append(m)
                supports.append(rows)
                ledgers.append(_open_ledger(grid, rows, basis[m], sizes, Y, terms, m, scratch))
        # To first order, GCV charges twice the residual variance for a parameter.
        rss = max(0.0, total - _dot(effects.ravel(), effects.ravel()))
        toll = 2 * knot_cost * rss / max(n_rows - size, 1.0)
        best, parent, column, knot = tol * total, -1, 0, 0
        for p in range(len(parents)):
            for m in range(settled if p < n_old else 0, size):
                hinge_products(grid, supports[p], basis[parents[p]], Q[m], scratch)
                _net_out(ledgers[p], grid.column_starts, scratch, effects[m])
            gain, j, k = _best_knot(ledgers[p], grid.column_starts, size + 1 < max_terms, toll)
            if gain > best * _CLEARLY:
                best, parent, column, knot = gain, parents[p], j, k
        settled = size
        for sign in range(1, -2 if knot > grid.column_starts[column] else 0, -2):
            if parent >= 0 and size < max_terms:
                terms[size, PARENT], terms[size, COLUMN], terms[size, KNOT] = parent, column, knot
                terms[size, SIGN], terms[size, DEGREE] = sign, terms[parent, DEGREE] + 1
                for i in range(len(X)):
                    hinge = max(0.0, sign * (X[i, column] - grid.knots[knot]))
                    basis[size, i] = basis[parent, i] * hinge
                size += _orthogonalise(basis, Q, R, Y, effects, size)
    return terms[:size], R, effects[:size]


@njit(cache=True)
def _support(term: Array) -> Array:
    rows, count = np.empty(len(term), np.uint64), 0
    for i in range(len(term)):
        rows[count] = i
        count += term[i] > 0
    return rows[:count]


@njit(cache=True, fastmath=True)
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@njit(cache=True, fastmath=True)
def _orthogonalise(basis: Array, Q: Array, R: Array, Y: Array, effects: Array, m: int) -> bool:
    """Extend the factorisation by term m (modified Gram–Schmidt), unless it adds nothing."""
    new = Q[m]
    for i in range(len(new)):
        new[i] = basis[m, i]
    for earlier in range(m):
        old = Q[earlier]
        R[earlier, m] = overlap = _dot(old, new)
        for i in range(len(new)):
            new[i] -= overlap * old[i]
    square = _dot(new, new)
    if square <= _NOVELTY * _dot(basis[m], basis[m]):
        return False
    R[m, m] = length = np.sqrt(square)
    for i in range(len(new)):
        new[i] /= length
    for r in range(len(Y)):
        effects[m, r] = _dot(Y[r], new)
    return True


@njit(cache=True)
def _open_ledger(
    grid: KnotGrid,
    rows: Array,
    parent: Array,
    sizes: Array,
    Y: Array,
    terms: Array,
    m: int,
    scratch: Array,
) -> Array:
    starts = grid.column_starts
    squares, with_line, above = hinge_squares(grid, rows, parent, sizes)
    ledger = np.empty((_RESPONSES + len(Y), len(squares)))
    # A product of hinges can single out a corner of the data, so it needs a wider margin.
    margin = grid.end_span * (2 if m else 1)
    n_rows = 0.0
    for i in rows:
        n_rows += sizes[i]
    for j in range(len(starts) - 1):
        last = np.inf
        for k in range(starts[j], starts[j + 1]):
            if k == starts[j]:
                allowed = m == 0 or above[k] >= margin
            else:
                spaced = last - above[k] >= grid.min_span
                allowed = spaced and margin <= above[k] <= n_rows - margin
            if allowed:
                last = above[k]
            ledger[_FLOOR, k] = _NOVELTY * squares[k] if allowed else np.inf
            ledger[_SQUARE, k], ledger[_LINE, k] = squares[k], with_line[k]
    while m:  # A column appears once in a product.
        for k in range(starts[terms[m, COLUMN]], starts[terms[m, COLUMN] + 1]):
            ledger[_FLOOR, k] = np.inf
        m = terms[m, PARENT]
    for r in range(len(Y)):
        hinge_products(grid, rows, parent, Y[r], scratch)
        for k in range(len(squares)):
            ledger[_RESPONSES + r, k] = scratch[k, 0]
    return ledger


@njit(cache=True, fastmath=True)
def _net_out(ledger: Array, starts: Array, overlaps: Array, effect: Array) -> None:
    for j in range(len(starts) - 1):
        for k in range(np.uint64(starts[j]), np.uint64(starts[j + 1])):
            ledger[_LINE, k] -= overlaps[k, 0] * overlaps[starts[j], 0]
    for k in range(len(overlaps)):
        ledger[_SQUARE, k] -= overlaps[k, 0] * overlaps[k, 0]
    for r in range(len(effect)):
        for k in range(len(overlaps)):
            ledger[_RESPONSES + r, k] -= overlaps[k, 0] * effect[r]


@njit(cache=True, error_model="numpy")
def _best_knot(
    ledger: Array, starts: Array, room_for_pair: bool, toll: float
) -> tuple[float, int, int]:
    """The largest fall in the residual sum of squares, less `toll` for a knot; its column and knot.

    Given the parent, a mirrored pair of hinges spans the same as a straight line and one hinge.
    """
    best, column, knot = 0.0, 0, 0
    for j in range(len(starts) - 1):
        first = starts[j]
        if first == starts[j + 1] or ledger[_FLOOR, first] == np.inf:
            continue
        line_is_new = ledger[_SQUARE, first] > ledger[_FLOOR, first]
        inverse = 1 / ledger[_SQUARE, first] if line_is_new else 0.0
        line_gain = 0.0
        for r in range(_RESPONSES, len(ledger)):
            line_gain += ledger[r, first] * ledger[r, first] * inverse
        if line_gain > best * _CLEARLY:
            best, column, knot = line_gain, j, first
        if line_is_new and not room_for_pair:
            continue
        for k in range(first + 1, starts[j + 1]):
            slope = ledger[_LINE, k] * inverse
            square = ledger[_SQUARE, k] - slope * ledger[_LINE, k]
            if square > ledger[_FLOOR, k]:
                explained = 0.0
                for r in range(_RESPONSES, len(ledger)):
                    product = ledger[r, k] - slope * ledger[r, first]
                    explained += product * product
                if explained > (best * _CLEARLY - line_gain + toll) * square:
                    best, column, knot = line_gain + explained / square - toll, j, k
    return best, column, knot


@njit(cache=True, fastmath=True)
def backward_pass(R: Array, effects: Array) -> tuple[Array, Array]:
    """Drop the least useful term until only the intercept is left.

    Returns the coefficients (size − 1 × terms × responses) and each size's sum of squares in
    excess of the full model's. It works on R⁻¹: the inverse Gram matrix would square the
    condition number.
    """
    size, n_responses = effects.shape
    inverse = np.zeros((size, size))
    for m in range(size - 1, -1, -1):
        inverse[m, m] = 1 / R[m, m]
        for later in range(m + 1, size):
            for c in range(later, size):
                inverse[m, c] -= R[m, later] / R[m, m] * inverse[later, c]
    coefs, lost, dropped = np.zeros((size, size, n_responses)), np.zeros(size), np.zeros(size)
    for level in range(size - 1, -1, -1):
        weakest, least = 0, 0.0
        for m in range(size):
            if dropped[m]:
                continue
            cost = 0.0
            for r in range(n_responses):
                coef = 0.0
                for c in range(size):
                    coef += inverse[m, c] * effects[c, r]
                coefs[level, m, r] = coef
                cost += coef * coef
            cost /= _dot(inverse[m], inverse[m])
            if weakest == 0 or cost * _CLEARLY < least:
                weakest, least = m, cost
        if level:
            lost[level - 1], dropped[weakest] = lost[level] + least, 1
            gone = inverse[weakest]
            square = _dot(gone, gone)
            for m in range(size):
                if not dropped[m]:
                    overlap = _dot(inverse[m], gone) / square
                    for c in range(size):
                        inverse[m, c] -= overlap * gone[c]
    return coefs, lost


@njit(cache=True)
def evaluate_terms(X: Array, terms: Array, knots: Array, starts: Array) -> Array:
    """Terms × rows. A hinge at a column's minimum stands for the straight line."""
    basis = np.ones((len(terms), len(X)))
    for m in range(1, len(terms)):
        parent, column, knot = terms[m, PARENT], terms[m, COLUMN], terms[m, KNOT]
        floor = -np.inf if knot == starts[column] else 0.0
        for i in range(len(X)):
            hinge = max(floor, terms[m, SIGN] * (X[i, column] - knots[knot]))
            basis[m, i] = basis[parent, i] * hinge
    return basis
