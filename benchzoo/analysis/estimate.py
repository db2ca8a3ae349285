"""How good the best model really is, once its having been picked is allowed for.

The bootstrap bias correction (BBC; Tsamardinos, Greasidou and Borboudakis 2018) gives the interval
and the verdict. It removes only part of the optimism, so where it finds some, the value comes from
a nested choice.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from benchzoo.analysis.nested import NestedChoice
from benchzoo.engine.flow import Flow
from benchzoo.engine.tuning import ModelRace
from benchzoo.hashing import random_stream
from benchzoo.metrics import Array, Metric, perfect_prediction
from benchzoo.record import Estimate, ModelRecord, Record
from benchzoo.resampling.bootstrap import draw_weights, units_of

FEWEST_UNITS = 5
BBC_LEVEL = 0.925
"""Scores on the rows left out vary 1.3 times as much as the whole's, so this is a 3% test."""
CONFIRMATION = 0.75
"""How surely the earlier windows must agree with a holdout in time."""
NOTABLE_OPTIMISM = 0.2
"""In standard deviations of the bootstrap scores."""
MOST_NESTED_ROWS = 1000
"""Beyond this, what BBC leaves over is smaller than the noise of one nested choice."""


@dataclass(frozen=True)
class Draws:
    """Bootstrap losses of the chosen model, and of each baseline on the same rows."""

    chosen: Array
    baselines: list[Array]
    units: int

    def beats_baselines(self, level: float = 0.95) -> bool:
        if self.units < FEWEST_UNITS:
            return False
        needed = ndtr(stdtrit(self.units - 1, level))
        gains = [(other - self.chosen)[~np.isnan(other - self.chosen)] for other in self.baselines]
        return all(len(gain) and np.mean(gain > 0) >= needed for gain in gains)

    def interval(self, value: float, metric: Metric) -> tuple[float, float]:
        defined = self.chosen[~np.isnan(self.chosen)]
        if self.units < 3 or not len(defined):
            return np.nan, np.nan
        offsets = metric.sign * (np.quantile(defined, [0.025, 0.975]) - defined.mean())
        if metric.bounds[0] == 0 and not metric.greater_is_better and defined.mean():
            offsets *= value / defined.mean()  # An error's spread is in proportion to its size.
        offsets *= stdtrit(self.units - 1, 0.975) / ndtri(0.975)
        if not np.ptp(offsets) and metric.bounds == (0, 1):
            offsets = np.array([-3, 3]) / self.units  # No error seen: the rule of three.
        low, high = np.clip(value + np.sort(offsets), *metric.bounds)
        return float(low), float(high)


