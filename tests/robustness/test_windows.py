"""What Windows does differently, imitated: a launcher before the worker, and files held open."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import benchzoo
from benchzoo.cli import main
from benchzoo.execution import process
from benchzoo.storage.ownership import write_folder, write_output
from robustness import faulty
from robustness.checks import assert_accounted_for, contents, is_gone, wait_for
from support import board, linear_table

TABLE = linear_table(40)


class StartsAChildAndEats(faulty.Shrunk):
    def fit(self, X, y):
        child = subprocess.Popen(["sleep", "60"])
        with Path(self.log).open("a") as file:
            file.write(f"{os.getpid()} {child.pid}\n")
        faulty.eat_memory()


def test_the_memory_guard_watches_the_worker_behind_a_launcher(compare, tmp_path, monkeypatch):
    launcher, log = tmp_path / "python", tmp_path / "log"
    launcher.write_text(f'#!/bin/sh\n{shlex.quote(sys.executable)} "$@"\nexit $?\n')
    launcher.chmod(0o700)
    windows = SimpleNamespace(platform="win32", executable=str(launcher), path=sys.path)
    monkeypatch.setattr(process, "sys", windows)
    eater = benchzoo.Model("eats", regressor=StartsAChildAndEats(log=str(log)))
    with benchzoo.LocalWorkers(1, memory=500e6) as workers:
        registry = [eater, faulty.model("sound")]
        result = compare(TABLE, registry=registry, scheduler=workers, folds=2, fit_timeout=20)
    assert_accounted_for(result, "eats")
    assert board(result).loc["sound", "status"] == "complete"
    wait_for(lambda: all(is_gone(pid) for pids in faulty.fits(log) for pid in pids), seconds=10)


@pytest.fixture(params=["readable", "unreadable"])
def held(request, tmp_path, monkeypatch):
    """The names of files that another program has open. It may keep readers out as well."""
    names = set()

    def refuse(method, file_of):
        def guarded(*args, usual=getattr(Path, method), **options):  # noqa: B008
            if Path(file_of(args)).name in names:
                raise PermissionError(13, "The file is being used by another process")
            return usual(*args, **options)

        monkeypatch.setattr(Path, method, guarded)

    refuse("replace", lambda args: args[1])
    refuse("unlink", lambda args: args[0])
    if request.param == "unreadable":
        refuse("open", lambda args: args[0])
    monkeypatch.chdir(tmp_path)
    return names


@pytest.fixture
def run(compare):
    return lambda table=TABLE, **options: compare(
        table, **{"models": "ols", "folds": 3, "out": "run", "report": False} | options
    )


@pytest.mark.parametrize("changes", [{"models": "ols,ridge"}, {"seed": 5, "overwrite": True}])
def test_a_held_file_stays_and_the_new_one_goes_beside_it(run, held, changes, caplog):
    run(out="unhindered", **changes)
    run()
    before = contents(Path("run"))
    held.add("resamples.csv")
    run(**changes)
    held.clear()
    after, expected = contents(Path("run")), contents(Path("unhindered"))
    assert after.keys() == {*expected, "resamples-2.csv"}
    assert after["resamples.csv"] == before["resamples.csv"] != expected["resamples.csv"]
    assert after["resamples-2.csv"] == expected["resamples.csv"]
    assert after["performance.csv"] == expected["performance.csv"]
    (warning,) = [r.message for r in caplog.records if r.levelname == "WARNING"]
    assert "resamples.csv is locked" in warning and "resamples-2.csv" in warning

    run(**changes)
    closed = contents(Path("run"))
    assert closed.keys() == expected.keys() and closed["resamples.csv"] == expected["resamples.csv"]


def test_a_held_file_that_the_new_run_lacks_is_named_and_removed_later(run, held, caplog):
    run(holdout=0.25)
    held.add("holdout.csv")
    run(overwrite=True)
    assert Path("run/holdout.csv").exists() and caplog.text.count("holdout.csv is locked") == 1
    held.clear()
    run()
    assert not Path("run/holdout.csv").exists()


def test_commands_say_where_their_output_went(run, held, capfd):
    result = run()
    TABLE.to_csv("new.csv", index=False)
    for line in ("predict run new.csv --out p.csv", "export run --format equation --out e.csv"):
        name = line.split()[-1]
        assert main(line.split()) == 0
        held.add(name)
        capfd.readouterr()
        assert main(line.split()) == 0
        wrote, warning = capfd.readouterr().err.splitlines()[-2:]
        assert wrote.endswith(f"to {name[0]}-2.csv.") and f"WARNING: {name} is locked" in warning
    assert pd.read_csv("p-2.csv")["prediction"].tolist() == pytest.approx(
        result.predict(TABLE)["prediction"].tolist()
    )
    assert result.export("e.csv", format="equation") == Path("e-3.csv")


def test_the_file_beside_replaces_nothing(held):
    write_output("p.csv", "predictions", "first")
    write_output("p-2.csv", "predictions", "second")
    Path("p-3.csv").write_text("mine")
    held.add("p.csv")
    assert write_output("p.csv", "predictions", "new") == Path("p-4.csv")
    held.clear()
    texts = [Path(f"p{number}.csv").read_text() for number in ("", "-2", "-3", "-4")]
    assert texts == ["first", "second", "mine", "new"]


def test_a_validation_is_written_around_held_files(held, caplog):
    write_folder("v", "validation", dict.fromkeys(["a.csv", "b.csv", "gone.csv"], "old"))
    held.update(["a.csv", "gone.csv"])
    write_folder("v", "validation", dict.fromkeys(["a.csv", "b.csv"], "new"))
    held.clear()
    found = {path.stem: path.read_text() for path in Path("v").glob("*.csv")}
    assert found == {"a": "old", "a-2": "new", "b": "new", "gone": "old"}
    assert "gone.csv is locked" in caplog.text


@pytest.mark.parametrize("held", ["unreadable"], indirect=True)
def test_an_edit_that_cannot_be_read_is_kept_even_if_the_file_could_be_replaced(held, monkeypatch):
    write_output("p.csv", "predictions", "first")
    Path("p.csv").write_text("edited")
    held.add("p.csv")
    monkeypatch.setattr(Path, "replace", Path.rename)
    write_output("p.csv", "predictions", "new")
    held.clear()
    assert [Path(name).read_text() for name in ("p.csv", "p-2.csv")] == ["edited", "new"]
