"""Every other feature, from the command line and from Python. These have no targets."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger
from benchmarks.harness.meter import Meter
from benchmarks.harness.options import WORK, Options
from benchmarks.harness.tables import Table, diaries, public, simulated
from benchzoo import add, benchmark, compare, load
from benchzoo.settings import flag

MODELS = ("lasso", "knn", "svm_rbf", "random_forest", "lightgbm")
RUNS = WORK / "runs"

Feature = tuple[str, list[Any], Callable[[], Any]]
"""Its name, the command's arguments, and the same thing as a call."""


def _arguments(options: dict[str, Any]) -> Iterator[Any]:
    for name, value in options.items():
        if name == "reduce":
            yield flag(name)
        elif value is False:
            yield flag(f"no_{name}")
        elif value is not None and value is not True:
            yield from (flag(name), value)


def _comparisons(models: str, preset: str) -> Iterator[Feature]:
    def feature(name: str, table: Table, folder: str, **own: Any) -> Feature:
        options: dict[str, Any] = {"target": table.target, "models": models, "preset": preset}
        options |= sides.COMPARISON_ALONE | {"report": False, "jobs": 1} | own
        file = table.csv()
        arguments = ["compare", file, *_arguments(options | {"out": RUNS / "cli" / folder})]
        return name, arguments, partial(compare, file, **options, out=RUNS / "python" / folder)

    auto, large = public("auto"), simulated(100_000, 20)
    analysed = {"estimate": True, "importance_samples": None}
    yield feature("regression (auto)", auto, "alone")
    yield feature("the same again, from its store", auto, "alone")
    yield feature("regression and the estimate", auto, "estimate", estimate=True)
    yield feature("regression, the estimate and importances", auto, "analysed", **analysed)
    yield feature("two classes (juice)", public("juice"), "two")
    yield feature("the same with --reduce", public("juice"), "reduced", reduce=True)
    four = "yeo_johnson,pca,interactions,smote"
    yield feature("the same with four recipes", public("juice"), "recipes", recipes=four)
    yield feature("three classes (penguins)", public("penguins"), "three")
    series, study = diaries(1, 500, 10)[0], diaries(10, 60, 10)[0]
    yield feature("rolling origin (500 × 10)", series, "rolling", time="time", lead=1, lags=2)
    yield feature("a study (10 people × 60 × 10)", study, "study", time="time", by="person")
    least = {"models": "ols", "folds": 2, "repeats": 1}
    yield feature("reading 100,000 × 20, then ols on two folds", large, "reading", **least)


def _benchmark(models: str, preset: str) -> Feature:
    tables, file = [public(name) for name in ("auto", "juice", "penguins")], WORK / "tasks.csv"
    pd.DataFrame({"data": t.csv(), "target": t.target} for t in tables).to_csv(file, index=False)
    options = {"models": models, "preset": preset, "jobs": 1}
    arguments = ["benchmark", file, *_arguments(options | {"out": RUNS / "cli" / "three_tables"})]
    call = partial(benchmark, file, **options, out=RUNS / "python" / "three_tables")
    return "a benchmark of three tables, with its report", arguments, call


def _uses() -> Iterator[Feature]:
    """Of the run folders that `_comparisons` leaves."""
    for name, folder in (("the report", "analysed"), ("a study's report", "study")):
        yield (
            name,
            ["report", RUNS / "cli" / folder],
            partial(lambda run: load(run).files(), RUNS / "python" / folder),
        )
    run, small, large = RUNS / "python" / "analysed", public("auto"), simulated(100_000, 20)
    yield "`load`, and the leaderboard", [], lambda: load(run).leaderboard
    for table, source in ((small, run), (large, RUNS / "python" / "reading")):
        yield (
            f"predict {len(table.frame):,} rows",
            ["predict", source, file := table.csv(), "--out", RUNS / f"{table.name}.csv"],
            partial(lambda run, data: load(run).predict(data), source, file),
        )
    two, juice = RUNS / "python" / "two", public("juice").csv()
    yield (
        "validate on 1,070 rows, with the report",
        ["validate", two, juice, "--out", RUNS / "validated"],
        lambda: load(two).validate(juice).files(),
    )
    for model in ("lasso", "lightgbm"):
        yield (
            f"--explain for 392 rows, {model}",
            ["predict", run, small.csv(), "--explain", "--model", model, "--out", RUNS / "e.csv"],
            partial(lambda own: load(run).predict(small.csv(), own, explain=True), model),
        )
    yield (
        "the equation",
        ["export", run, "--model", "lasso", "--format", "equation", "--out", RUNS / "q.csv"],
        lambda: load(run).equation("lasso"),
    )
    yield (
        "`add` one model to the run on auto",
        ["add", RUNS / "cli" / "alone", small.csv(), "--models", "mars", "--jobs", 1],
        lambda: add(RUNS / "python" / "alone", "mars", data=small.csv(), jobs=1),
    )
    pickle = RUNS / "model.pkl"
    yield "export", ["export", run, "--out", RUNS / "cli.pkl"], lambda: load(run).export(pickle)


def main(options: Options) -> None:
    ledger, rows = Ledger("features", options), []
    models, preset = options.models or MODELS, options.preset or "standard"
    shutil.rmtree(RUNS, ignore_errors=True)
    given = ",".join(models), preset
    for name, arguments, call in (*_comparisons(*given), _benchmark(*given), *_uses()):
        command = arguments and ledger.save(
            f"command: {name}", sides.command(*sides.BENCHZOO, *arguments)
        )
        with Meter() as meter:
            call()
        called = ledger.save(f"Python: {name}", meter.usage)
        rows.append((name, markdown.usage(command) if command else "", markdown.usage(called)))
    print(ledger.heading(f"Other features, preset {preset}"))
    print(markdown.table(("feature", "command CPU / wall / MB", "Python CPU / wall / MB"), rows))
    print(
        f"With {', '.join(models)}. Every comparison starts one cold worker and writes a run "
        "folder. The Python calls share one process, in which benchzoo is already imported."
    )
