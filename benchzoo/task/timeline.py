"""Where each row of a Task stands in time."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array

SEASONAL, PHASE, SPREAD = "(seasonal value)", "(phase)", "(spread)"
"""Columns that carry a Timeline's parts beside the predictors, where rows travel as a frame."""


@dataclass(frozen=True)
class Timeline:
    times: Array
    """The moment from which the row is predicted."""
    label_times: Array
    """The moment at which its label is known."""
    series: Array
    recent: Array
    """The latest value of the target among the row's predictors, or NaN."""
    is_date: bool
    seasonal: Array | None = None
    """The latest known value at the label's phase of the cycle, or NaN. None without a cycle."""
    phases: Array | None = None
    steps: Array | None = None
    """With --horizon, how far ahead the label lies."""
    spread: Array | None = None
    """With --horizon, the standard error of the smoothed forecast."""
    progress: Array | None = None
    """On each series' own clock: rows × (origin, label), as shares of the series."""
    past: tuple[str, ...] = ()
    """The predictors that are in the target's units, the best guess of it first."""
    chains: tuple[tuple[str, ...], ...] = ()
    """The predictors that hold one quantity at different times, the latest first."""

    def take(self, rows: Array) -> "Timeline":
        own = ((part.name, getattr(self, part.name)) for part in fields(self))
        taken: dict[str, Any] = {n: v[rows] for n, v in own if isinstance(v, np.ndarray)}
        return replace(self, **taken)

    @property
    def moments(self) -> Array:
        """What the rows are sorted and split by."""
        return self.times if self.progress is None else self.progress[:, 0]

    @property
    def label_moments(self) -> Array:
        return self.label_times if self.progress is None else self.progress[:, 1]

    def shown(self, times: Array) -> Array:
        """The reverse of `clock`."""
        return times.view("datetime64[us]") if self.is_date else times

    @property
    def carried(self) -> dict[str, Array]:
        parts = {SEASONAL: self.seasonal, PHASE: self.phases, SPREAD: self.spread}
        return {name: own for name, own in parts.items() if own is not None}


def first_known(*choices: Array) -> Array:
    known = choices[0]
    for choice in choices[1:]:
        known = np.where(np.isnan(known), choice, known)
    return known
