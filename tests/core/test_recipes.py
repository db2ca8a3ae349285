"""--recipes in a whole run: the race, the results, and the models that come out."""

import pickle
import shlex
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, PowerTransformer

import benchzoo
from benchzoo import InputError, Model
from benchzoo.analysis import listing
from benchzoo.analysis.comparison import Analysis
from benchzoo.cli import main
from benchzoo.fitting.fitter import Fitter
from benchzoo.preprocess.steps.variant import STEPS
from benchzoo.run import crossing
from benchzoo.run.agenda import agenda_of
from benchzoo.settings import Settings
from support import board, count_table, linear_table, noise_table, survival_table

QUICK = {"preset": "quick"}


def curved(n=200, seed=0):
    """y is a line in the logarithm of x0."""
    frame = linear_table(n, seed=seed)
    return frame.assign(x0=np.exp(1.5 * frame["x0"] + 2), y=frame["y"] + 20)


def rmse(pipeline, frame, splits):
    X, scoring = frame.drop(columns="y"), "neg_root_mean_squared_error"
    return -cross_val_score(pipeline, X, frame["y"], cv=splits, scoring=scoring)


@pytest.fixture(scope="module")
def run(compare, tmp_path_factory):
    return compare(
        curved(),
        models="ols,knn,cart",
        recipes="YeoJohnson,pca,log_target,knn_impute,smote",
        estimate=True,
        importance_samples=None,
        reduce=True,
        out=tmp_path_factory.mktemp("recipes") / "run",
        **QUICK,
    )


def test_a_variant_scores_what_scikit_learn_gives_it_and_wins_where_it_should(run):
    expected = rmse(make_pipeline(PowerTransformer(), LinearRegression()), curved(), run.splits)
    assert run.best == "ols+yeo_johnson" and run.beats_baseline
    assert run.record.model(run.best).scores == pytest.approx(expected, abs=1e-8)


def test_a_recipe_is_skipped_where_it_cannot_change_a_model(run):
    reasons = board(run).query("status == 'skipped'")["reason"]
    assert "order of a number" in reasons["cart+yeo_johnson"]
    assert reasons["ols+knn_impute"] == "no number is missing"
    assert reasons["knn+smote"] == "the recipe is for classes"
    assert len(reasons) == 7 and not any(name.startswith("baseline+") for name in board(run).index)


def test_gains_are_paired_differences_of_the_resamples(run):
    scores = run.resamples.pivot(index="resample", columns="model", values="score")
    gains, typical = (
        run.recipe_gains.set_index(["recipe", "model"]),
        run.recipes.set_index("recipe"),
    )
    for recipe, model in gains.index:
        difference = scores[model] - scores[f"{model}+{recipe}"]
        assert gains.loc[(recipe, model), "gain"] == pytest.approx(difference.mean())
    assert typical.loc["pca", "gain"] == pytest.approx(gains.loc["pca", "gain"].median())
    assert typical.loc["yeo_johnson", "low"] > 0 and typical["models"].tolist() == [2, 3, 3, 0, 0]


def test_the_report_and_the_folder_hold_the_gains(run):
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert (
        "typical one of 2 models, yeo_johnson improved the RMSE" in page
        and "Yeo and Johnson (2000)" in page
    )
    assert (
        "recipes=[&#39;YeoJohnson&#39;, " in page
        and (run.path / "figures" / "recipes.svg").exists()
    )
    assert pd.read_csv(run.path / "recipes.csv")["recipe"][0] == "yeo_johnson"
    pd.testing.assert_frame_equal(benchzoo.load(run.path).recipe_gains, run.recipe_gains)


@pytest.mark.parametrize("model", ["ols+yeo_johnson", "knn+pca", "cart+log_target"])
def test_the_pipeline_gives_the_races_score_and_survives_a_pickle(run, model):
    (train, test), frame = run.splits[1], curved()
    fitted = run.pipeline(model, resample=1).fit(frame.iloc[train], frame["y"].iloc[train])
    found = pickle.loads(pickle.dumps(fitted)).predict(frame.iloc[test])
    score = run.resamples.query("model == @model and resample == 1")["score"].item()
    assert root_mean_squared_error(frame["y"].iloc[test], found) == pytest.approx(score)


@pytest.mark.parametrize("model", ["ols+yeo_johnson", "ols+pca", "ols+log_target"])
def test_contributions_add_up_in_the_original_variables(run, model):
    found = run.predict(curved(3, 1), model=model, explain=True)
    parts = found[[*(f"contribution_x{i}" for i in range(4)), "base"]]
    assert parts.sum(axis=1).to_numpy() == pytest.approx(found["prediction"].to_numpy())


