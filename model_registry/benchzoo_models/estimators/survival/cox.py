"""Cox regression without a penalty."""

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers.maximum_likelihood import (
    NEGLIGIBLE,
    Derivatives,
    Whitened,
    minimise,
)
from benchzoo_models.estimators.survival.base import FollowUp
from benchzoo_models.estimators.survival.inference import Unpenalised, undetermined
from benchzoo_models.estimators.survival.information import information, score_residuals
from benchzoo_models.estimators.survival.linear_cox import LinearCox
from benchzoo_models.estimators.survival.partial_likelihood import (
    in_time_order,
    partial_likelihood,
    risk_sets,
)


class CoxRegression(LinearCox, Unpenalised):
    """Cox's (1972) proportional hazards model, with Efron's method for ties.

    `coef_` holds the log hazard ratios, in the units of X. A ridge too small to move an estimate
    that exists keeps the others finite. Among collinear columns the standardised coefficients
    have the smallest norm. A row of weight 3 counts as three tied rows.
    """

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        X, sets = in_time_order(X, observed)
        table = Whitened(X, sets.weights)
        columns, events = table.components, float(sets.weights @ sets.event)

        def objective(coef: Array) -> Derivatives:
            point = partial_likelihood(sets, coef @ columns)
            pull, curvature = columns @ point.gradient, information(sets, point, columns)
            return Derivatives(-point.value / events, pull / events, curvature / events)

        coef = np.zeros(len(columns))
        if len(coef):
            coef = minimise(objective, coef, np.full(len(coef), NEGLIGIBLE))
        self._keep(X, sets, table.line(coef)[0], table.centre)

    def _influence(self, X: Array, observed: FollowUp) -> tuple[Array, Array]:
        table, sets = Whitened(X, observed.weights), risk_sets(observed)
        columns, events = table.components, float(sets.weights @ sets.event)
        if not len(columns):
            return undetermined(X)
        point = partial_likelihood(sets, self._risk(X))
        pulls = score_residuals(sets, point, columns).T
        return table.influence(information(sets, point, columns) / events, pulls / events, events)
