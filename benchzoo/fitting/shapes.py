"""The size of a table as models meet it."""

from dataclasses import dataclass
from typing import Any

from benchzoo.fitting.fitter import Fitter
from benchzoo.fitting.jobs import Job
from benchzoo.fitting.problem import Problem
from benchzoo.preprocess.preparation import Preparation
from benchzoo.preprocess.steps.step import Learned
from benchzoo_models import Shape

Shapes = dict[bool, Shape]
"""By whether categories are spread over dummy columns."""


def _columns(table: Learned) -> list[int]:
    given = table.schema, table.outcome, table.rows, table.target
    return [
        len(Preparation(inputs, *given).variables) for inputs in ("ordinal_gaps", "scaled_gaps")
    ]


def shapes(problem: Problem, columns: list[int] | None = None, growth: float = 1) -> Shapes:
    """By default, of the development rows as they are."""
    outcome, plan = problem.task.outcome, problem.plan
    if columns is None:
        given = problem.rows.take(plan.development), problem.task.target.take(plan.development)
        columns = _columns(Learned.of(problem.schema, outcome, *given, 0))
    rows = max(1, round(growth * plan.training_rows[0]))
    return {bool(i): Shape(rows, max(1, n), len(outcome.classes)) for i, n in enumerate(columns)}


@dataclass(frozen=True)
class Sizing(Job):
    """What a recipe makes of one training set: the new sizes, and the idle steps."""

    def run(self, fitter: Fitter) -> dict[str, Any]:
        table = fitter.learned(self.model, self.splits[0])
        growth = len(table.target) / len(fitter.problem.plan.split(self.splits[0]).train)
        return {"columns": _columns(table), "growth": growth, "idle": list(table.idle)}
