"""Class summaries and changes of coordinates that survive singular covariances."""

import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale, indicators
from benchzoo_models.estimators.memo import shared
from benchzoo_models.estimators.solvers.spectrum import principal_axes


def class_means(X: Array, codes: Array) -> Array:
    return indicators(codes).T @ X / np.bincount(codes)[:, None]


def log_priors(codes: Array) -> Array:
    return np.log(np.bincount(codes) / len(codes))


def spanned_axes(centred: Array) -> tuple[Array, Array]:
    """The orthonormal axes (columns × rank) along which rows vary, and their sums of squares."""
    variances, axes = principal_axes(centred.T)
    return axes.T, variances * len(centred)


@shared
def sphering(X: Array) -> tuple[Array, Array]:
    """The centre, and a map to uncorrelated coordinates of variance 1 without redundant ones."""
    centre, scale = centre_and_scale(X)
    axes, squares = spanned_axes((X - centre) / scale)
    return centre, axes / scale[:, None] * np.sqrt(len(X) / squares)
