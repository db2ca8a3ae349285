"""Which estimators take case weights, and how they are handed over."""

from inspect import signature
from typing import Any

from benchzoo_models.model import Model


def accepts(function: Any, name: str) -> bool:
    return name in signature(function).parameters


def weight_parameters(estimator: Any) -> list[str]:
    """The names under which `fit` takes the weights; none if it cannot.

    A wrapper whose `fit` only passes them on says in `takes_weights` whether they would be used.
    """
    if steps := getattr(estimator, "steps", None):
        taking = [[f"{name}__{own}" for own in weight_parameters(step)] for name, step in steps]
        return [name for names in taking for name in names] if taking[-1] else []
    takes = hasattr(estimator, "fit") and accepts(estimator.fit, "sample_weight")
    return ["sample_weight"] if takes and getattr(estimator, "takes_weights", True) else []


def takes_weights(model: Model, task: str) -> bool:
    estimator = model.build(task, {})
    if model.path and not accepts(model.path.function(estimator), "sample_weight"):
        return False
    return bool(weight_parameters(estimator))
