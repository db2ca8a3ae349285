"""One model's predictions of one kind of rows, with all that it takes to judge them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from benchzoo.analysis.diagnostics import latest_positions
from benchzoo.analysis.estimate import unit_noun
from benchzoo.analysis.out_of_fold import OutOfFold
from benchzoo.analysis.uncertainty import FEWEST_UNITS, Sample
from benchzoo.common.arrays import Array
from benchzoo.common.text import counted
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.record import ModelRecord, Record
from benchzoo.resampling.bootstrap import units_of
from benchzoo.resampling.plan import Resampling
from benchzoo.task.subgroups import levels_of
from benchzoo.task.task import Task

RESAMPLED, HOLDOUT = "resampled", "holdout"


@dataclass(frozen=True)
class Scored:
    rows: Array
    """Positions in the Task."""
    target: Target
    predictions: Array
    calls: Array
    """The predictions after the decision rule: sure of the class that each row is given."""
    ranked: Array | None = None
    """Of resampled rows: see `OutOfFold.ranked`."""

    def take(self, rows: Any) -> "Scored":
        parts, ranked = (self.predictions[rows], self.calls[rows]), self.ranked
        ranked = None if ranked is None else ranked[rows]
        return Scored(self.rows[rows], self.target.take(rows), *parts, ranked)

    def within(self, rows: Any) -> "Scored":
        """A subgroup may have been followed for another time, so it has its own censoring."""
        own = self.take(rows)
        return (
            replace(own, target=own.target.censored_as()) if len(own.rows) < len(self.rows) else own
        )

    @property
    def ordering(self) -> Array:
        """What the rows are ranked by."""
        return self.predictions if self.ranked is None else self.ranked

    def taken_by(self, metric: Metric) -> Array:
        if metric.ranks_only:
            return self.ordering
        return self.calls if metric.uses_cut_off else self.predictions

    def score(self, metric: Metric, counts: Array | None = None) -> Array:
        return metric.score(self.target, self.taken_by(metric), counts)


@dataclass(frozen=True)
class Assessed:
    model: str
    kind: str
    """RESAMPLED or HOLDOUT."""
    outcome: Outcome
    """With the model's decision rule."""
    once: Scored
    """Each row once. Intervals and figures come from these."""
    pooled: Scored
    """Every repeat."""
    units: Array
    noun: str
    too_few: str = ""
    """As in "3 groups": units too few to draw, in place of which the rows are drawn."""

    @property
    def sample(self) -> Sample:
        return Sample.of(self.outcome, self.once.target, self.units, self.noun)

    def within(self, mask: Array, as_rows: bool = False) -> Self:
        """`mask` is over the Task's rows. `as_rows` takes them to be independent of each other."""
        own = mask[self.once.rows]
        units = np.flatnonzero(own) if as_rows else self.units[own]
        return replace(
            self,
            once=self.once.within(own),
            pooled=self.pooled.within(mask[self.pooled.rows]),
            units=np.unique(units, return_inverse=True)[1],
            noun="rows" if as_rows else self.noun,
        )


def _units(task: Task, plan: Resampling, own: Scored) -> tuple[Array, str, str]:
    """One hospital, or three years of patients, still tell how the model does there."""
    units = units_of(task, plan, own.rows, task.outcome.row_loss(own.target, own.predictions))
    count, noun = units.max() + 1, unit_noun(task)
    is_series = task.timeline and (
        task.timeline.steps is not None
        or len(np.unique(task.timeline.moments[own.rows])) > len(units) / 10
    )
    if count >= FEWEST_UNITS or noun == "rows" or is_series:
        return units, noun, ""
    singular = noun.replace("groups", "group").replace("stretches", "stretch")
    return np.arange(len(units)), "rows", counted(count, singular, noun)


def resampled(record: Record, model: ModelRecord) -> Assessed:
    task, plan, predictions = record.task, record.plan, model.predictions
    outcome, rows = record.outcome_of(model), plan.tested_rows(len(model.scores))
    target = task.target.take(rows)
    ranked = OutOfFold.of(record).ranked(predictions, model.name)
    predictions = ranked if model.name == "baseline" else predictions
    pooled = Scored(rows, target, predictions, outcome.calls(predictions), ranked)
    if model.cut_offs is not None:
        pooled = replace(pooled, calls=plan.called(predictions, model.cut_offs))
    once = pooled.take(latest_positions(plan, len(model.scores)))
    return Assessed(model.name, RESAMPLED, outcome, once, pooled, *_units(task, plan, once))


def on_holdout(
    task: Task, plan: Resampling, name: str, outcome: Outcome, predictions: Array
) -> Assessed:
    assert plan.holdout is not None
    target = task.assessed(
        plan.holdout, plan.development if len(plan.development) else plan.holdout
    )
    once = Scored(plan.holdout, target, predictions, outcome.calls(predictions))
    return Assessed(name, HOLDOUT, outcome, once, once, *_units(task, plan, once))


def held_out(record: Record, model: ModelRecord) -> Assessed | None:
    if model.holdout is None:
        return None
    return on_holdout(record.task, record.plan, model.name, record.outcome_of(model), model.holdout)


def subgroup_levels(task: Task) -> dict[str, pd.Series]:
    """By column, each row's level."""
    columns = [] if task.subgroups is None else task.subgroups.items()
    return {name: levels_of(column, column[~task.is_test]) for name, column in columns}
