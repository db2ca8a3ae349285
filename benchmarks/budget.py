"""`--budget` at half the CPU time of PyCaret and of FLAML, judged on held-out rows."""

import os
from dataclasses import replace
from statistics import geometric_mean
from typing import Any

from sklearn.metrics import roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

from benchmarks.harness import markdown, sides
from benchmarks.harness.environments import python_of
from benchmarks.harness.ledger import Ledger, Measurement
from benchmarks.harness.meter import Meter
from benchmarks.harness.options import PEERS, Options
from benchmarks.harness.tables import SEED, Table, public

TABLES = ("college", "sacramento", "wage", "juice", "swiss_labor")
PEER_ARGUMENTS = {"pycaret": (), "flaml": (60,)}
HELD_OUT = 0.3
CPU_SHARE = 0.5


def _split(table: Table) -> tuple[Table, Table]:
    frame, classes = table.frame, None
    if table.task == "classification":
        classes = frame[table.target].astype("category").cat.codes
        if classes.max() != 1:
            raise SystemExit(f"{table.name} has more than the two classes that AUC takes")
        frame = frame.assign(**{table.target: classes})
    train, test = train_test_split(frame, test_size=HELD_OUT, random_state=SEED, stratify=classes)
    return (
        replace(table, name=f"{table.name}-train", frame=train),
        replace(table, name=f"{table.name}-test", frame=test),
    )


def _error(test: Table, predictions: Any) -> float:
    observed = test.frame[test.target]
    if test.task == "regression":
        return float(root_mean_squared_error(observed, predictions))
    return float(1 - roc_auc_score(observed, predictions))


def _peer(peer: str, train: Table, test: Table) -> Measurement:
    job = train.csv(), test.csv(), train.target, train.task, *PEER_ARGUMENTS[peer]
    (found,) = sides.peer(python_of(peer), PEERS / f"with_{peer}.py", *job)
    error = _error(test, found.pop("predictions"))
    return found | {"error": error}


def _benchzoo(train: Table, test: Table, seconds: float, models: tuple[str, ...]) -> Measurement:
    metric, column = (
        ("rmse", "prediction") if train.task == "regression" else ("roc_auc", "probability_1")
    )
    with sides.warm_workers(models, train.task, refits=True) as workers, Meter() as meter:
        result = sides.compare(train, workers, models=models, metric=metric, budget=f"{seconds:f}")
        predictions = result.predict(test.frame.drop(columns=test.target))[column]
    return meter.usage | {"model": result.best, "error": _error(test, predictions)}


def main(options: Options) -> None:
    # A budget is wall time, which bounds CPU time only on one core. Children inherit this.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    ledger, rows, verdicts = Ledger("budget", options), [], []
    for peer in PEER_ARGUMENTS:
        errors, shares = [], []
        for name in options.tables or TABLES:
            (train, test), key = _split(public(name)), f"{peer} {name}"
            theirs = ledger.reusable(key) or ledger.save(key, _peer(peer, train, test))
            ours = _benchzoo(train, test, CPU_SHARE * theirs["cpu"], options.models)
            ledger.save(f"benchzoo against {key}", ours)
            errors.append(ours["error"] / theirs["error"])
            shares.append(ours["cpu"] / theirs["cpu"])
            both = [(markdown.usage(s), s["model"], s["error"]) for s in (theirs, ours)]
            rows.append((name, peer, *both[0], *both[1], f"{shares[-1]:.2f}", f"{errors[-1]:.3f}"))
        verdicts += [
            markdown.at_most(f"our error ÷ {peer}'s, geometric mean", geometric_mean(errors), 1),
            markdown.at_most(f"our CPU ÷ {peer}'s, likewise", geometric_mean(shares), CPU_SHARE),
        ]
    print(ledger.heading("A budget against PyCaret and FLAML"))
    print(markdown.table(markdown.VERDICT, verdicts))
    side = "CPU / wall / MB", "model", "error"
    header = "table", "peer", *side, *(f"our {h}" for h in side), "CPU ratio", "error ratio"
    print(markdown.table(header, rows))
    print(
        f"Error is RMSE or 1 − AUC on one held-out {HELD_OUT:.0%} of the rows, so small "
        "differences are noise. Each side's time covers its search, its refit and its predictions."
    )
