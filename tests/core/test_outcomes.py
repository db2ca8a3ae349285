"""What every kind of outcome promises. Listing a kind in `KINDS` is what gets it tested."""

import pickle
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchzoo
from benchzoo.outcomes.kinds import KINDS
from benchzoo.run.problems import problems_of
from benchzoo.settings import Settings
from benchzoo.task.roles import load_dataset
from support import count_table, linear_table, survival_table

TABLES = {
    "continuous": (linear_table(), {}),
    "binary": (linear_table(classes=2).replace({"a": "case", "b": "control"}), {}),
    "multiclass": (linear_table(classes=3), {}),
    "ordinal": (linear_table(classes=3), {"levels": "a,b,c"}),
    "count": (count_table(480), {"exposure": "size"}),
    "survival": (survival_table(240), {"event": "status"}),
}
"""Each kind's table, and the options that it needs."""
MODELS = {"survival": ("cox_lasso", "survival_tree")}
OF_ONE_VALUE = [kind for kind in KINDS if kind != "survival"]
"""A censored row has no perfect prediction, nor a last value."""


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def frame(kind):
    return TABLES[kind][0]


@pytest.fixture
def compare(compare, kind):
    return partial(compare, **TABLES[kind][1])


@pytest.fixture
def encoded(frame, kind):
    settings = Settings("y", **TABLES[kind][1]).validated()
    (problem,) = problems_of(load_dataset(frame, settings), settings).values()
    assert problem.task.outcome.kind == kind
    return problem.task.outcome, problem.task.target


def test_encoding_loses_nothing(frame, encoded):
    outcome, target = encoded
    assert outcome.decode(target.values).tolist() == frame["y"].tolist()
    assert list(outcome.as_column(1.0 * target.values, frame["y"])) == frame["y"].tolist()
    assert np.isnan(outcome.encode(frame["y"].mask(frame.index == 3))).nonzero()[0].tolist() == [3]


@pytest.mark.parametrize("kind", OF_ONE_VALUE)
def test_the_proxy_is_a_perfect_prediction_and_constants_are_worse(frame, encoded):
    outcome, target = encoded[0], replace(encoded[1], exposure=None)
    perfect = outcome.proxy(target)
    assert perfect.shape == (len(frame), len(outcome.output_labels))
    assert not outcome.row_loss(target, perfect).any()
    assert outcome.table(perfect)["prediction"].tolist() == frame["y"].tolist()
    for metric in [*outcome.metrics(), *outcome.other_metrics]:
        assert outcome.defines(metric, target) and outcome.metric(metric.name) == metric
        best = metric.score(target, perfect)
        assert best == pytest.approx(metric.bounds[metric.greater_is_better])
        for params, constant in outcome.constants(target):
            assert metric.sign * (metric.score(target, target.constant(constant)) - best) > 0
            assert outcome.constant_words(params)


def test_case_weights_and_bootstrap_counts_multiply(encoded):
    (outcome, target), rng = encoded, np.random.default_rng(0)
    weights, counts = rng.integers(1, 4, size=(2, len(target)))
    good = outcome._nearly(target)
    guess = (good + good[rng.permutation(len(target))]) / 2
    weighted, rows = (
        replace(target, weights=weights),
        np.repeat(np.arange(len(target)), weights * counts),
    )
    assert weighted.take([2, 0]).weights.tolist() == [weights[2], weights[0]]
    for metric in outcome.metrics():
        repeated = metric.score(target.take(rows), guess[rows])
        assert metric.score(weighted, guess, counts) == pytest.approx(repeated)


def test_strata_are_few_and_follow_the_target(encoded):
    outcome, target = encoded
    strata = outcome.strata(target, 10)
    keys = [outcome.rates(target).values, *([] if target.events is None else [~target.events])]
    assert 2 <= len(set(strata)) <= 6 and (np.diff(strata[np.lexsort(keys)]) >= 0).all()


def test_a_run_is_scored_stored_reported_and_exported(compare, frame, kind, tmp_path):
    models = MODELS.get(kind, ("lasso", "conditional_tree"))
    options = {"models": models, "preset": "quick", "holdout": 0.25}
    result = compare(frame, out=tmp_path / "run", estimate=True, importance_samples=20, **options)
    again, task = benchzoo.load(tmp_path / "run"), result.record.task
    outputs = len(task.outcome.constants(task.target)[0][1])
    assert result.beats_baseline and again.summary == result.summary
    assert again.record.task.outcome == task.outcome
    assert {model.predictions.shape for model in again.record.scored} == {
        (0.75 * len(frame), outputs)
    }
    assert again.importances.query("model == @models[0]")["variable"].iloc[0] == "x0"
    exported = pickle.loads(again.export(tmp_path / "model.pkl", "ensemble").read_bytes())
    assert (
        exported.predict(frame).tolist() == again.predict(frame, "ensemble")["prediction"].tolist()
    )


@pytest.mark.parametrize("kind", OF_ONE_VALUE)
@pytest.mark.parametrize("model", ["baseline", "last_value", "series_mean", "conditional_forest"])
def test_a_trial_and_the_pipeline_are_one_fit(compare, frame, model):
    frame = frame[:120].assign(t=np.arange(120) // 3, who=np.resize(list("abc"), 120))
    options = {"time": "t", "panel": "who", "initial": 60, "assess": 30, "candidates": 1}
    result = compare(frame, models="conditional_forest", **options)
    train, test = result.splits[1]
    fitted = result.pipeline(model, 1).fit(frame.iloc[train], frame["y"][train])
    scored = result.predictions(model).query("resample == 1").reset_index(drop=True)
    scored = scored.loc[:, "prediction":]
    found = fitted[-1].forecast(fitted[0].transform(frame.iloc[test])).outputs
    pd.testing.assert_frame_equal(pd.DataFrame(result.record.task.outcome.table(found)), scored)


def test_nothing_else_asks_which_kind_it_has():
    asks = re.compile(
        r"n_classes|is_classes|(if|not|and|or) (\w+\.)+classes\b|classes\) *[<>=!]"
        r"|\.(task|column_kind) *[=!]=|outcome\.kind *[=!]="
        r"|\b(Continuous|Binary|Multiclass|Ordinal|Survival)\b"
    )
    root = Path(benchzoo.__file__).parent
    files = [f for f in root.rglob("*.*") if f.suffix in (".py", ".html")]
    others = [f for f in files if not {"outcomes", "metrics"} & set(f.relative_to(root).parts)]
    assert len(others) > 50
    assert [(f.name, found[0]) for f in others if (found := asks.search(f.read_text()))] == []
