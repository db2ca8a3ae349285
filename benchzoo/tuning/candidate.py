"""One setting of a model's parameters, with every value of its path."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.fitting.jobs import Done, Failure
from benchzoo_models.model import Params


@dataclass(frozen=True)
class OutOfFold:
    params: Params
    values: list[Any]
    """Of its path, those that were scored throughout."""
    predictions: Array
    """Values × rows × outputs."""


@dataclass(eq=False)
class Candidate:
    params: Params
    values: list[Any]
    is_from_portfolio: bool = False
    is_racing: bool = False
    failure: Failure | None = None
    trial_loss: float | None = None
    """Its mean loss on the resamples that all of the model's candidates run."""
    seconds: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.open = np.arange(len(self.values))
        """Indices of the values that are still scored."""
        self.sampled: Array = np.empty((0, len(self.values)))
        """Its losses on its latest subsample: draws × values."""
        self._rounds: list[tuple[Array, dict[str, Any]]] = []
        self._scores: list[Array] = []

    @property
    def done(self) -> int:
        return len(self._scores)

    @property
    def open_values(self) -> list[Any]:
        return [self.values[index] for index in self.open]

    def add(self, results: list[Done]) -> None:
        """The next resamples, in order, each run for the open values."""
        for result in results:
            row = np.full(len(self.values), np.inf)
            row[self.open] = result.value["scores"]
            self._scores.append(row)
            self._rounds.append((self.open, result.value))
            self.seconds.append(result.value["fold_seconds"] + result.value["fit_seconds"])
        self.open = np.intersect1d(self.open, self.scored_throughout(self.done))
        if not len(self.open):
            self.fail(Failure("failed", "it predicted NaN or infinity"))

    def fail(self, failure: Failure) -> None:
        self.failure, self.is_racing = failure, False

    def scores(self, n: int) -> Array:
        """The first n resamples × values: infinite where not scored, NaN where undefined."""
        return np.array(self._scores[:n]).reshape(-1, len(self.values))

    def scored_throughout(self, n: int) -> Array:
        return np.flatnonzero(~np.isinf(self.scores(n)).any(axis=0))

    def predictions(self, values: Array, n: int) -> Array:
        """Values × the assessment rows of the first n resamples, end to end."""
        parts = [r["predictions"][np.searchsorted(asked, values)] for asked, r in self._rounds[:n]]
        return np.concatenate(parts, axis=1)

    def out_of_fold(self, n: int) -> OutOfFold:
        scored = self.scored_throughout(n)
        return OutOfFold(self.params, [self.values[i] for i in scored], self.predictions(scored, n))
