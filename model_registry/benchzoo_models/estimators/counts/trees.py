"""Trees for the Poisson deviance. Counts over an exposure come as rates, weighted by it."""

from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array, Regressor, Weighted
from benchzoo_models.estimators.counts.base import Counts, OfCounts
from benchzoo_models.estimators.trees.ensemble import pack
from benchzoo_models.estimators.trees.forests import Forest
from benchzoo_models.estimators.trees.gbm import Gbm
from benchzoo_models.estimators.trees.growth import POISSON
from benchzoo_models.estimators.trees.staged import Staged


class StagedRates(OfCounts, Staged, Weighted, Regressor):
    """The method sees rates whose mean, `mean_`, is positive and at most 1.

    So a leaf's curvature counts its events where they are rare, and otherwise its rows.
    """

    def _scaled(self, y: Array, weights: Array | None) -> Array:
        counts = Counts.of(y, weights)
        self.limits_, self.scale_ = counts.limits(), max(counts.rate, 1.0)
        self.mean_ = counts.rate / self.scale_
        return counts.y / self.scale_ if counts.y.any() else np.full(len(y), self.mean_)

    def _rates(self, outputs: Array) -> Array:
        return np.clip(self.scale_ * outputs[..., 0], *self.limits_)

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._check_limits()
        self._grow(X, self._scaled(y, weights), weights)

    def _predict(self, X: Array) -> Array:
        return self._rates(self._outputs(X))

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[Any],
        sample_weight: Array | None = None,
    ) -> Array:
        """Rates for `X_new` at each value of the path, listed simplest first."""
        fitted = copy(self)
        rates = fitted._scaled(y, sample_weight)
        return fitted._rates(fitted._path(X, rates, X_new, values, sample_weight))


def from_logs(scores: Array) -> Array:
    return np.exp(np.minimum(scores, 100), dtype=np.float64)


class PoissonForestRegressor(Forest, StagedRates):
    """`RandomForestRegressor` whose splits lower the Poisson deviance (Henckaerts et al. 2021).

    Leaves without events would predict a rate of zero, so the mean rate has one tree's vote.
    """

    _method: ClassVar[int] = POISSON

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        return (self.trees_.totals(X, values) + self.mean_) / (self.n_trees_ + 1)


class PoissonGbmRegressor(Gbm, StagedRates):
    """`GbmRegressor` for the log of a Poisson rate, with the limits of `PoissonRegressor`.

    A leaf's step is `2 (observed − expected) / (observed + expected)`. That is near the exact
    `log(observed / expected)` and, unlike it or Newton's step, is bounded.
    """

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        observed = y[:, None]

        def derivatives(scores: Array) -> tuple[Array, Array]:
            expected = from_logs(scores)
            return observed - expected, (observed + expected) / 2

        self.start_ = np.log([self.mean_])
        self.trees_ = pack(self._boost(X, self.start_, derivatives, weights))

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        return from_logs(self.start_ + self.trees_.running_totals(X, values))
