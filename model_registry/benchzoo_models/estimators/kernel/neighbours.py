"""Nearest neighbours, plain or weighted by distance, for many values of k at once."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist

from benchzoo_models.estimators.base import Array, Classifier, Regressor, Weighted, indicators
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.kernels import Scaling, row_blocks, squared_distances

WEIGHTS = ("uniform", "triangular", "epanechnikov", "triweight", "inverse")
_UNIFORM, _TRIANGULAR, _EPANECHNIKOV, _TRIWEIGHT, _INVERSE = range(len(WEIGHTS))
_SLACK = 1e-7
"""For the rounding in a sum of case weights."""


class _Neighbours:
    def __init__(self, n_neighbors: int = 5, weights: str = "uniform", p: int = 2) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.p = p

    def _remember(self, X: Array, targets: Array, sizes: Array | None) -> None:
        if self.weights not in WEIGHTS or self.p not in (1, 2) or self.n_neighbors < 1:
            raise ValueError(f"weights must be one of {WEIGHTS}, p 1 or 2, and n_neighbors ≥ 1")
        self.scaling_, self.sizes_ = Scaling.of(X, weights=sizes), or_ones(sizes, len(X))
        self.rows_ = self.scaling_(X)
        self.targets_ = np.ascontiguousarray(targets)

    def _averages(self, X: Array, counts: Sequence[int]) -> Array:
        """Counts × rows × targets."""
        Z, wanted = self.scaling_(X), np.array(counts, dtype=np.float64)
        kernel, parts = WEIGHTS.index(self.weights), []
        for rows in row_blocks(len(Z), len(self.rows_)):
            if self.p == 2:
                squares = squared_distances(Z[rows], self.rows_)
            else:
                squares = cdist(Z[rows], self.rows_, "cityblock") ** 2
            parts.append(_local_means(squares, self.targets_, self.sizes_, wanted, kernel))
        return np.concatenate(parts, axis=1)


class NeighboursRegressor(_Neighbours, Weighted, Regressor):
    """The mean target of the `n_neighbors` nearest rows, by Minkowski distance with `p` 1 or 2.

    Rows as far away as the last neighbour all count, so the order of the rows does not matter.
    `weights` other than "uniform" ("triangular", "epanechnikov", "triweight", "inverse") are
    kernels of the distance over that of the next row out (Hechenbichler and Schliep 2004).
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._remember(X, y[:, None], weights)

    def _predict(self, X: Array) -> Array:
        return self._averages(X, [self.n_neighbors])[0, :, 0]

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions for each value of `n_neighbors`."""
        self._fit(X, y, sample_weight)
        return self._averages(X_new, values)[:, :, 0]


class NeighboursClassifier(_Neighbours, Weighted, Classifier):
    """Class shares among the nearest rows. The parameters are `NeighboursRegressor`'s."""

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._remember(X, indicators(y), weights)

    def _predict_proba(self, X: Array) -> Array:
        return self._averages(X, [self.n_neighbors])[0]

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for each value of `n_neighbors`."""
        self._fit(X, y, sample_weight)
        return self._averages(X_new, values)


@njit(cache=True)
def _local_means(squares: Array, targets: Array, sizes: Array, counts: Array, kernel: int) -> Array:
    n_new, n_rows = squares.shape
    means = np.zeros((len(counts), n_new, targets.shape[1]))
    distances, order = np.empty(n_rows), np.empty(n_rows, np.int64)
    wanted = 0.0
    for count in counts:
        wanted = max(wanted, count + 1 - _SLACK)
    for i in range(n_new):
        found = _nearest(squares[i], sizes, wanted, distances, order)
        for v, count in enumerate(counts):
            last, held = 0, sizes[order[0]]
            while held < count - _SLACK and last + 1 < found:
                last += 1
                held += sizes[order[last]]
            beyond = last if held > count + _SLACK else min(last + 1, found - 1)
            reach, total = distances[beyond] + 1e-12, 0.0
            for j in range(found):
                if distances[j] > distances[last]:
                    break
                weight = sizes[order[j]] * _weight(distances[j] / reach, kernel)
                total += weight
                for c in range(targets.shape[1]):
                    means[v, i, c] += weight * targets[order[j], c]
            for c in range(targets.shape[1]):
                means[v, i, c] /= total
    return means


@njit(cache=True)
def _nearest(squares: Array, sizes: Array, wanted: float, distances: Array, order: Array) -> int:
    """Sort the nearest rows that weigh `wanted`, and any tied with the last, into the buffers."""
    found, limit = 0, np.inf
    needed, held = 0, 0.0  # The first `needed` rows weigh `held`.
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
        if held < wanted or place < needed:
            needed, held = needed + 1, held + sizes[row]
        if held >= wanted:
            while held - sizes[order[needed - 1]] >= wanted:
                needed, held = needed - 1, held - sizes[order[needed - 1]]
            limit = distances[needed - 1] + 2.0**-36
            while distances[found - 1] > distances[needed - 1]:
                found -= 1
    for place in range(found):
        distances[place] = np.sqrt(distances[place])
    return found


@njit(cache=True)
def _weight(ratio: float, kernel: int) -> float:
    if kernel == _UNIFORM:
        return 1.0
    # Neighbours that are all as far as the next row out keep equal, positive weights.
    ratio = min(max(ratio, 1e-6), 1 - 1e-6)
    if kernel == _TRIANGULAR:
        return 1 - ratio
    if kernel == _INVERSE:
        return 1 / ratio
    parabola = 1 - ratio * ratio
    return parabola if kernel == _EPANECHNIKOV else parabola * parabola * parabola
