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
from benchzoo.fitting.problem import Problem
from benchzoo.fitting.shapes import shapes
from benchzoo.record import Record
from benchzoo.run.crossing import Crossing
from benchzoo.run.entries import Entries
from benchzoo.run.records import model_record, remarks
from benchzoo.run.stages import STAGES
from benchzoo.run.stages.stage import Raced
from benchzoo.run.workflows import WorkflowSet
from benchzoo.settings import Settings
from benchzoo.storage.software import versions
from benchzoo.task.task import Task
from benchzoo.tuning.contest import Contest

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
        self._entries, own = Entries(workflows, self.context, settings, memory), shapes(problem)
        races = [self._entries.race(workflow, own) for workflow in workflows.of(problem)]
        crossing = Crossing(self._entries, own) if settings.recipes else None
        self.contest = Contest({r.name: r for r in races if r}, problem, settings, crossing)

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
        entries = self._entries.records.values()
        models = [cut_offs.given_to(model_record(e, contest, depth, cause)) for e in entries]
        return Record(
            self.settings.stored(),
            task,
            plan.settled(depth) if contest.is_finished else plan.cut(depth),
            metric.name,
            metric.greater_is_better,
            models,
            [*task.notes, *self._entries.notes, *remarks(models, contest, depth, cause)],
            versions(),
            most_repeats=len(plan.repeats) * contest.may_settle,
            perfect_score=None if math.isnan(metric.found_perfect) else metric.found_perfect,
        )
