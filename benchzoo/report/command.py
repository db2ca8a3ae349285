"""The command that repeats a run."""

import shlex
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from benchzoo.record import Record
from benchzoo.settings import Settings, flag

MAY_BE_OBJECTS = ("metric", "registry", "folds_file", "cv", "test")


@dataclass(frozen=True)
class Command:
    lines: list[str]
    remark: str


def command(record: Record, retain: str) -> Command:
    """For the shell; in Python if the run was given something that no file holds."""
    options = {name: value for name, value in record.options.items() if name != "report"}
    objects = [name for name in MAY_BE_OBJECTS if str(options.get(name)).startswith("<")]
    is_redrawn = retain != record.settings.retain
    remark = "The same data, versions and seed give the same scores on any number of cores."
    if "budget" in options or any(model.status == "timeout" for model in record.models):
        remark = "A time limit applied, so a repeat may get further or less far."
    source = record.task.source
    if source and not objects:
        path = f"./{source}" if source.startswith("-") and source != "-" else source
        words = [word for item in options.items() for word in arguments(*item)]
        lines = [shlex.join(["benchzoo", "compare", path, *words])]
        return Command(lines + [f"benchzoo report RUN --retain {retain}"] * is_redrawn, remark)
    given = [f"{name}={name if name in objects else _literal(v)}" for name, v in options.items()]
    data = repr(source) if source else "data"
    call = f"benchzoo.compare({', '.join([data, *given])})"
    passed = ["data"] * (not source) + [f"{name} {options[name]}" for name in objects]
    remark += f" Passed from Python, and needed again: {', '.join(passed)}."
    return Command([call + f".under({retain!r})" * is_redrawn], remark)


def _literal(value: Any) -> str:
    is_single = isinstance(value, list | tuple) and len(value) == 1
    return repr(value[0] if is_single else list(value) if isinstance(value, tuple) else value)


def _text(value: Any) -> str:
    return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)


def arguments(name: str, value: Any) -> list[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    if isinstance(value, dict):
        values = [f"{key}={','.join(patterns)}" for key, patterns in value.items()]
    elif isinstance(value, list | tuple):
        # A model's name holds no comma, but a column's may.
        group = next(option.metadata["group"] for option in fields(Settings) if option.name == name)
        texts = [*map(_text, value)]
        values = [",".join(texts)] if group == "models" or name == "at" else texts
    else:
        values = [_text(value)]
    return [
        word
        for text in values
        for word in ([f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text])
    ]
