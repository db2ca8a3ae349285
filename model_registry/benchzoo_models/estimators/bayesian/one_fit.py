"""Linear estimators that have no path."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.penalised.likelihoods import Likelihood
from benchzoo_models.estimators.penalised.linear import Limits, LinearPath, check_limits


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
