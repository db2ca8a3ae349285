"""Run folders of released formats, which must open in every later release. Never remake them."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import benchzoo
from benchzoo.analysis.estimate import Estimator
from benchzoo.cli import main
from benchzoo.cli.arguments import parser
from benchzoo.outcomes.kinds import KINDS
from benchzoo.storage import schema
from benchzoo.storage.store import FORMAT
from support import linear_table, table

STORED = Path(__file__).parent.parent / "stored_runs"


@pytest.fixture
def opened(tmp_path):
    def load(name):
        return benchzoo.load(shutil.copytree(STORED / name, tmp_path / name))

    return load


def assert_tables_are_those_stored(result, name):
    files = result.files()
    assert "<html" in files["report.html"]
    for stored in (STORED / name).glob("*.csv"):
        (result.path / "again.csv").write_text(files[stored.name], encoding="utf-8")
        expected = pd.read_csv(stored)
        pd.testing.assert_frame_equal(
            pd.read_csv(result.path / "again.csv")[expected.columns], expected
        )


def test_format_1_comparison(opened):
    result, penguins = opened("format1-penguins"), table("penguins")
    assert_tables_are_those_stored(result, "format1-penguins")
    assert result.beats_baseline and result.estimate.method == "holdout"
    for model in ("lasso", "cart", "ensemble"):
        assert np.mean(result.predict(penguins, model)["prediction"] == penguins["species"]) > 0.85


def test_format_1_study_in_time(opened):
    study = opened("format1-diary")
    assert_tables_are_those_stored(study, "format1-diary")
    assert len(study) == 2 and len(study.skipped) == 1
    new = pd.DataFrame({"day": pd.date_range("2030-01-01", periods=3), "x": [-2.0, 0, 2], "y": 0.0})
    found = study.comparison(unit="a").predict(new, "ols")["prediction"]
    assert np.isnan(found[0]) and found[1] < found[2]  # The stored rows are too old to be lags.


COMMANDS = json.loads((STORED / "commands.json").read_text())
"""How the folders of these names were made from table.csv."""


@pytest.mark.parametrize("name", ["regression", "classes", "time", "study"])
def test_format_1_loads_reports_and_predicts(opened, name, tmp_path):
    result = opened(f"format1-{name}")
    assert_tables_are_those_stored(result, f"format1-{name}")
    assert main(["report", str(result.path)]) == 0
    assert "those of benchzoo 0.1.0" in (result.path / "report.html").read_text()
    unit = ["--unit", "u"] * (name == "study")
    out, data = tmp_path / "new.csv", pd.read_csv(STORED / "table.csv")
    assert (
        main(["predict", str(result.path), str(STORED / "table.csv"), "--out", str(out), *unit])
        == 0
    )
    found = pd.read_csv(out)["prediction"]
    if name == "classes":
        assert np.mean(found == data["sick"]) > 0.7
    else:
        assert found.corr(data["y"]) > 0.8 and found.count() >= 30


@pytest.mark.parametrize("name", COMMANDS)
def test_format_1_resumes_to_the_result_of_a_fresh_run(compare, name, tmp_path):
    folder = shutil.copytree(STORED / f"format1-{name}", tmp_path / "run")
    options = vars(parser().parse_args(["compare", "", *COMMANDS[name].split()]))
    options = {key: options[key] for key in options.keys() - {"command", "data"}}
    options |= {"report": False, "estimate": True}
    compare(STORED / "table.csv", **options | {"out": folder})
    resumed, fresh = benchzoo.load(folder), compare(STORED / "table.csv", **options)
    pd.testing.assert_frame_equal(
        *(each.leaderboard.drop(columns="fit_seconds") for each in (resumed, fresh))
    )
    with closing(sqlite3.connect(folder / "run.sqlite")) as store:
        assert store.execute("PRAGMA user_version").fetchone() == (FORMAT,)


def test_the_schema_lists_every_field():
    parts = [schema.RECORD, schema.FORMAT]
    for part in parts:
        parts += [each for each in part.nested.values() if isinstance(each, schema.Part)]
        stored = {*part.plain, *part.nested}
        if is_dataclass(part.build):
            assert stored == {field.name for field in fields(part.build)}
        else:
            assert stored == {
                "kind",
                *(own.name for kind in KINDS.values() for own in fields(kind)),
            }


def test_a_stored_record_is_all_that_the_analysis_needs(compare, tmp_path):
    options = {"models": "ols,knn,cart,grnn", "preset": "full", "candidates": 3, "estimate": True}
    frame = linear_table(1100, noise=2).assign(y=lambda f: f["y"] + 0.5 * f["x2"].abs())
    made = compare(frame, out=tmp_path, report=False, **options)
    record = benchzoo.load(tmp_path).record
    assert Estimator(record, record.metric, record.model(made.best)).estimate() == made.estimate
    assert b"ModelRecord" not in (tmp_path / "run.sqlite").read_bytes()

    assert main(["report", str(tmp_path), "--retain", "overlap"]) == 0
    direct = compare(frame, retain="overlap", **options)
    redone = json.loads((tmp_path / "summary.json").read_text())
    assert redone["retained"] == direct.retained != made.retained
    assert redone["ensemble"] == direct.summary["ensemble"]


def test_a_kind_from_a_later_release_is_refused_by_name(compare, tmp_path, monkeypatch):
    compare(linear_table(), models="ols", out=tmp_path, report=False)
    monkeypatch.delitem(schema.KINDS, "continuous")
    with pytest.raises(benchzoo.InputError, match=r"does not know .'continuous'.; upgrade"):
        benchzoo.load(tmp_path)
