"""Each row's log probability of its count, with two derivatives in the row's scores.

The first score is the log of the mean. An estimated dispersion adds a second, its `spread`:
1 / theta = sinh(spread)² + 1e-8. Poisson counts then have a regular maximum at a spread of 0,
where the log of theta would run to infinity.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, expit, gammaln, log_expit, zeta

from benchzoo_models.estimators.base import Array

_LEAST_DISPERSION = 1e-8
_WIDEST = 100.0
"""Of a score. Only a step that the line search refuses, or a separated row, goes further."""


class Density(NamedTuple):
    log: Array
    """Without the term −log y!."""
    first: Array
    """Scores × rows."""
    second: Array
    """Scores × scores × rows."""


def theta_at(spread: float) -> float:
    return float(1 / (np.sinh(min(abs(spread), _WIDEST / 4)) ** 2 + _LEAST_DISPERSION))


class NegativeBinomial:
    """Variance mean + mean² / theta. An infinite theta is the Poisson, and None is estimated."""

    def __init__(self, y: Array, theta: float | None) -> None:
        self.y, self.theta = y, theta
        if theta is None:
            # Gamma functions are slow, and counts have few distinct values.
            self._distinct, self._places = np.unique(y, return_inverse=True)

    def __call__(self, scores: Array, *spreads: Array) -> Density:
        spread = float(spreads[0][0]) if spreads else 0.0
        y, theta = self.y, self.theta or theta_at(spread)
        scores = np.clip(scores, -_WIDEST, _WIDEST)
        means = np.exp(scores)
        if theta == np.inf:
            return Density(y * scores - means, (y - means)[None], -means[None, None])
        excess = means / theta
        shrink, logs, sizes = 1 / (1 + excess), np.log1p(excess), y + theta
        share = excess * shrink
        log, slope, bend = y * scores - sizes * logs, (y - means) * shrink, -sizes * share * shrink
        if self.theta:
            return Density(log, slope[None], bend[None, None])
        gammas = _gamma_terms(self._distinct, theta).take(self._places, axis=1)
        # Derivatives in −log theta, and then that one's own in the spread.
        logs *= theta
        first = gammas[1] + logs - sizes * share
        second = gammas[2] - logs + 2 * theta * share + bend
        spread = min(max(spread, -_WIDEST / 4), _WIDEST / 4)
        rise = theta * np.sinh(2 * spread)
        cross = -rise * slope * share
        second = second * rise**2 + first * (2 * theta * np.cosh(2 * spread) - rise**2)
        return Density(
            log + gammas[0],
            np.array([slope, rise * first]),
            np.array([[bend, cross], [cross, second]]),
        )


def _gamma_terms(y: Array, theta: float) -> Array:
    """log Γ(y + theta) − log Γ(theta) − y log theta, and two derivatives in −log theta."""
    top = y + theta
    if theta < 1e3:
        log = gammaln(top) - gammaln(theta) - y * np.log(theta)
        first, second = digamma(top) - digamma(theta), zeta(2, top) - zeta(2, theta)
    else:
        # Stirling's series, as the differences above lose their digits near the Poisson.
        growth, falls = np.log1p(y / theta), -y / (theta * top)
        squares, cubes = falls * (1 / top + 1 / theta), top**-3 - theta**-3
        log = (top - 0.5) * growth - y + falls / 12
        first, second = growth - falls / 2 - squares / 12, falls + squares / 2 + cubes / 6
    return np.array([log, y - theta * first, theta * first + theta**2 * second])


def truncated(count: Density, zero: Density) -> Density:
    """Given that the count is not zero, whose own density is `zero`."""
    positive = -np.expm1(zero.log)
    odds = np.exp(zero.log) / positive
    pulls = odds * zero.first
    second = count.second + odds * zero.second + pulls * (zero.first / positive)[:, None]
    return Density(count.log - np.log(positive), count.first + pulls, second)


def bernoulli(happened: Array, logits: Array) -> Density:
    signs = np.where(happened, 1.0, -1.0)
    missed = expit(-signs * logits)
    second = missed * (missed - 1)
    return Density(log_expit(signs * logits), (signs * missed)[None], second[None, None])


def inflated(count: Density, is_zero: Array, logits: Array) -> Density:
    """Mixed with certain zeros, the logit of whose share becomes the last score."""
    counted = bernoulli(np.zeros_like(is_zero), logits)
    # The posterior probability that a row is one of the certain zeros.
    odds = np.where(is_zero, logits - count.log, -np.inf)
    certain, rest = expit(odds), expit(-odds)
    contrast = np.vstack([-count.first, np.ones(len(odds))])
    second = certain * rest * contrast * contrast[:, None]
    second[:-1, :-1] += rest * count.second
    second[-1, -1] += counted.second[0, 0]
    log = counted.log + np.where(is_zero, np.logaddexp(logits, count.log), count.log)
    return Density(log, np.vstack([rest * count.first, certain + counted.first]), second)
