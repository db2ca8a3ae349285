"""Prompts through the day: nights, missed prompts, staggered starts, and a model per person."""

import io

import numpy as np
import pandas as pd
import pytest

import benchzoo
from benchzoo.cli import main
from benchzoo.storage.files import as_csv
from support import board, note_codes


def diary(people=1, days=15, seed=0, apart=0):
    """Four prompts a day. Each person's y follows the last x, with a slope of their own."""
    rng, parts = np.random.default_rng(seed), []
    for person in range(people):
        day, prompt = np.divmod(np.arange(4 * days), 4)
        hours = 24 * (day + apart * person) + 9 + 3 * prompt + rng.uniform(0, 0.5, len(day))
        x = rng.normal(size=len(day))
        when = pd.Timestamp("2024-03-04") + pd.to_timedelta(np.round(hours * 60), "min")
        y = (person + 1) * np.roll(x, 1) + 0.1 * rng.normal(size=len(day))
        own = {"id": 101 + person, "when": when, "day": day + 1, "prompt": prompt + 1}
        parts.append(pd.DataFrame(own | {"x": x, "z": rng.normal(size=len(day)), "y": y}))
    return pd.concat(parts, ignore_index=True)


def origins(result):
    return set(result.record.task.rows)


def message(result, code):
    return next(note.message for note in result.notes if note.code == code)


def test_no_pair_spans_the_night(compare):
    frame = diary()
    result = compare(frame[["when", "x", "y"]], time="when", lead=1, max_gap="6h", models="ols")
    assert origins(result) == set(frame.index[frame["prompt"] < 4])
    assert message(result, "gap").startswith("14 of 59 pairs")
    assert "figures/gaps.svg" in result.files()


def test_a_long_break_is_left_out_by_default(compare):
    frame = diary()[["when", "x", "y"]]
    frame.loc[40:, "when"] += pd.Timedelta(days=323)
    result = compare(frame, time="when", lead=1, lags=1, models="ols")
    assert origins(result) == set(range(59)) - {39}
    lags = result.record.task.features.set_axis(result.record.task.rows)["x_lag1"]
    assert lags.index[lags.isna()].tolist() == [0, 40]


def test_day_and_prompt_order_the_rows_and_keep_pairs_within_a_day(compare):
    frame = diary().drop(columns=["id", "when"]).sample(frac=1, random_state=0, ignore_index=True)
    result = compare(frame, time="day,prompt", lead=1, max_gap=0, models="ols")
    assert origins(result) == set(frame.index[frame["prompt"] < 4])
    assert board(result)["mean"]["ols"] < 0.2
    found = result.predict(pd.DataFrame({"day": 16, "prompt": [3, 4], "x": 1, "z": 0, "y": 0}))
    assert found[["time", "time_prompt"]].to_numpy().tolist() == [[16, 4], [17, 1]]
    assert found["prediction"].isna().tolist() == [False, True]
    assert "span a change of day" in message(result, "gap")


def test_no_prompt_is_invented_at_night(compare):
    frame = diary(12)[["id", "when", "x", "y"]].assign(when=lambda t: t["when"].dt.floor("h"))
    frame.loc[frame["id"] == 101, "when"] -= pd.Timedelta(hours=1)
    frame = frame.assign(date=frame["when"].dt.date, clock=frame.pop("when").dt.strftime("%H:%M"))
    is_new = frame["date"] == frame["date"].max()
    result = compare(frame[~is_new], time="date,clock", panel="id", lead=1, max_gap=0, models="ols")
    found = result.predict(frame[is_new][-4:])
    assert found["time_clock"].tolist() == ["12:00:00", "15:00:00", "18:00:00", "09:00:00"]
    assert found["prediction"].isna().tolist() == [False, False, False, True]
    assert "beyond --max-gap" in found["warning"][3]


def test_one_answer_throughout_a_holdout_gives_no_interval(compare):
    frame = diary(days=40)[["when", "x", "y"]]
    frame.loc[110:, "y"] = 0.5
    estimate = compare(frame, time="when", holdout=0.25, models="ols", estimate=True).estimate
    assert np.isnan([estimate.low, estimate.gain.low]).all()
    assert estimate.beats_baseline is None


def test_a_missed_prompt_is_neither_scored_nor_stepped_over(compare):
    frame = diary()[["when", "prompt", "x", "z", "y"]]
    frame.loc[[10, 30], ["x", "z", "y"]] = np.nan
    result = compare(frame, time="when", lead=1, models="ols")
    assert origins(result) == set(range(59)) - {9, 10, 29, 30}
    assert "blank_row" in note_codes(result)
    later = frame.assign(when=frame["when"] + pd.Timedelta(days=15))
    assert set(result.validate(later).new.task.rows) == origins(result)


@pytest.mark.parametrize(("gap", "problem"), [("soon", "--max-gap"), (3, "unit"), ("1min", "gap")])
def test_a_gap_that_cannot_be_meant_is_refused(compare, gap, problem):
    with pytest.raises(benchzoo.InputError, match=problem):
        compare(diary()[["when", "x", "y"]], time="when", lead=1, max_gap=gap, models="ols")


