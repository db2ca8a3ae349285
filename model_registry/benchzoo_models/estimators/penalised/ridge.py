"""Ridge regression, worked out on the principal axes."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import weighted
from benchzoo_models.estimators.linear import (
    NON_NEGATIVE,
    Limits,
    LinearClassifier,
    LinearPath,
    LinearRegressor,
)
from benchzoo_models.estimators.solvers.likelihoods import Gaussian, Likelihood, Tweedie
from benchzoo_models.estimators.solvers.penalised import solver_for
from benchzoo_models.estimators.solvers.spectrum import from_axes, principal_axes


def ridge_path(
    columns: Array, spectrum: tuple[Array, Array], likelihood: Likelihood, penalties: Array
) -> Array:
    """Minimisers of `mean loss + penalty · Σ b²/2`, given the columns' principal axes."""
    variances, axes = spectrum
    if isinstance(likelihood, Gaussian):
        path = np.zeros((len(penalties), 1, len(axes) + 1))
        target = weighted(likelihood.targets[0], likelihood.weights)
        covariances = axes @ (columns @ target) / likelihood.total
        path[:, 0, :-1] = covariances / (variances + penalties[:, None])
        return from_axes(path, axes)
    solver = solver_for(axes @ columns, likelihood)
    coef = solver.null
    return from_axes(np.array([coef := solver.solve(coef, 0.0, l2) for l2 in penalties]), axes)


def gcv_ridge(columns: Array, likelihood: Likelihood) -> Array:
    """Ridge coefficients at the penalty that generalised cross-validation picks.

    For classes the penalty is picked by least squares on the class indicators.
    """
    variances, axes = spectrum = principal_axes(columns, likelihood.weights)
    n_rows, targets = likelihood.total, weighted(likelihood.targets, likelihood.weights)
    covariances = axes @ (columns @ targets.T) / n_rows
    explained = (covariances**2).sum(axis=1) / variances
    offsets = likelihood.targets - targets.sum(axis=1, keepdims=True) / n_rows
    unexplained = max(np.vdot(targets, offsets) / n_rows - explained.sum(), 0)
    penalties = variances.max(initial=1) * np.logspace(1, -8, 28)
    shrinkage = penalties[:, None] / (variances + penalties[:, None])
    # Leaving at least one degree of freedom keeps the criterion from favouring interpolation.
    freedom = np.maximum(n_rows - 2 - (1 - shrinkage).sum(axis=1), 1e-9)
    best = np.argmin((unexplained + shrinkage**2 @ explained) / freedom**2)
    penalty = penalties[[best]] * likelihood.null_curvature
    return ridge_path(columns, spectrum, likelihood, penalty)[0]


class _Ridge(LinearPath):
    path_parameter = "penalty_ratio"
    limits: ClassVar[Limits] = {"penalty_ratio": NON_NEGATIVE}

    def __init__(self, penalty_ratio: float = 1e-3) -> None:
        self.penalty_ratio = penalty_ratio

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        spectrum = principal_axes(columns, likelihood.weights)
        penalties = spectrum[0].max(initial=0) * likelihood.null_curvature * np.array(values)
        self.penalty_ = float(penalties[-1])
        return ridge_path(columns, spectrum, likelihood, penalties)


class RidgeRegressor(_Ridge, LinearRegressor):
    """Ridge regression (Hoerl and Kennard 1970) on standardised columns.

    It minimises `RSS / 2n + penalty_ · Σ b²/2`. `penalty_ratio` is `penalty_` over the variance
    of the first principal component, so a ratio of 1 halves that component's coefficient.
    """


class RidgeClassifier(_Ridge, LinearClassifier):
    """Logistic or multinomial ridge regression (le Cessie and van Houwelingen 1992).

    It minimises `−loglik / n + penalty_ · Σ b²/2` on standardised columns. `penalty_ratio` is
    `penalty_` over the loss's curvature along the first principal component, at zero.
    """


class TweedieRegressor(_Ridge, LinearRegressor):
    """A generalised linear model with a log link, for a non-negative target (Jørgensen 1987).

    The variance is proportional to `mean ** power`: 1 is Poisson, 2 is gamma, and between them
    lie amounts with exact zeros. `penalty_ratio` sets a ridge penalty as in `RidgeRegressor`,
    for the target divided by its mean. The prediction is `exp(X @ coef_ + intercept_)`.
    """

    limits: ClassVar[Limits] = _Ridge.limits | {"power": (Real, 1, 2)}

    def __init__(self, penalty_ratio: float = 1e-3, power: float = 1.5) -> None:
        self.penalty_ratio = penalty_ratio
        self.power = power

    def _likelihood(self, y: Array, weights: Array | None = None) -> Likelihood:
        if y.min() < 0 or (self.power == 2 and y.min() == 0):
            kind = "positive" if self.power == 2 else "non-negative"
            raise ValueError(f"power={self.power} needs a {kind} target; y goes down to {y.min()}")
        return Tweedie(y, self.power, weights)

    def _response(self, scores: Array) -> Array:
        # A far outlier must leave its squared error finite.
        return np.exp(np.minimum(scores[..., 0, :], 300))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags
