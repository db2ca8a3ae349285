"""The dual problem that all the support vector machines share.

Minimise ½ βᵀKβ − Σ target · v over variables v, where β sums the variables of each row. A
variable lies between 0 and sign · C times its row's case weight, and the variables of a group have
a fixed sum, whose multiplier is the group's offset. A margin has one variable per row, and a tube
one for each of its two edges. The nu forms put each sign in a group of its own, which frees the
width of the margin or tube (Chang and Lin 2011).
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array

TOLERANCE = 3e-4
"""On the optimality conditions, in units of the margin or of the target's sd."""


class Dual(NamedTuple):
    rows: Array
    targets: Array
    signs: Array
    counts: Array
    """The case weight of each variable's row."""
    groups: tuple[slice, ...]
    totals: Array
    """Each group's sum, over C."""

    @classmethod
    def tube(cls, y: Array, epsilon: float, counts: Array) -> "Dual":
        rows, signs = np.tile(np.arange(len(y)), 2), np.repeat([1.0, -1.0], len(y))
        return cls(
            rows,
            y[rows] - epsilon * signs,
            signs,
            counts[rows],
            (slice(0, len(rows)),),
            np.zeros(1),
        )

    @classmethod
    def margin(cls, positive: Array, counts: Array) -> "Dual":
        rows = np.argsort(~positive, kind="stable")
        signs = np.where(positive[rows], 1.0, -1.0)
        return cls(rows, signs, signs, counts[rows], (slice(0, len(rows)),), np.zeros(1))

    def with_total(self, total: float) -> "Dual":
        """The nu form, in which the variables of each sign add up to `total` times C in size."""
        split = int((self.signs > 0).sum())
        groups = slice(0, split), slice(split, len(self.rows))
        return self._replace(groups=groups, totals=np.array([total, -total]))

    def bounds(self, C: float) -> tuple[Array, Array]:
        ends = C * self.signs * self.counts
        return np.minimum(ends, 0.0), np.maximum(ends, 0.0)

    def start(self) -> Array:
        """Variables that meet the constraints at C = 1."""
        variables = np.zeros(len(self.rows))
        for group, total in zip(self.groups, self.totals, strict=True):
            if total:
                order = np.argsort(-np.sign(total) * self.targets[group], kind="stable")
                counts = self.counts[group][order]
                shares = np.clip(abs(total) - (np.cumsum(counts) - counts), 0, counts)
                variables[group][order] = np.sign(total) * shares
        return variables

    def offsets(self, fitted: Array) -> Array:
        """Each group's best offset: a quantile of its residuals, or the middle of a flat range."""
        residuals, offsets = self.targets - fitted[self.rows], []
        for group, total in zip(self.groups, self.totals, strict=True):
            own, counts = residuals[group], self.counts[group]
            order, below = own.argsort(), counts @ (self.signs[group] > 0) - total
            ends = counts[order].cumsum()
            slack = 1e-12 * ends[-1]
            left, right = order[ends[:-1].searchsorted((below - slack, below + slack))]
            offsets.append((own[left] + own[right]) / 2)
        return np.array(offsets)


@njit(cache=True, fastmath=True)
def sparse_product(gram: Array, weights: Array) -> Array:
    """`gram @ weights`, reading only the rows whose weight is not 0."""
    result = np.zeros(len(weights))
    for i in range(len(weights)):
        weight, row = weights[i], gram[i]
        if weight != 0:
            for j in range(len(result)):
                result[j] += weight * row[j]
    return result


@njit(cache=True)
def submatrix(gram: Array, rows: Array, out: Array) -> Array:
    for i in range(len(rows)):
        source = gram[rows[i]]
        for j in range(len(rows)):
            out[i, j] = source[np.uint64(rows[j])]
    return out
