"""The sampling variance of the coefficients of a survival model without a penalty."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers.maximum_likelihood import all_weights
from benchzoo_models.estimators.survival.base import FollowUp, SurvivalModel, follow_up


class Unpenalised(SurvivalModel):
    def influence(
        self, X: ArrayLike, y: Any, sample_weight: Array | None = None
    ) -> tuple[Array, Array]:
        """Given the training rows: the covariance of `coef_`, and their dfbeta (rows × columns).

        The covariance is the inverse information, with weights read as numbers of rows. A row's
        dfbeta includes its weight, so the cross-product of its sums by cluster is the robust
        covariance. Coefficients that are not identified, or run to infinity, get NaN.
        """
        rows = self._new_rows(X)
        weights = all_weights(rows, sample_weight)
        kept = weights > 0
        covariance, of_kept = self._influence(rows[kept], follow_up(y[kept], weights[kept]))
        dfbeta = np.tile(0 * covariance.diagonal(), (len(rows), 1))
        dfbeta[kept] = of_kept
        return covariance, dfbeta

    def _influence(self, X: Array, observed: FollowUp) -> tuple[Array, Array]:
        raise NotImplementedError


def undetermined(X: Array) -> tuple[Array, Array]:
    return np.full((X.shape[1], X.shape[1]), np.nan), np.full(X.shape, np.nan)
