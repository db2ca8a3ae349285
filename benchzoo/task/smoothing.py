"""A statistical forecast from every origin of a series: an average of structural models.

Nothing is fitted. A Kalman filter for each model runs through the series once, on the values and,
while all are positive, on their logarithms. At each origin the models count by how well they have
predicted so far, so no forecast can depend on anything after its origin.
"""

from pathlib import Path

import numpy as np
from numba import njit

from benchzoo.common.arrays import Array
from benchzoo.task.structural import DRIFT, LEVEL, PASSING, SLOPE, WAVES, Models, models
from benchzoo_models.caches import ensure_numba_cache

ensure_numba_cache(Path(__file__).parent)

TEMPER = 0.4
"""The likelihood's power in the weights. At 1, the best model one step ahead takes too much."""
SCORE_MEMORY, VARIANCE_MEMORY = 0.995, 0.95
"""How much of the past each new value leaves."""
FREEDOM = 6.0
"""Of the t distribution that scores the errors."""
OUTLIER, SHIFT = 3.0, 3
"""An error is cut at this many standard errors; so many in a row on one side move the level."""
NEGLIGIBLE = 1e-3
"""As a share of the greatest weight."""
LEAST_VARIANCE = 1e-24


def smoothed(values: Array, season: int, horizon: int, origins: Array) -> tuple[Array, Array]:
    """Forecasts of `values[origin + step]` and their standard errors, as origins × steps.

    `values` are evenly spaced, with NaN for gaps, and `origins` are rising positions. A row is NaN
    if no value is known by its origin. Until the series has varied, its size stands in for its
    spread.
    """
    values, (origins, rows) = np.asarray(values, float), np.unique(origins, return_inverse=True)
    found = np.full((2, len(origins), horizon), np.nan)
    known = np.flatnonzero(np.isfinite(values))
    if len(known) and len(origins) and origins[-1] >= known[0]:
        values, origins = values[known[0] :], origins.astype(np.int64) - known[0]
        # The first size but zero: before it is known, there are only zeros to divide by it.
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        unit, asked = sizes[0] if len(sizes) else 1.0, origins >= 0
        steps = np.full(origins[-1] + 1, np.nan)
        steps[: len(values)] = values[: len(steps)] / unit
        changes, errors = _filter(steps, origins[asked], models(int(season), int(horizon)))
        guesses = (abs(values[0]) or 1.0) * np.sqrt(np.arange(1, horizon + 1)) / 10
        found[0, asked] = values[0] + unit * changes
        found[1, asked] = np.where(errors > 0, unit * errors, guesses)
    return found[0, rows], found[1, rows]


@njit(cache=True, error_model="numpy")
def _filter(values: Array, origins: Array, bank: Models) -> tuple[Array, Array]:
    """Forecasts less the first value, and standard errors, which are 0 until the series varies.

    Arrays are scales (plain, log) × state × models. The scales share their covariance matrices.
    """
    (season, size), count = bank.loadings.shape, len(bank.noise)
    shape = len(origins), bank.unforeseen.shape[1]
    forecasts, errors = np.zeros(shape), np.zeros(shape)
    state, cov = np.zeros((2, size, count)), np.zeros((size, size, count))
    score, variance, runs = np.zeros((2, count)), np.zeros((2, count)), np.zeros((2, count))
    gain, spread, miss = np.zeros((size, count)), np.zeros(count), np.zeros(count)
    for j in range(size):
        for m in range(count):
            cov[j, j, m] = bank.prior[j, m]
    scales, row, seen, freedom, highest, varied = 2, 0, 0, 0.0, 0.0, False
    for t in range(len(values)):
        y, loadings = values[t], bank.loadings[t % season]
        if np.isfinite(y):
            scales, highest = scales if y > 0 else 1, max(highest, y)
            _narrow(cov, loadings, bank.noise, gain, spread)
            for s in range(scales):
                x = np.log(y) if s else y - values[0]
                for m in range(count):
                    miss[m] = x
                for j in range(size):
                    for m in range(count):
                        miss[m] -= state[s, j, m] * loadings[j]
                for m in range(count):
                    error = whole = miss[m] / spread[m]
                    if varied:
                        sd = np.sqrt(variance[s, m])
                        # A density of log y is one of y after division by y.
                        density = _log_density(error / sd, sd * spread[m], freedom) - s * x
                        score[s, m] = SCORE_MEMORY * score[s, m] + density
                        limit = OUTLIER * sd * (1 + 8 / freedom) if seen > season + 3 else np.inf
                        error = min(max(whole, -limit), limit)
                        side = np.sign(whole - error)
                        runs[s, m] = runs[s, m] + side if runs[s, m] * side > 0 else side
                        if abs(runs[s, m]) >= SHIFT:
                            state[s, LEVEL, m] += miss[m]
                            error = 0.0
                        whole = min(abs(whole), 2 * limit)
                    variance[s, m] += (whole**2 - variance[s, m]) / (VARIANCE_MEMORY * freedom + 1)
                    variance[s, m], miss[m] = max(variance[s, m], LEAST_VARIANCE), error
                for j in range(size):
                    for m in range(count):
                        state[s, j, m] += gain[j, m] * miss[m]
            # The first value only places the level.
            freedom = VARIANCE_MEMORY * freedom + 1 if seen else 0.0
            seen, varied = seen + 1, varied or y != values[0]
        if t == origins[row]:
            if varied:
                _average(
                    state, cov, score[:scales], variance, bank, t, highest, values[0],
                    forecasts[row], errors[row],
                )  # fmt: skip
            row += 1
        _advance(state, cov, bank)
    return forecasts, errors


