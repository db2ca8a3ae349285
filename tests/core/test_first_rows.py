"""Lags that lie before a series' start, or in its holes, must not bend a fit to a trend."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

import spreadsheet
from benchzoo.prediction.refitting import FinalModel, training_features
from support import board


def drifting(n=120, seed=0):
    steps = np.random.default_rng(seed).normal(size=(2, n))
    return pd.DataFrame({"t": np.arange(n), "y": (2 + steps[0]).cumsum(), "x": steps[1].cumsum()})


@pytest.fixture(scope="module")
def lagged(compare):
    return compare(drifting(), time="t", drop="t", lags=2, models="ols", preset="quick")


def test_the_first_row_is_not_trained_on_and_the_second_repeats_its_lag(lagged):
    frame = drifting()
    X = pd.concat([frame[["x"]], *(frame[["x", "y"]].shift(k) for k in (1, 2))], axis=1).to_numpy()
    X[1, 3:] = X[1, 1:3]
    found = lagged.predictions("ols").set_index("row")["prediction"]
    for train, test in lagged.splits:
        line = LinearRegression().fit(X[train[1:]], frame["y"][train[1:]])
        np.testing.assert_allclose(found[test], line.predict(X[test]))
    assert board(lagged)["mean"]["ols"] < 0.6 * board(lagged)["mean"]["last_value"]


def test_new_rows_and_the_equation_fill_a_hole_alike(lagged, tmp_path):
    new = drifting(126)[120:].assign(x=lambda f: f["x"].mask(f["t"].isin([121, 122])))
    predicted = lagged.predict(new, "ols", keep="x")["prediction"]
    features = lagged.fit("ols")[-1].forecast(new).features
    assert features["x_lag1"].isna().sum() == 2
    features.to_csv(tmp_path / "new.csv", index=False)
    path = lagged.export(tmp_path / "equation.csv", "ols", format="equation")
    found = pd.DataFrame(spreadsheet.results(path, tmp_path / "new.csv"))["prediction"]
    np.testing.assert_allclose(found, predicted)
    np.testing.assert_allclose(predicted[1], lagged.predict(new.ffill(), "ols")["prediction"][1])


def test_a_slope_and_its_interval_come_from_the_rows_that_were_trained_on(compare):
    frame = drifting()[["t", "y"]]
    result = compare(frame, time="t", drop="t", lags=1, models="ols", initial=110, assess=1)
    line = stats.linregress(frame["y"][:-1], frame["y"][1:])
    row = result.equation("ols").set_index("term").loc["y_lag1"]
    assert row["coefficient"] == pytest.approx(line.slope)
    assert row["high"] - line.slope == pytest.approx(1.98 * line.stderr, rel=0.5)


def test_rate_ratios_leave_out_the_first_row_too(compare):
    frame = drifting()[["t"]].assign(y=lambda f: np.random.default_rng(0).poisson(5 + f["t"]))
    result = compare(frame, time="t", drop="t", lags=1, task="count", models="poisson")
    ((low, ratio, high),) = result.ratios[["low", "ratio", "high"]].to_numpy()
    assert 1 < low < ratio < high


def test_holes_in_the_target_do_not_spoil_a_lead(compare):
    frame = drifting(seed=1).assign(y=lambda f: f["y"].mask(f["t"] % 11 == 5), z=np.arange(120) % 7)
    scores = board(compare(frame, time="t", lead=1, lags=1, models="ols", preset="quick"))["mean"]
    assert scores["ols"] < 0.7 * scores["last_value"]


def test_recipes_leave_out_the_first_row_too(compare):
    frame = drifting().assign(y=lambda f: np.exp(f["y"] / 100))
    options = {"models": "ols", "preset": "quick", "recipes": "log_target,yeo_johnson,pca"}
    scores = board(compare(frame, time="t", drop="t", lags=2, **options))["mean"]
    assert scores.filter(like="ols+").lt(0.6 * scores["last_value"]).tolist() == [True] * 3


def fitted_past(record):
    model = FinalModel(record, record.model("ols"), None).fitted()[-1]
    recipe, features = model.fits_[0].recipe, training_features(record.task)
    return np.arange(len(features))[recipe.trained], recipe(model.rows_of(features))


def test_the_first_cycle_of_a_horizon_is_not_trained_on(compare):
    frame = drifting(60).assign(t=pd.date_range("2020", periods=60, freq="MS"))
    record = compare(frame, time="t", horizon=2, models="ols", preset="quick").record
    known = np.flatnonzero(record.task.features["y_seasonal"].notna())
    assert known[0] > 10 and fitted_past(record)[0].tolist() == known.tolist()


def test_noise_and_the_mornings_of_a_diary_keep_their_rows(compare):
    noise = drifting().diff()[1:].assign(t=np.arange(119))
    diary = drifting().assign(t=lambda f: f["t"] + 20 * (f["t"] // 6))
    for frame in noise, diary:
        record = compare(frame, time="t", lags=1, models="ols", preset="quick").record
        assert len(fitted_past(record)[0]) == len(frame)


def test_a_run_from_before_the_rule_is_refitted_as_it_was_scored(lagged):
    task = lagged.record.task
    older = replace(lagged.record, task=replace(task, history=replace(task.history, chains=())))
    trained, X = fitted_past(older)
    lag = X[:, list(task.features).index("y_lag1")]
    assert len(trained) == 120 and lag[0] == pytest.approx(np.median(lag[1:]))
