"""scikit-learn's estimator protocol, written once.

A subclass writes `_fit` and `_predict` (or `_predict_proba`). They get writable, C-ordered
float64 arrays, so a compiled kernel has one signature. Classes arrive as int64 codes
0 … k−1, each of them present, with k ≥ 2.
"""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

Array = NDArray[Any]


class _Estimator(BaseEstimator):
    allows_gaps: ClassVar[bool] = False

    def _validated(self, X: ArrayLike, y: Any = "no_validation", **options: Any) -> Any:
        finite = "allow-nan" if self.allows_gaps else True
        return validate_data(self, X, y, dtype=np.float64, ensure_all_finite=finite, **options)

    def _new_rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return np.require(self._validated(X, reset=False), requirements=["C", "W"])

    def _fit(self, X: Array, y: Array) -> None:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.allows_gaps
        return tags


class Regressor(RegressorMixin, _Estimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, target = self._validated(X, y, y_numeric=True)
        self._fit(np.require(rows, requirements=["C", "W"]), np.array(target, dtype=np.float64))
        return self

    def predict(self, X: ArrayLike) -> Array:
        return self._predict(self._new_rows(X))

    def _predict(self, X: Array) -> Array:
        raise NotImplementedError


class Classifier(ClassifierMixin, _Estimator):
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, target = self._validated(X, y)
        check_classification_targets(target)
        self.classes_, codes = np.unique(target, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"{type(self).__name__} needs 2 classes or more; y has only 1 class")
        self._fit(np.require(rows, requirements=["C", "W"]), codes.astype(np.int64))
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        return self._predict_proba(self._new_rows(X))

    def predict(self, X: ArrayLike) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _predict_proba(self, X: Array) -> Array:
        raise NotImplementedError


def generator(random_state: Any) -> np.random.Generator:
    """A NumPy generator from scikit-learn's `random_state`."""
    if isinstance(random_state, np.random.RandomState):
        random_state = check_random_state(random_state).randint(2**31)
    return np.random.default_rng(random_state)


def centre_and_scale(values: Array) -> tuple[Array, Array]:
    """Mean and population sd down the rows. A constant gets scale 1 and centres to exactly 0."""
    constant = values.min(axis=0) == values.max(axis=0)
    return (
        np.where(constant, values[0], values.mean(axis=0)),
        np.where(constant, 1.0, values.std(axis=0)),
    )


def two_valued(X: Array) -> Array:
    """Which columns hold at most two distinct values."""
    return ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)


def indicators(codes: Array) -> Array:
    """Rows × classes, 1 in each row's class."""
    return np.eye(codes.max() + 1)[codes]
