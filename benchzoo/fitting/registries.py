"""The registry that an option names."""

import runpy
import sys
from pathlib import Path
from typing import Any

from benchzoo.errors import InputError
from benchzoo_models import Registry, default_registry


def with_recipes(registry: Registry, recipes: Any) -> tuple[Registry, list[str]]:
    """The registry with the transformers among `Settings.recipes`, and the names of them all."""
    names, transformers = [], dict[str, Any]()
    for item in recipes:
        if isinstance(item, str):
            names += [name for name in item.split(",") if name.strip()]
            continue
        is_pair = isinstance(item, tuple) and len(item) == 2
        name, transformer = item if is_pair else (type(item).__name__.lower(), item)
        if name in transformers:
            raise InputError(f"two recipes are called {name!r}; give them as a dict, by name")
        transformers[str(name)] = transformer
        names.append(str(name))
    try:
        return registry.with_recipes(**transformers) if transformers else registry, names
    except ValueError as error:
        raise InputError(str(error)) from None


def load_registry(source: Registry | str | Path | None) -> Registry:
    if isinstance(source, Registry):
        return source
    try:
        if source is None:
            return default_registry()
        if not isinstance(source, str | Path):
            return Registry(source)
    except (ValueError, TypeError) as error:
        raise InputError(str(error)) from error
    if not Path(source).is_file():
        raise InputError(f"--registry: no such file {str(source)!r}")
    sys.path.insert(0, folder := str(Path(source).resolve().parent))
    try:
        found = runpy.run_path(str(source)).get("registry")
    except Exception as error:
        raise InputError(f"--registry {source}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
    if not isinstance(found, Registry):
        raise InputError(f"--registry {source} must define `registry`, a benchzoo.Registry")
    return found
