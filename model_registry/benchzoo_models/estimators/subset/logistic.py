"""Logistic regression that takes a column in or out, and foresees what that will do.

The forecasts are Rao's score test and Wald's test, as in Lawless and Singhal (1978). Efficient
screening of nonnormal regression models. Biometrics 34, 318–327.
"""

from itertools import product

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers.likelihoods import Likelihood, information
from benchzoo_models.estimators.solvers.penalised import solver_for

PRIOR_PRECISION = 1 / 2.5**2


class LogisticSubset:
    """`loss` is the penalised deviance, and `penalty` a ridge penalty on the mean loss."""

    def __init__(self, columns: Array, likelihood: Likelihood, penalty: float = 0.0) -> None:
        self._columns, self._likelihood = columns, likelihood
        self._precision = PRIOR_PRECISION + penalty * likelihood.total
        self.coef = np.zeros((len(likelihood.targets), len(columns) + 1))
        self.coef[:, -1] = likelihood.null_scores
        self.n_equations = max(len(likelihood.targets) - 1, 1)
        self.refit(np.zeros(len(columns), dtype=bool))

    def refit(self, chosen: Array) -> Array:
        """Outputs × (columns + 1) coefficients on the chosen columns."""
        self.chosen, self.size = chosen, int(chosen.sum())
        used = np.append(chosen, True)
        solver = solver_for(self._columns[chosen], self._likelihood)
        coef = solver.solve(self.coef[:, used], 0.0, self._precision / self._likelihood.total)
        self.coef = np.zeros_like(self.coef)
        self.coef[:, used] = coef
        self._design = solver.design
        self._evaluation = self._likelihood.evaluate(coef @ solver.design)
        self.loss = 2 * self._evaluation.loss + self._precision * float((coef[:, :-1] ** 2).sum())
        return self.coef

    def toggle(self, column: int) -> None:
        self.refit(self.chosen ^ (np.arange(len(self.chosen)) == column))

    def changes(self) -> Array:
        """About how the loss would change if each column were toggled."""
        m, design, columns = self.n_equations, self._design, self._columns
        # Among many classes, the last is the reference that the tests need.
        _, residuals, means = self._evaluation
        means, pulls = means[:m], columns @ residuals[:m].T
        contrasts = (self.coef[:m] - self.coef[m:].sum(axis=0))[:, :-1].T
        among = information(self._likelihood, means, design, design).reshape(m * len(design), -1)
        covariance = np.linalg.inv(among + self._precision * np.eye(len(among)))
        mixed = information(self._likelihood, means, design, columns).reshape(len(among), m, -1)
        own = -np.einsum("acj,adj->jcd", mixed, np.tensordot(covariance, mixed, axes=1))
        squares = columns**2
        for first, second in product(range(m), repeat=2):
            own[:, first, second] += squares @ self._likelihood.curvature(means, first, second)
        changes = -_standardised_squares(pulls, own + self._precision * np.eye(m))
        blocks = np.einsum("cjdj->jcd", covariance.reshape(m, len(design), m, len(design)))
        changes[self.chosen] = _standardised_squares(contrasts[self.chosen], blocks[:-1])
        return changes


def _standardised_squares(vectors: Array, covariances: Array) -> Array:
    return (vectors * np.linalg.solve(covariances, vectors[..., None])[..., 0]).sum(axis=1)
