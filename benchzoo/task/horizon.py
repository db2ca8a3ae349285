"""With --horizon, a Task has a row for each origin and step. These are their predictors."""

from collections.abc import Callable
from math import ceil, gcd
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.outcomes.outcome import Outcome
from benchzoo.task.history import History, clock, series_codes
from benchzoo.task.timeline import SPREAD

FEW_PAIRS, MANY_PAIRS, USES = 1000, 4000, 6
LONGEST_HOLE = 1000


class Pairs(NamedTuple):
    """Positions among rows in time order."""

    origins: Array
    labels: Array
    steps: Array

    def take(self, own: Array) -> "Pairs":
        return Pairs(*(part[own] for part in self))


def stride_for(rows: int, horizon: int, season: int) -> int:
    """Every so many rows is an origin. Neighbours repeat each other, and all phases must occur."""
    pairs = rows * horizon
    least = max(pairs / max(MANY_PAIRS, 2 * rows), horizon / USES if pairs > FEW_PAIRS else 1)
    return next(k for k in range(ceil(least), ceil(least) + season + 1) if gcd(k, season) == 1)


def positions(history: History, ordered: pd.DataFrame) -> Array:
    """In steps. On a regular schedule, a missing row leaves a hole."""
    assert history.schedule
    if history.schedule.is_regular:
        return history.schedule.positions(clock(ordered[history.time]))
    return (
        pd.Series(series := series_codes(ordered, history.panel)).groupby(series).cumcount().values
    )


def pairs_from(history: History, ordered: pd.DataFrame, origins: Array, codes: Array) -> Pairs:
    """Each origin with the rows up to the horizon that have its code, such as its stretch's."""
    places = positions(history, ordered)
    index = pd.Series(np.arange(len(ordered)), [codes, places])
    index = index[~index.index.duplicated(keep="last")]
    steps = np.tile(np.arange(1, history.horizon + 1), len(origins))
    origins = np.repeat(origins, history.horizon)
    wanted = pd.MultiIndex.from_arrays([codes[origins], places[origins] + steps])
    labels = index.reindex(wanted, fill_value=-1).to_numpy()
    return Pairs(origins, labels, steps).take(labels >= 0)


def origins_of(history: History, ordered: pd.DataFrame, always: Array | bool = False) -> Array:
    """A mask. The stride skips none of `always`. Of rows that share a step, the last counts."""
    places, series = positions(history, ordered), series_codes(ordered, history.panel)
    is_last = ~pd.MultiIndex.from_arrays([series, places]).duplicated(keep="last")
    is_known = ordered[history.target].notna().to_numpy() if history.own_past else True
    return is_last & is_known & (always | ((places - places.min()) % history.stride == 0))


def stacked(
    history: History, ordered: pd.DataFrame, pairs: Pairs, outcome: Outcome
) -> pd.DataFrame:
    """The origin's columns and lags, the label's time, and what is derived for the pair."""
    table = ordered.reset_index(drop=True)
    found = table.join(history.lagged(table)).iloc[pairs.origins].reset_index(drop=True)
    ahead, y = (
        table.iloc[pairs.labels].reset_index(drop=True),
        outcome.encode(table[history.target]),
    )
    marks = history.seasonal(table, y, pairs.origins, clock(ahead[history.time]))
    if any(role == "smoothed" for _, role, _ in history.derived):
        marks["smoothed"], marks[SPREAD] = _smoothed(history, table, y, pairs)
    makers: dict[str, Callable[[str], object]] = {
        "step": lambda _: pairs.steps.astype(float),
        "ahead": ahead.get,
        "seasonal": lambda column: outcome.as_column(next(iter(marks.values())), table[column]),
        "smoothed": lambda _: marks.pop("smoothed"),
    }
    derived = {name: makers[role](column) for name, role, column in history.derived}
    return found.assign(**derived, **marks, **{history.time: ahead[history.time]})


def _smoothed(history: History, table: pd.DataFrame, y: Array, pairs: Pairs) -> Array:
    from benchzoo.task.smoothing import smoothed

    assert history.schedule
    places, series = positions(history, table), series_codes(table, history.panel)
    found, season = np.empty((2, len(pairs.steps))), history.schedule.season
    members = pd.Series(series).groupby(series).indices
    for code, own in pd.Series(pairs.steps).groupby(series[pairs.origins]).indices.items():
        rows = members[code]
        waits = np.diff(places[rows], prepend=places[rows[0]])
        # After a very long hole, only the phase matters.
        at = np.cumsum(waits - np.maximum(waits - LONGEST_HOLE, 0) // season * season)
        values = np.full(at[-1] + 1, np.nan)
        values[at] = y[rows]
        origins, back = np.unique(
            at[np.searchsorted(rows, pairs.origins[own])], return_inverse=True
        )
        both = np.array(smoothed(values, season, history.horizon, origins))
        found[:, own] = both[:, back, pairs.steps[own] - 1]
    return found
