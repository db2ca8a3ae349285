"""On fresh rows: how 90% intervals cover, and the ensemble against the best model."""

from statistics import geometric_mean

import numpy as np
from sklearn.metrics import brier_score_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

import benchzoo
from benchmarks.harness import markdown
from benchmarks.harness.options import Options
from benchmarks.harness.tables import SEED, public

TABLES = ("college", "sacramento", "wage", "juice", "swiss_labor")
FRESH_SHARE = 0.5


def main(options: Options) -> None:
    preset, rows, ratios, verdicts = options.preset or "quick", [], [], []
    for table in map(public, options.tables or TABLES):
        known, fresh = train_test_split(table.frame, test_size=FRESH_SHARE, random_state=SEED)
        result = benchzoo.compare(
            known, table.target, preset=preset, models=options.models, importance_samples=0
        )
        observed, errors = fresh[table.target].to_numpy(), []
        for model in (result.best, "ensemble"):
            found = result.predict(fresh, model)
            if table.task == "regression":
                errors.append(root_mean_squared_error(observed, found["prediction"]))
            else:
                label = result.summary["positive"]
                errors.append(brier_score_loss(observed == label, found[f"probability_{label}"]))
        if table.task == "regression":
            bounds = result.predict(fresh, interval=0.9)
            covered = float(np.mean((bounds["low"] <= observed) & (observed <= bounds["high"])))
            met = "yes" if 0.87 <= covered <= 0.95 else "**no**"
            verdicts.append(
                (f"{table.name}: rows in the 90% interval", covered, "0.87 to 0.95", met)
            )
        ratios.append(errors[1] / errors[0])
        rows.append((table.name, len(fresh), result.best, result.estimate.value, *errors))
    mean = geometric_mean(ratios)
    verdicts.append(markdown.at_most("ensemble's error ÷ the best's, geometric mean", mean, 1))
    print(f"## Predictions on fresh rows, preset {preset}\n")
    print(markdown.table(markdown.VERDICT, verdicts))
    header = "table", "fresh rows", "best", "estimate", "its error", "ensemble's error"
    print(markdown.table(header, rows))
