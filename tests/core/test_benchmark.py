import sqlite3
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from optuna.distributions import FloatDistribution
from scipy.stats import binomtest, friedmanchisquare, gmean, rankdata
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.preprocessing import FunctionTransformer

import benchzoo
from benchzoo.analysis import benchmark_statements as said
from benchzoo.analysis.scope import Scope
from benchzoo.cli import main
from benchzoo.report.benchmark_page import BenchmarkPage
from benchzoo.report.figures.benchmark import charts
from benchzoo.run.tasks import Tasks
from support import linear_table, survival_table


class Fragile(RegressorMixin, BaseEstimator):
    """Least squares, moved by `shift`, which fails on a table of two columns."""

    def __init__(self, shift=0.0):
        self.shift = shift

    def fit(self, X, y):
        if X.shape[1] == 2:
            raise ValueError("too narrow")
        self.line_ = LinearRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.line_.predict(X) + self.shift


@pytest.fixture(scope="module")
def workers():
    with benchzoo.LocalWorkers(1) as pool:
        yield pool


@pytest.fixture(scope="module")
def benchmark(workers):
    light = {"scheduler": workers, "estimate": False, "folds": 3}
    return lambda tasks, **options: benchzoo.benchmark(tasks, **(light | options))


@pytest.fixture(scope="module")
def mixed(benchmark):
    registry = benchzoo.default_registry().select("ols", "ridge", "knn")
    tasks = {
        "plain": (linear_table(), "y"),
        "narrow": {"data": linear_table(p=2, seed=1), "target": "y", "metric": "r2"},
        "held": {"data": linear_table(seed=2), "target": "y", "test": linear_table(seed=3)},
        "=<b>$x^$": {"data": linear_table(classes=2), "target": "y", "metric": "roc_auc"},
    }
    return benchmark(tasks, registry=registry.add(benchzoo.Model("mine", regressor=Fragile())))


def test_a_holdout_score_is_scikit_learns(mixed):
    train, test = linear_table(seed=2), linear_table(seed=3)
    line = LinearRegression().fit(train.drop(columns="y"), train["y"])
    expected = root_mean_squared_error(test["y"], line.predict(test.drop(columns="y")))
    assert mixed.scores.set_index(["table", "model"])["score"]["held", "mine"] == pytest.approx(
        expected
    )
    assert mixed.tables["scored_on"].tolist() == ["resamples", "resamples", "holdout", "resamples"]


def test_a_table_scores_as_it_does_alone(mixed, workers):
    options = {"folds": 3, "repeats": 1, "estimate": False, "importance_samples": 0}
    alone = benchzoo.compare(
        linear_table(), "y", models="ols,ridge,knn", tuning="equal", scheduler=workers, **options
    )
    within = mixed.comparison("plain").leaderboard.set_index("model")["mean"]
    assert within.drop("mine").to_dict() == alone.leaderboard.set_index("model")["mean"].to_dict()


def test_errors_are_distances_from_a_perfect_score(mixed):
    for _, own in mixed.scores.dropna(subset="score").groupby("table"):
        errors = own["score"] if own["metric"].iloc[0] == "rmse" else 1 - own["score"]
        assert np.allclose(own["relative_error"], errors / errors.min())
        assert own["relative_error"].iloc[0] == 1


def test_a_failure_ranks_last_and_a_model_that_did_not_run_is_not_ranked(mixed):
    ranks = mixed.ranks.set_index(["scope", "model"])
    assert ranks.loc["all"]["mean_rank"].dropna().index.tolist() == ["ridge", "knn"]
    assert ranks.loc[("all", "mine"), ["scored", "failed", "not_run"]].tolist() == [2, 1, 1]
    scores = mixed.scores.query("task == 'regression' and model != 'baseline'")
    losses = scores.pivot(index="table", columns="model", values="loss").round(9).fillna(np.inf)
    expected = dict(zip(losses, rankdata(losses, axis=1).mean(axis=0), strict=True))
    assert ranks.loc["regression"]["mean_rank"].dropna().to_dict() == pytest.approx(expected)
    assert np.isnan(ranks["relative_error"]["regression", "mine"])
    pair = mixed.wins.set_index(["scope", "model", "against"]).loc["all", "mine", "ols"]
    assert pair[["tables", "wins", "ties", "losses"]].tolist() == [3, 0, 2, 1]


def test_the_page_says_what_is_missing_and_keeps_text_as_text(mixed, tmp_path):
    page = mixed.report(tmp_path / "page.html").read_text()
    assert "too narrow" in page and "mine has a score on 2 of 4 tables" in page
    assert "=&lt;b&gt;$x^$" in page and "<b>$x" not in page
    assert {"ranks", "wins", "relative_error", "cost", "ranks_regression"} <= set(mixed.figures)
    assert "\n'=<b>$x^$," in mixed.files(with_report=False)["benchmark_tables.csv"]
    assert "mean rank" in mixed._repr_html_()


