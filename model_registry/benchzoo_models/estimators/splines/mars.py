"""Multivariate adaptive regression splines."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from benchzoo_models.estimators.base import Array, Classifier, Regressor, Weighted
from benchzoo_models.estimators.case_weights import or_ones, total_weight
from benchzoo_models.estimators.logits import class_probabilities, prior_logits
from benchzoo_models.estimators.penalised.logistic import fit_logistic
from benchzoo_models.estimators.probabilities import class_targets
from benchzoo_models.estimators.splines.knots import knot_grid
from benchzoo_models.estimators.splines.mars_terms import TARGET_MARGIN, MarsTerms
from benchzoo_models.estimators.splines.reach import Reach
from benchzoo_models.forms import Terms

_MAX_KNOTS = 100
# Terms chosen to fit the classes often separate them, and then the likelihood has no maximum.
_PRIOR_PRECISION = 0.25


class MarsBase(BaseEstimator):
    """The parameters and the choice of terms, for every estimator built on one MARS fit."""

    _coef: Array

    def __init__(
        self, degree: int = 1, max_terms: int = 21, n_terms: int | None = None, tol: float = 1e-4
    ) -> None:
        self.degree = degree
        self.max_terms = max_terms
        self.n_terms = n_terms
        self.tol = tol

    def _grow(self, X: Array, Y: Array, weights: Array | None = None) -> None:
        grid, counts = knot_grid(X, _MAX_KNOTS, weights), or_ones(weights, len(X))
        self._mars = MarsTerms(X, Y, counts, grid, self.degree, self.max_terms, self.tol, weights)

    def _choose_terms(self, X: Array, Y: Array, weights: Array | None = None) -> None:
        self._grow(X, Y, weights)
        self.n_terms_ = self._mars.size(self.n_terms)
        self.gcv_ = float(self._mars.gcv()[self.n_terms_ - 1])
        self._kept = self._mars.kept(self.n_terms_)
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(X.shape[1])])
        self.describe_in(names, np.zeros(len(names)), np.ones(len(names)))

    def describe_in(self, names: Sequence[str], centre: Array, scale: Array) -> None:
        """Restate `terms_` and `term_coef_`, for X that was (columns − centre) / scale."""
        self.terms_ = [self._mars.label(term, names, centre, scale) for term in self._kept]
        columns = ([factor.column for factor in self._mars.factors(term)] for term in self._kept)
        self._term_scales = np.array([scale[own].prod() for own in columns])

    @property
    def term_coef_(self) -> Array:
        return self._coef / self._term_scales


class MARSRegressor(MarsBase, Weighted, Regressor):
    """Multivariate adaptive regression splines (Friedman 1991).

    A forward pass adds mirrored pairs of hinges, each times a term already there, and a backward
    pass drops the least useful terms. Departures from the paper: knots come from about 100
    quantiles of a column; a product keeps twice the usual distance from the ends of its data;
    and the fit stays piecewise linear. Extrapolation is limited in two ways. A new row follows the
    terms only until its leverage is 1, the most that a training row can have, and a prediction
    leaves the target's range by at most a tenth of it.

    Parameters
    ----------
    degree : the most hinges in one product; 1 gives an additive model.
    max_terms : where the forward pass stops, the intercept included; at most half the rows.
    n_terms : terms left after pruning, the intercept included; None lets GCV choose.
    tol : the forward pass also stops when a step adds less than this to R².

    Attributes
    ----------
    terms_ : the terms as text, such as "h(age - 28) * h(180 - water)", with h(u) = max(0, u).
    term_coef_, intercept_ : a coefficient for each of `terms_`, and the constant.
    n_terms_, gcv_ : the size after pruning, and its generalised cross-validation error.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._choose_terms(X, y[:, None], weights)
        self._reach = Reach.of(y, TARGET_MARGIN)
        coefs = self._mars.coefs[self.n_terms_ - 1, :, 0]
        self.intercept_, self._coef = float(coefs[0]), coefs[self._kept]

    def _predict(self, X: Array) -> Array:
        terms = self._mars.basis(X)[:, self._kept]
        return self._reach.hold(terms @ self._coef + self.intercept_)

    def closed_form(self) -> Terms:
        form = self._mars.form(self._kept, self._coef[:, None], np.array([self.intercept_]))
        return replace(form, limits=(float(self._reach.low), float(self._reach.high)))

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions for each value of `n_terms`."""
        self._grow(X, y[:, None], sample_weight)
        return Reach.of(y, TARGET_MARGIN).hold(self._mars.fitted(X_new, values)[:, :, 0])


class MARSClassifier(MarsBase, Weighted, Classifier):
    """Logistic or multinomial regression on the terms that MARS picks for the class indicators.

    The parameters and attributes are `MARSRegressor`'s; `term_coef_` has a row per class, or one
    for two classes. A standardised term's coefficient has a normal prior of standard deviation 2.
    """

    def _logistic(self, basis: Array, y: Array, weights: Array | None) -> tuple[Array, Array]:
        if not basis.shape[1]:
            intercept = prior_logits(y, weights)
            return np.empty((len(intercept), 0)), intercept
        penalty = _PRIOR_PRECISION / total_weight(y, weights)
        return fit_logistic(np.ascontiguousarray(basis), y, penalty, weights)

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._choose_terms(X, np.column_stack(class_targets(y)), weights)
        basis = self._mars.basis(X)[:, self._kept]
        self._coef, self.intercept_ = self._logistic(basis, y, weights)

    def _predict_proba(self, X: Array) -> Array:
        return _probabilities(self._mars.basis(X)[:, self._kept], self._coef, self.intercept_)

    def closed_form(self) -> Terms:
        return self._mars.form(self._kept, self._coef.T, self.intercept_)

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for each value of `n_terms`."""
        self._grow(X, np.column_stack(class_targets(y)), sample_weight)
        known, new = self._mars.basis(X), self._mars.basis(X_new)
        sizes, by_size = [self._mars.size(n_terms) for n_terms in values], {}
        for size in set(sizes):
            kept = self._mars.kept(size)
            fit = self._logistic(known[:, kept], y, sample_weight)
            by_size[size] = _probabilities(new[:, kept], *fit)
        return np.array([by_size[size] for size in sizes])


def _probabilities(basis: Array, coef: Array, intercept: Array) -> Array:
    return class_probabilities(coef @ basis.T + intercept[:, None])
