"""A spread that outliers do not move."""

from numbers import Real

import numpy as np

from benchzoo_models.estimators.base import Array

POSITIVE = (Real, 1e-12, np.inf)
"""The limits of a penalty that must keep collinear columns solvable."""
SD_PER_MEDIAN = 1.4826
"""A normal variable's standard deviation over its median absolute value."""


def robust_sd(residuals: Array) -> float:
    """From the median size of the residuals that are not exactly 0, as ties leave them."""
    sizes = np.abs(residuals[residuals != 0])
    return SD_PER_MEDIAN * float(np.median(sizes)) if len(sizes) else 1.0
