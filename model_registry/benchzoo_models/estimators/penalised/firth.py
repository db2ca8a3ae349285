"""Firth's bias-reduced logistic regression."""

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.utils import Tags

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.linear import LinearClassifier
from benchzoo_models.estimators.one_fit import OneFit
from benchzoo_models.estimators.solvers.algebra import factorise, solve
from benchzoo_models.estimators.solvers.likelihoods import Likelihood
from benchzoo_models.estimators.solvers.spectrum import from_axes, principal_axes

_MOST_STEPS, _TOLERANCE = 200, 1e-13


class FirthClassifier(OneFit, LinearClassifier):
    """Logistic regression for two classes, penalised by Jeffreys' prior (Firth 1993).

    The estimates have less bias in small samples, and stay finite when the classes separate (Heinze
    and Schemper 2002). As in R's logistf, probabilities of a rare class are pulled a little towards
    a half. Among collinear columns the standardised coefficients have the smallest norm.
    """

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        if len(likelihood.targets) > 1:
            raise ValueError("Only binary classification is supported by Firth's regression.")
        variances, axes = principal_axes(columns, likelihood.weights)
        axes = axes / np.sqrt(variances)[:, None]
        design = np.vstack([axes @ columns, np.ones(columns.shape[1])])
        coef = np.zeros(len(design))
        loss, gradient, factor = _penalised(coef, design, likelihood)
        # The loss is a sum, so its rounding error grows with the weights.
        slack = 1e-9 * max(likelihood.total / columns.shape[1], 1)
        for _ in range(_MOST_STEPS):
            step = solve(factor, gradient)
            if gradient @ step < _TOLERANCE * len(coef):
                break
            step /= max(1.0, np.abs(step @ design).max() / 5)
            while (attempt := _penalised(coef + step, design, likelihood))[0] > loss + slack:
                step /= 2
            coef, (loss, gradient, factor) = coef + step, attempt
        return from_axes(coef[None], axes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _penalised(coef: Array, design: Array, likelihood: Likelihood) -> tuple[float, Array, Array]:
    """The penalised loss, its downhill gradient, and the factor of a Hessian to step with.

    That Hessian is the one of the likelihood in which each row gains its leverage as weight.
    """
    loss, (residuals,), (shares,) = likelihood.evaluate((coef @ design)[None])
    counts = or_ones(likelihood.weights, len(shares))
    scaled = design * np.sqrt(counts * shares * (1 - shares))
    factor = factorise(scaled @ scaled.T, 1e-12)
    leverages = (solve_triangular(factor, scaled, lower=True) ** 2).sum(axis=0)
    gradient = design @ (residuals + leverages * (0.5 - shares))
    scaled *= np.sqrt(1 + leverages / counts)
    loss -= np.log(factor.diagonal()).sum()
    return loss, gradient, factorise(scaled @ scaled.T, 1e-12)
