"""Kernel ridge regression, with a whole path of penalties from one factorisation."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.linalg.blas import dtrsv

from benchzoo_models.estimators.base import Array, Regressor, Weighted
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.kernels import Kernel, Scaling
from benchzoo_models.estimators.solvers.algebra import factorise


class KernelRidgeRegressor(Weighted, Regressor):
    """Ridge regression of the centred target in a kernel's feature space (Saunders et al. 1998).

    `kernel`, `width` and `degree` are those of `Kernel`; `penalty` is added to the diagonal of
    the Gram matrix.
    """

    def __init__(
        self, kernel: str = "rbf", width: float = 1.0, degree: int = 2, penalty: float = 0.1
    ) -> None:
        self.kernel = kernel
        self.width = width
        self.degree = degree
        self.penalty = penalty

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._solve(X, y, [self.penalty], weights)
        self.dual_coef_: Array = self.dual_coef_[:, 0]

    def _predict(self, X: Array) -> Array:
        expansion = self.kernel_.expansion(self.scaling_(X), self.rows_, self.dual_coef_)
        return expansion + self.intercept_

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[float],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions for each value of `penalty`."""
        self._solve(X, y, values, sample_weight)
        return self._predict(X_new).T

    def _solve(self, X: Array, y: Array, penalties: Sequence[float], weights: Array | None) -> None:
        if min(penalties) <= 0:
            raise ValueError("penalty must be positive")
        self.scaling_, self.kernel_ = (
            Scaling.of(X, self.kernel, weights),
            Kernel(self.kernel, self.width, self.degree),
        )
        self.rows_, self.intercept_ = self.scaling_(X), np.average(y, weights=weights)
        gram = self.kernel_.gram(self.rows_)
        roots = np.sqrt(or_ones(weights, len(y)))
        if weights is not None:
            gram *= roots
            gram *= roots[:, None]
        solutions = _shifted_solutions(gram, roots * (y - self.intercept_), np.array(penalties))
        self.dual_coef_ = roots[:, None] * solutions


def _shifted_solutions(gram: Array, y: Array, penalties: Array) -> Array:
    """Rows × penalties: (gram + penalty)⁻¹ y, by shift-and-invert Lanczos.

    With A = (gram + middle)⁻¹ each system is (I + (penalty − middle) A) x = A y. They share a
    Krylov space, and none has a condition number above √(largest / smallest penalty).
    """
    middle = np.sqrt(penalties.min() * penalties.max())
    factor = factorise(gram, middle)

    def inverse(vector: Array) -> Array:
        return dtrsv(factor, dtrsv(factor, vector, lower=1), lower=1, trans=1)

    start = inverse(y)
    if len(penalties) == 1 or not start.any():
        return np.tile(start[:, None], len(penalties))
    n_steps = min(len(y), 8 + int(6 * np.sqrt(penalties.max() / middle)))
    basis, diagonal, beside = np.empty((n_steps, len(y))), [], []
    vector, length = start, np.linalg.norm(start)
    for step in range(n_steps):
        basis[step] = vector / length
        vector, known = inverse(basis[step]), basis[: step + 1]
        diagonal.append(vector @ basis[step])
        for _ in range(2):
            vector -= (known @ vector) @ known
        beside.append(length := np.linalg.norm(vector))
        if length < 1e-13 * diagonal[0]:
            break
    values, vectors = eigh_tridiagonal(diagonal, beside[:-1])
    coordinates = vectors[0, :, None] / (1 + np.outer(values, penalties - middle))
    return np.linalg.norm(start) * known.T @ (vectors @ coordinates)
