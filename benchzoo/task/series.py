"""From a Dataset with a time to the rows of its Task: what is predicted from when."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.io.table import kind_of, kinds_of
from benchzoo.outcomes.outcome import Outcome
from benchzoo.settings import Settings
from benchzoo.task import horizon
from benchzoo.task.gaps import Gaps, limit_of
from benchzoo.task.history import History, clock, last_rows, rows_at, series_codes, time_order
from benchzoo.task.horizon import Pairs
from benchzoo.task.roles import Dataset
from benchzoo.task.schedule import schedule_of
from benchzoo.task.timeline import PHASE, SEASONAL, SPREAD, Timeline

MAX_LAGGED_CELLS = 200_000_000
MOST_TIES = 0.05
IN_STEP = 2 / 3
"""The share of the series that must be there at the start or at the end, for one clock to do."""


class Series:
    """`data` holds the rows in time order."""

    def __init__(
        self, data: Dataset, outcome: Outcome, settings: Settings, notes: list[Note]
    ) -> None:
        assert data.time
        self.outcome, self.settings, self.notes, self.time = outcome, settings, notes, data.time
        self.data = data = _in_time_order(data, data.time, notes)
        self.times, self.codes = clock(data.frame[self.time]), series_codes(data.frame, data.panel)
        own, is_date = ~data.is_test, kind_of(data.frame[self.time]) == "date"
        schedule = schedule_of(self.times[own], self.codes[own], is_date, bool(data.time_parts))
        self.history = History(
            self.time,
            data.panel,
            settings.lead,
            lags=[],
            own_past=[],
            tail=data.frame[:0],
            series_names=sorted(data.frame[data.panel].fillna("").unique()) if data.panel else [],
            target=outcome.name,
            horizon=settings.horizon or 0,
            max_gap=limit_of(settings.max_gap, schedule, self.time),
            is_gap_given=settings.max_gap is not None,
            schedule=schedule,
            parts=data.time_parts,
        )
        self.past = [name for name in data.targets if name not in data.without_past]
        self.has_own_clock = self._has_own_clock()
        self._check()

    @property
    def looks_ahead(self) -> bool:
        return bool(self.settings.lead or self.settings.horizon)

    def _has_own_clock(self) -> bool:
        if self.settings.clock or not self.data.panel or self.settings.horizon:
            return self.settings.clock == "own"
        codes = self.codes[~self.data.is_test]
        count, ends = len(np.unique(codes)), np.array_split(codes, 4)
        first, last = (len(np.unique(ends[end])) for end in (0, -1))
        if is_staggered := max(first, last) < IN_STEP * count:
            message = (
                f"Only {last:,} of the {count:,} series have rows in the table's last quarter, "
                "so each is split by its own rows: earlier ones train, and later ones are scored. "
                "A model can then learn from what another series had at a later date; --clock "
                "shared prevents that."
            )
            self.notes.append(Note("own_clock", self.data.panel, message))
        return is_staggered

    def _check(self) -> None:
        settings, data = self.settings, self.data
        codes = self.codes if self.has_own_clock else 0 * self.codes
        ends = pd.Series(self.times[~data.is_test]).groupby(codes[~data.is_test]).max()
        if np.any(self.times[data.is_test] <= ends.reindex(codes[data.is_test]).to_numpy()):
            raise InputError(
                f"with --time, every row of --test must be later in {self.time!r} than the data"
            )
        if settings.folds or settings.repeats:
            message = "--folds and --repeats do nothing with --time."
            self.notes.append(Note("unused_option", None, message))
        tied = pd.MultiIndex.from_arrays([self.times, self.codes]).duplicated().mean()
        advice = "If they belong to different series, use --panel."
        if settings.horizon and tied > MOST_TIES:
            raise InputError(f"--horizon needs one row a time, but many rows share one. {advice}")
        if tied and (self.looks_ahead or settings.lags):
            message = "Several rows of one series share a time; leads and lags step past such rows."
            self.notes.append(Note("tied_times", self.time, f"{message} {advice}"))

    def pairs(self) -> Pairs:
        """Each row that a prediction is made from, with the row that it is of."""
        rows, frame = np.arange(len(self.times)), self.data.frame
        stretches, settings = self.history.stretches(frame), self.settings
        if self.looks_ahead or settings.lags:
            self._count_gaps(stretches)
        if not self.looks_ahead:
            return Pairs(rows, rows, 0 * rows)
        if settings.horizon:
            found = self._stacked_pairs(stretches)
        else:
            labels = rows_at(self.times, stretches, settings.lead)
            found = Pairs(rows, labels, settings.lead + 0 * rows)
            found = found.take((labels >= 0) & (self.data.is_test[labels] == self.data.is_test))
        is_missed = self.history.missed(frame, [self.data.by])[found.origins]
        if count := len(np.unique(found.origins[is_missed])):
            message = (
                f"{counted(count, 'row')} with every item blank: nothing is predicted from them."
            )
            self.notes.append(Note("blank_row", None, message))
        return found.take(~is_missed)

    def _stacked_pairs(self, stretches: Array) -> Pairs:
        settings, frame, is_test = self.settings, self.data.frame, self.data.is_test
        assert self.history.schedule and settings.horizon
        count, steps = int(np.sum(~is_test)), settings.horizon
        longest = np.bincount(self.codes[~is_test]).max()
        if 2 * steps > longest:
            raise InputError(
                f"--horizon {steps} needs a series of at least {2 * steps:,} rows, and the longest "
                f"has {longest:,}"
            )
        is_laid_out = settings.assess or settings.skip is not None
        stride = (
            1 if is_laid_out else horizon.stride_for(count, steps, self.history.schedule.season)
        )
        if len(frame) * steps // stride * (frame.shape[1] * (1 + settings.lags)) > MAX_LAGGED_CELLS:
            raise InputError(
                f"--horizon {steps} would make more than {MAX_LAGGED_CELLS:,} cells; use fewer "
                "steps or columns, or leave out --assess and --skip"
            )
        own_past = [self.outcome.name] * (self.outcome.name in self.past)
        self.history = replace(self.history, stride=stride, own_past=own_past)
        is_final = (self.times == self.times[~is_test].max()) & is_test.any()
        origins = np.flatnonzero(horizon.origins_of(self.history, frame, is_final | is_test))
        found = horizon.pairs_from(self.history, frame, origins, stretches)
        return found.take((is_test | is_final)[found.origins] == is_test[found.labels])

    def _count_gaps(self, stretches: Array) -> None:
        history, reach = self.history, max(self.settings.lead, 1)
        possible, kept = (
            np.count_nonzero(rows_at(self.times, c, reach) >= 0) for c in (self.codes, stretches)
        )
        order = np.argsort(self.codes, kind="stable")
        waits, breaks = np.diff(self.times[order]), np.diff(stretches[order]) != 0
        own = (waits > 0) & (np.diff(self.codes[order]) == 0)
        gaps = Gaps(waits[own], breaks[own], int(possible), int(possible - kept))
        self.history = replace(history, gaps=gaps)
        if gaps.left_out and not kept and self.looks_ahead:
            raise InputError(f"every pair of rows spans {history.break_words}; raise --max-gap")
        if gaps.left_out:
            fate = "left out" if self.looks_ahead else "given no lags"
            message = (
                f"{gaps.left_out:,} of {counted(gaps.pairs, 'pair')} of rows span "
                f"{history.break_words}, and were {fate}; --max-gap sets that limit."
            )
            self.notes.append(Note("gap", self.time, message))

    def features(
        self, predictors: list[str], pairs: Pairs, texts: list[str]
    ) -> tuple[pd.DataFrame, Timeline]:
        """It completes `history` too, whose last rows keep their free `texts`, but lag none."""
        self.history = history = self._completed(predictors, texts).chained()
        frame, outcome = self.data.frame.reset_index(drop=True), self.outcome
        label_times = self.times[pairs.labels]
        if history.horizon:
            found = horizon.stacked(history, frame[list(history.tail)], pairs, outcome)
        else:
            found = frame[predictors].join(history.lagged(frame)).iloc[pairs.origins]
            y = outcome.encode(frame[outcome.name])
            found = found.assign(**history.seasonal(frame, y, pairs.origins, label_times))
        assert history.schedule
        parts = {"seasonal": SEASONAL, "phases": PHASE, "spread": SPREAD}
        both = np.c_[pairs.origins, pairs.labels]
        timeline = Timeline(
            self.times[pairs.origins],
            label_times,
            self.codes[pairs.origins],
            history.recent(found, outcome.encode),
            history.schedule.is_date,
            steps=pairs.steps if history.horizon else None,
            progress=self._progress()[both] if self.has_own_clock else None,
            past=history.past,
            chains=history.chains,
            **{part: found[name].to_numpy() for part, name in parts.items() if name in found},
        )
        return found[[*predictors, *history.made_names]].reset_index(drop=True), timeline

    def _progress(self) -> Array:
        times = pd.Series(self.times).groupby([self.codes, self.data.is_test])
        return self.data.is_test + (times.rank("dense") / times.transform("nunique")).to_numpy()

    def _completed(self, predictors: list[str], texts: list[str]) -> History:
        data, settings, target, history = self.data, self.settings, self.outcome.name, self.history
        columns, kinds = [*dict.fromkeys(predictors + self.past)], kinds_of(data.frame)
        fixed = data.panel, *history.time_columns
        varying = [name for name in columns if name not in fixed and kinds[name] != "date"]
        if len(varying) * settings.lags * len(data.frame) > MAX_LAGGED_CELLS:
            raise InputError(
                f"--lags {settings.lags} would add more than {MAX_LAGGED_CELLS:,} cells; "
                "use fewer lags, or --drop columns"
            )
        taken = set(data.frame)

        def named(name: str) -> str:
            while name in taken:
                name += "_"
            taken.add(name)
            return name

        steps = range(1, settings.lags + 1)
        lags = [(named(f"{column}_lag{k}"), column, k) for k in steps for column in varying]
        own_past = [target] if self.looks_ahead and target in columns else []
        own_past += [name for name, column, _ in lags if column == target]
        known = [(named(f"{name}_ahead"), name) for name in data.known if name in columns]
        stored = [*dict.fromkeys(filter(None, [self.time, *fixed, *columns, *texts]))]
        own = data.frame.loc[~data.is_test, stored]
        if not settings.horizon:
            lags += [(name, column, -settings.lead) for name, column in known]
            tail = last_rows(own, data.panel, target, settings.lead + settings.lags)
            return replace(history, lags=lags, own_past=own_past, tail=tail)
        assert history.schedule
        roles = ["smoothed"] * self.outcome.is_amount + ["seasonal"] * (history.schedule.season > 1)
        derived = [(named(f"{target}_{role}"), role, target) for role in roles if own_past]
        derived += [(name, "ahead", column) for name, column in known]
        derived += [(named("step"), "step", target)] * (settings.horizon > 1 or not predictors)
        tail = own.assign(**{target: data.frame.loc[~data.is_test, target]}).reset_index(drop=True)
        return replace(history, lags=lags, own_past=own_past, tail=tail, derived=derived)


def _in_time_order(data: Dataset, time: str, notes: list[Note]) -> Dataset:
    if undated := int(data.frame[time].isna().sum()):
        message = f"{counted(undated, 'row')} without a time: dropped."
        notes.append(Note("missing_time", time, message))
        data = data.subset(np.flatnonzero(data.frame[time].notna()))
    if not len(data.frame):
        raise InputError(f"too few rows: none has a value of {time!r}")
    relevant = {*data.predictors, *data.targets, time, data.panel}
    columns = [name for name in data.frame if name in relevant]
    return data.subset(time_order(data.frame[columns], time, data.panel))
