"""One category or date column as numbers, learned from training rows."""

from collections.abc import Sequence

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo_models.estimators.case_weights import weighted

MAX_DUMMIES = 100
FEW_LEVELS = 10
WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")
YEAR = 365.2425


def _slots(values: Array, n_levels: int) -> Array:
    """Level numbers; then one slot for missing, and the last (−1) for a level never met."""
    return np.where(np.isnan(values), n_levels, np.maximum(values, -1)).astype(np.int64)


class Omitted:
    """No column, for free text."""

    def __init__(self) -> None:
        self.terms, self.is_dummy = list[str](), list[bool]()

    def __call__(self, values: Array) -> Array:
        return np.empty((len(values), 0))


class Dummies:
    """A column per level, or one for two levels. A level unseen in training is missing."""

    def __init__(self, values: Array, levels: Sequence[str], weights: Array | None) -> None:
        self.n_levels = len(levels)
        counts = np.bincount(_slots(values, self.n_levels), weights, self.n_levels + 2)
        self.seen = counts > 0
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_DUMMIES])
        self.kept = commonest[self.seen[commonest]][int(self.seen.sum() == 2) :]
        self.names = [*levels, "(missing)"]
        self.terms = [self.names[slot] for slot in self.kept]
        self.is_dummy = [True] * len(self.kept)

    def __call__(self, values: Array) -> Array:
        slots = _slots(values, self.n_levels)
        return np.where(self.seen[slots, None], slots[:, None] == self.kept, np.nan)


class Ranks:
    """Levels numbered in the order of their mean target, which is how trees best split them.

    Of many levels, those with few rows sit in the middle: their means would hand a tree the
    training targets.
    """

    def __init__(
        self, values: Array, levels: Sequence[str], targets: Array, weights: Array | None
    ) -> None:
        self.n_levels = len(levels)
        self.terms, self.is_dummy = [""], [False]
        slots = _slots(values, self.n_levels)
        counts = np.bincount(slots, weights, self.n_levels + 2)
        seen = np.flatnonzero(counts)
        centred = weighted((targets - np.average(targets, axis=0, weights=weights)).T, weights)
        sums = [np.bincount(slots, own, len(counts))[seen] for own in centred]
        means = np.column_stack(sums) / counts[seen, None]
        if len(seen) > FEW_LEVELS:
            means[counts[seen] < FEW_LEVELS] = 0
        if targets.shape[1] > 1:
            # Coppersmith, Hong and Hosking (1999): the first principal component of class shares.
            means = means @ np.linalg.eigh((means.T * counts[seen]) @ means)[1][:, -1:]
        self.ranks = np.full(len(counts), np.nan)
        self.ranks[seen[np.argsort(means[:, 0], kind="stable")]] = np.arange(len(seen))

    def __call__(self, values: Array) -> Array:
        return self.ranks[_slots(values, self.n_levels), None]


class Calendar:
    """Trend, and the weekday and daily and yearly cycles that the training dates can show."""

    def __init__(self, days: Array, dummies: bool) -> None:
        moments = np.unique(days[~np.isnan(days)])
        self.origin = moments[0] if len(moments) else 0.0
        span = np.ptp(moments) if len(moments) else 0.0
        step = np.median(np.diff(moments)) if span else np.inf
        self.periods = {"day": 1.0} if span >= 2 and step < 0.75 else {}
        if span >= YEAR - 1 and step < 200:
            self.periods["year"] = YEAR
        self.weekdays = (WEEKDAYS if dummies else ("weekday",)) if span >= 7 and step < 7 else ()
        waves = [f"{cycle} {wave}" for cycle in self.periods for wave in ("sine", "cosine")]
        self.terms = ["trend per day", *waves, *self.weekdays]
        self.is_dummy = [term in WEEKDAYS for term in self.terms]

    def __call__(self, days: Array) -> Array:
        angles = [2 * np.pi * (days % period) / period for period in self.periods.values()]
        columns = [days - self.origin, *(f(a).round(9) for a in angles for f in (np.sin, np.cos))]
        weekday = np.floor(days) % 7
        if self.weekdays == WEEKDAYS:
            columns += [np.where(np.isnan(days), np.nan, weekday == day) for day in range(7)]
        elif self.weekdays:
            columns.append((weekday + 3) % 7)  # From Monday, so that one split finds the weekend.
        return np.column_stack(columns)
