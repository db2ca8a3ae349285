"""Cox's partial likelihood with Efron's (1977) treatment of ties, and its baseline hazard.

Say that d rows of mean risk m have their event at one time, and that the risks of the rows that
outlive it sum to S. Efron's denominator is the product of S + j m over j = 1 … d. That is
m^d Γ(u + d + 1) / Γ(u + 1) with u = S / m, which holds for any total weight d > 0: a row of
weight 3 counts as three tied rows, at the cost of one.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.survival.base import FollowUp

WIDEST = 300.0
"""Scores further than this below the highest are raised, so that squared risks stay finite."""


class RiskSets(NamedTuple):
    """Who is at risk when. Rows keep their order; give one a weight of 0 to leave it out."""

    times: Array
    """The distinct times of events, rising."""
    outlived: Array
    """How many of those times each row outlives. For an event, that is its own time's place."""
    event: Array
    weights: Array


class PartialLikelihood(NamedTuple):
    """At given scores, which are log hazard ratios. Each row's terms include its weight."""

    value: float
    """The log partial likelihood."""
    gradient: Array
    """By each row's score: its events less its expected events, the martingale residual."""
    hessian: Array
    """The diagonal of the information, summed over a row's copies. It is never negative."""
    expected: Array
    """Each row's expected events, which bound the whole information matrix from above."""
    risks: Array
    """Each row's hazard ratio against the row of the highest score, without its weight."""
    by_time: Array
    """For each event time: d, S, d m, the hazard at a risk of 1, and the sums over j of
    u / (u + j) and of u j / (u + j)², which are the denominator's log-derivatives by log u."""


def risk_sets(observed: FollowUp) -> RiskSets:
    times = np.unique(observed.time[observed.event])
    outlived = np.searchsorted(times, observed.time, side="right") - observed.event
    return RiskSets(times, outlived, observed.event, observed.weights)


def partial_likelihood(sets: RiskSets, scores: Array) -> PartialLikelihood:
    scores = np.require(scores, np.float64, ["C", "W"])
    return PartialLikelihood(*efron(sets.outlived, sets.event, sets.weights, scores))


def log_baseline_hazard(sets: RiskSets, scores: Array, times: Array) -> Array:
    """The log of the cumulative hazard at a score of 0, by each time; −∞ before the first event.

    `scores` are the training rows'. Given fits × rows, it returns fits × times.
    """
    if scores.ndim > 1:
        return np.array([log_baseline_hazard(sets, each, times) for each in scores])
    cumulative = np.cumsum(partial_likelihood(sets, scores).by_time[3])
    with np.errstate(divide="ignore"):
        steps = np.log(np.append(0.0, cumulative)[np.searchsorted(sets.times, times, "right")])
    return steps - scores.max()


def proportional_curves(log_baseline: Array, scores: Array) -> Array:
    """Rows × times of survival for new rows' scores, with a leading axis if both have one."""
    log_hazard = log_baseline[..., None, :] + scores[..., None]
    return np.exp(-np.exp(np.minimum(log_hazard, 700.0)))


@njit(cache=True)
def _stirling(x: float) -> tuple[float, float, float]:
    """What Stirling's series adds to the leading terms of log Γ and its two derivatives."""
    r = 1 / x
    s = r * r
    return (
        r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s / 1680))),
        -r / 2 - s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s / 240))),
        s / 2 + r * s * (1 / 6 - s * (1 / 30 - s * (1 / 42 - s / 30))),
    )


@njit(cache=True)
def _tied_sums(u: float, d: float) -> tuple[float, float, float]:
    """The sums of log(u + j), 1 / (u + j) and 1 / (u + j)² over j = 1 … d, for any d > 0.

    Each is a difference of two polygamma values, taken here in a form that does not cancel.
    """
    x = u + 1
    if d == 1:
        return math.log(x), 1 / x, 1 / (x * x)
    logs = first = second = 0.0
    while x < 16:
        gap = d / (x * (x + d))
        logs -= math.log1p(d / x)
        first += gap
        second += gap * (1 / x + 1 / (x + d))
        x += 1
    ratio, low, high = math.log1p(d / x), _stirling(x), _stirling(x + d)
    return (
        logs + (x - 0.5) * ratio + d * (math.log(x + d) - 1) + (high[0] - low[0]),
        first + ratio + (high[1] - low[1]),
        second + d / (x * (x + d)) + (low[2] - high[2]),
    )


@njit(cache=True)
def efron(
    outlived: Array, event: Array, weights: Array, scores: Array
) -> tuple[float, Array, Array, Array, Array, Array]:
    """The fields of a `PartialLikelihood`, in two passes over the rows and two over the times."""
    n, count, top = len(scores), 0, -np.inf
    for i in range(n):
        count, top = max(count, outlived[i] + event[i]), max(top, scores[i])
    risks, by_time, value = np.empty(n), np.zeros((6, count)), 0.0
    events, outliving, failing = by_time[0], by_time[1], by_time[2]
    for i in range(n):
        score, k = max(scores[i] - top, -WIDEST), outlived[i]
        risks[i] = math.exp(score)
        if k:
            outliving[k - 1] += weights[i] * risks[i]
        if event[i]:
            events[k] += weights[i]
            failing[k] += weights[i] * risks[i]
            value += weights[i] * score
    for k in range(count - 1, 0, -1):
        outliving[k - 1] += outliving[k]

    # What a row's risk and its square are multiplied by, if it is censored (0) or fails (1).
    linear, square = np.zeros((2, count + 1)), np.zeros((2, count + 1))
    for k in range(count):
        d = events[k]
        linear[0, k + 1], square[0, k + 1] = linear[0, k], square[0, k]
        if d > 0:
            mean = failing[k] / d
            u = outliving[k] / mean
            logs, first, second = _tied_sums(u, d)
            value -= d * math.log(mean) + logs
            slope, bend = u * first, u * (first - u * second)
            by_time[3, k], by_time[4, k], by_time[5, k] = first / mean, slope, bend
            linear[1, k] = linear[0, k] + max(d - slope, 0.0) / failing[k]
            square[1, k] = square[0, k] + max(d - slope - bend, 0.0) / (failing[k] * failing[k])
            linear[0, k + 1] += first / mean
            square[0, k + 1] += second / (mean * mean)

    gradient, hessian, expected = np.empty(n), np.empty(n), np.empty(n)
    for i in range(n):
        failed, k, weighted = int(event[i]), outlived[i], weights[i] * risks[i]
        expected[i] = weighted * linear[failed, k]
        gradient[i] = weights[i] * failed - expected[i]
        hessian[i] = max(expected[i] - weighted * risks[i] * square[failed, k], 0.0)
    return value, gradient, hessian, expected, risks, by_time