def test_an_equation_is_given_only_where_it_is_true(run):
    with pytest.raises(InputError, match="only after some recipes"):
        run.equation("ols+yeo_johnson")
    terms, new = run.equation("ols+log_target").set_index("variable"), curved(2, 1)
    step = run.predict(new.assign(x1=new["x1"] + 1), "ols+log_target")["prediction"]
    ratios = step / run.predict(new, "ols+log_target")["prediction"]
    assert ratios.to_numpy() == pytest.approx(np.exp(terms.loc["x1", "coefficient"]))
    assert terms["low"].isna().all() and set(run.coefficients["model"]) <= {"ols"}
    assert run.reduction.query("n_variables == 2")["variables"].item() == "x0,x1"


def test_importances_stay_in_the_original_variables_after_mixing(compare):
    frame = linear_table(200)
    frame["y"] = 3 * frame["x1"] * frame["x3"] + 0.1 * frame["y"].to_numpy()[::-1]
    options = {"importance_samples": None, "reduce": True} | QUICK
    result = compare(frame, models="ols", recipes="interactions", **options)
    own = result.importances.query("model == 'ols+interactions'").set_index("variable")["mean"]
    assert own[["x1", "x3"]].min() > 0.5 > 0.01 > own[["x0", "x2"]].abs().max()
    assert sorted(result.record.reduction.variables) == ["x1", "x3"]


class Counted(PCA):
    sizes: ClassVar = []

    def fit_transform(self, X, y=None):
        self.sizes.append(len(X))
        return super().fit_transform(X, y)


def test_a_recipe_is_fitted_once_a_fold_on_its_training_rows_for_all_models():
    options = {"target": "y", "models": "ols,cart,biscwit", "recipes": Counted(2)}
    agenda = agenda_of(linear_table(100), Settings.checked(options))
    ((name, problem),) = agenda.problems.items()
    fitter = Fitter("counted", problem, {})
    for workflow in agenda.setups[name].workflows.variants_of(problem):
        fitter.workflows[workflow.name] = workflow
        for index in range(2):
            assert fitter.fold(workflow.name, ("resample", index)).X_new.shape == (10, 2)
    assert len(fitter.workflows) == 3 and Counted.sizes == [90, 90]


def test_a_filter_on_the_target_finds_nothing_in_noise(compare):
    frame, chosen = noise_table(60, 500), SelectKBest(f_regression, k=5)
    result = compare(frame, models="ols", recipes={"top": chosen}, estimate=True, **QUICK)
    expected = rmse(make_pipeline(chosen, LinearRegression()), frame, result.splits)
    assert result.record.model("ols+top").scores == pytest.approx(expected, abs=1e-8)
    assert result.beats_baseline is False


def test_an_own_transformer_gets_names_and_units_and_is_needed_again(compare, tmp_path):
    frame = curved()
    logged = make_column_transformer((FunctionTransformer(np.log), ["x0"]), remainder="passthrough")
    options = {"models": "ols", "out": tmp_path / "run", "report": False} | QUICK
    result = compare(frame, recipes=["pca", ("logged", logged)], **options)
    pipeline = make_pipeline(logged, LinearRegression())
    assert result.best == "ols+logged"
    assert result.record.model(result.best).scores == pytest.approx(
        rmse(pipeline, frame, result.splits)
    )
    expected = pipeline.fit(frame.drop(columns="y"), frame["y"]).predict(frame)
    again = benchzoo.load(result.path, recipes={"logged": logged})
    assert again.predict(frame)["prediction"].to_numpy() == pytest.approx(expected)
    for recipes in (None, {"logged": PCA()}):
        with pytest.raises(InputError, match="needs the transformer"):
            benchzoo.load(result.path, recipes=recipes).predict(frame)
    more = benchzoo.add(result, "ridge", jobs=1)
    assert {"ols+logged", "ridge+logged", "ridge+pca"} <= set(more.resamples["model"])


def test_an_own_transformer_may_read_text_and_pass_on_a_category(compare):
    rng, frame = np.random.default_rng(0), linear_table(150)
    is_good = rng.random(150) < 0.5
    notes = [
        f"visit {i} was {'good' if own else 'poor'} on the whole" for i, own in enumerate(is_good)
    ]
    frame = frame.assign(note=notes, site=rng.choice(list("abc"), 150), y=frame["y"] + 9 * is_good)
    words = make_column_transformer(
        (TfidfVectorizer(min_df=5), "note"), remainder="passthrough", sparse_threshold=0
    )
    result = compare(frame, models="ridge", recipes={"words": words}, **QUICK)
    assert board(result).loc["ridge+words", "mean"] < 1.3 < 4 < board(result).loc["ridge", "mean"]
    new = (
        frame[:1]
        .loc[[0, 0]]
        .assign(note=[f"visit 999 was {w} on the whole" for w in ("poor", "good")])
    )
    assert np.diff(result.predict(new)["prediction"]) == pytest.approx(9, abs=1)


