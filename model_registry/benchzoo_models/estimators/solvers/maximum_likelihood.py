"""Newton's method for a smooth likelihood, and the sampling variance of its maximum.

Losses, pulls and information are means over the rows, by their case weights.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from benchzoo_models.estimators.base import Array, counted_rows
from benchzoo_models.estimators.linear import standardised_columns
from benchzoo_models.estimators.solvers.algebra import factorise, solve
from benchzoo_models.estimators.solvers.spectrum import principal_axes

NEGLIGIBLE = 1e-9
"""A ridge too small to move an estimate that exists, which keeps the others finite."""
_MAX_STEPS = 200
_BLOCK = 4096


class Derivatives(NamedTuple):
    loss: float
    pull: Array
    """Minus the gradient."""
    information: Array


Objective = Callable[[Array], Derivatives]


def summed(part: Callable[[slice], Objective], n_rows: int) -> Objective:
    """The sum of each block of rows' part of the mean. A block's arrays stay in the cache."""
    parts = [part(slice(first, first + _BLOCK)) for first in range(0, n_rows, _BLOCK)]
    if len(parts) == 1:
        return parts[0]
    return lambda coef: Derivatives._make(
        map(sum, zip(*(each(coef) for each in parts), strict=True))
    )


class Whitened:
    """A table's principal components, of variance 1. Collinear columns add none."""

    def __init__(self, X: Array, weights: Array | None) -> None:
        columns, self.centre, self.scale = standardised_columns(X, weights=weights)
        self.variances, self.axes = principal_axes(columns, weights)
        self.loadings = self.axes / np.sqrt(self.variances)[:, None]
        self.components = self.loadings @ columns

    def line(self, coef: Array) -> tuple[Array, Array]:
        """Slopes and intercepts in the table's units, from the components' and the intercepts."""
        slopes = coef[: len(self.axes)] @ self.loadings / self.scale
        return slopes, coef[len(self.axes) :] - slopes @ self.centre

    def components_line(self, slopes: Array, intercepts: Array | float) -> Array:
        """The inverse of `line`."""
        coef = np.sqrt(self.variances) * (self.axes @ (slopes * self.scale))
        return np.append(coef, intercepts + slopes @ self.centre)

    def influence(
        self, information: Array, pulls: Array, total: float, ridge: float = NEGLIGIBLE
    ) -> tuple[Array, Array]:
        """The slopes' covariance, and how far each row moves them (rows × columns).

        `pulls` is coefficients × rows, and `total` the sum of the weights. A slope that the rows
        do not determine, or that only the ridge keeps finite, gets NaN.
        """
        size = len(self.axes)
        curvatures, directions = np.linalg.eigh(information)
        moves = directions[:size].T @ self.loadings
        # At its balance with the ridge, a runaway direction has some tens of times its curvature.
        flat = curvatures < max(1e3 * ridge, 1e-14 * curvatures[-1])
        runaway = (moves[flat] ** 2).sum(axis=0) > 1e-8 * (self.loadings**2).sum(axis=0)
        unknown = runaway | ((self.axes**2).sum(axis=0) < 1 - 1e-8)
        moves = moves[~flat] / np.where(unknown, np.nan, self.scale)
        steps = moves / curvatures[~flat, None]
        covariance, dfbeta = moves.T @ steps / total, pulls.T @ (directions[:, ~flat] @ steps)
        covariance[unknown], covariance[:, unknown], dfbeta[:, unknown] = np.nan, np.nan, np.nan
        return covariance, dfbeta


def all_weights(X: Array, sample_weight: ArrayLike | None) -> Array:
    """A weight for every row, zeros included."""
    weights = np.ones(len(X))
    if sample_weight is not None:
        kept, positive = counted_rows(sample_weight, X)
        weights[kept], weights[~kept] = positive, 0
    return weights


def minimise(objective: Objective, start: Array, ridge: Array) -> Array:
    """A local minimum of `loss + Σ ridge · b²/2`. An infinite loss marks what is not allowed."""
    coef, point, previous = start, objective(start), np.inf
    for _ in range(_MAX_STEPS):
        pull = point.pull - ridge * coef
        step = _newton_step(point.information, pull, ridge)
        value, decrement = point.loss + ridge @ coef**2 / 2, step @ pull
        rounding = 1e-11 * (1 + abs(value))
        # Large counts drown the decrement in rounding before it is small: it stops falling.
        if decrement < 1e-5 * ridge.min() or previous / 2 < decrement < 1e-2 * rounding:
            return coef
        for _ in range(60):
            point = objective(coef + step)
            if point.loss + ridge @ (coef + step) ** 2 / 2 <= value + rounding:
                break
            step /= 2
        else:
            break
        coef, previous = coef + step, decrement
    warnings.warn("Newton's method did not converge", ConvergenceWarning, stacklevel=2)
    return coef


def _newton_step(information: Array, pull: Array, ridge: Array) -> Array:
    try:
        return solve(factorise(information.copy(), ridge), pull)
    except np.linalg.LinAlgError:
        # Where the loss curves downwards, the size of the curvature still gives a step's length.
        curvatures, directions = np.linalg.eigh(information + np.diag(ridge))
        sizes = np.abs(curvatures)
        return directions @ (pull @ directions / np.maximum(sizes, 1e-14 * sizes.max()))
