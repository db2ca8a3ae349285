"""A fixed spread of structural time series models (Harvey 1989), in state space form.

A value is a level, a passing AR(1) deviation, seasonal waves and noise. The level moves by a
damped slope, a constant drift (as in the Theta method) and shocks. The models differ in their
dampings and variances, which run from next to nothing to dominant: so among them are a constant
mean, a random walk, and the usual forms of exponential smoothing with or without a season.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from benchzoo.common.arrays import Array

MODELS = 128
HARMONICS = 26
"""A step of the filter costs the square of this. Seasons of up to 53 steps can take any shape."""
LEVEL, SLOPE, DRIFT, PASSING, WAVES = range(5)
"""Places in the state. The waves' coefficients fill the rest."""


class Models(NamedTuple):
    """Variances are multiples of one that is estimated from the series."""

    loadings: Array
    """Season × state: what each part of the state adds to the value."""
    damping: Array
    persistence: Array
    """The share of the slope, and of the passing deviation, that is left after a step."""
    noise: Array
    shocks: Array
    prior: Array
    """State × models: the variance that a step adds, and that before the first value."""
    reach: Array
    """Models × 2 × steps: what a unit of slope, and of passing deviation, adds to a forecast."""
    unforeseen: Array
    """Models × steps: the variance from noise and from shocks after the origin."""


@lru_cache(maxsize=8)
def models(season: int, horizon: int) -> Models:
    # Multiples of irrational numbers cover the nine dimensions evenly, as no grid this small can.
    spots = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23])[:, None] * np.arange(1, MODELS + 1) % 1

    def between(dimension: int, low: float, high: float) -> Array:
        return np.asarray(low * (high / low) ** spots[dimension])

    level, passing = between(0, 1e-3, 10), between(1, 1e-2, 10)
    noise = 1 / (1 + level + passing)
    level, passing, slope = level * noise, passing * noise, between(2, 1e-7, 0.1)
    damping, persistence = 1 - between(3, 0.01, 0.3), 1 - between(4, 0.05, 0.6)

    harmonics = np.repeat(np.arange(1, HARMONICS + 1), 2)[: season - 1]
    angles = 2 * np.pi * np.arange(season)[:, None] * harmonics / season
    waves = np.where(np.arange(len(harmonics)) % 2, np.sin(angles), np.cos(angles))
    # The faster the spectrum falls, the smoother the seasonal pattern is taken to be.
    spectrum = harmonics[:, None] ** (-2.5 * spots[5])
    spectrum = 2 * spectrum / spectrum.sum(axis=0)
    seasonal = spectrum * between(6, 1e-3, 3) / season

    steps = np.ones(horizon)
    trend = np.cumsum(np.cumprod(damping[:, None] * steps, axis=1) / damping[:, None], axis=1)
    fading = np.cumprod(persistence[:, None] * steps, axis=1)
    added = (
        (level + seasonal.sum(axis=0) / 2)[:, None]
        + slope[:, None] * ((trend - 1) / damping[:, None]) ** 2
        + passing[:, None] * (fading / persistence[:, None]) ** 2
    )
    prior = (
        np.full(MODELS, 1e6),
        slope / (1 - damping**2),
        between(7, 3e-4, 1),
        passing / (1 - persistence**2),
        spectrum * between(8, 1e-2, 3e3),
    )
    return Models(
        loadings=np.column_stack([np.tile([1.0, 0.0, 0.0, 1.0], (season, 1)), waves]),
        damping=damping,
        persistence=persistence,
        noise=noise,
        shocks=np.vstack([level, slope, np.zeros(MODELS), passing, seasonal]),
        prior=np.vstack(prior),
        reach=np.stack([trend, fading], axis=1),
        unforeseen=noise[:, None] + np.cumsum(added, axis=1),
    )
