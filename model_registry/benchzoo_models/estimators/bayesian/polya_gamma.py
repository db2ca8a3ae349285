"""Pólya-Gamma draws, given which a logistic likelihood is Gaussian.

Polson, Scott and Windle (2013). Bayesian inference for logistic models using Pólya-Gamma latent
variables. Journal of the American Statistical Association 108, 1339–1349.
"""

import math

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array

JOINT = 0.64
"""Where the proposal changes from an inverse Gaussian to an exponential."""
_TERMS = 6


def polya_gamma_sums(logits: Array, counts: Array, rng: np.random.Generator) -> Array:
    """One PG(count, logit) draw per logit, in a time that does not depend on the counts.

    It is an infinite weighted sum of gamma variables. Six are drawn, and one more has the mean and
    variance of all the rest, so the draw's mean and variance are exact.
    """
    # Below this the variance is lost in rounding, and the distribution no longer changes.
    z = np.maximum(np.abs(logits), 1e-2)
    shares = 1 / (2 * (np.pi * (np.arange(_TERMS)[:, None] + 0.5)) ** 2 + z * z / 2)
    tanh = np.tanh(z / 2)
    mean = tanh / (2 * z) - shares.sum(axis=0)
    variance = (2 * tanh - z * (1 - tanh**2)) / (4 * z**3) - (shares**2).sum(axis=0)
    draws = (shares * rng.standard_gamma(counts, shares.shape)).sum(axis=0)
    draws += rng.gamma(counts * mean**2 / variance, variance / mean)
    # A tiny count's draw can underflow to 0, and it will be a divisor.
    return np.maximum(draws, 1e-6 * counts * mean)


@njit(cache=True)
def polya_gamma(logits: Array, rng: np.random.Generator) -> Array:
    """One exact PG(1, logit) draw per logit, by rejection against an alternating series."""
    draws = np.empty(len(logits))
    for i in range(len(logits)):
        z = abs(logits[i]) / 2
        rate = math.pi**2 / 8 + z * z / 2
        # The left piece is proposed from an envelope whose mass needs no normal integral: the
        # Lévy density cut at the joint for a small z, the whole inverse Gaussian otherwise.
        is_small = z < 1 / JOINT
        left = 2 * math.erfc(1 / math.sqrt(2 * JOINT)) if is_small else 2 * math.exp(-z)
        right = math.pi / (2 * rate) * math.exp(-rate * JOINT)
        while True:
            if rng.random() * (left + right) < right:
                x = JOINT + rng.standard_exponential() / rate
            elif is_small:
                x = _cut_levy(rng)
                if rng.standard_exponential() < z * z * x / 2:
                    continue
            else:
                x = _inverse_gaussian(1 / z, rng)
                if x > JOINT:
                    continue
            if _under_series(x, rng.random()):
                break
        draws[i] = x / 4
    return draws


@njit(cache=True)
def _cut_levy(rng: np.random.Generator) -> float:
    while True:
        excess = rng.standard_exponential()
        if excess * excess * JOINT <= 2 * rng.standard_exponential():
            return JOINT / (1 + JOINT * excess) ** 2


@njit(cache=True)
def _inverse_gaussian(mean: float, rng: np.random.Generator) -> float:
    half = mean * rng.standard_normal() ** 2 / 2
    ratio = 1 + half + math.sqrt(half * (half + 2))
    return mean / ratio if rng.random() * (1 + ratio) <= ratio else mean * ratio


@njit(cache=True)
def _under_series(x: float, uniform: float) -> bool:
    """Whether `uniform` lies under the density, as a share of the series' first term."""
    if uniform < 0.99:  # The second term is never over 0.6% of the first.
        return True
    decay = 2 / x if x <= JOINT else math.pi**2 * x / 2
    bound, n = 1.0, 0
    while True:
        n += 1
        term = (2 * n + 1) * math.exp(-decay * n * (n + 1))
        bound += -term if n % 2 else term
        if (uniform <= bound) == (n % 2 == 1):
            return uniform <= bound
