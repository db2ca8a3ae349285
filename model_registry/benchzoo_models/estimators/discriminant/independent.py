"""Classifiers that treat the columns as independent within a class."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from benchzoo_models.estimators.base import Array, Classifier, Weighted, centre_and_scale
from benchzoo_models.estimators.case_weights import freedom, total_weight, weighted, weights_of
from benchzoo_models.estimators.discriminant.classes import class_means, log_priors

_KERNELS = 48
_LEAST_VARIANCE = 1e-9


def _quantile_bins(Z: Array, weights: Array | None) -> list[tuple[float, Array, Array]]:
    """Each bin's share of the rows, with its mean and variance in every column."""
    if weights is None or not Z.size:
        bins = np.array_split(np.sort(Z, axis=0), min(_KERNELS, len(Z)))
        return [(len(b) / len(Z), b.mean(axis=0), b.var(axis=0)) for b in bins]
    n_copies = max(round(weights.sum()), len(Z))
    n_bins = min(_KERNELS, n_copies)
    shares = (n_copies // n_bins + (np.arange(n_bins) < n_copies % n_bins)) / n_copies
    # The sorted columns lie end to end, each of length 1. An edge may cut through a row.
    order = np.argsort(Z.T, axis=1)
    values = np.take_along_axis(Z.T, order, axis=1).ravel()
    lengths = weights[order].ravel() / weights.sum()
    places, edges = (np.cumsum(np.append(0, v)) for v in (lengths, np.tile(shares, Z.shape[1])))

    def bin_means(values: Array) -> Array:
        sums = np.interp(edges, places, np.cumsum(np.append(0, lengths * values)))
        return (np.diff(sums).reshape(-1, n_bins) / shares).T

    means = bin_means(values)
    return list(zip(shares, means, np.maximum(bin_means(values**2) - means**2, 0), strict=True))


class _Marginals:
    """One class's columns, each summarised by the mean and variance of up to 48 quantile bins."""

    def __init__(self, offsets: Array, mean: Array, variance: Array, weights: Array | None) -> None:
        self.mean, self.sd = mean, np.sqrt(variance)
        self.bins = _quantile_bins(offsets / self.sd, weights)

    def log_density(self, Z: Array, bandwidth: float) -> Array:
        z = (Z - self.mean) / self.sd
        if bandwidth == 1:
            return -np.vecdot(z, z) / 2 - np.log(self.sd).sum()
        kept = 1 - bandwidth**2
        density = np.full(z.shape, np.finfo(float).tiny)
        for share, centre, spread in self.bins:
            variance = bandwidth**2 + kept * spread
            exponent = (z - np.sqrt(kept) * centre) ** 2 / (-2 * variance)
            density += share / np.sqrt(variance) * np.exp(exponent)
        return np.log(density).sum(axis=1) - np.log(self.sd).sum()


class NaiveBayesClassifier(Weighted, Classifier):
    """Naive Bayes with normal or kernel densities (John and Langley 1995).

    A column with two values is a Bernoulli variable. The others get a kernel estimate whose
    points are drawn towards their mean, so that smoothing adds no variance (Jones 1991). A class
    of over 48 rows has a kernel for each of 48 quantile bins.

    Parameters
    ----------
    bandwidth : the kernel's share of the class's standard deviation; 1 gives a normal density.
    smoothing : rows added to a class: of each value of a two-valued column (Laplace's rule), and
        with the pooled variance for the others.
    """

    def __init__(self, bandwidth: float = 1.0, smoothing: float = 1.0) -> None:
        self.bandwidth = bandwidth
        self.smoothing = smoothing

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        if not 0 < self.bandwidth <= 1 or self.smoothing <= 0:
            raise ValueError("bandwidth must be above 0 and at most 1, and smoothing positive")
        low, high = X.min(axis=0), X.max(axis=0)
        self._numeric = ((low < X) & (high > X)).any(axis=0)
        self._binary = (low < high) & ~self._numeric
        self._middle = (low + high)[self._binary] / 2
        counts = np.bincount(y, weights)[:, None]
        highs = counts * class_means(X[:, self._binary] > self._middle, y, weights)
        self._log_high, self._log_low = (
            np.log((seen + self.smoothing) / (counts + 2 * self.smoothing))
            for seen in (highs, np.maximum(counts - highs, 0))
        )
        numbers = X[:, self._numeric]
        means = class_means(numbers, y, weights)
        offsets = numbers - means[y]
        squares = counts * class_means(offsets**2, y, weights)
        shares = counts[:, 0] / counts.sum()
        within, between = squares.sum(axis=0) / counts.sum(), shares @ (means - shares @ means) ** 2
        pooled = np.maximum(within, _LEAST_VARIANCE * (within + between))
        variances = (squares + self.smoothing * pooled) / (counts + self.smoothing)
        self._log_priors = log_priors(y, weights)
        self._marginals = [
            _Marginals(offsets[y == k], means[k], variances[k], weights_of(y == k, weights))
            for k in range(len(means))
        ]

    def _posteriors(self, X: Array, bandwidths: Sequence[float]) -> Array:
        is_high, numbers = X[:, self._binary] > self._middle, X[:, self._numeric]
        scores = self._log_priors + is_high @ self._log_high.T + ~is_high @ self._log_low.T
        densities = [[m.log_density(numbers, h) for m in self._marginals] for h in bandwidths]
        return softmax(scores + np.swapaxes(densities, 1, 2), axis=2)

    def _predict_proba(self, X: Array) -> Array:
        return self._posteriors(X, [self.bandwidth])[0]

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[float],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for each value of `bandwidth`."""
        self._fit(X, y, sample_weight)
        return self._posteriors(X_new, values)


class ShrunkenCentroidsClassifier(Weighted, Classifier):
    """Nearest shrunken centroids (Tibshirani, Hastie, Narasimhan and Chu 2002).

    The paper adds the median standard deviation to each column's. Here the columns are
    standardised first and the two are averaged, since the sum makes the log odds of a typical
    column four times too small.

    Parameters
    ----------
    threshold : the soft threshold, as a share of the smallest that removes every column.

    Attributes
    ----------
    centroids_ : the shrunken centroids, classes × columns, in the units of X.
    """

    def __init__(self, threshold: float = 0.1) -> None:
        self.threshold = threshold

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        if not 0 <= self.threshold <= 1:
            raise ValueError(f"threshold must lie between 0 and 1, not {self.threshold}")
        self._centre, scale = centre_and_scale(X, weights)
        Z, counts = (X - self._centre) / scale, np.bincount(y, weights)
        means, total = class_means(Z, y, weights), total_weight(y, weights)
        squares = weighted((Z - means[y]).T ** 2, weights).sum(axis=1)
        sd = np.sqrt(squares / freedom(total, len(counts)))
        varies = sd > np.sqrt(_LEAST_VARIANCE)
        sd = (sd + (np.median(sd[varies]) if varies.any() else 1.0)) / 2
        self._unit, self._log_priors = scale * sd, log_priors(y, weights)
        self._errors = np.sqrt(1 / counts - 1 / total)[:, None]
        self._statistics = means / sd / self._errors
        self.centroids_ = self._centre + self._unit * self._shrunken(self.threshold)

    def _shrunken(self, threshold: float) -> Array:
        limit = threshold * np.abs(self._statistics).max()
        return self._errors * (self._statistics - np.clip(self._statistics, -limit, limit))

    def _posteriors(self, X: Array, thresholds: Sequence[float]) -> Array:
        centroids = np.array([self._shrunken(threshold) for threshold in thresholds])
        scores = (X - self._centre) / self._unit @ centroids.swapaxes(1, 2)
        offsets = self._log_priors - np.vecdot(centroids, centroids) / 2
        return softmax(scores + offsets[:, None], axis=2)

    def _predict_proba(self, X: Array) -> Array:
        return self._posteriors(X, [self.threshold])[0]

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[float],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for each value of `threshold`."""
        self._fit(X, y, sample_weight)
        return self._posteriors(X_new, values)
