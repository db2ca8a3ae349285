"""How good the best model really is, once its having been picked is allowed for.

The bootstrap bias correction (BBC; Tsamardinos, Greasidou and Borboudakis 2018) gives the interval
and the verdict. It removes only part of the optimism, so where it finds some, the value comes from
a nested choice.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from benchzoo.analysis.out_of_fold import OutOfFold
from benchzoo.analysis.uncertainty import Draws, Sample
from benchzoo.analysis.wild import wild_error
from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.target import Target
from benchzoo.record import EnsembleEstimate, Estimate, Gain, ModelRecord, Record
from benchzoo.resampling.bootstrap import draw_counts, units_of
from benchzoo.resampling.plan import Resampling
from benchzoo.task.task import Task

LEFT_OUT_SPREAD = float(np.sqrt(np.expm1(1)))
"""Scores on the rows that a draw leaves out vary this many times as much as the whole table's."""
CONFIRMATION = 0.75
"""How surely the earlier windows must agree with a holdout in time."""
NOTABLE_OPTIMISM = 0.2
"""In standard deviations of the bootstrap scores."""
FEWEST_RIVALS, MOST_RIVAL_CELLS = 30, 8_000_000
"""A very large table gets fewer: a choice among close rivals flatters little there."""
MOST_NESTED_ROWS = 1000
"""Beyond this, what BBC leaves over is smaller than the noise of one nested choice."""


