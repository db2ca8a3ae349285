"""Models of counts in which zeros have a logistic regression of their own."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.special import log_expit, logit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.counts.base import CountRegressor, Counts
from benchzoo_models.estimators.counts.densities import (
    Density,
    NegativeBinomial,
    bernoulli,
    inflated,
    truncated,
)
from benchzoo_models.estimators.counts.fitting import fit_scores, fitted_theta, linear, spread
from benchzoo_models.estimators.linear import NON_NEGATIVE, Limits, check_limits
from benchzoo_models.estimators.solvers.maximum_likelihood import Whitened


class _TwoParts(CountRegressor):
    limits: ClassVar[Limits] = {"penalty": NON_NEGATIVE}

    def __init__(self, overdispersed: bool = True, penalty: float = 0.0) -> None:
        self.overdispersed = overdispersed
        self.penalty = penalty

    @property
    def _theta(self) -> float | None:
        return None if self.overdispersed else np.inf

    def _fit_counts(self, X: Array, counts: Counts) -> None:
        check_limits(self)
        table = Whitened(X, counts.weights)
        if counts.y.any():
            count, *spreads, zero = self._fit_parts(table, counts)
            self.theta_ = fitted_theta(self._theta, spreads)
        else:
            # The limits then fix the prediction.
            count = zero = np.zeros(len(table.axes) + 1)
            self.theta_ = np.inf
        self.count_coef_, (self.count_intercept_,) = table.line(count)
        self.zero_coef_, (self.zero_intercept_,) = table.line(zero)

    def _fit_parts(self, table: Whitened, counts: Counts) -> list[Array]:
        """The coefficients of the counts, of their dispersion if it has any, and of the zeros."""
        raise NotImplementedError

    def _scores(self, X: Array) -> tuple[Array, Array]:
        count = X @ self.count_coef_ + self.count_intercept_
        return count, X @ self.zero_coef_ + self.zero_intercept_


class HurdleRegressor(_TwoParts):
    """The hurdle model (Mullahy 1986): whether a count is positive, and if so how large.

    The first is a logistic regression, with `zero_coef_` the log odds ratios of a positive count.
    The second is a negative binomial regression truncated at zero, with `count_coef_`.

    The log of the exposure is an offset in both parts, as in R's `pscl::hurdle`. The expected count
    is then not quite proportional to the exposure, so the one at an exposure of 1 is multiplied by
    `exposure_factor_`, with which rates times exposures sum to the training rows' expected counts.
    Predictions have the limits of `PoissonRegressor`.

    Parameters
    ----------
    overdispersed : whether `theta_` is estimated, for a variance of `mean + mean² / theta_` before
        truncation. Otherwise the counts are Poisson.
    penalty : the precision of a normal prior on each standardised slope; 0 is maximum likelihood.
    """

    def _fit_counts(self, X: Array, counts: Counts) -> None:
        if ((counts.y > 0) & (counts.y < 1)).any():
            raise ValueError("a hurdle model needs counts, but y has values between 0 and 1")
        super()._fit_counts(X, counts)
        expected = np.exp(self._log_means(X, np.log(counts.exposure)))
        proportional = np.exp(self._log_means(X)) * counts.exposure
        self.exposure_factor_ = float(counts.weights @ expected / (counts.weights @ proportional))

    def _fit_parts(self, table: Whitened, counts: Counts) -> list[Array]:
        positive = counts.y > 0
        share = np.clip(counts.weights @ positive / counts.total, 1e-6, 1 - 1e-6)
        start = logit(share) - np.average(np.log(counts.exposure), weights=counts.weights)
        line, above = linear(table, counts, start, self.penalty), counts.rows(positive)
        zeros = fit_scores(lambda some: partial(bernoulli, some.y > 0), [line], counts)

        def density_of(some: Counts) -> Callable[..., Density]:
            count, zero = (NegativeBinomial(y, self._theta) for y in (some.y, 0 * some.y))
            return lambda *scores: truncated(count(*scores), zero(*scores))

        # The prior is weighed against the mean loss of the positive rows alone.
        line = linear(table, counts, np.log(above.rate), self.penalty * counts.total / above.total)
        predictors = [line._replace(design=line.design[:, positive]), *spread(above, self._theta)]
        return fit_scores(density_of, predictors, above) + zeros

    def _log_means(self, X: Array, offsets: Array | float = 0.0) -> Array:
        scores, logits = self._scores(X)
        scores = np.clip(scores + offsets, -100, 100)
        zero = NegativeBinomial(np.zeros(len(X)), self.theta_)(scores).log
        return log_expit(logits + offsets) + scores - np.log(-np.expm1(zero))

    def _log_rates(self, X: Array) -> Array:
        return self._log_means(X) + np.log(self.exposure_factor_)


class ZeroInflatedRegressor(_TwoParts):
    """The zero-inflated model (Lambert 1992): a mixture of certain zeros and of counts.

    `zero_coef_` holds the log odds ratios of a certain zero, and `count_coef_` the log rate ratios
    of the negative binomial counts, which alone depend on the exposure. The likelihood can have
    several maxima; the search starts with half of the zeros certain, whatever the columns.
    The parameters are those of `HurdleRegressor`.
    """

    def _fit_parts(self, table: Whitened, counts: Counts) -> list[Array]:
        def density_of(some: Counts) -> Callable[..., Density]:
            count, is_zero = NegativeBinomial(some.y, self._theta), some.y == 0
            return lambda *scores: inflated(count(*scores[:-1]), is_zero, scores[-1])

        certain = max(counts.weights @ (counts.y == 0) / counts.total / 2, 1e-6)
        predictors = [
            linear(table, counts, np.log(counts.rate / (1 - certain)), self.penalty),
            *spread(counts, self._theta),
            linear(table, counts, logit(certain), self.penalty),
        ]
        return fit_scores(density_of, predictors, counts)

    def _log_rates(self, X: Array) -> Array:
        scores, logits = self._scores(X)
        return scores + log_expit(-logits)
