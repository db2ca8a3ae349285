"""Refuse a faulty model when it is added, without fitting it."""

import json
from typing import Any

from benchzoo_models.lazy import Lazy, resolve
from benchzoo_models.model import ESTIMATOR_FIELDS, INHERITS, Model, Shape, example_shape

SURVIVAL_METHODS = "predict_survival", "predict_survival_function"


def vet(model: Model) -> None:
    if model.needs.missing_library():
        return  # A run lists it as skipped, with the remedy.
    try:
        tuned: set[str] = set()
        for task in model.tasks:
            tuned |= _vet_task(model, example_shape(task, 200, 10))
        for key in model.simplest:
            if key.lstrip("-") not in tuned:
                raise ValueError(f"simplest names {key.lstrip('-')!r}, which is not tuned")
    except Exception as error:
        raise ValueError(f"model {model.name!r}: {error}") from error


def _vet_task(model: Model, shape: Shape) -> set[str]:
    """Returns the parameters that a candidate sets."""
    from sklearn.utils import get_tags

    declared = model.declared(shape.task)
    role = ESTIMATOR_FIELDS[INHERITS.get(shape.task, shape.task)]
    role += " estimator" * (shape.task == "survival")
    if isinstance(declared, type):
        raise TypeError(f"its {role} is a class; pass an instance, {declared.__name__}()")
    estimator = declared.create() if isinstance(declared, Lazy) else declared
    for method in ("fit", "predict", "get_params", "set_params"):
        if not hasattr(estimator, method):
            raise TypeError(f"its {role} is no scikit-learn estimator: it has no {method}()")
    kind = get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    if shape.task == "survival":
        if not any(hasattr(estimator, name) for name in SURVIVAL_METHODS):
            raise TypeError(f"its {role} gives no curves: it has no {SURVIVAL_METHODS[0]}()")
    elif kind not in (role, None):
        raise TypeError(f"its {role} is a {kind}")

    _refuse_bare_vectorizer(estimator)

    defaults = model.defaults_for(shape)
    options = {name: _extremes(name, found) for name, found in model.space_for(shape).items()}
    if model.path:
        if model.path.parameter in options:
            raise ValueError(f"{model.path.parameter!r} is both its path and in its space")
        if model.path.predict is None and not hasattr(estimator, "predict_path"):
            raise TypeError(f"its path needs a predict function, or a predict_path() on the {role}")
        if isinstance(model.path.predict, str):
            resolve(model.path.predict)
        if not (values := model.path_for(shape)):
            raise ValueError("its path has no values")
        options[model.path.parameter] = [values[0], values[-1]]
    try:
        json.dumps([defaults, options])
    except TypeError:
        raise TypeError(
            "candidates are stored as JSON, so tuned values are numbers, text or lists; "
            "set other objects on the estimator itself"
        ) from None
    for params in (defaults, *(defaults | {n: v} for n, vs in options.items() for v in vs)):
        _check_values(model.build(shape.task, params))
    return {*defaults, *options}


def _refuse_bare_vectorizer(step: Any) -> None:
    """Given a table, it would take the columns' names for the documents."""
    if hasattr(step, "build_analyzer"):
        name = type(step).__name__
        raise TypeError(
            f"{name} takes one column, and a pipeline is given a table; name the column, as in "
            f'make_column_transformer(({name}(), "text"))'
        )
    is_pipeline = isinstance(getattr(step, "steps", 0), list)
    for _, first in step.steps[:1] if is_pipeline else getattr(step, "transformer_list", []):
        _refuse_bare_vectorizer(first)


def _extremes(name: str, distribution: Any) -> list[Any]:
    from optuna.distributions import BaseDistribution

    if not isinstance(distribution, BaseDistribution):
        raise TypeError(
            f"space[{name!r}] must be an Optuna distribution, such as FloatDistribution(0.1, 10) "
            "or CategoricalDistribution([1, 2])"
        )
    found: Any = distribution
    return list(found.choices) if hasattr(found, "choices") else [found.low, found.high]


def _check_values(estimator: Any) -> None:
    for part in (estimator, *estimator.get_params().values()):
        if hasattr(part, "_parameter_constraints") and not isinstance(part, type):
            part._validate_params()
