"""Minimise a convex quadratic plus `Σ l1·|b| + Σ l2·b²/2`.

Coordinate descent with Gram updates (Friedman, Hastie and Tibshirani 2010) finds the non-zero
coefficients. Alone it crawls on collinear columns, so it alternates with exact solves on that
active set (Osborne, Presnell and Turlach 2000).

`pull` is minus the quadratic's gradient at the current coefficients.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers import cholesky
from benchzoo_models.estimators.solvers.cholesky import kernel

# Shortens steps along flat directions. It does not move the minimum.
_DAMPING = 1e-10
_MAX_ROUNDS = 1000
_MANY = 100
"""Beyond this size, LAPACK makes a new factor faster than appending row after row."""


class Quadratic:
    """A Hessian, with the factor of its active set kept from one minimisation to the next."""

    def __init__(self, hessian: Array) -> None:
        self.hessian = hessian
        self._factor = np.empty_like(hessian)
        self._members = np.empty(len(hessian), dtype=np.int64)
        self._factored_l2 = b""
        self._size = 0

    def minimise(self, pull: Array, coef: Array, l1: Array, l2: Array, tolerance: float) -> bool:
        """Update `coef` and `pull`. True if no optimality condition is left off by `tolerance`."""
        if l2.tobytes() != self._factored_l2:
            self._start_factor(coef, l2)
        state = self._factor, self._members, self._size
        self._size, converged = descend(self.hessian, pull, coef, l1, l2, tolerance, *state)
        return converged

    def _start_factor(self, coef: Array, l2: Array) -> None:
        self._factored_l2, self._size = l2.tobytes(), 0
        if np.count_nonzero(coef) > _MANY:
            active = np.flatnonzero(coef)
            block = self.hessian[active].take(active, axis=1)
            block.flat[:: len(active) + 1] += l2[active] + _DAMPING
            upper, singular = dpotrf(block.T, clean=False, overwrite_a=True)
            if not singular:
                self._size = size = len(active)
                self._factor[:size, :size], self._members[:size] = upper.T, active


@kernel
def violation(pull: float, coef: float, l1: float, l2: float) -> float:
    """How far one coefficient is from its optimality condition; negative if safely zero."""
    if coef == 0:
        return abs(pull) - l1
    return abs(pull - l2 * coef - (l1 if coef > 0 else -l1))


@kernel
def descend(
    hessian: Array,
    pull: Array,
    coef: Array,
    l1: Array,
    l2: Array,
    tolerance: float,
    factor: Array,
    members: Array,
    size: int,
) -> tuple[int, bool]:
    for _ in range(_MAX_ROUNDS):
        sweeps, n_active = 0, size
        # Sweep for about as long as it would take to bring the factor up to date.
        while sweeps <= max(n_active - size, 0) // 16:
            n_active = _sweep(hessian, pull, coef, l1, l2, tolerance)
            if n_active < 0:
                return size, True
            sweeps += 1
        size = _factor_active_set(hessian, coef, l2, factor, members, size)
        size = _solve_active_set(hessian, pull, coef, l1, l2, factor, members, size)
    return size, False


@kernel
def _sweep(hessian: Array, pull: Array, coef: Array, l1: Array, l2: Array, tolerance: float) -> int:
    """One pass over the coefficients. Returns how many are non-zero, or −1 if none moved."""
    moved, n_active = False, 0
    for j in range(len(coef)):
        if violation(pull[j], coef[j], l1[j], l2[j]) > tolerance:
            curvature = hessian[j, j] + _DAMPING
            free = pull[j] + curvature * coef[j]
            shrunk = max(abs(free) - l1[j], 0.0) / (curvature + l2[j])
            new = shrunk if free > 0 else -shrunk
            change = new - coef[j]
            for i in range(len(coef)):
                pull[i] -= change * hessian[j, i]
            coef[j], moved = new, True
        n_active += coef[j] != 0
    return n_active if moved else -1


@kernel
def _factor_active_set(
    hessian: Array, coef: Array, l2: Array, factor: Array, members: Array, size: int
) -> int:
    factored = np.zeros(len(coef))
    for position in range(size - 1, -1, -1):
        factored[members[position]] = 1
        if coef[members[position]] == 0:
            cholesky.remove(factor, members, size, position)
            size -= 1
    for j in range(len(coef)):
        if coef[j] != 0 and not factored[j]:
            cholesky.append(factor, members, size, hessian[j], j, l2[j] + _DAMPING)
            size += 1
    return size


@kernel
def _solve_active_set(
    hessian: Array,
    pull: Array,
    coef: Array,
    l1: Array,
    l2: Array,
    factor: Array,
    members: Array,
    size: int,
) -> int:
    """Go to the minimum for the current signs, dropping each coefficient that reaches zero."""
    slope, changes, step = np.zeros(len(coef)), np.zeros(len(coef)), np.empty(size)
    for j in range(len(coef)):
        slope[j] = pull[j] - l2[j] * coef[j] - (l1[j] if coef[j] > 0 else -l1[j])
    remaining = 1.0
    while size:
        for m in range(size):
            step[m] = remaining * slope[members[m]]
        cholesky.solve(factor, size, step)
        length, blocking = 1.0, -1
        for m in range(size):
            j = members[m]
            if l1[j] > 0 and coef[j] * (coef[j] + length * step[m]) < 0:
                length, blocking = -coef[j] / step[m], m
        for m in range(size):
            change = -coef[members[m]] if m == blocking else length * step[m]
            coef[members[m]] += change
            changes[members[m]] += change
        if blocking < 0:
            break
        cholesky.remove(factor, members, size, blocking)
        size -= 1
        remaining *= 1 - length
    for j in range(len(coef)):
        moved = changes[j]
        if moved != 0:
            for i in range(len(coef)):
                pull[i] -= moved * hessian[j, i]
    return size
