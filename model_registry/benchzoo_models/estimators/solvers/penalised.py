"""Minimise `mean loss + Σ l1·|b| + l2·Σ b²/2` for one penalty after another, from warm starts.

Coefficients are outputs × (columns + 1). The last of each row is an unpenalised intercept.
The mean is by the likelihood's case weights, and the columns are centred by them too.
"""

import warnings
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import rooted
from benchzoo_models.estimators.solvers.cholesky import kernel
from benchzoo_models.estimators.solvers.likelihoods import Gaussian, Likelihood
from benchzoo_models.estimators.solvers.quadratic import Quadratic, violation

TOLERANCE = 1e-9
_MAX_STEPS = 300
FEW = 48
"""Up to this many coefficients, a whole Hessian costs less than choosing a part of it."""
_MANY = 300
"""Beyond this many coefficients of a multinomial, the Hessian is most of the work."""
_TYPICAL_SHARE = 0.3
_MOST_THINNED = 3
"""Hessians for one penalty. Classes that nearly separate need more, and then need exact ones."""


class Solver:
    """Holds centred `columns` (columns × rows) and a likelihood."""

    def __init__(self, columns: Array, likelihood: Likelihood) -> None:
        self.design = np.empty((len(columns) + 1, columns.shape[1]))
        self.design[:-1], self.design[-1] = columns, 1
        self.likelihood = likelihood
        self.null = np.zeros((len(likelihood.targets), len(self.design)))
        self.null[:, -1] = likelihood.null_scores
        self.null_pull = self._pull(likelihood.evaluate(self.null @ self.design).residuals)
        self._penalised = np.ones_like(self.null)
        self._penalised[:, -1] = 0

    def solve(self, start: Array, l1: Array | float, l2: float) -> Array:
        """`l1` is a number or is shaped like the coefficients. `start` is left as it is."""
        l1s, l2s = (l1 * self._penalised).ravel(), (l2 * self._penalised).ravel()
        return self._solve(start.flatten(), l1s, l2s).reshape(start.shape)

    def _solve(self, coef: Array, l1: Array, l2: Array) -> Array:
        raise NotImplementedError

    def _pull(self, residuals: Array) -> Array:
        return residuals @ self.design.T / self.likelihood.total


def solver_for(columns: Array, likelihood: Likelihood) -> Solver:
    if isinstance(likelihood, Gaussian) and len(columns) <= max(columns.shape[1], 500):
        return _GramSolver(columns, likelihood)
    return NewtonSolver(columns, likelihood)


class _GramSolver(Solver):
    """Least squares, which needs the rows only to form the Gram matrix."""

    def __init__(self, columns: Array, likelihood: Likelihood) -> None:
        super().__init__(columns, likelihood)
        design = rooted(self.design, likelihood.weights)
        self._quadratic = Quadratic(design @ design.T / design.shape[1])

    def _solve(self, coef: Array, l1: Array, l2: Array) -> Array:
        pull = self.null_pull[0] - self._quadratic.hessian @ coef
        if not self._quadratic.minimise(pull, coef, l1, l2, 0.1 * TOLERANCE):
            warnings.warn("coordinate descent did not converge", ConvergenceWarning, stacklevel=2)
        return coef


class Point(NamedTuple):
    coef: Array
    loss: float
    pull: Array
    state: Array


