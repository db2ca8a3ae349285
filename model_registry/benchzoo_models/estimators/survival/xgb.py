"""XGBoost on our gradients: its own Cox loss has Breslow's ties, and its AFT loss a fixed scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers.maximum_likelihood import NEGLIGIBLE, minimise
from benchzoo_models.estimators.survival.base import FollowUp
from benchzoo_models.estimators.survival.boosting import BoostedCox, Derivatives
from benchzoo_models.estimators.survival.links import LINKS
from benchzoo_models.estimators.survival.parametric import Likelihood, LogTime
from benchzoo_models.estimators.survival.staged import StagedSurvival, given_weights
from benchzoo_models.estimators.trees.xgb import XGBoost


@dataclass(eq=False, repr=False, kw_only=True)
class _OwnLoss(XGBoost):
    n_trees: int = 100
    learning_rate: float = 0.04
    max_depth: int = 3
    min_child_weight: float = 3.0
    subsample: float = 0.6

    def _settings(self) -> dict[str, Any]:
        return super()._settings() | {"base_score": 0.0}

    def _rounds(self, X: Array, observed: FollowUp, derivatives: Derivatives) -> None:
        def objective(margins: Array, _: Any) -> tuple[Array, Array]:
            residuals, curvatures = derivatives(margins)
            return -residuals, curvatures

        self._train(X, np.zeros(len(X)), given_weights(observed), objective)

    def _scores(self, X: Array, counts: Sequence[int]) -> Array:
        return self._margins(X, counts)[..., 0].astype(np.float64)


@dataclass(eq=False, repr=False, kw_only=True)
class XGBoostCox(_OwnLoss, BoostedCox):
    """XGBoost (Chen and Guestrin 2016) of Cox's partial likelihood, with Efron's ties.

    The parameters are those of `XGBoostRegressor`. A leaf's Hessians sum to the mean of its events
    and its expected events, so `min_child_weight` is about a number of events.
    """


@dataclass(eq=False, repr=False, kw_only=True)
class XGBoostAFT(_OwnLoss, StagedSurvival):
    """XGBoost of an accelerated failure time model (Barnwal, Cho and Hocking 2022).

    Times are Weibull, log-logistic or log-normal as `link` is "hazard", "odds" or "normal". The
    paper tunes the scale of log time. Here the trees add to log time in units of that scale, and
    a Newton step in each round moves the intercept and `scale_` towards their likeliest values.
    Times of 0 are as in `WeibullAFT`, and the other parameters are those of `XGBoostRegressor`.
    """

    link: str = "odds"

    def _settings(self) -> dict[str, Any]:
        # Far in a tail the loss is nearly straight, and a Newton step has no bound.
        return super()._settings() | {"max_delta_step": 3.0}

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        self._check_limits()
        if self.link not in LINKS:
            raise ValueError(f"link must be one of {', '.join(LINKS)}, not {self.link!r}")
        self._clock, link = LogTime(observed, 0), LINKS[self.link]
        pooled = Likelihood(np.empty((0, len(X))), observed, self._clock, link)
        self._lines = [minimise(pooled, pooled.start(), np.full(2, NEGLIGIBLE))]
        design, weights = pooled.design, pooled.shares * pooled.events

        def derivatives(scores: Array) -> tuple[Array, Array]:
            line = self._lines[-1]
            _, pulls, curvatures = link.terms(line @ design + scores, observed.event)
            pulls, curvatures = weights * pulls, weights * curvatures
            self._lines.append(_improved(line, design, pulls, curvatures, pooled.events))
            return pulls, curvatures

        self._rounds(X, observed, derivatives)
        self.scale_ = float(self._clock.scale / self._lines[-1][1])

    def _risk(self, X: Array) -> Array:
        return self._scores(X, [self.n_trees])[0]

    def _curves(self, X: Array, times: Array, counts: Sequence[int]) -> Array:
        heights = np.array([self._clock.rising(self._lines[n], times) for n in counts])
        return LINKS[self.link].survival(self._scores(X, counts)[..., None] + heights[:, None])

    def _survival(self, X: Array, times: Array) -> Array:
        return self._curves(X, times, [self.n_trees])[0]

    def _path_curves(
        self, X: Array, observed: FollowUp, X_new: Array, values: Sequence[int], times: Array
    ) -> Array:
        self._fit_times(X, observed)
        return self._curves(X_new, times, values)


def _improved(line: Array, design: Array, pulls: Array, curvatures: Array, events: float) -> Array:
    """The intercept and the slope on log time after a Newton step, shortened where it is long."""
    (first, both), (_, second) = ((design * curvatures) @ design.T / events).tolist()
    level, tilt = (design @ pulls / events).tolist()
    # An event's density has the slope as a factor.
    first, second, tilt = first + 1e-6, second + line[1] ** -2, tilt + 1 / line[1]
    step = np.array([second * level - both * tilt, first * tilt - both * level])
    step /= first * second - both * both
    return line + step / max(1.0, abs(step[0]), 4 * abs(step[1]) / line[1])
