"""Log-linear models of counts, by maximum likelihood."""

import numpy as np
from numpy.typing import ArrayLike

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.counts.base import CountRegressor, Counts
from benchzoo_models.estimators.counts.densities import NegativeBinomial
from benchzoo_models.estimators.counts.fitting import (
    fit_scores,
    fitted_theta,
    linear,
    negligible_ridge,
    spread,
)
from benchzoo_models.estimators.solvers.maximum_likelihood import Whitened


def fit_log_linear(X: Array, counts: Counts, theta: float | None) -> tuple[Array, float, float]:
    """Slopes, intercept and theta, which is estimated where it is None."""
    dispersion, intercept = spread(counts, theta), float(np.log(counts.rate))
    if not counts.y.any():
        return np.zeros(X.shape[1]), intercept, theta or np.inf
    table = Whitened(X, counts.weights)
    predictors = [linear(table, counts, intercept), *dispersion]
    coef, *spreads = fit_scores(lambda some: NegativeBinomial(some.y, theta), predictors, counts)
    slopes, (intercept,) = table.line(coef)
    return slopes, intercept, fitted_theta(theta, spreads)


class LogLinear(CountRegressor):
    coef_: Array
    intercept_: float

    def _log_rates(self, X: Array) -> Array:
        return X @ self.coef_ + self.intercept_


class _MaximumLikelihood(LogLinear):
    theta: float | None = np.inf

    def _fit_counts(self, X: Array, counts: Counts) -> None:
        self.coef_, self.intercept_, self.theta_ = fit_log_linear(X, counts, self.theta)

    def influence(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> tuple[Array, Array]:
        """From the training rows: the covariance of `coef_`, and each row's weighted dfbeta.

        The covariance inverts the expected information at the fitted theta, as R's `glm` does.
        `dfbeta.T @ dfbeta` is the sandwich estimate. A coefficient that is not identified, or that
        runs to infinity, has NaN.
        """
        rows, every = self._new_rows(X), Counts.of(np.ravel(y), sample_weight, exposure)
        kept = every.weights > 0
        rows, counts = rows[kept], every.rows(kept)
        table = Whitened(rows, counts.weights)
        design = linear(table, counts, 0).design
        # Without an event the likelihood is highest at a rate of zero, whatever is predicted.
        means = np.exp(self._log_rates(rows)) * counts.exposure * counts.y.any()
        shares = counts.weights / counts.total / (1 + means / self.theta_)
        pulls = np.zeros((len(design), len(kept)))
        pulls[:, kept] = design * (shares * (counts.y - means))
        information = design * (shares * means) @ design.T
        return table.influence(information, pulls, counts.total, negligible_ridge(counts))


class PoissonRegressor(_MaximumLikelihood):
    """Poisson regression with a log link (Nelder and Wedderburn 1972), by maximum likelihood.

    The expected count is `exposure · exp(intercept_ + X @ coef_)`, so `coef_` holds log rate
    ratios. A negligible ridge keeps them finite where a group has no events. Among collinear
    columns the standardised coefficients have the smallest norm.

    A predicted rate is held within `limits_`: at most 3 times the highest rate in training, and at
    least 1/10,000 of the mean rate or, if that is lower, of the lowest positive one.
    """


class NegativeBinomialRegressor(_MaximumLikelihood):
    """`PoissonRegressor` for counts of variance `mean + mean² / theta` (Lawless 1987).

    By default `theta_` is estimated with the coefficients, as by R's `glm.nb`. It is about 1e8
    where the counts are not overdispersed.
    """

    def __init__(self, theta: float | None = None) -> None:
        self.theta = theta
