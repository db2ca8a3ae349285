"""Curves of censored times, and the weights that let the rows still followed stand for the rest.

A row that is censored at a time is taken to have outlived the events at that time.
"""

from typing import NamedTuple, Protocol

import numpy as np

from benchzoo.common.arrays import Array


class Censored(Protocol):
    @property
    def values(self) -> Array: ...
    @property
    def weights(self) -> Array | None: ...
    @property
    def events(self) -> Array: ...
    @property
    def censoring(self) -> Array: ...


class LifeTable(NamedTuple):
    """By distinct time, along the last axis."""

    times: Array
    at_risk: Array
    events: Array
    censored: Array

    @property
    def hazards(self) -> Array:
        return self.events / np.maximum(self.at_risk, 1e-300)

    def survival(self, times: Array) -> Array:
        """Kaplan and Meier's."""
        steps = np.cumulative_prod(1 - self.hazards, axis=-1, include_initial=True)
        return steps[..., np.searchsorted(self.times, times, "right")]

    def censoring(self) -> Array:
        """The times of censoring, above the chance of being followed beyond each."""
        own = self.censored > 0
        left = np.r_[self.at_risk[1:], 0][own]
        return np.array([self.times[own], np.cumprod(left / (left + self.censored[own]))])


def life_table(times: Array, events: Array, weights: Array | None) -> LifeTable:
    """`weights` may be … × rows."""
    order = np.argsort(times, kind="stable")
    distinct, starts = np.unique(times[order], return_index=True)
    own = np.ones(len(times)) if weights is None else weights[..., order]
    ended, censored = (
        np.add.reduceat(own * mask, starts, axis=-1) for mask in (events[order], ~events[order])
    )
    at_risk = np.cumsum((ended + censored)[..., ::-1], axis=-1)[..., ::-1]
    return LifeTable(distinct, at_risk, ended, censored)


def inverse_followed(censoring: Array, times: Array) -> Array:
    """1 ÷ the chance of not being censored before each time; 0 where no one is followed so long."""
    chances = np.r_[1.0, censoring[1]][np.searchsorted(censoring[0], times)]
    return np.divide(1, chances, out=np.zeros(chances.shape), where=chances > 0)


def status_at(y: Censored, times: Array) -> tuple[Array, Array]:
    """Rows × times: whether the event had happened, and the inverse probability weight of that."""
    ends, at_times = y.values[:, None], inverse_followed(y.censoring, times)
    happened = y.events[:, None] & (ends <= times)
    own = inverse_followed(y.censoring, ends)
    return happened, np.where(happened, own * (at_times > 0), (ends >= times) * at_times)
