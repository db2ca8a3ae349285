"""Order in time: earlier values as predictors, later values as the target."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.task.gaps import Gaps, span_words, stretches
from benchzoo.task.schedule import DAY, Schedule
from benchzoo.task.time_parts import TimeParts
from benchzoo.task.timeline import PHASE, SEASONAL, first_known


def clock(column: pd.Series) -> Array:
    """Times as numbers that keep their order and their ties."""
    values = column.to_numpy()
    return values.astype("datetime64[us]").view(np.int64) if values.dtype.kind == "M" else values


def series_codes(frame: pd.DataFrame, panel: str | None) -> Array:
    if panel is None:
        return np.zeros(len(frame), dtype=np.int64)
    return pd.factorize(frame[panel].fillna(""), sort=True)[0]


def time_order(frame: pd.DataFrame, time: str, panel: str | None) -> Array:
    """Ties are settled by content, so that the order of a file's rows never matters."""
    keys = [series_codes(frame, panel), clock(frame[time])]
    if frame[time].duplicated().any():
        keys.insert(0, pd.util.hash_pandas_object(frame, index=False).to_numpy())
    return np.lexsort(keys)


def rows_at(times: Array, series: Array, steps: int) -> Array:
    """For rows in time order, the row `steps` later (or earlier) in the same series, or −1.

    Rows of one series and one time are neither earlier nor later than each other.
    """
    order = np.argsort(series, kind="stable")
    times, series = times[order], series[order]
    moment = np.cumsum(np.r_[True, (times[1:] != times[:-1]) | (series[1:] != series[:-1])])
    edge = np.searchsorted(moment, moment, "right" if steps > 0 else "left") - (steps > 0)
    other = np.clip(edge + steps, 0, len(order) - 1)
    found = np.empty_like(order)
    found[order] = np.where((other == edge + steps) & (series[other] == series), order[other], -1)
    return found


