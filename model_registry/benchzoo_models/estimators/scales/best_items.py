"""BISCWIT and BISCUIT (Elleman, McDougald, Condon and Revelle 2020)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from benchzoo_models.estimators.base import Array, Classifier, Regressor, Weighted
from benchzoo_models.estimators.linear import COUNT, SHARE, Limits, check_limits
from benchzoo_models.estimators.probabilities import Calibration, calibrate, class_targets
from benchzoo_models.estimators.scales.items import Scales
from benchzoo_models.forms import ItemScale


class _BestItems(Weighted):
    allows_gaps: ClassVar[bool] = True
    signs_only: ClassVar[bool] = False
    limits: ClassVar[Limits] = {"n_items": COUNT, "min_correlation": SHARE}

    def __init__(self, n_items: int = 9, min_correlation: float = 0.0) -> None:
        self.n_items = n_items
        self.min_correlation = min_correlation

    def _scales(self, X: Array, y: Array, counts: Sequence[int], weights: Array | None) -> Scales:
        return Scales(X, y, counts, self.min_correlation, self.signs_only, weights)


class BiscwitRegressor(_BestItems, Regressor):
    """A correlation-weighted scale of the best items, which may be missing (NaN).

    The `n_items` items with the largest absolute correlation, and at least `min_correlation`,
    weigh their correlation. A row's score is the mean of weight × z over its non-missing items,
    with z from the training mean and sd. The prediction is the least-squares line on the score.

    Few rows give large correlations by chance. So, beyond the paper, an item with under 90% of the
    fullest item's pairs is ranked by its correlation times the root of its share of that 90%, which
    is to rank by the test statistic r √(pairs − 1). Its weight is still its correlation.

    `correlations_` has every item's correlation (0 if undefined), `pairs_` the number of rows
    behind it, and `weights_` its weight.
    `coef_` and `intercept_` give the prediction for a row with no item missing.

    psych's `bestScales(n.item = k)` is `n_items=k + 1, min_correlation=0.1`, except that it keeps
    all items tied at the cut, and here the earlier column wins.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        check_limits(self)
        self.scale_ = scale = self._scales(X, y, [self.n_items], weights)
        self.correlations_, self.weights_ = scale.correlations, scale.weights()
        self.pairs_ = scale.pairs
        n_varying = max(np.count_nonzero(scale.inverse_sds), 1)
        self.coef_ = scale.slopes[0] * self.weights_ * scale.inverse_sds / n_varying
        self.intercept_ = scale.predict(np.zeros((1, X.shape[1])))[0, 0]

    def _predict(self, X: Array) -> Array:
        return self.scale_.predict(X)[0]

    def closed_form(self) -> ItemScale:
        return self.scale_.form()

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions for each value of `n_items`."""
        return self._scales(X, y, values, sample_weight).predict(X_new)


class BiscwitClassifier(_BestItems, Classifier):
    """`BiscwitRegressor` on a 0/1 outcome.

    For two classes its prediction is the `decision_function`, whose threshold is 0.5, not 0;
    clipped, it is the probability. Beyond the paper, more classes get a scale each and a softmax
    fitted to the training scores; `weights_` and `correlations_` then have a row per class.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        check_limits(self)
        self.scales_, self.calibrations_ = self._class_scales(X, y, [self.n_items], weights)
        per_class = slice(None) if self.calibrations_ else 0
        self.correlations_ = np.array([scale.correlations for scale in self.scales_])[per_class]
        self.weights_ = np.array([scale.weights() for scale in self.scales_])[per_class]
        self.pairs_ = self.scales_[0].pairs

    def decision_function(self, X: ArrayLike) -> Array:
        """The unclipped prediction for two classes; otherwise each class's logit."""
        rows = self._new_rows(X)
        scores = _class_scores(self.scales_, rows)[0]
        if not self.calibrations_:
            return scores[:, 0]
        return self.calibrations_[0].logits(scores)

    def predict(self, X: ArrayLike) -> Array:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim > 1 else (scores >= 0.5) * 1]

    def _predict_proba(self, X: Array) -> Array:
        return _probabilities(self.scales_, self.calibrations_, X)[0]

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for each value of `n_items`."""
        return _probabilities(*self._class_scales(X, y, values, sample_weight), X_new)

    def closed_form(self) -> ItemScale:
        forms = [scale.form() for scale in self.scales_]
        if not self.calibrations_:
            return replace(forms[0], limits=(0, 1))
        slopes, intercepts = self.calibrations_[0]
        parts = ("weights", "offsets", "intercepts")
        mixed = {
            name: np.hstack([getattr(form, name) for form in forms]) @ slopes for name in parts
        }
        return replace(forms[0], **mixed | {"intercepts": mixed["intercepts"] + intercepts})

    def _class_scales(
        self, X: Array, y: Array, counts: Sequence[int], weights: Array | None
    ) -> tuple[list[Scales], list[Calibration]]:
        scales = [self._scales(X, target, counts, weights) for target in class_targets(y)]
        if len(scales) == 1:
            return scales, []
        return scales, [
            calibrate(scores, y, weights=weights) for scores in _class_scores(scales, X)
        ]


def _class_scores(scales: list[Scales], X: Array) -> Array:
    return np.array([scale.predict(X) for scale in scales]).transpose(1, 2, 0)


def _probabilities(scales: list[Scales], calibrations: list[Calibration], X: Array) -> Array:
    scores = _class_scores(scales, X)
    if calibrations:
        return np.array([c.probabilities(s) for c, s in zip(calibrations, scores, strict=True)])
    positive = scores.clip(0, 1)
    return np.concatenate([1 - positive, positive], axis=-1)


class BiscuitRegressor(BiscwitRegressor):
    """`BiscwitRegressor` with unit weights: `weights_` holds the signs of the correlations."""

    signs_only = True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Until `n_items` is tuned, noise items weigh as much as the best one.
        tags.regressor_tags.poor_score = True
        return tags


class BiscuitClassifier(BiscwitClassifier):
    """`BiscwitClassifier` with unit weights: `weights_` holds the signs of the correlations."""

    signs_only = True
