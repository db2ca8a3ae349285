"""Worker processes on this machine."""

import pickle
import time
from collections.abc import Collection
from concurrent.futures import Future
from queue import SimpleQueue

from benchzoo.common.limits import memory_limit
from benchzoo.execution.process import SECONDS_BETWEEN_MEMORY_CHECKS, FitProcess, guard_memory
from benchzoo.execution.resources import MEMORY_SHARE, default_jobs, usable_memory
from benchzoo.execution.workers import Batch, Ended, Lost, Workers, drain


class LocalWorkers(Workers):
    """Pass one as `scheduler=` to reuse its processes over several calls of `compare`.

    `jobs` is the number of processes, and `memory` is how many bytes they may use together. Both
    default to what the machine allows. They end with the `with` block, or at `close()`.

    >>> with benchzoo.LocalWorkers(1) as workers:
    ...     benchzoo.compare("examples/penguins.csv", "sex", models="lasso", scheduler=workers)
    """

    def __init__(self, jobs: int | None = None, memory: float | None = None) -> None:
        self._count = jobs or default_jobs()
        self._memory = memory or MEMORY_SHARE * usable_memory()
        self._idle = [FitProcess(self.memory) for _ in range(self._count)]
        self._busy: dict[Future, tuple[FitProcess, Batch]] = {}
        self._ended: SimpleQueue[Future] = SimpleQueue()
        self._checked = 0.0

    @property
    def count(self) -> int:
        return self._count

    @property
    def idle(self) -> int:
        return self._count - len(self._busy)

    @property
    def memory(self) -> float:
        return min(self._memory / self._count, memory_limit())

    def submit(self, batch: Batch, live_ids: Collection[str]) -> None:
        request = batch.request(live_ids)
        process = FitProcess.living(self._idle, self.memory)
        future = process.submit(request, batch.context.payload)
        self._busy[future] = process, batch
        future.add_done_callback(self._ended.put)

    def collect(self, seconds: float) -> list[Ended]:
        ended: list[Ended] = []
        for future in drain(self._ended, min(seconds, SECONDS_BETWEEN_MEMORY_CHECKS)):
            process, batch = self._busy.pop(future)
            self._idle.append(process)
            reply = future.result()
            ended.append((batch, reply if isinstance(reply, Lost) else pickle.loads(reply)))
        if self._busy and time.monotonic() - self._checked >= SECONDS_BETWEEN_MEMORY_CHECKS:
            self._checked = time.monotonic()
            guard_memory([*self._idle, *(p for p, _ in self._busy.values())], self._memory)
        return ended

    def abandon(self) -> None:
        while self._busy:
            self._busy.popitem()[1][0].stop()
        self._ended = SimpleQueue()

    def close(self) -> None:
        self.abandon()
        while self._idle:
            self._idle.pop().stop()