class Estimator:
    def __init__(
        self, record: Record, metric: Metric, best: str, races: Mapping[str, ModelRace]
    ) -> None:
        self.record, self.metric, self.races = record, metric, races
        self.best, self.plan, self.task = record.model(best), record.plan, record.task
        self.baselines = [model for model in record.scored if model.is_baseline]
        self.seed = record.options.get("seed", 0)
        # Every k-fold repeat holds all rows; in time, only all windows together do.
        self.depth = len(self.plan.splits) if self.plan.is_rolling else self.plan.repeat_ends[0]
        self.rows = self.plan.tested_rows(self.depth)
        self.y = self.task.y[self.rows]

    def first_estimate(self) -> Estimate:
        """From the holdout, or else by BBC. It needs no fits."""
        if self.best.holdout is not None and not np.isnan(self.best.holdout_score):
            return self._from_holdout()
        draws, optimism = self._bbc()
        self._draws, self._optimism = draws, optimism
        return self._corrected(optimism, "bbc")

    def refined(self, estimate: Estimate, contenders: set[str]) -> Flow[Estimate]:
        """By the nested choice, where that is worth its fits."""
        if estimate.method != "bbc" or self.plan.is_rolling or self.depth < 3:
            return estimate
        is_notable = self._optimism > NOTABLE_OPTIMISM * np.nanstd(self._draws.chosen)
        if not is_notable or len(self.rows) > MOST_NESTED_ROWS:
            return estimate
        others = [m for m in self.record.scored if m.name in contenders and m is not self.best]
        choice = NestedChoice(self.record, self.metric, [self.best, *others], self.races)
        optimism = yield from choice.optimism()
        return estimate if np.isnan(optimism) else self._corrected(optimism, "nested")

    def _loss(self, y: Array, predictions: Array, weights: Array | None = None) -> Array:
        return self.metric.sign * self.metric.score(y, predictions, weights)

    def _levelled(self, model: ModelRecord, predictions: Array) -> Array:
        """The baseline differs between folds, which a pooled AUC would take for skill."""
        if self.metric.ranks_only and model.name == "baseline":
            return np.broadcast_to(predictions.mean(axis=0), predictions.shape)
        return predictions

    def _pooled(self, model: ModelRecord) -> float:
        y = self.task.y[self.plan.tested_rows(len(model.scores))]
        return float(self.metric.score(y, self._levelled(model, model.predictions)))

    def _own(self, model: ModelRecord) -> Array:
        return self._levelled(model, model.predictions[: len(self.rows)])

    def _corrected(self, optimism: float, method: str) -> Estimate:
        raw, sign = self._pooled(self.best), self.metric.sign
        value = float(np.clip(raw + sign * max(optimism, 0), *self.metric.bounds))
        baselines = {model.name: self._pooled(model) for model in self.baselines}
        beats = self._draws.beats_baselines(BBC_LEVEL) and all(
            sign * (value - b) < 0 for b in baselines.values()
        )
        low, high = self._draws.interval(value, self.metric)
        return Estimate(
            value, low, high, method, beats and not self.best.is_baseline, raw, baselines
        )

    def _weights(self, rows: Array, predictions: Array) -> tuple[Array, int]:
        errors = (predictions - perfect_prediction(self.task.y[rows], self.task.n_classes)) ** 2
        units = units_of(self.task, self.plan, rows, errors.reshape(len(rows), -1).sum(axis=1))
        count = 200 if self.metric.slow else int(np.clip(2e7 // errors.size, 100, 1000))
        return draw_weights(units, count, random_stream(self.seed, "estimate")), units.max() + 1

    def _from_holdout(self) -> Estimate:
        assert self.plan.holdout is not None and self.best.holdout is not None
        y = self.task.y[self.plan.holdout]
        weights, units = self._weights(self.plan.holdout, self.best.holdout)
        others = [
            self._loss(y, m.holdout, weights) for m in self.baselines if m.holdout is not None
        ]
        draws = Draws(self._loss(y, self.best.holdout, weights), others, units)
        beats = draws.beats_baselines() and len(others) == len(self.baselines)
        if beats and self.plan.is_rolling:
            # One stretch of a drifting series is a single piece of luck, however many rows it has.
            beats = self._bbc()[0].beats_baselines(CONFIRMATION)
        value = self.best.holdout_score
        baselines = {model.name: model.holdout_score for model in self.baselines}
        low, high = draws.interval(value, self.metric)
        return Estimate(value, low, high, "holdout", beats, self._pooled(self.best), baselines)

    def _pool(self) -> Array:
        """The best of all candidates that have predictions for these rows."""
        size = 12 if self.metric.slow else int(np.clip(2e5 // self._own(self.best).size, 30, 400))
        fixed = [self._own(model) for model in (self.best, *self.baselines)]
        kept, losses = np.array(fixed)[:0], np.empty(0)
        for model in self.record.scored:
            for candidate in self.races[model.name].candidates * (not model.is_baseline):
                if candidate.done >= self.depth and not candidate.failure:
                    new = candidate.predictions(candidate.scored_throughout(self.depth), self.depth)
                    losses = np.r_[losses, self._loss(self.y, new)]
                    order = np.argsort(losses, kind="stable")[:size]
                    kept, losses = np.concatenate([kept, new])[order], losses[order]
        return np.concatenate([fixed, kept])

    def _bbc(self) -> tuple[Draws, float]:
        """Choose on each bootstrap draw, and score the choice on the rows left out."""
        pool = self._pool()
        weights, units = self._weights(self.rows, pool[0])
        inside = np.array([self._loss(self.y, predictions, weights) for predictions in pool])
        choices, outside = np.nan_to_num(inside, nan=np.inf).argmin(axis=0), 1.0 * (weights == 0)
        chosen = np.full(len(weights), np.nan)
        for choice in np.unique(choices):
            chosen[choices == choice] = self._loss(self.y, pool[choice], outside[choices == choice])
        baselines = [self._loss(self.y, self._own(model), outside) for model in self.baselines]
        excess = chosen - self._loss(self.y, pool[0], outside)
        optimism = 0.0 if np.isnan(excess).all() else float(np.nanmean(excess))
        return Draws(chosen, baselines, units), optimism
