"""The predictions of many folds, as a metric is to take them together."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from benchzoo.analysis.cut_offs import CutOffs
from benchzoo.common.arrays import Array
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.target import Target
from benchzoo.record import ModelRecord, Record
from benchzoo.resampling.plan import Resampling
from benchzoo.task.task import Task

HALVINGS, PROBED_ROWS = 10, 3000


@dataclass(frozen=True)
class OutOfFold:
    """Its methods take the predictions of the plan's first resamples, end to end."""

    task: Task
    plan: Resampling
    baselines: Mapping[str, Array]

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(record.task, record.plan, {m.name: m.predictions for m in record.baselines})

    def of_model(self, model: ModelRecord, metric: Metric) -> Array:
        return self.as_pooled(model.predictions, metric, model.name, model.cut_offs)

    def as_pooled(
        self, predictions: Array, metric: Metric, name: str = "", cut_offs: Array | None = None
    ) -> Array:
        """As this metric pools them. Cut-offs that it needs, and is not given, are tuned."""
        if metric.ranks_only or (name == "baseline" and metric.has_chance_level):
            return self.ranked(predictions, name)
        if name in self.baselines or not metric.uses_cut_off:
            return predictions
        if cut_offs is not None:
            return self.plan.called(predictions, cut_offs)
        return CutOffs(self.task, self.plan).as_scored(predictions, metric)

    def ranked(self, predictions: Array, name: str = "") -> Array:
        """Without the level of each fold's training rows, which would pass for a ranking."""
        baseline = self.baselines["baseline"]
        if name == "baseline":
            return self._target(len(predictions)).levelled(predictions)
        if not 0 < len(predictions) <= len(baseline):
            return predictions
        if self.task.group is None or self.plan.is_rolling:
            return self.task.outcome.on_one_scale(predictions, baseline)
        own = baseline[: len(predictions)]
        level = self._target(len(own)).levelled(own)
        share = _share_to_take(predictions, own, level)
        return predictions - share * own + share * level

    def _target(self, size: int) -> Target:
        return self.task.target.take(self.plan.tested_rows(len(self.plan.splits))[:size])


def _share_to_take(predictions: Array, baseline: Array, level: Array) -> float:
    """Of the baseline's shift between folds: the most that leaves the ranks not opposed to it.

    Leaving out a group with many events lowers every prediction for it. The shift thus tells each
    group's outcome, and taking all of it from a model that hardly follows it would give that away.
    """
    step = max(1, len(baseline) // PROBED_ROWS)
    own, baseline, level = predictions[::step], baseline[::step], level[::step]

    def is_safe(share: float) -> bool:
        ranks = rankdata(own - share * baseline + share * level, axis=0)
        return bool(np.sum((ranks - (len(ranks) + 1) / 2) * (baseline - level)) >= 0)

    if not is_safe(0):
        return 0.0
    if is_safe(1):
        return 1.0
    share = 0.0
    for part in 0.5 ** np.arange(1, HALVINGS + 1):
        share += part * is_safe(share + part)
    return share
