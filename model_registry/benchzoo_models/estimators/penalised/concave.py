"""Folded concave penalties, which leave large coefficients unshrunk."""

from numbers import Real
from typing import ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.linear import Limits, LinearClassifier, LinearRegressor
from benchzoo_models.estimators.penalised.lasso import LassoPath, separation_guard
from benchzoo_models.estimators.solvers.penalised import Solver

_MAX_REWEIGHTINGS = 30
_SETTLED = 1e-3


class _Concave(LassoPath):
    """Local linear approximation (Zou and Li 2008): a lasso weighted by the penalty's slope.

    There are many local minima. Starting from the lasso at the same penalty (Fan, Xue and Zou
    2014) picks one that does not depend on the rest of the path.
    """

    def _slopes(self, sizes: Array) -> Array:
        """The penalty's derivative at coefficient sizes; both are in units of the penalty."""
        raise NotImplementedError

    def _refine(self, solver: Solver, coef: Array, penalty: float) -> Array:
        if not penalty:
            return coef
        unit = solver.likelihood.null_curvature / penalty
        guard, weights = separation_guard(solver), np.ones_like(coef)
        for _ in range(_MAX_REWEIGHTINGS):
            previous, weights = weights, self._slopes(unit * np.abs(coef))
            if np.abs(weights - previous)[:, :-1].max() < _SETTLED:
                break
            coef = solver.solve(coef, penalty * weights, guard)
        return coef


class _MCP(_Concave):
    limits: ClassVar[Limits] = LassoPath.limits | {"gamma": (Real, 1, np.inf)}

    def __init__(self, penalty_ratio: float = 0.05, gamma: float = 3.0) -> None:
        self.penalty_ratio = penalty_ratio
        self.gamma = gamma

    def _slopes(self, sizes: Array) -> Array:
        return np.maximum(1 - sizes / self.gamma, 0)


class MCPRegressor(_MCP, LinearRegressor):
    """Least squares with the minimax concave penalty (Zhang 2010).

    Shrinkage fades linearly, to none at `gamma` times the penalty. `penalty_ratio` is as in
    `LassoRegressor`. The fit is the local minimum that at most 30 reweightings reach from the
    lasso, not the one on the paper's PLUS path.
    """


class MCPClassifier(_MCP, LinearClassifier):
    """`MCPRegressor` with the logistic or multinomial loss.

    `gamma` is relative to the loss's curvature at zero, so it means what it does in regression.
    A normal prior with sd 10 keeps the standardised coefficients finite.
    """


class _SCAD(_Concave):
    limits: ClassVar[Limits] = LassoPath.limits | {"gamma": (Real, 2, np.inf)}

    def __init__(self, penalty_ratio: float = 0.05, gamma: float = 3.7) -> None:
        self.penalty_ratio = penalty_ratio
        self.gamma = gamma

    def _slopes(self, sizes: Array) -> Array:
        return np.minimum(np.maximum(self.gamma - sizes, 0) / (self.gamma - 1), 1)


class SCADRegressor(_SCAD, LinearRegressor):
    """Least squares with the smoothly clipped absolute deviation penalty (Fan and Li 2001).

    Shrinkage is the lasso's up to the penalty, and fades to none at `gamma` times it.
    `penalty_ratio` is as in `LassoRegressor`. The fit is the local minimum that at most 30
    reweightings reach from the lasso.
    """


class SCADClassifier(_SCAD, LinearClassifier):
    """`SCADRegressor` with the logistic or multinomial loss, adapted as in `MCPClassifier`."""
