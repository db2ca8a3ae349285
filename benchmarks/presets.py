"""What the default run loses against `--preset full`: the best score and the retained set."""

from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger
from benchmarks.harness.options import Options
from benchmarks.harness.tables import public

TABLES = ("auto",)


def main(options: Options) -> None:
    ledger, rows, verdicts = Ledger("presets", options), [], []
    for table in map(public, options.tables or TABLES):
        key, folds = " ".join([table.name, *options.models]), table.folds_csv(10)
        default = ledger.save(
            f"standard {key}", sides.zoo_run(table, options.models, folds_file=folds)
        )
        full = ledger.reusable(f"full {key}") or ledger.save(
            f"full {key}", sides.zoo_run(table, options.models, folds_file=folds, preset="full")
        )
        for preset, run, other in (("standard", default, full), ("full", full, default)):
            alone = ", ".join(m for m in run["retained"] if m not in other["retained"])
            outcome = run["best"], run["score"], len(run["retained"]), alone
            rows.append((table.name, preset, markdown.usage(run), markdown.statuses(run), *outcome))
        kept, all_kept = set(default["retained"]), set(full["retained"])
        overlap, loss = (
            len(kept & all_kept) / len(kept | all_kept),
            default["score"] / full["score"],
        )
        verdicts += [
            markdown.at_most(f"{table.name}: best error, default ÷ full", loss, 1.01),
            markdown.at_least(f"{table.name}: Jaccard overlap of the retained sets", overlap, 0.8),
        ]
    print(ledger.heading("The default run against the full preset"))
    print(markdown.table(markdown.VERDICT, verdicts))
    header = "table", "preset", "CPU / wall / MB", "models", "best", "error", "retained"
    print(markdown.table((*header, "retained only here"), rows))
