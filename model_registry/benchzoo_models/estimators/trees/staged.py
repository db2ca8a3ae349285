"""What the tree models share: one class per method, serving both tasks and a whole path."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_scalar

from benchzoo_models.estimators.base import Array, Classifier, Regressor, Weighted, centre_and_scale
from benchzoo_models.estimators.logits import class_probabilities, prior_logits

_COUNT = {"target_type": Integral, "min_val": 1}
_SHARE = {"target_type": Real, "min_val": 0, "max_val": 1, "include_boundaries": "right"}
_NON_NEGATIVE = {"target_type": Real, "min_val": 0}
_LIMITS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("n_trees", "n_rules", "max_depth", "max_leaves", "group_size"), _COUNT),
    **dict.fromkeys(("min_split", "min_leaf", "n_draws", "n_bags", "cuts_tried"), _COUNT),
    **dict.fromkeys(("column_share", "subsample", "new_column_factor", "alpha"), _SHARE),
    **dict.fromkeys(("max_features", "k"), _NON_NEGATIVE | {"include_boundaries": "neither"}),
    **dict.fromkeys(("learning_rate", "complexity", "penalty", "smoothing"), _NON_NEGATIVE),
    **dict.fromkeys(("l2", "random_strength", "n_pairs", "burn_in"), _NON_NEGATIVE),
}


@dataclass(eq=False, repr=False, kw_only=True)
class Staged:
    """A method whose one fit predicts for several values of the parameter `path`.

    A subclass writes `_grow` and `_stages`. It sees a standardised target, or class codes, and
    positive case weights or None.
    """

    path: ClassVar[str] = "n_trees"

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        raise NotImplementedError

    def _stages(self, X: Array, values: Sequence[Any]) -> Array:
        """Values × rows × outputs: one output, or a probability per class."""
        raise NotImplementedError

    def _path(
        self, X: Array, y: Array, X_new: Array, values: Sequence[Any], weights: Array | None
    ) -> Array:
        # Paths run simplest first, so the last value's fit holds the others.
        setattr(self, self.path, values[-1])
        self._grow(X, y, weights)
        return self._stages(X_new, values)

    def _check_limits(self) -> None:
        for name, value in vars(self).items():
            if name in _LIMITS and value is not None:
                check_scalar(value, name, **_LIMITS[name])

    def _outputs(self, X: Array) -> Array:
        return self._stages(X, [getattr(self, self.path)])[0]

    @property
    def _n_classes(self) -> int:
        return len(getattr(self, "classes_", ()))


class StagedRegressor(Staged, Weighted, Regressor):
    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._check_limits()
        self.centre_, self.scale_ = centre_and_scale(y, weights)
        self._grow(X, (y - self.centre_) / self.scale_, weights)

    def _predict(self, X: Array) -> Array:
        return self.centre_ + self.scale_ * self._outputs(X)[:, 0]

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[Any],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions for `X_new` at each value of the path, listed simplest first."""
        centre, scale = centre_and_scale(y, sample_weight)
        outputs = copy(self)._path(X, (y - centre) / scale, X_new, values, sample_weight)
        return centre + scale * outputs[..., 0]


class StagedClassifier(Staged, Weighted, Classifier):
    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._check_limits()
        self._grow(X, y, weights)

    def _predict_proba(self, X: Array) -> Array:
        return self._outputs(X)

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[Any],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for `X_new` at each value of the path, listed simplest first."""
        fitted = copy(self)
        fitted.classes_, codes = np.unique(y, return_inverse=True)
        return fitted._path(X, codes, X_new, values, sample_weight)


def starting_scores(y: Array, n_classes: int, weights: Array | None = None) -> Array:
    """The additive scores of a model that knows only the mean, or the classes' shares."""
    return prior_logits(y, weights) if n_classes else np.array([np.average(y, weights=weights)])


def through_link(scores: Array, n_classes: int) -> Array:
    """Additive scores as outputs. Two classes have one score, the log odds of the second."""
    scores = np.asarray(scores, dtype=np.float64)
    return class_probabilities(scores.swapaxes(-1, -2)) if n_classes else scores
