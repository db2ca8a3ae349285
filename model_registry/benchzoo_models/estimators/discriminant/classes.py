"""Class summaries and changes of coordinates that survive singular covariances."""

import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale, indicators, two_valued
from benchzoo_models.estimators.case_weights import total_weight, weighted
from benchzoo_models.estimators.memo import shared
from benchzoo_models.estimators.solvers.spectrum import principal_axes

_RARE_PER_CLASS = 10


def class_means(X: Array, codes: Array, weights: Array | None = None) -> Array:
    return weighted(indicators(codes).T, weights) @ X / np.bincount(codes, weights)[:, None]


def log_priors(codes: Array, weights: Array | None = None) -> Array:
    return np.log(np.bincount(codes, weights) / total_weight(codes, weights))


def rounding_spread(X: Array, n_classes: int, weights: Array | None = None) -> Array:
    """Rows whose cross-products are a variance to add to each rare two-valued column.

    To a normal density, the few rows of a rare level are far outliers, and that level alone decides
    their class. So the column is read as a rounded number, which adds a twelfth of its step².
    """
    highs = weighted((X.min(axis=0) < X).T, weights).sum(axis=1)
    lows = total_weight(X, weights) - highs
    rare = two_valued(X) & (np.minimum(highs, lows) < _RARE_PER_CLASS * n_classes)
    spread = np.zeros((np.count_nonzero(rare), X.shape[1]))
    spread[:, rare] = np.diag(np.ptp(X[:, rare], axis=0) / np.sqrt(12))
    return spread


def spanned_axes(centred: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """The orthonormal axes (columns × rank) along which rows vary, and their sums of squares."""
    variances, axes = principal_axes(centred.T, weights)
    return axes.T, variances * total_weight(centred, weights)


@shared
def sphering(X: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """The centre, and a map to uncorrelated coordinates of variance 1 without redundant ones."""
    centre, scale = centre_and_scale(X, weights)
    axes, squares = spanned_axes((X - centre) / scale, weights)
    return centre, axes / scale[:, None] * np.sqrt(total_weight(X, weights) / squares)
