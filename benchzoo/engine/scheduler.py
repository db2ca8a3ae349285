"""Drives flows: serves their jobs from the store, or sends them to workers in batches.

Timing decides only when and where a job runs, never what a flow is told.
"""

import heapq
import itertools
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from benchzoo.engine.flow import Flow, T, Together, Work
from benchzoo.engine.jobs import Done, Failure, Job, Result
from benchzoo.engine.problem import Context
from benchzoo.engine.store import Store
from benchzoo.engine.workers import Batch, Lost, Workers
from benchzoo.text import duration

BATCH_SECONDS = 0.25
SHORTEST_BATCH_SECONDS = 0.01
GRACE_SECONDS = 1.0
"""How long a job may run past a deadline. Replacing its worker would cost as much."""


@dataclass(eq=False)
class _Node:
    flow: Flow[Any]
    parent: "_Node | None" = None
    slot: int = 0
    deadline: float = math.inf
    answers: list[Any] = field(default_factory=list)
    waiting: int = 0
    children: list["_Node"] = field(default_factory=list)
    failures: list[tuple[Job, Failure]] = field(default_factory=list)
    is_over: bool = False


@dataclass(eq=False)
class _Ticket:
    node: _Node
    slot: int
    context: Context
    job: Job
    key: str
    rank: tuple[int, float, int]
    goes_alone: bool = False
    has_crashed: bool = False

    def __lt__(self, other: "_Ticket") -> bool:
        return self.rank < other.rank


