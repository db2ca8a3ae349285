"""Inside a worker process. It is the same under a local coordinator and under a Dask worker."""

import faulthandler
import gc
import os
import pickle
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import Any, BinaryIO

from numba.core import event
from sklearn import set_config

from benchzoo.common.limits import is_out_of_memory, limit_clause, limit_hint
from benchzoo.execution.process import NEXT_JOB, READY, RESULTS
from benchzoo.fitting.fitter import Fitter
from benchzoo.fitting.jobs import Done, Failure, Job, JobResult
from benchzoo_models.estimators import memo

SHARED_WORK_BYTES = 400_000_000
SECONDS_TO_IMPORT = 600


class Watchdog(event.Listener):
    """Ends this process when a fit overruns, even one that holds the GIL.

    Numba's compiling, which happens once per installation, is not counted as fitting.
    """

    def __init__(self, sink: BinaryIO) -> None:
        self._sink = sink
        self._left: float | None = None
        self._since, self._depth = 0.0, 0
        self.compile_seconds = 0.0

    def clock(self) -> float:
        """CPU seconds, without the compiling."""
        return time.process_time() - self.compile_seconds

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        self._arm(seconds)
        try:
            yield
        finally:
            self._left = None
            faulthandler.cancel_dump_traceback_later()

    def _arm(self, seconds: float) -> None:
        self._left, self._since = seconds, time.monotonic()
        faulthandler.dump_traceback_later(min(max(seconds, 1e-3), 1e6), exit=True, file=self._sink)

    def on_start(self, _: Any) -> None:
        self._depth += 1
        if self._depth == 1 and self._left is not None:
            self.compile_seconds -= time.process_time()
            self._left -= time.monotonic() - self._since
            faulthandler.cancel_dump_traceback_later()

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0 and self._left is not None:
            self.compile_seconds += time.process_time()
            self._arm(self._left)


def serve(memory: int) -> None:
    """Answer batches until the parent hangs up."""
    requests, replies = _take_pipes()
    warnings.simplefilter("ignore")
    set_config(assume_finite=True, skip_parameter_validation=True)
    memo.keep(min(SHARED_WORK_BYTES, memory // 4))
    watchdog = Watchdog(replies)
    event.register("numba:compiler_lock", watchdog)
    _send(replies, b" %d " % os.getpid() + READY)
    payloads: dict[str, bytes] = {}
    fitters: dict[str, Fitter] = {}
    while requests.peek(1):
        request, payload = pickle.load(requests)
        own = request.context_id
        for finished in (fitters.keys() | payloads.keys()) - {own, *request.live_ids}:
            fitters.pop(finished, None)
            payloads.pop(finished, None)
        if payload is not None:
            payloads[own] = payload
        results = []
        for job, limit in zip(request.jobs, request.limits, strict=True):
            _send(replies, NEXT_JOB)
            try:
                if own not in fitters:
                    fitters[own] = Fitter(*pickle.loads(payloads[own]))
                    fitters[own].clock = watchdog.clock
                    del payloads[own]
                results.append(_run(fitters[own], pickle.loads(job), limit, watchdog))
            # A model that calls sys.exit() is a failed model too.
            except BaseException as error:
                results.append(_failure(error))
        # Pickled twice, so that a Dask worker can pass the results on unread.
        _send(replies, RESULTS + pickle.dumps(pickle.dumps(results, pickle.HIGHEST_PROTOCOL)))


def _take_pipes() -> tuple[BufferedReader, BinaryIO]:
    """Move them off the standard streams, where a model could read or print."""
    pipes = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if sys.platform != "win32":
        # A model's forked child would hold the pipe open, and so hide this process's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, pipes[1]))
    return os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")


def _send(replies: BinaryIO, message: bytes) -> None:
    replies.write(message)
    replies.flush()


def _run(fitter: Fitter, job: Job, limit: float, watchdog: Watchdog) -> JobResult:
    if job.model not in fitter.workflows:
        with watchdog.allowing(SECONDS_TO_IMPORT), _importing():
            if reason := fitter.load(job.model):
                return Failure("skipped", reason + limit_hint() * ("No module" not in reason))
    with watchdog.allowing(limit):
        start = watchdog.clock()
        value = job.run(fitter)
        return Done(value, watchdog.clock() - start)


@contextmanager
def _importing() -> Iterator[None]:
    """Keeps the collector from traversing new modules, now and during later fits."""
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        gc.enable()


def _failure(error: BaseException) -> Failure:
    message = ""
    with suppress(Exception):
        if is_out_of_memory(error):
            return Failure("failed", f"ran out of memory{limit_clause()}")
        message = " ".join(str(error).split())[:300]
    return Failure("failed", f"raised {type(error).__name__}: {message}".removesuffix(": "))
