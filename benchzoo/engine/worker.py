"""The worker's side of a batch. It is the same on a local process and on Dask."""

import faulthandler
import os
import pickle
import threading
import time
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from numba.core import event
from sklearn import config_context
from threadpoolctl import threadpool_limits

from benchzoo.engine.bench import Bench
from benchzoo.engine.jobs import Done, Failure, Job, Result
from benchzoo_models.estimators import memo

SHARED_WORK_BYTES = 400_000_000
SECONDS_TO_IMPORT = 600

_benches: dict[str, Bench] = {}
_one_at_a_time = threading.Lock()


class Watchdog(event.Listener):
    """Ends this process when a fit overruns, even one that holds the GIL.

    Numba's compiling, which happens once per installation, is not counted as fitting.
    """

    def __init__(self) -> None:
        self._sink = os.open(os.devnull, os.O_WRONLY)
        self._left: float | None = None
        self._since, self._depth = 0.0, 0
        self.compile_seconds = 0.0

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
        faulthandler.dump_traceback_later(max(seconds, 1e-3), exit=True, file=self._sink)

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


@cache
def get_ready() -> Watchdog:
    threadpool_limits(1)
    memo.keep(SHARED_WORK_BYTES)
    watchdog = Watchdog()
    event.register("numba:compiler_lock", watchdog)
    return watchdog


def run_batch(
    context_id: str,
    payload: bytes | None,
    live_ids: Collection[str],
    jobs: Sequence[Job],
    limits: Sequence[float],
) -> list[Result]:
    """`payload` is read only if this process has not seen the context yet."""
    with (
        _one_at_a_time,
        warnings.catch_warnings(action="ignore"),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        watchdog = get_ready()
        for finished in _benches.keys() - {context_id, *live_ids}:
            del _benches[finished]
        if context_id not in _benches:
            assert payload is not None
            _benches[context_id] = Bench(context_id, pickle.loads(payload))
        bench = _benches[context_id]
        return [_run(bench, job, limit, watchdog) for job, limit in zip(jobs, limits, strict=True)]


def _run(bench: Bench, job: Job, limit: float, watchdog: Watchdog) -> Result:
    try:
        if not bench.has_loaded(job.model):
            with watchdog.allowing(SECONDS_TO_IMPORT):
                if reason := bench.load(job.model):
                    return Failure("skipped", reason)
        start = time.process_time() - watchdog.compile_seconds
        with watchdog.allowing(limit):
            value = job.run(bench)
        return Done(value, time.process_time() - watchdog.compile_seconds - start)
    except MemoryError:
        return Failure("failed", "ran out of memory")
    # A model that calls sys.exit() is a failed model too.
    except (Exception, SystemExit) as error:
        message = " ".join(str(error).split())[:300]
        return Failure("failed", f"raised {type(error).__name__}: {message}".removesuffix(": "))
