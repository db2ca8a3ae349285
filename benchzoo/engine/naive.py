"""The baselines' estimators. They run on every resample of every comparison, so they skip
scikit-learn's input checks, which would cost more than their fits. Classes are codes from 0.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from benchzoo.metrics import Array


class Mean(BaseEstimator):
    def fit(self, X: Array, y: Array) -> Self:
        self.mean_ = y.mean()
        return self

    def predict(self, X: Array) -> Array:
        return np.full(len(X), self.mean_)


class Shares(BaseEstimator):
    def fit(self, X: Array, y: Array) -> Self:
        self.shares_ = np.bincount(y) / len(y)
        return self

    def predict_proba(self, X: Array) -> Array:
        return np.tile(self.shares_, (len(X), 1))


class LastValue(Mean):
    """Its one input is the target's last known value; where there is none, it predicts the mean."""

    def predict(self, X: Array) -> Array:
        return np.where(np.isnan(X[:, 0]), self.mean_, X[:, 0])


class LastClass(Shares):
    """Predicts the last class again, as surely as classes persisted in training.

    The last class is always the most probable, so the accuracy is the naive forecast's. The other
    classes divide the rest by their shares.
    """

    def fit(self, X: Array, y: Array) -> Self:
        repeats, known = np.sum(X[:, 0] == y), np.sum(~np.isnan(X[:, 0]))
        self.persistence_ = max((repeats + 1) / (known + 2), 0.51)
        return super().fit(X, y)

    def predict_proba(self, X: Array) -> Array:
        is_last = X[:, :1] == np.arange(len(self.shares_))
        others = ~is_last * self.shares_
        others /= others.sum(axis=1, keepdims=True)
        stays = self.persistence_ * is_last.any(axis=1, keepdims=True)
        return stays * is_last + (1 - stays) * others
