"""Work that candidates and models share within a fold: distances, Gram matrices, bins.

Nothing is kept until a worker process calls `keep`, so an estimator used alone holds no memory.
"""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from cachetools import LRUCache

F = TypeVar("F", bound=Callable[..., Any])
_kept: LRUCache | None = None


def keep(n_bytes: int) -> None:
    """Keep shared results in this process, up to a total size."""
    global _kept
    _kept = LRUCache(n_bytes, getsizeof=_size)


def shared(function: F) -> F:
    """Reuse a pure function's result for equal positional arguments. Never write to a result."""

    @wraps(function)
    def remembered(*arguments: Any) -> Any:
        if _kept is None:
            return function(*arguments)
        key = (function, *map(_identity, arguments))
        if key in _kept:
            return _kept[key]
        result = function(*arguments)
        if _size(result) <= _kept.maxsize:
            _kept[key] = result
        return result

    return cast(F, remembered)


def _identity(argument: Any) -> Any:
    if not isinstance(argument, np.ndarray):
        return argument
    digest = hashlib.sha256(np.ascontiguousarray(argument).data).digest()
    return argument.shape, argument.dtype.str, digest


def _size(result: Any) -> int:
    if isinstance(result, tuple | list):
        return sum(map(_size, result))
    return getattr(result, "nbytes", 0) + 256
