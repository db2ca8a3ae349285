"""What the parts of a user's estimator take: which parameters, and which kind of table."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from difflib import get_close_matches
from inspect import Parameter, signature
from typing import Any

from benchzoo_models.lazy import Lazy
from benchzoo_models.selecting import selected_inputs

TABLE_INPUTS = ("raw_strings", "raw", "named_gaps", "named")
"""Those that arrive as a data frame, the least changed first."""


def _parts(estimator: Any) -> dict[str, Any]:
    """It and the estimators within it, by the prefix of their parameters."""
    inner = {f"{key}__": part for key, part in estimator.get_params().items()}
    return {
        prefix: part
        for prefix, part in ({"": estimator} | inner).items()
        if hasattr(part, "get_params") and not isinstance(part, type)
    }


def cloned(estimator: Any) -> Any:
    from sklearn.base import clone

    try:
        return clone(estimator)
    except RuntimeError:
        # CatBoost's get_params copies its lists, which `clone` takes for a faulty constructor.
        if not any(map(_copies_parameters, _parts(estimator).values())):
            raise
        return deepcopy(estimator)


def _copies_parameters(part: Any) -> bool:
    first, second = (part.get_params(deep=False) for _ in range(2))
    return any(value is not second[name] for name, value in first.items())


def _takes_unlisted(part: Any, name: str) -> bool:
    """CatBoost lists only what was set. LightGBM takes any keyword, and so any misspelling."""
    parameters = signature(type(part)).parameters
    is_open = any(each.kind is Parameter.VAR_KEYWORD for each in parameters.values())
    return name in parameters or (is_open and not get_close_matches(name, parameters, cutoff=0.9))


def _full_names(estimator: Any, name: str) -> list[str]:
    leaf, known = name.rpartition("__")[2], estimator.get_params()

    def among(keys: Any) -> list[str]:
        return [name] if name in keys else [key for key in keys if key.endswith(f"__{name}")]

    return among(known) or among(
        [prefix + leaf for prefix, part in _parts(estimator).items() if _takes_unlisted(part, leaf)]
    )


def set_nested(estimator: Any, params: Mapping[str, Any]) -> None:
    for name, value in params.items():
        if len(matches := _full_names(estimator, name)) != 1:
            problem = f"could be {' or '.join(matches)}" if matches else "is not a parameter"
            raise ValueError(f"{name!r} {problem} of {type(estimator).__name__}")
        estimator.set_params(**{matches[0]: value})


def _takes(part: Any, tag: str) -> bool:
    from sklearn.utils import get_tags

    try:
        return bool(getattr(get_tags(part).input_tags, tag))
    except AttributeError:  # It has no tags.
        return False


def _pipeline_inputs(estimator: Any) -> str | None:
    """What a Pipeline has a step for is left to that step."""
    if isinstance(estimator, Lazy | type) or not hasattr(estimator, "get_params"):
        return None
    parts = list(_parts(estimator).values())
    if not (pipelines := [part for part in parts if isinstance(getattr(part, "steps", 0), list)]):
        return None
    if inputs := selected_inputs(parts):
        return inputs
    transformers = [p for p in parts if hasattr(p, "transform") and not hasattr(p, "steps")]
    if any(_takes(step, tag) for step in transformers for tag in ("categorical", "string")):
        return "raw"
    imputes = any(hasattr(step, "missing_values") for step in transformers)
    ends = (pipeline.steps[-1][1] for pipeline in pipelines if hasattr(pipeline, "predict"))
    return "named_gaps" if imputes or any(_takes(end, "allow_nan") for end in ends) else "named"


def usual_inputs(estimators: Sequence[Any]) -> str:
    found = set(map(_pipeline_inputs, estimators))
    return next((inputs for inputs in TABLE_INPUTS if inputs in found), "scaled")
