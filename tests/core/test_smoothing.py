"""The statistical forecast: causal, near the best possible, and safe on awkward series."""

import numpy as np
import pytest
from scipy.signal import lfilter

from benchzoo.task.smoothing import smoothed

TIME = np.arange(80)
NOISE = np.random.default_rng(0).normal(size=80)
AWKWARD = {
    "constant": np.full(80, 7.0),
    "zeros first": np.where(TIME < 30, 0, 5 + NOISE),
    "zeros last": np.where(TIME < 30, 5 + NOISE, 0),
    "intermittent": 3.0 * (NOISE > 1),
    "negative": NOISE - 20,
    "through zero": 30.0 - TIME,
    "exact cycle": 1.0 + TIME % 12,
    "outlier": np.where(TIME == 40, 1e9, 5 + NOISE),
    "explosive start": np.r_[1e-9, 1e12, 1e12 * (5 + NOISE[2:])],
    "far from zero": 1e12 + NOISE,
    "gaps": np.where((TIME < 5) | (NOISE > 0.3), np.nan, 9 + NOISE),
    "one value": np.where(TIME == 3, 2.0, np.nan),
}


def every_origin(values, season, horizon):
    return smoothed(values, season, horizon, np.arange(len(values)))


@pytest.mark.parametrize("seed", range(36))
def test_a_row_depends_on_nothing_but_the_values_up_to_its_origin(seed):
    rng = np.random.default_rng(seed)
    values = list(AWKWARD.values())[seed % len(AWKWARD)]
    season, origin, horizon = rng.choice([1, 4, 7, 12, 60]), rng.integers(80), rng.integers(1, 19)
    future = rng.choice([np.nan, 0, -3, 1e15, 0.5], rng.integers(40))
    other = np.r_[values[: origin + 1], future]
    asked = np.union1d(rng.integers(len(other), size=3), origin)
    found = np.array(smoothed(other, season, horizon, asked))[:, asked == origin]
    expected = np.array(every_origin(values, season, 19))[:, [origin], :horizon]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("season", [1, 12])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_series_have_forecasts_from_their_first_value_on(name, season):
    values = AWKWARD[name]
    forecasts, errors = every_origin(values, season, 24)
    begun = np.isfinite(values).cumsum() > 0
    assert np.isnan(forecasts[~begun]).all()
    assert np.isnan(errors[~begun]).all()
    assert (np.abs(forecasts[begun]) <= 25 * np.nanmax(np.abs(values))).all()
    assert (np.isfinite(errors[begun]) & (errors[begun] > 0)).all()


def test_nothing_known_or_nothing_asked():
    assert np.isnan(every_origin(np.full(5, np.nan), 4, 2)).all()
    assert np.shape(smoothed(NOISE, 4, 2, np.array([], int))) == (2, 0, 2)


@pytest.mark.parametrize("factor", [1e-9, 3.0, 1e12])
@pytest.mark.parametrize("name", ["constant", "negative", "outlier", "gaps"])
def test_the_unit_does_not_matter(name, factor):
    scaled = np.array(every_origin(factor * AWKWARD[name], 4, 8))
    np.testing.assert_allclose(scaled / factor, every_origin(AWKWARD[name], 4, 8), rtol=1e-6)


def test_exact_patterns_are_continued():
    time = np.arange(92)
    for values in np.full(92, 7.0), 30.0 - time, 1.0 + time % 12, 1.02**time * (5 + time % 12):
        forecast = smoothed(values[:80], 12, 12, np.array([79]))[0][0]
        np.testing.assert_allclose(forecast, values[80:], rtol=0.02)


@pytest.mark.parametrize(
    ("persistence", "drift", "wave"), [(0, 0, 0), (0.7, 0, 0), (1, 0, 0), (1, 0.5, 3), (0, 0.1, 3)]
)
def test_errors_are_near_the_least_possible_and_as_large_as_claimed(persistence, drift, wave):
    time, steps, origins = np.arange(3000), np.arange(1, 13), np.arange(100, 2988)
    mean = drift * time + wave * (time % 12 == 11) + wave * np.sin(time * np.pi / 6)
    rest = lfilter([1], [1, -persistence], np.random.default_rng(1).normal(size=3000))
    values, ahead = mean + rest, origins[:, None] + steps
    best = mean[ahead] + rest[origins, None] * persistence**steps
    forecasts, errors = smoothed(values, 12, 12, origins)
    misses = values[ahead] - forecasts
    ratios = np.sqrt((misses**2).mean(axis=0) / ((values[ahead] - best) ** 2).mean(axis=0))
    assert ratios.max() < 1.12
    covered = (np.abs(misses) < 1.645 * errors).mean(axis=0)
    assert 0.85 < covered.min() <= covered.max() < 0.96


def test_standard_errors_follow_the_level_where_errors_are_proportional():
    time = np.arange(300)
    values = np.exp(time / 50 + 0.05 * np.random.default_rng(2).normal(size=300))
    forecasts, errors = smoothed(values, 1, 1, np.array([100, 200, 299]))
    np.testing.assert_allclose(errors / forecasts, 0.055, rtol=0.3)


def test_an_outlier_is_passed_over_and_a_shift_is_followed():
    outlier = smoothed(NOISE + 1000 * (TIME == 70), 12, 12, np.arange(70, 80))[0]
    shift = smoothed(NOISE + 50 * (TIME >= 70), 12, 12, np.arange(73, 80))[0]
    assert np.abs(outlier).max() < 3
    assert np.abs(shift - 50).max() < 5


def test_a_gap_widens_the_errors_as_further_steps_do():
    values = np.r_[NOISE.cumsum(), np.full(10, np.nan)]
    forecasts, errors = smoothed(values, 1, 12, np.array([79, 89]))
    np.testing.assert_allclose(forecasts[1, :2], forecasts[0, 10:])
    np.testing.assert_allclose(errors[1, :2], errors[0, 10:])
