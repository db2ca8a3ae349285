"""A unit's feature set, and an estimate that allows for that choice too."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from benchzoo.analysis import retention
from benchzoo.analysis.estimate import Estimator, leading_rivals
from benchzoo.analysis.leaderboard import scores_of
from benchzoo.common.arrays import Array
from benchzoo.metrics.metric import Metric
from benchzoo.record import Gain, ModelRecord, Name, Record

MOST_RIVALS = 1200


def best_of(record: Record) -> ModelRecord:
    return record.model(retention.leader(scores_of(record), record.metric))


def chosen_among(records: Mapping[Name, Record]) -> Name:
    """By the resampled score of each feature set's best model, so never by the holdout."""
    return min(records, key=lambda n: records[n].metric.signed_mean(best_of(records[n]).scores))


class Choice:
    """Among one target and unit's comparisons, which share their rows and splits."""

    def __init__(self, records: Mapping[Name, Record], metric: Metric) -> None:
        self.name, self.metric = chosen_among(records), metric
        self._own, self.best = records[self.name], best_of(records[self.name])
        self._others = [record for name, record in records.items() if name != self.name]

    @property
    def is_held_out(self) -> bool:
        return bool(self._own.estimate and self._own.estimate.method == "holdout")

    def _estimator(self) -> Estimator:
        """Over the leading candidates of all sets. It holds large draws, so it is not kept."""
        own, plan = self._own, self._own.plan
        rows = len(plan.tested_rows(plan.one_pass))
        # A budget may have ended another set's windows sooner.
        pools = [r.rivals for r in (own, *self._others) if r.rivals is not None]
        pools = [pool[:, :rows] for pool in pools if len(pool) and pool.shape[1] >= rows]
        rivals = leading_rivals(own, self.metric, self.best, pools, MOST_RIVALS)
        return Estimator(replace(own, rivals=rivals), self.metric, self.best)

    @cached_property
    def record(self) -> Record:
        """The chosen one, worsened by what BBC finds over all sets beyond its own."""
        own, before = self._own, self._own.estimate
        if before is None or not self._others:
            return own
        wide, narrow = self._estimator(), Estimator(own, self.metric, self.best)
        extra = max(0, wide.optimism - max(0, narrow.optimism))
        estimate = wide.estimate((before.optimism or 0) + extra)
        estimate = replace(estimate, method=before.method, feature_sets=1 + len(self._others))
        mix, reduction = own.ensemble_estimate, own.reduction
        if mix:
            ends = np.array([mix.value, mix.low, mix.high]) + estimate.value - before.value
            value, low, high = np.clip(ends, *self.metric.bounds).tolist()
            is_better = bool(mix.is_better and estimate.beats_baseline)
            mix = replace(mix, value=value, low=low, high=high, is_better=is_better)
        reduction = reduction and replace(reduction, optimism=reduction.optimism + extra)
        return replace(own, estimate=estimate, ensemble_estimate=mix, reduction=reduction)

    def against(
        self, name: str, predictions: Array, metric: Metric, optimism: float
    ) -> tuple[float, Gain]:
        """Another model's score on the estimate's rows, and the estimate's gain over it.

        `metric` has that model's decision rule, and `optimism` is what its own choice gave it.
        """
        assert self.record.estimate is not None
        estimator = (
            Estimator(self._own, self.metric, self.best) if self.is_held_out else self._estimator()
        )
        score, draws = estimator.beside(name, predictions, metric)
        score = float(np.clip(score + metric.sign * optimism, *metric.bounds))
        value = self.record.estimate.value
        # The same forecast by another route is a tie, though its last digits differ.
        score = value if math.isclose(score, value, abs_tol=1e-12) else score
        return score, draws.gain(value, {name: score})
