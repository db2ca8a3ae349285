"""Worker processes on this machine.

Each has an executor of its own: when a process of a shared pool dies, the pool loses every task.
"""

import ctypes
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import psutil
from loky import ProcessPoolExecutor
from loky.process_executor import BrokenProcessPool

from benchzoo.engine.resources import default_jobs, usable_memory
from benchzoo.engine.workers import Batch, Lost, Workers

if TYPE_CHECKING:
    from benchzoo.engine.jobs import Result

MEMORY_SHARE = 0.8
SECONDS_BETWEEN_MEMORY_CHECKS = 0.1
_PR_SET_PDEATHSIG = 1
_ENVIRONMENT = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "BLIS")},
    "VECLIB_MAXIMUM_THREADS": "1",
    # loky would take the fold cache for a leak and restart the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",
    # glibc otherwise returns every large temporary array to the system, and faults it in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}


def _begin(parent: int) -> None:
    """In the worker: leave Ctrl-C and the terminal to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    silence = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(silence, stream)
    if sys.platform == "linux":
        # Unlike the thread below, this also ends a fit that holds the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()


def _follow(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)


def _warm_up() -> None:
    from benchzoo.engine.worker import get_ready

    get_ready()


def _run_batch(*arguments: Any) -> Any:
    """Keeps the worker's heavy imports out of the coordinator."""
    from benchzoo.engine.worker import run_batch

    return run_batch(*arguments)


class _Worker:
    def __init__(self) -> None:
        self.executor = ProcessPoolExecutor(
            1, initializer=_begin, initargs=(os.getpid(),), env=_ENVIRONMENT
        )
        self._pid: Future = self.executor.submit(os.getpid)
        self.executor.submit(_warm_up)
        self.contexts: set[str] = set()
        self.killed_for_memory = False

    def process(self) -> psutil.Process:
        if not self._pid.done() or self._pid.exception():
            raise psutil.NoSuchProcess(0)
        return psutil.Process(self._pid.result())

    def resident_bytes(self) -> int:
        with suppress(psutil.Error):
            return self.process().memory_info().rss
        return 0

    def stop(self) -> None:
        self.executor.shutdown(kill_workers=True)


class LocalWorkers(Workers):
    """Pass one as `scheduler=` to reuse its processes over several calls of `compare`."""

    def __init__(self, jobs: int | None = None, memory: float | None = None) -> None:
        self._count = jobs or default_jobs()
        self._memory = memory or MEMORY_SHARE * usable_memory()
        self._idle = [_Worker() for _ in range(self._count)]
        self._busy: dict[Future, tuple[_Worker, Batch]] = {}
        self._checked = 0.0

    @property
    def count(self) -> int:
        return self._count

    @property
    def idle(self) -> int:
        return self._count - len(self._busy)

    @property
    def memory(self) -> float:
        return self._memory / self._count

    def submit(self, batch: Batch, live_ids: Collection[str]) -> None:
        worker, context = self._idle.pop() if self._idle else _Worker(), batch.context
        payload = None if context.id in worker.contexts else context.payload
        worker.contexts = worker.contexts.intersection(live_ids) | {context.id}
        try:
            future = worker.executor.submit(
                _run_batch, context.id, payload, worker.contexts, batch.jobs, batch.limits
            )
        except BrokenProcessPool as error:
            future = Future()
            future.set_exception(error)
        self._busy[future] = worker, batch

    def collect(self, seconds: float) -> list[tuple[Batch, "list[Result] | Lost"]]:
        done, _ = wait(self._busy, min(seconds, SECONDS_BETWEEN_MEMORY_CHECKS), FIRST_COMPLETED)
        ended: list[tuple[Batch, list[Result] | Lost]] = []
        for future in done:
            worker, batch = self._busy.pop(future)
            if isinstance(error := future.exception(), BrokenProcessPool):
                worker.stop()
                ended.append((batch, _cause(str(error), worker, batch)))
            else:
                self._idle.append(worker)
                ended.append((batch, future.result()))
        self._guard_memory()
        return ended

    def _guard_memory(self) -> None:
        """Kill the largest worker before the system runs out and picks a victim itself."""
        if time.monotonic() - self._checked < SECONDS_BETWEEN_MEMORY_CHECKS or not self._busy:
            return
        self._checked = time.monotonic()
        sizes = {worker: worker.resident_bytes() for worker, _ in self._busy.values()}
        largest, system = max(sizes, key=sizes.__getitem__), psutil.virtual_memory()
        is_starving = system.available < min(system.total / 20, sizes[largest] / 4)
        if sum(sizes.values()) > self._memory or is_starving:
            largest.killed_for_memory = True
            with suppress(psutil.Error):
                largest.process().kill()

    def abandon(self) -> None:
        while self._busy:
            self._busy.popitem()[1][0].stop()

    def close(self) -> None:
        self.abandon()
        while self._idle:
            self._idle.pop().stop()


def _cause(message: str, worker: _Worker, batch: Batch) -> Lost:
    if worker.killed_for_memory:
        return Lost("ran out of memory")
    if found := re.search(r"\{(SIG\w+)\(", message):
        hint = ", as when the system runs out of memory" if found[1] == "SIGKILL" else ""
        return Lost(f"crashed its worker ({found[1]}{hint})")
    return Lost("crashed its worker", timed_out=batch.has_overrun)
