"""Quantile regression with a lasso penalty, as a linear programme.

Portnoy and Koenker (1997). The Gaussian hare and the Laplacian tortoise. Statistical Science 12,
279–300; with Mehrotra's predictor and corrector. The penalty is one more row per coefficient,
whose target is 0, so every Newton step is a weighted ridge regression.
"""

import numpy as np

from benchzoo_models.estimators import case_weights
from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.solvers.ridge_system import RidgeSystem, WeightedRows

GAP = 1e-10
"""The duality gap per row at which to stop, for a target of unit spread."""


class _Newton:
    """Weighted least squares on the data's rows followed by the penalty's."""

    def __init__(self, Z: Array, height: float, weights: Array, counts: Array) -> None:
        self.Z, self.height, self.weights = Z, height, weights
        self.rows = WeightedRows(Z, (counts * weights)[: len(Z)])
        self.system = RidgeSystem(self.rows.design, 1 / (height**2 * weights[len(Z) :]))

    def fit(self, target: Array) -> tuple[Array, float, Array]:
        """The coefficients, the intercept and the residuals."""
        data, penalty = target[: len(self.Z)], target[len(self.Z) :]
        coef = self.system.solve(self.rows.target(data), penalty / self.height)
        intercept = self.rows.intercept(data, coef)
        fitted = np.concatenate([self.Z @ coef + intercept, self.height * coef])
        return coef, intercept, target - fitted


def quantile_lasso(
    Z: Array, y: Array, quantile: float, penalty: float, weights: Array | None = None
) -> tuple[Array, float]:
    """The coefficients and intercept that minimise Σ pinball loss + penalty · ‖coef‖₁."""
    n_rows, n_columns = Z.shape
    height = 2 * penalty
    levels = np.repeat([quantile, 0.5], [n_rows, n_columns])
    counts = np.append(or_ones(weights, n_rows), np.ones(n_columns))
    total = case_weights.total_weight(y, weights)
    # Each row has a dual value in (0, 1), held as its distances from 0 and from 1, and a residual,
    # held as its negative and positive parts. At the optimum their products vanish.
    duals = np.array([1 - levels, levels])
    coef, intercept = np.zeros(n_columns), case_weights.quantile(y, quantile, weights)
    residuals = np.concatenate([y - intercept, coef])
    parts = (
        np.maximum([-residuals, residuals], 0) + np.average(np.abs(residuals), weights=counts) / 2
    )
    for _ in range(100):
        gap = float(np.vdot(counts * duals, parts))
        if gap < GAP * total:
            break
        newton = _Newton(Z, height, 1 / (parts / duals).sum(axis=0), counts)
        *_, dual_step, part_step = _direction(newton, duals, parts, -parts)
        reachable = np.vdot(
            counts * (duals + _reach(duals, dual_step) * dual_step),
            parts + _reach(parts, part_step) * part_step,
        )
        barrier = (reachable / gap) ** 3 * gap / (2 * (total + n_columns))
        wanted = (barrier - dual_step * part_step) / duals - parts
        coef_step, intercept_step, dual_step, part_step = _direction(newton, duals, parts, wanted)
        duals += _reach(duals, dual_step) * dual_step
        length = _reach(parts, part_step)
        parts += length * part_step
        coef += length * coef_step
        intercept += length * intercept_step
    # The path only nears the vertex, where these are exactly 0.
    return np.where(np.abs(coef) > 1e-6, coef, 0), intercept


def _direction(
    newton: _Newton, duals: Array, parts: Array, wanted: Array
) -> tuple[Array, float, Array, Array]:
    """The step in which `parts` would change by `wanted` if `duals` stood still."""
    coef_step, intercept_step, residuals = newton.fit(wanted[0] - wanted[1])
    dual_step = newton.weights * residuals * [[1.0], [-1.0]]
    return coef_step, intercept_step, dual_step, wanted - parts / duals * dual_step


def _reach(values: Array, step: Array) -> float:
    """The longest share of a step that keeps the values positive."""
    return 0.9995 / max(-float((step / values).min()), 0.9995)
