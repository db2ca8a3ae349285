"""The elastic net for log-linear models of counts."""

from collections.abc import Sequence
from copy import copy
from typing import ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.counts.base import Counts, held_rates
from benchzoo_models.estimators.counts.linear import LogLinear, fit_log_linear
from benchzoo_models.estimators.linear import (
    NON_NEGATIVE,
    SHARE,
    Limits,
    check_limits,
    standardised_columns,
)
from benchzoo_models.estimators.solvers.likelihoods import Evaluation, Likelihood
from benchzoo_models.estimators.solvers.whole_path import PathSolver

_ROWS_PER_COLUMN = 5
"""With fewer, an unpenalised fit leaves residuals that say little of the dispersion."""


class _CountLoss(Likelihood):
    """The loss at a known theta, in `unit`s that bring a row's curvature to about 1."""

    def __init__(self, counts: Counts, theta: float, intercept: float) -> None:
        self.targets, self.weights, self._theta = counts.y[None], counts.weights, theta
        self.null_scores = np.array([intercept])
        self.unit = counts.mean / (1 + counts.mean / theta)
        self._weights, self.offsets = counts.weights / self.unit, np.log(counts.exposure)

    def evaluate(self, scores: Array) -> Evaluation:
        y, theta = self.targets, self._theta
        # Only a step that the line search will refuse reaches a bound.
        logs = np.maximum(np.minimum(scores + self.offsets, 100), -300)
        means = np.exp(logs)
        if theta == np.inf:
            losses, curvatures = means - y * logs, means
        else:
            # In this form no large terms cancel, whichever of theta and the counts is larger.
            losses = y * np.log1p(theta / means) + theta * np.log1p(means / theta)
            curvatures = means * (1 + y / theta) * (theta / (theta + means)) ** 2
        return Evaluation(float(losses[0] @ self._weights), self.residuals(means), curvatures)

    def residuals(self, means: Array) -> Array:
        residuals = self.targets - means
        residuals *= self._weights
        if self._theta != np.inf:
            residuals /= 1 + means / self._theta
        return residuals

    def curvature(self, state: Array, first: int, second: int) -> Array:
        return state[0] * self._weights


class _CountSolver(PathSolver):
    likelihood: _CountLoss

    def _pulls(self, path: Array) -> Array:
        scores = path @ self.design
        scores += self.likelihood.offsets
        return self._pull(self.likelihood.residuals(np.exp(scores, out=scores)))


class _ElasticNet(LogLinear):
    limits: ClassVar[Limits] = {"penalty_ratio": NON_NEGATIVE, "l1_ratio": SHARE}
    theta: float | None = np.inf

    def __init__(self, penalty_ratio: float = 0.01, l1_ratio: float = 0.5) -> None:
        self.penalty_ratio = penalty_ratio
        self.l1_ratio = l1_ratio

    def _fit_counts(self, X: Array, counts: Counts) -> None:
        check_limits(self)
        (self.coef_,), (self.intercept_,) = self._lines(X, counts, [self.penalty_ratio])

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[float],
        sample_weight: Array | None = None,
        exposure: Array | None = None,
    ) -> Array:
        """Rates for `X_new` at each `penalty_ratio`, the largest first."""
        counts = Counts.of(y, sample_weight, exposure)
        slopes, intercepts = copy(self)._lines(X, counts, values)
        return held_rates(slopes @ X_new.T + intercepts[:, None], counts.limits())

    def _null_model(self, X: Array, counts: Counts) -> tuple[float, float]:
        """Theta, and with it the intercept of the model without columns."""
        theta, intercept = self.theta, float(np.log(counts.rate))
        if theta is None and counts.total >= _ROWS_PER_COLUMN * X.shape[1]:
            theta = fit_log_linear(X, counts, None)[2]
        if theta != np.inf:
            _, intercept, theta = fit_log_linear(X[:, :0], counts, theta)
        return theta, intercept

    def _lines(self, X: Array, counts: Counts, ratios: Sequence[float]) -> tuple[Array, Array]:
        self.theta_, intercept = self._null_model(X, counts)
        if not counts.y.any():
            self.penalty_ = 0.0
            return np.zeros((len(ratios), X.shape[1])), np.full(len(ratios), intercept)
        columns, centre, scale = standardised_columns(X, weights=counts.weights)
        loss = _CountLoss(counts, self.theta_, intercept)
        solver = _CountSolver(columns, loss)
        penalties = solver.largest_penalty(self.l1_ratio) * np.array(ratios)
        path = solver.path(penalties, self.l1_ratio)
        self.penalty_ = float(penalties[-1] * loss.unit)
        slopes = path[:, :-1] / scale
        return slopes, path[:, -1] - slopes @ centre


class PoissonElasticNetRegressor(_ElasticNet):
    """`PoissonRegressor` with an elastic net penalty, as glmnet defines it.

    It minimises `−loglik / n + penalty_ · (l1_ratio · Σ|b| + (1 − l1_ratio) · Σ b²/2)` on
    standardised columns. `penalty_ratio` is `penalty_` over the smallest penalty that zeroes every
    slope; an `l1_ratio` under 0.001 counts as 0.001 in finding that one.
    """


class NegativeBinomialElasticNetRegressor(_ElasticNet):
    """`PoissonElasticNetRegressor` for the likelihood of `NegativeBinomialRegressor`.

    One `theta_` serves every penalty, which keeps the problem convex. By default it is that of the
    unpenalised fit or, with under 5 rows a column, of the fit without columns.
    """

    def __init__(
        self, penalty_ratio: float = 0.01, l1_ratio: float = 0.5, theta: float | None = None
    ) -> None:
        super().__init__(penalty_ratio, l1_ratio)
        self.theta = theta
