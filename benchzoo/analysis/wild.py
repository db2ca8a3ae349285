"""Candidates whose predictions explode on a few rows, as an exponential's or a polynomial's can.

On a sample without those rows such a one may win, and is then scored on them. Its errors would
swamp the estimate of a model that never makes them, so it takes no part in that, nor in a blend.
"""

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.metrics.metric import Metric
from benchzoo.record import ModelRecord, Record

TIMES_THE_BEST = 2


def wild_error(record: Record, metric: Metric) -> float:
    """Over one pass, a wild error is above twice the best model's, and above the baseline's."""
    if not metric.is_error:
        return np.inf
    errors = {m.name: error_of(record, metric, m) for m in record.scored if m.status == "complete"}
    return max(TIMES_THE_BEST * min(errors.values()), errors["baseline"])


def error_of(record: Record, metric: Metric, model: ModelRecord) -> float:
    rows: Array = record.plan.tested_rows(record.plan.one_pass)
    return float(metric.score(record.task.target.take(rows), model.predictions[: len(rows)]))


def tame(record: Record, metric: Metric, models: list[ModelRecord]) -> list[ModelRecord]:
    if not np.isfinite(limit := wild_error(record, metric)):
        return models
    return [m for m in models if m.is_baseline or not error_of(record, metric, m) > limit]
