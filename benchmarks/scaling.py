"""Ten times the rows, and ten times the columns (`--tables rows` or `--tables columns` for one)."""

from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger
from benchmarks.harness.options import Options
from benchmarks.harness.tables import simulated

SHAPES = {"rows": ((10_000, 20), (100_000, 20)), "columns": ((200, 200), (200, 2_000))}
WORKERS = 2
WITH_ANALYSIS = {"estimate": True, "importance_samples": None}
FOLDS = {"rows": 3, "columns": 10}
"""Ten folds of 100,000 rows take the whole zoo most of an hour."""


def main(options: Options) -> None:
    if set(options.tables) - set(SHAPES):
        raise SystemExit(f"--tables takes {' or '.join(SHAPES)} here")
    ledger, preset = Ledger("scaling", options), options.preset or "standard"
    rows, verdicts = [], []
    for grown in options.tables or SHAPES:
        runs = []
        for shape in SHAPES[grown]:
            table = simulated(*shape)
            run = sides.zoo_run(
                table, options.models, WORKERS, preset=preset, folds=FOLDS[grown], **WITH_ANALYSIS
            )
            runs.append(ledger.save(f"{table.name} {preset}", run))
            outcome = markdown.usage(run), markdown.statuses(run), run["best"], run["score"]
            rows.append(("{:,} × {:,}".format(*shape), FOLDS[grown], *outcome))
        small, large = runs
        verdicts += [
            markdown.at_most(f"10× the {grown}: CPU ratio", large["cpu"] / small["cpu"], 12),
            markdown.at_most(f"10× the {grown}: peak GB", large["megabytes"] / 1000, 4),
        ]
    print(ledger.heading(f"Large tables, preset {preset}"))
    print(markdown.table(markdown.VERDICT, verdicts))
    print(
        markdown.table(
            ("rows × columns", "folds", "CPU / wall / MB", "models", "best", "RMSE"), rows
        )
    )
    print(
        f"Friedman's first function, whose noise has an RMSE of 1, on {WORKERS} workers, with the "
        "estimate and importances. Each size gets its default number of repeats, and models past "
        "their size limits are skipped, so the larger table is not the same work."
    )
