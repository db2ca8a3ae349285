"""One comparison, from its Problem to its Record: the contest, then the stages."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from benchzoo.analysis.cut_offs import CutOffs
from benchzoo.analysis.leaderboard import retained_models
from benchzoo.errors import InputError
from benchzoo.execution.context import Context
from benchzoo.execution.flow import Flow
from benchzoo.fitting.jobs import Failure
from benchzoo.fitting.problem import Problem
from benchzoo.fitting.workflow import Workflow
from benchzoo.record import ModelRecord, Record
from benchzoo.run.records import model_record, remarks
from benchzoo.run.stages import STAGES
from benchzoo.run.stages.stage import Raced
from benchzoo.run.workflows import WorkflowSet, shapes
from benchzoo.settings import Settings
from benchzoo.storage.software import versions
from benchzoo.task.task import Task
from benchzoo.tuning.contest import Contest
from benchzoo.tuning.race import Race
from benchzoo_models.families import catalogue

STAGES_SHARE = 0.2
"""Of a budget, kept for the holdout, the estimate and the importances."""


def default_fit_timeout(task: Task) -> float:
    return 60 * max(1, task.features.size / 100_000)


class Procedure:
    def __init__(
        self, problem: Problem, workflows: WorkflowSet, settings: Settings, memory: float
    ) -> None:
        # A copy, so that what it caches is freed when this comparison ends.
        self.problem, self.settings, self.stage = (problem := replace(problem)), settings, "race"
        timeout = settings.fit_timeout or default_fit_timeout(problem.task)
        self.context = Context(problem, workflows.packed, timeout)
        self._entries: list[ModelRecord] = []
        races, table_shapes = {}, shapes(problem)
        for workflow in workflows.of(problem):
            model, name, shape = workflow.model, workflow.name, workflow.shape(table_shapes)
            failure = Failure("skipped", "")
            try:
                if reason := workflows.obstacle(model, problem, shape, memory):
                    failure = Failure("skipped", reason)
                else:
                    wanted = workflows.is_wanted(model)
                    races[name] = Race(workflow, shape, self.context, settings, wanted)
            except Exception as error:  # A user's space or path is a function of the shape.
                failure = Failure("failed", f"its space raised {error!r}")
            definition = workflows.packed[name].definition.digest
            about = name, model.family, model.label_for(workflow.task), model.reference, definition
            entry = ModelRecord(*about, failure.status, failure.reason, model in catalogue())
            is_narrowed = shape.columns != Workflow(model).shape(table_shapes).columns
            columns = shape.columns if is_narrowed else None
            self._entries.append(replace(entry, best_columns=columns, reads_text=model.reads_text))
        self.contest = Contest(races, problem, settings)

    def run(self, deadline: float = math.inf, stages: Sequence[str] = (*STAGES,)) -> Flow[Record]:
        settings, races, began = self.settings, self.contest.races, time.monotonic()
        reserve = 0.05 * (self.problem.plan.holdout is not None)
        reserve = STAGES_SHARE if settings.estimate or settings.importance_samples != 0 else reserve
        reserve += STAGES_SHARE * (settings.reduce and "reduction" in stages)
        yield from self.contest.run(deadline * (1 - reserve) + began * reserve)
        if (record := self.so_far("the budget ended")) is None:
            if failure := races["baseline"].failure:
                raise InputError(f"even the baseline failed: it {failure.reason}")
            raise InputError("the --budget ended before any model finished; allow more time")
        raced = Raced(self.context, self.contest, retained_models(record, settings.retain))
        seconds = {"race": time.monotonic() - began}
        for self.stage in stages:
            began = time.monotonic()
            if part := (yield from STAGES[self.stage](record, raced, deadline)):
                notes = [*record.notes, *part.pop("notes", [])]
                record = replace(record, notes=notes, **part)
                seconds[self.stage] = time.monotonic() - began
        return replace(record, seconds=seconds)

    def so_far(self, cause: str) -> Record | None:
        """The comparison over the whole repeats that are finished; None without the baseline's."""
        contest, task, metric = self.contest, self.problem.task, self.problem.metric
        if not (depth := min(contest.depth, contest.races["baseline"].depth)):
            return None
        plan, cut_offs = self.problem.plan, CutOffs(task, self.problem.plan)
        models = [cut_offs.given_to(model_record(e, contest, depth, cause)) for e in self._entries]
        return Record(
            self.settings.stored(),
            task,
            plan.settled(depth) if contest.is_finished else plan.cut(depth),
            metric.name,
            metric.greater_is_better,
            models,
            [*task.notes, *remarks(models, contest, depth, cause)],
            versions(),
            most_repeats=len(plan.repeats) * contest.may_settle,
        )
