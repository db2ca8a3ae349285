import time

import numpy as np
import pandas as pd
import pytest

import benchzoo
from benchzoo.cli import main
from benchzoo.execution.local import LocalWorkers
from benchzoo.resampling.merging import merged
from benchzoo.run.run import Run

DESIGNS = {
    "k-fold": {},
    "k-fold and holdout": {"holdout": 0.25},
    "time": {"time": "t"},
    "time and holdout": {"time": "t", "holdout": 0.25},
}
POOLED = {"by": "person", "drop": "t", "pooled": True, "estimate": True, "models": "ols"}
POOLED["preset"] = "quick"
X = ["x0", "x1", "x2", "x3"]


def people(count=4, means=0.0, slopes=0.0):
    """Of unequal lengths, and with their rows interleaved."""
    rng, parts = np.random.default_rng(3), []
    for person in range(count):
        x = rng.normal(size=(rows := 36 + 11 * (person % 4), 4))
        own = np.array([0.8, -0.5, 0.3, 0]) + slopes * rng.normal(size=4)
        y = means * rng.normal() + x @ own + rng.normal(size=rows)
        frame = pd.DataFrame(x + means * rng.normal(size=4), columns=X)
        parts.append(frame.assign(y=y, person=f"p{person}", t=np.arange(rows)))
    return pd.concat(parts).sort_values("t", kind="stable", ignore_index=True)


def least_squares(train, test, centred):
    """Predictions of `test`, weighted by the column `w`."""
    columns = [*X, "y"]
    sums = train[columns].mul(train["w"], axis=0).groupby(train["person"]).sum()
    means = sums.div(train.groupby("person")["w"].sum(), axis=0) * centred
    own, new = (rows[columns] - means.loc[rows["person"]].to_numpy() for rows in (train, test))
    root = np.sqrt(train[["w"]].to_numpy())
    line = np.linalg.lstsq(root * own[X].assign(one=1), root[:, 0] * own["y"])[0]
    return new[X].assign(one=1) @ line + means["y"][test["person"]].to_numpy()


@pytest.mark.parametrize("options", [{"time": "t"}, {"weights": "w"}])
def test_holdout_scores_are_those_of_least_squares_on_the_units_training_rows(compare, options):
    frame = people(means=0.7)
    frame["w"] = 1.0 + ("weights" in options) * (frame["t"] % 3)
    study = compare(frame, holdout=0.25, feature_set={"x": "x*"}, **POOLED, **options)
    is_held = frame.index.isin(pd.concat(each.holdout["row"] for each in study))
    train, test = frame[~is_held], frame[is_held]
    table = study.pooled.set_index(["approach", "unit"])
    assert table.loc["personal", "score"].tolist() == study.choices["holdout"].tolist()
    for approach in ("pooled", "centred"):
        squares = (least_squares(train, test, approach == "centred") - test["y"]) ** 2
        sums = test.assign(squares=squares * test["w"]).groupby("person")[["squares", "w"]].sum()
        own = table.loc[approach]
        np.testing.assert_allclose(own["score"], np.sqrt(sums["squares"] / sums["w"]), rtol=1e-6)
        np.testing.assert_allclose(own["gain"], own["score"] - table.loc["personal", "score"])
        is_tested = study.choices["beats_baseline"].notna().tolist()
        assert ((own["low"] < own["gain"]) & (own["gain"] < own["high"])).tolist() == is_tested


