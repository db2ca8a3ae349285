"""Three levels or more, in order from the lowest. The outputs are their probabilities."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from benchzoo.common.arrays import Array
from benchzoo.common.text import listed
from benchzoo.metrics import decisions, measures, ordinal
from benchzoo.metrics.classification import AUC, LOG_LOSS, MULTICLASS_BRIER
from benchzoo.metrics.custom import as_given
from benchzoo.metrics.measures import Measure
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.classes import OFFERED
from benchzoo.outcomes.links import Link
from benchzoo.outcomes.multiclass import MOST_MEASURED_CLASSES, Multiclass
from benchzoo.outcomes.target import Target

ACCURACY = ordinal.on_levels(decisions.ACCURACY)
BY_STEPS = ordinal.LEVEL_MAE, ordinal.WEIGHTED_KAPPA
_UNORDERED = MULTICLASS_BRIER, LOG_LOSS, AUC, decisions.BALANCED_ACCURACY, *OFFERED


def _higher_odds(probabilities: Array) -> Array:
    """At each cut, the log odds of lying above it. Both tails are summed, to keep their digits."""
    above = np.cumsum(probabilities[..., :0:-1], axis=-1)[..., ::-1]
    return np.where(above < 0.5, logit(above), -logit(ordinal.up_to(probabilities)))


def _between_cuts(scores: Array) -> Array:
    return -np.diff(expit(scores), axis=-1, prepend=1, append=0)


CUMULATIVE = Link("cumulative", _higher_odds, _between_cuts, is_parallel=True, ratio="odds_ratio")


class Ordinal(Multiclass):
    kind, task, strata_name = "ordinal", "ordinal", "level"
    standard_metrics = ordinal.RPS, *BY_STEPS, ACCURACY
    other_metrics = ordinal.CONCORDANCE, *map(ordinal.on_levels, _UNORDERED)
    metric_forms, has_ratios = (as_given, ordinal.level_given), True

    def links(self, present: Any) -> list[Link]:
        return [*super().links(present), CUMULATIVE]

    def errors(self, target: Target, predictions: Array) -> Array:
        return ordinal.cut_errors(target.values, predictions)

    def deciding_for(self, metric: Metric, target: Target, threshold: Any = None) -> Self:
        """A metric that ignores the order is served by the most probable level."""
        is_unordered = metric.name in {each.name for each in (ACCURACY, *_UNORDERED)}
        if metric.uses_cut_off and is_unordered and not metric.weighs_classes:
            return replace(self, priors=(1.0,) * len(self.classes))
        return super().deciding_for(metric, target, threshold)

    def decide(self, predictions: Array) -> Array:
        return ordinal.level_given(predictions, self.priors)

    @property
    def cuts(self) -> dict[str, range]:
        """The levels from each one up, by a label such as "≥ good"."""
        labels = self.output_labels
        return {f"≥ {labels[code]}": range(code, len(labels)) for code in range(1, len(labels))}

    def measures(self) -> list[Measure]:
        each = [measures.RANKING[0], *measures.RISK_CALIBRATION]
        cuts = self.cuts if len(self.classes) <= MOST_MEASURED_CLASSES else {}
        return [
            Measure(ordinal.RPS, measures.OVERALL),
            Measure(LOG_LOSS, measures.OVERALL),
            Measure(ordinal.CONCORDANCE, measures.DISCRIMINATION),
            *(Measure(metric, measures.DECISIONS) for metric in BY_STEPS),
            Measure(ACCURACY, measures.DECISIONS, trials=measures.all_rows),
            *(measures.against_the_rest(own, cuts[cut], cut) for cut in cuts for own in each),
        ]

    @property
    def leading_measures(self) -> dict[str, str]:
        return {"c_index": "the C index", "weighted_kappa": "the weighted kappa"}

    def contrasts(self, target: Target) -> list[Array]:
        return [
            own
            for code in range(1, len(self.classes))
            if np.ptp(1 * (own := target.values >= code))
        ]

    def _deciding_share(self, target: Target) -> float:
        """An ordinal model needs no more rows than a binary one at the most even cut."""
        below = np.cumsum(self._shares(target))[:-1]
        return float(np.minimum(below, 1 - below).max())

    def rarest(self, target: Target) -> int | None:
        sizes = np.bincount(target.values)
        return int(sizes[sizes > 0].min()) if np.ptp(target.values) else None

    @property
    def is_numbered(self) -> bool:
        return not any(isinstance(own, str) for own in self.classes) and self.classes == sorted(
            self.classes
        )

    @property
    def gives_median(self) -> bool:
        return not self.priors

    def summary(self, predictions: Array) -> Array:
        values = self.classes if self.is_numbered else np.arange(1, len(self.classes) + 1)
        return predictions @ np.array(values, float)[:, None]

    @property
    def summary_labels(self) -> list[str]:
        return [""]

    def _listed(self, probabilities: Array) -> list[tuple[Any, Array]]:
        return list(zip(self.classes, probabilities.T, strict=True))

    @property
    def noun(self) -> str:
        return f"{len(self.classes)} ordered levels"

    @property
    def description(self) -> str:
        return f"{self.noun}, from the lowest: {listed([repr(n) for n in self.output_labels], 10)}"

    @property
    def decision_rule(self) -> str:
        if self.gives_median:
            return "A row is given the median level of its predicted probabilities."
        relative = ", relative to the levels’ shares" * bool(np.ptp(self.priors))
        return f"A row is given its most probable level{relative}."
