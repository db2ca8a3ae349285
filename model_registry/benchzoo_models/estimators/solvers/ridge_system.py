"""Weighted ridge regression: the step that samplers and reweighted fits repeat."""

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers.algebra import factorise, solve


class RidgeSystem:
    """Minimises ‖target − design @ coef‖² + Σ (coef − prior)² / variances for any target.

    It factorises the smaller of the columns × columns and the rows × rows matrix, once.
    """

    def __init__(self, design: Array, variances: Array | float) -> None:
        self._spreads = np.sqrt(variances)
        self._design = design
        self._is_wide = design.shape[1] > design.shape[0]
        if self._is_wide:
            scaled = design * self._spreads
            matrix = scaled @ scaled.T
        else:
            matrix = (design.T @ design * self._spreads).T * self._spreads
        # The relative term keeps collinear columns positive definite when 1 is lost in rounding.
        self._factor = factorise(matrix, 1 + 1e-12 * matrix.diagonal())

    def solve(self, target: Array, prior: Array | None = None) -> Array:
        if prior is not None:
            return prior + self.solve(target - self._design @ prior)
        if self._is_wide:
            return self._spreads**2 * (self._divide(target) @ self._design)
        return self._spreads * self._divide(self._spreads * (target @ self._design))

    def leverages(self) -> Array:
        """How far each row's fitted value follows its own target."""
        if self._is_wide:
            return 1 - self._divide(np.eye(len(self._design))).diagonal()
        scaled = self._design * self._spreads
        return np.einsum("ij,ji->i", scaled, self._divide(scaled.T))

    def _divide(self, right: Array) -> Array:
        return solve(self._factor, right)


class WeightedRows:
    """Turns a weighted fit with a free intercept into a plain fit on `design`, without one."""

    def __init__(self, X: Array, weights: Array) -> None:
        self.shares = weights / weights.sum()
        self._roots = np.sqrt(weights)
        self._centre = self.shares @ X
        self.design = X - self._centre
        self.design *= self._roots[:, None]

    def target(self, y: Array) -> Array:
        return self._roots * (y - self.shares @ y)

    def intercept(self, y: Array, coef: Array) -> float:
        return float(self.shares @ y - self._centre @ coef)


def weighted_ridge(X: Array, y: Array, weights: Array, penalty: float) -> tuple[Array, float]:
    """The coefficients and intercept that minimise Σ weight · residual² + penalty · ‖coef‖²."""
    rows = WeightedRows(X, weights)
    coef = RidgeSystem(rows.design, 1 / penalty).solve(rows.target(y))
    return coef, rows.intercept(y, coef)
