"""What the sources hand to the step that decides each column's kind, and the size limits."""

import datetime
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.notes import Note
from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.io.names import fold
from benchzoo.io.table import Format, Kind, Reading

LIMITS = {"rows": 5_000_000, "columns": 50_000, "cells": 200_000_000, "levels": 1_000_000}
LIMITS["bytes"] = 4_000_000_000


def check_limit(what: str, count: int, holder: str = "the table") -> None:
    if count > LIMITS[what]:
        raise InputError(f"{holder} has {count:,} {what}; the limit is {LIMITS[what]:,}")


def check_size(rows: int, columns: int) -> None:
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("cells", rows * columns)


@dataclass(frozen=True)
class Hints:
    """The arguments of `read_table`, apart from the source."""

    reading: Reading
    kinds: Mapping[str, Kind]
    needed: Collection[str]
    formats: Mapping[str, Format] = field(default_factory=dict)
    """The training table's, if this is new data."""
    keeps_text: bool = False
    """No cell is turned into a number as the file is parsed."""

    def matched(self, names: Sequence[str]) -> "Hints":
        """The same hints in a table's own spelling of its column names."""
        needed = _rekeyed(dict.fromkeys(self.needed), names)
        return replace(self, kinds=_rekeyed(self.kinds, names), needed=needed)


def _rekeyed(wanted: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    exact = {name: wanted[name] for name in names if name in wanted}
    folded = {fold(name): value for name, value in wanted.items() if name not in exact}
    return {name: folded[fold(name)] for name in names if fold(name) in folded} | exact


@dataclass
class Cells:
    names: list[str]
    columns: list[Any]
    """Arrays of numbers or dates, or object arrays of text and numbers, or pandas' own arrays."""
    description: str
    lines: np.ndarray | None = None
    """Each row's line in the file or sheet. None where the source declares its columns' types."""
    header_line: int = 1
    separator: str | None = None
    decimal: str | None = None
    """The decimal mark that the file's first rows show."""
    units: dict[str, str] = field(default_factory=dict)
    """From a row of units below the header."""
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def place(self, row: int) -> str:
        return f"row {row + 1}" + ("" if self.lines is None else f" (line {self.lines[row]})")

    def note(self, code: str, message: str, column: str | None = None) -> None:
        self.notes.append(Note(code, column, message))

    def make_names_unique(self, kept: Sequence[int]) -> None:
        """Name the unnamed and number the repeats, without taking another column's name."""
        taken, repeats = set(self.names), dict[str, int]()
        for j in kept:
            name = given = self.names[j]
            if not given.strip() or given in repeats:
                name = stem = given if given.strip() else f"column_{j + 1}"
                while name in taken:
                    repeats[stem] = repeats.get(stem, 1) + 1
                    name = f"{stem}_{repeats[stem]}"
                cause = f"repeats the name {given!r}" if given.strip() else "has no name"
                message = f"Column {j + 1} {cause}, so it is called {name!r}."
                self.note("renamed_column", message, name)
            repeats.setdefault(given, 1)
            taken.add(name)
            self.names[j] = name
        self.names, self.columns = [self.names[j] for j in kept], [self.columns[j] for j in kept]


def plain_value(value: Any) -> Any:
    """Any cell as text or a number, with "" for no value."""
    if isinstance(value, (str, bool, np.bool_)):
        return str(value).strip()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return pd.Timedelta(value).total_seconds()
    if isinstance(value, Real | Decimal):
        return int(value) if isinstance(value, Integral) else float(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def written(cell: Any) -> str:
    """A workbook holds a whole number as a float."""
    return cell if isinstance(cell, str) else str(cell).removesuffix(".0")


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def named_lines(lines: np.ndarray) -> str:
    return f"line{'s' * (len(lines) > 1)} {listed(lines.astype(str).tolist(), 5)}"
