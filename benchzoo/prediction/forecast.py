"""Predictions for rows that continue a series. Unknown targets are forecast, then used as lags."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.outcomes.outcome import Outcome
from benchzoo.task.history import History, clock, rows_at, run_lengths, series_codes, time_order
from benchzoo.task.schedule import schedule_of, waits_of

Output = Callable[[pd.DataFrame], Array]
"""From rows with their lags to rows × outputs."""


@dataclass(frozen=True)
class Forecast:
    """Per row of the new table."""

    outputs: Array
    steps: Array
    """Rows from the last observed target to the one predicted."""
    lacks_history: Array
    """Rows whose unknown lags were left as gaps."""
    lag_rows: list[Array]
    """For each lag, the new row that supplied it, or −1."""
    features: pd.DataFrame
    """The rows with the lags that they were predicted from."""
    first_step: int = 1
    """The step of a row whose lags are all observed."""
    times: pd.Series | None = None
    """What each row is a forecast for."""

    @property
    def is_recursive(self) -> bool:
        return bool(np.any(self.steps[~self.lacks_history] > self.first_step))


class Forecaster:
    def __init__(self, history: History, outcome: Outcome, training: pd.DataFrame) -> None:
        times, series = clock(training[history.time]), series_codes(training, history.panel)
        is_date = training[history.time].dtype.kind == "M"  # Format 1 stored no schedule.
        self.schedule = history.schedule or schedule_of(times, series, is_date, False)
        self.history, self.outcome = history, outcome
        self.longest_step = history.max_gap
        if not history.is_gap_given:
            self.longest_step = min(longest_step(times, series), history.max_gap)

    def __call__(self, new: pd.DataFrame, output: Output) -> Forecast:
        history, both = self.history, continued(self.history, new)
        times, stretches = clock(both[history.time]), history.stretches(both, self.longest_step)
        lags = {steps for _, _, steps in history.lags}
        back = {k: rows_at(times, stretches, -k) for k in lags | {history.lead} - {0}}
        back[0] = np.arange(len(both))
        features = pd.concat([both, history.taken(both, back)], axis=1)
        has_rows = np.all([back[k] >= 0 for k in lags | {0}], axis=0)
        target = self.outcome.name
        observed = self.outcome.encode(both[target]) if history.own_past else np.zeros(len(both))
        ahead = self._times_ahead(both[history.time], rows_at(times, stretches, history.lead))
        has_rows &= ~self._crosses_break(both[history.time], ahead)
        features = features.assign(**history.seasonal(both, observed, back[0], clock(ahead)))
        steps = _steps(np.isnan(observed), stretches, history.lead)
        recursion = _Recursion(features, history, self.outcome, back, observed, output)
        outputs, complete = recursion.run(has_rows, steps)
        own, position = np.argsort(both.index)[: len(new)], both.index.to_numpy()
        supplier = np.r_[np.where(position < len(new), position, -1), -1]
        lag_rows = [supplier[back[k][own]] for k in sorted(lags)]
        used = recursion.features_used().iloc[own].reset_index(drop=True)
        first_step = max(history.lead, 1)
        ahead = ahead.iloc[own].reset_index(drop=True)
        return Forecast(outputs[own], steps[own], ~complete[own], lag_rows, used, first_step, ahead)

    def _crosses_break(self, column: pd.Series, ahead: pd.Series) -> Array:
        """Whether the time forecast lies beyond a wait that no pair of training spanned."""
        now, later = (self.history.gap_clock(times) for times in (column, ahead))
        return later - now > self.history.max_gap * max(self.history.lead, 1) * (1 + 1e-9)

    def _times_ahead(self, column: pd.Series, later: Array) -> pd.Series:
        """That of the later row, where the table has one, and otherwise the schedule's."""
        if not self.history.lead:
            return column
        times = clock(column.fillna(column.min()))
        found = np.where(later >= 0, times[later], self.schedule.after(times, self.history.lead))
        return pd.Series(found.astype(column.dtype), column.index).mask(column.isna())


def continued(history: History, new: pd.DataFrame) -> pd.DataFrame:
    """The new rows and the stored ones before them, in time order. New rows index from 0."""
    time, panel, tail = history.time, history.panel, history.tail
    both = pd.concat([new, tail[[name for name in tail if name in new]]], ignore_index=True)
    is_new = both.index < len(new)
    start = both[time].where(is_new).groupby(series_codes(both, panel)).transform("min")
    both = both[is_new | (both[time] < start)]
    return both.iloc[time_order(both, time, panel)]


