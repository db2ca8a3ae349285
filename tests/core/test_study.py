import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import benchzoo
from support import linear_table


def people(count=4, rows=60):
    parts = [
        linear_table(rows, seed=seed).assign(person=f"p{seed}", t=np.arange(rows))
        for seed in range(count)
    ]
    frame = pd.concat(parts, ignore_index=True)
    return frame.assign(z=frame["y"] + frame["x2"])


def test_targets_units_and_feature_sets_multiply(compare, tmp_path):
    frame = people()
    frame.loc[frame["person"] == "p2", "y"] = 1.0
    frame = frame[(frame["person"] != "p3") | (frame["t"] < 4)]
    sets = {"signal": "x0,x1,x2", "noise": ["x3"]}
    study = compare(
        frame,
        ["y", "z"],
        by="person",
        feature_set=sets,
        models="ols,knn",
        holdout=0.2,
        out=tmp_path,
        report=False,
    )
    assert len(study) == 10 and len(study.skipped) == 6
    reasons = study.skipped.groupby("unit")["reason"].first()
    assert "constant" in reasons["p2"] and "too few rows" in reasons["p3"]
    assert set(study.choices["feature_set"]) == {"signal"} and len(study.choices) == 5
    stored = pd.read_csv(tmp_path / "study.csv")
    assert (
        list(stored)[:5] == ["target", "unit", "feature_set", "model", "family"]
        and len(stored) == 36
    )

    opened = benchzoo.load(tmp_path).comparison("z", "p1", "signal")
    own_rows = frame[frame["person"] == "p1"][["x0", "x1", "x2", "z"]]
    alone = compare(own_rows, "z", models="ols,knn", holdout=0.2)
    pd.testing.assert_frame_equal(opened.resamples, alone.resamples)
    assert opened.holdout["row"].tolist() == (alone.holdout["row"] + 60).tolist()
    with pytest.raises(benchzoo.InputError, match="--unit"):
        study.comparison("y")


def test_a_constant_target_among_several_stops_nothing(compare):
    study = compare(people(1).assign(z="no"), ["y", "z"], models="ols")
    assert len(study) == 1 and study.skipped["target"].tolist() == ["z"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, set()), ({"lags": 1}, {"y_lag1", "z_lag1"}), ({"lead": 1}, {"y", "z"})],
)
def test_a_target_predicts_another_only_as_an_earlier_value(compare, options, expected):
    study = compare(people(1), ["y", "z"], time="t", models="ols", **options)
    for comparison in study:
        assert {name for name in comparison.record.task.features if name[0] in "yz"} == expected


def test_the_choice_for_a_unit_ignores_its_holdout(compare):
    frame = people(1, 100)
    frame.loc[75:, "y"] = 3 * frame.loc[75:, "x3"]
    study = compare(
        frame, time="t", holdout=0.25, feature_set=["early=x0", "late=x3"], models="ols"
    )
    late = study.comparison(feature_set="late").leaderboard["holdout"].min()
    assert study.choices["feature_set"].tolist() == ["early"] and study.choices["holdout"][0] > late


def test_biscwit_recovers_each_persons_own_items(compare):
    rng, parts, truth = np.random.default_rng(0), [], {}
    for person in range(12):
        items = pd.DataFrame(rng.normal(size=(60, 40))).add_prefix("item")
        truth[str(person)] = rng.choice(items.columns, 3, replace=False)
        y = items[truth[str(person)]].sum(axis=1) + rng.normal(size=60)
        parts.append(items.assign(y=(y > 0).astype(int), person=person, t=np.arange(60)))
    study = compare(
        pd.concat(parts),
        by="person",
        time="t",
        drop="t",
        models="biscwit",
        assess=5,
        skip=1,
        metric="correlation",
        holdout=0.25,
        preset="full",
    )
    top = study.variables.query("rank <= 3")
    assert len(top) == 36
    assert (
        np.mean([row.variable in truth[row.unit] for row in top.itertuples()]) > 0.45
    )  # Chance: 0.075.


def test_on_noise_the_choice_of_a_feature_set_does_not_flatter_the_estimate(compare):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(480, 8))).add_prefix("x")
    frame = frame.assign(y=rng.normal(size=480), person=np.arange(480) // 40)
    options = {"by": "person", "models": "ols", "estimate": True, "folds": 5}
    study = compare(frame, feature_set={f"x{n}": f"x{n}" for n in range(8)}, **options)
    estimates = [comparison.estimate for comparison in study.chosen.values()]
    raw = np.mean([1 - e.uncorrected / e.baselines["baseline"] for e in estimates])
    honest = np.mean([1 - e.value / e.baselines["baseline"] for e in estimates])
    assert raw > 0.01 and honest < 0
    assert {e.feature_sets for e in estimates} == {8} and not study.choices["beats_baseline"].any()
    assert set(study.choices["method"]) <= {"bbc", "nested"}
    assert study.choices["estimate"].tolist() == [e.value for e in estimates]


def test_holdout_scores_are_summed_up_across_units_and_the_winning_sets_counted(compare):
    frame = people(4, 80)
    frame["y"] = (frame["y"] > frame["y"].median()).astype(int)
    sets = {"signal": "x0,x1,x2", "noise": "x3", "same": "x0,x1,x2"}
    study = compare(frame, by="person", feature_set=sets, models="ridge", holdout=0.3)
    own = [c.holdout for name, c in study.comparisons.items() if name[2] == "signal"]
    scorers = {
        "accuracy": lambda y, p: np.mean((p >= 0.5) == y),
        "roc_auc": roc_auc_score,
        "correlation": lambda y, p: np.corrcoef(y, p)[0, 1],
    }
    summary = study.holdout_summary.set_index(["model", "feature_set", "metric"])
    for name, score in scorers.items():
        scores = pd.Series([score(table["observed"], table["ridge"]) for table in own])
        found = summary.loc[("ridge", "signal", name), ["n", "mean", "sd", "median", "min", "max"]]
        expected = scores.agg(["count", "mean", "std", "median", "min", "max"])
        np.testing.assert_allclose(found.to_numpy(float), expected)
    wins = study.feature_set_wins.set_index(["model", "feature_set"])["wins"]
    assert wins["(best)"].to_dict() == {"signal": 2, "noise": 0, "same": 2, "(none)": 0}
    assert wins["ridge"].to_dict() == {"signal": 2, "noise": 0, "same": 2}
    assert "holdout_summary.csv" in study.files(with_report=False)
