"""Selectors whose path is the number of columns."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.linear import (
    COUNT,
    NON_NEGATIVE,
    Limits,
    LinearClassifier,
    LinearPath,
    LinearRegressor,
)
from benchzoo_models.estimators.solvers.likelihoods import Gaussian, Likelihood
from benchzoo_models.estimators.subset import searches
from benchzoo_models.estimators.subset.logistic import LogisticSubset
from benchzoo_models.estimators.subset.sweep import Sweep


class _BySize(LinearPath):
    path_parameter = "n_features"
    limits: ClassVar[Limits] = {"n_features": COUNT}
    penalty = 0.0

    def __init__(self, n_features: int = 10) -> None:
        self.n_features = n_features

    def _search(self, fit: Sweep, sizes: Sequence[int]) -> list[Array]:
        raise NotImplementedError

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        targets, weights = likelihood.targets, likelihood.weights
        targets = targets - np.average(targets, axis=1, weights=weights, keepdims=True)
        found = self._search(Sweep(columns.T, targets.T, self.penalty, weights), values)
        if isinstance(likelihood, Gaussian):
            return np.concatenate([found, np.zeros((len(found), 1, 1))], axis=1).swapaxes(1, 2)
        fit = LogisticSubset(columns, likelihood, self.penalty * likelihood.null_curvature)
        return np.array([fit.refit(chosen) for chosen in np.count_nonzero(found, axis=2) > 0])


class _Forward(_BySize):
    def _search(self, fit: Sweep, sizes: Sequence[int]) -> list[Array]:
        return searches.forward(fit, sizes, Sweep.gains)


class ForwardRegressor(_Forward, LinearRegressor):
    """Forward selection: add the column that lowers the squared error most, `n_features` times.

    It stops sooner when every column left is a mix of the chosen ones, or the fit is exact.
    """


class ForwardClassifier(_Forward, LinearClassifier):
    """Logistic or multinomial regression on `n_features` columns from forward selection.

    The columns are chosen by least squares on the class indicators. A normal prior with sd 2.5 on
    the standardised coefficients keeps them finite when the classes separate.
    """


class _Backward(_BySize):
    def _search(self, fit: Sweep, sizes: Sequence[int]) -> list[Array]:
        return searches.backward(fit, sizes)


class BackwardRegressor(_Backward, LinearRegressor):
    """Backward elimination: drop the column that is missed least until `n_features` are left.

    It starts from all columns but those that are mixes of others. Where they would fit the rows
    exactly, it starts from half as many columns as rows, found by forward selection.
    """


class BackwardClassifier(_Backward, LinearClassifier):
    """`ForwardClassifier` with the search of `BackwardRegressor`."""


class _MatchingPursuit(_BySize):
    def _search(self, fit: Sweep, sizes: Sequence[int]) -> list[Array]:
        return searches.forward(fit, sizes, Sweep.slopes)


class OMPRegressor(_MatchingPursuit, LinearRegressor):
    """Orthogonal matching pursuit (Pati, Rezaiifar and Krishnaprasad 1993).

    It adds the column most correlated with the residuals and refits, `n_features` times.
    """


class OMPClassifier(_MatchingPursuit, LinearClassifier):
    """`ForwardClassifier` with the search of `OMPRegressor`."""


class _FoBa(_BySize):
    limits: ClassVar[Limits] = _BySize.limits | {"penalty": NON_NEGATIVE}

    def __init__(self, n_features: int = 10, penalty: float = 1e-3) -> None:
        self.n_features = n_features
        self.penalty = penalty

    def _search(self, fit: Sweep, sizes: Sequence[int]) -> list[Array]:
        return searches.forward_backward(fit, sizes)


class FoBaRegressor(_FoBa, LinearRegressor):
    """Adaptive forward-backward selection of `n_features` columns (Zhang 2011).

    It is matching pursuit that takes back earlier choices once they add little. The loss is
    `RSS / n + penalty · Σ b²` on standardised columns. Unlike the paper's, a backward step is
    judged after refitting the other coefficients.
    """


class FoBaClassifier(_FoBa, LinearClassifier):
    """`ForwardClassifier` with the search of `FoBaRegressor`, whose `penalty` adds to the prior."""