@njit(error_model="numpy")
def _log_density(z: float, sd: float, freedom: float) -> float:
    """Student's, but for a constant that all models share."""
    freedom = min(freedom, FREEDOM)
    return float(-np.log(sd) - (freedom + 1) / 2 * np.log(1 + z * z / freedom))


@njit(error_model="numpy")
def _narrow(cov: Array, loadings: Array, noise: Array, gain: Array, spread: Array) -> None:
    """Conditions `cov` on a value, whose error has s.d. `spread`. `gain` is for one such s.d."""
    size, count = gain.shape
    for m in range(count):
        spread[m] = noise[m]
    for i in range(size):
        for m in range(count):
            gain[i, m] = 0.0
        for j in range(size):
            for m in range(count):
                gain[i, m] += cov[i, j, m] * loadings[j]
        for m in range(count):
            spread[m] += gain[i, m] * loadings[i]
    for m in range(count):
        spread[m] = np.sqrt(spread[m])
    for i in range(size):
        for m in range(count):
            gain[i, m] /= spread[m]
        for j in range(i + 1):
            for m in range(count):
                cov[j, i, m] = cov[i, j, m] = cov[i, j, m] - gain[i, m] * gain[j, m]


@njit
def _advance(state: Array, cov: Array, bank: Models) -> None:
    for s in range(len(state)):
        _move(state[s], bank)
    for j in range(len(cov)):
        _move(cov[j], bank)
    for j in range(len(cov)):
        _move(cov[:, j], bank)
        for m in range(len(bank.noise)):
            cov[j, j, m] += bank.shocks[j, m]


@njit
def _move(state: Array, bank: Models) -> None:
    for m in range(len(bank.noise)):
        state[LEVEL, m] += state[SLOPE, m] + state[DRIFT, m]
        state[SLOPE, m] *= bank.damping[m]
        state[PASSING, m] *= bank.persistence[m]


@njit(error_model="numpy")
def _average(
    state: Array,
    cov: Array,
    score: Array,
    variance: Array,
    bank: Models,
    origin: int,
    highest: float,
    first: float,
    forecast: Array,
    error: Array,
) -> None:
    """Fills `forecast` and `error`: averages within each scale, and then of the scales."""
    (season, size), horizon = bank.loadings.shape, len(forecast)
    best, total = -np.inf, 0.0
    for each in score.flat:
        best = max(best, each)
    for s in range(len(score)):
        mean, square, waves, share = np.zeros(horizon), np.zeros(horizon), np.zeros(size), 0.0
        base = state[s, LEVEL, 0]  # Taken out, so that the models' disagreement survives rounding.
        for m in range(score.shape[1]):
            weight = np.exp(TEMPER * (score[s, m] - best))
            if weight < NEGLIGIBLE:
                continue
            share += weight
            x, p = state[s, :, m], cov[:, :, m]
            # Covariances with the waves are left out: they matter only in the first season.
            doubt = p[LEVEL, LEVEL]
            for j in range(WAVES, size):
                waves[j] += weight * x[j]
                doubt += p[j, j] / 2
            for h in range(horizon):
                a, b, c = bank.reach[m, 0, h], h + 1.0, bank.reach[m, 1, h]
                own = x[LEVEL] - base + a * x[SLOPE] + b * x[DRIFT] + c * x[PASSING]
                mean[h] += weight * own
                ahead = doubt + bank.unforeseen[m, h]
                ahead += a * (a * p[SLOPE, SLOPE] + 2 * (p[SLOPE, LEVEL] + b * p[SLOPE, DRIFT]))
                ahead += b * (b * p[DRIFT, DRIFT] + 2 * (p[DRIFT, LEVEL] + c * p[DRIFT, PASSING]))
                ahead += c * (
                    c * p[PASSING, PASSING] + 2 * (p[PASSING, LEVEL] + a * p[PASSING, SLOPE])
                )
                square[h] += weight * (variance[s, m] * ahead + own**2)
        total += share
        for h in range(horizon if share else 0):
            sd = np.sqrt(max(square[h] / share - (mean[h] / share) ** 2, LEAST_VARIANCE))
            for j in range(WAVES, size):
                mean[h] += waves[j] * bank.loadings[(origin + h + 1) % season, j]
            centre = base + mean[h] / share
            if s:
                # A few steep steps must not be compounded without limit.
                centre = min(np.exp(max(centre, -300.0)), (h + 2) * highest)
                centre, sd = centre - first, centre * sd
            forecast[h] += share * centre
            error[h] += share * sd
    for h in range(horizon):
        forecast[h] /= total
        error[h] /= total
