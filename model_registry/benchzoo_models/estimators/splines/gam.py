"""Generalised additive models whose smoothness is estimated column by column."""

import numpy as np
from sklearn.base import BaseEstimator

from benchzoo_models.estimators.base import Array, Classifier, Regressor, Weighted, centre_and_scale
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.logits import (
    class_probabilities,
    prior_logits,
    scored_shares,
)
from benchzoo_models.estimators.probabilities import class_targets
from benchzoo_models.estimators.solvers.algebra import factorise, invert_factor
from benchzoo_models.estimators.splines.additive import AdditiveBasis, additive_basis

_MAX_ROUNDS = 40
# Rounds end when the fit moves by less than this share of the noise's standard deviation.
_TOL = 2e-3
# Bounds on a term's prior variance, in units of the noise variance. The upper one keeps the
# equations solvable for an exact fit or for separable classes.
_LEAST_VARIANCE, _MOST_VARIANCE, _MOST_LOGIT_VARIANCE = 1e-12, 1e6, 100.0
_LONGEST_LOGIT_STEP = 4.0


class Prior:
    """The penalties, read as prior variances: one for each column's curves, and the lines'."""

    def __init__(self, basis: AdditiveBasis, select: bool, start: float, most: float) -> None:
        n_columns = len(basis.starts) - 1
        column = np.repeat(np.arange(n_columns), np.diff(basis.starts))
        curved = basis.roughness > 0
        self.term = np.where(curved, n_columns + column, column if select else 0)
        smoothest = basis.roughness[np.minimum(basis.starts[column] + 1, len(column) - 1)]
        self.shape = np.divide(smoothest, basis.roughness, out=np.ones(len(column)), where=curved)
        self.variances = self.shape * start / n_columns
        self.most = most

    def update(self, coef: Array, edf: Array, noise: float) -> None:
        """One Fellner–Schall step towards the restricted likelihood's maximum."""
        signal = np.bincount(self.term, coef * coef / self.shape)
        variances = signal / (noise * np.maximum(np.bincount(self.term, edf), 1e-12))
        self.variances = self.shape * np.clip(variances, _LEAST_VARIANCE, self.most)[self.term]


class Ridge:
    """Ridge regression of centred data, through the features or the rows, whichever are fewer."""

    def __init__(self, features: Array, y: Array) -> None:
        self.features, self.y = features, y
        self.gram = features @ features.T if len(features) <= len(y) else None
        self.products = features @ y

    def solve(self, variances: Array) -> tuple[Array, Array]:
        """The coefficients, and the degrees of freedom that each takes."""
        roots = np.sqrt(variances)
        if self.gram is None:
            scaled = self.features * roots[:, None]
            inverse = invert_factor(factorise(scaled.T @ scaled, 1.0))
            whitened = scaled @ inverse.T
            return roots * (whitened @ (inverse @ self.y)), np.vecdot(whitened, whitened)
        inverse = invert_factor(factorise(self.gram * roots * roots[:, None], 1.0))
        coef = roots * (inverse.T @ (inverse @ (roots * self.products)))
        return coef, 1 - np.vecdot(inverse.T, inverse.T)


class Gam(BaseEstimator):
    def __init__(self, n_knots: int = 10, gamma: float = 1.0, select: bool = True) -> None:
        self.n_knots = n_knots
        self.gamma = gamma
        self.select = select

    def _expand(self, X: Array, weights: Array | None) -> Array:
        if self.gamma <= 0:
            raise ValueError(f"gamma must be positive, not {self.gamma}")
        self._basis = additive_basis(X, self.n_knots, weights)
        return self._basis.features(X)


