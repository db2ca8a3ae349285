"""Support vector machines by Newton's method in the primal.

A squared loss needs one run (Keerthi and DeCoste 2005). A loss with a corner is rounded off over
a band that narrows from run to run, around the last run's dual variables: the augmented
Lagrangian method (Yan and Li 2020). Unlike pairwise steps, neither slows down when C is large or
the kernel has low rank.
"""

import warnings

import numpy as np
from numba import njit
from sklearn.exceptions import ConvergenceWarning

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.kernel import svm_smo
from benchzoo_models.estimators.kernel.svm_dual import TOLERANCE, Dual, sparse_product, submatrix
from benchzoo_models.estimators.solvers.algebra import factorise, solve

Step = tuple[Array, Array, Array, float, float]
"""Changes in weights, fitted values and offsets; then w·Δw and Δw·Δw in the feature space."""


class Solver:
    """Keeps its solution, from which the next value of C starts."""

    def __init__(self, dual: Dual, n_rows: int, n_weights: int) -> None:
        self.dual, self.C, self.variables = dual, 1.0, dual.start()
        self.weights, self.fitted = np.zeros(n_weights), np.zeros(n_rows)
        self.offsets = np.zeros(len(dual.groups))

    def minimise_squared(self, C: float) -> None:
        self.C = C
        self._descend(self.dual.targets, 0.5 / C, *self.dual.bounds(np.inf), TOLERANCE / 10)

    def minimise(self, C: float) -> None:
        band = 0.1 if self.weights.any() else 1.0
        self.variables *= C / self.C
        self.C, (low, high) = C, self.dual.bounds(C)
        while True:
            softness, anchor = band / C, self.variables
            targets = self.dual.targets + softness * anchor / self.dual.counts
            self._descend(targets, softness, low, high, band / 100)
            moves = np.abs(self.variables - anchor) / self.dual.counts
            if softness * moves.max() < TOLERANCE / 2:
                break
            band /= 5
        self.offsets = self.dual.offsets(self.fitted)

    def _descend(
        self, targets: Array, softness: float, low: Array, high: Array, tolerance: float
    ) -> None:
        """Minimise the loss whose derivative is clip(count · residual / softness, low, high)."""
        dual, totals = self.dual, self.C * self.dual.totals
        rates = dual.counts / softness
        pull = rates * (targets - self._per_variable(self.fitted, self.offsets))
        self.variables, free = np.empty(len(pull)), np.empty(len(pull), dtype=bool)
        _project(pull, low, high, self.variables, free)
        for _ in range(500):
            shortfall = totals - [self.variables[group].sum() for group in dual.groups]
            weights, fitted, offsets, slope, curvature = self._step(free, softness, shortfall)
            change = self._per_variable(fitted, offsets)
            slope += float(totals @ offsets)
            length, exact = _line_search(pull, change, rates, low, high, slope, curvature)
            self.weights += length * weights
            self.fitted += length * fitted
            self.offsets += length * offsets
            _project(pull, low, high, self.variables, free)
            if exact or max(length, 1) * np.abs(change).max() < tolerance:
                return
        warnings.warn("the SVM solver did not converge", ConvergenceWarning, stacklevel=2)

    def _per_variable(self, fitted: Array, offsets: Array) -> Array:
        values = fitted[self.dual.rows]
        for group, offset in zip(self.dual.groups, offsets, strict=True):
            values[group] += offset
        return values

    def _per_row(self) -> Array:
        return np.bincount(self.dual.rows, self.variables, len(self.fitted))

    def _step(self, free: Array, softness: float, shortfall: Array) -> Step:
        raise NotImplementedError


