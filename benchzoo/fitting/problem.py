"""What one comparison is about."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.fitting.baselines import best_constant
from benchzoo.io.schema import Schema
from benchzoo.metrics.metric import Metric
from benchzoo.preprocess.recipes import Rows
from benchzoo.resampling.plan import Resampling, Split
from benchzoo.task.structure import Suspect
from benchzoo.task.task import Task
from benchzoo_models.model import Params


@dataclass(frozen=True)
class Problem:
    task: Task
    plan: Resampling
    metric: Metric
    seed: int
    suspects: list[Suspect] = field(default_factory=list)
    """Stricter designs to try, with values for the plan's development rows."""
    units: Array | None = None
    """A code for each row, where each unit's training mean is to be taken out."""

    @cached_property
    def schema(self) -> Schema:
        return self.task.schema

    @cached_property
    def rows(self) -> Rows:
        task, values = self.task, self.schema.matrix(self.task.features)
        return Rows(values, task.timeline, task.target.exposure, groups=task.groups)

    @cached_property
    def best_constant(self) -> Params:
        """The baseline's setting for the metric."""
        target = self.task.target.take(self.plan.development)
        return best_constant(self.task.outcome, self.metric, target)

    def defines(self, split: Split) -> bool:
        """Whether the outcomes of its assessment rows define the metric."""
        return self.task.outcome.defines(self.metric, self.task.assessed(split.test, split.train))

    @cached_property
    def defined(self) -> Array:
        return np.array([self.defines(split) for split in self.plan.splits])

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the table once, as `rows`."""
        no_features = self.task.features.iloc[:0, :0]
        task = replace(self.task, features=no_features, history=None, formats={}, subgroups=None)
        return vars(self) | {"task": task, "suspects": [], "schema": self.schema, "rows": self.rows}
