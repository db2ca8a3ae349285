import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import benchzoo
from benchzoo import InputError, Model
from benchzoo.cli import main
from support import board, linear_table
from text_tables import reader, visits

SCORES = ["status", "mean"]
REGISTRY = """
import benchzoo
from sklearn.linear_model import Ridge
registry = benchzoo.Registry([benchzoo.Model("mine", regressor=Ridge(3))])
"""


@pytest.fixture(scope="module")
def workers():
    with benchzoo.LocalWorkers(1) as own:
        yield own


def test_adding_gives_the_run_that_had_them_all_and_reuses_its_trials(compare, workers, tmp_path):
    words, options = Model("words", regressor=reader()), {"cv": KFold(3), "report": False}
    first = compare(visits(), models="ols,ridge", out=tmp_path / "run", **options)
    benchzoo.add(first, words, scheduler=workers)
    registry = benchzoo.default_registry().add(words)
    whole = compare(visits(), models="ols,ridge,words", registry=registry, **options)
    stored = benchzoo.load(tmp_path / "run")
    pd.testing.assert_frame_equal(board(stored)[SCORES], board(whole)[SCORES])
    assert stored.best == "words"
    assert stored.record.model("ols").fit_seconds == first.record.model("ols").fit_seconds


def test_a_run_of_a_whole_registry_gains_only_what_is_named(compare, workers):
    frame = linear_table()
    first = compare(frame.drop(columns="y"), frame["y"], registry=[Model("a", regressor=Ridge())])
    second = benchzoo.add(first, "ols", scheduler=workers)
    third = benchzoo.add(second, Model("b", regressor=Ridge(50)), scheduler=workers)
    assert set(board(third).index) == {"baseline", "a", "ols", "b"}
    assert board(third)["mean"]["a"] == board(first)["mean"]["a"]


def test_from_the_command_line(compare, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    linear_table().to_csv("a.csv", index=False)
    linear_table(seed=1).to_csv("other.csv", index=False)
    (tmp_path / "mine.py").write_text(REGISTRY)
    compare("a.csv", models="ols", metric="mae", folds=3, report=False, out="run")
    add = ["add", "run", "--jobs", "1", "--models"]
    assert main([*add, "mine", "a.csv", "--registry", "mine.py"]) == 0
    assert set(pd.read_csv("run/leaderboard.csv")["model"]) == {"baseline", "ols", "mine"}
    assert benchzoo.load("run").metric == "mae"
    capfd.readouterr()
    assert main([*add, "ridge", "a.csv"]) == 2
    assert "'mine' is a custom model" in capfd.readouterr().err
    assert main([*add, "ridge", "other.csv", "--registry", "mine.py"]) == 2
    assert "other data" in capfd.readouterr().err


def test_what_a_stored_run_lacks_is_asked_for(compare, tmp_path):
    compare(frame := linear_table(), models="ols", cv=KFold(3), report=False, out=tmp_path)
    for models, given, message in [
        (["ridge"], {}, "needs its table again"),
        (["ridge"], {"data": frame}, "made with --cv <KFold>"),
        (["rigde"], {"data": frame, "cv": KFold(3)}, "nearest: ridge"),
        (["ridge"], {"data": frame, "seed": 4}, "takes no --seed"),
        ([], {"data": frame}, "name a model"),
    ]:
        with pytest.raises(InputError, match=message):
            benchzoo.add(tmp_path, *models, **given)
