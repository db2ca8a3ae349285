"""--pooled: one target's units together, and how each unit's own model does against that."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from benchzoo.analysis.choice import Choice
from benchzoo.analysis.out_of_fold import OutOfFold
from benchzoo.common.notes import Note
from benchzoo.errors import InputError
from benchzoo.fitting.problem import Problem
from benchzoo.io.table import TEXT
from benchzoo.record import CENTRED, NOT_POOLED, Name, Record, Shared
from benchzoo.resampling.merging import merged
from benchzoo.settings import Settings
from benchzoo.task.task import Task

T = TypeVar("T")


class Pool:
    def __init__(
        self, personal: Mapping[Name, Choice], problems: Mapping[Name, Problem], settings: Settings
    ) -> None:
        """`personal` holds each unit's chosen comparison of the one target."""
        self.personal, self.problems, self.settings = personal, problems, settings
        self._first = problems[next(iter(personal))]
        self.target = next(iter(personal))[0]
        self._tasks = [choice.record.task for choice in personal.values()]
        self._texts = {name for problem in problems.values() for name in problem.task.texts}
        sizes = [len(task.target) for task in self._tasks]
        self.merged = merged([choice.record.plan for choice in personal.values()], sizes)
        self._units = np.repeat(np.arange(len(sizes)), sizes)

    @property
    def stages(self) -> list[str]:
        """Resampled scores must allow for the shared model's choice, as personal ones do."""
        is_held_out = all(choice.is_held_out for choice in self.personal.values())
        return ["holdout", *["estimate"] * (not is_held_out)]

    @cached_property
    def _together(self) -> Problem:
        """Without predictors."""
        tasks, plan, first = self._tasks, self.merged.plan, self._first
        target, timeline = _joined([task.target for task in tasks]), None
        if timelines := [task.timeline for task in tasks if task.timeline]:
            counts = np.cumsum([0, *(own.series.max() + 1 for own in timelines)])
            timeline = _joined(timelines)
            timeline = replace(timeline, series=timeline.series + counts[self._units])
        own, threshold = target.take(plan.development), self.settings.threshold
        outcome = first.task.outcome.deciding_for(first.metric, own, threshold)
        rows, is_test = (
            np.concatenate([getattr(t, n) for t in tasks]) for n in ("rows", "is_test")
        )
        task = Task(pd.DataFrame(), outcome, target, rows, is_test, {}, "", "")
        task = replace(task, timeline=timeline, history=first.task.history)
        return Problem(task, plan, outcome.ruled(first.metric), first.seed)

    def problem(self, approach: str, feature_set: str) -> Problem:
        """A column that one unit lacks is missing in its rows."""
        tables = []
        for (_, unit, _), task in zip(self.personal, self._tasks, strict=True):
            own = self.problems.get((self.target, unit, feature_set))
            tables.append(own.task.features if own else task.features[[]])
        features, whole = pd.concat(tables, ignore_index=True), self._together
        if not features.shape[1]:
            raise InputError("the feature set has no usable column")
        if approach == CENTRED and not whole.task.outcome.is_shiftable:
            features[str(self.settings.by)] = pd.array(self._units.astype(str), TEXT)
        units = self._units if approach == CENTRED else None
        texts = tuple(name for name in features if name in self._texts)
        return replace(whole, task=replace(whole.task, features=features, texts=texts), units=units)

    def scored(self, approach: str, records: Mapping[str, Record]) -> dict[Name, Shared]:
        """By unit, of the best of these feature sets. A unit that it did not reach is left out."""
        names = {(self.target, "", feature_set): record for feature_set, record in records.items()}
        if not names:
            return {}
        choice, found = Choice(names, self._together.metric), {}
        record, best, metric = choice.record, choice.best, choice.metric
        is_whole = record.estimate and len(best.scores) == len(self.merged.plan.splits)
        for unit, (name, personal) in enumerate(self.personal.items()):
            if personal.is_held_out and best.holdout is not None:
                predictions, optimism = best.held_out(metric)[self.merged.held_out(unit)], 0.0
            elif not personal.is_held_out and is_whole and record.estimate:
                predictions = OutOfFold.of(record).of_model(best, metric)[
                    self.merged.resampled(unit)
                ]
                optimism = record.estimate.optimism or 0.0
            else:
                continue
            score, gain = personal.against(approach, predictions, metric, optimism)
            found[name] = Shared(approach, choice.name[2], best.name, score, gain)
        return found


def with_shared(record: Record, approach: str, shared: Shared | str) -> Record:
    """`shared` may be the reason why there is none."""
    if isinstance(shared, Shared):
        return replace(record, shared=[*record.shared, shared])
    note = Note(NOT_POOLED, approach, f"The {approach} model was not scored: {shared}.")
    return replace(record, notes=[*record.notes, note])


def _joined(parts: Sequence[T]) -> T:
    """Dataclasses of arrays by row, end to end. An array that some of them lack is left out."""
    first: Any = parts[0]
    joined: dict[str, Any] = {}
    for name in (field.name for field in fields(first)):
        values = [getattr(part, name) for part in parts]
        if any(own is None for own in values):
            joined[name] = None
        elif isinstance(values[0], np.ndarray):
            joined[name] = np.concatenate(values)
        elif isinstance(values[0], tuple):
            joined[name] = tuple(dict.fromkeys(each for own in values for each in own))
    return replace(first, **joined)
