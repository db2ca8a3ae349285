"""Cox's partial likelihood with Efron's (1977) treatment of ties, and its baseline hazard.

Say that d rows of mean risk m have their event at one time, and that the risks of the rows that
outlive it sum to S. Efron's denominator is the product of S + j m over j = 1 … d. That is
m^d Γ(u + d + 1) / Γ(u + 1) with u = S / m, which holds for any total weight d > 0: a row of
weight 3 counts as three tied rows, at the cost of one.

At each time, risks are measured against the highest one at risk, so no scores overflow.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.survival.base import FollowUp

_LEAST = -200.0
"""The log of the smallest risk, against the highest in a risk set. Its square is not yet 0."""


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
    """Each row's weighted risk, in the units of the last time at which it is at risk."""
    by_time: Array
    """For each event time: d; S; d m; the sums over j of u / (u + j) and of u j / (u + j)², which
    are the denominator's log-derivatives by log u; the cumulative hazard at a risk of 1; the
    score that has that risk; and what a risk of 1 is in the units of the time before."""


def risk_sets(observed: FollowUp) -> RiskSets:
    times = np.unique(observed.time[observed.event])
    outlived = np.searchsorted(times, observed.time, side="right") - observed.event
    return RiskSets(times, outlived, observed.event, observed.weights)


def in_time_order(X: Array, observed: FollowUp) -> tuple[Array, RiskSets]:
    """Sorted rows and their risk sets, which a long table's passes read faster."""
    order = np.argsort(observed.time, kind="stable")
    return X[order], risk_sets(FollowUp(*(part[order] for part in observed)))


def partial_likelihood(sets: RiskSets, scores: Array) -> PartialLikelihood:
    scores = np.require(scores, np.float64, ["C", "W"])
    return PartialLikelihood(*efron(sets.outlived, sets.event, sets.weights, scores))


def log_baseline_hazard(sets: RiskSets, scores: Array, times: Array) -> Array:
    """The log of the cumulative hazard at a score of 0, by each time; −∞ before the first event.

    `scores` are the training rows'. Given fits × rows, it returns fits × times.
    """
    passed = np.searchsorted(sets.times, times, side="right")
    if scores.ndim > 1:
        if not _moderate(scores):
            return np.array([log_baseline_hazard(sets, each, times) for each in scores])
        hazards = expected_events(*sets[1:], np.exp(scores.T, order="C", dtype=float))
        with np.errstate(divide="ignore"):
            return np.log(hazards[passed].T)
    cumulative, highest = partial_likelihood(sets, scores).by_time[5:7]
    with np.errstate(divide="ignore"):
        # Changes of unit must not let rounding take a step down.
        steps = np.maximum.accumulate(np.log(cumulative) - highest)
    return np.append(-np.inf, steps)[passed]


def proportional_curves(log_baseline: Array, scores: Array) -> Array:
    """Rows × times of survival for new rows' scores, with a leading axis if both have one."""
    if _moderate(scores):
        # A product of two exponentials saves one for each row and time.
        hazards = np.exp(np.minimum(log_baseline, 500.0))
        logs = np.einsum("...i,...j->...ij", -np.exp(scores, dtype=float), hazards, order="C")
    else:
        logs = -np.exp(np.minimum(log_baseline[..., None, :] + scores[..., None], 700.0))
    return np.exp(logs, out=logs)


def _moderate(scores: Array) -> bool:
    """Whether risks can be taken as they are, with no change of unit."""
    return bool(scores.min(initial=0) > _LEAST / 2 and scores.max(initial=0) < -_LEAST / 2)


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


@njit(cache=True, error_model="numpy")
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
def _exact_sum(terms: Array) -> float:
    """Kahan's sum. On a long table, a plain one's rounding would mislead a line search."""
    total = lost = 0.0
    for term in terms:
        added = term - lost
        lost = (total + added) - total - added
        total += added
    return total


@njit(cache=True)
def _units(outlived: Array, event: Array, weights: Array, scores: Array) -> Array:
    """`by_time`, with only its last two rows filled."""
    count = 0
    for i in range(len(scores)):
        count = max(count, outlived[i] + event[i])
    by_time = np.zeros((8, count))
    highest, shrinkage = by_time[6], by_time[7]
    for k in range(count):
        highest[k], shrinkage[k] = -np.inf, 1.0
    for i in range(len(scores)):
        last = outlived[i] + event[i] - 1
        if last >= 0 and weights[i] > 0:
            highest[last] = max(highest[last], scores[i])
    for k in range(count - 1, 0, -1):
        highest[k - 1] = max(highest[k - 1], highest[k])
    for k in range(1, count):
        if highest[k] == -np.inf:
            highest[k] = highest[k - 1]
        elif highest[k] < highest[k - 1]:
            shrinkage[k] = math.exp(highest[k] - highest[k - 1])
    return by_time


