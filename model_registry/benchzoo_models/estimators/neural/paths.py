"""What the neural estimators share: scaling, and fitting a whole path at once."""

from collections.abc import Sequence
from copy import copy
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from benchzoo_models.estimators.base import (
    Array,
    Classifier,
    Regressor,
    Weighted,
    centre_and_scale,
    two_valued,
)
from benchzoo_models.estimators.probabilities import class_targets


class PathEstimator(BaseEstimator):
    """A subclass maps scaled inputs to columns of targets, once for each value of a parameter.

    The targets are the standardised outcome or class indicators (of the second class alone,
    where there are two).
    """

    _path_parameter: ClassVar[str]
    _may_be_zero: ClassVar[tuple[str, ...]] = ()

    def _learn(
        self, X: Array, targets: Array, values: Sequence[Any], weights: Array | None
    ) -> None:
        raise NotImplementedError

    def _outputs(self, X: Array) -> Array:
        """The expected targets, as values × rows × columns."""
        raise NotImplementedError

    def _encode(self, y: Array, weights: Array | None) -> Array:
        raise NotImplementedError

    def _decode(self, outputs: Array) -> Array:
        raise NotImplementedError

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[Any],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions, or class probabilities, for each value in turn."""
        fitted = copy(self)
        fitted._fit_path(X, y, values, sample_weight)
        return fitted._predictions(X_new)

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._fit_path(X, y, [getattr(self, self._path_parameter)], weights)

    def _fit_path(self, X: Array, y: Array, values: Sequence[Any], weights: Array | None) -> None:
        for name, value in self.get_params().items():
            if isinstance(value, Real) and not isinstance(value, bool) and name != "random_state":
                zero_allowed = name in self._may_be_zero
                if not (float(value) > 0 or (zero_allowed and value == 0)):
                    wanted = "zero or more" if zero_allowed else "positive"
                    raise ValueError(f"{name} must be {wanted}, not {value}")
        self.centre_, self.scale_ = input_scales(X, weights)
        self._learn((X - self.centre_) / self.scale_, self._encode(y, weights), values, weights)

    def _predictions(self, X: Array) -> Array:
        return self._decode(self._outputs((X - self.centre_) / self.scale_))


def input_scales(X: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Standardise, but give a two-valued column a step of 1: a rare level must not dominate.

    A constant column taught the model nothing, so new values in it are scaled to zero.
    """
    low, high = X.min(axis=0), X.max(axis=0)
    centre, spread = centre_and_scale(X, weights)
    return centre, np.where(low == high, np.inf, np.where(two_valued(X), high - low, spread))


class PathRegressor(PathEstimator, Weighted, Regressor):
    def _encode(self, y: Array, weights: Array | None) -> Array:
        self.target_centre_, self.target_scale_ = centre_and_scale(y, weights)
        return ((y - self.target_centre_) / self.target_scale_)[:, None]

    def _decode(self, outputs: Array) -> Array:
        return self.target_centre_ + self.target_scale_ * outputs[..., 0]

    def _predict(self, X: Array) -> Array:
        return self._predictions(X)[0]


class PathClassifier(PathEstimator, Weighted, Classifier):
    def _encode(self, y: Array, weights: Array | None) -> Array:
        return np.column_stack(class_targets(y))

    def _decode(self, outputs: Array) -> Array:
        outputs = np.clip(outputs, 0, 1)
        if outputs.shape[-1] == 1:
            return np.concatenate([1 - outputs, outputs], axis=-1)
        return outputs

    def _predict_proba(self, X: Array) -> Array:
        return self._predictions(X)[0]
