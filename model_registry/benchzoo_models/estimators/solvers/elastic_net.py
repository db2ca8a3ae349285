"""The elastic net's penalties, as shares of the smallest one that zeroes every slope."""

from collections.abc import Sequence

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers.penalised import Solver


def elastic_net_path(
    solver: Solver, n_slopes: int, l1_ratio: float, ratios: Sequence[float]
) -> tuple[Array, Array]:
    """The coefficients of one output, whose slopes come first, and the penalty at each ratio."""
    largest = np.abs(solver.null_pull[0, :n_slopes]).max() / max(l1_ratio, 1e-3)
    penalties, coef = largest * np.array(ratios), solver.null
    path = [coef := solver.solve(coef, p * l1_ratio, p * (1 - l1_ratio)) for p in penalties]
    return np.concatenate(path), penalties
