"""Samples of rows, as the weights that the grower takes."""

import numpy as np

from benchzoo_models.estimators.base import Array


def count_for(share: float, total: int) -> int:
    return min(total, max(1, round(share * total)))


def bootstrap(n_rows: int, rng: np.random.Generator) -> Array:
    return np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows).astype(np.float64)


def subsample(n_rows: int, share: float, rng: np.random.Generator) -> Array:
    """1 for a share of the rows, drawn without replacement."""
    keys, last = rng.random(n_rows), count_for(share, n_rows) - 1
    return (keys <= np.partition(keys, last)[last]).astype(np.float64)