class Scheduler:
    def __init__(
        self, workers: Workers, store: Store, on_progress: Callable[[], None] = lambda: None
    ) -> None:
        self.workers, self.store, self.on_progress = workers, store, on_progress
        self._ready: deque[_Node] = deque()
        self._queue: list[_Ticket] = []
        self._running: dict[Batch, list[_Ticket]] = {}
        self._timed: dict[_Node, float] = {}
        self._seconds_per_row: dict[tuple[str, type], float] = {}
        self._ages: WeakKeyDictionary[Context, int] = WeakKeyDictionary()
        self._counter = itertools.count()

    def run(self, flow: Flow[T]) -> T:
        root = _Node(flow)
        try:
            self._step(root, None)
            while not root.is_over:
                if self._ready:
                    node = self._ready.popleft()
                    self._step(node, node.answers)
                if not root.is_over:
                    self._exchange()
        finally:
            self.workers.abandon()
        return root.answers[0]

    def _exchange(self) -> None:
        self._expire()
        self._dispatch()
        until_deadline = min(self._timed.values(), default=math.inf) - time.monotonic()
        ended = self.workers.collect(0 if self._ready else max(0, min(0.5, until_deadline)))
        for batch, results in ended:
            self._receive(self._running.pop(batch), results)
        if ended:
            self._dispatch()
            self.store.commit()
        self.on_progress()

    def _step(self, node: _Node, answer: Any) -> None:
        if node.is_over:
            return
        try:
            request = node.flow.send(answer)
        except StopIteration as stop:
            node.is_over, node.answers = True, [stop.value]
            if node.parent:
                self._answer(node.parent, node.slot, stop.value)
            return
        count = len(request.jobs if isinstance(request, Work) else request.flows)
        node.answers, node.waiting, node.children, node.failures = [None] * count, count, [], []
        if not count:
            self._ready.append(node)
        elif isinstance(request, Work):
            self._enqueue(node, request)
        else:
            self._branch(node, request)

    def _branch(self, node: _Node, request: Together) -> None:
        if request.deadline < node.deadline:
            self._timed[node] = request.deadline
        deadline = min(node.deadline, request.deadline)
        node.children = [_Node(flow, node, i, deadline) for i, flow in enumerate(request.flows)]
        for child in node.children:
            self._step(child, None)

    def _enqueue(self, node: _Node, work: Work) -> None:
        age = self._ages.setdefault(work.context, next(self._counter))
        for slot, job in enumerate(work.jobs):
            key = work.context.key(job)
            if stored := self.store.result(key):
                self._answer(node, slot, stored)
            else:
                rank = age, work.priority, next(self._counter)
                heapq.heappush(self._queue, _Ticket(node, slot, work.context, job, key, rank))

    def _answer(self, node: _Node, slot: int, answer: Any) -> None:
        node.answers[slot] = answer
        node.waiting -= 1
        if not node.waiting:
            self._timed.pop(node, None)
            self._ready.append(node)

    def _expire(self) -> None:
        for node in [n for n, deadline in self._timed.items() if deadline <= time.monotonic()]:
            if self._timed.pop(node, None) is not None:
                self._cancel(node.children)
                self._ready.append(node)

    def _cancel(self, nodes: list[_Node]) -> None:
        for node in nodes:
            if not node.is_over:
                node.is_over = True
                self._timed.pop(node, None)
                self._cancel(node.children)
                node.flow.close()

    def _dispatch(self) -> None:
        while self.workers.idle > 0 and (tickets := self._next_batch()):
            limits = [
                min(self._limit(t), t.node.deadline - time.monotonic() + GRACE_SECONDS)
                for t in tickets
            ]
            batch = Batch(tickets[0].context, [ticket.job for ticket in tickets], limits)
            self._running[batch] = tickets
            self.workers.submit(batch, [context.id for context in self._ages])

    def _next_batch(self) -> list[_Ticket]:
        """Jobs of one context, for about BATCH_SECONDS, leaving other workers their share."""
        tickets: list[_Ticket] = []
        share, seconds = math.ceil(len(self._queue) / (self.workers.count + 1)), 0.0
        while self._queue:
            ticket = self._queue[0]
            if self._is_moot(ticket):
                heapq.heappop(self._queue)
                continue
            seconds += self._expected_seconds(ticket)
            allowed = BATCH_SECONDS if len(tickets) < share else SHORTEST_BATCH_SECONDS
            if tickets and (seconds > allowed or ticket.context is not tickets[0].context):
                break
            tickets.append(heapq.heappop(self._queue))
        return tickets

    def _is_moot(self, ticket: _Ticket) -> bool:
        if ticket.node.is_over:
            return True
        for job, failure in ticket.node.failures:
            if (job.model, job.params) == (ticket.job.model, ticket.job.params):
                self._answer(ticket.node, ticket.slot, failure)
                return True
        return False

    def _expected_seconds(self, ticket: _Ticket) -> float:
        rate = self._seconds_per_row.get((ticket.job.model, type(ticket.job)))
        if rate is None or ticket.goes_alone:
            return math.inf
        return rate * ticket.context.training_rows(ticket.job) + 1e-4

    @staticmethod
    def _limit(ticket: _Ticket) -> float:
        return ticket.context.fit_timeout * ticket.job.fits_per_split * len(ticket.job.splits)

    def _receive(self, tickets: list[_Ticket], results: list[Result] | Lost) -> None:
        if isinstance(results, Lost):
            self._recover(tickets, results)
            return
        for ticket, result in zip(tickets, results, strict=True):
            if isinstance(result, Done):
                self.store.add_result(ticket.key, result)
                rate = result.seconds / max(1, ticket.context.training_rows(ticket.job))
                kind = ticket.job.model, type(ticket.job)
                self._seconds_per_row[kind] = 0.3 * rate + 0.7 * self._seconds_per_row.get(
                    kind, rate
                )
            self._settle(ticket, result)

    def _recover(self, tickets: list[_Ticket], lost: Lost) -> None:
        """Blame a job only when it was alone; for a crash, twice, since workers get killed too."""
        first = tickets[0]
        if len(tickets) == 1 and lost.timed_out:
            reason = f"a fit took over {duration(self._limit(first))}; raise --fit-timeout"
            self._settle(first, Failure("timeout", reason, cost_a_worker=True))
        elif len(tickets) == 1 and first.has_crashed:
            self._settle(first, Failure("failed", lost.reason, cost_a_worker=True))
        else:
            for ticket in tickets:
                ticket.goes_alone, ticket.has_crashed = True, len(tickets) == 1
                heapq.heappush(self._queue, ticket)

    def _settle(self, ticket: _Ticket, result: Result) -> None:
        if not ticket.node.is_over:
            if isinstance(result, Failure):
                ticket.node.failures.append((ticket.job, result))
            self._answer(ticket.node, ticket.slot, result)
