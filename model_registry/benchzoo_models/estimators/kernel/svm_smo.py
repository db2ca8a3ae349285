"""Sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin 2005).

Pairs come from a working set whose kernel is copied out in single precision, so that the inner
loops vectorise and stay in the cache. Optimality is judged on all rows, in double precision.
"""

from typing import Any

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.kernel.svm_dual import TOLERANCE, Dual, sparse_product, submatrix

_BARRED = np.float32(1e30)


def minimise(gram: Array, dual: Dual, C: float, variables: Array, fitted: Array) -> bool:
    """Improve `variables` and `fitted` in place. False if Newton's method would finish sooner."""
    low, high = dual.bounds(C)
    edges = np.array([0, *(group.stop for group in dual.groups)])
    extra, steps = max(120, len(gram) // 5), 0
    for _ in range(200):
        residuals = dual.targets - fitted[dual.rows]
        gap, chosen = _working_set(dual, residuals, variables < high, variables > low, extra)
        if gap < TOLERANCE:
            return True
        size, starts, slopes = len(chosen), np.searchsorted(chosen, edges), residuals[chosen]
        for part in np.split(slopes, starts[1:-1]):
            part -= part.mean()  # Single precision is finest near 0.
        # A step costs in proportion to the size of the set, and a factorisation to its cube.
        budget = 10_000 + size * size // 3 - steps
        if budget <= 0:
            break
        rows, moved = dual.rows[chosen], variables[chosen]
        steps += _pair_steps(
            submatrix(gram, rows, np.empty((size, size), np.float32)),
            slopes.astype(np.float32),
            moved,
            low[chosen],
            high[chosen],
            starts,
            max(0.7 * TOLERANCE, 0.1 * gap),
            budget,
        )
        fitted += sparse_product(gram, np.bincount(rows, moved - variables[chosen], len(gram)))
        variables[chosen] = moved
    return False


def _working_set(
    dual: Dual, residuals: Array, can_rise: Array, can_fall: Array, extra: int
) -> tuple[float, Array]:
    """The optimality gap; and the free variables with about `extra` of the keenest to move."""
    gap, chosen = 0.0, can_rise & can_fall
    quota = extra // (2 * len(dual.groups))
    for group in dual.groups:
        values, free, group_gap = residuals[group], chosen[group].copy(), 0.0
        # A step needs one variable of each kind, so each kind has a quota of its own.
        for can_move, urge in ((can_rise[group], values), (can_fall[group], -values)):
            group_gap += urge[can_move].max(initial=-np.inf)
            bound = np.flatnonzero(can_move & ~free)
            if len(bound) > quota:
                bound = bound[np.argpartition(urge[bound], -quota)[-quota:]]
            chosen[group][bound] = True
        gap = max(gap, group_gap)
    return gap, np.flatnonzero(chosen)


@njit(cache=True, fastmath=True, error_model="numpy")
def _pair_steps(
    gram: Array,
    residuals: Array,
    variables: Array,
    low: Array,
    high: Array,
    edges: Array,
    tolerance: float,
    budget: int,
) -> int:
    size, n_groups = len(variables), len(edges) - 1
    diagonal = np.empty(size, np.float32)
    no_rise, no_fall = np.empty(size, np.float32), np.empty(size, np.float32)
    for k in range(size):
        diagonal[k] = gram[k, k]
        no_rise[k] = _BARRED * (variables[k] >= high[k])
        no_fall[k] = _BARRED * (variables[k] <= low[k])
    settled = 0
    for step in range(budget):
        start, stop = np.uint64(edges[step % n_groups]), np.uint64(edges[step % n_groups + 1])
        best = np.int64(-(2**62))
        for k in range(start, stop):
            best = max(best, _ranked(residuals[k] - no_rise[k], k))
        i = best & 0xFFFFFFFF
        top, own, row, gap = residuals[i] - no_rise[i], diagonal[i], gram[i], np.int32(0)
        best = np.int64(0)
        for k in range(start, stop):
            slope = max(top - residuals[k] - no_fall[k], np.float32(0))
            curvature = max(own + diagonal[k] - row[k] - row[k], np.float32(1e-7))
            best = max(best, _ranked(slope * slope / curvature, k))
            gap = max(gap, np.float32(slope).view(np.int32))
        if np.int32(gap).view(np.float32) < tolerance:
            settled += 1
            if settled == n_groups:
                return step + 1
            continue
        settled, j = 0, best & 0xFFFFFFFF
        room_i, room_j = high[i] - variables[i], variables[j] - low[j]
        length = (top - residuals[j]) / max(own + diagonal[j] - 2 * row[j], 1e-7)
        length = min(length, room_i, room_j)
        variables[i] = high[i] if length == room_i else variables[i] + length
        variables[j] = low[j] if length == room_j else variables[j] - length
        for end in (i, j):
            no_rise[end] = _BARRED * (variables[end] >= high[end])
            no_fall[end] = _BARRED * (variables[end] <= low[end])
        other, move = gram[j], np.float32(length)
        for k in range(size):
            residuals[k] -= move * (row[k] - other[k])
    return budget


@njit(inline="always")
def _ranked(value: Any, index: int) -> np.int64:
    """An integer that sorts as `value` does and ends in `index`: its maximum vectorises."""
    bits = np.int64(np.float32(value).view(np.int32))
    return ((bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32) | np.int64(index)
