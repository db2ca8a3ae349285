"""Automatic relevance determination: a prior variance for each column, set by the evidence."""

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.linear import LinearRegressor
from benchzoo_models.estimators.one_fit import OneFit, SelectingClassifier, calibrated
from benchzoo_models.estimators.probabilities import class_codes
from benchzoo_models.estimators.solvers.likelihoods import Likelihood
from benchzoo_models.estimators.solvers.sparse_bayes import SparseFit, fit_logistic, fit_normal


def _dense(fit: SparseFit, n_columns: int) -> Array:
    coef = np.zeros(n_columns + 1)
    coef[fit.columns], coef[-1] = fit.weights, fit.intercept
    return coef


class ARDRegressor(OneFit, LinearRegressor):
    """A linear model whose columns' prior variances maximise the evidence (Tipping 2001).

    Tipping and Faul's (2003) algorithm finds them, and an irrelevant column's coefficient is
    exactly 0. With more columns than rows, the evidence keeps enough of them to fit noise.
    """

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        fit, _ = fit_normal(columns.T, likelihood.targets[0], likelihood.weights)
        return _dense(fit, len(columns))[None]


class ARDClassifier(SelectingClassifier):
    """Logistic regression with the prior of `ARDRegressor`, by Laplace's approximation.

    More than two classes are each fitted against the rest, and scaled to one softmax. With under
    five rows per column, five inner folds set the scale of the logits.
    """

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        fits = [
            fit_logistic(columns.T, members, likelihood.weights) for members in likelihood.targets
        ]
        coef = np.array([_dense(fit, len(columns)) for fit in fits])
        if len(coef) == 1:
            return coef
        return calibrated(
            coef,
            coef[:, :-1] @ columns + coef[:, -1:],
            class_codes(likelihood.targets),
            weights=likelihood.weights,
        )
