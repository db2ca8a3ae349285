"""Metrics of a count's predicted mean, which is above zero."""

import numpy as np
from scipy.special import kl_div

from benchzoo.common.arrays import Array
from benchzoo.metrics.metric import Metric, error_metric, weighted_mean


def poisson_deviances(y: Array, p: Array) -> Array:
    return 2 * kl_div(y, p[..., 0])


def _deviance(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean(poisson_deviances(y, p), w)


def _zeros(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean(1.0 * (y == 0), w)


def _poisson_zeros(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean(np.exp(-p[..., 0]), w)


POISSON_DEVIANCE = error_metric(
    "poisson_deviance",
    "Poisson deviance",
    _deviance,
    meaning="the mean error of the predicted counts, in which a miss counts more where few were "
    "expected",
)
ZEROS = Metric(
    "zeros", "share of zeros", _zeros, bounds=(0, 1), meaning="among the counts observed"
)
POISSON_ZEROS = Metric(
    "poisson_zeros",
    "Poisson’s share of zeros",
    _poisson_zeros,
    bounds=(0, 1),
    meaning="what Poisson counts with the predicted means would have; more zeros than this mean "
    "that the counts vary more than Poisson’s",
)
