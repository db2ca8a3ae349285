"""Linear estimators that have no path."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import total_weight
from benchzoo_models.estimators.linear import Limits, LinearClassifier, LinearPath, check_limits
from benchzoo_models.estimators.probabilities import calibrate, held_out_scores
from benchzoo_models.estimators.solvers.likelihoods import Likelihood

_INNER_FOLDS = 5


class OneFit(LinearPath):
    limits: ClassVar[Limits] = {}

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        """Outputs × (columns + 1) coefficients. The target and at least one column vary."""
        raise NotImplementedError

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        if columns.any() and likelihood.targets.any():
            return self._solve(columns, likelihood)[None]
        return np.c_[np.zeros((len(likelihood.targets), len(columns))), likelihood.null_scores][
            None
        ]

    def _own_coefficients(
        self, X: Array, y: Array, weights: Array | None = None
    ) -> tuple[Array, Array]:
        check_limits(self)
        slopes, intercepts = self._coefficients(X, y, [None], weights)
        return slopes[0], intercepts[0]


class SelectingClassifier(OneFit, LinearClassifier):
    """A classifier that picks its own columns, and has no penalty for a race to tune.

    Among many columns some separate the classes by chance, and the fit is then sure of itself and
    wrong. So with few rows per column, inner folds set the scale of the logits.
    """

    _safe_rows_per_column: ClassVar[int] = 5

    def _own_coefficients(
        self, X: Array, y: Array, weights: Array | None = None
    ) -> tuple[Array, Array]:
        fit = super()._own_coefficients
        if total_weight(X, weights) >= self._safe_rows_per_column * X.shape[1]:
            return fit(X, y, weights)

        def logits(X: Array, y: Array, new: Array, weights: Array | None) -> Array:
            slopes, intercepts = fit(X, y, weights)
            return new @ slopes.T + intercepts

        order = np.arange(len(y))
        scores, codes, counts = held_out_scores(X, y, logits, _INNER_FOLDS, order, weights)
        # The fit to all rows comes last, so the attributes that it sets are the ones kept.
        coef = calibrated(np.column_stack(fit(X, y, weights)), scores.T, codes, weights=counts)
        return coef[:, :-1], coef[:, -1]


def calibrated(
    coef: Array,
    scores: Array,
    codes: Array,
    fitted: Array | None = None,
    weights: Array | None = None,
) -> Array:
    """Coefficients, the intercept last, scaled to logits on their outputs × rows `scores`."""
    slopes, intercepts = calibrate(scores.T, codes, fitted=fitted, weights=weights)
    logits = slopes[-len(coef) :, -len(coef) :].T @ coef
    logits[:, -1] += intercepts if len(coef) > 1 else np.diff(intercepts)
    return logits
