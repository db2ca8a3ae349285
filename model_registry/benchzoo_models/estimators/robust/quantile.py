"""Quantile regression with a lasso penalty."""

from numbers import Real
from typing import ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import quantile, weighted
from benchzoo_models.estimators.linear import Limits, LinearRegressor
from benchzoo_models.estimators.one_fit import OneFit
from benchzoo_models.estimators.robust.interior_point import quantile_lasso
from benchzoo_models.estimators.robust.scale import POSITIVE, robust_sd
from benchzoo_models.estimators.solvers.likelihoods import Likelihood


class QuantileLassoRegressor(OneFit, LinearRegressor):
    """Koenker and Bassett's (1978) regression quantile with a lasso penalty (Li and Zhu 2008).

    It minimises the mean pinball loss of `quantile` plus `penalty_ · Σ |b|` on standardised
    columns. `penalty_ratio` is `penalty_` over the loss's steepest slope in any one coefficient
    at 0, so from about 1 on the prediction is a constant.
    """

    limits: ClassVar[Limits] = {"penalty_ratio": POSITIVE, "quantile": (Real, 1e-3, 1 - 1e-3)}

    def __init__(self, penalty_ratio: float = 1e-2, quantile: float = 0.5) -> None:
        self.penalty_ratio = penalty_ratio
        self.quantile = quantile

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        weights, total = likelihood.weights, likelihood.total
        level = quantile(likelihood.targets[0], self.quantile, weights)
        y = likelihood.targets[0] - level
        # The floor serves where no column moves the loss at all.
        steepest = max(np.abs(columns @ weighted(np.sign(y), weights)).max() / 2, 1e-3)
        self.penalty_ = self.penalty_ratio * steepest / total
        spread = robust_sd(y, weights)
        coef, intercept = quantile_lasso(
            columns.T, y / spread, self.quantile, self.penalty_ * total, weights
        )
        return np.append(spread * coef, spread * intercept + level)[None]
