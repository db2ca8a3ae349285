"""Principal axes, from the smaller of a table's two cross-product matrices."""

import numpy as np

from benchzoo_models.estimators import memo
from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import rooted


@memo.shared
def principal_axes(columns: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Variances, largest first, and unit axes (axes × columns) of centred columns × rows.

    Axes whose variance is lost in rounding are left out.
    """
    columns = rooted(columns, weights)
    n_columns, n_rows = columns.shape
    wide = n_columns > n_rows
    squares, vectors = np.linalg.eigh(columns.T @ columns if wide else columns @ columns.T)
    kept = np.flatnonzero(squares > 1e-13 * squares.max(initial=0))[::-1]
    squares, axes = squares[kept], vectors.T[kept]
    if wide:
        axes = axes @ columns.T / np.sqrt(squares)[:, None]
    return squares / n_rows, axes


def from_axes(path: Array, axes: Array) -> Array:
    """Coefficients on the columns from coefficients on the axes; the intercept stays last."""
    slopes = np.tensordot(path[..., :-1], axes, axes=1)
    return np.concatenate([slopes, path[..., -1:]], axis=-1)
