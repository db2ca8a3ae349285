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
from benchzoo.preprocess.steps.step import QUANTILE, Learned, Restore, Step, TargetScale
from benchzoo_models import Model, Shape
from benchzoo_models.estimators.case_weights import quantile
from benchzoo_models.model import Params

FOLDS, STRETCHES = 3, 12
SHIFT_QUANTILE = 0.1
"""Of the positive values: what is added where there are zeros. A 1 would depend on the unit."""
REACH, REACH_IN_TIME = 2, 10
"""No prediction exceeds the largest training value this many times, as exponentials explode."""


@dataclass(frozen=True)
class _Unlogged(Restore):
    factors: Array
    """One for each value of the path."""
    shift: float
    limits: tuple[float, float]

    @np.errstate(over="ignore")
    def __call__(self, predictions: Array) -> Array:
        found = np.exp(predictions).reshape(len(self.factors), -1) * self.factors[:, None]
        return np.clip(found - self.shift, *self.limits).reshape(predictions.shape)


@dataclass(frozen=True)
class _LogScale(TargetScale):
    logged: Target
    shift: float
    folds: Array
    most: float

    def take(self, rows: Any) -> "_LogScale":
        if len(np.unique(folds := self.folds[rows])) < FOLDS:
            folds = np.arange(len(folds)) % FOLDS
        return replace(self, logged=self.logged.take(rows), folds=folds)

    def restorer(
        self, outcome: Outcome, params: Params, predict_held: Callable[[Array], Array]
    ) -> Restore:
        parts = [predict_held(self.folds == fold)[..., 0] for fold in range(FOLDS)]
        held = self.logged.take(np.argsort(self.folds, kind="stable"))
        # One wild prediction must not shrink all the others.
        logs = np.clip(np.hstack(parts), held.values.min(), held.values.max())
        if level := params.get(QUANTILE):
            factors = np.exp([quantile(held.values - own, level, held.weights) for own in logs])
        else:
            factors = np.exp(held.values) @ held.row_weights / (np.exp(logs) @ held.row_weights)
        return _Unlogged(factors, self.shift, (0, self.most))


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
        "Predicted logarithms were turned back into the target’s own units, up to a limit, and "
        "scaled to the mean or quantile that the baseline predicts, by a factor found by "
        f"{FOLDS}-fold cross-validation within each training set."
    )
    idle = "the target has no value above zero"

    def obstacle(self, outcome: Outcome, least: float, shape: Shape) -> str | None:
        if not outcome.is_shiftable:
            return "the recipe is for a numeric target"
        return "the target has negative values, which have no logarithm" if least < 0 else None

    def needless_for(self, model: Model) -> str | None:
        return None if model.needs.target == "any" else "the model has a log link of its own"

    def settings(self, constant: Params) -> Params:
        return {QUANTILE: constant["quantile"]} if "quantile" in constant else {}

    def learn(self, table: Learned) -> Learned:
        if (y := table.target.values).min() < 0:
            raise ValueError("log_target cannot take a negative target")
        if y.max() == 0 or len(y) < FOLDS:
            return table
        shift = 0.0 if y.min() > 0 else float(np.quantile(y[y > 0], SHIFT_QUANTILE))
        logged = replace(table.target, values=np.log(y + shift))
        most = float(y.max()) * (REACH_IN_TIME if table.rows.timeline else REACH)
        scale = _LogScale(logged, shift, _inner_folds(table.rows, table.seed), most)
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
