"""Plain logistic and multinomial regression."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.linear import NON_NEGATIVE, Limits, LinearClassifier
from benchzoo_models.estimators.penalised.ridge import ridge_path
from benchzoo_models.estimators.solvers.likelihoods import Likelihood
from benchzoo_models.estimators.solvers.spectrum import principal_axes

_NEGLIGIBLE = 1e-9


class LogisticClassifier(LinearClassifier):
    """Maximum-likelihood logistic regression by Newton's method; multinomial for many classes.

    `penalty` adds `penalty · Σ b²/2` on standardised columns to the mean loss. The default is
    too small to move an estimate that exists, and keeps it finite when the classes separate.
    Among collinear columns the standardised coefficients have the smallest norm.
    """

    path_parameter = "penalty"
    limits: ClassVar[Limits] = {"penalty": NON_NEGATIVE}

    def __init__(self, penalty: float = _NEGLIGIBLE) -> None:
        self.penalty = penalty

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        spectrum = principal_axes(columns, likelihood.weights)
        return ridge_path(columns, spectrum, likelihood, np.array(values))


def fit_logistic(
    X: Array, codes: Array, penalty: float = _NEGLIGIBLE, weights: Array | None = None
) -> tuple[Array, Array]:
    """`LogisticClassifier`'s `coef_` and `intercept_`, without checking the arrays."""
    return LogisticClassifier(penalty)._own_coefficients(X, codes, weights)
