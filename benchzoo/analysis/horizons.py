"""With --horizon: scores by the step ahead."""

import numpy as np
import pandas as pd

from benchzoo.analysis import assessed, performance
from benchzoo.analysis.leaderboard import ranked
from benchzoo.analysis.out_of_fold import OutOfFold
from benchzoo.metrics.measures import Measure
from benchzoo.record import ModelRecord, Record


def by_step(record: Record) -> pd.DataFrame | None:
    """The content of horizons.csv: each model's score over the assessed rows of each step."""
    task, metric = record.task, record.metric
    if task.timeline is None or (steps := task.timeline.steps) is None:
        return None
    metric, rows = metric if metric.formula else task.outcome.metric(None), []
    for model in filter(None, [*ranked(record), record.ensemble]):
        if len(model.scores):
            tested, own = (
                record.plan.tested_rows(len(model.scores)),
                OutOfFold.of(record).of_model(model, metric),
            )
            for step, places in pd.Series(tested).groupby(steps[tested]).indices.items():
                score = metric.score(task.target.take(tested[places]), own[places])
                rows.append((model.name, step, float(score)))
    return pd.DataFrame(rows, columns=["model", "step", "score"])


def intervals(record: Record, model: ModelRecord, most: int) -> pd.DataFrame:
    """Of one model's score, at up to `most` steps, from a bootstrap of stretches of time."""
    task, own, rows = record.task, assessed.resampled(record, model), []
    assert task.timeline and task.history
    metric = record.metric if record.metric.formula else task.outcome.metric(None)
    present = np.unique(np.asarray(task.timeline.steps)[own.once.rows])
    for step in present[np.unique(np.linspace(0, len(present) - 1, most).round().astype(int))]:
        part = own.within(task.timeline.steps == step)
        ((_, _, low, high, _),) = performance.measured(
            part, [Measure(metric, "")], record.settings.seed
        )
        rows.append((model.name, step, low, high))
    return pd.DataFrame(rows, columns=["model", "step", "low", "high"])