def test_a_transformer_that_fails_costs_only_its_own_variants(compare):
    broken = make_column_transformer(("passthrough", ["absent"]))
    own = Model("own", regressor=make_pipeline(PCA(2), LinearRegression()))
    registry = benchzoo.default_registry().select("ols").add(own)
    found = board(compare(curved(), registry=registry, recipes=[broken, "pca"], **QUICK))
    assert found.loc["ols+columntransformer", "reason"].startswith("its recipe raised ValueError")
    assert found.loc["ols+pca", "n_resamples"] == 5 and "Pipeline" in found.loc["own+pca", "reason"]


@pytest.mark.parametrize(
    ("recipes", "message"),
    [
        ("pcaa", "did you mean pca"),
        ("pca+pca", "twice"),
        ([PCA], "scikit-learn transformer"),
        ([PCA(1), PCA(2)], "two recipes are called 'pca'"),
        ({"a+b": PCA()}, "may hold only"),
    ],
)
def test_a_bad_recipe_is_refused_before_the_table_is_read(compare, recipes, message):
    with pytest.raises(InputError, match=message):
        compare("absent.csv", recipes=recipes)


def test_unnamed_models_share_an_allowance_and_keep_at_most_one_variant(compare, monkeypatch):
    monkeypatch.setattr(crossing, "LEAST_MS", 120)
    monkeypatch.setattr(crossing, "SHARE", 0)
    registry = benchzoo.default_registry().select("ols", "ridge", "pls", "extra_trees", "mlp")
    options = {"registry": registry, "recipes": "yeo_johnson,quantile", "folds": 5, "repeats": 2}
    found = board(result := compare(curved(), **options))
    best, other = found.loc[["extra_trees", "mlp"], "mean"].sort_values().index
    assert found.loc[f"{best}+quantile", "n_resamples"] > 0
    assert "likelier to lead" in found.loc[f"{other}+quantile", "reason"]
    assert found.loc["ols+yeo_johnson", "retained"]
    monkeypatch.setattr(listing, "MOST_LISTED", 5)
    shown = set(listing.shortened(result.record, result.leaderboard.dropna(subset="mean"))["model"])
    assert {"ols", "mlp", "ols+yeo_johnson"} <= shown and "ols+quantile" not in shown
    assert found.loc["ols+quantile", "reason"].startswith("it was behind ols+yeo_johnson after 5")


def series(n=120):
    rng = np.random.default_rng(0)
    y = np.exp(np.arange(n) / 30 + 0.05 * rng.normal(size=n))
    return linear_table(n).assign(t=np.arange(n), y=y)


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (linear_table(150, classes=3)[lambda f: (f["y"] != "a") | (f.index < 60)], {}),
        (count_table(), {"exposure": "size", "models": "poisson,cart"}),
        (survival_table(), {"event": "status", "models": "cox"}),
        (curved(120).assign(w=np.linspace(1, 4, 120)), {"weights": "w", "holdout": 0.2}),
        (series(), {"time": "t", "horizon": 2, "models": "ridge,cart"}),
    ],
    ids=["classes", "counts", "survival", "weights", "forecasts"],
)
def test_every_recipe_runs_or_is_skipped_for_every_kind_of_run(compare, frame, options):
    frame = frame.assign(x3=frame["x3"].mask(frame.index % 9 == 0), x2=frame["x1"] * 2)
    options = {"models": "ridge,cart", "candidates": 1} | QUICK | options
    options |= {"folds": 2} if "time" not in options else {"initial": 80, "assess": 20}
    result = compare(frame, recipes=list(STEPS), **options)
    found = board(result)
    assert set(found["status"]) <= {"complete", "stopped", "skipped"}, found["reason"].tolist()
    assert (result.recipes["models"] > 0).sum() >= 9


def test_a_logged_series_is_forecast_from_its_logged_past(compare):
    result = compare(series(), time="t", lags=1, models="cart", recipes="log_target", **QUICK)
    scores = board(result)["mean"]
    assert scores["cart+log_target"] < 1.3 * scores["last_value"] < 0.2 * scores["baseline"]


