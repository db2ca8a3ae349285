import io
import json
import runpy
import subprocess
import sys

import pandas as pd
import pytest

from benchzoo.cli import main
from support import EXAMPLES, linear_table

HOSTILE = [
    "a[1]",
    "a1",
    "b, c",
    "d:e",
    "größe",
    "=1+1",
    "\x1b[31mred",
    "<script>x</script>",
    "$x^$",
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_compare_then_report_predict_and_export(folder, capfd):
    frame = linear_table(150, len(HOSTILE), classes=2).set_axis([*HOSTILE, "Class"], axis=1)
    frame = frame.assign(
        Class=frame["Class"].replace({"a": "@low", "b": "high"}), **{"\x1b[2Jid": range(150)}
    )
    frame.to_csv("my data.csv", index=False)
    options = [
        "--models",
        "lasso,xgboost,lightgbm",
        "--preset",
        "quick",
        "--holdout",
        "0.2",
        "--jobs",
        "1",
    ]
    assert main(["compare", "my data.csv", "--target", "class", "--drop", "b, c", *options]) == 0
    out, err = capfd.readouterr()
    assert "*  lasso" in out and "Expected Brier score" in out and "\x1b" not in out + err
    assert "identifier" in err and "Warning" not in err

    run = folder / "reports" / "my_data-Class"
    assert (run / ".gitignore").read_text() == "*\n" and (run / "report.html").exists()
    assert (
        (run / "leaderboard.csv")
        .read_text()
        .startswith(
            "model,family,status,retained,mean,sd,q1,median,q3,n_resamples,fit_seconds,params,reason,"
        )
    )
    names = set(pd.read_csv(run / "importances.csv")["variable"])
    assert {"a[1]", "a1", "größe", "'=1+1", "\\x1b[31mred", "$x^$"} <= names and "b, c" not in names
    assert list(pd.read_csv(run / "holdout.csv"))[:3] == ["row", "observed", "lasso"]
    summary = json.loads((run / "summary.json").read_text())
    assert summary["beats_baseline"] is True and summary["n_rows"] == 150
    assert summary["estimate"]["low"] < summary["estimate"]["value"] < summary["estimate"]["high"]

    assert main(["report", str(run), "--retain", "ttest"]) == 0
    assert json.loads((run / "summary.json").read_text())["retain"] == "ttest"
    assert (
        main(["predict", str(run), "my data.csv", "--out", "new.csv", "--model", "ensemble"]) == 0
    )
    predictions = pd.read_csv("new.csv")
    assert len(predictions) == 150 and set(predictions["prediction"]) == {"'@low", "high"}
    assert main(["export", str(run), "--out", "model.pkl"]) == 0 and (folder / "model.pkl").exists()
    assert main(["predict", str(run), "my data.csv", "--out", "my data.csv"]) == 2
    assert len(pd.read_csv("my data.csv").columns) == len(frame.columns)


def test_a_study_from_standard_input_and_one_of_its_reports(folder, capfd, monkeypatch):
    text = (
        linear_table()
        .assign(site=["north", "south"] * 60)
        .to_csv(index=False, sep=";", decimal=",")
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    options = ["--models", "ols", "--repeats", "1", "--jobs", "1", "--no-report", "--out", "run"]
    assert main(["compare", "-", "--target", "y", "--by", "site", *options]) == 0
    assert "2 comparisons made" in capfd.readouterr().out
    assert main(["report", "run", "--unit", "South"]) == 0
    assert len(list(folder.glob("run/comparisons/y-south-*/report.html"))) == 1
    assert (folder / "run" / "study.csv").exists()


def test_a_registry_file_replaces_the_catalogue_and_a_failing_model_exits_1(folder, capfd):
    (folder / "mine.py").write_text(
        "import benchzoo\nfrom sklearn.linear_model import GammaRegressor\n"
        "registry = benchzoo.Registry([benchzoo.Model('gamma', regressor=GammaRegressor())])\n"
    )
    assert main(["models", "--registry", "mine.py", "--json"]) == 0
    assert [entry["name"] for entry in json.loads(capfd.readouterr().out)] == ["gamma"]
    linear_table().to_csv("data.csv", index=False)
    assert (
        main(
            [
                "compare",
                "data.csv",
                "--target",
                "y",
                "--registry",
                "mine.py",
                "--jobs",
                "1",
                "--no-report",
            ]
        )
        == 1
    )
    assert "failed: raised ValueError" in capfd.readouterr().out


def test_models_are_listed_by_task_and_family(capfd):
    assert main(["models", "--task", "classification", "--family", "forest"]) == 0
    out = capfd.readouterr().out
    assert "random_forest" in out and "quantile_forest" not in out and "lasso" not in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "absent.csv", "--target", "y"], "absent.csv"),
        (["compare", str(EXAMPLES / "concrete.csv")], "--target is required"),
        (
            ["compare", str(EXAMPLES / "concrete.csv"), "--target", "age", "--folds", "x"],
            "--folds takes",
        ),
        (["compare", "a.csv", "--target", "y", "--fast"], "--fast"),
        (["models", "--family", "magic"], "the families are"),
        (["report", "nowhere"], "no run folder"),
    ],
)
def test_bad_usage_exits_2_with_one_line_and_writes_nothing(folder, capfd, arguments, message):
    assert main(arguments) == 2
    out, err = capfd.readouterr()
    assert not out and message in err and err.count("\n") == 1 and not list(folder.iterdir())


def test_help_and_the_model_list_import_no_fitting_library():
    script = (
        "import sys; from benchzoo.cli import main, parser; parser().format_help()\n"
        "assert 'numpy' not in sys.modules; main(['models'])\n"
        "assert not {'sklearn', 'numba', 'pandas', 'xgboost'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_the_options_page_is_current():
    script = runpy.run_path(str(EXAMPLES.parent / "docs" / "make_options.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()
