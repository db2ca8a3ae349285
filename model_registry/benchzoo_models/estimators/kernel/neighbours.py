"""Nearest neighbours, plain or weighted by distance, for many values of k at once."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist

from benchzoo_models.estimators.base import Array, Classifier, Regressor, indicators
from benchzoo_models.estimators.kernels import Scaling, row_blocks, squared_distances

WEIGHTS = ("uniform", "triangular", "epanechnikov", "triweight", "inverse")
_UNIFORM, _TRIANGULAR, _EPANECHNIKOV, _TRIWEIGHT, _INVERSE = range(len(WEIGHTS))


class _Neighbours:
    def __init__(self, n_neighbors: int = 5, weights: str = "uniform", p: int = 2) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.p = p

    def _remember(self, X: Array, targets: Array) -> None:
        if self.weights not in WEIGHTS or self.p not in (1, 2) or self.n_neighbors < 1:
            raise ValueError(f"weights must be one of {WEIGHTS}, p 1 or 2, and n_neighbors ≥ 1")
        self.scaling_ = Scaling.of(X)
        self.rows_ = self.scaling_(X)
        self.targets_ = np.ascontiguousarray(targets)

    def _averages(self, X: Array, counts: Sequence[int]) -> Array:
        """Counts × rows × targets."""
        Z, clipped = self.scaling_(X), np.minimum(counts, len(self.rows_)).astype(np.int64)
        weights, parts = WEIGHTS.index(self.weights), []
        for rows in row_blocks(len(Z), len(self.rows_)):
            if self.p == 2:
                squares = squared_distances(Z[rows], self.rows_)
            else:
                squares = cdist(Z[rows], self.rows_, "cityblock") ** 2
            parts.append(_local_means(squares, self.targets_, clipped, weights))
        return np.concatenate(parts, axis=1)


class NeighboursRegressor(_Neighbours, Regressor):
    """The mean target of the `n_neighbors` nearest rows, by Minkowski distance with `p` 1 or 2.

    Rows as far away as the last neighbour all count, so the order of the rows does not matter.
    `weights` other than "uniform" ("triangular", "epanechnikov", "triweight", "inverse") are
    kernels of the distance over that of the next row out (Hechenbichler and Schliep 2004).
    """

    def _fit(self, X: Array, y: Array) -> None:
        self._remember(X, y[:, None])

    def _predict(self, X: Array) -> Array:
        return self._averages(X, [self.n_neighbors])[0, :, 0]

    def predict_path(self, X: Array, y: Array, X_new: Array, values: Sequence[int]) -> Array:
        """Predictions for each value of `n_neighbors`."""
        self._fit(X, y)
        return self._averages(X_new, values)[:, :, 0]


class NeighboursClassifier(_Neighbours, Classifier):
    """Class shares among the nearest rows. The parameters are `NeighboursRegressor`'s."""

    def _fit(self, X: Array, y: Array) -> None:
        self._remember(X, indicators(y))

    def _predict_proba(self, X: Array) -> Array:
        return self._averages(X, [self.n_neighbors])[0]

    def predict_path(self, X: Array, y: Array, X_new: Array, values: Sequence[int]) -> Array:
        """Probabilities for each value of `n_neighbors`."""
        self._fit(X, y)
        return self._averages(X_new, values)


@njit(cache=True)
def _local_means(squares: Array, targets: Array, counts: Array, weights: int) -> Array:
    n_new, n_rows = squares.shape
    means = np.zeros((len(counts), n_new, targets.shape[1]))
    distances, order = np.empty(n_rows), np.empty(n_rows, np.int64)
    wanted = 0
    for count in counts:
        wanted = max(wanted, min(count + 1, n_rows))
    for i in range(n_new):
        found = _nearest(squares[i], wanted, distances, order)
        for v, count in enumerate(counts):
            reach, total = distances[min(count, found - 1)] + 1e-12, 0.0
            for j in range(found):
                if distances[j] > distances[count - 1]:
                    break
                weight = _weight(distances[j] / reach, weights)
                total += weight
                for c in range(targets.shape[1]):
                    means[v, i, c] += weight * targets[order[j], c]
            for c in range(targets.shape[1]):
                means[v, i, c] /= total
    return means


@njit(cache=True)
def _nearest(squares: Array, wanted: int, distances: Array, order: Array) -> int:
    """Sort the `wanted` nearest rows, and any tied with the last, into the two buffers."""
    found, limit = 0, np.inf
    for row in range(len(squares)):
        if squares[row] > limit:
            continue
        # Rounding makes equal distances compare equal, whatever order BLAS summed them in.
        square, place = np.rint(squares[row] * 2.0**36) / 2.0**36, found
        while place > 0 and distances[place - 1] > square:
            distances[place], order[place] = distances[place - 1], order[place - 1]
            place -= 1
        distances[place], order[place] = square, row
        found += 1
        if found >= wanted:
            limit = distances[wanted - 1] + 2.0**-36
            while distances[found - 1] > distances[wanted - 1]:
                found -= 1
    for place in range(found):
        distances[place] = np.sqrt(distances[place])
    return found


@njit(cache=True)
def _weight(ratio: float, weights: int) -> float:
    if weights == _UNIFORM:
        return 1.0
    # Neighbours that are all as far as the next row out keep equal, positive weights.
    ratio = min(max(ratio, 1e-6), 1 - 1e-6)
    if weights == _TRIANGULAR:
        return 1 - ratio
    if weights == _INVERSE:
        return 1 / ratio
    parabola = 1 - ratio * ratio
    return parabola if weights == _EPANECHNIKOV else parabola * parabola * parabola
