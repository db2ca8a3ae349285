"""A spread that outliers do not move."""

from numbers import Real

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import quantile, weights_of

POSITIVE = (Real, 1e-12, np.inf)
"""The limits of a penalty that must keep collinear columns solvable."""
SD_PER_MEDIAN = 1.4826
"""A normal variable's standard deviation over its median absolute value."""


def robust_sd(residuals: Array, weights: Array | None = None) -> float:
    """From the median size of the residuals that are not exactly 0, as ties leave them."""
    missed = residuals != 0
    if not missed.any():
        return 1.0
    return SD_PER_MEDIAN * quantile(np.abs(residuals[missed]), 0.5, weights_of(missed, weights))