class NewtonSolver(Solver):
    """Proximal Newton (Lee, Sun and Saunders 2014) on a working set of coefficients.

    A Hessian is kept, from one penalty to the next too, for as long as it gives quick progress.
    """

    def __init__(self, columns: Array, likelihood: Likelihood) -> None:
        super().__init__(columns, likelihood)
        self._point = self._at(self.null.ravel())
        self._working = np.zeros(0, dtype=np.int64)
        self._quadratic = Quadratic(np.zeros((0, 0)))
        self._may_thin = True

    def _solve(self, coef: Array, l1: Array, l2: Array) -> Array:
        if not np.array_equal(coef, self._point.coef):
            self._point = self._at(coef)
        errors, previous, hessians = np.empty(len(coef)), np.inf, 0
        for _ in range(_MAX_STEPS):
            point = self._point
            error, outside = _errors(point.pull, point.coef, l1, l2, self._working, errors)
            if error <= TOLERANCE:
                break
            # The dearer a new Hessian is, the slower the progress that is put up with.
            size = len(self._working)
            progress = 0.02 if size <= FEW else 0.3 if size <= 3 * _MANY else 0.7
            if outside > 0.1 * error or error > progress * previous:
                self._working = _working_set(point.coef, l1, errors)
                hessians += size > _MANY
                self._may_thin &= hessians <= _MOST_THINNED
                self._quadratic = Quadratic(self._hessian())
            self._step(l1, l2, max(1e-3 * error, 0.1 * TOLERANCE))
            previous = error
        else:
            message = f"the gradient is still {error:.1g} after {_MAX_STEPS} Newton steps"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self._point.coef

    def _at(self, coef: Array) -> Point:
        loss, residuals, state = self.likelihood.evaluate(
            coef.reshape(self.null.shape) @ self.design
        )
        return Point(coef, loss / self.likelihood.total, self._pull(residuals).ravel(), state)

    def _step(self, l1: Array, l2: Array, tolerance: float) -> None:
        old, working = self._point, self._working
        coef, moving = old.coef.copy(), old.coef[working]
        self._quadratic.minimise(old.pull[working], moving, l1[working], l2[working], tolerance)
        coef[working] = moving
        # The slack is the rounding error of a loss, which the last steps fall below.
        ceiling = old.loss + _penalty(old.coef, l1, l2) + 1e-13
        for _ in range(60):
            self._point = self._at(coef)
            if self._point.loss + _penalty(coef, l1, l2) <= ceiling:
                break
            coef = (coef + old.coef) / 2

    def _hessian(self) -> Array:
        outputs, variables = np.divmod(self._working, len(self.design))
        edges = np.searchsorted(outputs, np.arange(len(self.null) + 1))
        if len(self.null) > 2 and len(variables) > _MANY and self._may_thin:
            return _pairwise_hessian(self, self._point.state, variables, edges)
        hessian = np.empty((len(variables), len(variables)))
        for first, second in combinations_with_replacement(range(len(self.null)), 2):
            a, b = slice(*edges[first : first + 2]), slice(*edges[second : second + 2])
            weights = self.likelihood.curvature(self._point.state, first, second)
            left = self.design[variables[a]]
            if first == second:
                # A product with its own transpose takes half the time.
                left *= np.sqrt(weights)
                hessian[a, a] = left @ left.T
            else:
                left *= weights
                hessian[a, b] = left @ self.design[variables[b]].T
                hessian[b, a] = hessian[a, b].T
        hessian /= self.likelihood.total
        return hessian


def _pairwise_hessian(solver: Solver, shares: Array, variables: Array, edges: Array) -> Array:
    """Nearly the multinomial's Hessian, as a sum over pairs of classes.

    A row weighs on a pair by the product of its two probabilities, which is small for most rows.
    Those rows are thinned out, and the ones left stand for them. Each pair's term stays positive
    semi-definite, and the gradient stays exact, so the minimum does not move.
    """
    design, likelihood = solver.design, solver.likelihood
    hessian, rows = np.zeros((len(variables), len(variables))), design.T.copy()
    for first, second in combinations(range(len(shares)), 2):
        a, b = slice(*edges[first : first + 2]), slice(*edges[second : second + 2])
        used, places = np.unique(np.append(variables[a], variables[b]), return_inverse=True)
        left, right = np.split(places, [a.stop - a.start])
        weights = -likelihood.curvature(shares, first, second)
        quantum = weights.sum() / max(_TYPICAL_SHARE * len(weights), 4 * len(used)) + 1e-300
        # Systematic sampling: a light row is kept whenever the running total passes a quantum.
        passes = np.diff(np.cumsum(np.minimum(weights / quantum, 1)) // 1, prepend=0)
        kept = np.flatnonzero(passes)
        part = rows[kept] if len(used) == len(design) else rows[kept].take(used, axis=1)
        part *= np.sqrt(np.maximum(weights[kept], quantum))[:, None]
        products = part.T @ part / likelihood.total
        hessian[a, a] += products[left].take(left, axis=1)
        hessian[b, b] += products[right].take(right, axis=1)
        hessian[a, b] = -products[left].take(right, axis=1)
        hessian[b, a] = hessian[a, b].T
    return hessian


def _working_set(coef: Array, l1: Array, errors: Array) -> Array:
    """The coefficients in use, and at most as many again of those that are about to be."""
    if len(coef) <= FEW:
        return np.arange(len(coef))
    chosen = (coef != 0) | (l1 == 0)
    near = np.flatnonzero(~chosen & (errors > -0.2 * l1))
    chosen[near[np.argsort(-errors[near], kind="stable")[: max(chosen.sum(), FEW)]]] = True
    return np.flatnonzero(chosen)


@kernel
def _errors(
    pull: Array, coef: Array, l1: Array, l2: Array, working: Array, errors: Array
) -> tuple[float, float]:
    """Fill `errors`. Returns the largest, and the largest outside the sorted working set."""
    largest, outside, position = 0.0, 0.0, 0
    for j in range(len(coef)):
        errors[j] = violation(pull[j], coef[j], l1[j], l2[j])
        largest = max(largest, errors[j])
        if position < len(working) and working[position] == j:
            position += 1
        else:
            outside = max(outside, errors[j])
    return largest, outside


@kernel
def _penalty(coef: Array, l1: Array, l2: Array) -> float:
    total = 0.0
    for j in range(len(coef)):
        total += l1[j] * abs(coef[j]) + l2[j] * coef[j] * coef[j] / 2
    return total
