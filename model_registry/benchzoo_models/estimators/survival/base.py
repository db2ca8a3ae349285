"""The protocol of survival estimators, written once.

`y` holds records of (event, time), as scikit-survival's does. A subclass writes `_fit_times`,
`_survival` and `_risk`. They get writable, C-ordered float64 arrays, and positive weights.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from benchzoo_models.estimators.base import Array, _Estimator, counted_rows


class FollowUp(NamedTuple):
    time: Array
    """0 or more."""
    event: Array
    """True where the time is an event's, and False where the row was censored then."""
    weights: Array


def survival_target(time: ArrayLike, event: ArrayLike) -> Array:
    """The `y` of a survival estimator."""
    return np.rec.fromarrays([event, time], dtype=[("event", bool), ("time", float)])


def follow_up(y: Array, weights: Array | None = None) -> FollowUp:
    names: Any = getattr(getattr(y, "dtype", None), "names", None) or []
    if len(names) != 2:
        raise ValueError("y must hold records of event and time; make it with survival_target()")
    event, time = y[names[0]].astype(bool), y[names[1]].astype(float)
    if not (np.isfinite(time) & (time >= 0)).all():
        raise ValueError("times must be finite, and 0 or more")
    if not event.any():
        raise ValueError("y has no event")
    return FollowUp(time, event, np.ones(len(y)) if weights is None else np.array(weights, float))


class SurvivalModel(_Estimator):
    def fit(self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        rows, weights = self._validated(X), None
        if len(rows) != len(y):
            raise ValueError(f"X has {len(rows)} rows and y has {len(y)}")
        if sample_weight is not None:
            kept, weights = counted_rows(sample_weight, rows)
            rows, y = rows[kept], y[kept]
        self._fit_times(np.require(rows, requirements=["C", "W"]), follow_up(y, weights))
        return self

    def predict_survival(self, X: ArrayLike, times: ArrayLike) -> Array:
        """Rows × times: the probability of having had no event by each of the rising times."""
        return self._survival(self._new_rows(X), np.array(times, float, ndmin=1))

    def predict(self, X: ArrayLike) -> Array:
        """A score that is higher where the event is expected sooner."""
        return self._risk(self._new_rows(X))

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        raise NotImplementedError

    def _survival(self, X: Array, times: Array) -> Array:
        raise NotImplementedError

    def _risk(self, X: Array) -> Array:
        raise NotImplementedError
