"""What a recipe is, and the baselines' own. `Model.inputs` names one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.io.schema import Schema
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.task.history import rows_at
from benchzoo.task.timeline import Timeline, first_known
from benchzoo_models.estimators.case_weights import weights_of


@dataclass(frozen=True)
class Rows:
    """Rows as recipes take them."""

    values: Array
    """See `Schema.matrix`."""
    timeline: Timeline | None = None
    exposure: Array | None = None
    """See `Target.exposure`. Without it, predictions are for one unit."""
    unseen: tuple[str, ...] = ()
    """The texts that the level numbers −1, −2, … stand for."""
    groups: Array | None = None
    """Equal for rows that resampling keeps together."""

    def take(self, rows: Array) -> "Rows":
        timeline = self.timeline and self.timeline.take(rows)
        exposure, groups = (weights_of(rows, own) for own in (self.exposure, self.groups))
        return Rows(self.values[rows], timeline, exposure, self.unseen, groups)

    def with_columns(self, columns: Array) -> "Rows":
        return replace(self, values=self.values[:, columns])


class Recipe:
    """It learns from training rows alone, then turns any rows into a model's input.

    This one gives no columns.
    """

    keeps_gaps = False
    is_mixed = False
    """Whether some of its columns are made from several variables."""
    trained: Any = slice(None)
    """Which of the rows that it learned from are in its `training_set`."""

    def __init__(
        self, inputs: str, schema: Schema, outcome: Outcome, rows: Rows, target: Target
    ) -> None:
        self.categories: list[int] = []
        """The input's columns that number the levels of a category."""

    def __call__(self, rows: Rows) -> Array:
        return np.empty((len(rows.values), 0))

    def handed(self, X: Array) -> Any:
        """Its output, in the form that the estimator takes."""
        return X

    def as_numbers(self, X: Array) -> Array:
        """Its output, with 0 for any text."""
        return X

    def keep_best(self, count: int, rows: Rows, proxy: Array, weights: Array | None) -> None:
        """Give only the columns that are most associated with the target in these training rows."""

    def training_set(self, outcome: Outcome, rows: Rows, target: Target) -> tuple[Array, Target]:
        """What the model is fitted to, for the rows that it learned from."""
        return self(rows)[self.trained], target.take(self.trained)


class Unchanged(Recipe):
    """Each variable's values."""

    keeps_gaps = True

    def __init__(self, count: int) -> None:
        self.variables = np.arange(count)

    def __call__(self, rows: Rows) -> Array:
        return rows.values


class SeriesNumber(Recipe):
    def __call__(self, rows: Rows) -> Array:
        assert rows.timeline
        return rows.timeline.series[:, None]


class LastKnown(Recipe):
    """The latest target among a row's predictors, or else the last one of its series."""

    def _keys(self, timeline: Timeline) -> tuple[Array, Array]:
        """Equal codes for the rows that may stand for each other, and each row's own value."""
        return timeline.series, timeline.recent

    def __call__(self, rows: Rows) -> Array:
        assert rows.timeline
        keys, own = self._keys(rows.timeline)
        return first_known(own, self._latest.reindex(keys).to_numpy(float))[:, None]

    def training_set(self, outcome: Outcome, rows: Rows, target: Target) -> tuple[Array, Target]:
        assert rows.timeline
        (keys, own), y = self._keys(rows.timeline), (target := outcome.rates(target)).values
        order = np.argsort(rows.timeline.label_times, kind="stable")
        self._latest = pd.Series(y[order]).groupby(keys[order]).last()
        before = rows_at(rows.timeline.times, keys, -1)
        known = first_known(own, np.where(before >= 0, y[before], np.nan))
        # A blank row for each class, so that one first seen after training can persist too.
        codes = np.arange(len(outcome.classes))
        weights = None if target.weights is None else np.r_[target.weights, np.ones(len(codes))]
        return np.r_[known, codes * np.nan][:, None], Target(np.r_[y, codes], weights)


class LastSeason(LastKnown):
    """The same, among the values at the label's phase of the cycle."""

    def _keys(self, timeline: Timeline) -> tuple[Array, Array]:
        assert timeline.phases is not None and timeline.seasonal is not None
        return timeline.series * 2**32 + timeline.phases, timeline.seasonal
