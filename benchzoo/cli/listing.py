"""`benchzoo models`."""

import json

from benchzoo.cli.terminal import print_table, say
from benchzoo.errors import InputError
from benchzoo.fitting.registries import load_registry
from benchzoo_models import Model
from benchzoo_models.model import example_shape


def _row(model: Model) -> list[str]:
    task = "both" if model.tasks == ("regression", "classification") else ", ".join(model.tasks)
    return [model.name, model.family, task, model.description, ", ".join(model.aliases)]


def _entry(model: Model) -> dict[str, object]:
    shapes = [example_shape(task, 1000, 20) for task in model.tasks]
    names = dict.fromkeys(name for shape in shapes for name in model.space_for(shape))
    return {
        "name": model.name,
        "label": model.label,
        "family": model.family,
        "tasks": model.tasks,
        "aliases": model.aliases,
        "parameters": [*names, *([model.path.parameter] if model.path else [])],
        "path": model.path and model.path.parameter,
        "requires": model.needs.library or None,
        "reference": model.reference,
    }


def list_models(task: str | None, family: str | None, registry: str | None, as_json: bool) -> int:
    models = load_registry(registry)
    try:
        models = models.select(f"family:{family}") if family else models
    except ValueError as error:
        raise InputError(str(error)) from None
    chosen = [model for model in models if task is None or model.does(task)]
    if as_json:
        for line in json.dumps([*map(_entry, chosen)], indent=2).splitlines():
            say(line)
        return 0
    print_table(["model", "family", "task", "description", "caret"], [*map(_row, chosen)])
    return 0
