"""The workflows that a run was asked for, and why some of them cannot take part."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from importlib.util import find_spec

from benchzoo.errors import InputError
from benchzoo.execution.context import pack
from benchzoo.fitting.baselines import (
    BASELINE,
    OWN_MODELS,
    SEASONAL_NAIVE,
    applies,
    baselines_for,
    with_constant,
)
from benchzoo.fitting.problem import Problem
from benchzoo.fitting.workflow import Workflow
from benchzoo.preprocess.preparation import most_columns
from benchzoo.run.selection import Selection
from benchzoo.settings import Settings
from benchzoo.storage.definition import steps_digest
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
        plain, self._variants = {w.name: w for w in every}, selection.variants
        stand_ins = [Workflow(BASELINE, variant=variant) for variant in self._variants]
        variants = {w.name: w for w in (*self._crossed(plain.values()), *stand_ins)}
        if twins := sorted(plain.keys() & variants.keys()):
            raise InputError(f"--recipes would make a second model called {twins[0]}; rename yours")
        self.packed = {name: pack(each) for name, each in (plain | variants).items()}
        own = {variant.name: steps_digest(variant.transformers) for variant in self._variants}
        self.definitions = {
            name: (self.packed[w.plain_name].definition.digest, own.get(w.steps, ""))
            for name, w in (plain | variants).items()
        }
        """The digests of each one's model, and of any transformers of the user's."""

    def _crossed(self, plain: Iterable[Workflow]) -> list[Workflow]:
        """A recipe may add columns, so a model's limit on them always holds."""
        return [
            replace(
                w, variant=v, best_columns=None if w.may_download else w.model.needs.best_columns
            )
            for w in plain
            if w.name not in OWN_MODELS
            for v in self._variants
        ]

    @staticmethod
    def stand_in(recipe: str) -> str:
        """The name of a workflow that is never raced, by which a job can learn a recipe alone."""
        return f"{BASELINE.name}+{recipe}"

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
        outcome, constant = problem.task.outcome, problem.best_constant
        return [
            self._workflow(with_constant(model, constant), outcome.task)
            for model in self._taking_part(outcome.task)
            if model.name in self._named or applies(model, problem.task.timeline)
        ]

    def variants_of(self, problem: Problem) -> list[Workflow]:
        return self._crossed(self.of(problem))

    def needless(self, workflow: Workflow, problem: Problem, shape: Shape) -> str | None:
        """Why its recipe does not suit the table, or cannot change its model."""
        assert workflow.variant
        task = problem.task
        # With each unit's mean taken out, some of the target is negative.
        least = task.target.values[~task.is_test].min() if problem.units is None else -1
        obstacle = workflow.variant.obstacle(task.outcome, least, shape)
        return obstacle or workflow.variant.needless_for(
            workflow.model, [v.name for v in self._variants]
        )

    def obstacle(
        self, workflow: Workflow, problem: Problem, shape: Shape, memory: float
    ) -> str | None:
        if not (model := workflow.model).does(problem.task.outcome.task):
            return f"is for {' and '.join(model.tasks)} only"
        if not applies(model, problem.task.timeline):
            return "needs --horizon, and the past of a numeric target"
        needs_none = workflow.reads_text or model.family == "baseline"
        if not (needs_none or problem.task.plain_features.size):
            return 'the only predictors are free text, which needs inputs="raw"'
        if (library := model.needs.library) and not find_spec(library.partition(".")[0]):
            return model.needs.missing_library()
        fewest, most = problem.plan.training_rows
        largest = replace(shape, rows=shape.rows * most // fewest)
        too_large = None if model.name in self._named else model.needs.too_large(largest)
        least = problem.task.target.values[problem.plan.development].min()
        return too_large or model.needs.unmet(largest, least, memory)
