"""Class summaries and changes of coordinates that survive singular covariances."""

import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale, indicators
from benchzoo_models.estimators.memo import shared

# Variances below this share of the largest are rounding error.
NEGLIGIBLE = 1e-13


def class_means(X: Array, codes: Array) -> Array:
    return indicators(codes).T @ X / np.bincount(codes)[:, None]


def log_priors(codes: Array) -> Array:
    return np.log(np.bincount(codes) / len(codes))


def spanned_axes(centred: Array) -> tuple[Array, Array]:
    """The orthonormal axes (columns × rank) along which rows vary, and their sums of squares."""
    wide = centred.shape[1] > len(centred)
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = squares > NEGLIGIBLE * squares.max(initial=0)
    squares, vectors = squares[kept], vectors[:, kept]
    return centred.T @ vectors / np.sqrt(squares) if wide else vectors, squares


@shared
def sphering(X: Array) -> tuple[Array, Array]:
    """The centre, and a map to uncorrelated coordinates of variance 1 without redundant ones."""
    centre, scale = centre_and_scale(X)
    axes, squares = spanned_axes((X - centre) / scale)
    return centre, axes / scale[:, None] * np.sqrt(len(X) / squares)
