"""Where a default run saves its fits, and that it says so."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import benchzoo
from benchzoo.resampling.plan import Resampling, Split
from benchzoo.run.extending import would_lose
from benchzoo.tuning import screening
from benchzoo.tuning.settling import is_settled
from benchzoo_models import Shape, default_registry
from benchzoo_models.families import catalogue
from support import board, linear_table, named_metric, noise_table, note_codes

SHAPES = [Shape(n, p, k) for n, p in ((9, 1), (300, 2000), (90_000, 12)) for k in (0, 2, 7)]


def unnamed(*names):
    """As a default run meets them."""
    return default_registry().select(*names)


def page(result):
    from benchzoo.report import page

    return " ".join(page(result).split())


def settled(by_repeat):
    """Of models × repeats of mean losses, around which every model's folds vary alike."""
    repeats, rows = len(by_repeat[0]), np.arange(0)
    ends = list(range(10, 10 * repeats + 1, 10))
    plan = Resampling([Split(rows, rows)] * ends[-1], ends, rows, rows, None, rows, "k-fold", "")
    folds = np.tile(np.linspace(-1.5, 1.5, 10), repeats)
    scores = {str(i): 10 + folds + np.repeat(own, 10) for i, own in enumerate(by_repeat)}
    return is_settled(scores, "iqr", named_metric("rmse", 0), plan)


def test_repeats_are_settled_only_when_leaving_one_out_changes_little():
    assert settled([[0, 0, 0], [0.3, 0.3, 0.3], [3, 3, 3]])
    assert not settled([[0, 0], [3, 3]])
    assert not settled([[0, 0, 0], [1.6, -0.7, -0.7]])  # The best hangs on one repeat.
    assert not settled([[0, 0, 0], *[[2, 0.2, 0.2]] * 4])  # So do the retained.


def test_standard_ends_settled_repeats_and_says_so_but_given_repeats_all_run(compare):
    frame, registry = linear_table(200), unnamed("ols", "knn")
    default, given, full = (
        compare(frame, registry=registry, **options)
        for options in ({"repeats": None}, {"repeats": 10}, {"repeats": None, "preset": "full"})
    )
    assert [board(r).loc["ols", "n_resamples"] for r in (default, given, full)] == [30, 100, 100]
    assert default.retained == full.retained and not default.notes
    assert default.summary["resampling"] == "10-fold cross-validation repeated 3 times"
    np.testing.assert_array_equal(
        default.record.model("ols").scores, full.record.model("ols").scores[:30]
    )
    assert "after at least 3 and at most 10" in page(default)
    assert "after at least 3" not in page(given)


@pytest.mark.parametrize("model", catalogue(), ids=lambda model: model.name)
def test_a_portfolio_lies_within_the_space_and_costs_grow_with_the_table(model):
    for shape in (shape for shape in SHAPES if shape.task in model.tasks):
        space, candidates = model.space_for(shape), model.portfolio_for(shape)
        for name, distribution in space.items():
            inside = [
                distribution._contains(distribution.to_internal_repr(c[name])) for c in candidates
            ]
            assert inside.count(False) <= 1  # The declared default may lie outside.
        for larger in ({"rows": 10 * shape.rows}, {"columns": 10 * shape.columns}):
            assert 0 < model.cost_for(shape) <= model.cost_for(replace(shape, **larger)) < np.inf
        json.dumps(candidates)


def test_candidates_go_to_the_leaders_and_to_named_models(compare):
    frame, names = linear_table(150, noise=0.2), ("huber", "som")
    default, named = compare(frame, registry=unnamed(*names)), compare(frame, models=names)
    tried = {name: default.record.model(name).tried for name in names}
    assert len(tried["som"]) == 1 and len(named.record.model("som").tried) >= 7
    model, shape = default_registry()["huber"], Shape(135, 4)
    expected = [model.defaults_for(shape), *model.portfolio_for(shape)[:7]]
    assert [each.params for each in tried["huber"]] == expected
    assert "Salinas and Erickson 2024" in page(default) and "Optuna (" not in page(default)


def test_a_slow_model_that_is_far_behind_on_subsamples_is_left_out_unless_named(
    compare, monkeypatch
):
    monkeypatch.setattr(screening, "CHEAP_MS", 0)
    monkeypatch.setattr(screening, "CHEAP_SHARE", 0)
    frame, names = linear_table(3000, noise=0.1), ("ols", "ridge", "cart", "biscuit")
    default, named = compare(frame, registry=unnamed(*names)), compare(frame, models=names)
    row = board(default).loc["biscuit"]
    assert row["status"] == "skipped" and "far behind on a subsample of" in row["reason"]
    assert "screened" in note_codes(default) and "growing subsamples" in page(default)
    assert board(named).loc["biscuit", "n_resamples"] == 10 and "screened" not in note_codes(named)
    assert set(default.retained) == set(named.retained) == {"ols", "ridge"}


