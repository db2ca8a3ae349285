"""Huber's loss, squared near the target and linear far from it, by reweighted ridge regression."""

from numbers import Real
from typing import ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import quantile, weighted
from benchzoo_models.estimators.linear import Limits, LinearClassifier, LinearRegressor
from benchzoo_models.estimators.one_fit import OneFit, calibrated
from benchzoo_models.estimators.probabilities import class_codes
from benchzoo_models.estimators.robust.scale import POSITIVE, robust_sd
from benchzoo_models.estimators.solvers.likelihoods import Likelihood
from benchzoo_models.estimators.solvers.ridge_system import (
    RidgeSystem,
    WeightedRows,
    weighted_ridge,
)

_MAX_STEPS = 100


class HuberRegressor(OneFit, LinearRegressor):
    """Huber's (1964) M-estimator with a ridge penalty, on standardised columns.

    The loss turns linear at `threshold` standard deviations, taken at each step from the median
    absolute residual. `penalty · Σ b²/2` is added to the mean loss. It resists outlying targets,
    not outlying columns.
    """

    limits: ClassVar[Limits] = {"threshold": (Real, 0.1, np.inf), "penalty": POSITIVE}

    def __init__(self, threshold: float = 1.345, penalty: float = 1e-8) -> None:
        self.threshold = threshold
        self.penalty = penalty

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        Z, y, weights = columns.T, likelihood.targets[0], likelihood.weights
        residuals = y - quantile(y, 0.5, weights)
        for _ in range(_MAX_STEPS):
            bend = self.threshold * robust_sd(residuals, weights)
            trust = weighted(bend / np.maximum(np.abs(residuals), bend), weights)
            coef, intercept = weighted_ridge(Z, y, trust, self.penalty * likelihood.total)
            previous, residuals = residuals, y - Z @ coef - intercept
            if np.average(np.abs(residuals - previous), weights=weights) < 1e-4 * bend:
                break
        return np.append(coef, intercept)[None]


class HuberClassifier(OneFit, LinearClassifier):
    """A linear classifier with the modified Huber loss (Zhang 2004), one class against the rest.

    The loss is 0 beyond a margin of 1, squared for a shortfall up to `threshold` and linear
    after it. `penalty · Σ b²/2` on standardised columns is added to the mean loss. The scores
    are scaled to logits on their one-step leave-one-out values.
    """

    limits: ClassVar[Limits] = HuberRegressor.limits

    def __init__(self, threshold: float = 2.0, penalty: float = 1e-2) -> None:
        self.threshold = threshold
        self.penalty = penalty

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        fits = [self._one_class(columns.T, 2 * own - 1, likelihood) for own in likelihood.targets]
        coef, left_out = map(np.array, zip(*fits, strict=True))
        fitted = columns.T @ coef[:, :-1].T + coef[:, -1]
        return calibrated(
            coef, left_out, class_codes(likelihood.targets), fitted, likelihood.weights
        )

    def _one_class(self, Z: Array, signs: Array, likelihood: Likelihood) -> tuple[Array, Array]:
        """The coefficients, the intercept last, and each row's score had it been left out."""
        penalty, bend, weights = self.penalty * likelihood.total, self.threshold, likelihood.weights

        def evaluate(coef: Array) -> tuple[float, Array]:
            scores = Z @ coef[:-1] + coef[-1]
            shortfalls = np.maximum(1 - signs * scores, 0)
            capped = np.minimum(shortfalls, bend)
            misfit = weighted(capped, weights) @ (shortfalls - capped / 2)
            return misfit + penalty * coef[:-1] @ coef[:-1] / 2, scores

        coef = np.zeros(Z.shape[1] + 1)
        loss, scores = evaluate(coef)
        for _ in range(_MAX_STEPS):
            shortfalls = 1 - signs * scores
            short = shortfalls >= min(0, shortfalls.max())
            trust = weighted(bend / np.maximum(shortfalls, bend), weights)
            rows = WeightedRows(Z[short], trust[short])
            system = RidgeSystem(rows.design, 1 / penalty)
            slopes = system.solve(rows.target(signs[short]))
            step = np.append(slopes, rows.intercept(signs[short], slopes)) - coef
            # Rows that come to fall short can make the whole step overshoot.
            while (attempt := evaluate(coef + step))[0] > loss:
                step /= 2
            previous, (loss, scores), coef = loss, attempt, coef + step
            if previous - loss <= 1e-7 * loss:
                break
        leverages = system.leverages() + rows.shares
        if weights is not None:
            # Of a row that stands for several, one is left out.
            leverages /= np.maximum(weights[short], 1)
        leverages = np.minimum(leverages, 1 - 1e-9)
        scores[short] -= leverages / (1 - leverages) * (signs - scores)[short]
        return coef, scores
