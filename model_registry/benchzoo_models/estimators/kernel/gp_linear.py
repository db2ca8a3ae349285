"""Gaussian processes with a linear kernel, worked in the space of the weights.

The amplitude maximises the leave-one-out predictive probability (Sundararajan and Keerthi 2001).
Maximising the evidence instead would give Bayesian ridge regression. Of a weighted row, one
copy is left out at a time.
"""

import numpy as np

from benchzoo_models.estimators.base import (
    Array,
    Classifier,
    Probabilistic,
    Weighted,
    centre_and_scale,
)
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.coupling import coupled_log_odds, weighted_pairs
from benchzoo_models.estimators.kernels import Scaling
from benchzoo_models.estimators.solvers.algebra import factorise, invert_factor
from benchzoo_models.estimators.solvers.laplace import (
    log_likelihood,
    posterior_mode,
    working_weights,
)
from benchzoo_models.estimators.solvers.spectrum import principal_axes


def _scores(X: Array, weights: Array | None) -> tuple[Array, Array, Array]:
    """Orthogonal scores, and the centre and matrix that make them from X."""
    scaling = Scaling.of(X, weights=weights)
    Z = scaling(X)
    axes = principal_axes(Z.T, weights)[1].T
    return Z @ axes, scaling.centre, axes / scaling.scale


class LinearProcessRegressor(Weighted, Probabilistic):
    """A Gaussian process with a linear kernel and a flat prior on its mean.

    `amplitude_`, the signal variance over the noise variance, is the value on a grid under which
    each row is likeliest given the others.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        scores, centre, rotation = _scores(X, weights)
        mean, scale = centre_and_scale(y, weights)
        counts = or_ones(weights, len(y))
        target, amplitudes = (y - mean) / scale, np.logspace(-4, 7, 45)
        inverse = 1 / ((counts @ scores**2)[:, None] + 1 / amplitudes)
        coef = inverse * (counts * target @ scores)[:, None]
        # One minus the leverage is the noise's share in a left-out row's predictive variance.
        leverages = np.minimum(counts, 1)[:, None] * (1 / counts.sum() + scores**2 @ inverse)
        share, parts = np.maximum(1 - leverages, 1e-12), counts / counts.sum()
        noise = parts @ ((target[:, None] - scores @ coef) ** 2 / share) + 1e-300
        best = np.argmin(np.log(noise) - parts @ np.log(share))
        self.amplitude_, self.coef_ = amplitudes[best], scale * rotation @ coef[:, best]
        self.intercept_ = mean - centre @ self.coef_
        self.noise_variance_ = float(noise[best] * scale**2)
        self._posterior = centre, rotation * np.sqrt(inverse[:, best]), counts.sum()

    def _variance(self, X: Array) -> Array:
        centre, root, n_rows = self._posterior
        return self.noise_variance_ * (1 + 1 / n_rows + np.sum(((X - centre) @ root) ** 2, axis=1))

    def _predict(self, X: Array) -> Array:
        return X @ self.coef_ + self.intercept_


class LinearProcessClassifier(Weighted, Classifier):
    """A logistic Gaussian process with a linear kernel, at its posterior mode.

    Left-out rows are predicted by Laplace's approximation (Vehtari et al. 2016). More than two
    classes are fitted in pairs, and their probabilities coupled.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        scores, centre, rotation = _scores(X, weights)
        design = np.column_stack([np.ones(len(y)), scores])
        pairs = weighted_pairs(design, y, weights)
        coef = np.array([_best_mode(rows, 1.0 * t, w) for rows, t, w in pairs])
        self.weights_ = rotation @ coef[:, 1:].T
        self.offsets_ = coef[:, 0] - centre @ self.weights_

    def _predict_proba(self, X: Array) -> Array:
        return coupled_log_odds(X @ self.weights_ + self.offsets_)


def _best_mode(design: Array, target: Array, weights: Array | None) -> Array:
    coef, copies = np.zeros(design.shape[1]), np.maximum(or_ones(weights, len(target)), 1)
    best, best_value = coef, -np.inf
    for amplitude in np.logspace(-2, 4, 13):
        precisions = np.array([1e-6, *np.full(len(coef) - 1, 1 / amplitude)])
        coef = posterior_mode(design, target, precisions, coef, weights)
        latent = design @ coef
        residuals, curvatures = working_weights(latent, target, weights)
        root = invert_factor(factorise(design.T * curvatures @ design, precisions))
        variances = np.sum((design @ root.T) ** 2, axis=1) / copies
        left_out = latent - residuals * variances / np.maximum(1 - curvatures * variances, 1e-12)
        value = log_likelihood(left_out, target, weights)
        if value > best_value:
            best, best_value = coef, value
        elif value < best_value - 5:
            break
    return best
