"""What linear estimators with a path share: scaling, units, prediction."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_scalar

from benchzoo_models.estimators.base import Array, Classifier, Regressor, Weighted, centre_and_scale
from benchzoo_models.estimators.logits import class_probabilities
from benchzoo_models.estimators.solvers.likelihoods import Gaussian, Likelihood, Logistic

Limits = dict[str, tuple[type, float, float]]
COUNT = (Integral, 1, np.inf)
SHARE = (Real, 0, 1)
NON_NEGATIVE = (Real, 0, np.inf)


def check_limits(estimator: Any) -> None:
    for name, (kind, low, high) in estimator.limits.items():
        check_scalar(getattr(estimator, name), name, kind, min_val=low, max_val=high)


def standardised_columns(
    X: Array, scaled: bool = True, weights: Array | None = None
) -> tuple[Array, Array, Array]:
    """The table as centred columns × rows, with each column's centre and scale."""
    columns = X.T.copy()
    centre, scale = centre_and_scale(columns.T, weights)
    if not scaled:
        scale = np.ones_like(scale)
    columns -= centre[:, None]
    columns /= scale[:, None]
    return columns, centre, scale


class LinearPath:
    """A method writes `_path`, and names the parameter whose values it takes.

    Case weights reach `_path` in the likelihood, and the columns are standardised by them.
    """

    path_parameter: ClassVar[str]
    limits: ClassVar[Limits]
    scale = True

    def _path(self, columns: Array, likelihood: Likelihood, values: Sequence[Any]) -> Array:
        """Values × outputs × (columns + 1) coefficients, the intercept last."""
        raise NotImplementedError

    def _likelihood(self, y: Array, weights: Array | None = None) -> Likelihood:
        raise NotImplementedError

    def _response(self, scores: Array) -> Array:
        """Predictions from scores whose last two axes are outputs × rows."""
        raise NotImplementedError

    def _features(self, X: Array) -> Array:
        return X

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[Any],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions, or probabilities, for each of the path parameter's values."""
        slopes, intercepts = self._coefficients(X, y, values, sample_weight)
        scores = np.tensordot(slopes, self._features(X_new).T, axes=1)
        return self._response(scores + intercepts[..., None])

    def _coefficients(
        self, X: Array, y: Array, values: Sequence[Any], weights: Array | None = None
    ) -> tuple[Array, Array]:
        columns, centre, scale = standardised_columns(self._features(X), self.scale, weights)
        likelihood = self._likelihood(y, weights)
        path = self._path(columns, likelihood, values) * likelihood.scale
        slopes = path[..., :-1] / scale
        return slopes, likelihood.centre + path[..., -1] - slopes @ centre

    def _own_coefficients(
        self, X: Array, y: Array, weights: Array | None = None
    ) -> tuple[Array, Array]:
        check_limits(self)
        slopes, intercepts = self._coefficients(X, y, [getattr(self, self.path_parameter)], weights)
        return slopes[0], intercepts[0]


class LinearRegressor(LinearPath, Weighted, Regressor):
    def _likelihood(self, y: Array, weights: Array | None = None) -> Likelihood:
        return Gaussian(y, weights)

    def _response(self, scores: Array) -> Array:
        return scores[..., 0, :]

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        (self.coef_,), (self.intercept_,) = self._own_coefficients(X, y, weights)

    def _predict(self, X: Array) -> Array:
        return self._response((self._features(X) @ self.coef_ + self.intercept_)[None])


class LinearClassifier(LinearPath, Weighted, Classifier):
    def _likelihood(self, y: Array, weights: Array | None = None) -> Likelihood:
        return Logistic(y, weights)

    def _response(self, scores: Array) -> Array:
        return class_probabilities(scores)

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self.coef_, self.intercept_ = self._own_coefficients(X, y, weights)

    def _predict_proba(self, X: Array) -> Array:
        return self._response(self.coef_ @ self._features(X).T + self.intercept_[:, None])
