"""The minima for all the penalties of a path at once, by proximal BFGS steps.

With few columns, one penalty's step costs little beside the calls that make it. Stepping all of
them together shares those calls, and turns the passes over the rows into matrix products.
"""

from functools import partial
from typing import Any

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers.cholesky import kernel
from benchzoo_models.estimators.solvers.penalised import FEW, TOLERANCE, NewtonSolver
from benchzoo_models.estimators.solvers.quadratic import Quadratic, descend, violation

_FEWEST_PENALTIES = 5
_MOST_SCORES = 10**7
"""Rows × penalties, which are all in memory together."""
_ROWS_PER_COLUMN = 5
"""With fewer, the Hessian changes too much along a path for BFGS to keep up."""
_MAX_ROUNDS = 15
_ASTRAY = 100.0
"""A pull that only a step far past the minimum meets."""


class PathSolver(NewtonSolver):
    """For one output. What the joint steps do not solve is left to Newton's method."""

    def _pulls(self, path: Array) -> Array:
        """Minus the mean loss's gradient at each row of coefficients; NaN where it overflows."""
        raise NotImplementedError

    def largest_penalty(self, l1_ratio: float) -> float:
        """The smallest that zeroes every slope. An `l1_ratio` under 0.001 counts as that."""
        return float(np.abs(self.null_pull * self._penalised).max()) / max(l1_ratio, 1e-3)

    def path(self, penalties: Array, l1_ratio: float) -> Array:
        """Penalties × coefficients, for elastic net penalties that fall."""
        l1 = np.outer(penalties * l1_ratio, self._penalised)
        l2 = np.outer(penalties * (1 - l1_ratio), self._penalised)
        path, unsolved = self.null.repeat(len(penalties), axis=0), np.arange(len(penalties))
        size, rows = self.design.shape
        narrow = size <= min(FEW, rows / _ROWS_PER_COLUMN)
        if narrow and _FEWEST_PENALTIES <= len(path) <= _MOST_SCORES / rows:
            with np.errstate(all="ignore"):
                unsolved = self._together(path, l1, l2)
        for k in unsolved:
            path[k] = self._solve((path[k - 1] if k else self.null[0]).copy(), l1[k], l2[k])
        return path

    def _together(self, path: Array, l1: Array, l2: Array) -> Array:
        """Move `path` from the null model to the minima. Returns the places where that failed."""
        self._working = np.arange(path.shape[1])
        self._quadratic = Quadratic(first := self._hessian())
        hessians, pulls = first[None].repeat(len(path), 0), self.null_pull.repeat(len(path), 0)
        before = path.copy()
        advance = partial(_advance, path, before, pulls.copy(), hessians, l1, l2)
        moving = advance(np.arange(len(path)), pulls)
        if not len(moving):
            return moving
        lengths = np.linalg.norm(path - self.null, axis=1)
        # Most minima lie near the last, and a step back from there seldom overshoots.
        path[moving] = before[moving] = self._solve(self.null[0].copy(), l1[-1], l2[-1])
        hessians[:] = last = self._hessian()
        moving = advance(moving, self._point.pull[None].repeat(len(moving), 0))
        # Each Hessian starts afresh between those of the two ends, by how far along its minimum is.
        hessians[:] = first + (lengths / lengths.max())[:, None, None] * (last - first)
        before[:] = path
        for _ in range(_MAX_ROUNDS):
            if not len(moving):
                break
            moving = advance(moving, self._pulls(path[moving]))
        return moving


@kernel
def _advance(
    path: Array,
    before: Array,
    pulled: Array,
    hessians: Array,
    l1: Array,
    l2: Array,
    moving: Array,
    pulls: Array,
) -> Array:
    """Step the `moving` rows of `path`, given their pulls. Returns those not yet at a minimum."""
    size, count, left = path.shape[1], 0, np.empty(len(moving), np.int64)
    factor, members = np.empty((size, size)), np.empty(size, np.int64)
    none: Any = np.int64(0)  # A literal 0 would compile `descend` a second time.
    for place in range(len(moving)):
        k, pull = moving[place], pulls[place]
        coef, error, finite = path[k], 0.0, True
        for j in range(size):
            error = max(error, violation(pull[j], coef[j], l1[k, j], l2[k, j]))
            finite &= abs(pull[j]) + abs(coef[j]) < np.inf
        if finite and error <= TOLERANCE:
            continue
        left[count], count = k, count + 1
        if finite and error < _ASTRAY:
            _learn(hessians[k], coef, before[k], pull, pulled[k])
            tolerance = max(1e-3 * error, 0.1 * TOLERANCE)
            descend(hessians[k], pull, coef, l1[k], l2[k], tolerance, factor, members, none)
    return left[:count]


@kernel
def _learn(hessian: Array, coef: Array, before: Array, pull: Array, pulled: Array) -> None:
    """The BFGS update for the step from `before`, where the pull was `pulled`. Both move on."""
    size = len(coef)
    foreseen, expected, found = np.zeros(size), 0.0, 0.0
    for i in range(size):
        for j in range(size):
            foreseen[i] += hessian[i, j] * (coef[j] - before[j])
        expected += foreseen[i] * (coef[i] - before[i])
        found += (pulled[i] - pull[i]) * (coef[i] - before[i])
    if expected > 0 and found > 0:
        for i in range(size):
            gain, loss = (pulled[i] - pull[i]) / found, foreseen[i] / expected
            for j in range(size):
                hessian[i, j] += gain * (pulled[j] - pull[j]) - loss * foreseen[j]
    for j in range(size):
        before[j], pulled[j] = coef[j], pull[j]
