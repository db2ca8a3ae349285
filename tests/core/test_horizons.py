"""Forecasts of several steps: what they may know, when they are for, and how sure they are."""

import numpy as np
import pandas as pd
import pytest

import benchzoo
from benchzoo.cli import main
from support import board, linear_table

WEEK = np.array([0, 1, 2, 1, 4, 12, 9])


def shop(n=200, seed=0, start="2024-01-01", promotion=30, slope=0.0):
    rng = np.random.default_rng(seed)
    days, promo = pd.date_range(start, periods=n), (rng.random(n) < 0.25) * 1
    y = 100 + slope * np.arange(n) + WEEK[days.day_of_week] + promotion * promo
    frame = {"day": days, "promo": promo, "temp": rng.normal(size=n), "y": y + rng.normal(size=n)}
    return pd.DataFrame(frame)


def shops(n=90, names="ab", **options):
    parts = [shop(n, seed, **options).assign(shop=name) for seed, name in enumerate(names)]
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="module")
def fortnight(compare):
    return compare(shop()[:186], time="day", horizon=14, known="promo", models="ols,cart")


@pytest.mark.parametrize("seed", range(6))
def test_no_forecast_changes_with_anything_after_its_origin(compare, seed):
    rng = np.random.default_rng(seed)
    frame = shops(70, "ab"[: 1 + seed % 2], slope=0.2)
    frame.loc[rng.random(len(frame)) < 0.05, "temp"] = np.nan
    options = {"horizon": int(rng.integers(2, 9))} if seed < 4 else {"lead": seed - 3}
    options |= {"time": "day", "panel": "shop", "lags": seed % 3, "known": "promo"}
    cut = frame["day"].min() + pd.Timedelta(days=int(rng.integers(48, 60)))
    changed, is_later = frame.copy(), frame["day"] > cut
    changed.loc[is_later, ["temp", "y"]] += rng.normal(50, 20, (is_later.sum(), 2))
    before, after = runs = [
        compare(t, models="ols,smoothing" if seed < 4 else "ols", **options)
        for t in (frame, changed)
    ]
    # The race chooses settings on all windows; each fit with those settings knows only the past.
    alike = [
        m for m in board(before).index if len({str(r.record.model(m).params) for r in runs}) == 1
    ]
    assert len(alike) >= 4
    keys = ["row", "step"] if "horizon" in options else ["row"]
    for model in alike:
        both = pd.merge(*(run.predictions(model) for run in runs), on=keys)
        early = both[frame["day"].to_numpy()[both["row"]] <= cut]
        assert 10 < len(early) < len(both)
        np.testing.assert_allclose(early["prediction_x"], early["prediction_y"], rtol=1e-9)
    features = [run.record.task.features for run in (before, after)]
    is_early = frame["day"].to_numpy()[before.record.task.rows] <= cut
    pd.testing.assert_frame_equal(features[0][is_early], features[1][is_early])


def test_no_training_label_is_later_than_the_first_origin_assessed(fortnight):
    timeline = fortnight.record.task.timeline
    for split in fortnight.record.plan.splits:
        assert timeline.label_times[split.train].max() <= timeline.times[split.test].min()


def test_a_forecast_uses_the_plan_and_carries_its_time(fortnight):
    future = shop()[186:]
    found = fortnight.predict(future[["promo", "day"]], interval=0.9)
    assert found["time"].tolist() == future["day"].tolist()
    assert found["step"].tolist() == list(range(1, 15))
    np.testing.assert_allclose(found["prediction"], future["y"], atol=3.5)
    # What is not known in advance is not used, even if it is given.
    again = fortnight.predict(future.assign(y=np.nan, temp=9.0), interval=0.9)
    pd.testing.assert_frame_equal(found, again)
    with pytest.raises(benchzoo.InputError, match="coming values of 'promo'"):
        fortnight.predict()


def test_the_pipeline_fitted_to_the_table_forecasts_the_same(fortnight):
    frame, plan = shop()[:186], shop()[["day", "promo"]][186:]
    found = fortnight.pipeline("ols").fit(frame, frame["y"]).predict(plan)
    np.testing.assert_allclose(found, fortnight.predict(plan, "ols")["prediction"])


