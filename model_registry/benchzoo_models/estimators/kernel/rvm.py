"""Relevance vector machines: sparse Bayesian learning with a kernel on each training row."""

from typing import Any

import numpy as np

from benchzoo_models.estimators.base import Array, Classifier, Probabilistic, Weighted, generator
from benchzoo_models.estimators.case_weights import total_weight
from benchzoo_models.estimators.copies import random_rows
from benchzoo_models.estimators.coupling import coupled_log_odds, weighted_pairs
from benchzoo_models.estimators.kernels import Kernel, Scaling
from benchzoo_models.estimators.solvers.sparse_bayes import SparseFit, fit_logistic, fit_normal


class _Relevance:
    def __init__(
        self,
        kernel: str = "rbf",
        width: float = 1.0,
        degree: int = 2,
        max_centres: int = 1000,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.width = width
        self.degree = degree
        self.max_centres = max_centres
        self.random_state = random_state

    def _design(self, X: Array, weights: Array | None) -> tuple[Array, Array]:
        """The rows that may become relevance vectors, and each one's kernel as a column."""
        self.scaling_, self.kernel_ = (
            Scaling.of(X, self.kernel, weights),
            Kernel(self.kernel, self.width, self.degree),
        )
        Z = self.scaling_(X)
        if len(Z) <= self.max_centres:
            return np.arange(len(Z)), self.kernel_.gram(Z).T
        centres = random_rows(len(Z), self.max_centres, generator(self.random_state), weights)
        return centres, self.kernel_(Z[centres], Z).T

    def _keep(self, X: Array, centres: Array, fits: list[SparseFit]) -> None:
        used = np.unique(np.concatenate([fit.columns for fit in fits]))
        self.relevance_ = centres[used]
        self.rows_ = self.scaling_(X[self.relevance_])
        self.dual_coef_ = np.zeros((len(used), len(fits)))
        for weights, fit in zip(self.dual_coef_.T, fits, strict=True):
            weights[np.searchsorted(used, fit.columns)] = fit.weights
        self.intercept_ = np.array([fit.intercept for fit in fits])

    def _latent(self, X: Array) -> Array:
        expansion = self.kernel_.expansion(self.scaling_(X), self.rows_, self.dual_coef_)
        return expansion + self.intercept_


class RelevanceVectorRegressor(_Relevance, Weighted, Probabilistic):
    """Tipping's (2001) relevance vector machine, by Tipping and Faul's (2003) fast algorithm.

    `kernel`, `width` and `degree` are those of `Kernel`. Unlike in the papers, the intercept is
    never pruned, and on a larger table only `max_centres` random rows may become relevance vectors
    (all rows are fitted). `relevance_` holds their row numbers.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        centres, design = self._design(X, weights)
        fit, self.noise_variance_ = fit_normal(design, y, weights)
        self._keep(X, centres, [fit])
        assert fit.spread
        order = np.argsort(fit.columns)
        self._posterior = fit.spread[0][order], fit.spread[1][:, order], total_weight(y, weights)

    def _variance(self, X: Array) -> Array:
        centre, root, n_rows = self._posterior
        basis = self.kernel_(self.rows_, self.scaling_(X)).T - centre
        return self.noise_variance_ * (1 + 1 / n_rows) + np.sum((basis @ root.T) ** 2, axis=1)

    def _predict(self, X: Array) -> Array:
        return self._latent(X)[:, 0]


class RelevanceVectorClassifier(_Relevance, Weighted, Classifier):
    """The logistic relevance vector machine. The parameters are `RelevanceVectorRegressor`'s.

    The Laplace approximation is renewed after each run of steps, not after each step. More than
    two classes are fitted in pairs, and their probabilities coupled.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        centres, design = self._design(X, weights)
        pairs = weighted_pairs(design, y, weights)
        fits = [fit_logistic(np.asfortranarray(d), 1.0 * t, w) for d, t, w in pairs]
        self._keep(X, centres, fits)

    def _predict_proba(self, X: Array) -> Array:
        return coupled_log_odds(self._latent(X))
