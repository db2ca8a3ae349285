"""What the models of counts share: exposure, and the limits of a predicted rate."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_array

from benchzoo_models.estimators.base import Array, Regressor
from benchzoo_models.estimators.solvers.maximum_likelihood import all_weights

_CEILING, _FLOOR = 3.0, 1e-4


class Counts(NamedTuple):
    y: Array
    weights: Array
    exposure: Array

    @classmethod
    def of(cls, y: Array, weights: Any = None, exposure: ArrayLike | None = None) -> Self:
        y = np.asarray(y, dtype=np.float64)
        if y.min() < 0:
            raise ValueError(f"counts cannot be negative; y goes down to {y.min()}")
        times = np.ones(len(y)) if exposure is None else exposure
        times = check_array(times, dtype=np.float64, ensure_2d=False, input_name="exposure")
        if times.shape != y.shape or times.min() <= 0:
            raise ValueError("exposure needs one positive number for each row")
        return cls(y, all_weights(y, weights), times)

    def rows(self, chosen: Array | slice) -> Self:
        return type(self)(*(part[chosen] for part in self))

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    @property
    def mean(self) -> float:
        return float(self.weights @ self.y) / self.total

    @property
    def rate(self) -> float:
        """Without any event, half of one is supposed, as Jeffreys's prior does."""
        return float((self.weights @ self.y or 0.5) / (self.weights @ self.exposure))

    def limits(self) -> tuple[float, float]:
        """The lowest and highest rate to predict.

        A log link turns one wild input into a prediction that outweighs the errors of all other
        rows, and a group without events into a rate of zero, whose deviance can be infinite.
        """
        if not self.y.any():
            return self.rate, self.rate
        rates = self.y / self.exposure
        return _FLOOR * min(self.rate, float(rates[rates > 0].min())), _CEILING * float(rates.max())


def held_rates(log_rates: Array, limits: tuple[float, float]) -> Array:
    return np.exp(np.clip(log_rates, *np.log(limits)))


class OfCounts:
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.target_tags.positive_only = True
        return tags


class CountRegressor(OfCounts, Regressor):
    """A subclass writes `_fit_counts`, which gets rows of positive weight, and `_log_rates`."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Fit counts that were observed over `exposure`. Predictions are for an exposure of 1."""
        rows, target = self._validated(X, y)
        counts = Counts.of(target, sample_weight, exposure)
        if not (kept := counts.weights > 0).all():
            rows, counts = rows[kept], counts.rows(kept)
        self.limits_ = counts.limits()
        self._fit_counts(np.require(rows, requirements=["C", "W"]), counts)
        return self

    def _fit_counts(self, X: Array, counts: Counts) -> None:
        raise NotImplementedError

    def _log_rates(self, X: Array) -> Array:
        raise NotImplementedError

    def _predict(self, X: Array) -> Array:
        return held_rates(self._log_rates(X), self.limits_)
