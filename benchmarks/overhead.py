"""The engine's share of the whole zoo's CPU time, and two workers against one."""

from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger
from benchmarks.harness.options import Options
from benchmarks.harness.tables import public

TABLES = ("auto",)


def main(options: Options) -> None:
    ledger, preset = Ledger("overhead", options), options.preset or "standard"
    rows, verdicts = [], []
    for table in map(public, options.tables or TABLES):
        walls = []
        for count in (1, 2):
            run = sides.zoo_run(table, options.models, count, preset=preset)
            ledger.save(f"{table.name} {preset} on {count}", run)
            walls.append(run["wall"])
            rows.append((table.name, count, markdown.usage(run), run["in_fits"]))
            measure = f"{table.name}, --jobs {count}: % of CPU outside fits"
            verdicts.append(markdown.at_most(measure, 100 * (1 - run["in_fits"] / run["cpu"]), 10))
        measure = f"{table.name}: wall time, one worker ÷ two"
        verdicts.append(markdown.at_least(measure, walls[0] / walls[1], 1.8))
    print(ledger.heading(f"Engine overhead, preset {preset}"))
    print(markdown.table(markdown.VERDICT, verdicts))
    print(markdown.table(("table", "workers", "CPU / wall / MB", "CPU inside fits"), rows))
    print(
        "A fit includes preparing its fold, predicting and scoring. The time of a fit that fails "
        "or is killed counts as overhead. The ratio of wall times needs two idle cores."
    )