class FeatureSolver(Solver):
    """One weight per feature, for a problem with one group."""

    def __init__(self, dual: Dual, features: Array) -> None:
        super().__init__(dual, *features.shape)
        self.features, self.is_weighted = features, bool(np.any(dual.counts != 1))
        self.counted = np.zeros(len(dual.rows), dtype=bool)
        self.products = np.zeros((features.shape[1] + 1,) * 2)

    def _step(self, free: Array, softness: float, shortfall: Array) -> Step:
        self._count(free)
        ridge = np.full(len(self.products), softness)
        ridge[-1] = 0 if self.products[-1, -1] else 1
        descent = np.concatenate([self._per_row() @ self.features - self.weights, -shortfall])
        step = solve(factorise(self.products.copy(), ridge), softness * descent)
        weights = step[:-1]
        slope, curvature = float(self.weights @ weights), float(weights @ weights)
        return weights, self.features @ weights, step[-1:], slope, curvature

    def _count(self, free: Array) -> None:
        """Bring the free rows' cross-products up to date, from the few rows that changed."""
        if np.count_nonzero(free != self.counted) >= np.count_nonzero(free):
            self.products[:], self.counted[:] = 0, False
        for changed, sign in ((free > self.counted, 1), (free < self.counted, -1)):
            rows, roots = self.dual.rows[changed], np.sqrt(self.dual.counts[changed])
            for start in range(0, len(rows), 4096):
                part = rows[start : start + 4096]
                block = np.ones((len(part), len(self.products)))
                block[:, :-1] = self.features[part]
                if self.is_weighted:
                    block *= roots[start : start + 4096, None]
                self.products += sign * (block.T @ block)
        self.counted[:] = free


class KernelSolver(Solver):
    """One weight per row. It takes pairwise steps until they prove slow, and Newton's after."""

    def __init__(self, dual: Dual, gram: Array) -> None:
        super().__init__(dual, len(gram), len(gram))
        self.gram, self.pairwise = gram, True

    def minimise(self, C: float) -> None:
        if self.pairwise:
            low, high = self.dual.bounds(C)
            self.variables, self.C = np.clip(self.variables / self.C * C, low, high), C
            self.fitted = sparse_product(self.gram, self._per_row())
            self.pairwise = svm_smo.minimise(self.gram, self.dual, C, self.variables, self.fitted)
            self.weights, self.offsets = self._per_row(), self.dual.offsets(self.fitted)
        if not self.pairwise:
            super().minimise(C)

    def _step(self, free: Array, softness: float, shortfall: Array) -> Step:
        weights = self._per_row() - self.weights
        fitted = sparse_product(self.gram, weights)
        chosen = np.flatnonzero(free)
        rows = self.dual.rows[chosen]
        members = np.array([(g.start <= chosen) & (chosen < g.stop) for g in self.dual.groups])
        block = submatrix(self.gram, rows, np.empty((len(rows),) * 2))
        factor = factorise(block, softness / self.dual.counts[chosen])
        solved = solve(factor, np.column_stack([fitted[rows], members.T]))
        sums = members @ solved
        schur = sums[:, 1:] + np.diag(~members.any(axis=1) / softness)
        offsets = -np.linalg.solve(schur, shortfall + sums[:, 0])
        extra = np.bincount(rows, -solved[:, 0] - solved[:, 1:] @ offsets, len(weights))
        if len(rows):
            weights += extra
            fitted += sparse_product(self.gram, extra)
        slope, curvature = float(self.fitted @ weights), max(float(fitted @ weights), 0.0)
        return weights, fitted, offsets, slope, curvature


@njit(cache=True)
def _project(pull: Array, low: Array, high: Array, variables: Array, free: Array) -> None:
    for k in range(len(pull)):
        variables[k] = min(max(pull[k], low[k]), high[k])
        free[k] = variables[k] == pull[k]


@njit(cache=True, fastmath={"reassoc", "nsz"}, error_model="numpy")
def _line_search(
    pull: Array,
    change: Array,
    rates: Array,
    low: Array,
    high: Array,
    slope: float,
    curvature: float,
) -> tuple[float, bool]:
    """Move `pull` to the minimum along a step. True if the whole step crossed no corner."""
    length, shortest, longest = 1.0, 0.0, np.inf
    for attempt in range(60):
        first, second, crossings, n_free = slope + length * curvature, curvature, 0, 0
        for k in range(len(pull)):
            moved = pull[k] - length * rates[k] * change[k]
            first -= min(max(moved, low[k]), high[k]) * change[k]
            free = (moved >= low[k]) & (moved <= high[k])
            second += rates[k] * change[k] * change[k] * free
            n_free += free
            crossings += ((moved < low[k]) != (pull[k] < low[k])) | (
                (moved > high[k]) != (pull[k] > high[k])
            )
        if first > 0:
            longest = length
        else:
            shortest = length
        if abs(first) <= 1e-3 * length * second or attempt == 59:
            break
        length -= first / second
        if not shortest < length < longest:
            length = (shortest + longest) / 2 if longest < np.inf else 2 * shortest
    for k in range(len(pull)):
        pull[k] -= length * rates[k] * change[k]
    return length, length == 1 and crossings == 0 and n_free > 0
