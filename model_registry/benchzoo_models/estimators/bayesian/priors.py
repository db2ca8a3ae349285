"""Priors that are Gaussian once each coefficient's variance is known.

Variances and coefficients are in units of the noise's standard deviation, on standardised columns.
Each prior has a finite variance: otherwise classes that separate would leave no posterior mean.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array


class Prior(NamedTuple):
    variances: Callable[[Array, Array, Array, np.random.Generator], Array]
    """Draws them, given coefficients, a design and a target with unit noise."""
    is_sparse: bool
    """Whether a variance can be 0, which leaves its column out."""


def _laplace(coef: Array, design: Array, target: Array, rng: np.random.Generator) -> Array:
    """Park and Casella's lasso prior. Its rate is gamma with shape 3 and mean 10 √columns."""
    sizes = np.abs(coef)
    rate = rng.gamma(len(coef) + 3) / (sizes.sum() + 0.3 / math.sqrt(len(coef)))
    # The floor keeps the inverse Gaussian's mean within what its sampler can resolve.
    return 1 / (rate**2 * rng.wald(1 / np.maximum(rate * sizes, 1e-6), 1.0))


def _spike_and_slab(coef: Array, design: Array, target: Array, rng: np.random.Generator) -> Array:
    """Exactly 0 or Gaussian. The slab's share is uniform, its variance inverse gamma(2, 0.2)."""
    n_in = int(np.count_nonzero(coef))
    slab = (0.2 + coef @ coef / 2) / rng.gamma(2 + n_in / 2)
    thresholds, noise = rng.logistic(size=len(coef)), rng.standard_normal(len(coef))
    columns = np.ascontiguousarray(design.T)
    return slab * _scan(columns, target - design @ coef, coef, n_in, slab, thresholds, noise)


@njit(cache=True, fastmath=True)
def _scan(
    columns: Array,
    residuals: Array,
    coef: Array,
    n_in: int,
    slab: float,
    thresholds: Array,
    noise: Array,
) -> Array:
    """Redraw each column's inclusion and coefficient in turn; return 1 where it is included."""
    n_columns, n_rows = columns.shape
    included = np.zeros(n_columns)
    for j in range(n_columns):
        norm, pull = 0.0, 0.0
        for i in range(n_rows):
            norm += columns[j, i] * columns[j, i]
            pull += columns[j, i] * residuals[i]
        pull += norm * coef[j]
        precision = norm + 1 / slab
        n_in -= coef[j] != 0
        # With the slab's share integrated out, the prior odds follow from the other columns.
        prior_odds = (n_in + 1) / (n_columns - n_in)
        log_odds = (math.log(prior_odds**2 / (slab * precision)) + pull * pull / precision) / 2
        drawn = 0.0
        if log_odds > thresholds[j]:
            drawn = pull / precision + noise[j] / math.sqrt(precision)
            included[j] = 1.0
            n_in += 1
        change = drawn - coef[j]
        if change != 0:
            for i in range(n_rows):
                residuals[i] -= change * columns[j, i]
    return included


LAPLACE = Prior(_laplace, is_sparse=False)
SPIKE_AND_SLAB = Prior(_spike_and_slab, is_sparse=True)
