"""A command's comparisons on one pool of workers."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from benchzoo.analysis.choice import Choice
from benchzoo.errors import InputError
from benchzoo.execution.flow import Flow, Together
from benchzoo.execution.workers import Workers
from benchzoo.fitting.problem import Problem
from benchzoo.record import SHARED_APPROACHES, Name, Record
from benchzoo.run.agenda import Agenda
from benchzoo.run.pooling import Pool, with_shared
from benchzoo.run.procedure import Procedure
from benchzoo.settings import Settings

COMPARISONS_PER_WORKER = 2
POOLED_SHARE = 0.3
"""Of a budget, kept for the models that all units share."""


@dataclass
class Run:
    agenda: Agenda
    settings: Settings
    workers: Workers
    deadline: float
    results: dict[Name, Record | str] = field(default_factory=dict)
    """Each finished comparison's record, or why it has none."""
    current: dict[Name, Procedure] = field(default_factory=dict)
    began: float = field(default_factory=time.monotonic)
    pooled_done: int = 0
    pooled_total: int = 0
    """The comparisons of all units together; 0 until they begin."""
    _choices: dict[tuple[str, str], Choice] = field(default_factory=dict)

    @cached_property
    def problems(self) -> dict[Name, Problem]:
        return self.agenda.problems

    @cached_property
    def _sets(self) -> dict[tuple[str, str], list[Name]]:
        """Each target and unit's comparisons."""
        found: dict[tuple[str, str], list[Name]] = {}
        for name in self.problems:
            found.setdefault(name[:2], []).append(name)
        return found

    def flow(self) -> Flow[None]:
        now, queue = time.monotonic(), iter(self.problems.items())
        deadline = now + (self.deadline - now) * (1 - POOLED_SHARE * self.settings.pooled)
        yield Together([self._lane(queue, deadline) for _ in self._lanes(len(self.problems))])
        if all(isinstance(result, str) for result in self.results.values()):
            first = self.results[next(iter(self.problems))]
            raise InputError(
                f"no comparison of the {self.agenda.kind} finished; the first: {first}"
            )
        if self.settings.pooled:
            yield from self._pooled()

    def _lanes(self, comparisons: int) -> range:
        """Only a few comparisons are open at once, which bounds the memory of a large study."""
        if math.isfinite(self.deadline):
            return range(1)  # Each gets its own share of the time, which others must not use up.
        return range(min(comparisons, COMPARISONS_PER_WORKER * max(1, self.workers.count)))

    def _procedure(self, problem: Problem, name: Name) -> Procedure:
        settings, workflows = self.agenda.setups[name]
        return Procedure(problem, workflows, settings, self.workers.memory)

    def _lane(self, queue: Iterator[tuple[Name, Problem]], deadline: float) -> Flow[None]:
        for name, problem in queue:
            own_deadline = _share(deadline, len(self.problems) - len(self.results))
            self.current[name] = procedure = self._procedure(problem, name)
            try:
                self.results[name] = yield from procedure.run(own_deadline)
            except InputError as error:
                if self.agenda.kind == "comparison":
                    raise
                self.results[name] = str(error)
            del self.current[name]
            is_last = all(other in self.results for other in self._sets[name[:2]])
            if is_last and (choice := self._choice(name[:2])):
                self._choices[name[:2]], self.results[choice.name] = choice, choice.record

    def _choice(self, unit: tuple[str, str]) -> Choice | None:
        """Among those of its feature sets that are finished."""
        found = {name: self.results.get(name) for name in self._sets[unit]}
        records = {name: each for name, each in found.items() if isinstance(each, Record)}
        return Choice(records, self.problems[next(iter(records))].metric) if records else None

    def _pooled(self) -> Flow[None]:
        by_target: dict[str, dict[Name, Choice]] = {}
        for choice in filter(None, map(self._choices.get, self._sets)):
            by_target.setdefault(choice.name[0], {})[choice.name] = choice
        sets = list(dict.fromkeys(name[2] for name in self.problems))
        races = [(approach, name) for approach in SHARED_APPROACHES for name in sets]
        self.pooled_total = len(by_target) * len(races)
        for personal in by_target.values():
            pool, queue = Pool(personal, self.problems, self.settings), iter(races)
            found: dict[tuple[str, str], Record | str] = {}
            yield Together([self._pooled_lane(pool, queue, found) for _ in self._lanes(len(races))])
            for approach in SHARED_APPROACHES:
                self._add_shared(pool, approach, [(name, found[approach, name]) for name in sets])

    def _pooled_lane(
        self,
        pool: Pool,
        queue: Iterator[tuple[str, str]],
        found: dict[tuple[str, str], Record | str],
    ) -> Flow[None]:
        for race in queue:
            deadline = _share(self.deadline, self.pooled_total - self.pooled_done)
            try:
                procedure = self._procedure(pool.problem(*race), next(iter(pool.personal)))
                found[race] = yield from procedure.run(deadline, pool.stages)
            except InputError as error:
                found[race] = str(error)
            self.pooled_done += 1

    def _add_shared(
        self, pool: Pool, approach: str, results: Sequence[tuple[str, Record | str]]
    ) -> None:
        records = {name: each for name, each in results if isinstance(each, Record)}
        scored = pool.scored(approach, records)
        why = "the budget ended, or its fit failed" if records else str(results[0][1])
        for name in pool.personal:
            record = self.results[name]
            assert isinstance(record, Record)
            self.results[name] = with_shared(record, approach, scored.get(name, why))

    def so_far(self) -> dict[Name, Record | str]:
        """With what the open comparisons have finished."""
        open_ones = {name: p.so_far("the run was interrupted") for name, p in self.current.items()}
        unsettled = filter(None, map(self._choice, self._sets.keys() - self._choices.keys()))
        found = {name: record for name, record in open_ones.items() if record} | self.results
        return found | {choice.name: choice.record for choice in unsettled}


def _share(deadline: float, comparisons_left: int) -> float:
    now = time.monotonic()
    return now + (deadline - now) / comparisons_left
