"""Race tuned models on a table, and report which are level with the best."""

import warnings
from typing import Any

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    # SciPy edits the warning filters as it loads, and Optuna's progress bars warn in notebooks.
    with warnings.catch_warnings(action="ignore"):
        globals()[name] = _load(name)
    return globals()[name]
