"""How far a spline follows its trend beyond the training rows."""

from typing import NamedTuple, Self

import numpy as np

from benchzoo_models.estimators.base import Array

_MARGIN = 0.1


class Reach(NamedTuple):
    """Each column's training range, widened by a tenth at both ends.

    A spline's last slope rests on a few rows. Followed without limit, it turns one wild input
    into a prediction that outweighs the errors of all other rows.
    """

    low: Array
    high: Array

    @classmethod
    def of(cls, X: Array) -> Self:
        low, high = X.min(axis=0), X.max(axis=0)
        return cls(low - _MARGIN * (high - low), high + _MARGIN * (high - low))

    def hold(self, X: Array) -> Array:
        return np.minimum(np.maximum(X, self.low), self.high)
