"""Ordinal models with one slope per column, which all cuts share."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from benchzoo_models.estimators.base import Array, Classifier, Weighted
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.ordinal.likelihoods import (
    ContinuationRatio,
    CumulativeLogit,
    CutLikelihood,
)
from benchzoo_models.estimators.solvers.maximum_likelihood import (
    NEGLIGIBLE,
    Derivatives,
    Objective,
    Whitened,
    all_weights,
    minimise,
    summed,
)


class Ordered:
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        # One score cannot tell apart classes that have no order.
        tags.classifier_tags.poor_score = True
        return tags


class OrdinalLine(Ordered, Weighted, Classifier):
    _likelihood: ClassVar[type[CutLikelihood]] = CumulativeLogit
    coef_: Array
    intercept_: Array

    def _predict_proba(self, X: Array) -> Array:
        return self._likelihood.probabilities(X @ self.coef_, self.intercept_)


class _MaximumLikelihood(OrdinalLine):
    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        table, weights = Whitened(X, weights), or_ones(weights, len(y))
        size, n_classes, shares = len(table.components), len(self.classes_), weights / weights.sum()

        def part(rows: slice) -> Objective:
            columns = np.ascontiguousarray(table.components[:, rows])
            likelihood = self._likelihood(y[rows], shares[rows], n_classes)

            def objective(coef: Array) -> Derivatives:
                at = likelihood.evaluate(coef[:size] @ columns, coef[size:])
                if not np.isfinite(at.loss):
                    return Derivatives(np.inf, coef, coef)
                pull = np.append(columns @ at.residuals, at.pull)
                return Derivatives(at.loss, pull, likelihood.information(at, columns))

            return objective

        # A row for each class, with its whole weight, has the same intercepts.
        classes = self._likelihood(np.arange(n_classes), np.bincount(y, weights))
        start = np.append(np.zeros(size), classes.null_intercepts())
        coef = minimise(summed(part, len(y)), start, np.full(len(start), NEGLIGIBLE))
        self.coef_, self.intercept_ = table.line(coef)

    def influence(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """From the training rows: the covariance of `coef_`, and each row's weighted dfbeta.

        The covariance inverts the observed information. `dfbeta.T @ dfbeta` is the sandwich
        estimate. A coefficient that is not identified, or that runs to infinity, has NaN.
        """
        rows = self._new_rows(X)
        weights = all_weights(rows, sample_weight)
        kept = weights > 0
        rows, codes = rows[kept], np.searchsorted(self.classes_, np.ravel(y)[kept])
        table, likelihood = Whitened(rows, weights[kept]), self._likelihood(codes, weights[kept])
        at, total = likelihood.evaluate(rows @ self.coef_, self.intercept_), likelihood.total
        pulls = np.zeros((len(table.components) + likelihood.n_cuts, len(weights)))
        pulls[:, kept] = np.vstack([table.components * at.residuals, likelihood.row_pulls(at)])
        information = likelihood.information(at, table.components)
        return table.influence(information / total, pulls / total, total)


class ProportionalOddsClassifier(_MaximumLikelihood):
    """The cumulative logit model (McCullagh 1980), by maximum likelihood.

    With the classes in sorted order, `logit P(y > j) = intercept_[j] + X @ coef_`. So `coef_` is
    the log odds ratio of a higher class, as in R's `polr`, whose `zeta` is `−intercept_`. A
    negligible ridge keeps it finite when the classes separate. Among collinear columns the
    standardised coefficients have the smallest norm.
    """


class ContinuationRatioClassifier(_MaximumLikelihood):
    """The forward continuation ratio, or sequential, model (Tutz 1991), by maximum likelihood.

    `logit P(y > j | y ≥ j) = intercept_[j] + X @ coef_`, which suits stages that are passed one
    after another. Separation and collinearity are handled as in `ProportionalOddsClassifier`.
    """

    _likelihood = ContinuationRatio
