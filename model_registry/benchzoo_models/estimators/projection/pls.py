"""Partial least squares for one target."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import rooted
from benchzoo_models.estimators.linear import COUNT, SHARE, Limits, LinearRegressor
from benchzoo_models.estimators.solvers.cholesky import kernel
from benchzoo_models.estimators.solvers.likelihoods import Likelihood


class PLSRegressor(LinearRegressor):
    """Partial least squares (Wold, Sjöström and Eriksson 2001).

    The algorithm is Dayal and MacGregor's (1997), which never deflates X. `n_components` is
    clipped to what the data hold, and `scale` standardises the columns.
    """

    path_parameter = "n_components"
    limits: ClassVar[Limits] = {"n_components": COUNT}

    def __init__(self, n_components: int = 2, scale: bool = True) -> None:
        self.n_components = n_components
        self.scale = scale

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        counts = np.minimum(values, min(columns.shape))
        columns, target = (rooted(v, likelihood.weights) for v in (columns, likelihood.targets[0]))
        return self._by_count(columns, target, int(counts.max()))[counts, None]

    def _by_count(self, columns: Array, target: Array, n_components: int) -> Array:
        return _pls(columns, target, n_components)


class SparsePLSRegressor(PLSRegressor):
    """Sparse partial least squares (Chun and Keleş 2010).

    Each component admits the columns whose covariance with the residual is at least `threshold`
    (the paper's eta) times the largest, and PLS is refitted on all columns admitted so far.
    `n_components` and `scale` are as in `PLSRegressor`.
    """

    limits: ClassVar[Limits] = PLSRegressor.limits | {"threshold": SHARE}

    def __init__(self, n_components: int = 2, threshold: float = 0.5, scale: bool = True) -> None:
        self.n_components = n_components
        self.threshold = threshold
        self.scale = scale

    def _by_count(self, columns: Array, target: Array, n_components: int) -> Array:
        path = np.zeros((n_components + 1, len(columns) + 1))
        admitted = np.zeros(len(columns), dtype=bool)
        for count in range(1, n_components + 1):
            covariances = np.abs(columns @ (target - path[count - 1, :-1] @ columns))
            # Covariances that are only rounding error admit nothing.
            if count == 1:
                floor = 1e-12 * covariances.max()
            admitted |= covariances >= max(self.threshold * covariances.max(), floor)
            path[count, :-1][admitted] = _pls(columns[admitted], target, count)[-1, :-1]
        return path


@kernel
def _pls(columns: Array, target: Array, n_components: int) -> Array:
    """The coefficients for 0, 1, … `n_components` components, with a zero intercept."""
    n_columns = len(columns)
    path = np.zeros((n_components + 1, n_columns + 1))
    rotations, loadings = np.zeros((n_components, n_columns)), np.zeros((n_components, n_columns))
    covariances = np.dot(columns, target)
    exhausted = 1e-24 * np.dot(covariances, covariances)
    for a in range(n_components):
        rotation, slope = rotations[a], 0.0
        if np.dot(covariances, covariances) > exhausted:
            for j in range(n_columns):
                rotation[j] = covariances[j]
            for earlier in range(a):
                overlap = np.dot(loadings[earlier], rotation)
                for j in range(n_columns):
                    rotation[j] -= overlap * rotations[earlier, j]
            scores = np.dot(rotation, columns)
            products, square = np.dot(columns, scores), np.dot(scores, scores)
            slope = np.dot(rotation, covariances) / square
            for j in range(n_columns):
                loadings[a, j] = products[j] / square
                covariances[j] -= slope * products[j]
        for j in range(n_columns):
            path[a + 1, j] = path[a, j] + slope * rotation[j]
    return path
