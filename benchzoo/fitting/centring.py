"""Each unit's training mean taken out, so that one model learns what varies within units."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from benchzoo.common.arrays import Array
from benchzoo.fitting.problem import Problem
from benchzoo.outcomes.target import Target
from benchzoo.preprocess.recipes import Rows

ROUNDING = 1e-12
TARGET_VALUES = ("recent", "seasonal")
"""The fields of a Timeline that hold earlier values of the target."""


def unit_means(values: Array, units: Array, weights: Array, count: int) -> Array:
    """Units × columns, over the known values. A unit without any gets the mean of all."""
    members = csr_array((weights, (units, np.arange(len(units)))), (count, len(units)))
    sums, totals = members @ np.nan_to_num(values), members @ (1.0 * ~np.isnan(values))
    overall = sums.sum(axis=0) / np.maximum(totals.sum(axis=0), 1e-300)
    return np.divide(sums, totals, out=np.tile(overall, (count, 1)), where=totals > 0)


class Centring:
    """Learned from training rows. `units` codes all of the problem's rows."""

    def __init__(self, problem: Problem, units: Array, train: Array) -> None:
        rows, target = problem.rows, problem.task.target
        self._rows, self._target, self._units = rows, target, units
        own = target.take(train)
        about = units[train], own.row_weights, int(units.max()) + 1
        is_numeric = [kind == "numeric" for kind in problem.schema.kinds.values()]
        self._means = unit_means(rows.values[train], *about) * is_numeric
        self._levels = None
        if problem.task.outcome.is_shiftable:
            self._levels = unit_means(own.values[:, None], *about)[:, 0]
            # The target's past must stay in its units, as a model may predict the change from it.
            past = rows.timeline.past if rows.timeline else ()
            self._means[:, [name in past for name in problem.schema.kinds]] = self._levels[:, None]

    def levels(self, rows: Array) -> Array | None:
        """What was taken out of the target, if anything, and is to be added to predictions."""
        return None if self._levels is None else self._levels[self._units[rows]]

    def rows(self, rows: Array) -> Rows:
        own, means = self._rows.take(rows), self._means[self._units[rows]]
        values = own.values - means
        # What is constant within units must stay constant, or scaling would blow up the rounding.
        values[np.abs(values) < ROUNDING * np.abs(means)] = 0
        timeline, levels = own.timeline, self.levels(rows)
        if timeline and levels is not None:
            earlier = {name: getattr(timeline, name) for name in TARGET_VALUES}
            shifted = {name: (v.T - levels).T for name, v in earlier.items() if v is not None}
            timeline = replace(timeline, **shifted)
        return replace(own, values=values, timeline=timeline)

    def target(self, rows: Array) -> Target:
        own, levels = self._target.take(rows), self.levels(rows)
        return own if levels is None else replace(own, values=own.values - levels)
