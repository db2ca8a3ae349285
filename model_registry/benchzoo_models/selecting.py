"""Which table a ColumnTransformer must be given to pick the columns that its author meant."""

import warnings
from collections.abc import Sequence
from copy import copy
from typing import Any


def selected_inputs(parts: Sequence[Any]) -> str | None:
    """None if they select by name and keep the rest, so that dummy columns do no harm."""
    choosers = [p for p in parts if hasattr(p, "transformers") and hasattr(p, "remainder")]
    selections = [columns for chooser in choosers for _, _, columns in chooser.transformers]
    if all(map(_is_names, selections)) and not any(each.remainder == "drop" for each in choosers):
        return None
    told = [_told_from_floats(selector) for selector in selections if callable(selector)]
    wants_strings = any(types & {"text", "bool"} and "category" not in types for types in told)
    wants_categories = any("category" in types and "text" not in types for types in told)
    if any("int" in types for types in told) or (wants_strings and wants_categories):
        raise ValueError(
            "its ColumnTransformer tells integers from floats, or strings from categories, and "
            'benchzoo does not keep those apart. Select by name or by dtype_include="number", or '
            'give a Model inputs="raw" to accept its types'
        )
    return "raw_strings" if wants_strings else "raw"


def _is_names(columns: Any) -> bool:
    if callable(columns) or isinstance(columns, slice):
        return False
    return all(isinstance(name, str) for name in (columns if hasattr(columns, "__iter__") else [0]))


def _told_from_floats(selector: Any) -> set[str]:
    """The types of column that it takes if it leaves floats, or leaves if it takes them."""
    import numpy as np
    import pandas as pd

    if getattr(selector, "pattern", None):
        (selector := copy(selector)).pattern = None

    def takes(values: Any) -> bool:
        with warnings.catch_warnings(action="ignore"):
            found = np.asarray(selector(pd.DataFrame({"x": values})))
        return bool(found.any() if found.dtype == bool else found.size)

    samples = {"int": [1], "bool": [True], "text": ["a"], "category": pd.Categorical(["a"])}
    try:
        return {name for name, values in samples.items() if takes(values) != takes([0.5])}
    except Exception:  # A function that needs the user's own columns.
        return set()
