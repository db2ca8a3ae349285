"""The logistic likelihood of the Bayesian kernel classifiers."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, log_expit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import weighted
from benchzoo_models.estimators.solvers.algebra import factorise, solve


def log_likelihood(latent: Array, target: Array, weights: Array | None = None) -> float:
    return float(weighted(log_expit((2 * target - 1) * latent), weights).sum())


def log_odds(target: Array, weights: Array | None = None) -> float:
    """Of a 0/1 target's share."""
    return float(np.log(weighted(target, weights).sum() / weighted(1 - target, weights).sum()))


def working_weights(
    latent: Array, target: Array, weights: Array | None = None
) -> tuple[Array, Array]:
    """The log likelihood's first derivative, and its second with the sign turned."""
    probability = expit(latent)
    curvatures = np.maximum(probability * (1 - probability), 1e-10)
    return weighted(target - probability, weights), weighted(curvatures, weights)


def posterior_mode(
    design: Array, target: Array, precisions: Array, coef: Array, weights: Array | None = None
) -> Array:
    """Logistic coefficients under independent normal priors, by Newton's method from `coef`."""

    def objective(coef: Array) -> float:
        return log_likelihood(design @ coef, target, weights) - precisions @ coef**2 / 2

    value = objective(coef)
    for _ in range(100):
        residuals, curvatures = working_weights(design @ coef, target, weights)
        gradient = residuals @ design - precisions * coef
        scaled = design * np.sqrt(curvatures)[:, None]
        step = solve(factorise(scaled.T @ scaled, precisions), gradient)
        if gradient @ step < 1e-3:
            return coef + step
        length, value = backtrack(lambda t, w=coef, s=step: objective(w + t * s), value)
        coef = coef + length * step
    return coef


def backtrack(objective: Callable[..., float], current: float) -> tuple[float, float]:
    """The first of the lengths 1, ½, ¼, … at which the objective rises, and its value there."""
    length = 1.0
    while (value := objective(length)) < current and length > 1e-9:
        length /= 2
    return length, value