def test_with_staggered_starts_everyone_is_held_out(compare):
    frame = diary(8, apart=20)[["id", "when", "x", "y"]]
    options = {"time": "when", "panel": "id", "lead": 1, "holdout": 0.25, "models": "ols"}
    own, shared = compare(frame, **options), compare(frame, clock="shared", **options)
    assert frame["id"][shared.holdout["row"]].nunique() == 2
    counts = frame["id"][own.holdout["row"]].value_counts()
    assert len(counts) == 8
    assert counts.between(14, 16).all()
    assert "own_clock" in note_codes(own)
    timeline = own.record.task.timeline
    for split in own.record.plan.splits:
        last = pd.Series(timeline.label_times[split.train]).groupby(timeline.series[split.train])
        assert (last.max()[timeline.series[split.test]] <= timeline.times[split.test]).all()


def test_people_who_start_together_share_the_clock(compare):
    frame = diary(4)[["id", "when", "x", "y"]]
    assert "own_clock" not in note_codes(compare(frame, time="when", panel="id", models="ols"))


@pytest.fixture(scope="module")
def personal(compare, tmp_path_factory):
    frame = diary(3)[["id", "x", "z"]].assign(y=lambda t: (t["id"] - 100) * t["x"] + t["z"] / 99)
    frame = pd.concat([frame, frame[:2].assign(id=999)])
    out = tmp_path_factory.mktemp("personal")
    return compare(frame, by="id", models="ols", feature_set=["a=x", "b=z"], out=out)


NEW = pd.DataFrame({"id": [103, 101, 555, 102, 999, 101], "x": 1.0, "z": 0.0})


def test_a_study_predicts_each_row_with_the_model_of_its_unit(personal):
    found = personal.predict(NEW, interval=0.9)
    np.testing.assert_allclose(found["prediction"], [3, 1, np.nan, 2, np.nan, 1], atol=0.02)
    assert found["id"].tolist() == NEW["id"].astype(str).tolist()
    assert "has no 'id' '555'" in found["warning"][2]
    assert "was not made" in found["warning"][4]
    one = personal.comparison(unit=102).predict(NEW, interval=0.9)
    assert found.loc[3, "high"] == one.loc[3, "high"]


def test_the_command_routes_rows_too(personal, tmp_path):
    NEW.to_csv(new := tmp_path / "new.csv", index=False, sep=";")
    assert main(["predict", str(personal.path), str(new), "--out", f"{tmp_path}/p.csv"]) == 0
    found = pd.read_csv(tmp_path / "p.csv")["prediction"]
    np.testing.assert_allclose(found, personal.predict(NEW)["prediction"])


@pytest.mark.parametrize("time", ["day", "day,prompt"])
def test_a_day_is_written_as_a_whole_number_beside_a_blank(compare, time):
    frame = diary(2)[["id", "day", "prompt", "x", "y"]]
    frame = frame[frame["prompt"] == 1] if time == "day" else frame
    study = compare(frame, by="id", time=time, lead=1, models="ols")
    found = study.predict(pd.concat([frame[-2:], frame[:1].assign(id=7)]))
    written = pd.read_csv(io.StringIO(as_csv(found)), dtype=str, keep_default_na=False)
    assert written[["time", "step"]].to_numpy().tolist() == [["15", "1"], ["16", "1"], ["", ""]]


def test_a_studys_headline_counts_each_reason_for_no_test(compare):
    rng = np.random.default_rng(0)
    short, flat = (pd.DataFrame(rng.normal(size=(n, 2)), columns=["x", "y"]) for n in (30, 160))
    flat.loc[110:, "y"] = 0.5
    frame = pd.concat({"a": short, "b": flat}, names=["id", "t"]).reset_index()
    study = compare(frame, by="id", time="t", holdout=0.25, models="ols", estimate=True)
    assert "In 1, there are too few stretches of time to test." in (page := study._repr_html_())
    assert "In 1, there are no two different outcomes to test on." in page


@pytest.mark.parametrize("column", ["id", "x"])
def test_routing_needs_the_unit_and_the_predictors(personal, column):
    with pytest.raises(benchzoo.InputError, match=f"lacks the column '{column}'"):
        personal.predict(NEW[:2].drop(columns=column))


def test_a_study_forecasts_every_unit(compare):
    frame = diary(2)[["id", "day", "prompt", "y"]].assign(y=lambda t: t["y"] + 100 * t["id"])
    found = compare(frame, by="id", time="day,prompt", horizon=2, models="ols").predict()
    assert found["id"].tolist() == ["101", "101", "102", "102"]
    assert found[["time", "time_prompt"]].to_numpy().tolist() == [[16, 1], [16, 2]] * 2
    np.testing.assert_allclose(found["prediction"], [10100, 10100, 10200, 10200], atol=3)
