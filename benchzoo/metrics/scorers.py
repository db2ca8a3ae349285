"""scikit-learn's scorers, as functions of observed values and predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from benchzoo.common.arrays import Array


class _Numbers(RegressorMixin, BaseEstimator):
    """A scorer asks an estimator, so this one is given its answers in place of rows."""

    def predict(self, answers: Array) -> Array:
        return answers


class _Classes(ClassifierMixin, BaseEstimator):
    """Its answers are codes, or else probabilities in the order of the codes."""

    def __init__(self, labels: Array) -> None:
        self.labels, self.classes_ = labels, np.sort(labels)

    def predict(self, answers: Array) -> Array:
        if answers.dtype.kind == "f":
            raise TypeError("it takes classes")
        return self.labels[answers]

    def predict_proba(self, answers: Array) -> Array:
        if answers.dtype.kind != "f":
            raise TypeError("it takes no probabilities of these classes")
        every = np.column_stack([1 - answers, answers]) if answers.ndim == 1 else answers
        return every[:, np.argsort(self.labels)]


class ScorerFunction:
    """It keeps the scorer's sign. Its classes are codes, unless the scorer names a label."""

    def __init__(self, scorer: Any, classes: Sequence[Any], name: str = "") -> None:
        function = getattr(scorer._score_func, "__name__", "scorer").strip("<>")
        self.__name__ = name or "neg_" * (scorer._sign < 0) + function
        names_labels = any(scorer._kwargs.get(key) is not None for key in ("pos_label", "labels"))
        self.scorer = scorer
        self.labels = np.array(classes) if names_labels else np.arange(len(classes))

    def __call__(self, observed: Array, predicted: Array, sample_weight: Any = None) -> float:
        named = {} if sample_weight is None else {"sample_weight": sample_weight}
        if not len(self.labels):
            return self.scorer(_Numbers(), predicted, observed, **named)
        return self.scorer(_Classes(self.labels), predicted, self.labels[observed], **named)


def as_function(metric: Any, classes: Sequence[Any]) -> Any:
    """From a scorer, its name or a function. None for a name that scikit-learn does not know."""
    from sklearn.metrics import get_scorer, get_scorer_names

    if not callable(metric):
        name = str(metric).lower().replace("-", "_")
        is_known = name in get_scorer_names()
        return ScorerFunction(get_scorer(name), classes, name) if is_known else None
    return ScorerFunction(metric, classes) if hasattr(metric, "_score_func") else metric