class GAMRegressor(Gam, Weighted, Regressor):
    """An additive model of penalised natural cubic splines (Hastie and Tibshirani 1986).

    Each column's smoothness maximises the restricted likelihood, by the updates of Wood and
    Fasiolo (2017). Straight lines are penalised too, so columns may outnumber rows. Curves level
    off half of a column's range beyond the training rows.

    Parameters
    ----------
    n_knots : knots per column, at quantiles of its distinct values.
    gamma : multiplies the noise variance when smoothness is chosen; above 1 is smoother.
    select : whether each column's line has a penalty of its own, which can remove the column
        (Marra and Wood 2011). Otherwise the lines share one.

    Attributes
    ----------
    edf_ : each column's effective degrees of freedom; 1 is a straight line.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        features = self._expand(X, weights)
        self._mean, scale = centre_and_scale(y, weights)
        counts = or_ones(weights, len(y))
        n_rows, roots = counts.sum(), np.sqrt(counts)
        features *= roots
        target = roots * (y - self._mean) / scale
        ridge = Ridge(features, target)
        prior = Prior(self._basis, self.select, 1.0, _MOST_VARIANCE)
        residuals = target
        for _ in range(_MAX_ROUNDS):
            coef, edf = ridge.solve(prior.variances)
            before, residuals = residuals, target - coef @ features
            noise = max(residuals @ residuals / max(n_rows - 1 - edf.sum(), 1), 1e-12)
            if np.sum((residuals - before) ** 2) / n_rows < _TOL**2 * noise:
                break
            prior.update(coef, edf, self.gamma * noise)
        self._coef = scale * coef
        self.edf_ = np.add.reduceat(edf, self._basis.starts[:-1])

    def _predict(self, X: Array) -> Array:
        return self._coef @ self._basis.features(X) + self._mean


class GAMClassifier(Gam, Weighted, Classifier):
    """`GAMRegressor` for the binomial or multinomial likelihood.

    Smoothness is updated on the working model of each Newton step (Breslow and Clayton 1993).
    With more than two classes each has its own curves, and they take their steps in turn. `edf_`
    has a row for each class, or one for two classes.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        features, targets = self._expand(X, weights), class_targets(y)
        priors = [Prior(self._basis, self.select, 4.0, _MOST_LOGIT_VARIANCE) for _ in targets]
        self._coefs = np.zeros((len(targets), len(features)))
        self._intercepts, counts = prior_logits(y, weights), or_ones(weights, len(y))
        logits = np.repeat(self._intercepts[:, None], len(y), axis=1)
        edfs = np.zeros_like(self._coefs)
        for _ in range(_MAX_ROUNDS):
            moved = 0.0
            for k, (target, prior) in enumerate(zip(targets, priors, strict=True)):
                share = scored_shares(logits)[k]
                variances = np.maximum(share * (1 - share), 1e-6)
                working, precisions = logits[k] + (target - share) / variances, counts * variances
                coef, intercept, edfs[k] = weighted_fit(features, working, precisions, prior)
                step = coef @ features + intercept - logits[k]
                part = _LONGEST_LOGIT_STEP / max(np.abs(step).max(), _LONGEST_LOGIT_STEP)
                self._coefs[k] += part * (coef - self._coefs[k])
                self._intercepts[k] += part * (intercept - self._intercepts[k])
                logits[k] += part * step
                moved = max(moved, precisions @ step**2 / counts.sum())
                prior.update(coef, edfs[k], self.gamma)
            if moved < _TOL**2:
                break
        self.edf_ = np.add.reduceat(edfs, self._basis.starts[:-1], axis=1)

    def _predict_proba(self, X: Array) -> Array:
        logits = self._coefs @ self._basis.features(X) + self._intercepts[:, None]
        return class_probabilities(logits)


def weighted_fit(
    features: Array, y: Array, weights: Array, prior: Prior
) -> tuple[Array, float, Array]:
    centre, mean = features @ weights / weights.sum(), y @ weights / weights.sum()
    centred, roots = features - centre[:, None], np.sqrt(weights)
    centred *= roots
    coef, edf = Ridge(centred, (y - mean) * roots).solve(prior.variances)
    return coef, mean - coef @ centre, edf
