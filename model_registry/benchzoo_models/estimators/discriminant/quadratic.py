"""Normal classes with covariances of their own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from benchzoo_models.estimators.base import Array, Classifier, Weighted, centre_and_scale
from benchzoo_models.estimators.case_weights import freedom, or_ones, weighted
from benchzoo_models.estimators.discriminant.classes import (
    class_means,
    log_priors,
    rounding_spread,
    spanned_axes,
    sphering,
)

_LEAST_VARIANCE = 1e-9


class _Normal(NamedTuple):
    """A class's mean, and its variances along the axes in which it varies."""

    mean: Array
    axes: Array
    variances: Array

    def log_density(self, Z: Array, variances: Array, rest: Array) -> Array:
        """Rows × settings. A setting has `variances` along the axes and `rest` across them."""
        offsets = Z - self.mean
        along = (offsets @ self.axes) ** 2
        total = along @ (1 / variances).T + np.log(variances).sum(axis=1)
        if n_others := Z.shape[1] - self.axes.shape[1]:
            outside = np.maximum(np.vecdot(offsets, offsets) - along.sum(axis=1), 0)
            total += outside[:, None] / rest + n_others * np.log(rest)
        return -total / 2


class QDAClassifier(Weighted, Classifier):
    """Quadratic discriminant analysis (Smith 1947).

    Redundant columns are ignored. In directions where a class does not vary (it has few rows, or
    lacks a category) it is given the variance of all the rows. A two-valued column whose rarer
    value has under 10 rows per class gets the added variance of a rounded number.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._centre, self._to_sphere = sphering(X, weights)
        Z = (X - self._centre) @ self._to_sphere
        self._log_priors, self._normals = log_priors(y, weights), []
        spread = rounding_spread(X, len(self.classes_), weights) @ self._to_sphere
        for k, mean in enumerate(class_means(Z, y, weights)):
            counts = or_ones(weights, len(y))[y == k]
            offsets = (Z[y == k] - mean) * np.sqrt(counts / freedom(counts.sum(), 1))[:, None]
            axes, variances = spanned_axes(np.vstack([offsets, spread]))
            varies = variances > _LEAST_VARIANCE
            self._normals.append(_Normal(mean, axes[:, varies], variances[varies]))

    def _predict_proba(self, X: Array) -> Array:
        Z = (X - self._centre) @ self._to_sphere
        densities = [n.log_density(Z, n.variances[None], np.ones(1)) for n in self._normals]
        return softmax(np.hstack(densities) + self._log_priors, axis=1)


class RDAClassifier(Weighted, Classifier):
    """Regularised discriminant analysis (Friedman 1989), on standardised columns.

    Parameters
    ----------
    pooling : Friedman's lambda. At 0 each class has its own covariance; at 1 they share one.
    shrinkage : Friedman's gamma, which moves a covariance towards a multiple of the identity.
    """

    def __init__(self, pooling: float = 0.5, shrinkage: float = 0.05) -> None:
        self.pooling = pooling
        self.shrinkage = shrinkage

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        if not (0 <= self.pooling <= 1 and 0 <= self.shrinkage <= 1):
            raise ValueError("pooling and shrinkage must lie between 0 and 1")
        self._centre, self._scale = centre_and_scale(X, weights)
        self._varies = np.ptp(X, axis=0) > 0
        Z = self._standardised(X)
        means = class_means(Z, y, weights)
        offsets = Z - means[y]
        self._log_priors, self._normals = log_priors(y, weights), []
        for k, mean in enumerate(means):
            shares = weighted(np.where(y == k, 1.0, self.pooling), weights)
            axes, variances = spanned_axes(offsets * np.sqrt(shares / shares.sum())[:, None])
            self._normals.append(_Normal(mean, axes, variances))

    def _standardised(self, X: Array) -> Array:
        return ((X - self._centre) / self._scale)[:, self._varies]

    def _posteriors(self, X: Array, shrinkages: Array) -> Array:
        Z, densities = self._standardised(X), []
        for normal in self._normals:
            average = normal.variances.sum() / max(Z.shape[1], 1)
            # A class without any spread is given that of all the rows.
            rest = shrinkages * average if average > _LEAST_VARIANCE else np.ones(len(shrinkages))
            rest = np.maximum(rest, _LEAST_VARIANCE)
            variances = np.outer(1 - shrinkages, normal.variances) + rest[:, None]
            densities.append(normal.log_density(Z, variances, rest))
        return softmax(np.transpose(densities) + self._log_priors, axis=2)

    def _predict_proba(self, X: Array) -> Array:
        return self._posteriors(X, np.array([self.shrinkage]))[0]

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[float],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for each value of `shrinkage`."""
        self._fit(X, y, sample_weight)
        return self._posteriors(X_new, np.array(values))
