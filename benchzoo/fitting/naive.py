"""The baselines' estimators. They run on every resample of every comparison, so they skip
scikit-learn's input checks, which would cost more than their fits. Classes are codes from 0.
"""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from benchzoo.common.arrays import Array
from benchzoo.metrics.censoring import life_table
from benchzoo_models.estimators.case_weights import quantile, weighted, weights_of


class Mean(BaseEstimator):
    """The mean or, for a metric that another constant serves better, that quantile."""

    def __init__(self, quantile: float | None = None) -> None:
        self.quantile = quantile

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.mean_ = self._centre(y, sample_weight)
        return self

    def _centre(self, y: Array, weights: Array | None) -> float:
        if self.quantile is None:
            return float(np.average(y, weights=weights))
        return quantile(y, self.quantile, weights)

    def predict(self, X: Array) -> Array:
        return np.full(len(X), self.mean_)


class Zero(Mean):
    def _centre(self, y: Array, weights: Array | None) -> float:
        return 0.0


class Shares(BaseEstimator):
    """The classes' shares or, for a metric that rewards it, always one class."""

    def __init__(self, always: int | None = None) -> None:
        self.always = always

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        totals = np.bincount(y, sample_weight)
        self.shares_ = totals / totals.sum()
        if self.always is not None and self.always < len(self.shares_):
            self.shares_ = np.eye(len(self.shares_))[self.always]
        return self

    def predict_proba(self, X: Array) -> Array:
        return np.tile(self.shares_, (len(X), 1))


class KaplanMeier(BaseEstimator):
    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.table_ = life_table(y["time"], y["event"], sample_weight)
        return self

    def predict_survival(self, X: Array, times: Array) -> Array:
        return np.tile(self.table_.survival(times), (len(X), 1))


class SeriesMean(Mean):
    """Its one input numbers the series. One that training lacks gets the mean of all."""

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        series = pd.Series(y).groupby(X[:, 0]).indices.items()
        means = {code: self._centre(y[own], weights_of(own, sample_weight)) for code, own in series}
        self.means_ = pd.Series(means)
        return super().fit(X, y, sample_weight)

    def predict(self, X: Array) -> Array:
        return self.means_.reindex(X[:, 0], fill_value=self.mean_).to_numpy()


class SeriesShares(Shares):
    """Each series' own shares, with one row's worth of everyone's, so that none is zero."""

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        rows = weighted(np.eye(y.max() + 1)[y].T, sample_weight).T
        self.counts_ = pd.DataFrame(rows).groupby(X[:, 0]).sum()
        return super().fit(X, y, sample_weight)

    def predict_proba(self, X: Array) -> Array:
        counts = self.counts_.reindex(X[:, 0], fill_value=0).to_numpy() + self.shares_
        return counts / counts.sum(axis=1, keepdims=True)


class LastValue(Mean):
    """Its one input is the target's last known value; where there is none, it predicts the mean."""

    def predict(self, X: Array) -> Array:
        return np.where(np.isnan(X[:, 0]), self.mean_, X[:, 0])


class LastClass(Shares):
    """Predicts the last class again, as surely as classes persisted in training.

    The last class is always the most probable, so the accuracy is the naive forecast's. The other
    classes divide the rest by their shares.
    """

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        masks = np.array([X[:, 0] == y, ~np.isnan(X[:, 0])])
        repeats, known = weighted(masks, sample_weight).sum(axis=1)
        self.persistence_ = max((repeats + 1) / (known + 2), 0.51)
        return super().fit(X, y, sample_weight)

    def predict_proba(self, X: Array) -> Array:
        is_last = X[:, :1] == np.arange(len(self.shares_))
        others = ~is_last * self.shares_
        others /= others.sum(axis=1, keepdims=True)
        stays = self.persistence_ * is_last.any(axis=1, keepdims=True)
        return stays * is_last + (1 - stays) * others
