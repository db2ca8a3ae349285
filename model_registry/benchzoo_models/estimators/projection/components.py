"""Regression on leading principal components."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import weighted
from benchzoo_models.estimators.linear import (
    COUNT,
    SHARE,
    Limits,
    LinearClassifier,
    LinearPath,
    LinearRegressor,
)
from benchzoo_models.estimators.penalised.lasso import separation_guard
from benchzoo_models.estimators.solvers.likelihoods import Gaussian, Likelihood
from benchzoo_models.estimators.solvers.penalised import solver_for
from benchzoo_models.estimators.solvers.spectrum import from_axes, principal_axes


class _PCR(LinearPath):
    path_parameter = "n_components"
    limits: ClassVar[Limits] = {"n_components": COUNT}

    def __init__(self, n_components: int = 10, scale: bool = True) -> None:
        self.n_components = n_components
        self.scale = scale

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        variances, axes = principal_axes(columns, likelihood.weights)
        whitening = axes[: max(values)] / np.sqrt(variances[: max(values), None])
        path = np.zeros((len(values), len(likelihood.targets), len(whitening) + 1))
        if isinstance(likelihood, Gaussian):
            target = weighted(likelihood.targets[0], likelihood.weights)
            slopes = whitening @ (columns @ target) / likelihood.total
            path[:, 0, :-1] = slopes * (np.arange(len(slopes)) < np.array(values)[:, None])
            return from_axes(path, whitening)
        components = whitening @ columns
        for index, count in enumerate(values):
            solver = solver_for(components[:count], likelihood)
            used = np.r_[: min(count, len(components)), -1]
            start = path[index - 1][:, used] if index else solver.null
            path[index][:, used] = solver.solve(start, 0.0, separation_guard(solver))
        return from_axes(path, whitening)


class PCRRegressor(_PCR, LinearRegressor):
    """Least squares on the first `n_components` principal components (Massy 1965).

    `n_components` is clipped to the rank of X, and `scale` standardises the columns.
    """


class PCRClassifier(_PCR, LinearClassifier):
    """Logistic or multinomial regression on the components of `PCRRegressor`.

    A normal prior with sd 10 keeps the coefficients of the standardised components finite.
    """


class _SupervisedPC(_PCR):
    limits: ClassVar[Limits] = _PCR.limits | {"share": SHARE}

    def __init__(self, n_components: int = 3, share: float = 0.3, scale: bool = True) -> None:
        self.n_components = n_components
        self.share = share
        self.scale = scale

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        targets = weighted(likelihood.targets, likelihood.weights)
        squares = np.einsum("ij,ij->i", weighted(columns, likelihood.weights), columns)
        # In proportion to the squared correlation or, for classes, the correlation ratio.
        sizes = targets.sum(axis=1) if len(targets) > 1 else 1
        strength = ((columns @ targets.T) ** 2 / sizes).sum(axis=1) / np.where(squares, squares, 1)
        n_kept = max(round(self.share * len(columns)), 2)
        kept = np.sort(np.argsort(-strength, kind="stable")[:n_kept])
        path = np.zeros((len(values), len(targets), len(columns) + 1))
        path[..., np.append(kept, -1)] = super()._path(columns[kept], likelihood, values)
        return path


class SupervisedPCRegressor(_SupervisedPC, LinearRegressor):
    """Supervised principal components (Bair, Hastie, Paul and Tibshirani 2006).

    `PCRRegressor` on the columns most correlated with the target. The paper's threshold is given
    as the `share` of columns that pass it; at least two do.
    """


class SupervisedPCClassifier(_SupervisedPC, LinearClassifier):
    """`PCRClassifier` on the `share` of columns with the largest one-way F statistics."""
