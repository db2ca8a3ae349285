"""Kill a small run at random moments, and check that each resumes to the uninterrupted result."""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from shutil import copytree

import pandas as pd

import benchzoo
from benchmarks.harness import markdown
from benchmarks.harness.options import ROOT

DATA = ROOT / "examples" / "penguins.csv"
OPTIONS = {
    "target": "body_mass_g",
    "models": "ridge,lasso,knn,svm_rbf",
    "repeats": 3,
    "holdout": 0.2,
    "importance_samples": 20,
}
MOMENTS = {signal.SIGKILL: 30, signal.SIGINT: 10}
TABLES = ("resamples.csv", "importances.csv", "coefficients.csv", "holdout.csv")


def _run(out: Path, seconds: float | None = None, ending: int = signal.SIGKILL) -> float:
    """Run the command until `seconds` after it made its folder. Returns how long that was."""
    words = [f"--{name.replace('_', '-')}={value}" for name, value in OPTIONS.items()]
    command = [sys.executable, "-m", "benchzoo", "compare", str(DATA), *words]
    with subprocess.Popen(
        [*command, "--jobs=2", "--no-report", f"--out={out}"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as process:
        while not out.exists() and process.poll() is None:
            time.sleep(0.005)
        began = time.monotonic()
        try:
            remarks = process.communicate(timeout=seconds)[1]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, ending)
            remarks = process.communicate()[1]
    if process.returncode not in (0, 130, -ending):
        raise SystemExit(f"the run ended with status {process.returncode}: {remarks}")
    return time.monotonic() - began


def _stored_trials(out: Path) -> int:
    """Counted in a copy, since opening a store finishes its recovery."""
    with closing(sqlite3.connect(copytree(out, f"{out}-copy") + "/run.sqlite")) as store:
        has_tables = store.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        return has_tables and store.execute("SELECT count(*) FROM trials").fetchone()[0]


def _outcome(out: Path) -> list[object]:
    """All that a run found, without its timings."""
    leaderboard = pd.read_csv(out / "leaderboard.csv", dtype=str).drop(columns="fit_seconds")
    tables = [(out / name).read_text() for name in TABLES]
    return [leaderboard.to_csv(), *tables, benchzoo.load(out).estimate]


def main() -> None:
    stream, rows, different = random.Random(0), [], 0
    with tempfile.TemporaryDirectory() as name, benchzoo.LocalWorkers(1) as workers:
        folder = Path(name)
        seconds = min(_run(folder / whole) for whole in ("warm-up", "whole"))
        expected, total = _outcome(folder / "whole"), _stored_trials(folder / "whole")
        for ending, count in MOMENTS.items():
            stored, equal = [], 0
            for out in (folder / f"{ending.name}-{number}" for number in range(count)):
                _run(out, stream.uniform(0, seconds), ending)
                stored.append(_stored_trials(out))
                benchzoo.compare(DATA, **OPTIONS, scheduler=workers, report=False, out=out)
                equal += _outcome(out) == expected
            some = sum(0 < n < total for n in stored)
            rows.append((ending.name, count, stored.count(0), some, stored.count(total), equal))
            different += count - equal
    print(f"## Killed and resumed: a run of {total:,} trials\n")
    header = (
        "signal",
        "runs",
        "no trial stored",
        "some stored",
        "all stored",
        "equal after resuming",
    )
    print(markdown.table(header, rows))
    if different:
        raise SystemExit(f"{different} resumed runs differ from the uninterrupted one")


if __name__ == "__main__":
    main()
