"""A number."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.metrics import calibration, measures
from benchzoo.metrics.measures import Measure
from benchzoo.metrics.regression import CORRELATION, MAE, R2, RMSE
from benchzoo.outcomes import sample_size
from benchzoo.outcomes.outcome import Fitting, Outcome, Taker
from benchzoo.outcomes.target import Target
from benchzoo_models.estimators.case_weights import quantile
from benchzoo_models.model import Params

TOLERATED_BIAS = 0.2
"""In standard deviations of the target."""


def quantile_bins(values: Array, folds: int, most: int) -> Array:
    """Codes of bins that each have a row for every fold."""
    bins = np.clip(len(values) // folds, 1, most)
    return np.searchsorted(np.quantile(values, np.arange(1, bins) / bins), values)


class Continuous(Outcome):
    kind, task, column_kind = "continuous", "regression", "numeric"
    strata_name, is_amount, is_shiftable = "target quantile", True, True
    standard_metrics, other_metrics = (RMSE, MAE, R2), (CORRELATION,)

    def encode(self, column: pd.Series) -> Array:
        return column.to_numpy(dtype=float)

    def strata(self, target: Target, folds: int) -> Array:
        return quantile_bins(self.rates(target).values, folds, 5)

    def _exact(self, target: Target) -> Array:
        return target.values[:, None].astype(float)

    def _nearly(self, target: Target) -> Array:
        return 0.9 * self.proxy(target) + 0.1 * target.values.mean()

    def constants(self, target: Target) -> list[tuple[Params, Array]]:
        levels = sorted((np.arange(1, 20) / 20).tolist(), key=lambda level: abs(level - 0.5))
        own = self.rates(target)
        found = [
            ({"quantile": q}, np.array([quantile(own.values, q, own.weights)])) for q in levels
        ]
        return [({}, own.mean(own.values[:, None])), *found]

    def measures(self) -> list[Measure]:
        return [
            *(Measure(metric, measures.OVERALL) for metric in (RMSE, MAE, R2)),
            Measure(CORRELATION, measures.DISCRIMINATION),
            *measures.calibration_measures(calibration.SLOPE, calibration.INTERCEPT, False),
        ]

    def minimum_rows(
        self, target: Target, parameters: int, scores: Mapping[str, float]
    ) -> tuple[int, float]:
        r2 = min(scores[R2.name], 0.999) if scores.get(R2.name, 0) > 0 else sample_size.USUAL_SHARE
        return sample_size.for_amounts(parameters, r2), r2

    def misjudged(self, target: Target, value: Mapping[str, float]) -> bool:
        return abs(value["observed"] - value["expected"]) > TOLERATED_BIAS * target.values.std()

    def for_estimator(self, target: Target, taker: Taker) -> Fitting:
        return Fitting(target.values.astype(float), None, target.weights)

    def ask(self, estimator: Any, X: Array) -> Any:
        return estimator.predict(X)

    def from_estimator(self, answer: Any, shape: tuple[int, ...], present: Any) -> Array:
        return np.asarray(answer, dtype=float).reshape(*shape, 1)

    def constant_words(self, params: Params) -> str:
        level = params.get("quantile")
        return "the training " + {None: "mean", 0.5: "median"}.get(level, f"quantile {level}")
