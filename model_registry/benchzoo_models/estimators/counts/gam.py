"""An additive model of the log rate."""

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.counts.base import CountRegressor, Counts
from benchzoo_models.estimators.splines.gam import Gam, Prior, weighted_fit

_MAX_ROUNDS = 40
_TOL = 2e-3
"""Rounds end when the fit moves by less than this share of the noise's standard deviation."""
_MOST_VARIANCE, _LONGEST_STEP = 100.0, 3.0


class PoissonGAMRegressor(Gam, CountRegressor):
    """`GAMRegressor` for the log of a Poisson rate, with the limits of `PoissonRegressor`.

    Smoothness is updated on the working model of each Newton step (Breslow and Clayton 1993).
    Overdispersion would pass for signal there, so the variance is `dispersion_` times the mean, by
    Pearson's estimate but at least 1.
    """

    def _fit_counts(self, X: Array, counts: Counts) -> None:
        y, weights, exposure = counts
        features = self._expand(X, None if (weights == 1).all() else weights)
        prior, edf = Prior(self._basis, self.select, 1.0, _MOST_VARIANCE), np.zeros(len(features))
        self._coef, self._intercept = np.zeros(len(features)), float(np.log(counts.rate))
        scores, self.dispersion_ = np.full(len(y), self._intercept), 1.0
        for _ in range(_MAX_ROUNDS if y.any() else 0):
            means = exposure * np.exp(scores)
            self.dispersion_ = _dispersion(counts, means, edf.sum())
            variances = np.maximum(means, 1e-9 * counts.mean)
            precisions = weights * variances / self.dispersion_
            working = scores + (y - means) / variances
            coef, intercept, edf = weighted_fit(features, working, precisions, prior)
            step = coef @ features + intercept - scores
            # Only a rise can overshoot far, as the exponential outruns its tangent.
            part = _LONGEST_STEP / max(step.max(), _LONGEST_STEP)
            self._coef += part * (coef - self._coef)
            self._intercept += part * (intercept - self._intercept)
            scores += part * step
            if precisions @ step**2 < _TOL**2 * counts.total:
                break
            prior.update(coef, edf, self.gamma)
        self.edf_ = np.add.reduceat(edf, self._basis.starts[:-1])

    def _log_rates(self, X: Array) -> Array:
        return self._coef @ self._basis.features(X) + self._intercept


def _dispersion(counts: Counts, means: Array, edf: float) -> float:
    # One event where almost none was expected must not decide it.
    squares = (counts.y - means) ** 2 / np.maximum(means, 0.01 * min(counts.mean, 1))
    pearson = counts.weights @ squares / max(counts.total - 1 - edf, 1)
    # The last bound keeps the equations solvable for huge counts.
    return float(max(pearson, 1, 1e-6 * counts.mean))
