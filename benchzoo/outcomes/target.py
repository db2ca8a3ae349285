"""What was observed in each row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.metrics.censoring import life_table
from benchzoo_models.estimators.case_weights import weights_of


@dataclass(frozen=True)
class Target:
    values: Array
    """As its Outcome encodes them."""
    weights: Array | None = None
    """Case weights, which are never a bootstrap's counts. None where all rows count alike."""
    exposure: Array | None = None
    """Over which each count was made, in its Outcome's `unit`."""
    events: Any = None
    """Where the values are times: True for an event's, and False for a censored one."""
    censoring: Any = None
    """The curve by which scores are weighted for censoring. It stays as rows are taken."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Any) -> "Target":
        parts = (weights_of(rows, own) for own in (self.weights, self.exposure, self.events))
        weights, exposure, events = parts
        return Target(self.values[rows], weights, exposure, events, self.censoring)

    def censored_as(self, rows: Any = slice(None)) -> "Target":
        """With the censoring that these of its rows show."""
        if self.events is None:
            return self
        table = life_table(self.values[rows], self.events[rows], weights_of(rows, self.weights))
        return replace(self, censoring=table.censoring())

    @property
    def row_weights(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights

    def mean(self, values: Array) -> Array:
        """Over the rows, which are the first axis."""
        return np.average(values, axis=0, weights=self.weights)

    def constant(self, prediction: Array) -> Array:
        """One prediction for every row, at each row's exposure."""
        return exposed(np.broadcast_to(prediction, (len(self), len(prediction))), self.exposure)

    def levelled(self, predictions: Array) -> Array:
        """A baseline's mean prediction in place of each fold's, which would pass for a ranking."""
        scale = 1 if self.exposure is None else self.exposure.mean()
        return self.constant(predictions.mean(axis=0) / scale)


def exposed(predictions: Array, exposure: Array | None) -> Array:
    """From … × rows × outputs for one unit of exposure to those for each row's."""
    return predictions if exposure is None else predictions * exposure[:, None]
