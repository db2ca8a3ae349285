"""Two classes. The one output is the positive class's probability."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from benchzoo.common.arrays import Array
from benchzoo.common.text import figure
from benchzoo.metrics import decisions, measures
from benchzoo.metrics.classification import BRIER, LOG_LOSS
from benchzoo.metrics.measures import Measure
from benchzoo.metrics.metric import Metric
from benchzoo.metrics.regression import CORRELATION
from benchzoo.outcomes.classes import OFFERED, SHOWN, Classes
from benchzoo.outcomes.continuous import Continuous
from benchzoo.outcomes.links import Link
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target


class Binary(Classes):
    kind, standard_metrics, other_metrics = "binary", (BRIER, *SHOWN), (*OFFERED, CORRELATION)

    def probabilities(self, predictions: Array) -> Array:
        return np.concatenate([1 - predictions, predictions], axis=-1)

    def outputs(self, probabilities: Array) -> Array:
        return probabilities[..., 1:]

    def links(self, present: Any) -> list[Link]:
        return [Link("logit", logit, expit, ratio="odds_ratio")]

    def deciding_for(self, metric: Metric, target: Target, threshold: Any = None) -> Self:
        """Until a model has its tuned cut-off, its candidates are scored at the events' share."""
        if isinstance(threshold, float):
            return self.at(threshold)
        own = "youden" if metric.weighs_classes else metric.name * (metric.name in decisions.AIMS)
        aim = threshold or own
        return replace(self, priors=self._shares(target), aim=aim) if aim else self

    def tuned(self, target: Target, predictions: Array, counts: Array) -> Array:
        y, p = target.values, predictions[:, 0]
        return decisions.tuned_cut_offs(self.aim, y, p, counts * target.row_weights, self.cut_off)

    def measures(self) -> list[Measure]:
        return [
            *measures.RANKING,
            *(Measure(metric, measures.OVERALL) for metric in (BRIER, LOG_LOSS)),
            *measures.RISK_CALIBRATION,
            *measures.RATES,
            *measures.AGREEMENT,
            *measures.benefit_measures(self.cut_off),
        ]

    def events(self, target: Target) -> dict[str, int]:
        return {"events": int(target.values.sum())}

    def linear_probability(self) -> Outcome:
        return Continuous(self.name)

    @property
    def positive(self) -> Any:
        return self.classes[1]

    @property
    def cut_off(self) -> float:
        return self.priors[1] if self.priors else 0.5

    @property
    def description(self) -> str:
        return f"{self.noun}, positive {str(self.positive)!r}"

    @property
    def output_labels(self) -> list[str]:
        return [str(self.positive)]

    @property
    def decision_rule(self) -> str:
        at = f"{self.cut_off:g}"
        if self.aim:
            name, _, share = self.aim.partition("=")
            best = "Youden’s index" if name == "youden" else share or self.metric(name).label
            goal = f"a {name} of {100 * float(share):g}%" if share else f"the best {best}"
            at = f"{figure(self.cut_off, 3)}, tuned on out-of-fold predictions for {goal}"
        return f"A row is called {self.positive} when its probability reaches the cut-off of {at}."
