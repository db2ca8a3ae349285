"""From a model's entry in a stored run back to the Model."""

from typing import Any

from benchzoo.errors import InputError
from benchzoo.fitting.baselines import OWN_MODELS
from benchzoo.fitting.registries import load_registry
from benchzoo.record import ModelRecord
from benchzoo.storage.definition import definition_of
from benchzoo_models import Model, Registry


def declaration(entry: ModelRecord, registry: Any) -> Model:
    """The model that a run used, checked against its stored definition."""
    if entry.name in OWN_MODELS and (
        entry.is_baseline or entry.label == OWN_MODELS[entry.name].label
    ):
        return OWN_MODELS[entry.name]
    given: Registry = load_registry(registry)
    for source in (given, load_registry(None)):
        if any(entry.name in model.names for model in source):
            model = source[entry.name]
            if definition_of(model).digest == entry.definition:
                return model
            # A built-in model follows the installed benchzoo, as a library's estimator does.
            if entry.is_built_in and model is load_registry(None)[entry.name]:
                return model
            if registry is not None:
                raise InputError(
                    f"the registry's {entry.name!r} is not the one that this run compared: its "
                    "definition, or the version of Python, has changed since"
                )
    raise InputError(f"{entry.name!r} is a custom model; pass its file with --registry")
