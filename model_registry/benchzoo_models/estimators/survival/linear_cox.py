"""What Cox models that are linear in the columns share: scaling, units and paths."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.linear import Limits, check_limits, standardised_columns
from benchzoo_models.estimators.survival.base import FollowUp, follow_up
from benchzoo_models.estimators.survival.partial_likelihood import (
    RiskSets,
    in_time_order,
    log_baseline_hazard,
    proportional_curves,
)
from benchzoo_models.estimators.survival.proportional import ProportionalHazards


class LinearCox(ProportionalHazards):
    """`coef_` holds each column's log hazard ratio, in the units of X."""

    effect = "hazard ratio"
    """What `coef_` is the logarithm of."""

    def _keep(self, X: Array, sets: RiskSets, coef: Array, centre: Array) -> None:
        self.coef_, self.centre_ = coef, centre
        self._keep_baseline(sets, self._risk(X))

    def _risk(self, X: Array) -> Array:
        return (X - self.centre_) @ self.coef_


class CoxPath(LinearCox):
    """A method writes `_path`, and names the parameter whose values it takes."""

    path_parameter: ClassVar[str]
    limits: ClassVar[Limits]

    def _path(self, columns: Array, sets: RiskSets, values: Sequence[Any]) -> Array:
        """Values × columns of coefficients, for standardised columns × rows."""
        raise NotImplementedError

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        check_limits(self)
        X, sets = in_time_order(X, observed)
        columns, centre, scale = standardised_columns(X, True, sets.weights)
        path = self._path(columns, sets, [getattr(self, self.path_parameter)])
        self._keep(X, sets, path[0] / scale, centre)

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[Any],
        *,
        times: Array,
        sample_weight: Array | None = None,
    ) -> Array:
        """Values × rows × times of survival, for each of the path parameter's values."""
        X, sets = in_time_order(X, follow_up(y, sample_weight))
        columns, centre, scale = standardised_columns(X, True, sets.weights)
        path = self._path(columns, sets, values)
        baselines = log_baseline_hazard(sets, path @ columns, np.asarray(times, float))
        return proportional_curves(baselines, path / scale @ (X_new - centre).T)