def bootstrap(
    task: Task, plan: Resampling, metric: Metric, rows: Array, predictions: Array, seed: int
) -> tuple[Array, Sample]:
    """Draws × rows of counts, which keep dependent rows together, and what they are drawn from."""
    target = task.target.take(rows)
    units = units_of(task, plan, rows, task.outcome.row_loss(target, predictions))
    draws = 200 if metric.slow else int(np.clip(2e7 // predictions.size, 100, 1000))
    counts = draw_counts(units, draws, random_stream(seed, "estimate"))
    return counts, Sample.of(task.outcome, target, units, unit_noun(task))


def unit_noun(task: Task) -> str:
    return "stretches of time" if task.history else "rows" if task.groups is None else "groups"


def left_out_draws(
    task: Task, metric: Metric, sample: Sample, chosen: Array, baselines: Mapping[str, Array]
) -> Draws:
    """For losses of resampled predictions, on the rows that each draw leaves out.

    On noise, each row is both scored and trained on, which doubles the variance of an AUC; these
    draws' extra spread covers that. An error charges for guessing, so it needs that cover only as
    the table grows wide enough for some column to fit by chance in every fold.
    """
    width = task.features.shape[1] / len(task.target)
    scale = np.interp(width, [0, 1], [1 / LEFT_OUT_SPREAD, 1]) if metric.is_error else 1
    return Draws(metric, sample, chosen, baselines, float(scale))


def estimate_of(
    draws: Draws,
    value: float,
    method: str,
    uncorrected: float,
    baselines: dict[str, float],
    gain: Gain | None = None,
) -> Estimate:
    gain, obstacle = gain or draws.gain(value, baselines), draws.sample.obstacle
    beats = None if obstacle else bool(gain.low > 0)
    low, high = draws.interval(value)
    return Estimate(value, low, high, method, beats, uncorrected, baselines, gain, obstacle)


def leading_rivals(
    record: Record, metric: Metric, best: ModelRecord, candidates: Iterable[Array], most: int = 400
) -> Array:
    """The best of all candidates' predictions (each values × rows × outputs)."""
    target = record.task.target.take(record.plan.tested_rows(record.plan.one_pass))
    own = best.predictions[: len(target)]
    size = min(most, 12 if metric.slow else max(FEWEST_RIVALS, int(2e5 // own.size)))
    size = min(size, max(4, MOST_RIVAL_CELLS // own.size))
    kept: list[tuple[float, Array]] = []
    limit = wild_error(record, metric)
    for new in candidates:
        losses = np.nan_to_num(metric.sign * metric.score(target, new), nan=np.inf)
        kept = sorted([*kept, *zip(losses.tolist(), new, strict=True)], key=itemgetter(0))[:size]
    return np.array([each for loss, each in kept if loss <= limit]).reshape(-1, *own.shape)


def _has_holdout_score(model: ModelRecord) -> bool:
    return model.holdout is not None and not np.isnan(model.holdout_score)


class Estimator:
    def __init__(self, record: Record, metric: Metric, best: ModelRecord) -> None:
        self.record, self.metric, self.best = record, metric, best
        self.plan, self.task, self.seed = record.plan, record.task, record.settings.seed
        self.baselines, self._folds = record.baselines, OutOfFold.of(record)
        self.rows = self.plan.tested_rows(self.plan.one_pass)
        self._target = self.task.target.take(self.rows)

    def estimate(self, nested_optimism: float | None = None) -> Estimate:
        """From the holdout, or else by BBC."""
        draws, optimism = self._bbc
        # BBC's optimism is too small if anything, and one nested choice is noisy.
        optimism = float(max(optimism, nested_optimism or 0, 0))
        if _has_holdout_score(self.best):
            return replace(self._from_holdout(), optimism=optimism)
        raw = self.pooled(self.best)
        value = float(np.clip(raw + self.metric.sign * optimism, *self.metric.bounds))
        method = "bbc" if nested_optimism is None else "nested"
        baselines = {model.name: self.pooled(model) for model in self.baselines}
        return replace(estimate_of(draws, value, method, raw, baselines), optimism=optimism)

    def of_ensemble(self, best: Estimate, rivals: Mapping[str, Array]) -> EnsembleEstimate:
        """`rivals` holds, for its leading members, the predictions of their own candidates.

        Its weights never saw the rows that score them. Its members were tuned on those rows, so
        its score is worsened by the optimism that BBC finds within each member. What a nested
        choice added to the best model's optimism is as much the weights' own, and is added too.
        """
        metric, mix, model = self.metric, self.record.ensemble, self.record.model
        assert mix is not None
        if _has_holdout_score(self.best) and _has_holdout_score(mix):
            value, draws = mix.holdout_score, self._holdout_draws(mix, [self.best])
        else:
            found = {n: self.optimism_of(model(n), pool) for n, pool in rivals.items()}
            weights = [mix.params[name] for name in found]
            optimism = max(0, np.average([*found.values()], weights=weights)) if found else 0
            optimism += max(0, abs(best.value - best.uncorrected) - max(0, self._bbc[1]))
            value = float(np.clip(self.pooled(mix) + metric.sign * optimism, *metric.bounds))
            own, chosen = self._left_out(self._own(mix)), {self.best.name: self._bbc[0].chosen}
            draws = left_out_draws(self.task, metric, self._bootstrap[1], own, chosen)
        gain = draws.gain(value, {self.best.name: best.baselines.get(self.best.name, best.value)})
        is_better = bool(best.beats_baseline and gain.low > 0)
        return EnsembleEstimate(value, *draws.interval(value), gain, is_better)

    def optimism_of(self, model: ModelRecord, rivals: Iterable[Array]) -> float:
        """What BBC finds in having picked it from among these predictions."""
        return self._choice([self._own(model), *self._as_pooled(rivals)])[1]

    @property
    def optimism(self) -> float:
        """What BBC finds in the choice among the record's rivals."""
        return self._bbc[1]

    def beside(self, name: str, predictions: Array, metric: Metric) -> tuple[float, Draws]:
        """Other predictions' score on the estimate's rows, and draws with them as baseline."""
        if _has_holdout_score(self.best):
            counts, sample, target = self._holdout_bootstrap(self.best)
            own = metric.sign * self.metric.score(target, self.best.held_out(self.metric), counts)
            draws = Draws(self.metric, sample, own, {})
        else:
            counts, target, draws = 1.0 * (self._bootstrap[0] == 0), self._target, self._bbc[0]
        losses = metric.sign * metric.score(target, predictions, counts)
        return float(metric.score(target, predictions)), replace(draws, baselines={name: losses})

    def interval_of(self, predictions: Array, value: float) -> tuple[float, float]:
        """Around the value that other out-of-fold predictions are given."""
        losses = self._left_out(self._as_pooled([predictions])[0])
        return Draws(self.metric, self._bootstrap[1], losses, {}).interval(value)

    @property
    def needs_nested_choice(self) -> bool:
        if self.plan.is_rolling or self.plan.is_free or self.plan.one_pass < 3:
            return False
        draws, optimism = self._bbc
        is_notable = optimism > NOTABLE_OPTIMISM * np.nanstd(draws.chosen)
        return bool(is_notable) and len(self.rows) <= MOST_NESTED_ROWS

    def pooled(self, model: ModelRecord) -> float:
        target = self.task.target.take(self.plan.tested_rows(len(model.scores)))
        return float(self.metric.score(target, self._folds.of_model(model, self.metric)))

    def _holdout_bootstrap(self, chosen: ModelRecord) -> tuple[Array, Sample, Target]:
        metric, rows = self.metric, self.plan.holdout
        assert rows is not None and chosen.holdout is not None
        counts, sample = bootstrap(self.task, self.plan, metric, rows, chosen.holdout, self.seed)
        return counts, sample, self.task.assessed(rows, self.plan.development)

    def _holdout_draws(self, chosen: ModelRecord, others: list[ModelRecord]) -> Draws:
        metric, (counts, sample, target) = self.metric, self._holdout_bootstrap(chosen)
        losses = {
            model.name: metric.sign * metric.score(target, model.held_out(metric), counts)
            for model in (chosen, *others)
            if model.holdout is not None
        }
        return Draws(metric, sample, losses[chosen.name], losses)

    def _from_holdout(self) -> Estimate:
        value, draws = self.best.holdout_score, self._holdout_draws(self.best, self.baselines)
        baselines = {model.name: model.holdout_score for model in self.baselines}
        gain = draws.gain(value, baselines)
        if gain.low > 0 and self.plan.is_rolling:
            # One stretch of a drifting series is a single piece of luck, however many rows it has.
            earlier = self._bbc[0]
            gains = [other - earlier.chosen for other in earlier.baselines.values()]
            low = np.nanquantile(gains, 1 - CONFIRMATION, axis=1).min()
            gain = replace(gain, low=float(np.fmin(gain.low, low)))
        return estimate_of(draws, value, "holdout", self.pooled(self.best), baselines, gain)

    def _own(self, model: ModelRecord) -> Array:
        return self._folds.of_model(model, self.metric)[: len(self.rows)]

    def _as_pooled(self, rivals: Iterable[Array]) -> list[Array]:
        return [self._folds.as_pooled(rival[: len(self.rows)], self.metric) for rival in rivals]

    @cached_property
    def _bootstrap(self) -> tuple[Array, Sample]:
        own = self._own(self.best)
        return bootstrap(self.task, self.plan, self.metric, self.rows, own, self.seed)

    def _loss(self, predictions: Array, counts: Array) -> Array:
        return self.metric.sign * self.metric.score(self._target, predictions, counts)

    def _left_out(self, predictions: Array, draws: Any = slice(None)) -> Array:
        return self._loss(predictions, 1.0 * (self._bootstrap[0][draws] == 0))

    def _choice(self, pool: list[Array]) -> tuple[Array, float]:
        """Choose on each bootstrap draw, and score the choice on the rows left out.

        Also returns how much worse that does than always taking the first of the pool.
        """
        inside = np.array([self._loss(predictions, self._bootstrap[0]) for predictions in pool])
        choices = np.nan_to_num(inside, nan=np.inf).argmin(axis=0)
        chosen = np.full(len(choices), np.nan)
        for choice in np.unique(choices):
            chosen[choices == choice] = self._left_out(pool[choice], choices == choice)
        excess = chosen - self._left_out(pool[0])
        return chosen, 0.0 if np.isnan(excess).all() else float(np.nanmean(excess))

    @cached_property
    def _bbc(self) -> tuple[Draws, float]:
        assert self.record.rivals is not None
        own = {model.name: self._own(model) for model in (self.best, *self.baselines)}
        chosen, optimism = self._choice([*own.values(), *self._as_pooled(self.record.rivals)])
        baselines = {model.name: self._left_out(own[model.name]) for model in self.baselines}
        sample = self._bootstrap[1]
        return left_out_draws(self.task, self.metric, sample, chosen, baselines), optimism
