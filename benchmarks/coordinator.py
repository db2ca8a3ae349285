"""Trials per second through the coordinator, and how many workers that keeps busy.

The default run on a 10,000-row table is made with stand-ins that have the zoo's spaces, paths and
size limits but fit at once, so the coordinator does all of its real work in little time. A random
sample of that run's trials, fitted with the real models, gives the mean length of a trial.
"""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from distributed import Client, SubprocessCluster
from sklearn.base import BaseEstimator, RegressorMixin

import benchzoo
from benchmarks.harness import markdown
from benchmarks.harness.tables import SEED, simulated
from benchzoo import api
from benchzoo.common.hashing import random_stream
from benchzoo.execution import scheduler
from benchzoo.execution.cluster import ClusterWorkers
from benchzoo.execution.flow import results_of
from benchzoo.execution.workers import Workers
from benchzoo.fitting.jobs import Done, Job, Trial
from benchzoo.run.agenda import agenda_of
from benchzoo.run.problems import problems_of
from benchzoo.run.procedure import Procedure
from benchzoo.run.selection import Selection
from benchzoo.run.workflows import WorkflowSet
from benchzoo.settings import Settings
from benchzoo.storage.store import Store
from benchzoo.task.roles import load_dataset

ROWS, COLUMNS = 10_000, 10
SAMPLE = 200
TARGET = 100


class StandIn(RegressorMixin, BaseEstimator):
    """Takes any parameters. Its skill is a random function of its model and of their values."""

    def __init__(self, **params: Any) -> None:
        self.params = params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self.params

    def set_params(self, **params: Any) -> "StandIn":
        self.params = self.params | params
        return self

    def fit(self, X: Any, y: Any) -> "StandIn":
        skill = random_stream(self.params["stands_for"]).uniform(0.2, 0.9)
        skill += random_stream(self.params).uniform(0, 0.1)
        self.mean_, self.slopes_ = y.mean(), skill * X.T @ (y - y.mean()) / len(y)
        return self

    def predict(self, X: Any) -> Any:
        return self.mean_ + X @ self.slopes_

    def predict_path(self, X: Any, y: Any, X_new: Any, values: list[Any]) -> Any:
        shifts = np.array([random_stream(value).random() for value in values])
        return self.fit(X, y).predict(X_new) + shifts[:, None]


def _stand_in(model: benchzoo.Model) -> benchzoo.Model:
    shapes = benchzoo.Shape(200, COLUMNS), benchzoo.Shape(ROWS * 9 // 10, COLUMNS)
    names = [name for s in shapes for name in (*model.space_for(s), *model.defaults_for(s))]
    names += [model.path.parameter] if model.path else []
    return replace(
        model,
        regressor=StandIn(stands_for=model.name, **dict.fromkeys(names)),
        classifier=None,
        path=model.path and replace(model.path, predict=None),
        inputs="scaled",
    )


@dataclass(frozen=True)
class Run:
    trials: list[Job]
    """Of the race."""
    racing: float
    """The coordinator's CPU seconds during the race."""
    whole: float
    """With reading, the analysis and saving."""
    dask: float
    """The CPU seconds of Dask's scheduler."""


def _default_run(
    table: pd.DataFrame, workers: Workers, singly: bool, dask_clock: Callable[[], float] = float
) -> Run:
    zoo = [model for model in benchzoo.default_registry() if model.regressor]
    options = {"target": "y", "registry": benchzoo.Registry(map(_stand_in, zoo)), "report": False}
    lengths = ("BATCH_SECONDS", "BATCH_SECONDS_PER_WORKER", "SHORTEST_BATCH_SECONDS")
    batching = {name: 0 if singly else getattr(scheduler, name) for name in lengths}
    racing: list[float] = []

    def clock_the_race(run: Any) -> None:
        if any(each.stage == "race" for each in run.current.values()):
            racing.append(time.process_time())

    with (
        mock.patch.dict(vars(scheduler), batching),
        # Stand-ins would be taken for a user's own models, and tuned more.
        mock.patch.object(WorkflowSet, "is_wanted", return_value=False),
        mock.patch.object(workers, "submit", wraps=workers.submit) as submit,
        TemporaryDirectory() as out,
    ):
        settings = Settings.checked(options | {"scheduler": workers, "out": out})
        dask, whole = dask_clock(), time.process_time()
        api.run(lambda: agenda_of(table, settings), settings, on_progress=clock_the_race)
        whole, dask = time.process_time() - whole, dask_clock() - dask
    jobs = [job for call in submit.call_args_list for job in call.args[0].jobs]
    return Run([job for job in jobs if isinstance(job, Trial)], racing[-1] - racing[0], whole, dask)


def _real_seconds(table: pd.DataFrame, jobs: list[Job], workers: Workers) -> np.ndarray:
    settings = Settings.checked({"target": "y"})
    (problem,) = problems_of(load_dataset(table, settings, None), settings).values()
    workflows = WorkflowSet(settings, [problem], Selection(settings))
    context = Procedure(problem, workflows, settings, np.inf).context
    trials = sorted(jobs, key=context.key)
    sample = [trials[i] for i in random_stream(SEED).choice(len(trials), SAMPLE, replace=False)]
    with closing(Store()) as store:
        results = scheduler.Scheduler(workers, store).run(results_of(context, sample))
    return np.array([result.seconds for result in results if isinstance(result, Done)])


def main() -> None:
    table, runs = simulated(ROWS, COLUMNS).frame, {}
    ways = {"batched": False, "one trial a batch": True}
    with benchzoo.LocalWorkers(2) as workers:
        for way, singly in ways.items():
            runs[f"local, {way}"] = _default_run(table, workers, singly)
        seconds = _real_seconds(table, runs["local, batched"].trials, workers)
    loopback: dict[str, Any] = {"dashboard_address": "127.0.0.1:0"}
    with (
        SubprocessCluster(
            "127.0.0.1", n_workers=2, threads_per_worker=1, worker_kwargs=loopback, **loopback
        ) as cluster,
        Client(cluster) as client,
        ClusterWorkers(client) as remote,
    ):
        for way, singly in ways.items():
            runs[f"Dask, {way}"] = _default_run(
                table, remote, singly, lambda: client.run_on_scheduler(time.process_time)
            )
    _print(runs, seconds)


def _print(runs: dict[str, Run], seconds: np.ndarray) -> None:
    mean, error = seconds.mean(), seconds.std(ddof=1) / np.sqrt(len(seconds))
    rows, verdicts = [], []
    for name, run in runs.items():
        rate, overall = (len(run.trials) / max(cpu, run.dask) for cpu in (run.racing, run.whole))
        figures = round(rate), round(rate * mean), round(overall * mean)
        rows.append((name, len(run.trials), run.racing, run.whole, run.dask or "", *figures))
        verdicts.append(markdown.at_least(f"workers kept busy: {name}", round(rate * mean), TARGET))
    print(f"## The coordinator, in the default run on {ROWS:,} rows\n")
    print(markdown.table(markdown.VERDICT, verdicts))
    cpu = "CPU s in the race", "CPU s in all", "Dask scheduler's CPU s"
    busy = "workers kept busy in the race", "over the whole run"
    print(markdown.table(("workers", "trials", *cpu, "trials/s", *busy), rows))
    print(
        f"A real trial takes {mean:.3f} CPU s on average (standard error {error:.3f}, "
        f"{len(seconds)} sampled). Workers kept busy is that times the trials per CPU second of "
        "the busier process. It leaves out the waiting at the end of each round. With many "
        "workers, batches are shorter than with the two here, and at worst hold one trial."
    )


if __name__ == "__main__":
    main()
