"""An immutable, ordered set of models."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from importlib.metadata import entry_points
from typing import Any

from benchzoo_models.caret import NEAREST
from benchzoo_models.model import Model
from benchzoo_models.vetting import vet

RESERVED: tuple[str, ...] = ("baseline", "last_value", "series_mean", "ensemble", "row", "observed")
RESERVED += ("seasonal_naive", "smoothing", "event", "exposure", "weight", "time", "step")


class UnknownModelError(ValueError):
    """A name that matches no model, alias or family."""


class Registry:
    """Models by name. Every method that changes the set returns a new registry.

    >>> from sklearn.linear_model import Ridge
    >>> default_registry().select("family:forest").add(Model("mine", regressor=Ridge())).names
    """

    def __init__(self, models: Iterable[Model] = ()) -> None:
        self._models: dict[str, Model] = {}
        self.recipes: Mapping[str, Any] = {}
        """The transformers that `--recipes` can name, beside the built-in steps."""
        for model in models:
            self._admit(model)

    def _of_vetted(self, models: Iterable[Model]) -> "Registry":
        registry = type(self)()
        registry._models, registry.recipes = {model.name: model for model in models}, self.recipes
        return registry

    def _admit(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise TypeError(f"a registry holds benchzoo.Model entries, not {type(model).__name__}")
        taken = {name.casefold() for other in self for name in other.names}
        for name in model.names:
            if name.casefold() in RESERVED or model.family == "baseline":
                raise ValueError(f"the name {name!r} or its family is reserved")
            if name.casefold() in taken:
                raise ValueError(f"a model named {name!r} is already there; remove it first")
        for alias in model.aliases:
            if alias in self:
                raise ValueError(
                    f"model {model.name!r}: {alias!r} already stands for {self[alias].name}; "
                    "leave it out of aliases"
                )
        vet(model)
        self._models[model.name] = model

    def add(self, *models: Model) -> "Registry":
        """A registry with these models too. A bad entry is refused here."""
        registry = self._of_vetted(self)
        for model in models:
            registry._admit(model)
        return registry

    def with_recipes(self, **transformers: Any) -> "Registry":
        """Offer scikit-learn transformers to `--recipes`, by these names."""
        for name, transformer in transformers.items():
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise ValueError(f"recipe name {name!r} may hold only letters, digits and _ . -")
            methods = "get_params", "fit_transform", "transform"
            if isinstance(transformer, type) or not all(hasattr(transformer, m) for m in methods):
                raise ValueError(
                    f"the recipe {name!r} must be a scikit-learn transformer, such as PCA(3), "
                    f"not {transformer!r}"
                )
        registry = self._of_vetted(self)
        registry.recipes = {**self.recipes, **transformers}
        return registry

    def select(self, *patterns: str) -> "Registry":
        """A registry of the models that match a name, a caret alias or `family:NAME`."""
        wanted = self._matching(patterns)
        return self._of_vetted(model for model in self if model.name in wanted)

    def remove(self, *patterns: str) -> "Registry":
        """A registry without the models that match, written as for `select`."""
        unwanted = self._matching(patterns)
        return self._of_vetted(model for model in self if model.name not in unwanted)

    @property
    def names(self) -> list[str]:
        """The names of its models."""
        return list(self._models)

    def _matching(self, patterns: Iterable[str]) -> set[str]:
        names: set[str] = set()
        for pattern in patterns:
            prefix, _, family = pattern.casefold().partition(":")
            if prefix != "family":
                names.add(self[pattern].name)
            elif members := [m.name for m in self if m.family.casefold() == family]:
                names.update(members)
            else:
                known = ", ".join(dict.fromkeys(model.family for model in self))
                raise UnknownModelError(f"no family {family!r}; the families are {known}")
        return names

    def _spellings(self) -> dict[str, Model]:
        aliases = {alias.casefold(): model for model in self for alias in model.aliases}
        return aliases | {name.casefold(): model for model in self for name in model.names}

    def __getitem__(self, name: str) -> Model:
        spellings, key = self._spellings(), name.casefold()
        if key in spellings:
            return spellings[key]
        if nearest := next((v for k, v in NEAREST.items() if k.casefold() == key), None):
            raise UnknownModelError(
                f"caret's {name!r} has no counterpart here; the nearest model is {nearest}"
            )
        close = get_close_matches(key, spellings, n=3, cutoff=0.5)
        names = ", ".join(dict.fromkeys(spellings[spelling].name for spelling in close))
        hint = f"nearest: {names}" if names else "`benchzoo models` lists them"
        raise UnknownModelError(f"no model {name!r}; {hint}")

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.casefold() in self._spellings()

    def __iter__(self) -> Iterator[Model]:
        return iter(self._models.values())

    def __len__(self) -> int:
        return len(self._models)

    def __repr__(self) -> str:
        return f"Registry({', '.join(self._models)})"


def default_registry() -> Registry:
    """The built-in catalogue, and the models of every `benchzoo.models` entry point."""
    from benchzoo_models.families import catalogue

    registry = Registry()._of_vetted(catalogue())
    for plugin in sorted(entry_points(group="benchzoo.models"), key=lambda entry: entry.name):
        try:
            offered = plugin.load()
            offered = offered() if callable(offered) else offered
            registry = registry.add(*([offered] if isinstance(offered, Model) else offered))
        except Exception as error:
            raise ValueError(f"the plug-in {plugin.value} is faulty: {error}") from error
    return registry
