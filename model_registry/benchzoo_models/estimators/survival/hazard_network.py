"""A neural network for the odds of an event in each of a few intervals of time."""

from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.linear import COUNT, NON_NEGATIVE, Limits, check_limits
from benchzoo_models.estimators.neural.network import Network, descend
from benchzoo_models.estimators.neural.paths import input_scales
from benchzoo_models.estimators.survival.base import FollowUp, SurvivalModel, follow_up
from benchzoo_models.estimators.survival.partial_likelihood import log_baseline_hazard, risk_sets

_LAST_HAZARD = 3.0
"""The intervals end at this cumulative hazard, where 5% of the rows are left."""


class _Intervals(NamedTuple):
    """Intervals of about equal hazard, on the clock of all rows' cumulative hazard."""

    times: Array
    hazards: Array
    """The cumulative hazard at the start, and after each of the event `times`."""
    edges: Array
    odds: float
    """Of an event, in an interval of average length."""

    @classmethod
    def of(cls, observed: FollowUp, count: int) -> Self:
        sets = risk_sets(observed)
        logs = log_baseline_hazard(sets, np.zeros(len(sets.event)), sets.times)
        hazards = np.append(0.0, np.exp(logs))
        wanted = np.linspace(0, min(hazards[-1], _LAST_HAZARD), count + 1)
        # Without the margin, rounding would decide where a cut that meets an event falls.
        edges = np.unique(hazards[np.searchsorted(hazards, wanted * (1 - 1e-9))])
        return cls(sets.times, hazards, edges, np.expm1(edges[-1] / (len(edges) - 1)))

    def clock(self, times: Array) -> Array:
        return self.hazards[np.searchsorted(self.times, times, side="right")]

    def exposure(self, hazard: Array) -> Array:
        """The odds of an event over a stretch with this hazard, against an average interval's."""
        return np.expm1(hazard) / self.odds


class DiscreteTimeNet(SurvivalModel):
    """The partial logistic network of Biganzoli et al. (1998).

    A row enters once for each of `n_intervals` intervals in which it is at risk, with the
    interval's place as one more input, so hazards need not be proportional. One layer of
    `hidden_units` tanh units gives the odds of an event there. At most `max_iter` steps of L-BFGS
    minimise the deviance plus `decay` times the sum of squared weights.

    The intervals hold about equal parts of the pooled cumulative hazard, whose shape a curve
    follows within them. A censored row counts for the part of its interval that it was seen.
    """

    limits: ClassVar[Limits] = {
        "hidden_units": COUNT,
        "decay": NON_NEGATIVE,
        "n_intervals": COUNT,
        "max_iter": COUNT,
    }

    def __init__(
        self,
        hidden_units: int = 8,
        decay: float = 5.0,
        n_intervals: int = 9,
        max_iter: int = 60,
        random_state: Any = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.decay = decay
        self.n_intervals = n_intervals
        self.max_iter = max_iter
        self.random_state = random_state

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        *,
        times: Array,
        sample_weight: Array | None = None,
    ) -> Array:
        """Values × rows × times of survival, for each value of `max_iter`."""
        fitted = copy(self)
        fitted._learn(X, follow_up(y, sample_weight), values)
        return fitted._curves(X_new, np.asarray(times, float))

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        self._learn(X, observed, [self.max_iter])

    def _learn(self, X: Array, observed: FollowUp, values: Sequence[int]) -> None:
        check_limits(self)
        self.centre_, self.scale_ = input_scales(X, observed.weights)
        self._intervals = intervals = _Intervals.of(observed, self.n_intervals)
        starts, ends = intervals.edges[:-1], intervals.edges[1:]
        clock = intervals.clock(observed.time)
        rows, periods = np.nonzero(clock[:, None] > starts)
        fails = observed.event[rows] & (clock[rows] <= ends[periods])
        seen = intervals.exposure(np.minimum(clock[rows], ends[periods]) - starts[periods])
        counts = observed.weights[rows] * np.where(fails, 1, seen)
        network = Network((X.shape[1] + 1, self.hidden_units, 1), categorical=True)
        inputs = self._inputs(X, rows, periods)
        problem = network.problem(inputs, fails[:, None], self.decay, counts)
        start = network.start(generator(self.random_state))
        # Starting near the pooled curve makes early stopping shrink towards it.
        start[-self.hidden_units - 1 :] *= 0.1
        start[-1] = np.log(intervals.odds)
        self.weights_, self.n_iter_ = descend(problem, start, values)

    def _inputs(self, X: Array, rows: Array, periods: Array) -> Array:
        places = np.linspace(-1, 1, len(self._intervals.edges) - 1)
        return np.column_stack([((X - self.centre_) / self.scale_)[rows], places[periods]])

    def _odds(self, X: Array) -> Array:
        """Stages × rows × intervals, for intervals of average length."""
        shape = len(X), len(self._intervals.edges) - 1
        inputs = self._inputs(X, *np.indices(shape).reshape(2, -1))
        logits = Network((inputs.shape[1], self.hidden_units, 1)).outputs(self.weights_, inputs)
        return np.exp(np.minimum(logits, 100)).reshape(-1, *shape)

    def _curves(self, X: Array, times: Array) -> Array:
        intervals, odds = self._intervals, self._odds(X)
        clock = intervals.clock(times)
        periods = np.searchsorted(intervals.edges[1:-1], clock)
        passing = 1 / (1 + odds * intervals.exposure(np.diff(intervals.edges)))
        entering = np.insert(passing[..., :-1], 0, 1, axis=-1).cumprod(axis=-1)
        seen = intervals.exposure(clock - intervals.edges[periods])
        return entering[..., periods] * (1 / (1 + odds[..., periods] * seen))

    def _survival(self, X: Array, times: Array) -> Array:
        return self._curves(X, times)[0]

    def _risk(self, X: Array) -> Array:
        """The risk of an event by the end of an interval, on average over them."""
        intervals = self._intervals
        ends = intervals.times[np.searchsorted(intervals.hazards[1:], intervals.edges[1:])]
        return 1 - self._survival(X, ends).mean(axis=1)
