"""What survival trees need of the follow-up: scores to split on, and counts to pool in leaves."""

from typing import NamedTuple

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.survival.base import FollowUp

LAST_EVENT_WEIGHT = 0.4
"""Against the first event's 1. Early events count for more in the Brier score and in C."""
TREND_WEIGHT = 0.6


class LifeTable(NamedTuple):
    """The pooled rows at each distinct time of an event."""

    times: Array
    events: Array
    hazards: Array

    def passed(self, times: Array) -> Array:
        return np.searchsorted(self.times, times, side="right")


def life_table(observed: FollowUp) -> LifeTable:
    times, place = np.unique(observed.time, return_inverse=True)
    events = np.bincount(place, observed.weights * observed.event)
    at_risk = np.bincount(place, observed.weights)[::-1].cumsum()[::-1]
    return LifeTable(*(column[events > 0] for column in (times, events, events / at_risk)))


def log_rank_scores(observed: FollowUp, table: LifeTable) -> Array:
    """Rows × 2 martingale residuals, each with its own weights over time.

    A group's sum of either is the numerator of a weighted log-rank test. The first tells a higher
    hazard from a lower. The second, whose weights are orthogonal to the first's, tells an early
    hazard from a late one, so that curves which cross are parted too.
    """
    shares = table.events / table.events.sum()
    rank = shares.cumsum() - shares / 2
    level = 1 - (1 - LAST_EVENT_WEIGHT) * rank
    level /= np.sqrt(shares @ level**2)
    trend = rank - level * (shares @ (level * rank))
    spread = np.sqrt(shares @ trend**2)
    trend *= TREND_WEIGHT / spread if spread > 1e-9 else 0.0
    weights = np.vstack([np.zeros(2), np.column_stack([level, trend])])
    expected = np.cumsum(weights * np.append(0.0, table.hazards)[:, None], axis=0)
    passed = table.passed(observed.time)
    return observed.event[:, None] * weights[passed] - expected[passed]


class Intervals:
    """Time, cut after at most `most` event times into intervals of about equally many events.

    Rows are counted in cells: one for each number of intervals that a censored row can outlive,
    then one for each interval's events.
    """

    def __init__(self, table: LifeTable, most: int) -> None:
        lasts = np.arange(len(table.times))
        if len(lasts) > most:
            events = table.events.cumsum()
            lasts = np.searchsorted(events, events[-1] * np.arange(1, most) / most)
            lasts = np.union1d(lasts, [len(events) - 1])
        self.ends, self.n_cells, self._table = table.times[lasts], 2 * len(lasts) + 1, table
        # Within an interval, every curve falls in step with the pooled one.
        fallen = np.append(0.0, 1 - np.cumprod(1 - table.hazards))
        self._pooled = np.clip(1 - fallen[lasts + 1], 1e-12, 1 - 1e-12)
        self._positions = np.interp(fallen, fallen[np.append(0, lasts + 1)], range(len(lasts) + 1))

    def cells(self, observed: FollowUp) -> Array:
        """A censored row is at risk in an interval if it outlives half of the fall in it."""
        outlived = np.floor(self._positions[self._table.passed(observed.time)] + 0.5)
        failed = len(self.ends) + 1 + np.searchsorted(self.ends, observed.time)
        return np.where(observed.event, failed, outlived).astype(np.uint32)

    def kaplan_meier(self, counts: Array, times: Array, contrast: float = 1.0) -> Array:
        """From … × cells to … × times. `contrast` multiplies the log odds against all rows'."""
        n = len(self.ends)
        counts = np.moveaxis(counts, -1, 0)
        events = counts[n + 1 :]
        # With time first, each step below is one long vector operation.
        at_risk = np.add(counts[1 : n + 1], events, order="C")
        for k in range(n - 1, 0, -1):
            at_risk[k - 1] += at_risk[k]
        curves = np.ones((n + 1, *counts.shape[1:]))
        np.subtract(1, events / np.maximum(at_risk, 1e-300), out=curves[1:])
        for k in range(n):
            curves[k + 1] *= curves[k]
        if contrast != 1:
            self._stretch(curves, contrast)
        positions = self._positions[self._table.passed(times)]
        interval = np.minimum(positions.astype(int), n - 1)
        before, after = (np.moveaxis(curves[interval + side], 0, -1) for side in (0, 1))
        return np.maximum(before - (positions - interval) * (before - after), after)

    def _stretch(self, curves: Array, contrast: float) -> None:
        for k, pooled in enumerate(self._pooled):
            own = curves[k + 1]
            with np.errstate(divide="ignore", over="ignore"):
                odds = ((1 - own) / own) ** contrast * (pooled / (1 - pooled)) ** (contrast - 1)
            np.minimum(1 / (1 + odds), curves[k], out=own)
