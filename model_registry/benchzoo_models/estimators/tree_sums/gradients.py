"""The losses of the compiled boosters. Their arrays are outputs × rows."""

from typing import Any

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array

VECTORISED: dict[str, Any] = {"cache": True, "fastmath": True, "error_model": "numpy"}


@njit(**VECTORISED)
def differentiate(
    targets: Array, scores: Array, has_classes: bool, residuals: Array, curvatures: Array
) -> None:
    """Fill in the derivatives of the squared error, or of the binomial or multinomial deviance."""
    n_outputs, n_rows = scores.shape
    if not has_classes:
        for i in range(n_rows):
            residuals[0, i], curvatures[0, i] = targets[0, i] - scores[0, i], 1.0
        return
    for i in range(n_rows):
        total = 1.0 if n_outputs == 1 else 0.0
        for c in range(n_outputs):
            residuals[c, i] = odds = np.exp(min(max(scores[c, i], -200.0), 200.0))
            total += odds
        for c in range(n_outputs):
            share = residuals[c, i] / total
            residuals[c, i], curvatures[c, i] = targets[c, i] - share, share * (1 - share)


@njit(**VECTORISED)
def weigh(weights: Array, residuals: Array, curvatures: Array) -> None:
    """Multiply the derivatives by the rows' case weights."""
    for c in range(len(residuals)):
        for i in range(len(weights)):
            residuals[c, i] *= weights[i]
            curvatures[c, i] *= weights[i]
