"""New rows that continue a series, or fail to."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

from benchzoo.prediction.forecast import longest_step
from benchzoo.task.history import clock, last_rows


def rising(times, seed=0):
    noise = np.random.default_rng(seed).normal(size=len(times))
    return pd.DataFrame({"when": times, "y": 100 + np.arange(len(times)) + noise})


DAYS = pd.date_range("2024-01-01", periods=150)


@pytest.fixture(scope="module")
def sales(compare):
    return compare(rising(DAYS[:100]), time="when", lags=2, models="ols", preset="quick")


def test_unknown_lags_are_forecast_and_intervals_widen(sales):
    future = pd.DataFrame({"when": DAYS[100:105], "y": np.nan})
    found = sales.predict(future, "ols", 0.9)
    assert list(found) == ["prediction", "low", "high", "time", "step"]
    assert found["time"].tolist() == list(DAYS[100:105])
    assert found["step"].tolist() == [1, 2, 3, 4, 5]
    np.testing.assert_allclose(found["prediction"], np.arange(200, 205), atol=1.5)
    assert (np.diff(found["high"] - found["low"]) > 0).all()
    np.testing.assert_allclose(sales.fit("ols").predict(future), found["prediction"])
    pd.testing.assert_frame_equal(sales.predict(future[:3], "ols", 0.9), found[:3])


def test_stale_values_are_no_lags(sales):
    later = rising(DAYS)[135:139]
    for model in ("ols", "last_value"):
        found = sales.predict(later, model, 0.9)
        assert found[:2].drop(columns="warning").isna().all(axis=None)
        assert found["warning"].str.startswith("not predicted").tolist() == [1, 1, 0, 0]
        np.testing.assert_allclose(found["prediction"][2:], [237, 238], atol=3)
    with pytest.warns(UserWarning, match="the lags of 2 rows are unknown"):
        assert np.isfinite(sales.fit("ols").predict(later)).all()


def test_a_break_within_the_new_rows_or_a_missing_time_leaves_blanks_too(sales):
    new = rising(DAYS).iloc[[100, 101, 103, 104, 105, 106]].reset_index(drop=True)
    new.loc[5, "when"] = pd.NaT
    assert sales.predict(new)["prediction"].isna().tolist() == [0, 0, 1, 1, 0, 1]


def test_a_row_is_marked_when_its_lag_is_odd(sales):
    new = rising(DAYS)[100:106]
    new.loc[101, "y"] = 1e6
    warned = sales.predict(new)["warning"].str[:10].tolist()
    assert warned == ["", "'y' is far", "a lag come", "a lag come", "", ""]


def test_the_pipeline_continues_the_rows_that_it_was_fitted_on(sales):
    frame = rising(DAYS)
    scores = cross_val_score(
        sales.pipeline("last_value"),
        frame,
        frame["y"],
        cv=TimeSeriesSplit(2),
        scoring="neg_mean_absolute_error",
    )
    np.testing.assert_allclose(-scores, frame["y"].diff().abs()[50:].values.reshape(2, 50).mean(1))


@pytest.mark.parametrize(
    ("frequency", "skipped"), [("MS", 1), ("ME", 1), ("QS", 1), ("YS", 1), ("B", 5), ("bh", 80)]
)
def test_calendar_steps_are_no_breaks(frequency, skipped):
    times = clock(pd.Series(pd.date_range("1800-01-01", periods=300, freq=frequency)))
    limit = longest_step(times[:200], np.zeros(200))
    assert np.diff(times).max() <= limit < np.min(times[skipped + 1 :] - times[: -skipped - 1])


def test_irregular_waits_are_seldom_breaks_and_one_hole_does_not_excuse_another():
    waits = np.random.default_rng(0).exponential(size=(50, 200))
    limits = [longest_step(each[:100].cumsum(), np.zeros(100)) for each in waits]
    assert np.mean(waits[:, 100:] > np.array(limits)[:, None]) < 0.01
    assert longest_step(np.r_[0:50, 90:140], np.zeros(100)) < 2


def test_the_stored_rows_reach_back_to_known_targets():
    y = [1, 2, 3, np.nan, 5, np.nan]
    frame = pd.DataFrame({"who": ["a"] * 6 + ["b"] * 3, "t": range(9), "y": [*y, 1, 2, 3]})
    assert last_rows(frame, "who", "y", 2)["t"].tolist() == [1, 2, 3, 4, 5, 7, 8]


def panel(n=70, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3))
    y = lfilter([1], [1, -0.8], np.roll(x, 1, axis=0) + 0.3 * rng.normal(size=(n, 3)), axis=0)
    index = {"t": np.arange(3 * n) // 3, "who": np.resize(list("abc"), 3 * n)}
    return pd.DataFrame(index | {"x": x.ravel(), "y": y.ravel()})


@pytest.mark.parametrize(("lead", "lags"), [(0, 2), (1, 0), (2, 1), (3, 2)])
def test_a_forecast_equals_feeding_the_predictions_back_by_hand(compare, lead, lags):
    frame = panel()
    past, future = frame[:180], frame[180:].assign(y=np.nan)
    result = compare(past, time="t", panel="who", lead=lead, lags=lags, models="ols")
    shuffled = future.sample(frac=1, random_state=0)
    found = result.predict(shuffled, "ols", 0.9).set_index(shuffled.index).sort_index()
    assert found["step"].tolist() == (future["t"] - 59 + lead).tolist()
    assert (found["high"] - found["low"])[-3:].min() > (found["high"] - found["low"])[:3].min()
    model, filled = result.fit("ols"), pd.concat([past, future])
    for t in range(60, 70):
        known = filled[filled["t"].between(60 - lead - lags, t - lead)]
        features = known.join(result.record.task.history.lagged(known))
        filled.loc[filled["t"] == t, "y"] = model[-1].feature_output(features[-3:])
    by_hand = result.predict(filled[180:], "ols")
    assert list(by_hand) == ["prediction", *["time", "step"] * bool(lead)]
    np.testing.assert_allclose(found["prediction"], by_hand["prediction"])
    alone = result.predict(future[future["who"] == "b"], "ols", 0.9)
    np.testing.assert_allclose(alone.astype(float), found[future["who"] == "b"].astype(float))


@pytest.mark.parametrize("drop", [None, "y"])
def test_a_new_series_is_predicted_once_it_has_a_history(compare, drop):
    frame = panel()
    result = compare(frame[:180], time="t", panel="who", lags=2, drop=drop, models="ols")
    found = result.predict(frame[180::3].assign(who="z"), "ols", 0.9)
    assert found["prediction"].isna().tolist() == [True] * 2 + [False] * 8
    assert found["warning"].str.contains("'who' has a value").all()


@pytest.mark.parametrize("labels", [["dry", "wet"], [0, 1], [False, True]])
def test_class_forecasts_follow_the_markov_chain(compare, labels):
    states = np.cumsum(np.random.default_rng(0).random(300) < 0.15) % 2
    frame = pd.DataFrame({"t": range(300), "y": np.array(labels)[states]})
    result = compare(frame, time="t", drop="t", lags=1, models="ols", preset="quick")
    found = result.predict(pd.DataFrame({"t": [*range(300, 312), 400], "y": np.nan}), "last_value")
    same = found[f"probability_{labels[states[-1]]}"].to_numpy()
    np.testing.assert_allclose(same[:12], 0.5 + 0.5 * (2 * same[0] - 1) ** np.r_[1:13], atol=0.05)
    assert found["prediction"][0] == labels[states[-1]] and pd.isna(found["prediction"][12])


@pytest.mark.parametrize(
    ("persistence", "slope", "lags", "model"),
    [(1, 0, 1, "last_value"), (0.7, 0, 1, "ols"), (0, 0.5, 1, "ols"), (1, 0, 0, "last_value")],
)
def test_intervals_cover_at_later_steps(compare, persistence, slope, lags, model):
    n, ahead, covered = 300, np.arange(300, 312), []
    for seed in range(4):
        shocks = np.random.default_rng(seed).normal(size=(500, n + 12))
        shocks[:, :n] = shocks[0, :n]
        paths = lfilter([1], [1, -persistence], shocks) + slope * np.arange(n + 12)
        frame = pd.DataFrame({"t": range(n), "y": paths[0, :n]})
        result = compare(frame, time="t", lags=lags, models="ols", initial=100, assess=5)
        found = result.predict(pd.DataFrame({"t": ahead, "y": np.nan}), model, 0.9)
        covered.append(
            (paths[:, n:] >= found["low"].values) & (paths[:, n:] <= found["high"].values)
        )
    shares = np.mean(covered, axis=(0, 1))[[3, 7, 11]]
    assert shares.min() > 0.82 and shares.max() < 0.97
