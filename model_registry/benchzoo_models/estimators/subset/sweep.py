"""Least squares that takes a column in or out at a cost linear in the number of columns.

Goodnight (1979). A tutorial on the SWEEP operator. The American Statistician 33, 149–158.
"""

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import rooted, total_weight

ALIASED = 1e-10
"""The share of a column's variance below which it is a mix of the chosen ones."""


class Sweep:
    """Ridge regression of centred `targets` (rows × targets) on some standardised columns of `Z`.

    A sweep rewrites one row and column of the matrix of covariances, and changes the rest by rank
    one. Only that row and that change are kept, with the matrix's diagonal and its covariances
    with the targets, so a wide table never needs the whole matrix.
    """

    def __init__(
        self, Z: Array, targets: Array, penalty: float = 0.0, weights: Array | None = None
    ) -> None:
        Z, targets = rooted(Z.T, weights).T, rooted(targets.T, weights).T
        n_rows, n_columns = Z.shape
        self.chosen = np.zeros(n_columns, dtype=bool)
        self.size = 0
        self.loss = float(np.vdot(targets, targets)) / n_rows
        self.total = total_weight(Z, weights)
        self._negligible = 1e-14 * self.loss
        self._Z = Z
        self._covariances = Z.T @ Z / n_rows if n_columns <= n_rows else None
        self._diagonal = np.einsum("ij,ij->j", Z, Z) / n_rows + penalty
        # A chosen column's coefficients; any other column's covariances with the residuals.
        self._cross = Z.T @ targets / n_rows
        self._rows, self._updates = np.empty((2, 16, n_columns))
        self._last_sweep = np.full(n_columns, -1)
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
        change[column] = 0
        step = self._cross[column] / pivot
        self.loss = max(self.loss - pivot * float(step @ step), self._negligible)
        self._cross -= change[:, None] * step
        self._cross[column] = sign * step
        self._diagonal -= change**2 / pivot
        self._diagonal[column] = -1 / pivot
        self.chosen[column] = sign > 0
        self.size += sign
        self._record(column, sign / pivot * change, change, pivot)

    def _strengths(self) -> Array:
        return np.einsum("jt,jt->j", self._cross, self._cross)

    def _current(self, column: int) -> Array:
        """A row of the swept matrix, but for its diagonal element."""
        last = self._last_sweep[column]
        if last >= 0:
            row = self._rows[last].copy()
        elif self._covariances is None:
            row = self._Z[:, column] @ self._Z / len(self._Z)
        else:
            row = self._covariances[column].copy()
        rewritten = self._last_sweep > last
        row[rewritten] = self._rows[self._last_sweep[rewritten], column]
        since = slice(last + 1, self._n_sweeps)
        return row - (self._updates[since, column] / self._pivots[since]) @ self._updates[since]

    def _record(self, column: int, row: Array, change: Array, pivot: float) -> None:
        sweep = self._n_sweeps
        if sweep == len(self._pivots):
            self._rows, self._updates, self._pivots = (
                np.concatenate([log, log]) for log in (self._rows, self._updates, self._pivots)
            )
        self._rows[sweep], self._updates[sweep], self._pivots[sweep] = row, change, pivot
        # The new row holds the earlier changes already.
        self._updates[:sweep, column] = 0
        self._last_sweep[column] = sweep
        self._n_sweeps += 1
