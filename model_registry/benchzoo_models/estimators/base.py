"""scikit-learn's estimator protocol, written once.

A subclass writes `_fit` and `_predict` (or `_predict_proba`). They get writable, C-ordered
float64 arrays, so a compiled kernel has one signature. Classes arrive as int64 codes
0 … k−1, each of them present, with k ≥ 2. With `Weighted` among its bases, it takes case weights.
"""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

Array = NDArray[Any]


class _Estimator(BaseEstimator):
    allows_gaps: ClassVar[bool] = False

    def _validated(self, X: ArrayLike, y: Any = "no_validation", **options: Any) -> Any:
        finite = "allow-nan" if self.allows_gaps else True
        return validate_data(self, X, y, dtype=np.float64, ensure_all_finite=finite, **options)

    def _new_rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return np.require(self._validated(X, reset=False), requirements=["C", "W"])

    def _target(self, y: Array) -> Array:
        raise NotImplementedError

    def _fit(self, X: Array, y: Array) -> None:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, target = self._validated(X, y)
        self._fit(np.require(rows, requirements=["C", "W"]), self._target(target))
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.allows_gaps
        return tags


class Regressor(RegressorMixin, _Estimator):
    def _target(self, y: Array) -> Array:
        return np.array(y, dtype=np.float64)

    def predict(self, X: ArrayLike) -> Array:
        return self._predict(self._new_rows(X))

    def _predict(self, X: Array) -> Array:
        raise NotImplementedError


class Probabilistic(Regressor):
    """A regressor with a predictive distribution. Write `_variance`, with the noise in it."""

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """With `return_std`, also the standard deviation of a new observation of weight 1."""
        mean = self._predict(rows := self._new_rows(X))
        return (mean, np.sqrt(self._variance(rows))) if return_std else mean

    def _variance(self, X: Array) -> Array:
        raise NotImplementedError


class Classifier(ClassifierMixin, _Estimator):
    def _target(self, y: Array) -> Array:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"{type(self).__name__} needs 2 classes or more; y has only 1 class")
        return codes.astype(np.int64)

    def predict_proba(self, X: ArrayLike) -> Array:
        return self._predict_proba(self._new_rows(X))

    def predict(self, X: ArrayLike) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _predict_proba(self, X: Array) -> Array:
        raise NotImplementedError


class Weighted:
    """List it before `Regressor` or `Classifier`, and write `_fit(X, y, weights=None)`.

    A row of weight 3 counts as three rows. `_fit` gets positive weights, or none.
    """

    def fit(self: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Any:
        if sample_weight is None:
            return _Estimator.fit(self, X, y)
        rows, target = self._validated(X, y)
        kept, weights = counted_rows(sample_weight, rows)
        self._fit(np.ascontiguousarray(rows[kept]), self._target(target[kept]), weights)
        return self


def counted_rows(sample_weight: ArrayLike, X: Array) -> tuple[Array, Array]:
    """A mask of the rows of positive weight, and their weights."""
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise ValueError("sample_weight needs at least one weight that is not zero")
    return weights > 0, weights[weights > 0]


def generator(random_state: Any) -> np.random.Generator:
    """A NumPy generator from scikit-learn's `random_state`."""
    if isinstance(random_state, np.random.RandomState):
        random_state = check_random_state(random_state).randint(2**31)
    return np.random.default_rng(random_state)


def centre_and_scale(values: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Mean and population sd down the rows. A constant gets scale 1 and centres to exactly 0."""
    constant = values.min(axis=0) == values.max(axis=0)
    if weights is None:
        mean, sd = values.mean(axis=0), values.std(axis=0)
    else:
        mean = weights @ values / weights.sum()
        sd = np.sqrt(weights @ (values - mean) ** 2 / weights.sum())
    return np.where(constant, values[0], mean), np.where(constant, 1.0, sd)


def two_valued(X: Array) -> Array:
    """Which columns hold at most two distinct values."""
    return ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)


def indicators(codes: Array) -> Array:
    """Rows × classes, 1 in each row's class."""
    return np.eye(codes.max() + 1)[codes]
