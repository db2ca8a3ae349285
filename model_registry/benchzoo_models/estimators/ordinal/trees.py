"""A forest and a booster that use the order of the classes."""

from collections.abc import Sequence

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.ordinal.likelihoods import CumulativeLogit, Evaluation, class_shares
from benchzoo_models.estimators.solvers.algebra import factorise, solve
from benchzoo_models.estimators.trees.ensemble import pack
from benchzoo_models.estimators.trees.forests import Forest
from benchzoo_models.estimators.trees.gbm import Gbm
from benchzoo_models.estimators.trees.staged import StagedClassifier

_ROUNDS_PER_REFIT = 4
"""A few shrunken trees move the best intercepts very little."""


class OrdinalForestClassifier(Forest, StagedClassifier):
    """A random forest of the cumulative indicators `y > j`, with the classes in sorted order.

    Lechner and Okasa (2025) grow a forest for each j. Here they share their trees, so a split
    lowers the ranked probability score, and the estimates of P(y > j) never cross. The parameters
    are those of `RandomForestRegressor`.
    """

    def _targets(self, y: Array) -> Array:
        return (y[:, None] > np.arange(self._n_classes - 1)).astype(np.float64)

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        return class_shares(self.trees_.totals(X, values) / self.n_trees_)


class CumulativeBoostingClassifier(Gbm, StagedClassifier):
    """`GbmRegressor` for the likelihood of `logit P(y > j) = intercept[j] + f(x)`.

    The trees add up to f, with one Newton step in each leaf, and the intercepts take a Newton step
    every fourth round. `intercepts_` holds them after each round.
    """

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        likelihood = CumulativeLogit(y, weights)
        intercepts = [likelihood.null_intercepts()]

        def derivatives(scores: Array) -> tuple[Array, Array]:
            at = likelihood.evaluate(scores[:, 0], intercepts[-1])
            is_due = len(intercepts) % _ROUNDS_PER_REFIT == 0
            intercepts.append(_refitted(likelihood, at) if is_due else at.intercepts)
            residuals = at.residuals / likelihood.weights
            curvatures = likelihood.by_row(at.trial_curvatures) / likelihood.weights
            return residuals[:, None], curvatures[:, None]

        self.trees_ = pack(self._boost(X, np.zeros(1), derivatives, weights))
        self.intercepts_ = np.array(intercepts)

    @property
    def _n_classes(self) -> int:
        # To the booster, one score for all classes is as for two.
        return 2

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        scores = self.trees_.running_totals(X, values)[..., 0]
        return CumulativeLogit.probabilities(scores, self.intercepts_[list(values)])


def _refitted(likelihood: CumulativeLogit, at: Evaluation) -> Array:
    step = solve(factorise(likelihood.intercept_information(at), 0.1), at.pull)
    # No intercept moves by over 1, and no gap closes by over half, which keeps their order.
    closing = np.diff(step) / -np.diff(at.intercepts)
    return at.intercepts + step / max(1, np.abs(step).max(), 2 * closing.max(initial=0))
