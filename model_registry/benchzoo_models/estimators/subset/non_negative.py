"""Least squares whose slopes cannot be negative (Lawson and Hanson, 1974)."""

import numpy as np
from scipy.optimize import nnls

from benchzoo_models.estimators.base import Array, Regressor, Weighted
from benchzoo_models.estimators.linear import standardised_columns

SUM_PENALTY = 1e-12
"""On the squared sum of standardised slopes: above rounding error, and below any real effect."""
SUSPECT_SLOPE = 10
"""In standard deviations of the target."""


def _slopes(design: Array, target: Array) -> Array:
    """A category's centred indicators sum to zero, so rounding can raise their slopes unboundedly.

    A penalty on the slopes' sum stops that. It is slow on wide tables, so it comes second.
    """
    columns = design.shape[1]
    slopes, _ = nnls(design, target, maxiter=30 * columns)
    if slopes.max() > SUSPECT_SLOPE * np.linalg.norm(target):
        penalised = np.vstack([design, np.full(columns, np.sqrt(SUM_PENALTY))])
        slopes, _ = nnls(penalised, np.append(target, 0), maxiter=30 * columns)
    return slopes


class NonNegativeRegressor(Weighted, Regressor):
    """Least squares with an intercept, and slopes of zero or more."""

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        columns, centre, scale = standardised_columns(X, weights=weights)
        level = np.average(y, weights=weights)
        shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
        table = np.vstack([columns, y - level]) * np.sqrt(shares)
        # The triangle has the table's solution, and no more rows than columns.
        triangle = np.asarray(np.linalg.qr(table.T, mode="r"))
        self.coef_ = _slopes(triangle[:, :-1], triangle[:, -1]) / scale
        self.intercept_ = level - self.coef_ @ centre

    def _predict(self, X: Array) -> Array:
        return X @ self.coef_ + self.intercept_
