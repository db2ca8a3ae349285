"""A real diary study as one command: 79 people × 2 targets × 3 feature sets × 3 models."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.harness import markdown, sides
from benchmarks.harness.ledger import Ledger
from benchmarks.harness.options import Options

DIARY = Path(__file__).parents[1] / "examples" / "diary.csv"
MODELS = ("biscwit", "elastic_net", "random_forest")
MOOD = "difficulties_relaxing,irritable,worry,nervous,nothing_look_forward,anhedonia,tired,hungry"
FEATURE_SETS = (
    f"mood={MOOD},alone,angry",
    "context=social_*,time_*,procrastinated,covid_*",
    "all=*",
)
DESIGN = "--by id --time scheduled --lead 1 --holdout 0.25 --task regression --jobs 2"
MOST_SECONDS = 300


def main(options: Options) -> None:
    ledger, rows = Ledger("diary", options), []
    words = [sys.executable, "-m", "benchzoo", "compare", DIARY, *DESIGN.split()]
    words += [
        "--target",
        "worry",
        "--target",
        "tired",
        "--models",
        ",".join(options.models or MODELS),
    ]
    words += [word for each in FEATURE_SETS for word in ("--feature-set", each)]
    with TemporaryDirectory() as folder:
        study = ledger.save("study", sides.command(*words, "--out", folder))
        rows.append(("the study, with its report", markdown.usage(study)))
        more = ledger.save("pooled", sides.command(*words, "--out", folder, "--pooled"))
        rows.append(("extended by `--pooled`", markdown.usage(more)))
        pooled = pd.read_csv(Path(folder, "pooled.csv"))
    print(ledger.heading("The diary study"))
    print(markdown.table(markdown.VERDICT, [markdown.at_most("wall", study["wall"], MOST_SECONDS)]))
    print(markdown.table(("command", "CPU / wall / MB"), rows))
    means = pooled.groupby(["target", "approach"], sort=False)["score"].mean().reset_index()
    print(markdown.table(("target", "approach", "mean holdout RMSE"), means.to_numpy().tolist()))
