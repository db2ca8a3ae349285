"""The coordinator's handle on a problem: what workers are sent, and the keys of its results."""

import uuid
from dataclasses import dataclass
from functools import cached_property

from benchzoo.common.hashing import digest
from benchzoo.fitting.jobs import Job, Trial
from benchzoo.fitting.problem import Problem
from benchzoo.fitting.workflow import Workflow
from benchzoo.resampling.plan import SplitName
from benchzoo.storage.definition import Definition, definition_of
from benchzoo.storage.fingerprints import data_digest, text_digest
from benchzoo.storage.software import own_code_digest, versions


@dataclass(frozen=True)
class Packed:
    definition: Definition
    pickled: bytes
    best_columns: int | None
    reads_text: bool


def pack(workflow: Workflow) -> Packed:
    steps = workflow.variant.steps if workflow.variant else ()
    definition = definition_of(workflow.model, *(step.definition for step in steps))
    pickled = definition.pickled(workflow.bare(), f"the model {workflow.name!r}")
    return Packed(definition, pickled, workflow.best_columns, workflow.reads_text)


class Context:
    def __init__(self, problem: Problem, models: dict[str, Packed], fit_timeout: float) -> None:
        self.id = uuid.uuid4().hex
        self.problem, self.models, self.fit_timeout = problem, models, fit_timeout
        self._scoring = Definition(problem.metric)
        self._scoring.pickled(problem.metric, "the metric")  # Refused now, not at the first fit.
        data, software = data_digest(problem.task), (versions(), own_code_digest())
        asked = problem.task.outcome.output_settings, digest(problem.units)
        self._digest = digest(data, self._scoring.digest, problem.seed, *software, asked)
        self._texts = [text_digest(problem.task)] if problem.task.texts else []
        self._splits: dict[SplitName, tuple[str, int]] = {}

    @cached_property
    def payload(self) -> bytes:
        """A Fitter's arguments."""
        workflows = {name: packed.pickled for name, packed in self.models.items()}
        return self._scoring.pickled((self.id, self.problem, workflows), "the metric")

    def key(self, job: Job) -> str:
        """Covers everything that the job's result depends on."""
        packed = self.models[job.model]
        model = packed.definition.digest, packed.definition.library_versions, packed.best_columns
        splits = [self._split(name)[0] for name in job.splits]
        # A probe's result lists the variables, whether or not the model reads them.
        texts = self._texts if packed.reads_text or not isinstance(job, Trial) else []
        return digest(self._digest, *model, *texts, type(job).__name__, splits, *vars(job).values())

    def training_rows(self, job: Job) -> int:
        return sum(self._split(name)[1] for name in job.splits)

    def _split(self, name: SplitName) -> tuple[str, int]:
        if name not in self._splits:
            split = self.problem.plan.split(name)
            self._splits[name] = digest(split.train, split.test), len(split.train)
        return self._splits[name]
