"""Each workflow's entry in the Record, and its Race if it can have one."""

from dataclasses import replace
from typing import Any

from benchzoo.common.notes import Note
from benchzoo.execution.context import Context
from benchzoo.fitting.jobs import Failure
from benchzoo.fitting.shapes import Shapes
from benchzoo.fitting.workflow import Workflow
from benchzoo.record import ModelRecord
from benchzoo.run.workflows import WorkflowSet
from benchzoo.settings import Settings
from benchzoo.tuning.race import Race
from benchzoo_models.families import catalogue


class Entries:
    def __init__(
        self, workflows: WorkflowSet, context: Context, settings: Settings, memory: float
    ) -> None:
        self.workflows, self.context, self.settings = workflows, context, settings
        self._memory = memory
        self.notes: list[Note] = []
        self.records: dict[str, ModelRecord] = {}

    def race(self, workflow: Workflow, shapes: Shapes, after: Race | None = None) -> Race | None:
        """`after` is the plain model's race, whose settings a variant starts from."""
        model, shape, race = workflow.model, workflow.shape(shapes), None
        failure = Failure("skipped", "")
        try:
            if why := self.workflows.obstacle(workflow, self.context.problem, shape, self._memory):
                failure = Failure("skipped", why)
            else:
                wanted = self.workflows.is_wanted(model)
                race = Race(workflow, shape, self.context, self.settings, wanted, after)
        except Exception as error:  # A user's space or path is a function of the shape.
            failure = Failure("failed", f"its space raised {error!r}")
        self.without_race(workflow, failure)
        if shape.columns != Workflow(model).shape(shapes).columns:
            self._update(workflow, best_columns=shape.columns)
        return race

    def without_race(self, workflow: Workflow, failure: Failure) -> None:
        if workflow.name not in self.records:
            self.records[workflow.name] = self._entry(workflow)
        self._update(workflow, status=failure.status, reason=failure.reason)

    def _update(self, workflow: Workflow, **fields: Any) -> None:
        self.records[workflow.name] = replace(self.records[workflow.name], **fields)

    def _entry(self, workflow: Workflow) -> ModelRecord:
        model, steps = workflow.model, workflow.steps
        label, (own, of_steps) = (
            model.label_for(workflow.task),
            self.workflows.definitions[workflow.name],
        )
        return ModelRecord(
            workflow.name,
            model.family,
            f"{label or workflow.plain_name}, with {steps}" if steps else label,
            model.reference,
            own,
            "skipped",
            is_built_in=model in catalogue(),
            reads_text=workflow.reads_text,
            recipe=steps,
            recipe_definition=of_steps,
        )
