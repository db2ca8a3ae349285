"""From a model's entry in a stored run back to its Model and recipe."""

from contextlib import suppress
from typing import Any

from benchzoo.errors import InputError
from benchzoo.fitting.baselines import OWN_MODELS
from benchzoo.fitting.registries import load_registry
from benchzoo.preprocess.steps.variant import Variant
from benchzoo.record import ModelRecord
from benchzoo.storage.definition import definition_of, steps_digest
from benchzoo_models import Model, Registry


def declaration(entry: ModelRecord, registry: Any) -> Model:
    """The model that a run used, checked against its stored definition."""
    name = entry.plain_name
    if name in OWN_MODELS and (entry.is_baseline or entry.label == OWN_MODELS[name].label):
        return OWN_MODELS[name]
    given: Registry = load_registry(registry)
    for source in (given, load_registry(None)):
        if any(name in model.names for model in source):
            model = source[name]
            if definition_of(model).digest == entry.definition:
                return model
            # A built-in model follows the installed benchzoo, as a library's estimator does.
            if entry.is_built_in and model is load_registry(None)[name]:
                return model
            if registry is not None:
                raise InputError(
                    f"the registry's {name!r} is not the one that this run compared: its "
                    "definition, or the version of Python, has changed since"
                )
    raise InputError(f"{name!r} is a custom model; pass its file with --registry")


def variant_of(entry: ModelRecord, registry: Any, seed: int) -> Variant | None:
    """The recipe that it was run with, likewise."""
    if not entry.recipe:
        return None
    offered = load_registry(registry).recipes if entry.recipe_definition else {}
    with suppress(InputError):
        variant = Variant.named(entry.recipe, offered, seed)
        if steps_digest(variant.transformers) == entry.recipe_definition:
            return variant
    raise InputError(
        f"{entry.name} needs the transformer that the run was given for {entry.recipe}; pass it "
        "unchanged, with load(RUN, recipes=...) or in the file of --registry"
    )
