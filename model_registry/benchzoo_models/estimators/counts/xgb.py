"""XGBoost's Poisson objective."""

from collections.abc import Sequence
from typing import Any

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.counts.trees import StagedRates, from_logs
from benchzoo_models.estimators.trees.xgb import XGBoost


class PoissonXGBoostRegressor(XGBoost, StagedRates):
    """`XGBoostRegressor` for the log of a Poisson rate, with the limits of `PoissonRegressor`.

    Counts whose mean is over 1 are divided by it. As is the library's default, it doubles the
    curvature and holds a leaf's step within ±0.7.
    """

    def _settings(self) -> dict[str, Any]:
        poisson = {"objective": "count:poisson", "base_score": self.mean_, "max_delta_step": 0.7}
        return super()._settings() | poisson

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        return from_logs(self._margins(X, values))