@dataclass(frozen=True)
class History:
    """How a table's rows become a forecast's predictors."""

    time: str
    panel: str | None
    lead: int
    lags: list[tuple[str, str, int]]
    """(new name, column, steps back). A column that is known in advance has steps below 0."""
    own_past: list[str]
    """The predictors that are the target's known values, the latest first."""
    tail: pd.DataFrame
    """Each series' last rows, which give the first new rows their lags. With a horizon, all."""
    series_names: list[str]
    target: str = ""
    horizon: int = 0
    derived: list[tuple[str, str, str]] = field(default_factory=list)
    """With a horizon: (new name, role, column) of what `horizon.stacked` makes for each pair."""
    stride: int = 1
    """Every so many steps is an origin of training."""
    max_gap: float = np.inf
    is_gap_given: bool = False
    schedule: Schedule | None = None
    parts: TimeParts | None = None
    """The two columns that `time` is made from, if it is."""
    gaps: Gaps | None = None
    chains: tuple[tuple[str, ...], ...] = ()
    """See `Timeline.chains`."""

    @property
    def time_columns(self) -> list[str]:
        """As a table has them."""
        return [self.parts.first, self.parts.second] if self.parts else [self.time]

    def timed(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self.parts.added_to(frame) if self.parts and self.parts.first in frame else frame

    @property
    def sources(self) -> dict[str, str]:
        """For each predictor that is made here, the table's column that it comes from."""
        return {n: column for n, column, _ in self.lags} | {n: c for n, _, c in self.derived}

    @property
    def made_names(self) -> list[str]:
        return list(self.sources)

    @property
    def known(self) -> list[str]:
        ahead = [column for _, role, column in self.derived if role == "ahead"]
        return ahead + [column for _, column, steps in self.lags if steps < 0]

    @property
    def past(self) -> tuple[str, ...]:
        """See `Timeline.past`."""
        guesses = [name for name, role, _ in self.derived if role in ("smoothed", "seasonal")]
        return *guesses, *self.own_past

    def chained(self) -> "History":
        """With the `chains` of its lags and of the target's past."""
        chains = {self.target: [self.target]} if self.target in self.own_past else {}
        for name, column, steps in self.lags:
            if steps > 0:
                chains.setdefault(column, [column] * (column != self.target)).append(name)
        seasonal = [(name,) for name, role, _ in self.derived if role == "seasonal"]
        return replace(self, chains=(*map(tuple, chains.values()), *seasonal))

    @property
    def counts_days(self) -> bool:
        """Whether waits are measured on the first of two time columns alone."""
        return bool(self.parts and self.is_gap_given)

    @property
    def break_words(self) -> str:
        if self.counts_days and not self.max_gap:
            return f"a change of {self.time_columns[0]}"
        is_date = bool(self.schedule and self.schedule.is_date)
        unit = f" in {self.time_columns[0]}" * (not is_date)
        return f"a break of more than {span_words(self.max_gap, is_date)}{unit}"

    def missed(self, frame: pd.DataFrame, others: Collection[str | None] = ()) -> Array:
        """Prompts that got no answer. `others` and columns without a blank are no items."""
        design = [self.time, self.panel, *self.time_columns, *others]
        blank = frame.drop(columns=design, errors="ignore").isna()
        items = blank.loc[:, blank.any()]
        return items.all(axis=1).to_numpy() & (2 * items.shape[1] > blank.shape[1])

    def gap_clock(self, column: pd.Series) -> Array:
        """The times on which waits are measured."""
        times = np.where(column.isna(), np.nan, clock(column))
        day = DAY if column.dtype.kind == "M" else 1
        return (times + 1e-9) // day * day if self.counts_days else times

    def stretches(self, ordered: pd.DataFrame, limit: float | None = None) -> Array:
        """Equal codes for the rows of one series that no break parts."""
        times, limit = self.gap_clock(ordered[self.time]), self.max_gap if limit is None else limit
        return stretches(times, series_codes(ordered, self.panel), limit)

    def seasonal(
        self, ordered: pd.DataFrame, y: Array, origins: Array, label_times: Array
    ) -> dict[str, Array]:
        """As `Timeline.carried`. A row of the target's own time is not known before itself."""
        if self.schedule is None or self.schedule.season == 1:
            return {}
        times, series = clock(ordered[self.time]), series_codes(ordered, self.panel)
        phases, count = self.schedule.phases(label_times), self.schedule.season
        if not self.own_past:
            return {SEASONAL: np.full(len(phases), np.nan), PHASE: phases}
        rows = {"time": times, "key": series * count + self.schedule.phases(times), "y": y}
        wanted = pd.DataFrame({"time": times[origins], "key": series[origins] * count + phases})
        found = pd.merge_asof(
            wanted := wanted.sort_values("time", kind="stable"),
            pd.DataFrame(rows).dropna().sort_values("time", kind="stable"),
            on="time",
            by="key",
            allow_exact_matches=bool(self.lead or self.horizon),
        )
        return {SEASONAL: found["y"].to_numpy()[np.argsort(wanted.index)], PHASE: phases}

    @property
    def lag_names(self) -> list[str]:
        return [name for name, _, _ in self.lags]

    @property
    def delays(self) -> dict[str, int]:
        """For each of `own_past`, by how many rows it precedes the value to predict."""
        steps = {name: steps for name, _, steps in self.lags}
        return {name: self.lead + steps.get(name, 0) for name in self.own_past}

    @property
    def depth(self) -> int:
        """How many earlier rows a forecast may need."""
        return self.lead + max([0, *(steps for _, _, steps in self.lags)])

    def recent(self, features: pd.DataFrame, encode: Callable[[pd.Series], Array]) -> Array:
        """See `Timeline.recent`."""
        past = [encode(features[name]) for name in self.own_past]
        return first_known(*past, np.full(len(features), np.nan))

    def restricted(self, columns: Collection[str]) -> "History":
        kept = {*columns, self.time, self.panel, *self.time_columns}
        return replace(
            self,
            lags=[lag for lag in self.lags if lag[1] in columns],
            derived=[each for each in self.derived if each[2] in columns],
            tail=self.tail[[name for name in self.tail if name in kept]],
        )

    def lagged(self, ordered: pd.DataFrame) -> pd.DataFrame:
        """The lag columns of rows that are in time order."""
        times, codes = clock(ordered[self.time]), self.stretches(ordered)
        earlier = {k: rows_at(times, codes, -k) for k in {steps for _, _, steps in self.lags}}
        return self.taken(ordered, earlier)

    def taken(self, ordered: pd.DataFrame, earlier: dict[int, Array]) -> pd.DataFrame:
        """The lag columns, given for each number of steps the row that lies so far back, or −1."""
        columns = {
            name: ordered[column].array.take(earlier[steps], allow_fill=True)
            for name, column, steps in self.lags
        }
        return pd.DataFrame(columns, index=ordered.index)


def break_words(histories: Collection[History]) -> str:
    """By default, each unit of a study has a limit of its own."""
    found = {history.break_words for history in histories}
    return found.pop() if len(found) == 1 else "a break of more than ten usual steps"


def run_lengths(mask: Array, series: Array) -> pd.Series:
    """For how many rows of its series, up to and including each row, the mask has been true."""
    marked = pd.Series(mask)
    return marked.groupby([series, (~marked).groupby(series).cumsum()]).cumsum()


def last_rows(ordered: pd.DataFrame, panel: str | None, target: str, depth: int) -> pd.DataFrame:
    """Each series from the start of its last `depth` known targets in a row, or its last rows."""
    if not depth:
        return ordered[:0]
    series = series_codes(ordered, panel)
    known = ordered[target].notna().to_numpy() if target in ordered else np.ones(len(series), bool)
    run = run_lengths(known, series)
    after = run.groupby(series).cumcount(ascending=False)
    unknown = after.where(run >= depth).groupby(series).transform("min").fillna(0)
    return ordered[(after < unknown + depth).to_numpy()].reset_index(drop=True)
