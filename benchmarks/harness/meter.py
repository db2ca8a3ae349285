"""CPU time, wall time and peak memory of a whole process tree."""

import ctypes
import resource
import threading
import time
from contextlib import suppress
from typing import Self

import psutil

SECONDS_BETWEEN_SAMPLES = 0.1
_PR_SET_CHILD_SUBREAPER = 36


def _tree_seconds() -> float:
    """The kernel adds a child's time to its parent's when it is reaped, however it ended."""
    reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = time.process_time() + reaped.ru_utime + reaped.ru_stime
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            own = child.cpu_times()
            seconds += own.user + own.system + own.children_user + own.children_system
    return seconds


class Meter:
    """Times this process and all of its descendants over a `with` block.

    Memory is the largest sum of resident sets, without this process's own if it only `waits` for
    a command. It is sampled, so a very short peak can escape, and shared libraries count once for
    each process.
    """

    def __init__(self, waits: bool = False) -> None:
        self._own = [] if waits else [psutil.Process()]
        self._ended = threading.Event()
        self._sampler = threading.Thread(target=self._sample_until_ended)
        self._peak, self._sampling_seconds = 0, 0.0
        self.usage: dict[str, float] = {}

    def __enter__(self) -> Self:
        # Orphans then stay in the tree, and their time with them.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._cpu, self._wall = _tree_seconds(), time.monotonic()
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        wall = time.monotonic() - self._wall
        self._ended.set()
        self._sampler.join()
        cpu = _tree_seconds() - self._cpu - self._sampling_seconds
        self.usage = {"cpu": cpu, "wall": wall, "megabytes": self._peak / 1e6}

    def _sample_until_ended(self) -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                tree = self._own + psutil.Process().children(recursive=True)
                self._peak = max(self._peak, sum(p.memory_info().rss for p in tree))
            if self._ended.wait(SECONDS_BETWEEN_SAMPLES):
                break
        self._sampling_seconds = time.thread_time()
