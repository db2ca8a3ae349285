"""When a series has its rows: which time comes next, and which cycle the times show."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array

DAY = 86_400_000_000
WEEK, MONTH = 7 * DAY, 30.44 * DAY
YEARS = 1500, 2200
RARE = 0.1


@dataclass(frozen=True)
class Schedule:
    """Times are as `clock` gives them. Without `months` or `slots`, they are irregular."""

    is_date: bool
    step: float
    """The usual wait."""
    months: int = 0
    slots: Array = field(default_factory=lambda: np.empty(0))
    """The times that recur, from the start of each `period`."""
    period: float = 0
    season: int = 1
    """Steps in a cycle; 1 for none."""

    @property
    def is_regular(self) -> bool:
        return bool(self.months or len(self.slots))

    @property
    def longest_wait(self) -> float:
        """Such as a night or a weekend."""
        return np.diff(self.slots, append=self.slots[:1] + self.period).max(initial=self.step)

    def positions(self, times: Array) -> Array:
        """Whole numbers that rise by one with each step of a regular schedule."""
        if self.months:
            return _month_numbers(times) // self.months
        periods, within = np.divmod(times, self.period)
        around = np.r_[self.slots[-1] - self.period, self.slots, self.slots[0] + self.period]
        nearest = np.searchsorted((around[1:] + around[:-1]) / 2, within) - 1
        return periods.astype(np.int64) * len(self.slots) + nearest

    def phases(self, times: Array) -> Array:
        return self.positions(times) % self.season

    def after(self, times: Array, steps: Array | int) -> Array:
        if not np.any(steps):
            return times
        if self.months:
            return _months_later(times, self.months * np.broadcast_to(steps, times.shape))
        later = times + steps * self.step
        if self.is_regular:
            now = self.positions(times)
            later = times + (self._time_at(now + steps) - self._time_at(now))
        return np.rint(later).astype(np.int64) if self.is_date else np.round(later, 9)

    def _time_at(self, positions: Array) -> Array:
        periods, slots = np.divmod(positions, len(self.slots))
        return periods * self.period + self.slots[slots]


def waits_of(times: Array, series: Array) -> Array:
    """Between the distinct times of each series."""
    order = np.lexsort([times, series])
    waits = np.diff(times[order])[np.diff(series[order]) == 0]
    return waits[waits > 0]


def schedule_of(times: Array, series: Array, is_date: bool, has_parts: bool) -> Schedule:
    """`has_parts` says that whole numbers are cycles, as days are of prompts."""
    waits = waits_of(times, series)
    step = float(np.quantile(waits, 0.5, method="lower")) if len(waits) else 1.0
    found, is_even = Schedule(is_date, step), np.mean(np.abs(waits / step - 1) < 0.02) >= 0.99
    months = round(step / MONTH)
    if is_date and months and abs(step - months * MONTH) < 1.6 * DAY and np.ptp(waits):
        found = replace(found, months=months, season=12 // months if 12 % months == 0 else 1)
    elif is_date and not is_even and (own := _recurring(found, times, series)):
        found = own
    elif len(waits) and np.mean(np.abs(waits / step - np.rint(waits / step)) < 0.02) >= 0.9:
        is_cyclic = has_parts or YEARS[0] < times.min() <= times.max() < YEARS[1]
        found = _even(found, times, DAY if is_date else 1 if is_cyclic else 0)
    is_long = found.is_regular and np.ptp(found.positions(times)) >= 2 * found.season
    return found if is_long else replace(found, season=1)


def _even(found: Schedule, times: Array, cycle: float) -> Schedule:
    step, season = found.step, 1
    if cycle and (count := round(cycle / step)) > 1 and abs(count * step / cycle - 1) < 0.01:
        step, season = cycle / count, count  # Years and months may be rounded, as in 1949.083.
    elif found.is_date:
        season = {DAY: 7, WEEK: 52}.get(round(step), 1)
    first = np.quantile(times % step, 0.5, method="lower") if found.is_date else times.min() % step
    found = replace(found, step=step, slots=np.array([first]), period=step, season=season)
    if found.is_date and step < DAY and season > 1 and np.ptp(times) >= 3 * DAY:
        counts = np.bincount(found.phases(times), minlength=season)
        if 1 < len(kept := np.flatnonzero(counts >= RARE * counts.max())) < season:  # Nights.
            return replace(found, slots=first + kept * step, period=DAY, season=len(kept))
    return found


def _recurring(found: Schedule, times: Array, series: Array) -> Schedule | None:
    """Times of the week or the day that most weeks or days have, if they hold nearly all rows."""
    for period in WEEK, DAY:
        periods, within = np.divmod(times, period)
        cells = pd.DataFrame(
            {"series": series, "period": periods, "slot": within}
        ).drop_duplicates()
        spans = pd.Series(times).groupby(series).agg(np.ptp)
        count = min(len(cells[["series", "period"]].drop_duplicates()), (spans / period).sum() + 1)
        shares = cells["slot"].value_counts() / count
        slots = np.sort(shares.index[shares >= 0.6].to_numpy())
        if (
            spans.median() >= 2 * period
            and len(slots) > 1
            and np.isin(within, slots).mean() >= 0.95
        ):
            a_day = np.unique(np.unique(slots // DAY, return_counts=True)[1])
            season = a_day[0] if len(a_day) == 1 and a_day[0] > 1 else len(slots)
            return replace(found, slots=slots, period=period, season=int(season))
    return None


def _month_numbers(times: Array) -> Array:
    return times.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)


def _months_later(times: Array, months: Array) -> Array:
    """The end of a month stays the end."""

    def start(numbers: Array) -> Array:
        return numbers.astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)

    now = _month_numbers(times)
    last_day = start(now + months + 1) - DAY + times % DAY
    same_day = np.minimum(start(now + months) + times - start(now), last_day)
    return np.where(start(now + 1) - times <= DAY, last_day, same_day)
