"""What a recipe is, and the baselines' own. `Model.inputs` names one."""

from dataclasses import dataclass

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.io.schema import Schema
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.task.history import Timeline, first_known, rows_at
from benchzoo_models.estimators.case_weights import weights_of


@dataclass(frozen=True)
class Rows:
    """Rows as recipes take them."""

    values: Array
    """See `Schema.matrix`."""
    timeline: Timeline | None = None
    exposure: Array | None = None
    """See `Target.exposure`. Without it, predictions are for one unit."""

    def take(self, rows: Array) -> "Rows":
        timeline = self.timeline and self.timeline.take(rows)
        return Rows(self.values[rows], timeline, weights_of(rows, self.exposure))

    def with_columns(self, columns: Array) -> "Rows":
        return Rows(self.values[:, columns], self.timeline, self.exposure)


class Recipe:
    """It learns from training rows alone, then turns any rows into a model's input.

    This one gives no columns.
    """

    keeps_gaps = False

    def __init__(
        self, inputs: str, schema: Schema, outcome: Outcome, rows: Rows, target: Target
    ) -> None:
        self.categories: list[int] = []
        """The input's columns that number the levels of a category."""

    def __call__(self, rows: Rows) -> Array:
        return np.empty((len(rows.values), 0))

    def keep_best(self, count: int, rows: Rows, proxy: Array, weights: Array | None) -> None:
        """Give only the columns that are most associated with the target in these training rows."""

    def training_set(self, outcome: Outcome, rows: Rows, target: Target) -> tuple[Array, Target]:
        """What the model is fitted to, for the rows that it learned from."""
        return self(rows), target


class SeriesNumber(Recipe):
    def __call__(self, rows: Rows) -> Array:
        assert rows.timeline
        return rows.timeline.series[:, None]


class LastKnown(Recipe):
    """The latest target among a row's predictors, or else the last one of its series."""

    def __call__(self, rows: Rows) -> Array:
        assert rows.timeline
        latest = self._latest[np.minimum(rows.timeline.series, len(self._latest) - 1)]
        return first_known(rows.timeline.recent, latest)[:, None]

    def training_set(self, outcome: Outcome, rows: Rows, target: Target) -> tuple[Array, Target]:
        assert rows.timeline
        timeline, y = rows.timeline, (target := outcome.rates(target)).values
        self._latest = np.full(timeline.series.max() + 2, np.nan)  # The last is for a new series.
        self._latest[timeline.series] = y
        before = rows_at(timeline.times, timeline.series, -1)
        known = first_known(timeline.recent, np.where(before >= 0, y[before], np.nan))
        # A blank row for each class, so that one first seen after training can persist too.
        codes = np.arange(len(outcome.classes))
        weights = None if target.weights is None else np.r_[target.weights, np.ones(len(codes))]
        return np.r_[known, codes * np.nan][:, None], Target(np.r_[y, codes], weights)
