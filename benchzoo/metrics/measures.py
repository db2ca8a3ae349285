"""What is reported of one model's performance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.metrics import calibration, decisions
from benchzoo.metrics.classification import AUC, AVERAGE_PRECISION
from benchzoo.metrics.decisions import Counts, counts_of, predicted_class
from benchzoo.metrics.metric import Metric

OVERALL, DISCRIMINATION, CALIBRATION = "Overall", "Discrimination", "Calibration"
DECISIONS = "Classes given"
CALIBRATION_NAMES = "observed", "expected", "calibration_intercept", "calibration_slope"


@dataclass(frozen=True)
class Measure:
    metric: Metric
    topic: str
    is_flattered: bool = True
    """Whether having been picked as the best bears on it."""
    trials: Callable[[Array, Array, Metric], float] | None = None
    """Of a share: the number of rows that it is a share of."""


def _margin(name: str, code: int, y: Array, p: Array, metric: Metric) -> float:
    return float(getattr(counts_of(y, p, np.ones(len(y)), metric.priors), name)[code])


def all_rows(y: Array, p: Array, metric: Metric) -> float:
    return len(y)


def net_benefit(counts: Counts, cut_off: Array | float) -> Array:
    """Vickers and Elkin (2006): true positives a row, less false ones at the cut-off's odds."""
    false = counts.called[1] - counts.hits[1]
    return (counts.hits[1] - false * cut_off / (1 - np.asarray(cut_off))) / counts.total


def _net_benefit(cut_off: float, of_all: bool, y: Array, p: Array, w: Array, m: Metric) -> Array:
    return net_benefit(counts_of(y, np.ones_like(p) if of_all else p, w, m.priors), cut_off)


def benefit_measures(cut_off: float) -> list[Measure]:
    own = Metric(
        "net_benefit",
        "net benefit",
        partial(_net_benefit, cut_off, False),
        uses_cut_off=True,
        meaning="true positives a row, less false ones weighted by the cut-off’s odds",
    )
    everyone = Metric(
        "net_benefit_all",
        "net benefit of treating all",
        partial(_net_benefit, cut_off, True),
        meaning="a useful model exceeds both this and 0",
    )
    return [Measure(own, DECISIONS), Measure(everyone, DECISIONS, is_flattered=False)]


def calibration_measures(slope: Metric, intercept: Metric, of_risks: bool) -> list[Measure]:
    observed, expected = calibration.OBSERVED, calibration.EXPECTED
    if of_risks:
        observed = replace(
            observed, label="observed share", bounds=(0, 1), meaning="the events’ share"
        )
        expected = replace(expected, label="mean predicted risk", meaning="what the model expects")
    return [
        Measure(observed, CALIBRATION, False, all_rows if of_risks else None),
        *(Measure(each, CALIBRATION, False) for each in (expected, calibration.RATIO, intercept)),
        Measure(slope, CALIBRATION),
    ]


RANKING = [Measure(metric, DISCRIMINATION) for metric in (AUC, AVERAGE_PRECISION)]
RISK_CALIBRATION = calibration_measures(calibration.RISK_SLOPE, calibration.RISK_INTERCEPT, True)
RATES = [
    Measure(decisions.SENSITIVITY, DECISIONS, trials=partial(_margin, "observed", 1)),
    Measure(decisions.SPECIFICITY, DECISIONS, trials=partial(_margin, "observed", 0)),
    Measure(decisions.PPV, DECISIONS, trials=partial(_margin, "called", 1)),
    Measure(decisions.NPV, DECISIONS, trials=partial(_margin, "called", 0)),
]
AGREEMENT = [
    Measure(decisions.ACCURACY, DECISIONS, trials=all_rows),
    Measure(decisions.BALANCED_ACCURACY, DECISIONS),
    *(Measure(metric, DECISIONS) for metric in (decisions.F1, decisions.KAPPA, decisions.MCC)),
]


def against_the_rest(measure: Measure, codes: range, label: str) -> Measure:
    """A measure of two classes, for some of many. Its name is "NAME:LABEL"."""
    inner, trials = measure.metric, measure.trials

    def two(y: Array, p: Array, metric: Metric) -> tuple[Array, Array]:
        own = p[:, codes].sum(axis=1).clip(0, 1)
        if inner.uses_cut_off:
            own = np.isin(predicted_class(p, metric.priors), codes)
        return 1 * np.isin(y, codes), 1.0 * own[:, None]

    def formula(y: Array, p: Array, w: Array, metric: Metric) -> Array:
        assert inner.formula
        return inner.formula(*two(y, p, metric), w, inner)

    metric = replace(inner, name=f"{inner.name}:{label}", formula=formula)
    own_trials = trials and (lambda y, p, metric: trials(*two(y, p, metric), inner))
    return replace(measure, metric=metric, topic=f"{label} against the rest", trials=own_trials)
