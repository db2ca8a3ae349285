"""How often something happened. The one output is the expected count."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.metrics import calibration, counts, measures
from benchzoo.metrics.measures import Measure
from benchzoo.metrics.regression import CORRELATION, MAE, R2, RMSE
from benchzoo.outcomes.classes import TOLERATED_RATIO
from benchzoo.outcomes.continuous import Continuous
from benchzoo.outcomes.links import IDENTITY, LOG, Link
from benchzoo.outcomes.outcome import Fitting, Taker
from benchzoo.outcomes.target import Target
from benchzoo.outcomes.weights import refuse_rows

FLOOR, OWN_FLOOR = 0.01, 1e-12
"""Shares of the training mean: the least that a regressor predicts, and a model of counts."""


class Floor(NamedTuple):
    value: float
    is_own: bool
    """Whether the estimator is one for counts."""
    is_empty: bool
    """Whether every training count is 0."""


@dataclass(frozen=True)
class Count(Continuous):
    exposure: str = ""
    """The column of the time or size over which each row was counted."""
    unit: float = 1.0
    """A usual exposure. Estimators predict for this much, so that their target is like a count."""

    kind, task, strata_name = "count", "count", "quantile of the count"
    standard_metrics, other_metrics = (counts.POISSON_DEVIANCE, RMSE, MAE), (R2,)
    has_ratios, is_shiftable = True, False
    rare_rows, has_plain_intervals, may_be_overdispersed = "with a count above zero", False, True

    @property
    def companions(self) -> dict[str, str]:
        return ({"exposure": self.exposure} if self.exposure else {}) | super().companions

    def encode(self, column: pd.Series) -> Array:
        values, option = super().encode(column), "the count"
        refuse_rows(column, values < 0, option, "is negative", "use --task regression")
        remedy = "for a rate, give its count with --exposure; otherwise use --task regression"
        refuse_rows(column, values % 1 > 0, option, "is not a whole number", remedy)
        return values

    def left_out(self, frame: pd.DataFrame) -> dict[str, Array]:
        found = super().left_out(frame)
        if self.exposure:
            column = frame[self.exposure]
            is_impossible = (column == 0) & (frame[self.name] > 0)
            fault, remedy = "is zero", "nothing can be counted over no exposure"
            refuse_rows(column, is_impossible.to_numpy(), "--exposure", fault, remedy)
            found[f"without a value of {self.exposure!r}"] = column.isna().to_numpy()
            found[f"whose {self.exposure!r} is 0"] = (column == 0).to_numpy()
        return found

    def exposure_of(self, frame: pd.DataFrame) -> Array | None:
        if not self.exposure:
            return None
        column, remedy = frame[self.exposure], "give it as it is, and not as its logarithm"
        refuse_rows(column, (column < 0).to_numpy(), "--exposure", "is negative", remedy)
        return column.to_numpy(float) / self.unit

    def beside(self, target: Target) -> dict[str, Array]:
        own = {} if target.exposure is None else {"exposure": target.exposure * self.unit}
        return own | super().beside(target)

    def rates(self, target: Target) -> Target:
        if target.exposure is None:
            return target
        return Target(target.values / target.exposure, target.row_weights * target.exposure)

    def minority(self, target: Target) -> Array | None:
        return target.values > 0 if 2 * np.count_nonzero(target.values) < len(target) else None

    def _nearly(self, target: Target) -> Array:
        return 0.9 * target.values[:, None] + 0.1 * (target.values.mean() or 1)

    def row_loss(self, target: Target, predictions: Array) -> Array:
        return counts.poisson_deviances(target.values, predictions)

    def errors(self, target: Target, predictions: Array) -> Array:
        """Pearson's, whose squares are near the deviances."""
        return (predictions - target.values[:, None]) / np.sqrt(predictions.mean(axis=0))

    def constants(self, target: Target) -> list[tuple[dict[str, Any], Array]]:
        floor = FLOOR * self._mean_rate(target)
        return [(params, np.maximum(rate, floor)) for params, rate in super().constants(target)]

    def _mean_rate(self, target: Target) -> float:
        """Without any count, as if there had been half of one."""
        rates = self.rates(target)
        return float(rates.mean(rates.values) or 0.5 / rates.row_weights.sum())

    def measures(self) -> list[Measure]:
        slope, intercept = calibration.COUNT_SLOPE, calibration.COUNT_INTERCEPT
        return [
            *(Measure(metric, measures.OVERALL) for metric in self.standard_metrics),
            Measure(CORRELATION, measures.DISCRIMINATION),
            *measures.calibration_measures(slope, intercept, False),
            Measure(counts.ZEROS, measures.CALIBRATION, False, measures.all_rows),
            Measure(counts.POISSON_ZEROS, measures.CALIBRATION, False),
        ]

    def misjudged(self, target: Target, value: Mapping[str, float]) -> bool:
        means = value["observed"], value["expected"]
        return max(means) > TOLERATED_RATIO * min(means)

    def for_estimator(self, target: Target, taker: Taker) -> Fitting:
        """To Poisson's likelihood, rates weighted by exposure are the counts with an offset."""
        is_own = taker.task == self.task
        least = (OWN_FLOOR if is_own else FLOOR) * self._mean_rate(target)
        floor = Floor(least, is_own, not target.values.any())
        if target.exposure is not None and taker.takes("exposure"):
            return Fitting(target.values.copy(), floor, target.weights, exposure=target.exposure)
        rates = self.rates(target)
        is_weighted = rates.weights is not None and taker.takes("sample_weight")
        return Fitting(rates.values.copy(), floor, rates.weights if is_weighted else target.weights)

    def certain(self, present: Floor) -> Array | None:
        share = OWN_FLOOR if present.is_own else FLOOR
        return np.array([present.value / share]) if present.is_empty else None

    def from_estimator(self, answer: Any, shape: tuple[int, ...], present: Floor) -> Array:
        return np.maximum(super().from_estimator(answer, shape, present), present.value)

    def links(self, present: Floor) -> list[Link]:
        if present.is_own:
            return [replace(LOG, is_usual=True, ratio="rate_ratio")]
        return [link.held(present.value, np.inf) for link in (IDENTITY, LOG)]

    @property
    def noun(self) -> str:
        return "counts"

    @property
    def exposure_unit(self) -> float:
        return self.unit

    @property
    def per_unit(self) -> str:
        return f" per {self.unit:,.10g} of {self.exposure}" * bool(self.exposure)

    @property
    def description(self) -> str:
        return self.noun + f", with the exposure {self.exposure!r}" * bool(self.exposure)

    def constant_words(self, params: dict[str, Any]) -> str:
        return super().constant_words(params) + " rate, times the exposure" * bool(self.exposure)


def usual_exposure(column: pd.Series) -> float:
    """The mean, to one digit."""
    return float(f"{column[column > 0].mean():.1g}") if (column > 0).any() else 1.0
