"""Shorthand for the declarations in `families`."""

from typing import Any

import numpy as np

from benchzoo_models.lazy import Lazy


def both_tasks(stem: str, **arguments: Any) -> dict[str, Any]:
    """The regressor and the classifier whose targets differ only in their last word."""
    return {
        "regressor": Lazy(f"{stem}Regressor", **arguments),
        "classifier": Lazy(f"{stem}Classifier", **arguments),
    }


def log_spaced(first: float, last: float, count: int) -> list[float]:
    """A geometric series, rounded to three digits so that a report can show its values."""
    return [float(f"{value:.3g}") for value in np.geomspace(first, last, count)]
