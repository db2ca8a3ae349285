"""Least squares that takes a column in or out at a cost linear in the number of columns.

Goodnight (1979). A tutorial on the SWEEP operator. The American Statistician 33, 149–158.
"""

import numpy as np

from benchzoo_models.estimators.base import Array

ALIASED = 1e-10
"""The share of a column's variance below which it is a mix of the chosen ones."""


class Sweep:
    """Ridge regression of centred `targets` (rows × targets) on some standardised columns of `Z`.

    A sweep changes the matrix of covariances by rank one. Only those changes are kept, with the
    matrix's diagonal and its covariances with the targets, so a wide table never needs all of it.
    """

    def __init__(self, Z: Array, targets: Array, penalty: float = 0.0) -> None:
        n_rows, n_columns = Z.shape
        self.chosen = np.zeros(n_columns, dtype=bool)
        self.size = 0
        self.loss = float(np.vdot(targets, targets)) / n_rows
        self.n_rows = n_rows
        self._negligible = 1e-14 * self.loss
        self._Z = Z
        self._covariances = Z.T @ Z / n_rows if n_columns <= n_rows else None
        self._diagonal = np.einsum("ij,ij->j", Z, Z) / n_rows + penalty
        # A chosen column's coefficients; any other column's covariances with the residuals.
        self._cross = Z.T @ targets / n_rows
        self._updates = np.empty((16, n_columns))
        self._pivots = np.empty(16)
        self._n_sweeps = 0

    def coefficients(self) -> Array:
        """Columns × targets."""
        return self._cross * self.chosen[:, None]

    def gains(self) -> Array:
        """How far each column's entry would lower the loss; 0 where it cannot enter or help."""
        # A chosen column's diagonal is negative.
        gains = self._strengths() / np.where(self._diagonal > ALIASED, self._diagonal, np.inf)
        return np.where(gains > self._negligible, gains, 0.0)

    def slopes(self) -> Array:
        """Each column's squared covariance with the residuals; 0 where it has no gain."""
        return np.where(self.gains() > 0, self._strengths(), 0.0)

    def costs(self) -> Array:
        """How far each column's exit would raise the loss; infinite where it is not chosen."""
        costs = np.full(len(self.chosen), np.inf)
        return np.divide(self._strengths(), -self._diagonal, out=costs, where=self.chosen)

    def changes(self) -> Array:
        """How the loss would change if each column were toggled."""
        return np.maximum(
            np.where(self.chosen, self.costs(), -self.gains()), self._negligible - self.loss
        )

    def toggle(self, column: int) -> None:
        """Take a column in, or out if it is in."""
        pivot, sign = self._diagonal[column], -1 if self.chosen[column] else 1
        change = self._current(column)
        change[column] = pivot - sign
        step = self._cross[column] / pivot
        self.loss = max(self.loss - pivot * float(step @ step), self._negligible)
        self._cross -= change[:, None] * step
        self._cross[column] = sign * step
        self._diagonal -= change**2 / pivot
        self._diagonal[column] = -1 / pivot
        self.chosen[column] = sign > 0
        self.size += sign
        self._record(change, pivot)

    def _strengths(self) -> Array:
        return np.einsum("jt,jt->j", self._cross, self._cross)

    def _current(self, column: int) -> Array:
        """A column of the swept matrix, but for its diagonal element."""
        if self._covariances is None:
            original = self._Z[:, column] @ self._Z / self.n_rows
        else:
            original = self._covariances[column]
        updates = self._updates[: self._n_sweeps]
        return original - (updates[:, column] / self._pivots[: self._n_sweeps]) @ updates

    def _record(self, change: Array, pivot: float) -> None:
        if self._n_sweeps == len(self._pivots):
            self._updates = np.concatenate([self._updates, np.empty_like(self._updates)])
            self._pivots = np.concatenate([self._pivots, np.empty_like(self._pivots)])
        self._updates[self._n_sweeps], self._pivots[self._n_sweeps] = change, pivot
        self._n_sweeps += 1
