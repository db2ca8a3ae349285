"""A statistical forecast from every origin of a series: an average of structural models.

Each model (Harvey 1989) is a level, a damped slope, a passing AR(1) deviation, a seasonal pattern
and noise, with fixed variance ratios. Nothing is fitted: one Kalman filter for each model runs
through the series, and at each origin the models count by how well they have predicted so far.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numba import njit

from benchzoo.common.arrays import Array
from benchzoo_models.caches import ensure_numba_cache

ensure_numba_cache(Path(__file__).parent)

MODELS, HARMONICS = 96, 26
LEVEL, SLOPE, PASSING, WAVES = 0, 1, 2, 3
TEMPER, MEMORY, FREEDOM = 0.5, 0.98, 6.0


def smoothed(values: Array, season: int, horizon: int, origins: Array) -> tuple[Array, Array]:
    """Forecasts of `values[origin + step]` and their standard errors, as origins × steps."""
    values = np.array(values[: origins[-1] + 1 if len(origins) else 0], float)
    forecasts, errors = _filter(values, horizon, *_models(season))
    return forecasts[origins], errors[origins]


@cache
def _models(season: int) -> tuple[Array, Array, Array, Array, Array]:
    u = (np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23])[:, None] * np.arange(1, MODELS + 1)) % 1
    k = np.repeat(np.arange(1, HARMONICS + 1), 2)[: season - 1]
    angles = 2 * np.pi * np.arange(season)[:, None] * k / season
    waves = np.where(np.arange(len(k)) % 2, np.sin(angles), np.cos(angles))
    loadings = np.column_stack([np.tile([1.0, 0.0, 1.0], (season, 1)), waves])
    level, passing = 10 ** (4 * u[0] - 3), 10 ** (3 * u[1] - 2)
    total = 1 + level + passing
    slope, rho = total * 10 ** (5 * u[2] - 7), 0.4 + 0.55 * u[3]
    spectrum = k[:, None] ** (-2 * u[4])
    spectrum = 2 * spectrum / spectrum.sum(axis=0) * total
    decay = np.array([np.ones(MODELS), 1 - 10 ** (-0.8 - 2 * u[5]), rho])
    shocks = np.vstack([level, slope, passing, spectrum * 10 ** (3 * u[6] - 3.5) / season])
    start = np.vstack(
        [1e6 * total, 0.03 * total, passing / (1 - rho**2), spectrum * 10 ** (4 * u[7] - 2)]
    )
    return loadings, decay, shocks / total, start / total, 1 / total


@njit(cache=True, error_model="numpy")
def _filter(values, horizon, loadings, decay, shocks, start, noise):  # type: ignore[no-untyped-def]
    n, (season, size), count = len(values), loadings.shape, len(noise)
    forecasts, errors = np.full((n, horizon), np.nan), np.full((n, horizon), np.nan)
    state, cov = np.zeros((2, size, count)), np.zeros((size, size, count))
    score, squares, gain = np.zeros((2, count)), np.zeros((2, count)), np.zeros((size, count))
    seen, scales, first, freedom = 0, 2, 0.0, 0.0
    for t in range(n):
        y, z = values[t], loadings[t % season]
        if seen:
            for m in range(count):
                for s in range(2):
                    state[s, 0, m] += state[s, 1, m]
                    state[s, 1, m] *= decay[1, m]
                    state[s, 2, m] *= decay[2, m]
                for j in range(size):
                    cov[0, j, m] += cov[1, j, m]
                    cov[1, j, m] *= decay[1, m]
                    cov[2, j, m] *= decay[2, m]
                for j in range(size):
                    cov[j, 0, m] += cov[j, 1, m]
                    cov[j, 1, m] *= decay[1, m]
                    cov[j, 2, m] *= decay[2, m]
                    cov[j, j, m] += shocks[j, m]
        if np.isfinite(y):
            if y <= 0:
                scales = 1
            if not seen:
                first = y
                for j in range(size):
                    for m in range(count):
                        cov[j, j, m] = start[j, m]
            spread = noise.copy()
            for i in range(size):
                gain[i] = 0.0
                for j in range(size):
                    for m in range(count):
                        gain[i, m] += cov[i, j, m] * z[j]
                for m in range(count):
                    spread[m] += gain[i, m] * z[i]
            for s in range(scales):
                for m in range(count):
                    miss = np.log(y / first) if s else y - first
                    for j in range(size):
                        miss -= state[s, j, m] * z[j]
                    if squares[s, m] > 0:
                        v = spread[m] * squares[s, m] / freedom
                        score[s, m] -= np.log(v) / 2 + (np.log(y) if s else 0.0)
                        score[s, m] -= (FREEDOM + 1) / 2 * np.log1p(miss**2 / v / FREEDOM)
                    squares[s, m] = MEMORY * squares[s, m] + miss**2 / spread[m]
                    for j in range(size):
                        state[s, j, m] += gain[j, m] * miss / spread[m]
            for i in range(size):
                for j in range(size):
                    for m in range(count):
                        cov[i, j, m] -= gain[i, m] * gain[j, m] / spread[m]
            freedom = MEMORY * freedom + 1
            seen += 1
        if not seen:
            continue
        top, total = score[:scales].max(), 0.0
        forecasts[t], errors[t] = 0.0, 0.0
        for s in range(scales):
            for m in range(count):
                w = np.exp(TEMPER * (score[s, m] - top))
                if w < 0.01:
                    continue
                total += w
                level, slope, passing = state[s, 0, m], state[s, 1, m], state[s, 2, m]
                for h in range(horizon):
                    level, slope, passing = level + slope, slope * decay[1, m], passing * decay[2, m]
                    f = level + passing
                    for j in range(WAVES, size):
                        f += state[s, j, m] * loadings[(t + h + 1) % season, j]
                    f = first * np.exp(min(f, 50.0)) if s else first + f
                    v = squares[s, m] / freedom * (1 + h * shocks[0, m])
                    forecasts[t, h] += w * f
                    errors[t, h] += w * np.sqrt(v) * (f if s else 1.0)
        for h in range(horizon):
            forecasts[t, h] /= total
            errors[t, h] = errors[t, h] / total or abs(first) or 1.0
    return forecasts, errors
