"""What four recipes across the zoo cost against the plain run, and what they gain on new rows."""

import tempfile
from statistics import geometric_mean

import benchzoo
from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger, Measurement
from benchmarks.harness.options import Options
from benchmarks.harness.yardstick import Case, cases

RECIPES = {
    "regression": "yeo_johnson,pca,interactions,log_target",
    "classification": "yeo_johnson,pca,interactions,smote",
}


def measured(case: Case, options: Options, *more: str) -> Measurement:
    """The whole command, with its report."""
    table, models = case.train, ["--models", ",".join(options.models)] * bool(options.models)
    with tempfile.TemporaryDirectory() as folder:
        given = table.csv(), "--target", table.target, "--task", table.mode, "--out", folder
        usage = sides.command(*sides.BENCHZOO, "compare", *given, *models, *more)
        result = benchzoo.load(folder)
        found = [result.predict(case.test.csv(), model) for model in (None, "ensemble")]
    columns = "^probability_" if table.mode == "classification" else "^prediction$"
    errors = case.errors([own.filter(regex=columns).to_numpy() for own in found])
    tried = 0 if result.recipes is None else int(result.recipes["models"].sum())
    return usage | {"best": result.best, "errors": errors, "variants": tried}


def main(options: Options) -> None:
    ledger, rows = Ledger("recipes", options), []
    for case in cases(options.tables or ("reported",)):
        plain = ledger.save(f"plain {case.name}", measured(case, options))
        crossed = measured(case, options, "--recipes", RECIPES[case.train.mode])
        ledger.save(f"recipes {case.name}", crossed)
        costs = (crossed[measure] / plain[measure] for measure in ("cpu", "wall"))
        errors = (
            own / other for own, other in zip(crossed["errors"], plain["errors"], strict=True)
        )
        rows.append((case.name, crossed["variants"], crossed["best"], *costs, *errors))
    print(ledger.heading("Four recipes across the zoo, against the plain run"))
    worst = markdown.at_most("CPU ÷ the plain run's, at worst", max(row[3] for row in rows), 2)
    print(markdown.table(markdown.VERDICT, [worst]))
    rows.append(("geometric mean", "", "", *map(geometric_mean, [*zip(*rows, strict=True)][3:])))
    header = "table", "variants", "best", "CPU", "wall", "best model's error", "ensemble's error"
    print(markdown.table(header, rows))
