"""A Cholesky factor that gains and loses one variable at a time, in O(size²) each.

The factor is the lower triangle of the first `size` rows of a larger square array, and
`members[:size]` names the variable of each row.
"""

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array

# Reordering sums lets the compiler vectorise them; infinities and NaN keep their meaning.
kernel = njit(cache=True, fastmath={"reassoc", "contract"})


@kernel
def _forward(factor: Array, size: int, values: Array) -> None:
    for i in range(size):
        known = 0.0
        for j in range(i):
            known += factor[i, j] * values[j]
        values[i] = (values[i] - known) / factor[i, i]


@kernel
def solve(factor: Array, size: int, values: Array) -> None:
    """Overwrite `values[:size]` with the factored matrix's inverse times them."""
    _forward(factor, size, values)
    for i in range(size - 1, -1, -1):
        found = values[i] / factor[i, i]
        values[i] = found
        for j in range(i):
            values[j] -= found * factor[i, j]


@kernel
def append(
    factor: Array, members: Array, size: int, matrix_row: Array, variable: int, ridge: float
) -> float:
    """Write row `size`. Returns the part of its diagonal that the members do not explain."""
    row = factor[size]
    for i in range(size):
        row[i] = matrix_row[members[i]]
    _forward(factor, size, row)
    unexplained = matrix_row[variable]
    for i in range(size):
        unexplained -= row[i] * row[i]
    row[size] = np.sqrt(max(unexplained + ridge, ridge))
    members[size] = variable
    return unexplained


@kernel
def remove(factor: Array, members: Array, size: int, position: int) -> None:
    """Delete a row, and restore the triangle with Givens rotations."""
    cosines, sines = np.empty(size), np.empty(size)
    for i in range(position, size - 1):
        members[i] = members[i + 1]
        old, new = factor[i + 1], factor[i]
        for j in range(position):
            new[j] = old[j]
        carried = old[position]
        for j in range(position, i):
            new[j] = cosines[j] * carried + sines[j] * old[j + 1]
            carried = cosines[j] * old[j + 1] - sines[j] * carried
        new[i] = np.sqrt(carried * carried + old[i + 1] * old[i + 1])
        cosines[i], sines[i] = carried / new[i], old[i + 1] / new[i]
