"""The built-in catalogue. Each module declares a list called `MODELS`."""

import importlib
import pkgutil

from benchzoo_models.model import Model

FAMILIES = (
    "linear",
    "svm",
    "rvm",
    "gp",
    "forest",
    "tree",
    "mars",
    "neural",
    "local",
    "discriminant",
)


def catalogue() -> list[Model]:
    modules = pkgutil.walk_packages(__path__, f"{__name__}.")
    models = [
        model
        for module in modules
        if not module.ispkg
        for model in importlib.import_module(module.name).MODELS
    ]
    return sorted(models, key=lambda model: FAMILIES.index(model.family))