def test_the_leader_runs_however_small_the_allowance(compare, monkeypatch):
    for name in ("CHEAP_MS", "ALLOWANCE_MS", "LEAST_ALLOWANCE_MS"):
        monkeypatch.setattr(screening, name, 0)
    result = compare(linear_table(3000), registry=unnamed("ols", "ridge", "lasso", "knn"))
    assert [model.name for model in result.record.contestants] == [result.best] != ["knn"]
    assert board(result)["reason"].str.contains("too large for all models").sum() >= 2


def test_a_wide_table_is_narrowed_inside_each_fold_and_again_for_prediction(compare, tmp_path):
    narrow = benchzoo.Model("narrow", regressor=Ridge(), needs=benchzoo.Needs(best_columns=5))
    registry = benchzoo.Registry([narrow])
    # Columns chosen on all rows would fit this noise well.
    noise = compare(noise_table(60, 500), registry=registry)
    assert board(noise).loc["narrow", "mean"] > board(noise).loc["baseline", "mean"]
    frame = linear_table(100, 300, noise=0.5)
    result = compare(frame, registry=registry, out=tmp_path, report=False)
    named = compare(frame, registry=registry, models="narrow")
    assert board(result).loc["narrow", "mean"] < 0.7 < board(named).loc["narrow", "mean"]
    assert "best_columns" in note_codes(result) and "best_columns" not in note_codes(named)
    assert "5 columns most associated" in page(result)
    train, test = result.splits[0]
    pipeline = benchzoo.load(tmp_path).pipeline("narrow", 0, registry)
    again = pipeline.fit(frame.iloc[train], frame["y"].iloc[train]).predict(frame.iloc[test])
    np.testing.assert_allclose(again, result.predictions("narrow")["prediction"][: len(test)])


def test_least_squares_is_called_logistic_on_classes_and_answers_to_both_names(compare):
    frame = linear_table(classes=2)
    for name in ("ols", "logistic", "glm"):
        result = compare(frame, models=name)
        assert set(board(result).index) == {"logistic", "baseline"}
        pd.testing.assert_frame_equal(result.predict(frame, name), result.predict(frame))
    assert compare(linear_table(), models="logistic").best == "ols"
    assert "logistic" not in board(compare(frame, models="ols,lda", exclude="ols")).index


def two_parts(n, seed):
    """A sum of many columns, which suits least squares, and steps, which suit a tree."""
    frame = linear_table(n, 12, seed=seed).drop(columns="y")
    return frame.assign(y=frame.iloc[:, 1:].sum(axis=1) / 3 + 2 * (frame["x0"].abs() > 0.7))


@pytest.mark.parametrize("holdout", [None, 0.4])
def test_the_verdict_names_the_ensemble_where_it_is_better(compare, tmp_path, holdout):
    options = {"models": "ols,cart,knn", "estimate": True, "out": tmp_path, "report": False}
    result, fresh = compare(two_parts(500, 0), holdout=holdout, **options), two_parts(4000, 1)
    found = benchzoo.load(tmp_path).ensemble_estimate
    error = np.sqrt(np.mean((result.predict(fresh, "ensemble")["prediction"] - fresh["y"]) ** 2))
    assert found == result.ensemble_estimate and found.is_better
    assert 0.85 * found.low < error < found.high
    assert found.gain.value == pytest.approx(result.estimate.value - found.value)
    assert "so it is the better choice" in page(result)
    assert result.summary["ensemble_estimate"]["gain"]["baseline"] == result.best


def test_on_noise_the_ensemble_is_expected_to_gain_nothing(compare):
    gains = []
    for seed in range(6):
        result = compare(noise_table(80, 8, seed), models="ridge,pls,knn,cart", estimate=True)
        if found := result.ensemble_estimate:
            assert not found.is_better
            gains.append(1 - found.value / result.estimate.baselines["baseline"])
    assert len(gains) >= 3 and np.mean(gains) < 0.005


def test_in_time_the_ensemble_scores_like_its_members_from_the_first_window_on(compare):
    walk = np.random.default_rng(0).normal(size=200).cumsum() + np.arange(200) / 2
    frame = pd.DataFrame({"t": np.arange(200), "y": walk})
    result = compare(frame, time="t", lags=1, models="ols,cart", preset="quick")
    # Each window has its own weights, but the mean of all rows belongs in none of them.
    members = [result.record.model(name).scores for name in ("ols", "cart", "last_value")]
    assert (result.record.ensemble.scores <= np.max(members, axis=0) + 1e-9).all()


def test_the_methods_say_how_each_kind_of_model_was_tuned(compare):
    frame = linear_table(noise=0.2)
    brief, named = compare(frame, registry=unnamed("huber")), compare(frame, models="huber")
    assert "after at most 3 resamples went on" in page(brief) and "Kuhn" not in page(brief)
    assert "Kuhn 2014" in page(named) and "nearer the lead" not in page(named)


def test_a_default_run_does_not_take_the_place_of_repeats_that_were_asked_for(compare):
    record = compare(linear_table(), models="ols", repeats=5).record
    definitions = {model.name: (model.definition, "") for model in record.models}
    for repeats, lost in ((None, "5 repeats"), (10, "")):
        settings = replace(record.settings, repeats=repeats)
        assert would_lose(record, settings, definitions, 10) == lost
