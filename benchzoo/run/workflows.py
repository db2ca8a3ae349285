"""The workflows that a run was asked for, and why some of them cannot take part."""

from collections.abc import Collection
from dataclasses import replace
from importlib.util import find_spec

from benchzoo.errors import InputError
from benchzoo.execution.context import pack
from benchzoo.fitting.baselines import (
    SEASONAL_NAIVE,
    applies,
    baselines_for,
    best_constant,
    with_constant,
)
from benchzoo.fitting.problem import Problem
from benchzoo.fitting.workflow import Workflow
from benchzoo.preprocess.preparation import Preparation, most_columns
from benchzoo.run.selection import Selection
from benchzoo.settings import Settings
from benchzoo_models import Model, Shape
from benchzoo_models.families import catalogue


class WorkflowSet:
    """Packed once for all of a run's comparisons."""

    def __init__(
        self, settings: Settings, problems: Collection[Problem], selection: Selection
    ) -> None:
        tasks = {problem.task.outcome.task for problem in problems}
        self._widest = max(most_columns(problem.task.features) for problem in problems)
        self.registry, self._named, models = selection.registry, selection.named, selection.models
        if not any(model.does(task) for model in models for task in tasks):
            raise InputError(f"none of the chosen models does {' or '.join(sorted(tasks))}")
        # The baselines go first, so that they win exact ties.
        self._models = baselines_for(bool(settings.time), bool(settings.panel))
        self._models += [SEASONAL_NAIVE] * bool(settings.time) + models
        every = (self._workflow(m, task) for task in sorted(tasks) for m in self._taking_part(task))
        self.packed = {name: pack(each) for name, each in {w.name: w for w in every}.items()}

    def _workflow(self, model: Model, task: str) -> Workflow:
        """Naming a model lifts its size limits, and lets it download its weights."""
        if model.name in self._named:
            return Workflow(model, task, may_download=True)
        count = model.needs.best_columns
        return Workflow(model, task, count if count and count < self._widest else None)

    def _taking_part(self, task: str) -> list[Model]:
        """One that was named is listed, if only to say why it cannot run."""
        return [model for model in self._models if model.name in self._named or model.does(task)]

    def is_wanted(self, model: Model) -> bool:
        return model.name in self._named or model not in catalogue()

    def of(self, problem: Problem) -> list[Workflow]:
        outcome, target = problem.task.outcome, problem.task.target.take(problem.plan.development)
        constant = best_constant(outcome, problem.metric, target)
        return [
            self._workflow(with_constant(model, constant), outcome.task)
            for model in self._taking_part(outcome.task)
            if applies(model, problem.task.timeline)
        ]

    def obstacle(self, model: Model, problem: Problem, shape: Shape, memory: float) -> str | None:
        if not model.does(problem.task.outcome.task):
            return f"is for {' and '.join(model.tasks)} only"
        if not (model.reads_text or model.family == "baseline" or problem.task.plain_features.size):
            return 'the only predictors are free text, which needs inputs="raw"'
        if (library := model.needs.library) and not find_spec(library.partition(".")[0]):
            return model.needs.missing_library()
        largest = replace(shape, rows=problem.plan.training_rows[1])
        too_large = None if model.name in self._named else model.needs.too_large(largest)
        least = problem.task.target.values[problem.plan.development].min()
        return too_large or model.needs.unmet(largest, least, memory)


def shapes(problem: Problem) -> dict[bool, Shape]:
    """The table's shape, by whether categories are spread over dummy columns."""
    outcome, plan, found = problem.task.outcome, problem.plan, {}
    rows, target = problem.rows.take(plan.development), problem.task.target.take(plan.development)
    for scaled, inputs in ((True, "scaled_gaps"), (False, "ordinal_gaps")):
        columns = len(Preparation(inputs, problem.schema, outcome, rows, target).variables)
        found[scaled] = Shape(plan.training_rows[0], max(1, columns), len(outcome.classes))
    return found
