"""What the scheduler asks of a set of workers, local or on a cluster."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from benchzoo.engine.jobs import Job, Result
    from benchzoo.engine.problem import Context


@dataclass(eq=False)
class Batch:
    context: "Context"
    jobs: list["Job"]
    limits: list[float]
    """Seconds that each job may take. The worker ends itself past that."""
    sent: float = field(default_factory=time.monotonic)

    @property
    def has_overrun(self) -> bool:
        return time.monotonic() - self.sent >= min(self.limits)


@dataclass(frozen=True)
class Lost:
    """The worker died during a batch."""

    reason: str
    timed_out: bool = False


class Workers(ABC):
    @property
    @abstractmethod
    def count(self) -> int:
        """How many batches can run at once."""

    @property
    @abstractmethod
    def idle(self) -> int:
        """How many more batches it takes now."""

    @property
    @abstractmethod
    def memory(self) -> float:
        """Bytes that one fit may use."""

    @abstractmethod
    def submit(self, batch: Batch, live_ids: Collection[str]) -> None:
        """Start a batch. Workers may forget every context that is not in `live_ids`."""

    @abstractmethod
    def collect(self, seconds: float) -> list[tuple[Batch, "list[Result] | Lost"]]:
        """The batches that have ended, waiting up to `seconds` for the first."""

    @abstractmethod
    def abandon(self) -> None:
        """Forget the batches still running. The workers stay usable."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
