"""A classifier that is judged by its own labels."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from benchzoo_models.nesting import cloned


class OwnLabels(ClassifierMixin, BaseEstimator):
    """Its probability is 1 for the class that `estimator` predicts, and 0 for the others."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, self.estimator_ = np.unique(y), cloned(self.estimator).fit(X, y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.ravel(self.estimator_.predict(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return 1.0 * (self.predict(X)[:, None] == self.classes_)