def test_the_statistics_are_scipys():
    errors = np.random.default_rng(0).lognormal(np.linspace(0, 1.5, 4), 0.4, (15, 4))
    errors[0, 1] = 1.005 * errors[0, 0]
    wide = pd.DataFrame(errors, columns=list("abcd")).rename_axis(index="table", columns="model")
    ratios = wide.div(wide.min(axis=1), axis=0)
    long = pd.DataFrame(
        {"loss": wide.stack(), "error": wide.stack(), "relative_error": ratios.stack()}
    )
    scope = Scope("all", long.reset_index().assign(family="f", status="scored", cpu_seconds=1.0))
    summary = scope.summary.set_index("model").sort_index()
    assert summary["friedman_p"].iloc[0] == pytest.approx(friedmanchisquare(*errors.T).pvalue)
    # Demšar's (2006) table 5 gives 2.569 for four models.
    assert summary["critical_difference"].iloc[0] == pytest.approx(2.569 * (20 / 90) ** 0.5, 1e-3)
    assert np.allclose(summary["relative_error"], gmean(ratios))
    pair = scope.wins.set_index(["model", "against"]).loc["a", "b"]
    wins, losses = (np.sum(errors[:, i] > 1.01 * errors[:, 1 - i]) for i in (1, 0))
    assert pair[["wins", "ties", "losses"]].tolist() == [wins, 15 - wins - losses, losses]
    assert pair["ties"] and pair["p"] == pytest.approx(binomtest(wins, wins + losses).pvalue)
    assert pair["error_ratio"] == pytest.approx(gmean(errors[:, 0] / errors[:, 1]))


def scope_of(errors):
    """From each model's errors, which are NaN where it did not run."""
    wide = pd.DataFrame(errors).rename_axis(index="table", columns="model").rename(index=str)
    long = wide.melt(ignore_index=False, value_name="loss").reset_index()
    least = long.groupby("table")["loss"].transform("min")
    long = long.assign(error=long["loss"], relative_error=long["loss"] / least, cpu_seconds=1.0)
    long["family"] = np.where(long["model"] == "baseline", "baseline", "linear")
    return Scope("all", long.assign(status=np.where(long["loss"].isna(), "skipped", "scored")))


def test_a_table_on_which_only_the_baseline_ran_is_not_counted():
    scope = scope_of({"baseline": [9, 9, 9], "a": [1, 1, np.nan], "b": [2, 2, np.nan]})
    assert said.lead(scope).startswith("Over 2 tables, a has")
    assert said.gaps(scope) == "Tables on which no model but the baselines ran are left out: 2."
    assert scope.summary["relative_error"].tolist() == pytest.approx([1, 2, 9])


def test_the_box_plot_marks_a_table_that_is_off_its_scale():
    scope = scope_of({"a": np.ones(8), "b": [*np.linspace(1.1, 1.3, 7), 4.6]})
    (chart,) = (chart for chart in charts(scope, [], "a") if chart.name == "relative_error")
    chart.draw(figure := Figure())
    texts = " ".join(text.get_text() for text in figure.findobj(Text))
    assert "(worst 4.60)" in texts and texts.count("→") == 1


def total_gain(observed, predicted):
    return np.sum(5 - np.abs(observed - predicted))


def test_a_scorer_has_the_errors_and_ties_of_the_same_built_in_metric(benchmark, tmp_path):
    metrics = {"ours": "mae", "theirs": "neg_mean_absolute_error", "total": total_gain}
    tasks = {n: {"data": linear_table(), "target": "y", "metric": m} for n, m in metrics.items()}
    benchmark(tasks, models="ols,ridge", report=False, out=tmp_path)
    result = benchzoo.load(tmp_path)
    errors = result.scores.pivot(index="model", columns="table", values="relative_error")
    assert np.allclose(errors["theirs"], errors["ours"]) and errors["total"].isna().all()
    assert result.wins.set_index(["model", "against"])["ties"]["ols", "ridge"] == 2
    assert "On total, only equal scores tie" in said.ties(result.scopes["all"])


def test_recipes_count_as_variants_and_an_idle_one_equals_its_plain_model(benchmark):
    twins = linear_table(seed=1).assign(x3=lambda own: own["x0"] + own["x3"] / 10)
    registry = (
        benchzoo.default_registry().select("knn").add(benchzoo.Model("mine", regressor=Fragile()))
    )
    tasks = {"apart": (linear_table(), "y"), "twins": (twins, "y")}
    result = benchmark(tasks, registry=registry, recipes="drop_correlated,knn_impute")
    scores = result.scores.set_index(["table", "model"])["score"]
    assert scores["apart", "mine+drop_correlated"] == scores["apart", "mine"]
    assert scores["twins", "mine+drop_correlated"] != scores["twins", "mine"]
    assert result.ranks["mean_rank"].count() == 4 and result.own_models == ["mine"]
    methods = str(vars(BenchmarkPage(result).content()["methods"]))
    assert "compared 2 models and 2 variants with recipes" in methods
    assert "drop_correlated, with" in methods and "of mine were compared by two-sided" in methods


