"""Fingerprints of code, so that an edited model is never served old results."""

import inspect
import platform
import site
import sys
import sysconfig
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

import benchzoo
import benchzoo_models
from benchzoo.errors import InputError
from benchzoo.hashing import digest
from benchzoo_models.lazy import Lazy, resolve

LIBRARIES = (
    *("benchzoo", "numpy", "pandas", "scipy", "scikit-learn"),
    *("numba", "optuna", "xgboost", "lightgbm"),
)
_OWN_ROOTS = [Path(package.__file__ or "").parent for package in (benchzoo, benchzoo_models)]
_INSTALLED = tuple(
    map(
        str,
        [
            *site.getsitepackages(),
            site.getusersitepackages(),
            sysconfig.get_path("stdlib"),
            *_OWN_ROOTS,
        ],
    )
)


@cache
def versions() -> dict[str, str]:
    found = {name: metadata.version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **found}


@cache
def own_code_digest() -> str:
    """benchzoo installed from git changes between version numbers."""
    return digest(
        *(path.read_bytes() for root in _OWN_ROOTS for path in sorted(root.rglob("*.py")))
    )


class Definition:
    """What an estimator or a function is: its settings, and the code that the user wrote."""

    def __init__(self, subject: Any) -> None:
        self._local_modules: set[ModuleType] = set()
        self._seen: dict[int, Any] = {}
        self.library_versions: dict[str, str] = {}
        self.digest = digest(self._describe(subject))

    def pickled(self, subject: Any, what: str) -> bytes:
        """The user's modules travel by value, so workers need no copy of them."""
        registered = set(cloudpickle.list_registry_pickle_by_value())
        modules = [m for m in self._local_modules if m.__name__ not in registered]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(subject)
        except Exception as error:
            raise InputError(f"{what} cannot be pickled for another process: {error}") from error
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)

    def _is_installed(self, module_name: str | None) -> bool:
        module = sys.modules.get(module_name or "builtins")
        if module is None or module_name == "__main__":
            return False
        file = getattr(module, "__file__", None)
        if module.__name__ in sys.builtin_module_names or (file or "").startswith(_INSTALLED):
            package = sys.modules[module.__name__.partition(".")[0]]
            self.library_versions[package.__name__] = str(vars(package).get("__version__"))
            return True
        self._local_modules.add(module)
        return False

    def _describe(self, thing: Any) -> Any:
        if thing is None or isinstance(thing, str | bytes | int | float | complex | np.generic):
            return thing
        if isinstance(thing, np.ndarray) and thing.dtype != object:
            return digest(thing)
        if id(thing) in self._seen:
            return "cycle"
        self._seen[id(thing)] = thing
        try:
            return self._describe_parts(thing)
        finally:
            del self._seen[id(thing)]

    def _describe_parts(self, thing: Any) -> Any:
        if isinstance(thing, dict):
            return [(self._describe(key), self._describe(value)) for key, value in thing.items()]
        if isinstance(thing, list | tuple | np.ndarray):
            return [
                self._describe(item) for item in (thing if np.iterable(thing) else [thing.item()])
            ]
        if isinstance(thing, set | frozenset):
            return sorted(repr(self._describe(item)) for item in thing)
        if isinstance(thing, Lazy):
            package = sys.modules.get(thing.target.partition(":")[0].partition(".")[0])
            is_local = (
                thing.target[0] != "." and package and not self._is_installed(package.__name__)
            )
            return self._describe(
                [resolve(thing.target) if is_local else thing.target, thing.arguments]
            )
        if isinstance(thing, ModuleType):
            is_opaque = self._is_installed(thing.__name__) or not getattr(thing, "__file__", None)
            return thing.__name__ if is_opaque else digest(Path(thing.__file__ or "").read_bytes())
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_names, self._describe(thing.co_consts)
        if isinstance(thing, type | FunctionType):
            if self._is_installed(thing.__module__):
                return thing.__module__.partition(".")[0], thing.__qualname__
            return thing.__name__, self._describe(_code_of(thing))
        return self._describe([type(thing), _state_of(thing)])


def _code_of(thing: type | FunctionType) -> Any:
    if isinstance(thing, type):
        members = {
            name: member
            for name, member in vars(thing).items()
            if (callable(member) or not name.startswith(("__", "_abc", "_sklearn")))
            and not (name.startswith("set_") and name.endswith("_request"))
        }
        return thing.__bases__, members
    used = {
        name: thing.__globals__[name]
        for name in _names(thing.__code__)
        if name in thing.__globals__
    }
    enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
    return thing.__code__, thing.__defaults__, thing.__kwdefaults__, used, enclosed


def _names(code: CodeType) -> list[str]:
    inner = [
        name for const in code.co_consts if isinstance(const, CodeType) for name in _names(const)
    ]
    return [*code.co_names, *inner]


def _state_of(thing: Any) -> Any:
    if hasattr(thing, "get_params"):
        # Leaving out the defaults keeps it the same when a library gains a parameter.
        defaults = inspect.signature(type(thing)).parameters
        return {
            name: value
            for name, value in thing.get_params(deep=False).items()
            if name not in defaults or repr(value) != repr(defaults[name].default)
        }
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, property):
        return thing.fget
    if hasattr(thing, "__wrapped__"):
        return thing.__wrapped__
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:
        return getattr(thing, "__name__", None)  # A ufunc, a lock, an open file.
    return reduced if isinstance(reduced, str) else reduced[1:3]
