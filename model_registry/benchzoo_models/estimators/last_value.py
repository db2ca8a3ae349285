"""The naive forecast. Its one input column is the target's last known value, or NaN."""

import numpy as np

from benchzoo_models.estimators.base import Array, Classifier, Regressor, indicators


class LastValueRegressor(Regressor):
    """Predicts its input, or the training mean where that is missing."""

    allows_gaps = True

    def _fit(self, X: Array, y: Array) -> None:
        self.mean_ = y.mean()

    def _predict(self, X: Array) -> Array:
        return np.where(np.isnan(X[:, 0]), self.mean_, X[:, 0])


class LastValueClassifier(Classifier):
    """Predicts the last class again, as surely as classes persisted in training.

    The last class is always the most probable, so the accuracy is the naive forecast's. The other
    classes divide the rest by their shares.
    """

    allows_gaps = True

    def _fit(self, X: Array, y: Array) -> None:
        self.shares_ = indicators(y).mean(axis=0)
        repeats, known = np.sum(X[:, 0] == self.classes_[y]), np.sum(~np.isnan(X[:, 0]))
        self.persistence_ = max((repeats + 1) / (known + 2), 0.51)

    def _predict_proba(self, X: Array) -> Array:
        is_last = X[:, :1] == self.classes_
        others = ~is_last * self.shares_
        others /= others.sum(axis=1, keepdims=True)
        stays = self.persistence_ * is_last.any(axis=1, keepdims=True)
        return stays * is_last + (1 - stays) * others
