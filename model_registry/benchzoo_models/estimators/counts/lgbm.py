"""LightGBM's Poisson objective."""

from typing import Any

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.counts.trees import StagedRates, from_logs
from benchzoo_models.estimators.trees.lgbm import LightGBM


class PoissonLightGBMRegressor(LightGBM, StagedRates):
    """`LightGBMRegressor` for the log of a Poisson rate, with the limits of `PoissonRegressor`.

    Counts whose mean is over 1 are divided by it. The library doubles the curvature, and a leaf's
    step is held within ±1, since one large count would otherwise make it overshoot.
    """

    def _settings(self, n_rows: int) -> dict[str, Any]:
        return super()._settings(n_rows) | {"objective": "poisson", "max_delta_step": 1.0}

    def _outputs(self, X: Array) -> Array:
        return from_logs(self._scores(X))