def longest_step(times: Array, series: Array) -> float:
    """The longest wait between two rows of a series that is no break in it.

    Weekends, nights and long months recur, and so count as steps; a few holes do not. The margin
    allows for a holiday, but not for one missed row of a regular series.
    """
    if not len(steps := np.sort(waits_of(times, series))):
        return np.inf
    usual = float(np.median(steps))
    recurring = max(usual, float(steps[-min(len(steps), max(3, len(steps) // 100))]))
    return recurring + max(recurring - usual, usual / 2)


def _steps(unknown: Array, stretches: Array, lead: int) -> Array:
    run = run_lengths(unknown, stretches)
    return (run + lead if lead else run.groupby(stretches).shift(fill_value=0) + 1).to_numpy()


class _Recursion:
    """Predicts the rows whose lags are known, which makes the lags of later rows known."""

    def __init__(
        self,
        features: pd.DataFrame,
        history: History,
        outcome: Outcome,
        back: dict[int, Array],
        observed: Array,
        output: Output,
    ) -> None:
        self.features, self.outcome, self.output = features, outcome, output
        self.needs = {name: back[delay - history.lead] for name, delay in history.delays.items()}
        self.forecast_by = back[history.lead]
        # The last slot is for the row −1, which does not exist.
        self.values = np.r_[observed, np.nan]
        self.known = ~np.isnan(self.values)
        self.paths: dict[int, Array] = {}

    def run(self, has_rows: Array, steps: Array) -> tuple[Array, Array]:
        """Outputs, and whether all of a row's lags were known."""
        n = len(self.features)
        outputs = np.empty((n, len(self.outcome.output_labels)))
        done = np.zeros(n + 1, bool)
        waiting = np.flatnonzero(has_rows)
        while len(ready := self._ready(waiting)):
            by_path = self._predict(ready)
            outputs[ready], done[ready] = [each.mean(axis=0) for each in by_path], True
            for row in np.flatnonzero(~self.known[:n] & done[self.forecast_by]).tolist():
                source = self.forecast_by[row]
                self._learn(row, by_path[np.searchsorted(ready, source)], steps[source])
            waiting = waiting[~done[waiting]]
        if len(rest := np.flatnonzero(~done[:n])):
            outputs[rest] = [each.mean(axis=0) for each in self._predict(rest)]
        return outputs, done[:n]

    def features_used(self) -> pd.DataFrame:
        """After `run`. A lag that differs between paths is a gap."""
        as_column, features = self.outcome.as_column, self.features
        lags = {n: as_column(self.values[rows], features[n]) for n, rows in self.needs.items()}
        return features.assign(**lags)

    def _ready(self, rows: Array) -> Array:
        for needed in self.needs.values():
            rows = rows[self.known[needed[rows]]]
        return rows

    def _predict(self, rows: Array) -> list[Array]:
        """Each row's outputs: one, or one for each path."""
        past = np.array([needed[rows] for needed in self.needs.values()], np.int64)
        pasts = [self._pasts(sources) for sources in past.reshape(-1, len(rows)).T]
        counts = [len(distinct) for distinct, _ in pasts]
        frame = self.features.iloc[np.repeat(rows, counts)]
        values = np.concatenate([distinct for distinct, _ in pasts]).T
        columns = {
            name: self.outcome.as_column(column, frame[name])
            for name, column in zip(self.needs, values, strict=True)
        }
        found = np.split(self.output(frame.assign(**columns)), np.cumsum(counts)[:-1])
        return [each[paths] for each, (_, paths) in zip(found, pasts, strict=True)]

    def _pasts(self, sources: Array) -> tuple[Array, Any]:
        """The different sets of lags that a row's paths have, and which one each path has."""
        if self.paths.keys().isdisjoint(sources.tolist()):
            return self.values[sources][None], slice(None)
        columns = np.broadcast_arrays(*(self.paths.get(row, self.values[row]) for row in sources))
        return np.unique(np.column_stack(columns).astype(float), axis=0, return_inverse=True)

    def _learn(self, row: int, outputs: Array, step: int) -> None:
        self.known[row] = True
        carried = self.outcome.carry_on(outputs, int(step))
        if len(carried) == 1:
            self.values[row] = carried[0]
        else:
            self.paths[row] = carried
