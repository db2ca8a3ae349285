"""`--preset full` against caret's adaptive cross-validation, model by model, on the same folds."""

from statistics import geometric_mean, median
from typing import Any

import benchzoo
from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger, Measurement
from benchmarks.harness.meter import Meter
from benchmarks.harness.options import PEERS, Options
from benchmarks.harness.tables import Table, public

TABLES = ("concrete", "chem_proc_yield", "auto")
_FAST = ("lm", "glmnet", "pls", "pcr", "leapForward", "knn", "rpart", "earth", "svmRadial")
_SLOW = ("rvmRadial", "gbm", "nnet", "ranger", "rf", "bagEarth")
REPEATS = dict.fromkeys((*_FAST, "gaussprRadial", "treebag"), 10) | dict.fromkeys(_SLOW, 1)
"""By caret's name. Ten repeats of its slow models would take hours."""

Pair = tuple[str, str]
"""A table's name and caret's name for a model."""


def _caret(table: Table, methods: list[str], ledger: Ledger) -> dict[Pair, Measurement]:
    keys = {method: f"caret {table.name} {method} 10x{REPEATS[method]}" for method in methods}
    found = {method: saved for method, key in keys.items() if (saved := ledger.reusable(key))}
    if wanted := [f"{method}:{REPEATS[method]}" for method in methods if method not in found]:
        files = table.csv(), table.target, table.folds_csv(max(REPEATS.values()))
        for one in sides.peer("Rscript", PEERS / "caret.R", PEERS / "timing.R", *files, *wanted):
            found[one["method"]] = ledger.save(keys[one["method"]], one)
    return {(table.name, method): found[method] for method in methods}


def _tuned(table: Table, model: str, repeats: int, workers: Any) -> Measurement:
    folds = table.folds_csv(repeats)
    with Meter() as meter:
        result = sides.compare(table, workers, models=model, preset="full", folds_file=folds)
        result.fit(model)  # As train() does.
    row = result.leaderboard.set_index("model").loc[model]
    if row["status"] != "complete":
        raise RuntimeError(f"{model} did not finish on {table.name}: {row['reason']}")
    return meter.usage | {"model": model, "rmse": float(row["mean"])}


def _benchzoo(tables: list[Table], methods: list[str], ledger: Ledger) -> dict[Pair, Measurement]:
    names = {method: benchzoo.default_registry()[method].name for method in methods}
    repeats = {names[method]: REPEATS[method] for method in methods}
    found = {}
    with sides.warm_workers(list(repeats), "regression", refits=True) as workers:
        for table in tables:
            for model, count in repeats.items():
                found[table.name, model] = ledger.save(
                    f"benchzoo {table.name} {model} 10x{count}",
                    _tuned(table, model, count, workers),
                )
    return {(t.name, method): found[t.name, names[method]] for t in tables for method in methods}


def _verdicts(pairs: list[tuple[Measurement, Measurement]]) -> list[markdown.Verdict]:
    savings = [theirs["cpu"] / ours["cpu"] for theirs, ours in pairs]
    errors = [ours["rmse"] / theirs["rmse"] for theirs, ours in pairs]
    total = sum(theirs["cpu"] for theirs, _ in pairs) / sum(ours["cpu"] for _, ours in pairs)
    return [
        markdown.at_least("caret's CPU ÷ ours, geometric mean", geometric_mean(savings), 10),
        markdown.at_least("caret's CPU ÷ ours, in total", total, 5),
        markdown.at_least("caret's CPU ÷ ours, the worst model", min(savings), 1),
        markdown.at_most("our RMSE ÷ caret's, geometric mean", geometric_mean(errors), 1),
        # A few fits that go badly wrong in caret could carry the mean.
        markdown.at_most("our RMSE ÷ caret's, median", median(errors), 1),
    ]


def main(options: Options) -> None:
    ledger, methods = Ledger("caret", options), list(options.models or REPEATS)
    if unknown := [method for method in methods if method not in REPEATS]:
        raise SystemExit(f"no model {unknown[0]!r} here; choose from {', '.join(REPEATS)}")
    tables = [public(name) for name in options.tables or TABLES]
    caret = {pair: one for table in tables for pair, one in _caret(table, methods, ledger).items()}
    ours = _benchzoo(tables, methods, ledger)

    print(ledger.heading("Against caret"))
    print(markdown.table(markdown.VERDICT, _verdicts([(caret[p], ours[p]) for p in caret])))
    header = ["table", "caret", "ours", "folds", "caret CPU / wall / MB", "our CPU / wall / MB"]
    rows = []
    for (name, method), theirs in caret.items():
        own = ours[name, method]
        labels = name, method, own["model"], f"10×{REPEATS[method]}"
        ratios = f"{theirs['cpu'] / own['cpu']:.1f}", f"{own['rmse'] / theirs['rmse']:.3f}"
        rows.append((*labels, markdown.usage(theirs), markdown.usage(own), own["rmse"], *ratios))
    print(markdown.table([*header, "our RMSE", "CPU saving", "RMSE ratio"], rows))
    print(
        "Each side tunes one model at a time and refits the winner, in a warm process. Our time "
        "includes the coordinator and the baseline. One run of random_forest stands against both "
        "rf and ranger, and counts twice in the total."
    )
