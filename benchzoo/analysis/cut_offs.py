"""Tuned cut-offs. The one that a resample is scored with comes from its training rows alone."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.metrics.metric import Metric
from benchzoo.record import ModelRecord
from benchzoo.resampling.plan import Resampling
from benchzoo.task.task import Task

CELLS_AT_ONCE = 2_000_000


class CutOffs:
    """Its methods take the predictions of the plan's first whole repeats, end to end."""

    def __init__(self, task: Task, plan: Resampling) -> None:
        self.task, self.outcome, self.target, self.plan = task, task.outcome, task.target, plan
        self.bounds = plan.bounds()

    @cached_property
    def rows(self) -> Array:
        return self.plan.tested_rows(len(self.plan.splits))

    def by_resample(self, predictions: Array) -> Array:
        """Each is tuned on the out-of-fold predictions of that resample's training rows."""
        count, found = int(np.searchsorted(self.bounds, len(predictions))), []
        ends = [count] if self.plan.is_rolling else [e for e in self.plan.repeat_ends if e <= count]
        for start, stop in pairwise([0, *ends]):
            own = slice(self.bounds[start], self.bounds[stop])
            rows, step = self.rows[own], max(1, CELLS_AT_ONCE // (own.stop - own.start))
            for first in range(start, stop, step):
                splits = self.plan.splits[first : min(first + step, stop)]
                masks = np.array([np.isin(rows, split.train, kind="table") for split in splits])
                found.append(self.outcome.tuned(self.target.take(rows), predictions[own], masks))
        return np.concatenate(found)

    def as_scored(self, predictions: Array, metric: Metric) -> Array:
        """What this metric is to take of them."""
        if not (self.outcome.aim and metric.uses_cut_off):
            return predictions
        return self.plan.called(predictions, self.by_resample(predictions))

    def scores(self, predictions: Array, metric: Metric) -> Array:
        """Of each resample."""
        scored, bounds = self.as_scored(predictions, metric), self.bounds
        parts = (slice(*ends) for ends in pairwise(bounds[bounds <= len(predictions)]))
        pairs = zip(parts, self.plan.splits, strict=False)
        return np.array(
            [metric.score(self.task.assessed(own.test, own.train), scored[p]) for p, own in pairs]
        )

    def given_to(self, model: ModelRecord) -> ModelRecord:
        """With each resample's cut-off, and the one from all of them that new rows get."""
        if not self.outcome.aim or model.is_baseline or not len(predictions := model.predictions):
            return model
        target = self.target.take(self.rows[: len(predictions)])
        final = float(self.outcome.tuned(target, predictions, np.ones(len(predictions))))
        return replace(model, cut_offs=self.by_resample(predictions), cut_off=final)
