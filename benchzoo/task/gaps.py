"""Breaks in a series, which no lead or lag may span."""

from dataclasses import dataclass

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.option_values import SPAN
from benchzoo.common.text import figure
from benchzoo.errors import InputError
from benchzoo.task.schedule import DAY, Schedule

USUAL_STEPS = 10
UNITS = {"week": 7 * DAY, "day": DAY, "hour": DAY / 24, "minute": DAY / 1440, "second": DAY / 86400}


@dataclass(frozen=True)
class Gaps:
    """What the report says of them."""

    waits: Array
    """Between the rows of each series."""
    is_break: Array
    pairs: int
    """Of rows that a lead or the first lag would join, if there were no limit."""
    left_out: int


def limit_of(given: str | None, schedule: Schedule, time: str) -> float:
    if given is None:
        return max(USUAL_STEPS * schedule.step, schedule.longest_wait)
    if (found := SPAN.fullmatch(given)) is None:
        return np.inf
    size, unit = float(found[1]), found[2]
    if unit and not schedule.is_date:
        raise InputError(
            f"--max-gap {given}: {time!r} holds numbers, so give a number in its units. With two "
            "time columns it counts the first, and 0 keeps pairs within one of its values"
        )
    if size and schedule.is_date and not unit:
        raise InputError(f"--max-gap {given} needs a unit, such as {given}h or {given}d")
    return (
        size * next(length for name, length in UNITS.items() if name[0] == unit[0])
        if unit
        else size
    )


def span_words(span: float, is_date: bool) -> str:
    if not is_date:
        return f"{span:.4g}"
    name = next((n for n, length in list(UNITS.items())[1:] if span >= 2 * length), "second")
    size = span / UNITS[name]
    return f"{f'{size:,.0f}' if size % 1 < 0.005 else figure(size, 3)} {name}s"


def stretches(times: Array, series: Array, limit: float) -> Array:
    """For rows in time order: equal codes for those of one series that no break parts."""
    order = np.argsort(series, kind="stable")
    follows = (np.diff(series[order]) == 0) & (np.diff(times[order]) <= limit * (1 + 1e-9))
    return np.cumsum(np.r_[True, ~follows])[np.argsort(order)][: len(times)]
