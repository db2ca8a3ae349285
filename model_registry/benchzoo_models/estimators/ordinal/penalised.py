"""The elastic net for the proportional odds model."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.linear import (
    NON_NEGATIVE,
    SHARE,
    Limits,
    check_limits,
    standardised_columns,
)
from benchzoo_models.estimators.ordinal.likelihoods import CumulativeLogit, CutLikelihood
from benchzoo_models.estimators.ordinal.linear import OrdinalLine
from benchzoo_models.estimators.solvers.elastic_net import elastic_net_path
from benchzoo_models.estimators.solvers.penalised import NewtonSolver, Point
from benchzoo_models.estimators.solvers.quadratic import Quadratic


class _CutSolver(NewtonSolver):
    """Its coefficients are the slopes, and then an unpenalised intercept for each cut."""

    def __init__(self, columns: Array, likelihood: CutLikelihood) -> None:
        self._columns, self._cuts = columns, likelihood
        self.null = np.append(np.zeros(len(columns)), likelihood.null_intercepts())[None]
        self._penalised = np.append(np.ones(len(columns)), np.zeros(likelihood.n_cuts))[None]
        self._point = self._at(self.null[0])
        self.null_pull = self._point.pull[None]
        self._working = np.zeros(0, dtype=np.int64)
        self._quadratic, self._may_thin = Quadratic(np.zeros((0, 0))), False

    def _at(self, coef: Array) -> Point:
        size, total = len(self._columns), self._cuts.total
        at: Any = self._cuts.evaluate(coef[:size] @ self._columns, coef[size:])
        pull = np.concatenate([self._columns @ at.residuals, at.pull])
        return Point(coef, at.loss / total, pull / total, at)

    def _hessian(self) -> Array:
        at: Any = self._point.state
        columns = self._columns[self._working[: -self._cuts.n_cuts]]
        return self._cuts.information(at, columns) / self._cuts.total


class OrdinalElasticNetClassifier(OrdinalLine):
    """`ProportionalOddsClassifier` with an elastic net penalty (Wurm, Rathouz and Hanlon 2021).

    It minimises `−loglik / n + penalty_ · (l1_ratio · Σ|b| + (1 − l1_ratio) · Σ b²/2)` on
    standardised columns. `penalty_ratio` is `penalty_` over the smallest penalty that zeroes every
    slope; an `l1_ratio` under 0.001 counts as 0.001 in finding that one.
    """

    limits: ClassVar[Limits] = {"penalty_ratio": NON_NEGATIVE, "l1_ratio": SHARE}

    def __init__(self, penalty_ratio: float = 0.01, l1_ratio: float = 0.5) -> None:
        self.penalty_ratio = penalty_ratio
        self.l1_ratio = l1_ratio

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        check_limits(self)
        lines = self._lines(X, y, [self.penalty_ratio], weights)
        (self.coef_,), (self.intercept_,), (self.penalty_,) = lines

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[float],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for `X_new` at each `penalty_ratio`, the largest first."""
        codes = np.unique(y, return_inverse=True)[1]
        slopes, intercepts, _ = self._lines(X, codes, values, sample_weight)
        return CumulativeLogit.probabilities(slopes @ X_new.T, intercepts)

    def _lines(
        self, X: Array, codes: Array, ratios: Sequence[float], weights: Array | None
    ) -> tuple[Array, Array, Array]:
        """Slopes, intercepts and the penalty, at each ratio."""
        columns, centre, scale = standardised_columns(X, weights=weights)
        solver, size = _CutSolver(columns, CumulativeLogit(codes, weights)), len(columns)
        path, penalties = elastic_net_path(solver, size, self.l1_ratio, ratios)
        slopes = path[:, :size] / scale
        return slopes, path[:, size:] - (slopes @ centre)[:, None], penalties