@pytest.mark.parametrize("options", [{"time": "t", "assess": 2, "skip": 0}, {"repeats": 2}])
def test_in_the_merged_plan_each_unit_keeps_its_own_splits(compare, options):
    frame = people().query("person != 'p0' or t < 14")
    records = [each.record for each in compare(frame, by="person", models="ols", **options)]
    whole = merged([r.plan for r in records], [len(r.task.target) for r in records])
    tested = whole.plan.tested_rows(len(whole.plan.splits))
    assert len({record.plan.one_pass for record in records}) > 1
    for unit, plan in enumerate(record.plan for record in records):
        start, stop = whole.starts[unit : unit + 2]
        own = plan.tested_rows(plan.one_pass)
        np.testing.assert_array_equal(tested[whole.resampled(unit)] - start, own)
        assert np.sum((tested >= start) & (tested < stop)) == len(own)
        for split, place in zip(plan.splits, whole.places[unit], strict=False):
            train = whole.plan.splits[place].train
            np.testing.assert_array_equal(
                train[(train >= start) & (train < stop)] - start, split.train
            )
        in_time = whole.plan.numbers[whole.places[unit]].argsort()
        np.testing.assert_array_equal(in_time, plan.numbers[: plan.one_pass].argsort())


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(
    ("means", "slopes", "expected"), [(0, 0, "pooled"), (1.5, 0, "centred"), (1.5, 1, "personal")]
)
def test_the_approach_that_fits_the_people_does_best(compare, design, means, slopes, expected):
    study = compare(people(12, means, slopes), **POOLED, **DESIGNS[design])
    (standing,) = study.standings
    if expected == "pooled":  # Centring such people costs about 1%, which twelve cannot show.
        assert standing.best != "personal" and standing.p_values.get("pooled", 1) > 0.05
        assert standing.mean_ranks.index[-1] == "personal"
    else:
        assert standing.best == expected
    assert (standing.better > 6) == (expected == "personal")
    assert study.pooled.query("approach == 'personal'")["score"].tolist() == [
        each.estimate.value for each in study
    ]


@pytest.mark.parametrize("task", ["classification", "ordinal", "count"])
def test_without_a_mean_to_subtract_the_centred_model_is_told_the_unit(compare, task):
    frame = people(6)
    levels = frame["person"].map({f"p{n}": 2.0 * (-1) ** n for n in range(6)})
    cuts = [0] if task == "classification" else [-1.5, 0, 1.5]
    frame["y"] = np.digitize(frame["y"] + levels, cuts)
    study = compare(frame, task=task, **POOLED | {"models": "ridge"})
    scores = study.pooled.groupby("approach")["score"].mean()
    assert scores["centred"] < 0.7 * scores["pooled"]


def test_pooling_is_printed_stored_and_resumed(tmp_path, capsys, monkeypatch):
    people(means=1.5).to_csv(data := tmp_path / "people.csv", index=False)
    words = f"compare {data} --target y --by person --time t --lead 1 --models ols --jobs 1"
    words += f" --out {tmp_path / 'run'} --preset quick --no-report --importance-samples 0"
    words += " --feature-set a=x0,x1 --feature-set b=x2,x3"
    assert main([*words.split(), "--pooled"]) == 0
    assert "a personal model is better than both shared models in" in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "run" / "pooled.csv")
    assert ",".join(table) == "target,unit,approach,feature_set,model,score,gain,low,high"
    assert table["approach"].tolist() == ["personal", "pooled", "centred"] * 4
    assert table.groupby("approach")["feature_set"].nunique().drop("personal").eq(1).all()
    pd.testing.assert_frame_equal(benchzoo.load(tmp_path / "run").pooled, table)

    monkeypatch.setattr(LocalWorkers, "submit", lambda *_: pytest.fail("it fitted again"))
    assert main([*words.split(), "--pooled"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "run" / "pooled.csv"), table)


def test_shared_models_that_the_budget_leaves_out_are_noted(compare, monkeypatch):
    pooled = Run._pooled

    def too_late(run):
        run.deadline = time.monotonic()
        return pooled(run)

    monkeypatch.setattr(Run, "_pooled", too_late)
    study = compare(people(2), budget=600, **POOLED)
    assert set(study.pooled["approach"]) == {"personal"} and not study.standings
    messages = [note.message for note in study.comparison(unit="p0").notes]
    assert sum("model was not scored: the --budget ended" in each for each in messages) == 2
