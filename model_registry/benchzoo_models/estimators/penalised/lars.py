"""Least angle regression."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import rooted
from benchzoo_models.estimators.linear import COUNT, Limits, LinearRegressor
from benchzoo_models.estimators.solvers import cholesky
from benchzoo_models.estimators.solvers.cholesky import kernel
from benchzoo_models.estimators.solvers.likelihoods import Likelihood

_NEGLIGIBLE = 1e-11


class LeastAngleRegressor(LinearRegressor):
    """Least angle regression (Efron, Hastie, Johnstone and Tibshirani 2004).

    Each of `n_steps` steps adds one standardised column. None ever leaves, unlike in the lasso.
    A column that those already in explain is passed over; the last step reaches least squares.
    """

    path_parameter = "n_steps"
    limits: ClassVar[Limits] = {"n_steps": COUNT}

    def __init__(self, n_steps: int = 10) -> None:
        self.n_steps = n_steps

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        n_steps = min(max(values), len(columns), columns.shape[1] - 1)
        columns, target = (rooted(v, likelihood.weights) for v in (columns, likelihood.targets[0]))
        return _knots(columns, target, n_steps)[np.minimum(values, n_steps), None]


def _knots(columns: Array, target: Array, n_steps: int) -> Array:
    """The coefficients after 0, 1, … `n_steps` steps, with a zero intercept."""
    n_columns, n_rows = columns.shape
    correlations = columns @ target / n_rows
    knots = np.zeros((n_steps + 1, n_columns + 1))
    factor, gram_rows = np.empty((n_steps, n_steps)), np.empty((n_steps, n_columns))
    members, waiting = np.empty(n_steps, dtype=np.int64), np.ones(n_columns, dtype=bool)
    # Many rows of the Gram matrix are quicker to form at once.
    gram = columns @ columns.T / n_rows if n_columns <= 10 * n_steps else None
    size, entering = 0, int(np.abs(correlations).argmax())
    while size < n_steps and entering >= 0 and abs(correlations[entering]) > _NEGLIGIBLE:
        waiting[entering] = False
        gram_rows[size] = columns @ columns[entering] / n_rows if gram is None else gram[entering]
        if cholesky.append(factor, members, size, gram_rows[size], entering, 0.0) > _NEGLIGIBLE:
            size += 1
            knots[size] = knots[size - 1]
        entering = _advance(factor, members, size, gram_rows, waiting, correlations, knots[size])
    knots[size:] = knots[size]
    return knots


@kernel
def _advance(
    factor: Array,
    members: Array,
    size: int,
    gram_rows: Array,
    waiting: Array,
    correlations: Array,
    coef: Array,
) -> int:
    """Move towards the members' least squares until a column catches up. Returns it, or −1."""
    direction, fall = np.empty(size), np.zeros(len(correlations))
    for m in range(size):
        direction[m] = correlations[members[m]]
    cholesky.solve(factor, size, direction)
    for m in range(size):
        for j in range(len(fall)):
            fall[j] += direction[m] * gram_rows[m, j]
    level, length, entering = abs(correlations[members[0]]), 1.0, -1
    for j in range(len(fall)):
        # What is left of a correlation at least squares says on which side it meets the level.
        left = correlations[j] - fall[j]
        if waiting[j] and abs(left) > _NEGLIGIBLE:
            gap = max(level - (correlations[j] if left > 0 else -correlations[j]), 0.0)
            meeting = gap / (gap + abs(left))
            if meeting < length:
                length, entering = meeting, j
    for m in range(size):
        coef[members[m]] += length * direction[m]
    for j in range(len(fall)):
        correlations[j] -= length * fall[j]
    return entering