def test_the_command_line_takes_a_registrys_transformer_in_a_study(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    curved().assign(site=["a", "b"] * 100).to_csv("data.csv", index=False)
    (tmp_path / "mine.py").write_text(
        "import benchzoo\nfrom sklearn.preprocessing import PowerTransformer as P\n"
        "registry = benchzoo.default_registry().with_recipes(power=P())\n"
    )
    given = "data.csv --target y --by site --models ols --recipes power --preset quick --jobs 1"
    assert main(f"compare {given} --registry mine.py --out run --no-estimate".split()) == 0
    assert pd.read_csv("run/recipes.csv")[["unit", "recipe"]].to_numpy().tolist() == [
        ["a", "power"],
        ["b", "power"],
    ]
    assert 'id="recipe-gains"' in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    predict = shlex.split("predict run data.csv --unit a --model ols+power --out new.csv")
    assert main(predict) == 2 and "needs the transformer" in capsys.readouterr().err
    assert main([*predict, "--registry", "mine.py"]) == 0


def costs(n=300):
    frame = linear_table(n)
    return frame.assign(y=np.exp(frame["x0"] / 2 + np.random.default_rng(1).normal(size=n)))


def test_a_logged_target_gives_the_median_where_the_metric_is_the_mae(compare):
    frame = costs()
    result = compare(frame, models="ols", recipes="log_target", metric="mae", **QUICK)
    found = result.predict(frame, "ols+log_target")["prediction"]
    assert result.best == "ols+log_target" and (frame["y"] < found).mean() == pytest.approx(
        0.5, abs=0.04
    )
    far = result.predict(frame.assign(x0=frame["x0"].mask(frame.index == 0, 1e4)), "ols+log_target")
    assert far["prediction"][0] == pytest.approx(2 * frame["y"].max())


class Exploding(RegressorMixin, BaseEstimator):
    def __init__(self, inner):
        self.inner = inner

    def fit(self, X, y):
        self.fitted_ = clone(self.inner).fit(X, y)
        return self

    def predict(self, X):
        return self.fitted_.predict(X) + 1e5 * (X["x3"].to_numpy() == 4)


def test_a_model_that_explodes_on_one_row_changes_neither_the_estimate_nor_the_ensemble(compare):
    frame = linear_table(80)
    frame.loc[0, "x3"] = 4.0
    frame["y"] += frame["x0"] ** 2
    squared = PolynomialFeatures(2), LinearRegression()
    wild = Model("wild", regressor=Exploding(make_pipeline(*squared)), inputs="named")
    tame = benchzoo.default_registry().select("ols", "ridge")
    without, with_it = (
        compare(frame, registry=own, estimate=True, **QUICK) for own in (tame, tame.add(wild))
    )
    assert board(with_it).loc["wild", "median"] < board(with_it).loc["ols", "median"]
    assert with_it.estimate.value == pytest.approx(without.estimate.value)
    assert with_it.ensemble["mean"] < 1.1 * without.ensemble["mean"]


def test_a_recipe_is_added_to_a_finished_run_and_an_idle_step_is_named(compare):
    frame = curved().assign(x3=lambda own: own["x3"].mask(own.index % 7 == 0))
    first = compare(frame, models="ols,cart", recipes="knn_impute", **QUICK)
    more = benchzoo.add(first, recipes="knn_impute+missing_flags,knn_impute+quantile", jobs=1)
    assert (
        len(more.recipes) == 3 and "order" in board(more).loc["cart+knn_impute+quantile", "reason"]
    )
    assert any("missing_flags does nothing" in note.message for note in more.notes)
    with pytest.raises(InputError, match="name ols as a model, and pca in --recipes"):
        compare(frame, models="ols+pca")


def test_the_leading_models_gain_is_told_apart_from_the_typical_ones(run):
    """Twelve poor models lose 5 by the recipe, and the eight best gain 1."""
    record, wobble = run.record, np.arange(5) / 100
    models = [record.model("baseline")]
    for index in range(20):
        own, gain = (np.full(5, 2.0), 1) if index < 8 else (np.full(5, 10.0), -5)
        models.append(plain := replace(record.model("ols"), name=f"m{index}", scores=own))
        scores = own - gain + wobble - wobble.mean()
        models.append(replace(plain, name=f"m{index}+pca", recipe="pca", scores=scores))
    found = Analysis(replace(record, models=models))
    assert found.recipes.loc[0, ["gain", "leaders_gain"]].tolist() == pytest.approx([-3.2, 1])
    assert "among the best 8, it improved it by 1.00" in found.about_recipes
