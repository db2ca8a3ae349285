"""Stepwise selection by Akaike's information criterion."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.linear import LinearRegressor
from benchzoo_models.estimators.one_fit import OneFit, SelectingClassifier
from benchzoo_models.estimators.solvers.likelihoods import Likelihood
from benchzoo_models.estimators.subset.logistic import LogisticSubset
from benchzoo_models.estimators.subset.sweep import Sweep


def _descend(fit: Sweep | LogisticSubset, criterion: Callable[[Any, Any], Array]) -> None:
    """Toggle the most promising column for as long as `criterion(loss, size)` falls."""
    while True:
        current = criterion(fit.loss, fit.size)
        forecasts = criterion(fit.loss + fit.changes(), fit.size + np.where(fit.chosen, -1, 1))
        best = int(forecasts.argmin())
        if not forecasts[best] < current:
            return
        fit.toggle(best)
        if criterion(fit.loss, fit.size) >= current:
            fit.toggle(best)
            return


def _price(n_parameters: Any, n_rows: float) -> Array:
    """Twice the parameters, with Hurvich and Tsai's (1989) correction for small samples."""
    spare = n_rows - n_parameters - 1
    return np.where(spare > 0, 2 * n_parameters * n_rows / np.maximum(spare, 1e-9), np.inf)


class StepwiseAICRegressor(OneFit, LinearRegressor):
    """Least squares that adds or drops the column that lowers the AIC most, until none does.

    It starts from the intercept alone. The criterion is the corrected AIC, which tends to Akaike's
    as the rows grow and, unlike it, never prefers a fit with as many columns as rows.
    """

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        fit, n = (
            Sweep(columns.T, likelihood.targets.T, weights=likelihood.weights),
            likelihood.total,
        )
        _descend(fit, lambda loss, size: n * np.log(loss) + _price(size + 2, n))
        return np.append(fit.coefficients(), 0.0)[None]


class StepwiseAICClassifier(SelectingClassifier):
    """Logistic or multinomial regression with the search of `StepwiseAICRegressor`.

    Score and Wald tests propose each step, and the refitted likelihood accepts or refuses it. A
    normal prior with sd 2.5 on the standardised coefficients keeps them finite. With under five
    rows per column, five inner folds set the scale of the logits.
    """

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        fit, n = LogisticSubset(columns, likelihood), likelihood.total
        _descend(fit, lambda loss, size: loss + fit.n_equations * _price(size + 1, n))
        return fit.coef