@njit(cache=True, error_model="numpy")
def efron(
    outlived: Array, event: Array, weights: Array, scores: Array
) -> tuple[float, Array, Array, Array, Array, Array]:
    """The fields of a `PartialLikelihood`, in a few passes over the rows and the times."""
    by_time = _units(outlived, event, weights, scores)
    n, count = len(scores), by_time.shape[1]
    events, outliving, failing = by_time[0], by_time[1], by_time[2]
    highest, shrinkage, risks, terms = by_time[6], by_time[7], np.zeros(n), np.zeros(count)
    for i in range(n):
        last = outlived[i] + event[i] - 1
        if last >= 0 and weights[i] > 0:
            score, failed = scores[i] - highest[last], int(event[i])
            risks[i] = weights[i] * math.exp(max(score, _LEAST))
            by_time[1 + failed, last] += risks[i]
            events[last] += failed * weights[i]
            terms[last] += failed * weights[i] * score
    for k in range(count - 1, 0, -1):
        outliving[k - 1] += shrinkage[k] * (outliving[k] + failing[k])

    # What a risk and its square are multiplied by, for a row that is censored (0) or fails (1).
    linear, square, hazard, squares = np.zeros((2, count)), np.zeros((2, count)), 0.0, 0.0
    for k in range(count):
        d, hazard, squares = events[k], hazard * shrinkage[k], squares * shrinkage[k] ** 2
        if d > 0:
            per_mean, per_failing = d / failing[k], 1 / failing[k]
            u = outliving[k] * per_mean
            logs, first, second = _tied_sums(u, d)
            terms[k] += d * math.log(per_mean) - logs
            by_time[3, k], by_time[4, k] = slope, bend = u * first, u * (first - u * second)
            linear[1, k] = hazard + max(d - slope, 0.0) * per_failing
            square[1, k] = squares + max(d - slope - bend, 0.0) * per_failing * per_failing
            hazard += first * per_mean
            squares += second * per_mean * per_mean
        by_time[5, k], linear[0, k], square[0, k] = hazard, hazard, squares

    gradient, hessian, expected = np.zeros(n), np.zeros(n), np.zeros(n)
    for i in range(n):
        if risks[i] > 0:
            failed, last = int(event[i]), outlived[i] + event[i] - 1
            expected[i] = risks[i] * linear[failed, last]
            gradient[i] = failed * weights[i] - expected[i]
            hessian[i] = max(expected[i] - risks[i] ** 2 / weights[i] * square[failed, last], 0.0)
    return _exact_sum(terms), gradient, hessian, expected, risks, by_time


@njit(cache=True, error_model="numpy")
def expected_events(outlived: Array, event: Array, weights: Array, risks: Array) -> Array:
    """Overwrite `risks`, exp(score) as rows × fits, with each row's expected events.

    Returns the cumulative hazards before the first event time and at each, as times × fits. With
    the fits innermost and one unit of risk, it takes a fraction of the time of `efron` on each.
    """
    (n, fits), count = risks.shape, 1
    for i in range(n):
        count = max(count, outlived[i] + event[i] + 1)
    # By outcome and last time at risk: the sum of the rows' risks, and later their multiplier.
    sums, events = np.zeros((2, count, fits)), np.zeros(count)
    for i in range(n):
        failed, weight = int(event[i]), weights[i]
        own = sums[failed, outlived[i] + failed]
        events[outlived[i] + failed] += failed * weight
        for f in range(fits):
            own[f] += weight * risks[i, f]
    censored, failing = sums[0], sums[1]
    for k in range(count - 1, 1, -1):
        earlier, a, b = censored[k - 1], censored[k], failing[k]
        for f in range(fits):
            earlier[f] += a[f] + b[f]
    for f in range(fits):
        censored[0, f] = 0.0
    for k in range(1, count):
        d, hazard, a, b = events[k], censored[k - 1], censored[k], failing[k]
        if d == 1:
            for f in range(fits):
                a[f] = b[f] = hazard[f] + 1 / (a[f] + b[f])
        elif d == 0:
            for f in range(fits):
                a[f] = b[f] = hazard[f]
        else:
            for f in range(fits):
                per_failing = 1 / b[f]
                u = a[f] * d * per_failing
                first = _tied_sums(u, d)[1]
                a[f] = hazard[f] + first * d * per_failing
                b[f] = hazard[f] + max(d - u * first, 0.0) * per_failing
    for i in range(n):
        failed, weight = int(event[i]), weights[i]
        own = sums[failed, outlived[i] + failed]
        for f in range(fits):
            risks[i, f] *= weight * own[f]
    return censored
