"""Linear estimators that have no path."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.penalised.likelihoods import Likelihood
from benchzoo_models.estimators.penalised.linear import Limits, LinearPath, check_limits
from benchzoo_models.estimators.probabilities import calibrate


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

    def _own_coefficients(self, X: Array, y: Array) -> tuple[Array, Array]:
        check_limits(self)
        slopes, intercepts = self._coefficients(X, y, [None])
        return slopes[0], intercepts[0]


def calibrated(coef: Array, scores: Array, likelihood: Likelihood) -> Array:
    """One-against-the-rest coefficients, scaled to logits on their outputs × rows `scores`."""
    members = likelihood.targets
    codes = members.argmax(axis=0) if len(members) > 1 else members[0].astype(np.int64)
    slope, intercepts = calibrate(scores.T, codes)
    logits = slope * coef
    logits[:, -1] += intercepts if len(members) > 1 else np.diff(intercepts)
    return logits
