"""A benchmark's list of tables, each with its target and its own options."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from benchzoo.errors import InputError
from benchzoo.io import read_texts
from benchzoo.run.agenda import Agenda, agenda_of, stem_of, target_and_values
from benchzoo.settings import BENCHMARK_DEFAULTS, Settings, flag, with_own_names
from benchzoo.storage.ownership import input_files

OF_THE_RUN = ("jobs", "scheduler", "budget", "out", "overwrite", "report")
"""Options that no single table can have."""
FILES = ("data", "test", "folds_file", "registry")
SHARES = ("holdout", "threshold")
"""Each is one number, so a comma in it is a decimal mark."""
_SWITCHES = {o.name for o in fields(Settings) if isinstance(o.default, bool)} | {"no_estimate"}
_ANSWERS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_FORMS = "a file, a DataFrame, a list of dicts, or a dict of (data, target) by name"


@dataclass(frozen=True)
class Entry:
    name: str
    data: Any
    settings: Settings
    target_values: Any


class Tasks:
    """Every option is checked here, before any table is read."""

    def __init__(self, source: Any, options: Mapping[str, Any]) -> None:
        shared = with_own_names(_given(options))
        self.source, self.settings = source, Settings(**Settings.values_of(shared))
        if not (rows := [_given(row) for row in _rows(source)]):
            raise InputError("the benchmark lists no table")
        self.entries = []
        for name, row in zip(_names(rows), rows, strict=True):
            with _about(name):
                self.entries.append(_entry(name, row, shared))

    def agenda(self) -> Agenda:
        """A table that cannot be read stops the benchmark now, and not after hours of fits."""
        asked, setups, inputs = {}, {}, input_files(self.source)
        for entry in self.entries:
            with _about(entry.name):
                own = agenda_of(entry.data, entry.settings, entry.target_values)
            (key,) = own.asked
            name = key[0], entry.name, ""
            asked[name], setups[name] = own.asked[key], own.setups[key]
            inputs += own.inputs
        return Agenda("benchmark", asked, setups, inputs, f"{stem_of(self.source)}-benchmark")


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"table {name!r}: {error}") from None


def _given(options: Mapping[Any, Any]) -> dict[str, Any]:
    """Without the blank ones, and with names as Python spells them."""
    return {
        str(name).strip().lower().lstrip("-").replace("-", "_"): value
        for name, value in options.items()
        if not (pd.api.types.is_scalar(value) and (pd.isna(value) or value == ""))
    }


def _rows(source: Any) -> list[Mapping[str, Any]]:
    if isinstance(source, str | os.PathLike):
        return _read(Path(source))
    if isinstance(source, pd.DataFrame):
        # A column of whole numbers with a blank would otherwise give "1.0" for the label 1.
        return list(source.convert_dtypes().to_dict("records"))
    if isinstance(source, Mapping):
        return [{**_row(each), "name": name} for name, each in source.items()]
    if not isinstance(source, Iterable):
        raise InputError(f"the tables of a benchmark are {_FORMS}")
    return [*map(_row, source)]


def _row(given: Any) -> Mapping[str, Any]:
    if isinstance(given, tuple) and len(given) == 2:
        return {"data": given[0], "target": given[1]}
    if not isinstance(given, Mapping):
        raise InputError(f"the tables of a benchmark are {_FORMS}")
    return given


def _read(path: Path) -> list[Mapping[str, Any]]:
    """Cells stay as they are written: `NA` or `01` may be a column's name or a label."""
    try:
        table = read_texts(path, ["data", "name", *(option.name for option in fields(Settings))])
    except InputError as error:
        raise InputError(f"the list of tables in {path}: {error}") from None
    names = [name for cell in table for name in _given({cell: True})]
    if "data" not in names:
        raise InputError(f"{path} needs the columns data and target, and a row for each table")
    # The reader numbers the second column of a name.
    if twice := [name for name in names if names.count(name) > 1 or f"{name}_2" in names]:
        raise InputError(f"{path} has the column {twice[0]!r} twice")
    return [
        row
        | {name: str(path.parent / row[name]) for name in FILES if name in row}
        | {name: row[name].replace(",", ".") for name in SHARES if name in row}
        for row in map(_given, table.to_dict("records"))
        if row
    ]


def _names(rows: list[dict[str, Any]]) -> list[str]:
    """By default the file's, with the target where a file is listed twice."""
    stems = [stem_of(row.get("data")) or f"table {n}" for n, row in enumerate(rows, 1)]
    names = [
        str(row.get("name", f"{stem} {row.get('target', '')}" if stems.count(stem) > 1 else stem))
        for stem, row in zip(stems, rows, strict=True)
    ]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two tables are called {twice[0]!r}; give each a name of its own")
    return names


def _entry(name: str, row: dict[str, Any], shared: dict[str, Any]) -> Entry:
    own = {key: _switch(key, value) for key, value in row.items() if key not in ("name", "data")}
    if "data" not in row:
        raise InputError("it has no data")
    values = own.pop("y", None)
    if wrong := [option for option in with_own_names(own) if option in OF_THE_RUN]:
        raise InputError(f"{flag(wrong[0])} is for the whole benchmark, so it cannot be a column")
    options = BENCHMARK_DEFAULTS | shared | own
    options["target"], values = target_and_values(options.get("target"), values)
    if options["target"] is None:
        raise InputError("it has no target")
    settings = Settings.checked(options)
    if settings.is_study:
        raise InputError(
            "a benchmark makes one comparison a row, so it takes one target, and neither --by nor "
            "--feature-set; list the table once for each"
        )
    if settings.tuning == "equal" and not {"repeats", "time", "folds_file"} & set(options):
        settings = Settings.checked(options | {"repeats": 1})
    return Entry(name, row["data"], settings, values)


def _switch(name: str, value: Any) -> Any:
    """The text "false" would count as true."""
    if name not in _SWITCHES or not isinstance(value, str):
        return value
    if value.lower() not in _ANSWERS and name != "window":
        raise InputError(f"{name} takes true or false, not {value!r}")
    return _ANSWERS.get(value.lower(), value)
