"""Distances, kernels and Gram matrices, in units of the training rows' own spread.

Columns are centred and share one scale, so a column in larger units weighs more.
"""

from typing import NamedTuple

import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale
from benchzoo_models.estimators.case_weights import rooted
from benchzoo_models.estimators.memo import shared
from benchzoo_models.estimators.splines.reach import Reach

KERNELS = ("rbf", "laplace", "matern32", "matern52", "linear", "poly")
# With fewer columns, inner products cost less to compute again than to keep.
_WORTH_SHARING = 48


def distance_scale(X: Array, weights: Array | None = None) -> float:
    """Root mean square distance of the rows from their centre; 1 if they are all alike."""
    return Scaling.of(X, weights=weights).scale


class Scaling(NamedTuple):
    """Moves rows to where the training rows have mean 0 and mean squared length 1."""

    centre: Array
    scale: float
    reach: Reach | None = None

    @classmethod
    def of(cls, X: Array, kernel: str = "", weights: Array | None = None) -> "Scaling":
        """A polynomial levels off half of a column's range beyond the training rows."""
        centre = centre_and_scale(X, weights)[0]
        scale = float(np.linalg.norm(rooted((X - centre).T, weights)) / np.sqrt(len(X))) or 1.0
        return cls(centre, scale, Reach.of(X, 0.5) if kernel == "poly" else None)

    def __call__(self, X: Array) -> Array:
        return ((self.reach.hold(X) if self.reach else X) - self.centre) / self.scale


def squared_distances(A: Array, B: Array) -> Array:
    """Rows of A × rows of B. Centre the data first, or small distances drown in rounding."""
    return _distances(A @ B.T, _squared_lengths(A), _squared_lengths(B))


def _squared_lengths(A: Array) -> Array:
    return np.einsum("ij,ij->i", A, A)


def _distances(products: Array, left: Array, right: Array) -> Array:
    result = products * -2.0
    result += left[:, None]
    result += right
    return np.abs(result, out=result)


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Slices that cut a matrix into pieces small enough for the processor's cache."""
    size = max(32, 65_536 // n_columns)
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


@shared
def _inner_products(Z: Array) -> Array:
    return Z @ Z.T


class Kernel(NamedTuple):
    """A kernel on rows that went through `Scaling`.

    With r = |a − b| / width, `rbf` is exp(−r²/2), `laplace` is exp(−r), and `matern32` and
    `matern52` are Matérn's of smoothness 3/2 and 5/2. With s = a·b / width², `linear` is s and
    `poly` is (1 + s)^degree.
    """

    name: str = "rbf"
    width: float = 1.0
    degree: int = 2

    @property
    def stationary(self) -> bool:
        return self.name not in ("linear", "poly")

    def __call__(self, A: Array, B: Array) -> Array:
        result = np.empty((len(A), len(B)))
        for rows in row_blocks(*result.shape):
            result[rows] = self.profile(self.argument(A[rows], B))
        return result

    def gram(self, Z: Array) -> Array:
        """The kernel among the rows of Z, as a new array."""
        products = _inner_products(Z) if Z.shape[1] >= _WORTH_SHARING else None
        lengths = _squared_lengths(Z)
        result = np.empty((len(Z), len(Z)))
        for rows in row_blocks(*result.shape):
            upto = slice(rows.stop)
            block = Z[rows] @ Z[upto].T if products is None else products[rows, upto]
            if self.stationary:
                block = _distances(block, lengths[rows], lengths[upto])
            result[rows, upto] = block = self.profile(block * self.width**-2)
            result[: rows.start, rows] = block[:, : rows.start].T
        return result

    def expansion(self, A: Array, B: Array, weights: Array) -> Array:
        """`kernel(A, B) @ weights`, without holding the whole matrix."""
        result = np.empty((len(A), *weights.shape[1:]))
        for rows in row_blocks(len(A), len(B) + 1):
            result[rows] = self.profile(self.argument(A[rows], B)) @ weights
        return result

    def argument(self, A: Array, B: Array) -> Array:
        """r² or s for each pair of rows."""
        result = squared_distances(A, B) if self.stationary else A @ B.T
        result *= self.width**-2
        return result

    def profile(self, argument: Array) -> Array:
        """The kernel as a function of r² or s. It may overwrite its argument."""
        match self.name:
            case "rbf":
                return _decay(argument, 0.5)
            case "laplace":
                return _decay(np.sqrt(argument, out=argument), 1.0)
            case "matern32":
                r = np.sqrt(3 * argument)
                return (1 + r) * _decay(r, 1.0)
            case "matern52":
                r = np.sqrt(5 * argument)
                return (1 + r + 5 / 3 * argument) * _decay(r, 1.0)
            case "linear":
                return argument
            case "poly":
                return _power(1 + argument, self.degree)
        raise ValueError(f"kernel must be one of {KERNELS}, not {self.name!r}")

    def slope(self, argument: Array, values: Array) -> Array:
        """The derivative of `profile`, given its values."""
        match self.name:
            case "rbf":
                return -0.5 * values
            case "laplace":
                return -0.5 * values / np.sqrt(argument + 1e-12)
            case "matern32":
                return -1.5 * values / (1 + np.sqrt(3 * argument))
            case "matern52":
                linear = 1 + np.sqrt(5 * argument)
                return -5 / 6 * values * linear / (linear + 5 / 3 * argument)
            case "linear":
                return np.ones_like(argument)
        return self.degree * _power(1 + argument, self.degree - 1)


def _decay(values: Array, rate: float) -> Array:
    values *= -rate
    # Products of still smaller numbers turn subnormal, which slows every later step.
    np.maximum(values, -60.0, out=values)
    return np.exp(values, out=values)


def _power(base: Array, degree: int) -> Array:
    # NumPy's ** calls pow() for each element above degree 2.
    result = np.ones_like(base)
    for _ in range(degree):
        result *= base
    return result
