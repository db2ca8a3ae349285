"""Error on unseen rows against AutoGluon, and CPU against the first release, on public tables.

`--tables` takes `reported` (the default), `development` or the names in yardstick_data/tables.csv.
For the errors alone, `accuracy` is faster.
"""

import math
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pandas as pd

from benchmarks.harness import markdown
from benchmarks.harness.environments import python_of
from benchmarks.harness.ledger import Ledger, Measurement
from benchmarks.harness.options import ROOT, WORK, Options
from benchmarks.harness.tables import Table, simulated
from benchmarks.harness.yardstick import DATA, Case, cases

AUTOGLUON_ERRORS, AUTOGLUON_SECONDS = DATA / "autogluon.csv", 240
FIRST_RELEASE = "1713798"
OWN_CPU, PEER_CPU = "CPU ÷ the first release's", "CPU ÷ AutoGluon's"
BEST, ENSEMBLE = "the best model's error ÷ AutoGluon's", "the ensemble's error ÷ AutoGluon's"


def autogluon(case: Case) -> Any:
    """Its stored result. A table that has none takes four minutes, on a core of its own."""
    if case.name not in set(pd.read_csv(AUTOGLUON_ERRORS)["table"]):
        found = case.run(python_of("autogluon"), "with_autogluon.py", AUTOGLUON_SECONDS)
        row = f"{case.name},{found['errors'][0]:.6g},{found['cpu']:.0f},{found['model']}"
        with AUTOGLUON_ERRORS.open("a") as file:
            print(row, file=file)
    return pd.read_csv(AUTOGLUON_ERRORS, index_col="table").loc[case.name]


def first_release() -> Path:
    if not (folder := WORK / f"benchzoo-{FIRST_RELEASE}").exists():
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
        folder.mkdir()
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        # It counts the CPUs with loky, which joblib also ships.
        (folder / "loky.py").write_text("from joblib import cpu_count\n")
    return folder


def benchzoo_on(case: Case, source: Path, preset: str) -> Measurement:
    return case.run(sys.executable, "with_benchzoo.py", source, preset)


def compile_models(source: Path) -> None:
    """So that no measured run pays for Numba's compiling."""
    for task, kind in (("regression", "continuous"), ("classification", "binary")):
        table = Table(f"warm-{kind}", simulated(60, 5, task).frame, "y", kind)
        benchzoo_on(Case(table.name, table, table), source, "quick")


def _verdicts(preset: str, table: pd.DataFrame) -> list[markdown.Verdict]:
    mean = table.map(math.log).mean().map(math.exp)
    if preset == "quick":
        small = table[table["training rows"] <= 1000]
        return [
            markdown.at_most("CPU, up to 1,000 rows", geometric_mean(small[PEER_CPU]), 0.07),
            markdown.at_most("the ensemble's error there", geometric_mean(small[ENSEMBLE]), 1),
        ]
    return [
        markdown.at_most(OWN_CPU, mean[OWN_CPU], 1 / 3),
        markdown.at_most("the same on the worst table", table[OWN_CPU].max(), 2 / 3),
        markdown.at_most(BEST, mean[BEST], 0.99),
        markdown.at_most(ENSEMBLE, mean[ENSEMBLE], 0.97),
        markdown.at_least("share of tables that it wins", (table[ENSEMBLE] < 1).mean(), 0.8),
    ]


def main(options: Options) -> None:
    """`--preset quick` is set against AutoGluon alone, and like it writes no report."""
    # AutoGluon's limit is wall time, which is CPU time only on a core of its own.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    ledger, preset, rows = Ledger("yardstick", options), options.preset or "standard", {}
    sources = {"today": ROOT} | ({} if preset == "quick" else {"first": first_release()})
    for source in sources.values():
        compile_models(source)
    for case in cases(options.tables or ("reported",)):
        peer, runs = autogluon(case), {}
        for side, source in sources.items():
            key = f"{side} {preset} {case.name}"
            reused = ledger.reusable(key) if side == "first" else None
            runs[side] = reused or ledger.save(key, benchzoo_on(case, source, preset))
        cpu, (best, ensemble) = runs["today"]["cpu"], runs["today"]["errors"]
        rows[case.name] = {"training rows": len(case.train.frame), PEER_CPU: cpu / peer["cpu"]}
        rows[case.name] |= {OWN_CPU: cpu / runs["first"]["cpu"]} if "first" in runs else {}
        rows[case.name] |= {BEST: best / peer["error"], ENSEMBLE: ensemble / peer["error"]}
    table = pd.DataFrame.from_dict(rows, orient="index")
    print(ledger.heading(f"The yardstick, preset {preset}"))
    print(markdown.table(markdown.VERDICT, _verdicts(preset, table)))
    means = "geometric mean", *map(geometric_mean, table.T.to_numpy())
    print(markdown.table(("table", *table), [*table.itertuples(), means]))
