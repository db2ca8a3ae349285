"""The options that give a finished run again, with more models or recipes."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchzoo.errors import InputError
from benchzoo.execution.declarations import declaration
from benchzoo.fitting.baselines import OWN_MODELS
from benchzoo.fitting.registries import load_registry
from benchzoo.record import Record
from benchzoo.settings import Settings, flag
from benchzoo_models import Model, Registry

UNSTORED = ("test", "folds_file", "cv", "metric", "recipes")
"""A run stores at most the name of a file or an object that these were given."""
RUNNING = ("registry", "jobs", "scheduler", "budget", "fit_timeout")


def with_models(
    records: Sequence[Record], added: Sequence[str | Model], given: Mapping[str, Any]
) -> Settings:
    """Earlier models stay named or unnamed as they were, since that decides their limits."""
    if not added and "recipes" not in given:
        raise InputError("name a model or a recipe to add")
    if others := [name for name in given if name not in (*UNSTORED, *RUNNING)]:
        raise InputError(
            f"adding a model keeps the run's options, so it takes no {flag(others[0])}"
        )
    stored, source = records[0].options, given.get("registry")
    for name in UNSTORED:
        is_lacking = name in ("test", "folds_file") or str(stored.get(name)).startswith("<")
        if name in stored and is_lacking and name not in given:
            raise InputError(f"the run was made with {flag(name)} {stored[name]}; give that again")
    entries = {m.name: m for record in records for m in record.models}
    entries = {name: m for name, m in entries.items() if not (m.is_baseline or m.recipe)}
    own = [model for model in added if isinstance(model, Model)]
    texts = Settings.values_of({"models": [text for text in added if text not in own]})["models"]
    offered, built_in = load_registry(source), load_registry(None)
    try:
        earlier = [declaration(e, offered) for e in entries.values() if e.name not in OWN_MODELS]
        wanted = [text for text in texts if text.casefold() not in OWN_MODELS]
        new = [*own, *(m for text in wanted for m in _found(text, offered, built_in))]
        registry = _holding(offered, [*earlier, *new])
    except ValueError as error:
        raise InputError(str(error)) from None
    before = records[0].settings.models
    patterns = [name for name in before if name in registry and registry[name] in earlier]
    patterns += [f"family:{m.family}" for m in earlier if m.name not in registry.select(*patterns)]
    patterns += [name for name in entries if name in OWN_MODELS]
    patterns = [*dict.fromkeys([*patterns, *texts, *(model.name for model in own)])]
    kept = {model.name for model in (*earlier, *new)}
    chosen = registry.select(*(name for name in patterns if name.casefold() not in OWN_MODELS))
    tasks = {record.task.outcome.task for record in records}
    exclude = [m.name for m in chosen if m.name not in kept and any(map(m.does, tasks))]
    source = source if registry is offered else registry
    options = {"models": patterns, "exclude": exclude, "registry": source}
    if "recipes" in given and isinstance(stored.get("recipes"), tuple):
        more = Settings.values_of({"recipes": given["recipes"]})["recipes"]
        options["recipes"] = [*stored["recipes"], *(r for r in more if r not in stored["recipes"])]
    return Settings.checked({**stored, **given, **options})


def _found(text: str, offered: Registry, built_in: Registry) -> Registry:
    try:
        return offered.select(text)
    except ValueError:
        return built_in.select(text)


def _holding(registry: Registry, models: list[Model]) -> Registry:
    """The same one, if it has them all."""
    for model in models:
        if model.name not in registry or registry[model.name] is not model:
            registry = registry.add(model)
    return registry
