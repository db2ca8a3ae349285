"""Shorthand for the declarations in `families`."""

from dataclasses import replace
from typing import Any

import numpy as np

from benchzoo_models.lazy import Lazy
from benchzoo_models.model import Model, Params

BEST_COLUMNS = 1000


def both_tasks(stem: str, **arguments: Any) -> dict[str, Any]:
    """The regressor and the classifier whose targets differ only in their last word."""
    return {
        "regressor": Lazy(f"{stem}Regressor", **arguments),
        "classifier": Lazy(f"{stem}Classifier", **arguments),
    }


def on_best_columns(models: list[Model]) -> list[Model]:
    """For models whose fits would take minutes on tens of thousands of columns."""
    return [replace(m, needs=replace(m.needs, best_columns=BEST_COLUMNS)) for m in models]


def log_spaced(first: float, last: float, count: int) -> list[float]:
    """A geometric series, rounded to three digits so that a report can show its values."""
    return [float(f"{value:.3g}") for value in np.geomspace(first, last, count)]


def variant_of(
    models: list[Model], original: str, name: str, *, first: Params | None = None, **changes: Any
) -> Model:
    """A model for another outcome, tuned as `original` is. `first` overrides its defaults."""
    (model,) = (each for each in models if each.name == original)
    kept: dict[str, Any] = {"aliases": (), "regressor": None, "classifier": None}
    if first:
        kept["defaults"] = lambda shape: model.defaults_for(shape) | first
    return replace(model, name=name, **kept | changes)
