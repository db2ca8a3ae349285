"""`benchzoo --help` and `benchzoo models` against importing `sklearn.ensemble`."""

import sys
from statistics import median

from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger
from benchmarks.harness.options import Options

ROUNDS = 5
YARDSTICK = "import sklearn.ensemble"
TARGETS = {"--help": 0.5, "models": 1.5}


def main(options: Options) -> None:
    ledger = Ledger("startup", options)
    rounds = [
        {YARDSTICK: sides.command(sys.executable, "-c", YARDSTICK)}
        | {f"benchzoo {word}": sides.command(*sides.BENCHZOO, word) for word in TARGETS}
        for _ in range(ROUNDS)
    ]
    found = {
        name: ledger.save(name, {part: median(r[name][part] for r in rounds) for part in usage})
        for name, usage in rounds[0].items()
    }
    verdicts = [
        markdown.at_most(
            f"CPU of `benchzoo {word}` ÷ the import's",
            found[f"benchzoo {word}"]["cpu"] / found[YARDSTICK]["cpu"],
            target,
        )
        for word, target in TARGETS.items()
    ]
    print(ledger.heading("Start-up"))
    print(markdown.table(markdown.VERDICT, verdicts))
    rows = [(f"`{name}`", markdown.usage(usage)) for name, usage in found.items()]
    print(markdown.table(("command", f"CPU / wall / MB, median of {ROUNDS}"), rows))
