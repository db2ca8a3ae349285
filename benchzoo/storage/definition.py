"""Fingerprints of code, so that an edited model is never served old results."""

import dis
import importlib
import inspect
import random
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from benchzoo.common.hashing import digest
from benchzoo.errors import InputError
from benchzoo.storage import software
from benchzoo_models import Lazy, Model

_INSTALLED = (Path(sysconfig.get_path("stdlib")), *software.OWN_ROOTS)
_GLOBAL_RANDOM_STATES = np.random.mtrand._rand, random.seed.__self__  # type: ignore[attr-defined]


def steps_digest(transformers: list[Any]) -> str:
    """Of a user's own transformers; empty without any."""
    return Definition(transformers).digest if transformers else ""


def definition_of(model: Model, *steps: Any) -> "Definition":
    predict = model.path and model.path.predict
    function = Lazy(predict) if isinstance(predict, str) else predict
    path = model.path and (model.path.parameter, function)
    others = [
        (t, model.declared(t)) for t in model.tasks if t not in ("regression", "classification")
    ]
    return Definition([model.regressor, model.classifier, model.inputs, path, *others, *steps])


class Definition:
    """What an estimator or a function is: its settings, and the code that the user wrote."""

    def __init__(self, subject: Any) -> None:
        self._local_modules: set[ModuleType] = set()
        self._open: set[int] = set()
        self._numbered: dict[int, tuple[int, Any]] = {}
        self.library_versions: dict[str, str] = {}
        """Of the packages that it uses beyond benchzoo's own dependencies."""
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
        """The answer does not depend on what has been imported so far."""
        package = (module_name or "builtins").partition(".")[0]
        if _is_library(package):
            if not software.is_always_there(package):
                self.library_versions[package] = software.package_version(package)
            return True
        module = sys.modules.get(module_name or "")
        if module and module.__name__ == module_name != "__main__":
            self._local_modules.add(module)
        return False

    def _describe(self, thing: Any) -> Any:
        if thing is None or isinstance(thing, str | bytes | int | float | complex | np.generic):
            return thing
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return digest(thing)
        if any(thing is state for state in _GLOBAL_RANDOM_STATES):
            return "seeded before each fit"
        if isinstance(thing, type | FunctionType | ModuleType):
            # Once each: helpers that call each other have exponentially many paths between them.
            if id(thing) in self._numbered:
                return "as before", self._numbered[id(thing)][0]
            self._numbered[id(thing)] = len(self._numbered), thing
            return self._describe_code(thing)
        if id(thing) in self._open:
            return "cycle"
        self._open.add(id(thing))
        try:
            return self._describe_data(thing)
        finally:
            self._open.remove(id(thing))

    def _describe_data(self, thing: Any) -> Any:
        if isinstance(thing, dict):
            return [(self._describe(key), self._describe(value)) for key, value in thing.items()]
        if isinstance(thing, np.ndarray):
            return self._describe(thing.tolist())
        if isinstance(thing, list | tuple):
            return [self._describe(item) for item in thing]
        if isinstance(thing, set | frozenset):
            return sorted(repr(self._describe(item)) for item in thing)
        if isinstance(thing, Lazy):
            imported = thing.target[0] != "." and self._by_name(thing.target.partition(":")[0])
            return thing.target, imported, self._describe(thing.arguments)
        if isinstance(thing, CodeType):
            signature = thing.co_varnames, thing.co_argcount, thing.co_kwonlyargcount
            body = thing.co_code, thing.co_exceptiontable, thing.co_names
            return signature, body, self._describe(thing.co_consts)
        return self._describe([type(thing), _state_of(thing)])

    def _describe_code(self, thing: type | FunctionType | ModuleType) -> Any:
        if isinstance(thing, ModuleType):
            if self._is_installed(thing.__name__):
                return thing.__name__
            return self._describe({k: v for k, v in vars(thing).items() if k[:2] != "__"})
        is_installed = self._is_installed(thing.__module__)
        name = (thing.__module__ or "").partition(".")[0], thing.__qualname__
        if isinstance(thing, type):
            return name if is_installed else (name[1], self._describe(_members_of(thing)))
        # A decorator passes on the name of what it wraps, so the code may be from elsewhere.
        if self._is_installed(thing.__globals__.get("__name__", "__main__")):
            is_whole = is_installed and "<locals>" not in thing.__qualname__
            return name if is_whole else (name[1], self._describe(_enclosed(thing)))
        steps = list(_instructions(thing.__code__))
        names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
        used = {name: thing.__globals__[name] for name in names if name in thing.__globals__}
        parts = thing.__code__, thing.__defaults__, thing.__kwdefaults__, vars(thing), used
        imported = [self._by_name(name) for name in _imports(steps, thing.__globals__)]
        return self._describe([parts, _enclosed(thing)]), imported

    def _by_name(self, name: str) -> Any:
        """A module that the worker imports for itself, so from the file as it is now."""
        if self._is_installed(name):
            return None
        try:
            module = importlib.import_module(name)
        except Exception:
            return None  # The fit meets the same error, and reports it.
        file = getattr(module, "__file__", None)
        return file and digest(Path(file).read_bytes()), self._describe(module)


@cache
def _is_library(package: str) -> bool:
    if package == "__main__":
        return False
    if package in software.LIBRARIES:
        return True
    try:
        spec = find_spec(package)
    except ValueError:  # A module that was made by hand.
        return False
    if spec is None:
        return False
    places = map(Path, spec.submodule_search_locations or [spec.origin or ""])
    return spec.origin in ("built-in", "frozen") or all(
        {"site-packages", "dist-packages"} & {*place.parts}
        or any(place.is_relative_to(root) for root in _INSTALLED)
        or package in software.installed_in(place.parent)
        for place in places
    )


def _members_of(kind: type) -> Any:
    members = {
        name: member
        for name, member in vars(kind).items()
        if (callable(member) or not name.startswith(("__", "_abc", "_sklearn")))
        and not (name.startswith("set_") and name.endswith("_request"))
    }
    return kind.__bases__, members


def _enclosed(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # Not assigned yet.
            values.append(cell.cell_contents)
    return values


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _imports(steps: list[dis.Instruction], namespace: dict[str, Any]) -> Iterator[str]:
    """The names in a function's own import statements that may be modules."""
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):
                name = resolve_name("." * level.argval + step.argval, namespace.get("__package__"))
                yield from (*(f"{name}.{member}" for member in members.argval or ()), name)


def _state_of(thing: Any) -> Any:
    if hasattr(thing, "get_params"):
        # Leaving out the defaults keeps it the same when a library gains a parameter.
        defaults = inspect.signature(type(thing)).parameters
        settings = {
            name: value
            for name, value in thing.get_params(deep=False).items()
            if name not in defaults or repr(value) != repr(defaults[name].default)
        }
        # A model can build on one that was fitted beforehand.
        return settings | {k: v for k, v in vars(thing).items() if k[-1] == "_" != k[0]}
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, MethodType):
        return thing.__func__, thing.__self__
    if isinstance(thing, property):
        return thing.fget, thing.fset
    if hasattr(thing, "__wrapped__"):
        return thing.__wrapped__
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:
        return getattr(thing, "__name__", None)  # A ufunc, a lock, an open file.
    if isinstance(reduced, str):
        return reduced
    return reduced[1:3], [list(items or ()) for items in reduced[3:5]]
