"""A model of the target's logarithm, whose predictions are means in the target's own units.

The exponential of a predicted logarithm falls short of the mean, so it is scaled up until its total
over the training rows is the observed one. Those rows are predicted by fits that left them out: a
forest's errors on its own rows are too small to show the shortfall.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.preprocess.recipes import Rows
from benchzoo.preprocess.steps.step import Learned, Restore, Step, TargetScale
from benchzoo_models import Model, Shape

FOLDS, STRETCHES = 3, 12
SHIFT_QUANTILE = 0.1
"""Of the positive values: what is added where there are zeros. A 1 would depend on the unit."""


@dataclass(frozen=True)
class _Unlogged:
    factors: Array
    """One for each value of the path."""
    shift: float

    def __call__(self, logs: Array) -> Array:
        found = np.exp(logs).reshape(len(self.factors), -1) * self.factors[:, None]
        return np.maximum(found - self.shift, 0).reshape(logs.shape)


@dataclass(frozen=True)
class _LogScale(TargetScale):
    logged: Target
    shift: float
    folds: Array

    def take(self, rows: Any) -> "_LogScale":
        if len(np.unique(folds := self.folds[rows])) < FOLDS:
            folds = np.arange(len(folds)) % FOLDS
        return _LogScale(self.logged.take(rows), self.shift, folds)

    def restorer(self, outcome: Outcome, predict_held: Callable[[Array], Array]) -> Restore:
        y, weights, predicted = self.logged.values, self.logged.row_weights, np.zeros(1)
        for held in (self.folds == fold for fold in range(FOLDS)):
            # One wild prediction must not shrink all the others.
            logs = np.clip(predict_held(held)[..., 0], y.min(), y.max())
            predicted = predicted + np.exp(logs) @ weights[held]
        return _Unlogged(np.exp(y) @ weights / predicted, self.shift)


@dataclass(frozen=True)
class _LoggedPast:
    is_past: Array
    least: float
    shift: float

    def __call__(self, rows: Rows) -> Array:
        values = rows.values.copy()
        past = values[:, self.is_past]
        values[:, self.is_past] = np.log(
            np.where(past > 0, past, 0 * past + self.least) + self.shift
        )
        return values


class LogTarget(Step):
    name, fits = "log_target", FOLDS
    label = "the target’s logarithm fitted"
    remark = (
        "Predicted logarithms were turned into means in the target’s own units, by a factor found "
        f"by {FOLDS}-fold cross-validation within each training set."
    )
    idle = "the target has no value above zero"

    def obstacle(self, outcome: Outcome, least: float, shape: Shape) -> str | None:
        if not outcome.is_shiftable:
            return "the recipe is for a numeric target"
        return "the target has negative values, which have no logarithm" if least < 0 else None

    def needless_for(self, model: Model) -> str | None:
        return None if model.needs.target == "any" else "the model has a log link of its own"

    def learn(self, table: Learned) -> Learned:
        if (y := table.target.values).min() < 0:
            raise ValueError("log_target cannot take a negative target")
        if y.max() == 0 or len(y) < FOLDS:
            return table
        shift = 0.0 if y.min() > 0 else float(np.quantile(y[y > 0], SHIFT_QUANTILE))
        logged = replace(table.target, values=np.log(y + shift))
        scale = _LogScale(logged, shift, _inner_folds(table.rows, table.seed))
        table = replace(table, target=logged, target_scale=scale)
        if not table.is_past.any():
            return table
        return table.changed(_LoggedPast(table.is_past, float(y.min()), shift))


def _inner_folds(rows: Rows, seed: int) -> Array:
    """Rows that are alike stay together, as they do in the resamples."""
    units = np.arange(len(rows.values))
    if rows.timeline and len(times := np.unique(rows.timeline.label_times)) >= FOLDS:
        stretches = min(STRETCHES, len(times))
        return np.searchsorted(times, rows.timeline.label_times) * stretches // len(times) % FOLDS
    if rows.groups is not None and len(groups := np.unique(rows.groups)) >= FOLDS:
        units = np.searchsorted(groups, rows.groups)
    return random_stream(seed, "log_target").permutation(units.max() + 1)[units] % FOLDS
