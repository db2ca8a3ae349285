"""Bayesian ridge regression: one prior variance for all coefficients, learned from the data."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import freedom, total_weight, weighted
from benchzoo_models.estimators.linear import LinearClassifier, LinearRegressor
from benchzoo_models.estimators.one_fit import OneFit
from benchzoo_models.estimators.solvers.likelihoods import Likelihood, information
from benchzoo_models.estimators.solvers.penalised import Solver, solver_for
from benchzoo_models.estimators.solvers.spectrum import from_axes, principal_axes

# A quadrature grid for the prior variance, whose square root is half-Cauchy.
_LOG_VARIANCES = np.linspace(-18, 18, 361)
_VARIANCES = np.exp(_LOG_VARIANCES)
_LOG_PRIOR = _LOG_VARIANCES / 2 - np.log1p(_VARIANCES)


class RidgePosterior(NamedTuple):
    coef: Array
    variance: float
    """The geometric mean of the prior variance, in units of the noise's variance."""
    noise: float
    """The noise's standard deviation."""


def ridge_posterior(
    columns: Array, y: Array, unit_noise: bool = False, weights: Array | None = None
) -> RidgePosterior:
    """For centred `columns` and `y`, neither all zero."""
    total, (spreads, axes) = total_weight(y, weights), principal_axes(columns, weights)
    pull = weighted(y, weights)
    curvatures, pulls = spreads * total, axes @ (columns @ pull)
    explained = pulls**2 / curvatures
    shrinkage = 1 / (1 + np.outer(_VARIANCES, curvatures))
    squares = max(pull @ y - explained.sum(), 0.0) + shrinkage @ explained
    misfit = squares if unit_noise else freedom(total, 1) * np.log(squares)
    posterior = _grid_weights(shrinkage, misfit)
    return RidgePosterior(
        coef=(pulls * ((posterior * _VARIANCES) @ shrinkage)) @ axes,
        variance=float(np.exp(posterior @ _LOG_VARIANCES)),
        noise=1.0 if unit_noise else float(np.sqrt(posterior @ squares / total)),
    )


def _grid_weights(shrinkage: Array, misfit: Array) -> Array:
    return softmax(_LOG_PRIOR + (np.log(shrinkage).sum(axis=1) - misfit) / 2)


def _laplace_variance(solver: Solver, coef: Array) -> float:
    """The prior variance's geometric mean if the log likelihood is quadratic around `coef`."""
    design, likelihood = solver.design, solver.likelihood
    _, residuals, means = likelihood.evaluate(coef @ design)
    hessian = information(likelihood, means, design, design).reshape(coef.size, coef.size)
    pull = (residuals @ design.T).ravel() + hessian @ coef.ravel()
    is_slope = np.arange(1, coef.size + 1) % len(design) > 0
    # The intercepts are integrated out. A softmax leaves their sum free, hence the pseudo-inverse.
    mixed = hessian[is_slope][:, ~is_slope]
    via_intercepts = mixed @ np.linalg.pinv(hessian[~is_slope][:, ~is_slope], 1e-10)
    curvatures, axes = np.linalg.eigh(hessian[is_slope][:, is_slope] - via_intercepts @ mixed.T)
    kept = curvatures > 1e-12 * curvatures[-1]
    pulls = (pull[is_slope] - via_intercepts @ pull[~is_slope]) @ axes[:, kept]
    shrinkage = 1 / (1 + np.outer(_VARIANCES, curvatures[kept]))
    weights = _grid_weights(shrinkage, -_VARIANCES * (shrinkage @ pulls**2))
    return float(np.exp(weights @ _LOG_VARIANCES))


class BayesRidgeRegressor(OneFit, LinearRegressor):
    """The posterior mean of a linear model with one Gaussian prior on standardised columns.

    Where MacKay (1992) maximises the evidence, this averages over the prior's standard deviation,
    which is half-Cauchy in units of the noise's, by quadrature. The intercept and the log of the
    noise are flat a priori.
    """

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        posterior = ridge_posterior(columns, likelihood.targets[0], weights=likelihood.weights)
        return np.append(posterior.coef, 0.0)[None]


class BayesRidgeClassifier(OneFit, LinearClassifier):
    """Logistic or multinomial ridge regression whose penalty the evidence sets (MacKay 1992).

    The evidence is Laplace's approximation, and the prior's standard deviation is half-Cauchy.
    The coefficients are the posterior mode at that deviation's posterior geometric mean.
    """

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        _, axes = principal_axes(columns, likelihood.weights)
        solver = solver_for(axes @ columns, likelihood)
        coef, variance = solver.null, np.inf
        for _ in range(20):
            previous, variance = variance, _laplace_variance(solver, coef)
            coef = solver.solve(coef, 0.0, 1 / (variance * likelihood.total))
            if abs(previous - variance) < 0.05 * variance:
                break
        return from_axes(coef, axes)
