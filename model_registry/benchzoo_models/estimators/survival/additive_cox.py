"""Cox regression on a penalised spline of each column."""

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers.algebra import factorise, invert_factor
from benchzoo_models.estimators.splines.gam import Gam, Prior
from benchzoo_models.estimators.survival.base import FollowUp
from benchzoo_models.estimators.survival.information import information
from benchzoo_models.estimators.survival.partial_likelihood import in_time_order, partial_likelihood
from benchzoo_models.estimators.survival.proportional import ProportionalHazards

_MAX_ROUNDS = 40
_TOL = 3e-3
"""Rounds end when the log hazards of the rows at risk move by less, in root mean square."""
_MOST_VARIANCE = 25.0


class CoxGAM(Gam, ProportionalHazards):
    """A Cox model whose log hazard ratio is a sum of penalised natural cubic splines.

    Each Newton step on the partial likelihood (with Efron's method for ties) is followed by one
    of Wood and Fasiolo's (2017) updates of every column's smoothness. The parameters and `edf_`
    are those of `GAMRegressor`.
    """

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        X, sets = in_time_order(X, observed)
        features = self._expand(X, sets.weights)
        prior = Prior(self._basis, self.select, 1.0, _MOST_VARIANCE)
        coef, scores = np.zeros(len(features)), np.zeros(len(X))
        point = partial_likelihood(sets, scores)
        for _ in range(_MAX_ROUNDS):
            roots = np.sqrt(prior.variances)
            scaled = information(sets, point, features) * roots * roots[:, None]
            inverse = invert_factor(factorise(scaled, 1.0))
            pull = roots * (features @ point.gradient) - coef / roots
            step = roots * (inverse.T @ (inverse @ pull))
            floor, change = point.value - np.sum((coef / roots) ** 2) / 2, step @ features
            for length in 0.5 ** np.arange(30):
                trial = coef + length * step
                point = partial_likelihood(sets, scores + length * change)
                if point.value - np.sum((trial / roots) ** 2) / 2 >= floor:
                    break
            coef, scores = trial, scores + length * change
            edf = 1 - np.vecdot(inverse.T, inverse.T)
            if point.expected @ (length * change) ** 2 <= _TOL**2 * point.expected.sum():
                break
            prior.update(coef, edf, self.gamma)
        self._coef, self.edf_ = coef, np.add.reduceat(edf, self._basis.starts[:-1])
        self._keep_baseline(sets, scores)

    def _risk(self, X: Array) -> Array:
        return self._coef @ self._basis.features(X)
