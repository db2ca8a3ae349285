"""A recipe for an estimator, so that listing the catalogue imports no fitting library."""

from pkgutil import resolve_name
from typing import Any


class Lazy:
    """`Lazy("sklearn.svm:SVR", C=10)` stands for `SVR(C=10)`.

    A target that starts with a dot lies in `benchzoo_models.estimators`. Arguments may be
    `Lazy` themselves.
    """

    def __init__(self, target: str, /, **arguments: Any) -> None:
        self.target = target
        self.arguments = arguments

    def create(self) -> Any:
        arguments = {
            name: value.create() if isinstance(value, Lazy) else value
            for name, value in self.arguments.items()
        }
        return resolve(self.target)(**arguments)

    def __repr__(self) -> str:
        arguments = "".join(f", {name}={value!r}" for name, value in self.arguments.items())
        return f"Lazy({self.target!r}{arguments})"


def resolve(target: str) -> Any:
    """The object that `"module:name"` names."""
    return resolve_name(f"benchzoo_models.estimators{target}" if target[0] == "." else target)
