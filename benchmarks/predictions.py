"""On fresh rows: how 90% intervals cover, and the ensemble against the best model."""

from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

import benchzoo
from benchmarks.harness import markdown
from benchmarks.harness.options import Options
from benchmarks.harness.tables import SEED, Table, public

TABLES = ("college", "sacramento", "wage", "juice", "swiss_labor")
FRESH_SHARE = 0.5
SPLITS = 3
"""Coverage is promised on average; one split of a small table strays by two points or so."""


def _one_split(table: Table, seed: int, options: Options) -> dict[str, float]:
    known, fresh = train_test_split(table.frame, test_size=FRESH_SHARE, random_state=seed)
    result = benchzoo.compare(
        known,
        table.target,
        preset=options.preset or "quick",
        models=options.models,
        importance_samples=0,
    )
    observed, found = fresh[table.target].to_numpy(), {"estimate": result.estimate.value}
    for role, model in (("best", result.best), ("ensemble", "ensemble")):
        predicted = result.predict(fresh, model)
        if table.task == "regression":
            found[role] = root_mean_squared_error(observed, predicted["prediction"])
        else:
            label = result.summary["positive"]
            found[role] = brier_score_loss(observed == label, predicted[f"probability_{label}"])
    if table.task == "regression":
        bounds = result.predict(fresh, interval=0.9)
        found["covered"] = np.mean((bounds["low"] <= observed) & (observed <= bounds["high"]))
    return found


def main(options: Options) -> None:
    rows, ratios, verdicts = [], [], []
    for table in map(public, options.tables or TABLES):
        means = pd.DataFrame(_one_split(table, SEED + i, options) for i in range(SPLITS)).mean()
        if "covered" in means:
            met = "yes" if 0.87 <= means["covered"] <= 0.95 else "**no**"
            measure = f"{table.name}: rows in the 90% interval"
            verdicts.append((measure, means["covered"], "0.87 to 0.95", met))
        ratios.append(means["ensemble"] / means["best"])
        rows.append((table.name, *means[["estimate", "best", "ensemble"]]))
    mean = geometric_mean(ratios)
    verdicts.append(markdown.at_most("ensemble's error ÷ the best's, geometric mean", mean, 1))
    print(f"## Predictions on fresh rows, over {SPLITS} splits in halves\n")
    print(markdown.table(markdown.VERDICT, verdicts))
    print(markdown.table(("table", "estimate", "the best's error", "the ensemble's"), rows))
