"""Many ridge regressions, each on a few random rows, of which some hold no outlier."""

import itertools
import math

import numpy as np

from benchzoo_models.estimators.base import Array

CELLS_AT_ONCE = 500_000


class Copies:
    """Numbers the copies that weighted rows stand for, to draw from them without making them."""

    def __init__(self, n_rows: int, weights: Array | None) -> None:
        self._weights = weights
        self.count = n_rows if weights is None else max(round(weights.sum()), n_rows)

    def rows(self, copies: Array, rng: np.random.Generator) -> Array:
        """The row of each copy. One that spans several fractional rows draws among them."""
        if self._weights is None:
            return copies
        ends = np.cumsum(self._weights)
        places = copies + (rng.random(copies.shape) if (self._weights % 1).any() else 0.5)
        return np.searchsorted(ends[:-1], places * (ends[-1] / self.count))


def row_subsets(
    shape: tuple[int, ...], oversampling: float, count: int, rng: np.random.Generator
) -> Array:
    """`count` subsets × their rows, or all subsets if there are no more than that.

    A subset has `oversampling` times the rows that a fit needs, but leaves a quarter of them out.
    """
    n_rows, n_columns = shape
    size = max(2, min(round(oversampling * (n_columns + 1)), 3 * n_rows // 4))
    if n_rows <= count and math.comb(n_rows, size) <= count:
        return np.array(list(itertools.combinations(range(n_rows), size)))
    per_shuffle = min(n_rows // size, count)
    shuffles = [
        rng.choice(n_rows, (per_shuffle, size), replace=False)
        for _ in range(math.ceil(count / per_shuffle))
    ]
    return np.concatenate(shuffles)[:count]


def small_fits(Z: Array, y: Array, subsets: Array, penalty: float) -> tuple[Array, Array]:
    """The subsets × columns coefficients and the intercepts; `penalty` is per row."""
    n_batches = math.ceil(subsets.size * Z.shape[1] / CELLS_AT_ONCE)
    batches = np.array_split(subsets, min(n_batches, len(subsets)))
    coefs, intercepts = zip(*(_batch(Z[rows], y[rows], penalty) for rows in batches), strict=True)
    return np.concatenate(coefs), np.concatenate(intercepts)


def _batch(Z: Array, y: Array, penalty: float) -> tuple[Array, Array]:
    _, size, n_columns = Z.shape
    centres, levels = np.full((1, size), 1 / size) @ Z, y.mean(axis=1)
    Z -= centres
    Zt, target = Z.transpose(0, 2, 1), (y - levels[:, None])[..., None]
    ridge = size * penalty * np.eye(min(size, n_columns))
    if n_columns > size:
        coefs = Zt @ np.linalg.solve(Z @ Zt + ridge, target)
    else:
        coefs = np.linalg.solve(Zt @ Z + ridge, Zt @ target)
    return coefs[..., 0], levels - (centres @ coefs)[:, 0, 0]
