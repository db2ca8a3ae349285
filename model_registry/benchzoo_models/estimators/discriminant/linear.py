"""Linear discriminant analysis, on the columns or on MARS's fit."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from benchzoo_models.estimators.base import Array, Classifier, Weighted, indicators
from benchzoo_models.estimators.case_weights import freedom, total_weight
from benchzoo_models.estimators.discriminant.classes import class_means, log_priors, sphering
from benchzoo_models.estimators.splines.mars import MarsBase
from benchzoo_models.forms import Terms

_LEAST_WITHIN_SHARE = 1e-6


def linear_rule(X: Array, codes: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Coefficients (classes × columns) and intercepts of the log posteriors."""
    centre, to_sphere = sphering(X, weights)
    counts, total = np.bincount(codes, weights), total_weight(X, weights)
    means = class_means(X - centre, codes, weights) @ to_sphere
    # Sphered, the scatter within classes is the identity less that between, of rank below k.
    _, between, axes = np.linalg.svd(means * np.sqrt(counts / total)[:, None], full_matrices=False)
    within = np.maximum(1 - between**2, _LEAST_WITHIN_SHARE) * total / freedom(total, len(counts))
    slopes = means @ axes.T / within @ axes
    coef = slopes @ to_sphere.T
    return coef, log_priors(codes, weights) - np.vecdot(slopes, means) / 2 - coef @ centre


class LDAClassifier(Weighted, Classifier):
    """Linear discriminant analysis: normal classes with one covariance (Fisher 1936; Rao 1948).

    Redundant columns are ignored. Along a direction that separates the classes perfectly, the
    variance within classes is taken as a millionth of the total. `coef_` and `intercept_` give
    the log odds for two classes, and otherwise a score per class.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._coef, self._intercept = self.coef_, self.intercept_ = linear_rule(X, y, weights)
        if len(self._coef) == 2:
            self.coef_, self.intercept_ = np.diff(self._coef, axis=0), np.diff(self._intercept)

    def _predict_proba(self, X: Array) -> Array:
        return softmax(X @ self._coef.T + self._intercept, axis=1)


class FDAClassifier(MarsBase, Weighted, Classifier):
    """Flexible discriminant analysis (Hastie, Tibshirani and Buja 1994).

    MARS chooses one set of terms for the optimally scored classes, and linear discriminant
    analysis runs on its fitted values. The parameters and `terms_` are `MARSRegressor`'s.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._choose_terms(X, _class_scores(y, weights), weights)
        self._rule = linear_rule(self._mars.fitted(X, [self.n_terms_])[0], y, weights)

    def _predict_proba(self, X: Array) -> Array:
        return _posteriors(self._mars.fitted(X, [self.n_terms_])[0], *self._rule)

    def closed_form(self) -> Terms:
        logits = self._mars.coefs[self.n_terms_ - 1] @ self._rule[0].T
        logits[0] += self._rule[1]
        logits = np.diff(logits) if len(self.classes_) == 2 else logits
        return self._mars.form(self._kept, logits[self._kept], logits[0])

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for each value of `n_terms`."""
        self._grow(X, _class_scores(y, sample_weight), sample_weight)
        known, new = (self._mars.fitted(rows, values) for rows in (X, X_new))
        return np.array(
            [
                _posteriors(new[v], *linear_rule(known[v], y, sample_weight))
                for v in range(len(values))
            ]
        )


def _class_scores(codes: Array, weights: Array | None) -> Array:
    """Rows × (classes − 1) uncorrelated scores of mean 0 and variance 1."""
    dummies = indicators(codes)
    centre, to_sphere = sphering(dummies, weights)
    return (dummies - centre) @ to_sphere


def _posteriors(fitted: Array, coef: Array, intercept: Array) -> Array:
    return softmax(fitted @ coef.T + intercept, axis=1)