def test_a_row_beyond_the_horizon_is_left_blank(fortnight):
    found = fortnight.predict(shop(205)[["day", "promo"]][186:])
    assert found["prediction"].isna().tolist() == [False] * 14 + [True] * 5
    assert "not within 14 steps" in found["warning"].iloc[-1]


def test_later_observations_move_the_origin(fortnight):
    new = shop()[186:].copy()
    new.loc[190:, "y"] = np.nan
    found = fortnight.predict(new)
    assert found["time"].tolist() == new["day"][4:].tolist()
    assert found["step"].tolist() == list(range(1, 11))


def test_scores_by_step_are_those_of_the_predictions(fortnight):
    rows = fortnight.predictions("ols")
    errors = (rows["prediction"] - rows["observed"]) ** 2
    found = fortnight.horizons.query("model == 'ols'").set_index("step")["score"]
    np.testing.assert_allclose(found, np.sqrt(errors.groupby(rows["step"]).mean()))
    assert (shop()["day"].to_numpy()[rows["row"]] + pd.to_timedelta(rows["step"], "D")).equals(
        rows["time"].astype(shop()["day"].dtype).rename(None)
    )


def test_seasonal_naive_is_the_latest_value_of_that_weekday(fortnight):
    rows, y = fortnight.predictions("seasonal_naive"), shop()["y"].to_numpy()
    back = 7 * np.ceil(rows["step"] / 7).astype(int)
    np.testing.assert_allclose(rows["prediction"], y[rows["row"] + rows["step"] - back])


def test_the_verdict_is_against_the_week_and_not_only_yesterday(compare):
    frame = shop(150, promotion=0).assign(y=lambda t: 5 * WEEK[t["day"].dt.day_of_week] + t["temp"])
    frame["y"] += np.random.default_rng(1).normal(size=(22, 7)).cumsum(axis=0).ravel()[:150] * 3
    result = compare(frame[["day", "y"]], time="day", lead=1, models="ols")
    scores = board(result)["mean"]
    assert scores["seasonal_naive"] < scores["ols"] < scores["last_value"]
    assert not result.beats_baseline


def test_a_lead_uses_what_is_known_and_says_when_it_is_for(compare):
    frame = shop()
    blind, told = (
        compare(frame[:190], time="day", lead=1, models="ols", **known)
        for known in ({}, {"known": "promo"})
    )
    assert board(told)["mean"]["ols"] < 2 < 10 < board(blind)["mean"]["ols"]
    found = told.predict(frame[190:])
    assert found["time"][:-1].tolist() == frame["day"][191:].tolist()
    np.testing.assert_allclose(found["prediction"][:-1], frame["y"][191:], atol=3.5)
    assert np.isnan(found["prediction"].iloc[-1])


@pytest.mark.parametrize("options", [{}, {"lead": 1}, {"horizon": 7}])
def test_a_tree_follows_a_trend(compare, options):
    frame = shop(167, promotion=0, slope=2)[["day", "y"]]
    result = compare(frame[:160], time="day", models="extra_trees", **options)
    assert result.record.model("extra_trees").params["relative_to"]
    found = result.predict(None if "horizon" in options else frame[160:], "extra_trees")
    assert found["prediction"].iloc[-1] > frame["y"][:160].max() + 5


@pytest.mark.parametrize("frequency", ["MS", "ME", "QS", "B", "h", "W", "YS"])
def test_forecasts_continue_the_calendar(compare, frequency):
    times = pd.date_range("1950-01-01", periods=70, freq=frequency)
    frame = pd.DataFrame({"when": times, "y": np.random.default_rng(0).normal(size=70)})
    result = compare(frame[:64], time="when", horizon=6, models="ols")
    assert result.predict()["time"].tolist() == times[64:].tolist()


def test_a_panel_is_forecast_from_the_command_line(tmp_path):
    frame = shops(60, promotion=0).drop(columns=["promo", "temp"])
    frame.loc[frame["shop"] == "b", "y"] *= 10
    frame.to_csv(data := tmp_path / "shops.csv", index=False)
    run, out = str(tmp_path / "run"), tmp_path / "next.csv"
    options = "--target y --time day --panel shop --horizon 3 --models ols --jobs 1 --preset quick"
    assert main(["compare", str(data), *options.split(), "--out", run]) == 0
    assert main(["predict", run, "--out", str(out), "--interval", "0.9"]) == 0
    found = pd.read_csv(out)
    assert found["shop"].tolist() == list("aaabbb")
    assert found["time"].tolist() == ["2024-03-01", "2024-03-02", "2024-03-03"] * 2
    expected = np.outer([1, 10], 100 + WEEK[4:]).ravel()
    np.testing.assert_allclose(found["prediction"], expected, rtol=0.03)
    widths = (found["high"] - found["low"]).to_numpy()
    assert 4 < widths[3] / widths[0] < 25
    assert "by step" in (tmp_path / "run/report.html").read_text()


