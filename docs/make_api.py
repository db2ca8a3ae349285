"""Write docs/api.md from the signatures and docstrings of the public names."""

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import benchzoo
from benchzoo.record import EnsembleEstimate, Estimate, Gain
from benchzoo_models import Lazy, estimators

PAGE = Path(__file__).with_name("api.md")
HEAD = """\
# API reference

[Python](python.md) shows how these names are used together. Import them from `benchzoo`, unless a
section says otherwise. `docs/make_api.py` generates this page.
"""
RESULTS = [benchzoo.Comparison, benchzoo.Study, benchzoo.Benchmark, benchzoo.Validation]
PARTS = [Estimate, EnsembleEstimate, Gain]
MODELS = [benchzoo.Registry, benchzoo.Model, benchzoo.Path, benchzoo.Needs, benchzoo.Shape]
SECTIONS = {
    "Running": [benchzoo.compare, benchzoo.add, benchzoo.benchmark, benchzoo.load],
    "Results": RESULTS + PARTS,
    "Models": [benchzoo.default_registry, *MODELS],
    "Workers and errors": [benchzoo.LocalWorkers, benchzoo.InputError, benchzoo.Interrupted],
    "From `benchzoo_models`": [Lazy],
}
WITH_MEMBERS = [*RESULTS, *PARTS, benchzoo.Registry]
INTERNAL = {"record", "origin", "files", "final_model", "assessed", "sufficiency", "scopes"}
INTERNAL |= {"measures", "measures_of", "reduced_measures", "seed", "TABLES", "FILES"}
"""Members that serve the report or the command line. Any other needs a docstring."""
ESTIMATORS = """\
### Estimators

`benchzoo_models.estimators` holds these scikit-learn estimators, which also work
[on their own](models.md#using-the-estimators-alone). `help()` on one gives its parameters.
`survival_target(time, event)` makes the `y` of a survival estimator.

| group | names |
|---|---|"""


def definition(thing: Any) -> Any:
    return ast.parse(inspect.getsource(thing)).body[0]


def linked(text: str) -> str:
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)


def signature(name: str, function: ast.FunctionDef) -> str:
    """With an argument on each line, if one line would be too long."""
    arguments: list[str] = []
    for piece in ast.unparse(function.args).split(", "):
        if arguments and arguments[-1].count("[") > arguments[-1].count("]"):
            arguments[-1] += f", {piece}"
        elif piece != "self":
            arguments.append(piece)
    arguments = [each.replace("=", " = ", 1) for each in arguments]
    returns = "" if function.name == "__init__" else ast.unparse(function.returns).strip("'")
    end = f" -> {returns}" * bool(returns)
    if len(line := f"{name}({', '.join(arguments)}){end}") <= 100:
        return line
    return f"{name}(\n" + "".join(f"    {each},\n" for each in arguments) + f"){end}"


def constructor(node: ast.ClassDef) -> ast.FunctionDef:
    """A dataclass's is made from its fields."""
    for member in node.body:
        if getattr(member, "name", "") == "__init__":
            return member
    fields = [ast.unparse(each) for each in node.body if isinstance(each, ast.AnnAssign)]
    text = ", ".join(fields).replace("_: KW_ONLY", "*").replace("field(default_factory=dict)", "{}")
    return ast.parse(f"def __init__({text}): ...").body[0]


def described(call: str, docstring: str) -> Iterator[str]:
    text, prompt, example = docstring.partition(">>> ")
    if call:
        yield f"```text\n{call}\n```\n"
    yield linked(text.strip()) + "\n"
    if example:
        yield f"```pycon\n{prompt}{example}\n```\n"


def members(cls: type) -> dict[str, tuple[ast.FunctionDef | None, str]]:
    """By name, a method's definition or None for an attribute, and the docstring."""
    found: dict[str, Any] = {}
    for owner in reversed([c for c in cls.__mro__ if c.__module__.startswith("benchzoo")]):
        body = definition(owner).body
        own = [
            line for node in body if getattr(node, "name", "") == "__init__" for line in node.body
        ]
        own = [
            each for each in own if isinstance(each, ast.Expr) or ast.unparse(each)[:5] == "self."
        ]
        for node, below in [*pairwise([*own, None]), *pairwise([*body, None])]:
            if isinstance(node, ast.FunctionDef):
                found[node.name] = None if node.decorator_list else node, ast.get_docstring(node)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                text = getattr(below.value, "value", "") if isinstance(below, ast.Expr) else ""
                if name := re.fullmatch(r"(?:self\.)?(\w+)", ast.unparse(target)):
                    found[name[1]] = None, text
    public = {n: each for n, each in found.items() if n[0] != "_" and n not in INTERNAL}
    if bare := [name for name, (_, text) in public.items() if not text]:
        raise ValueError(f"give {cls.__name__}.{bare[0]} a docstring, or list it in INTERNAL")
    return public if is_dataclass(cls) else dict(sorted(public.items()))


def entry(thing: Any) -> Iterator[str]:
    node, name, call = definition(thing), thing.__name__, ""
    if isinstance(node, ast.FunctionDef):
        call = signature(name, node)
    elif thing not in RESULTS + PARTS and not issubclass(thing, BaseException):
        call = signature(name, constructor(node))
    yield f"### `{name}`\n"
    yield from described(call, ast.get_docstring(node))
    if thing not in WITH_MEMBERS:
        return
    own = members(thing)
    yield "| attribute | meaning |\n|---|---|"
    for member, (method, text) in own.items():
        if not method:
            yield f"| `{member}` | {linked(' '.join(text.split()))} |"
    yield ""
    for member, (method, text) in own.items():
        if method:
            yield f"#### `{name}.{member}`\n"
            yield from described(signature(member, method), text)


def estimator_rows() -> Iterator[str]:
    """From the stub, so that no fitting library is imported."""
    imports = ast.parse(Path(estimators.__file__).with_suffix(".pyi").read_text()).body
    for group, own in groupby(imports, lambda node: node.module.partition(".")[0]):
        names = [name for node in own if (name := node.names[0].name)[0].isupper()]
        yield f"| {group.replace('_', ' ')} | {', '.join(f'`{name}`' for name in names)} |"


def page() -> str:
    lines = [HEAD]
    for title, things in SECTIONS.items():
        lines += [f"## {title}\n", *(line for thing in things for line in entry(thing))]
    return "\n".join([*lines, ESTIMATORS, *estimator_rows(), ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
