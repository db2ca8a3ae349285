"""Cox regression with a ridge, lasso or elastic net penalty."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.linear import NON_NEGATIVE, SHARE, Limits
from benchzoo_models.estimators.solvers.likelihoods import Evaluation, Likelihood
from benchzoo_models.estimators.solvers.spectrum import principal_axes
from benchzoo_models.estimators.solvers.whole_path import PathSolver
from benchzoo_models.estimators.survival.information import information
from benchzoo_models.estimators.survival.linear_cox import CoxPath
from benchzoo_models.estimators.survival.partial_likelihood import (
    RiskSets,
    expected_events,
    partial_likelihood,
)


class _Partial(Likelihood):
    def __init__(self, sets: RiskSets) -> None:
        self.sets, self.weights = sets, sets.weights
        self.targets, self.null_scores = sets.event[None], np.zeros(1)

    def evaluate(self, scores: Array) -> Evaluation:
        point: Any = partial_likelihood(self.sets, scores[0])
        return Evaluation(-point.value, point.gradient[None], point)


class _CoxSolver(PathSolver):
    """Risk sets tie the rows together, so the Hessian is no weighted sum of their squares."""

    def __init__(self, columns: Array, sets: RiskSets) -> None:
        super().__init__(columns, _Partial(sets))
        self._sets = sets
        # The baseline hazard stands in for the intercept.
        self.design[-1] = self.null_pull[:, -1] = self._point.pull[-1] = 0
        self._observed = self.design @ (sets.weights * sets.event)

    def _hessian(self) -> Array:
        point: Any = self._point.state
        return information(self._sets, point, self.design[self._working]) / self.likelihood.total

    def _pulls(self, path: Array) -> Array:
        risks = self.design.T @ path.T
        expected_events(*self._sets[1:], np.exp(risks, out=risks))
        return (self._observed - risks.T @ self.design.T) / self.likelihood.total


class _PenalisedCox(CoxPath):
    path_parameter = "penalty_ratio"
    limits: ClassVar[Limits] = {"penalty_ratio": NON_NEGATIVE}

    def __init__(self, penalty_ratio: float = 0.05) -> None:
        self.penalty_ratio = penalty_ratio


class CoxRidge(_PenalisedCox):
    """Cox regression with a ridge penalty (Verweij and van Houwelingen 1994).

    It minimises `−loglik / n + penalty_ · Σ b²/2` on standardised columns, with Efron's method
    for ties. `penalty_ratio` is `penalty_` over the variance of the first principal component
    times the share of rows with an event, so a ratio of 1 about halves that component's
    coefficient. `coef_` holds the log hazard ratios, in the units of X.
    """

    def _path(self, columns: Array, sets: RiskSets, values: Sequence[Any]) -> Array:
        variances, axes = principal_axes(columns, sets.weights)
        curvature = variances.max(initial=0) * np.average(sets.event, weights=sets.weights)
        penalties = curvature * np.array(values, float)
        self.penalty_ = float(penalties[-1])
        return _CoxSolver(axes @ columns, sets).path(penalties, 0.0)[:, :-1] @ axes


class CoxLasso(_PenalisedCox):
    """The lasso for Cox regression (Tibshirani 1997), with glmnet's conventions.

    It minimises `−loglik / n + penalty_ · Σ|b|` on standardised columns, with Efron's method for
    ties. `penalty_ratio` is `penalty_` over the smallest penalty that zeroes every coefficient.
    `coef_` holds the log hazard ratios, in the units of X.
    """

    l1_ratio = 1.0

    def _path(self, columns: Array, sets: RiskSets, values: Sequence[Any]) -> Array:
        solver = _CoxSolver(columns, sets)
        penalties = solver.largest_penalty(self.l1_ratio) * np.array(values, float)
        self.penalty_ = float(penalties[-1])
        return solver.path(penalties, self.l1_ratio)[:, :-1]


class CoxElasticNet(CoxLasso):
    """`CoxLasso` with the penalty `penalty_ · (l1_ratio · Σ|b| + (1 − l1_ratio) · Σ b²/2)`.

    `penalty_` is glmnet's lambda and `l1_ratio` its alpha (Simon et al. 2011). An `l1_ratio`
    under 0.001 counts as 0.001 in finding the largest penalty.
    """

    limits: ClassVar[Limits] = CoxLasso.limits | {"l1_ratio": SHARE}

    def __init__(self, penalty_ratio: float = 0.05, l1_ratio: float = 0.5) -> None:
        self.penalty_ratio = penalty_ratio
        self.l1_ratio = l1_ratio
