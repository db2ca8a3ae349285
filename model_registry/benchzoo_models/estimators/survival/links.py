"""The distributions of z in parametric survival models, named for what z is the scale of."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, expit, log_ndtr, ndtr

from benchzoo_models.estimators.base import Array

Terms = tuple[Array, Array, Array]


class Link(NamedTuple):
    survival: Callable[[Array], Array]
    terms: Callable[[Array, Array], Terms]
    """From z and the events: each row's log density or log survival up to a constant, its
    derivative, and minus its second derivative."""


def _hazard(z: Array) -> Array:
    # Only a step that the line search will refuse, or a curve at 0, reaches the bound.
    return np.exp(np.minimum(z, 100))


def _extreme_value(z: Array, event: Array) -> Terms:
    hazard = _hazard(z)
    return event * z - hazard, event - hazard, hazard


def _logistic(z: Array, event: Array) -> Terms:
    share, power = expit(z), 1 + event
    values = event * z - power * np.logaddexp(0, z)
    return values, event - power * share, power * share * (1 - share)


def _normal(z: Array, event: Array) -> Terms:
    values, pulls, curvatures, late = -z * z / 2, -z, np.ones(len(z)), z[~event]
    hazard = np.sqrt(2 / np.pi) / erfcx(late / np.sqrt(2))
    values[~event], pulls[~event] = log_ndtr(-late), -hazard
    curvatures[~event] = np.clip(hazard * (hazard - late), 0, 1)
    return values, pulls, curvatures


LINKS = {
    "hazard": Link(lambda z: np.exp(-_hazard(z)), _extreme_value),
    "odds": Link(lambda z: expit(-z), _logistic),
    "normal": Link(lambda z: ndtr(-z), _normal),
}
