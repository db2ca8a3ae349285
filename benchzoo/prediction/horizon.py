"""Forecasts of a --horizon run, from the last observed row of each series."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from benchzoo.common.arrays import Array
from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.outcomes.outcome import Outcome
from benchzoo.prediction.forecast import Forecast, Output, continued
from benchzoo.task.history import History, clock, series_codes, time_order
from benchzoo.task.horizon import Pairs, pairs_from, stacked
from benchzoo.task.task import Task
from benchzoo.task.timeline import SPREAD


class StepForecaster:
    def __init__(self, history: History, outcome: Outcome) -> None:
        self.history, self.outcome = history, outcome

    def __call__(self, new: pd.DataFrame, output: Output) -> Forecast:
        """Of the new rows after each series' last observed one; without any, of the next steps."""
        history, both = self.history, self._continued(new)
        is_future = (both.index < len(new)) & self._follows(both)
        if not is_future.any():
            both, is_future = self._extended(both, len(new))
        series = series_codes(both, history.panel)
        past = np.flatnonzero(~self._follows(both))
        origins = pd.Series(past).groupby(series[past])
        pairs = pairs_from(history, both, origins.max().to_numpy(), history.stretches(both))
        pairs = pairs.take(is_future[pairs.labels])
        future = np.flatnonzero(is_future)[np.argsort(both.index[is_future], kind="stable")]
        places = pd.Index(pairs.labels).get_indexer(future)
        if not len(pairs.labels):
            raise InputError(
                f"no new row lies within {history.horizon} steps after the last observed "
                f"{history.target!r} of its series; add the rows in between, with their values"
            )
        features = stacked(history, both, pairs, self.outcome).iloc[places].reset_index(drop=True)
        own = both.iloc[future].reset_index(drop=True)
        names = [*filter(None, [history.time, history.panel])]
        features[names] = own[names]
        return Forecast(
            output(features), pairs.steps[places], places < 0, [], features, 1, own[history.time]
        )

    def scored(self, new: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, Pairs]:
        """All rows, and the forecasts of the new ones from the last stored row onwards."""
        history, both = self.history, self._continued(new)
        is_new, codes = both.index < len(new), history.stretches(both)
        is_known = both[history.target].notna().to_numpy()
        is_last = ~pd.Series(np.where(is_new, -1, codes)).duplicated(keep="last").to_numpy()
        pairs = pairs_from(history, both, np.flatnonzero((is_new | is_last) & is_known), codes)
        pairs = pairs.take((is_new & is_known)[pairs.labels])
        if not len(pairs.labels):
            raise InputError(
                f"the new table has no row with a value of {history.target!r} to score"
            )
        return both, stacked(history, both, pairs, self.outcome), pairs

    def _continued(self, new: pd.DataFrame) -> pd.DataFrame:
        history, tail = self.history, self.history.tail
        if not len(new):
            return tail
        has_values = history.target in new and new[history.target].notna().any()
        needed = list(tail) if has_values else history.known
        if lacking := [repr(name) for name in needed if name not in new]:
            raise InputError(f"the new table lacks the column {listed(lacking)}")
        if undated := int(new[history.time].isna().sum()):
            raise InputError(f"{undated:,} of the new rows have no value of {history.time!r}")
        whole = pd.concat(
            [tail[:0], new[[name for name in tail if name in new]]], ignore_index=True
        )
        return continued(history, whole)

    def _follows(self, both: pd.DataFrame) -> Array:
        """A mask of the rows after the last observed one of their series."""
        is_known = both[self.history.target].notna()[::-1]
        return (
            ~is_known.groupby(series_codes(both, self.history.panel)[::-1])
            .cummax()
            .to_numpy()[::-1]
        )

    def _extended(self, both: pd.DataFrame, count: int) -> tuple[pd.DataFrame, Array]:
        history, steps = self.history, np.arange(1, self.history.horizon + 1)
        if history.known:
            raise InputError(
                f"a forecast needs the coming values of {listed([*map(repr, history.known)])}; "
                f"give a table with a row for each time to forecast, and no {history.target!r}"
            )
        assert history.schedule
        both = both[~self._follows(both)]
        last = both.groupby(series_codes(both, history.panel)).tail(1)
        last = last.sort_values(history.panel, kind="stable") if history.panel else last
        names = [*filter(None, [history.time, history.panel])]
        future = (
            last[names].iloc[np.repeat(np.arange(len(last)), len(steps))].reset_index(drop=True)
        )
        times = history.schedule.after(clock(future[history.time]), np.tile(steps, len(last)))
        future[history.time] = times.astype(future[history.time].dtype)
        whole = pd.concat([future, both], ignore_index=True)
        whole = whole.iloc[time_order(whole[names], history.time, history.panel)]
        return whole, whole.index < len(future)


def half_widths(task: Task, rows: Array, errors: Array, forecast: Forecast, level: float) -> Array:
    """Conformal, from the errors at those rows as multiples of the smoothed forecast's own error.

    Those multiples may still grow with the step, by a power that is fitted to them.
    """
    assert task.timeline and task.history and task.timeline.steps is not None
    timeline, new = task.timeline.take(rows), forecast.features
    assert timeline.steps is not None
    spread, new_spread = np.ones(len(rows)), np.ones(len(new))
    if timeline.spread is not None:
        spread, new_spread = timeline.spread, new[SPREAD].to_numpy()
    sizes = pd.Series(np.abs(errors) / spread)
    means = sizes.groupby(timeline.steps).agg(["mean", "size"]).query("mean > 0")
    power = 0.0
    if len(means) > 2:
        fit = np.polyfit(np.log(means.index), np.log(means["mean"]), 1, w=np.sqrt(means["size"]))
        power = float(np.clip(fit[0], -0.25, 1))
    weights = task.target.take(rows).weights
    quantile = np.quantile(
        sizes / timeline.steps**power, level, method="inverted_cdf", weights=weights
    )
    # Errors of one series at nearby times are nearly one error.
    labels = len(np.unique(np.c_[timeline.series, timeline.label_times], axis=0))
    independent = max(3.0, labels / np.sqrt(task.history.horizon))
    doubt = stdtrit(independent, (1 + level) / 2) / ndtri((1 + level) / 2)
    return quantile * doubt * new_spread * forecast.steps**power
