"""The curves by which predicted risks of a censored event are judged. Each is a table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchzoo.analysis.assessed import Assessed, Scored
from benchzoo.analysis.uncertainty import NORMAL
from benchzoo.common.arrays import Array
from benchzoo.metrics.censoring import inverse_followed, life_table, status_at
from benchzoo.outcomes.target import Target

MOST_STEPS = 200
EVENTS_A_GROUP = 15
GROUP_NAMES = {
    1: ["all rows"],
    2: ["lower half", "higher half"],
    3: ["lowest third", "middle third", "highest third"],
    4: ["lowest quarter", "second quarter", "third quarter", "highest quarter"],
}


def by_time(own: Assessed, output: int, time: float) -> Assessed | None:
    """As two classes, in the rows whose status at that time is known, weighted for the others."""
    once = own.once
    happened, weights = (each[:, 0] for each in status_at(once.target, np.array([time])))
    if not (known := weights > 0).any() or not np.ptp(1 * happened[known]):
        return None
    target = Target(1 * happened[known], (weights * once.target.row_weights)[known])
    risks = once.predictions[known, output, None]
    scored = Scored(once.rows[known], target, risks, risks)
    units = np.unique(own.units[known], return_inverse=True)[1]
    return replace(own, outcome=own.outcome.by_time(), once=scored, pooled=scored, units=units)


def brier_scores(target: Target, risks: Array, times: Array) -> pd.DataFrame:
    happened, weights = status_at(target, times)
    scores = target.mean((risks - happened) ** 2 * weights)
    table = pd.DataFrame({"time": times, "brier": scores})
    return table[inverse_followed(target.censoring, times) > 0].sort_values("time")


def kaplan_meier(target: Target, units: Array) -> pd.DataFrame:
    """With a 95% band on the log-log scale.

    Its variance is the infinitesimal jackknife's over the units, which is Greenwood's for
    independent rows of equal weight.
    """
    table = life_table(target.values, target.events, target.weights)
    steps = np.flatnonzero(np.r_[table.events[:-1] > 0, True])
    steps = steps[np.unique(np.linspace(0, len(steps) - 1, MOST_STEPS).astype(int))]
    times, places = table.times[steps], np.searchsorted(table.times, target.values)
    left = np.maximum(table.at_risk - table.events, 1e-12 * table.at_risk)
    expected, errors = np.cumsum(table.hazards / left), []
    for step in steps:
        own = (target.events & (places <= step)) / left[places] - expected[np.minimum(places, step)]
        errors.append(np.linalg.norm(np.bincount(units, own * target.row_weights)))
    survival = table.survival(times)
    with np.errstate(all="ignore"):
        reach = np.exp(NORMAL * np.array(errors) / np.abs(np.log(survival)))
        ends = np.where(survival > 0, [survival**reach, survival ** (1 / reach)], np.nan)
    at_risk = len(target) - np.searchsorted(np.sort(target.values), times)
    found = np.column_stack([times, survival, *ends, at_risk])
    columns = ["time", "survival", "low", "high", "at_risk"]
    return pd.DataFrame(np.vstack([[0, 1, 1, 1, len(target)], found]), columns=columns)


def by_risk(own: Assessed, scores: Array, times: Array, ticks: Array) -> dict[str, pd.DataFrame]:
    """For groups by these scores: the curves `observed` and `predicted`, and the rows `at_risk`."""
    once = own.once
    count = int(np.clip(once.target.events.sum() // EVENTS_A_GROUP, 2, 4))
    edges = np.quantile(scores, np.arange(1, count) / count)
    codes = np.unique(np.searchsorted(edges, scores), return_inverse=True)[1]
    names, found = GROUP_NAMES[count], {}
    if codes.max() + 1 < count:
        names = [f"group {number + 1}" for number in range(codes.max() + 1)]
    for code, name in enumerate(names):
        part = once.take(rows := codes == code)
        observed = kaplan_meier(part.target, own.units[rows]).assign(kind="observed")
        expected = {"time": [0, *times], "survival": [1, *1 - part.target.mean(part.predictions)]}
        predicted = pd.DataFrame(expected).sort_values("time").assign(kind="predicted")
        followed = {"time": ticks, "at_risk": np.sum(part.target.values[:, None] >= ticks, axis=0)}
        parts = [observed, predicted, pd.DataFrame(followed).assign(kind="at_risk")]
        found[name] = pd.concat(parts, ignore_index=True)
    return found