def test_intervals_cover_a_wandering_series_at_every_step(compare):
    covered = []
    for seed in range(25):
        y = np.random.default_rng(seed).normal(size=300).cumsum()
        frame = pd.DataFrame({"t": np.arange(300.0), "y": y})
        options = {"time": "t", "horizon": 8, "models": "smoothing", "estimate": False}
        result = compare(frame[:150], **options)
        for end in range(158, 300, 35):
            new = frame[150:end].assign(y=lambda own, end=end: own["y"].mask(own["t"] >= end - 8))
            found, truth = result.predict(new, "smoothing", 0.9), y[end - 8 : end]
            covered.append((found["low"] <= truth) & (truth <= found["high"]))
    by_step = np.mean(covered, axis=0)
    assert 0.86 < by_step.mean() < 0.95
    assert by_step.min() > 0.8


def test_classes_are_forecast_too(compare):
    frame = shop().assign(y=lambda t: np.where(t["y"] > 115, "busy", "quiet"))
    frame.loc[[5, 50, 99, 120], "promo"] ^= 1  # Or it would be the target in other words.
    result = compare(frame[:193], time="day", horizon=7, known="promo", models="lasso")
    found = result.predict(frame[["day", "promo"]][193:])
    assert found["prediction"].tolist() == frame["y"][193:].tolist()
    assert result.sufficiency.events == np.sum(frame["y"][1:193] == "busy")


def test_a_test_table_is_forecast_from_the_end_of_the_data_onwards(compare):
    frame = shop()
    options = {"time": "day", "horizon": 5, "known": "promo", "models": "ols"}
    result = compare(frame[:170], test=frame[170:], **options)
    assert result.holdout["time"].min() == frame["day"][170]
    validation = result.validate(frame[170:])
    assert len(result.holdout) == len(validation.new.predictions) == 30 + 29 + 28 + 27 + 26
    assert "140 new forecasts" in validation.files()["report.html"]
    assert np.sqrt(np.mean((result.holdout["ols"] - result.holdout["observed"]) ** 2)) < 1.6


def test_a_stored_run_forecasts_and_validates_the_same(compare, tmp_path):
    frame, options = shop(), {"time": "day", "horizon": 4, "known": "promo", "lags": 1}
    result = compare(frame[:150], models="ols", out=tmp_path, **options)
    loaded, plan = benchzoo.load(tmp_path), frame[["day", "promo"]][150:154]
    pd.testing.assert_frame_equal(
        result.predict(plan, interval=0.8), loaded.predict(plan, None, 0.8)
    )
    np.testing.assert_allclose(loaded.fit("ols").predict(plan), result.predict(plan)["prediction"])
    measures = loaded.validate(frame[150:]).performance.set_index("measure")["value"]
    assert measures["n"] == 50 + 49 + 48 + 47
    assert measures["rmse"] < 1.6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 120}, "needs a series of at least 240 rows"),
        ({"horizon": 3, "lead": 1}, "--lead"),
        ({"horizon": 3, "known": "y"}, "never known ahead"),
        ({"horizon": 3, "known": "promotion"}, "promo"),
        ({"known": "promo"}, "--known"),
        ({"horizon": 0}, "--horizon"),
        ({"horizon": 3, "time": None}, "--time"),
    ],
)
def test_options_that_cannot_work_are_refused(compare, options, message):
    with pytest.raises(benchzoo.InputError, match=message):
        compare(shop(), models="ols", **{"time": "day"} | options)


def test_series_that_share_their_times_need_a_panel(compare):
    with pytest.raises(benchzoo.InputError, match="use --panel"):
        compare(shops(), time="day", horizon=3, models="ols")


def test_smoothing_says_why_it_did_not_run_where_it_was_named(compare):
    result = compare(linear_table(), models="smoothing,ols", folds=2)
    assert "needs --horizon" in board(result).loc["smoothing", "reason"]
