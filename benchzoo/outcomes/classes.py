"""What two classes and more have in common. Values are codes from 0."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.common.notes import Note
from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.io.table import TEXT, kind_of
from benchzoo.metrics import decisions
from benchzoo.metrics.classification import AUC, AVERAGE_PRECISION, LOG_LOSS
from benchzoo.metrics.custom import as_given
from benchzoo.metrics.decisions import predicted_class
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes import sample_size
from benchzoo.outcomes.outcome import Fitting, Outcome, Taker
from benchzoo.outcomes.target import Target
from benchzoo_models.model import Params

FORECAST_PATHS = 400
SHOWN = AUC, LOG_LOSS, decisions.ACCURACY, decisions.BALANCED_ACCURACY
OFFERED = AVERAGE_PRECISION, decisions.F1, decisions.KAPPA, decisions.MCC
TOLERATED_RATIO = 1.25


def risks_misjudged(value: Mapping[str, float]) -> bool:
    odds = [value[name] / (1 - value[name] + 1e-12) for name in ("observed", "expected")]
    return max(odds) > TOLERATED_RATIO * min(odds)


class Classes(Outcome):
    task, column_kind, strata_name = "classification", "categorical", "class"
    metric_forms, can_be_balanced = (as_given, predicted_class), True

    @abstractmethod
    def probabilities(self, predictions: Array) -> Array:
        """Of every class."""

    @abstractmethod
    def outputs(self, probabilities: Array) -> Array:
        """The reverse."""

    def encode(self, column: pd.Series) -> Array:
        spelled = self.classes if kind_of(column) == "numeric" else map(str, self.classes)
        codes = column.map({label: code for code, label in enumerate(spelled)})
        if (unknown := column[codes.isna() & column.notna()]).size:
            raise InputError(
                f"the new rows have a class {str(unknown.iloc[0])!r} of {self.name!r} "
                f"that the training table lacks; it has {listed([repr(c) for c in self.classes])}"
            )
        return codes.to_numpy(dtype=float)

    def target(self, encoded: Array, frame: Any = None) -> Target:
        return super().target(encoded.astype(np.int64), frame)

    def decode(self, values: Array) -> Array:
        return np.array(self.classes)[values]

    def described(self, values: Array) -> Any:
        return pd.array([str(label) for label in self.classes], TEXT).take(values)

    def as_column(self, encoded: Array, like: pd.Series) -> Any:
        kind = float if kind_of(like) == "numeric" else TEXT
        labels = pd.Series([str(label) for label in self.classes]).astype(kind).array
        return labels.take(np.nan_to_num(encoded, nan=-1).astype(np.int64), allow_fill=True)

    def strata(self, target: Target, folds: int) -> Array:
        return target.values

    def proxy(self, target: Target) -> Array:
        return self.outputs(np.eye(len(self.classes))[target.values])

    def _counts(self, target: Target) -> Array:
        return np.bincount(target.values, minlength=len(self.classes))

    def minority(self, target: Target) -> Array | None:
        return target.values != self._counts(target).argmax()

    def notes(self, target: Target, folds: int) -> list[Note]:
        counts = zip(self.classes, self._counts(target), strict=True)
        rare = [f"{str(label)!r} ({n})" for label, n in counts if 0 < n < folds]
        message = f"Few rows have the class {listed(rare)}, so scores say little about it."
        return [Note("rare_class", self.name, message)] * bool(rare)

    def _exact(self, target: Target) -> Array:
        return self.proxy(target)

    def _nearly(self, target: Target) -> Array:
        return 0.8 * self.proxy(target) + 0.2 / len(self.classes)

    def deciding_for(self, metric: Metric, target: Target, threshold: Any = None) -> Self:
        return replace(self, priors=self._shares(target)) if metric.weighs_classes else self

    def _shares(self, target: Target) -> tuple[float, ...]:
        totals = self._totals(target)
        totals[totals == 0] = target.row_weights.min()
        return tuple((totals / totals.sum()).tolist())

    def _totals(self, target: Target) -> Array:
        return np.bincount(target.values, target.row_weights, len(self.classes))

    def _deciding_share(self, target: Target) -> float:
        return min(self._shares(target))

    def contrasts(self, target: Target) -> list[Array]:
        return [own == 1 for own in self.proxy(target).T if np.ptp(own)]

    def minimum_rows(
        self, target: Target, parameters: int, scores: Mapping[str, float]
    ) -> tuple[int, float]:
        """For the rarest class against the rest. A log loss tells its R² only with two classes."""
        share = self._deciding_share(Target(target.values))
        most = sample_size.most_explained(share)
        gain = sample_size.entropy(share) - scores.get(LOG_LOSS.name, np.inf)
        is_known = gain > 0 and len(self.classes) == 2
        explained = 1 - np.exp(-2 * gain) if is_known else sample_size.USUAL_SHARE * most
        return sample_size.for_risks(parameters, share, explained), explained / most

    def misjudged(self, target: Target, value: Mapping[str, float]) -> bool:
        return risks_misjudged(value)

    def constants(self, target: Target) -> list[tuple[Params, Array]]:
        shares = self.outputs(self._totals(target) / target.row_weights.sum())
        sure = enumerate(self.outputs(np.eye(len(self.classes))))
        return [({}, shares), *(({"always": code}, prediction) for code, prediction in sure)]

    def for_estimator(self, target: Target, taker: Taker) -> Fitting:
        """A training set can lack classes, so the estimator sees codes of those present."""
        present, codes = np.unique(target.values, return_inverse=True)
        return Fitting(codes, present, target.weights)

    def certain(self, present: Any) -> Array | None:
        return self.proxy(Target(present))[0] if len(present) == 1 else None

    def ask(self, estimator: Any, X: Array) -> Any:
        return estimator.predict_proba(X)

    def from_estimator(self, answer: Any, shape: tuple[int, ...], present: Any) -> Array:
        found = np.asarray(answer, dtype=float).reshape(*shape, -1)
        totals = found.sum(axis=-1, keepdims=True)
        is_unsound = np.any(np.abs(totals - 1) > 1e-3) or np.any(found < -1e-6)
        if found.shape[-1] != len(present) or is_unsound:
            raise ValueError(
                "its predict_proba does not give one probability per class, summing to 1"
            )
        whole = np.zeros((*shape, len(self.classes)))
        whole[..., present] = np.clip(found / totals, 0, 1)
        return np.ascontiguousarray(self.outputs(whole))

    def reweighted(self, predictions: Array, ratios: Array) -> Array:
        found = self.probabilities(predictions) * ratios
        return np.ascontiguousarray(self.outputs(found / found.sum(axis=-1, keepdims=True)))

    def decide(self, predictions: Array) -> Array:
        return predicted_class(predictions, self.priors)

    def calls(self, predictions: Array) -> Array:
        return self.proxy(Target(self.decide(predictions)))

    def carry_on(self, predictions: Array, step: int) -> Array:
        """The likeliest class alone would make a distant forecast as sure as a near one."""
        # Evenly spread draws that depend on the step alone, and so on no other series.
        draws = (random_stream("paths", step).permutation(FORECAST_PATHS) + 0.5) / FORECAST_PATHS
        passed = draws[:, None] > np.cumsum(self.probabilities(predictions), axis=1)[:, :-1]
        return passed.sum(axis=1).astype(np.int8)

    def table(self, predictions: Array) -> dict[str, Array]:
        shares = self._listed(self.probabilities(predictions))
        return super().table(predictions) | {f"probability_{label}": p for label, p in shares}

    def _listed(self, probabilities: Array) -> list[tuple[Any, Array]]:
        return sorted(zip(self.classes, probabilities.T, strict=True))

    @property
    def noun(self) -> str:
        return f"{len(self.classes)} classes"

    def mean_words(self, mean: float) -> str:
        return f"{mean:.1%}"

    def constant_words(self, params: Params) -> str:
        if "always" in params:
            return f"the class {self.classes[params['always']]}"
        return "the training class shares"
