"""The lasso, and the methods that are a lasso with other weights or other columns."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale, two_valued
from benchzoo_models.estimators.linear import (
    NON_NEGATIVE,
    SHARE,
    Limits,
    LinearClassifier,
    LinearPath,
    LinearRegressor,
)
from benchzoo_models.estimators.penalised.ridge import gcv_ridge
from benchzoo_models.estimators.solvers.likelihoods import Gaussian, Likelihood
from benchzoo_models.estimators.solvers.penalised import Solver, solver_for
from benchzoo_models.estimators.splines.reach import Reach
from benchzoo_models.forms import Factor, Term, Terms

_EXCLUDED = 1e30


class LassoPath(LinearPath):
    """The weighted elastic net at each penalty, which a method may then refine."""

    path_parameter = "penalty_ratio"
    limits: ClassVar[Limits] = {"penalty_ratio": NON_NEGATIVE}
    l1_ratio = 1.0

    def __init__(self, penalty_ratio: float = 0.01) -> None:
        self.penalty_ratio = penalty_ratio

    def _weights(self, columns: Array, likelihood: Likelihood) -> Array | float:
        return 1.0

    def _refine(self, solver: Solver, coef: Array, penalty: float) -> Array:
        return coef

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        solver = solver_for(columns, likelihood)
        weights = self._weights(columns, likelihood)
        largest = np.abs(solver.null_pull / weights)[:, :-1].max() / max(self.l1_ratio, 1e-3)
        coef, path = solver.null, []
        for ratio in values:
            penalty = largest * ratio
            l1 = penalty * self.l1_ratio
            coef = solver.solve(coef, l1 * weights, penalty - l1)
            path.append(self._refine(solver, coef, penalty))
        self.penalty_ = float(penalty * likelihood.scale)
        return np.array(path)


def separation_guard(solver: Solver) -> float:
    """A ridge that keeps unshrunk logistic coefficients finite: a normal prior with sd 10."""
    return 0.0 if isinstance(solver.likelihood, Gaussian) else 0.01 / solver.likelihood.total


class LassoRegressor(LassoPath, LinearRegressor):
    """The lasso (Tibshirani 1996), with glmnet's conventions.

    It minimises `RSS / 2n + penalty_ · Σ|b|` on columns standardised by their population sd.
    `penalty_ratio` is `penalty_` over the smallest penalty that zeroes every coefficient.
    `coef_` is in the units of X.
    """


class LassoClassifier(LassoPath, LinearClassifier):
    """`LassoRegressor` with the mean logistic loss, or the multinomial for many classes."""


class _ElasticNet(LassoPath):
    limits: ClassVar[Limits] = LassoPath.limits | {"l1_ratio": SHARE}

    def __init__(self, penalty_ratio: float = 0.01, l1_ratio: float = 0.5) -> None:
        self.penalty_ratio = penalty_ratio
        self.l1_ratio = l1_ratio


class ElasticNetRegressor(_ElasticNet, LinearRegressor):
    """The elastic net (Zou and Hastie 2005) as glmnet defines it, without the paper's rescaling.

    The penalty is `penalty_ · (l1_ratio · Σ|b| + (1 − l1_ratio) · Σ b² / (2 sd(y)))`, so
    `penalty_` is glmnet's lambda and `l1_ratio` its alpha. `penalty_ratio` is as in
    `LassoRegressor`; an `l1_ratio` under 0.001 counts as 0.001 in finding the largest penalty.
    """


class ElasticNetClassifier(_ElasticNet, LinearClassifier):
    """`ElasticNetRegressor` with the mean logistic or multinomial loss, and no `sd(y)`."""


class _RelaxedLasso(LassoPath):
    limits: ClassVar[Limits] = LassoPath.limits | {"phi": SHARE}

    def __init__(self, penalty_ratio: float = 0.05, phi: float = 0.3) -> None:
        self.penalty_ratio = penalty_ratio
        self.phi = phi

    def _refine(self, solver: Solver, coef: Array, penalty: float) -> Array:
        l1 = np.where(coef == 0, _EXCLUDED, self.phi * penalty)
        return solver.solve(coef, l1, 0.0 if self.phi else separation_guard(solver))


class RelaxedLassoRegressor(_RelaxedLasso, LinearRegressor):
    """The relaxed lasso (Meinshausen 2007).

    The lasso at `penalty_ratio` selects columns, and a second lasso with `phi` times the penalty
    fits them: `phi=1` is the lasso, and `phi=0` least squares on its selection.
    """


class RelaxedLassoClassifier(_RelaxedLasso, LinearClassifier):
    """`RelaxedLassoRegressor` with the logistic or multinomial loss.

    At `phi=0` a normal prior with sd 10 keeps the standardised coefficients finite.
    """


class _AdaptiveLasso(LassoPath):
    limits: ClassVar[Limits] = LassoPath.limits | {"gamma": NON_NEGATIVE}

    def __init__(self, penalty_ratio: float = 1e-3, gamma: float = 1.0) -> None:
        self.penalty_ratio = penalty_ratio
        self.gamma = gamma

    def _weights(self, columns: Array, likelihood: Likelihood) -> Array:
        pilot = np.abs(gcv_ridge(columns, likelihood))
        pilot[:, -1] = 0
        return 1 / np.maximum((pilot / (pilot.max() or 1)) ** self.gamma, 1 / _EXCLUDED)


class AdaptiveLassoRegressor(_AdaptiveLasso, LinearRegressor):
    """The adaptive lasso (Zou 2006): each penalty is divided by `|pilot coefficient| ** gamma`.

    The pilot is ridge regression, which the paper advises for collinear columns, tuned by
    generalised cross-validation. The largest pilot coefficient has weight 1, and
    `penalty_ratio` is as in `LassoRegressor`.
    """


class AdaptiveLassoClassifier(_AdaptiveLasso, LinearClassifier):
    """`AdaptiveLassoRegressor` with the logistic or multinomial loss, in the pilot too."""


class _QuadraticLasso(LassoPath):
    def _coefficients(
        self, X: Array, y: Array, values: Sequence[Any], weights: Array | None = None
    ) -> tuple[Array, Array]:
        self.centre_ = centre_and_scale(X, weights)[0]
        pairs = np.column_stack(np.triu_indices(X.shape[1]))
        # The square of a column with two values is that column again.
        self.pairs_ = pairs[(pairs[:, 0] != pairs[:, 1]) | ~two_valued(X)[pairs[:, 0]]]
        # Two rare levels that never met in training have a tiny product, until a new row has both.
        self.reach_ = Reach.of(self._products(X), 0.5)
        return super()._coefficients(X, y, values, weights)

    def closed_form(self: Any) -> Terms:
        terms = [Term((Factor(column),)) for column in range(len(self.centre_))]
        for pair, low, high in zip(self.pairs_.tolist(), *self.reach_, strict=True):
            terms.append(Term(tuple(Factor(j, self.centre_[j]) for j in pair), (low, high)))
        return Terms(terms, np.atleast_2d(self.coef_).T, np.atleast_1d(self.intercept_))

    def _products(self, X: Array) -> Array:
        centred = (X - self.centre_).T
        return (centred[self.pairs_[:, 0]] * centred[self.pairs_[:, 1]]).T

    def _features(self, X: Array) -> Array:
        return np.vstack([X.T, self.reach_.hold(self._products(X)).T]).T


class QuadraticLassoRegressor(_QuadraticLasso, LinearRegressor):
    """The lasso on the columns, their squares and their pairwise products (Efron et al. 2004).

    `coef_` lists the columns, then for each row `i, j` of `pairs_` the product of columns i and
    j less their `centre_`. A product levels off half of its range beyond the training rows.
    `penalty_ratio` is as in `LassoRegressor`.
    """


class QuadraticLassoClassifier(_QuadraticLasso, LinearClassifier):
    """`QuadraticLassoRegressor` with the logistic or multinomial loss."""
