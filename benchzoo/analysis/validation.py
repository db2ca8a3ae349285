"""A frozen model's performance on a new table, beside that on the rows it was developed on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.analysis import assessed, performance, populations
from benchzoo.analysis.miscalibration import miscalibration
from benchzoo.analysis.uncertainty import Draws
from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.metrics.metric import Metric
from benchzoo.record import Gain, ModelRecord, Record
from benchzoo.resampling.plan import Resampling
from benchzoo.task.task import Task


@dataclass(frozen=True)
class NewRows:
    """The rows of a new table that can be scored."""

    task: Task
    predictions: Array
    baselines: dict[str, Array]
    """Their predictions, fitted to the same rows as the model."""
    options: dict[str, Any]
    """Those of the command that chose the comparison and read the table."""


class ValidationAnalysis:
    def __init__(
        self, record: Record, model: ModelRecord, new: NewRows, development: pd.DataFrame
    ) -> None:
        """`development` is the model's performance in the run."""
        self.record, self.entry, self.new, self.development = record, model, new, development
        self.model: str = development["model"].iloc[0]
        """The name of the model that was validated."""
        self.seed, rows = record.settings.seed, np.arange(len(new.predictions))
        clusters = rows if new.task.groups is None else new.task.groups
        self._plan = Resampling([], [], rows[:0], rows[:0], rows, clusters, "given", "")
        outcome = record.outcome_of(model)
        self.assessed = assessed.on_holdout(
            new.task, self._plan, self.model, outcome, new.predictions
        )

    @property
    def metric(self) -> Metric:
        """The run's metric, unless that was a function, which a run folder cannot hold."""
        own = self.record.metric
        return own if own.formula else self.record.task.outcome.metric(None)

    @cached_property
    def measures(self) -> pd.DataFrame:
        return performance.Performance(self.new.task, self.seed).table(self.assessed)

    @property
    def performance(self) -> pd.DataFrame:
        """The content of performance.csv: the measures on the new rows, with their intervals."""
        return self.measures[performance.COLUMNS]

    @cached_property
    def baselines(self) -> dict[str, float]:
        """Each baseline's score on the new rows."""
        target = self.new.task.target
        return {name: float(self.metric.score(target, p)) for name, p in self.new.baselines.items()}

    @cached_property
    def gain(self) -> Gain:
        """The gain over the baseline that is hardest to beat."""
        metric, task, once = self.metric, self.new.task, self.assessed.once
        draws = performance.bootstrap_counts(
            self.assessed, self.seed, performance.draws_for(self.assessed)
        )
        counts, sample = np.concatenate([*draws]), self.assessed.sample
        others = self.new.baselines.items()
        losses = {name: metric.sign * metric.score(task.target, p, counts) for name, p in others}
        found = Draws(metric, sample, metric.sign * once.score(metric, counts), losses)
        return found.gain(float(once.score(metric)), self.baselines)

    @property
    def beats_baseline(self) -> bool | None:
        """The verdict on the new rows. It is None where they allow no test."""
        return None if np.isnan(self.gain.low) else bool(self.gain.low > 0)

    @cached_property
    def _sides(self) -> list[pd.DataFrame]:
        old, new = self.record.task, self.new.task
        old = replace(
            old, features=old.features[~old.is_test], target=old.target.take(~old.is_test)
        )
        return [populations.with_target(t.plain_features, t.outcome, t.target) for t in (old, new)]

    @cached_property
    def populations(self) -> pd.DataFrame:
        """The content of populations.csv: the development rows beside the new ones."""
        return populations.populations(*self._sides)

    @cached_property
    def membership_auc(self) -> float:
        """How well the new rows can be told from those of development; 0.5 is not at all.

        Times and events mostly tell how long the rows were followed, so they are left out.
        """
        old, new = self._sides
        names = list(
            old if self.record.task.target.events is None else self.record.task.plain_features
        )
        return populations.membership_auc(old[names], new[names], self.seed)

    @cached_property
    def notes(self) -> list[Note]:
        """The notes, with warnings first."""
        leaks = [note for note in self.record.notes if note.code == "leak"]
        faults = miscalibration(self.assessed, self.seed, "On the new rows")
        return sorted([*faults, *leaks, *self.new.task.notes], key=lambda note: not note.urgent)
