"""One process that fits, as seen from the process that owns it.

It is a plain subprocess, not a pool's: Dask's workers are daemons, which may start no pool; the
user's main module is never imported again; and its death says exactly which job was running.
"""

import ctypes
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO, cast

import psutil

from benchzoo.common import limits
from benchzoo.errors import InputError
from benchzoo.execution.workers import Lost, Request

READY, NEXT_JOB, RESULTS = b"benchzoo worker ready\n", b".", b"="
"""What a worker writes: its pid and the first, then for each batch a mark per job and results."""
SECONDS_BETWEEN_MEMORY_CHECKS = 0.1
_TIMEOUT = b"T"  # faulthandler's message starts with "Timeout".
_PR_SET_PDEATHSIG = 1
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "BLIS", "NUMEXPR", "RAYON")
_ENVIRONMENT = {
    **{f"{name}_NUM_THREADS": "1" for name in _THREAD_POOLS},
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
    # A model that iterates over a set then does so alike in every worker.
    "PYTHONHASHSEED": "0",
    # glibc otherwise returns every large temporary array to the system, and faults it in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}


class FitProcess:
    """It runs one batch at a time, and may use about `memory` bytes."""

    def __init__(self, memory: float) -> None:
        # Linux kills the worker when the thread that started it ends, so this one starts it.
        self._thread = ThreadPoolExecutor(1, "benchzoo")
        self._process = self._thread.submit(
            subprocess.Popen,
            [sys.executable, "-P", "-m", __name__, str(os.getpid()), str(int(memory))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            process_group=0,
        ).result()
        self._meter = psutil.Process(self._process.pid)
        self._requests = cast(BinaryIO, self._process.stdin)
        self._replies = cast(BinaryIO, self._process.stdout)
        self._contexts: set[str] = set()
        self._is_ready = self._is_too_large = False

    @classmethod
    def living(cls, idle: list["FitProcess"], memory: float) -> "FitProcess":
        """One taken out of `idle`, or a new one if all of those have died."""
        while idle:
            process = idle.pop()
            if not process._is_too_large and process._process.poll() is None:
                return process
            process.stop()
        return cls(memory)

    def submit(self, request: Request, payload: bytes) -> "Future[bytes | Lost]":
        """Gives the pickled results. The payload is sent only if the process lacks it."""
        is_known = request.context_id in self._contexts
        self._contexts = self._contexts.intersection(request.live_ids) | {request.context_id}
        return self._thread.submit(self._exchange, request, None if is_known else payload)

    def _exchange(self, request: Request, payload: bytes | None) -> bytes | Lost:
        started, mark = 0, b""
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            self._await_start()
            pickle.dump((request, payload), self._requests)
            self._requests.flush()
            while (mark := self._replies.read(1)) == NEXT_JOB:
                started += 1
            if mark == RESULTS:
                return pickle.load(self._replies)
        self._kill()
        status, job = self._process.wait(), max(0, started - 1)
        if mark == _TIMEOUT:
            return Lost("timed out", job, timed_out=True)
        if self._is_too_large:
            return Lost("ran out of memory", job)
        reason = f"crashed its worker ({_cause(status)}){limits.limit_hint()}"
        return Lost(reason, job if started else None)

    def _await_start(self) -> None:
        said = ""
        while not self._is_ready:
            line = self._replies.readline()
            if not line and self._process.wait() > 0:
                if said.startswith("MemoryError") or limits.is_out_of_memory(said):
                    said = f"out of memory{limits.limit_clause()}"
                raise InputError(f"a worker process cannot start: {said}")
            if not line:
                raise EOFError
            self._is_ready, said = line.endswith(READY), line.decode(errors="replace").strip()
            if self._is_ready:
                # In a Windows venv, sys.executable is a launcher, and the worker is its child.
                with suppress(psutil.NoSuchProcess):
                    self._meter = psutil.Process(int(line.removesuffix(READY).split()[-1]))

    def resident_bytes(self) -> int:
        with suppress(psutil.Error):
            return self._meter.memory_info().rss
        return 0

    def kill_for_memory(self) -> None:
        self._is_too_large = True
        self._kill()

    def _kill(self) -> None:
        """With any launcher, and whatever a model started."""
        if self._process.returncode is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    _kill_descendants(self._process.pid)
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)

    def stop(self) -> None:
        self._kill()
        self._thread.shutdown()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):
            self._requests.close()


def guard_memory(processes: Collection[FitProcess], limit: float) -> None:
    """Kill the largest process before the system runs out and picks a victim itself."""
    sizes = {process: process.resident_bytes() for process in processes}
    largest, system = max(sizes, key=sizes.__getitem__), psutil.virtual_memory()
    is_starving = system.available < min(system.total / 20, sizes[largest] / 4)
    if sum(sizes.values()) > limit or is_starving:
        largest.kill_for_memory()


def _kill_descendants(pid: int) -> None:
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def _cause(status: int) -> str:
    name = next((s.name for s in signal.Signals if s == -status), f"exit status {status}")
    return name + (", as when the system runs out of memory" if name == "SIGKILL" else "")


def _main(parent: int, memory: int) -> None:
    """In the worker: leave Ctrl-C and the terminal to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        # Unlike the thread below, this also ends a fit that holds the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    limits.reserve_sparingly()
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    gc.disable()  # Imports make much to traverse and nothing to collect.
    limits.reserve_blas_buffers()
    from benchzoo.execution.worker import serve

    gc.freeze()
    gc.enable()
    serve(memory)


def _follow(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    os._exit(1)


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
