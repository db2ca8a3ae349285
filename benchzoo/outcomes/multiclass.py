"""Three classes or more, in no order. The outputs are their probabilities."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from benchzoo.common.arrays import Array
from benchzoo.metrics import measures
from benchzoo.metrics.classification import LOG_LOSS, MULTICLASS_BRIER
from benchzoo.metrics.measures import Measure
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.classes import OFFERED, SHOWN, Classes
from benchzoo.outcomes.links import Link
from benchzoo.outcomes.target import Target

MOST_MEASURED_CLASSES = 20


class Multiclass(Classes):
    kind = "multiclass"
    standard_metrics: ClassVar[tuple[Metric, ...]] = MULTICLASS_BRIER, *SHOWN
    other_metrics: ClassVar[tuple[Metric, ...]] = OFFERED

    def probabilities(self, predictions: Array) -> Array:
        return predictions

    def outputs(self, probabilities: Array) -> Array:
        return probabilities

    def links(self, present: Any) -> list[Link]:
        inverse = partial(softmax, axis=-1)
        return [Link("softmax", lambda p: np.log(p / p[:, :1]), inverse, ratio="odds_ratio")]

    def measures(self) -> list[Measure]:
        each = [measures.RANKING[0], *measures.RISK_CALIBRATION, *measures.RATES]
        labels = self.output_labels * (len(self.classes) <= MOST_MEASURED_CLASSES)
        return [
            *measures.RANKING,
            *(Measure(metric, measures.OVERALL) for metric in (MULTICLASS_BRIER, LOG_LOSS)),
            *measures.AGREEMENT,
            *(
                measures.against_the_rest(own, range(code, code + 1), label)
                for code, label in enumerate(labels)
                for own in each
            ),
        ]

    def events(self, target: Target) -> dict[str, int]:
        counts = zip(self.output_labels, self._counts(target).tolist(), strict=True)
        return {f"events:{label}": count for label, count in counts}

    def explained(self, predictions: Array) -> Array:
        return self.decide(predictions)

    def one_column(self, predictions: Array) -> Array:
        return self.decode(self.decide(predictions))

    @property
    def output_labels(self) -> list[str]:
        return [str(label) for label in self.classes]

    @property
    def decision_rule(self) -> str:
        relative = ", relative to the classes’ shares" * bool(self.priors)
        return f"A row is given its most probable class{relative}."
