"""Estimators that average the Gibbs sampler's draws."""

from collections.abc import Sequence
from itertools import islice
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.bayesian.gibbs import sample_linear, sample_logistic
from benchzoo_models.estimators.bayesian.priors import LAPLACE, SPIKE_AND_SLAB, Prior
from benchzoo_models.estimators.linear import (
    COUNT,
    Limits,
    LinearClassifier,
    LinearRegressor,
)
from benchzoo_models.estimators.one_fit import OneFit, SelectingClassifier
from benchzoo_models.estimators.solvers.likelihoods import Gaussian, Likelihood


class _Sampled(OneFit):
    limits: ClassVar[Limits] = {"n_draws": COUNT, "burn_in": (Integral, 0, np.inf)}

    def __init__(self, n_draws: int = 200, burn_in: int = 50, random_state: Any = None) -> None:
        self.n_draws = n_draws
        self.burn_in = burn_in
        self.random_state = random_state

    def _means(self, columns: Array, likelihood: Likelihood, prior: Prior) -> list[Array]:
        """The posterior mean of each field of a draw."""
        sample = sample_linear if isinstance(likelihood, Gaussian) else sample_logistic
        chain = sample(columns, likelihood, prior, generator(self.random_state))
        draws = islice(chain, self.burn_in, self.burn_in + self.n_draws)
        return [np.mean(field, axis=0) for field in zip(*draws, strict=True)]


class _BayesLasso(_Sampled):
    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        return self._means(columns, likelihood, LAPLACE)[0]


class BayesLassoRegressor(_BayesLasso, LinearRegressor):
    """The posterior mean under a Laplace prior on standardised columns (Park and Casella 2008).

    The prior's rate is sampled too; the paper's gamma prior is on its square, and ours on the rate
    itself. `n_draws` Gibbs draws are averaged, after `burn_in` that are left out.
    """


class BayesLassoClassifier(_BayesLasso, LinearClassifier):
    """Logistic or multinomial regression with the prior of `BayesLassoRegressor`.

    It is sampled exactly through Pólya-Gamma weights (Polson, Scott and Windle 2013). The
    probabilities are those of the posterior mean coefficients. With case weights, a row's
    Pólya-Gamma draw is a truncated series that has the exact mean and variance.
    """


class _SpikeSlab(_Sampled):
    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        # A constant target or table is never sampled, and includes no column.
        self.inclusion_ = np.zeros((len(likelihood.targets), len(columns)))
        path = super()._path(columns, likelihood, values)
        if isinstance(likelihood, Gaussian):
            self.inclusion_ = self.inclusion_[0]
        return path

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        coef, self.inclusion_ = self._means(columns, likelihood, SPIKE_AND_SLAB)
        return coef


class SpikeSlabRegressor(_SpikeSlab, LinearRegressor):
    """An average over subsets: a priori each coefficient is 0 or Gaussian (Geweke 1996).

    The share of non-zero coefficients and their variance are learned. `n_draws` Gibbs draws are
    averaged, after `burn_in` that are left out. `inclusion_` holds each column's posterior
    probability of a non-zero coefficient. Columns enter and leave one at a time, so among nearly
    collinear ones those probabilities need far more draws than the predictions do.
    """


class SpikeSlabClassifier(_SpikeSlab, SelectingClassifier):
    """Logistic or multinomial regression with the prior of `SpikeSlabRegressor`.

    It is sampled as `BayesLassoClassifier` is. `inclusion_` is shaped like `coef_`. With fewer rows
    than columns, five inner folds set the scale of the logits.
    """

    # Averaging over subsets already allows for most of the selection.
    _safe_rows_per_column = 1