def spend(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass


def slow_step(X):
    spend(0.03 * (len(X) > 60))
    return X


def slow_metric(observed, predicted):
    spend(0.03 * (np.ptp(predicted) > 0 and len(observed) == 40))
    return np.abs(observed - predicted).mean()


def test_every_variant_pays_for_its_recipe_once_a_fold_and_none_for_scoring(benchmark):
    space = {"shift": FloatDistribution(0, 1)}
    registry = [benchzoo.Model(name, regressor=Fragile(), space=space) for name in "ab"]
    options = {"registry": registry, "candidates": 2, "metric": slow_metric}
    result = benchmark(
        [(linear_table(), "y")], recipes={"slow": FunctionTransformer(slow_step)}, **options
    )
    times = result.scores.set_index("model")[["fit_seconds", "cpu_seconds"]]
    for name in "ab":
        assert times["fit_seconds"][name] < 0.03 < times["fit_seconds"][f"{name}+slow"]
    extra = times["cpu_seconds"][["a+slow", "b+slow"]] / times["fit_seconds"]["a+slow"]
    assert extra.between(2.5, 4.5).all()  # Three folds, and not six fits.


def test_a_model_that_is_far_behind_is_tuned_and_resampled_like_the_leader(benchmark):
    registry = [
        benchzoo.Model(
            name, regressor=Fragile(low), space={"shift": FloatDistribution(low, low + 1)}
        )
        for name, low in (("good", 0.0), ("bad", 9.0))
    ]
    efforts = {}
    for tuning in ("equal", "raced"):
        options = {"registry": registry, "tuning": tuning, "folds": 5, "repeats": 2}
        result = benchmark([(linear_table(), "y")], **options)
        record = result.comparison("table 1").record
        efforts[tuning] = [(len(m.tried), len(m.scores)) for m in record.contestants]
        bad, depth = record.model("bad"), min(len(m.scores) for m in record.scored)
        score = result.scores.set_index("model")["score"]
        assert score["baseline"] == pytest.approx(record.model("baseline").scores[:depth].mean())
        assert score["bad"] == pytest.approx(bad.scores.mean())
    assert efforts["equal"] == [(7, 10), (7, 10)] and efforts["raced"][1][1] == 5
    assert "which favours them" in result._repr_html_()


def test_each_fold_is_scored_with_the_penalty_that_the_other_folds_choose(benchmark):
    result = benchmark(
        [(linear_table(40, 10, noise=2), "y")], models="ridge", folds=5, preset="full"
    )
    model = result.comparison("table 1").record.model("ridge")
    (folds,) = (tried.scores for tried in model.tried)
    expected = np.mean([folds[i, np.delete(folds, i, 0).mean(axis=0).argmin()] for i in range(5)])
    assert expected > model.scores.mean()
    assert result.scores.set_index("model")["score"]["ridge"] == pytest.approx(expected)


def test_kinds_without_a_common_model_and_a_perfect_fit_still_give_a_report(benchmark):
    tasks = [
        {"data": survival_table(), "target": "y", "event": "status"},
        {"data": linear_table(noise=0), "target": "y"},
    ]
    result = benchmark(tasks, models="ols,cox")
    assert result.ranks["mean_rank"].isna().all()
    assert result.scores.query("task == 'regression'")["relative_error"].isna().all()
    assert "There are no mean ranks over 2 tables" in result._repr_html_()


def test_the_command_resumes_extends_and_opens_one_table(benchmark, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    linear_table().to_csv("data/a.csv", index=False)
    linear_table(seed=1).to_csv("data/b.csv", index=False)
    tasks, out = tmp_path / "data" / "tasks.csv", "reports/tasks-benchmark"
    command = (
        "benchmark data/tasks.csv --models ols,knn --folds 3 --jobs 1 --no-estimate --no-report"
    )

    def trials():
        with closing(sqlite3.connect(f"{out}/run.sqlite")) as store:
            return set(store.execute("SELECT key, seconds FROM trials"))

    tasks.write_text("data,target,drop\na.csv,y,\n")
    benchmark(tasks, models="ols,knn", report=False, out=out)
    before = trials()
    tasks.write_text('data,target,drop\na.csv,y,\nb.csv,y,"x2,x3"\n')
    assert main(command.split()) == 0
    assert before < trials() and "ols has the best mean rank of 2" in capfd.readouterr().out
    loaded = benchzoo.load(out)
    assert loaded.tables["n_predictors"].tolist() == [4, 2]
    assert (
        loaded.files(False)["benchmark_ranks.csv"]
        == (tmp_path / out / "benchmark_ranks.csv").read_text()
    )
    predict = ["predict", out, "data/b.csv", "--out", "p.csv"]
    assert main(predict) == 2 and "choose with --table from a and b" in capfd.readouterr().err
    assert main([*predict, "--table", "b"]) == 0 and len(pd.read_csv("p.csv")) == 120


def test_cells_are_read_as_written_and_override_the_command(tmp_path):
    text = "\ufeffData;target;folds;reduce;no-estimate\na.csv;NA;4;false;yes\n;;;;\na.csv;01;;;\n"
    (path := tmp_path / "tasks.csv").write_text(text, encoding="utf-8")
    first, second = Tasks(path, {"folds": 6, "reduce": True}).entries
    assert (first.name, second.name, first.data) == ("a NA", "a 01", str(tmp_path / "a.csv"))
    found = [(s.target, s.folds, s.reduce, s.estimate) for s in (first.settings, second.settings)]
    assert found == [(("NA",), 4, False, False), (("01",), 6, True, True)]


LISTED = {"data": ["größe.csv", "b.csv"], "target": ["Maß", "01"], "folds": [4, None]}
LISTED |= {"drop": ["x1,x2", None], "holdout": [None, 0.25], "reduce": [True, None]}


@pytest.mark.parametrize(
    ("options", "above"),
    [
        ({"sep": ";", "decimal": ",", "encoding": "cp1252"}, ""),
        ({"sep": "\t", "encoding": "utf-16"}, ""),
        ({"encoding": "utf-8", "header": [*map(str.upper, LISTED)]}, "Our tables, 2026\n\n"),
        (None, ""),
    ],
)
def test_a_list_as_people_save_it_gives_the_same_tasks(tmp_path, options, above):
    table = pd.DataFrame(LISTED).convert_dtypes().reindex([0, 9, 1]).astype({"holdout": float})
    if options is None:
        table.to_excel(path := tmp_path / "tasks.xlsx", index=False, startrow=2)
    else:
        text = above + table.to_csv(index=False, **options)
        (path := tmp_path / "tasks.csv").write_text(text, encoding=options["encoding"])
    expected = pd.DataFrame(LISTED).assign(data=[str(tmp_path / name) for name in LISTED["data"]])
    assert Tasks(path, {}).entries == Tasks(expected, {}).entries


class Small(Fragile):
    def fit(self, X, y):
        if len(X) > 100:
            raise ValueError("too long")
        return super().fit(X, y)


def test_a_failed_holdout_is_a_failure_and_a_benchmark_takes_no_addition(
    benchmark, tmp_path, capfd
):
    models = benchzoo.default_registry()["ols"], benchzoo.Model("small", regressor=Small())
    task = {"data": linear_table(), "target": "y", "test": linear_table(seed=1)}
    benchmark([task], registry=models, out=tmp_path, report=False)
    row = benchzoo.load(tmp_path).scores.set_index("model").loc["small"]
    assert row["status"] == "failed" and "too long" in row["reason"]
    linear_table().to_csv(data := tmp_path / "a.csv", index=False)
    assert main(["add", str(tmp_path), str(data), "--models", "knn"]) == 2
    assert "to add a model to a benchmark, run it again" in capfd.readouterr().err
    assert "knn" not in set(benchzoo.load(tmp_path).scores["model"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "list of tables in .* is empty"),
        ("file,target\na.csv,y\n", "needs the columns data and target"),
        ("data,target\n", "list of tables in .* no rows"),
        ("data,target,target\na.csv,y,z\n", "the column 'target' twice"),
        ("data,target,Target\na.csv,y,z\n", "the column 'target' twice"),
        ("data,target\na.csv,\n", "table 'a': it has no target"),
        ("data,target\na.csv,z\n", "table 'a': .*'z'"),
        ("data,target\na.csv,y\nb.csv,y\n", "table 'b': .*b.csv"),
        ("data,target\na.csv,y\na.csv,y\n", "two tables are called 'a y'"),
        ("data,target,drop\na.csv,y,x1,x2\n", "line 2 has 4 fields .* put quotes"),
        ("data,target,metrik\na.csv,y,mae\n", "did you mean metric"),
        ("data,target,jobs\na.csv,y,2\n", "--jobs is for the whole benchmark"),
        ("data,target,by\na.csv,y,x1\n", "neither --by"),
        ("data,target,reduce\na.csv,y,maybe\n", "true or false"),
    ],
)
def test_a_bad_list_is_refused_before_any_fit(benchmark, tmp_path, text, message):
    linear_table().to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "tasks.csv").write_text(text)
    with pytest.raises(benchzoo.InputError, match=message):
        benchmark(tmp_path / "tasks.csv", models="ols", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
