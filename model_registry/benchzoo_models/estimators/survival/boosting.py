"""Tree boosting of Cox's partial likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.survival.base import FollowUp
from benchzoo_models.estimators.survival.partial_likelihood import (
    RiskSets,
    log_baseline_hazard,
    partial_likelihood,
    proportional_curves,
    risk_sets,
)
from benchzoo_models.estimators.survival.proportional import ProportionalHazards
from benchzoo_models.estimators.survival.staged import StagedSurvival, given_weights
from benchzoo_models.estimators.trees.ensemble import pack
from benchzoo_models.estimators.trees.gbm import Gbm

Derivatives = Callable[[Array], tuple[Array, Array]]
"""From the rows' scores to their residuals and curvatures, times their weights."""


class BoostedCox(StagedSurvival, ProportionalHazards):
    """A subclass writes `_rounds` and `_scores`. Each tree count has its own baseline hazard."""

    n_trees: int

    def _rounds(self, X: Array, observed: FollowUp, derivatives: Derivatives) -> None:
        """Grow the trees, calling `derivatives` with the training rows' scores before each."""
        raise NotImplementedError

    def _scores(self, X: Array, counts: Sequence[int]) -> Array:
        """Counts × rows of log hazard ratios."""
        raise NotImplementedError

    def _training_scores(
        self, X: Array, observed: FollowUp, counts: Sequence[int]
    ) -> tuple[RiskSets, Array]:
        self._check_limits()
        sets, events = risk_sets(observed), observed.weights * observed.event
        kept, rounds = [], count()

        def derivatives(scores: Array) -> tuple[Array, Array]:
            if next(rounds) in counts:
                kept.append(np.array(scores, dtype=np.float64))
            at = partial_likelihood(sets, scores)
            # With O events and E expected, a leaf then steps by 2 (O − E) / (O + E). That is
            # nearer to the best step, log(O / E), than Newton's O / E − 1, and is bounded.
            return at.gradient, (events + at.expected) / 2

        self._rounds(X, observed, derivatives)
        return sets, np.vstack([*kept, self._scores(X, counts[-1:])])

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        sets, scores = self._training_scores(X, observed, [self.n_trees])
        self._keep_baseline(sets, scores[0])

    def _risk(self, X: Array) -> Array:
        return self._scores(X, [self.n_trees])[0]

    def _path_curves(
        self, X: Array, observed: FollowUp, X_new: Array, values: Sequence[int], times: Array
    ) -> Array:
        sets, scores = self._training_scores(X, observed, values)
        baselines = log_baseline_hazard(sets, scores, times)
        return proportional_curves(baselines, self._scores(X_new, values))


@dataclass(eq=False, repr=False, kw_only=True)
class CoxGbm(BoostedCox, Gbm):
    """Stochastic gradient boosting of Cox's partial likelihood (Ridgeway 1999), with Efron's ties.

    Each tree is fitted to the martingale residuals, whose risk sets hold all rows and not the
    subsample alone. A leaf's step is about the log of its events over its expected events. The
    parameters are those of `GbmRegressor`.
    """

    n_trees: int = 150
    learning_rate: float = 0.03
    max_depth: int = 3
    min_leaf: int = 10

    def _rounds(self, X: Array, observed: FollowUp, derivatives: Derivatives) -> None:
        def per_row(scores: Array) -> tuple[Array, Array]:
            residuals, curvatures = derivatives(scores[:, 0])
            return (residuals / observed.weights)[:, None], (curvatures / observed.weights)[:, None]

        self.trees_ = pack(self._boost(X, np.zeros(1), per_row, given_weights(observed)))

    def _scores(self, X: Array, counts: Sequence[int]) -> Array:
        return self.trees_.running_totals(X, counts)[..., 0]
