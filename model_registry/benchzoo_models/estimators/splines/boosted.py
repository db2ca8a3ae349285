"""Componentwise boosting of straight lines and of splines."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator

from benchzoo_models.estimators.base import Array, Classifier, Regressor, Weighted, centre_and_scale
from benchzoo_models.estimators.logits import class_probabilities
from benchzoo_models.estimators.splines.additive import AdditiveBasis, additive_basis
from benchzoo_models.estimators.splines.booster import Booster


class _Boosted(BaseEstimator):
    n_steps: int

    def _booster(self, X: Array, weights: Array | None) -> Booster:
        raise NotImplementedError

    def _features(self, X: Array) -> Array:
        raise NotImplementedError

    def _keep(self, coefs: Array, intercepts: Array) -> None:
        self._coefs, self._intercepts = coefs, intercepts

    def _scores(self, X: Array, coefs: Array, intercepts: Array) -> Array:
        return coefs @ self._features(X) + intercepts[..., None]


class _BoostedRegressor(_Boosted, Weighted, Regressor):
    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        coefs, intercepts = self._booster(X, weights).squared_loss(y, [self.n_steps])
        self._keep(coefs[0], intercepts[0])

    def _predict(self, X: Array) -> Array:
        return self._scores(X, self._coefs, self._intercepts)

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions for each value of `n_steps`."""
        return self._scores(X_new, *self._booster(X, sample_weight).squared_loss(y, values))


class _BoostedClassifier(_Boosted, Weighted, Classifier):
    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        coefs, intercepts = self._booster(X, weights).log_loss(y, [self.n_steps])
        self._keep(coefs[0], intercepts[0])

    def _predict_proba(self, X: Array) -> Array:
        return class_probabilities(self._scores(X, self._coefs, self._intercepts))

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for each value of `n_steps`."""
        fits = self._booster(X, sample_weight).log_loss(y, values)
        return class_probabilities(self._scores(X_new, *fits))


class _Lines(_Boosted):
    def __init__(self, n_steps: int = 300, learning_rate: float = 0.1) -> None:
        self.n_steps = n_steps
        self.learning_rate = learning_rate

    def _booster(self, X: Array, weights: Array | None) -> Booster:
        self._centre, self._scale = centre_and_scale(X, weights)
        starts = np.arange(X.shape[1] + 1)
        return Booster(self._features(X), starts, np.ones(X.shape[1]), self.learning_rate, weights)

    def _features(self, X: Array) -> Array:
        return np.ascontiguousarray(((X - self._centre) / self._scale).T)

    def _keep(self, coefs: Array, intercepts: Array) -> None:
        super()._keep(coefs, intercepts)
        self.coef_ = coefs / self._scale
        self.intercept_ = intercepts - self.coef_ @ self._centre


class _Splines(_Boosted):
    def __init__(
        self, n_steps: int = 300, learning_rate: float = 0.1, df: float = 3.0, n_knots: int = 12
    ) -> None:
        self.n_steps = n_steps
        self.learning_rate = learning_rate
        self.df = df
        self.n_knots = n_knots

    def _booster(self, X: Array, weights: Array | None) -> Booster:
        self._basis = basis = additive_basis(X, self.n_knots, weights)
        smoother = _smoother(basis, self.df)
        return Booster(basis.features(X), basis.starts, smoother, self.learning_rate, weights)

    def _features(self, X: Array) -> Array:
        return self._basis.features(X)


def _smoother(basis: AdditiveBasis, df: float) -> Array:
    """Each feature's shrinkage under the penalty that leaves its block `df` degrees of freedom."""
    widths, curved = np.diff(basis.starts), basis.roughness > 0
    log_roughness = np.log(basis.roughness, out=np.full(len(curved), -np.inf), where=curved)
    log_penalty = np.zeros(len(widths))
    for step in 32 * 0.5 ** np.arange(16):
        smoother = expit(-log_roughness - np.repeat(log_penalty, widths))
        log_penalty += np.where(np.add.reduceat(smoother, basis.starts[:-1]) > df, step, -step)
    return smoother


class BoostedLinearRegressor(_Lines, _BoostedRegressor):
    """Componentwise L2 boosting (Bühlmann 2006).

    Each of `n_steps` steps finds the column that best fits the residuals and adds
    `learning_rate` times its slope. Stopping early shrinks and selects; going on reaches least
    squares. The result is in `coef_` and `intercept_`.
    """


class BoostedLinearClassifier(_Lines, _BoostedClassifier):
    """`BoostedLinearRegressor` for the binomial or multinomial likelihood.

    Unlike in Bühlmann and Hothorn (2007), the gradient is exact at every tenth step, and in
    between is that of a quadratic bound on the loss. Every class takes a step in turn.
    """


class BoostedSplinesRegressor(_Splines, _BoostedRegressor):
    """An additive model by componentwise L2 boosting (Bühlmann and Yu 2003).

    Each of `n_steps` steps smooths the residuals against every column, and adds `learning_rate`
    times the best curve. The smoother is a penalised natural cubic spline on `n_knots` knots
    (the paper has a knot at every row) with `df` degrees of freedom besides the constant. Curves
    level off a tenth of a column's range beyond the training rows.
    """


class BoostedSplinesClassifier(_Splines, _BoostedClassifier):
    """`BoostedSplinesRegressor` for classes, with the steps of `BoostedLinearClassifier`."""
