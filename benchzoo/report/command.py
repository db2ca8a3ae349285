"""The command that repeats a run."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from benchzoo.record import Record
from benchzoo.settings import Settings, flag

MAY_BE_OBJECTS = ("metric", "registry", "folds_file", "cv", "test", "recipes")


@dataclass(frozen=True)
class Command:
    lines: list[str]
    remark: str


def command(record: Record, retain: str) -> Command:
    """For the shell; in Python if the run was given something that no file holds."""
    options = {name: value for name, value in record.options.items() if name != "report"}
    objects = [name for name in MAY_BE_OBJECTS if str(options.get(name)).startswith("<")]
    is_redrawn = retain != record.settings.retain
    remark = _repeatability([record])
    source = record.task.source
    if source and not objects:
        path = f"./{source}" if source.startswith("-") and source != "-" else source
        words = [word for item in options.items() for word in arguments(*item)]
        lines = [shlex.join(["benchzoo", "compare", path, *words])]
        return Command(lines + [f"benchzoo report RUN --retain {retain}"] * is_redrawn, remark)
    given = [f"{name}={_in_python(name, value)}" for name, value in options.items()]
    data = repr(source) if source else "data"
    call = f"benchzoo.compare({', '.join([data, *given])})"
    passed = ["data"] * (not source) + [f"{name} {options[name]}" for name in objects]
    remark += f" Passed from Python, and needed again: {', '.join(passed)}."
    return Command([call + f".under({retain!r})" * is_redrawn], remark)


def benchmark_command(records: Mapping[str, Record]) -> Command:
    """In Python, which can say in one call what the shell needs a file for."""
    each = {
        table: {"tuning": record.settings.tuning} | record.options
        for table, record in records.items()
    }
    first, *others = each.values()
    shared = {n: v for n, v in first.items() if all(own.get(n) == v for own in others)}
    lines = ["tasks = {"]
    for table, options in each.items():
        data = repr(source) if (source := records[table].task.source) else f"frames[{table!r}]"
        own = [f"{n}={_in_python(n, v)}" for n, v in options.items() if n not in shared]
        lines.append(f"    {table!r}: dict({', '.join([f'data={data}', *own])}),")
    given = [f"{n}={_in_python(n, v)}" for n, v in shared.items() if n != "report"]
    lines += ["}", f"benchzoo.benchmark({', '.join(['tasks', *given])})"]
    remark = (
        " Files are named without their folders, and what was passed from Python is needed again."
    )
    return Command(lines, _repeatability(records.values()) + remark)


def _repeatability(records: Collection[Record]) -> str:
    if any("budget" in r.options or any(m.status == "timeout" for m in r.models) for r in records):
        return "A time limit applied, so a repeat may get further or less far."
    return "The same data, versions and seed give the same scores on any number of cores."


def _in_python(name: str, value: Any) -> str:
    """An object of the user's stands as a variable of the option's name."""
    return name if name in MAY_BE_OBJECTS and str(value).startswith("<") else _literal(value)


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
