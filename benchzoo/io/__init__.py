"""Any source of rows to a typed Table. docs/files.md states the rules."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.io import dates
from benchzoo.io.cells import Cells, Hints, plain_value, written
from benchzoo.io.delimited import SEPARATORS
from benchzoo.io.files import read_file
from benchzoo.io.frames import read_object
from benchzoo.io.learning import learned_columns
from benchzoo.io.new_data import parsed_columns
from benchzoo.io.schema import Schema
from benchzoo.io.table import Format, Kind, Reading, Table
from benchzoo.settings import Settings

_SEPARATOR_NAMES = {"\\t": "\t"} | {name[:-1]: mark for mark, name in SEPARATORS.items()}


def read_table(
    source: Any,
    reading: Reading | None = None,
    kinds: Mapping[str, Kind] | None = None,
    *,
    needed: Collection[str] = (),
) -> Table:
    """Read a path, "-" for standard input, a pandas or polars frame, or a 2-D array.

    `kinds` forces columns to a kind. Ambiguous dates and unexplained limits of detection are
    errors in the `needed` columns. Names that the table lacks are ignored.
    """
    hints = Hints(_checked(reading or Reading()), kinds or {}, needed)
    cells = _cells(source, hints)
    return _table(cells, *learned_columns(cells, hints.matched(cells.names)))


def read_new_table(source: Any, schema: Schema, reading: Reading | None = None) -> Table:
    """The columns of `schema`, with each cell read by what the training table showed."""
    formats = {name: schema.formats.get(name, Format(kind)) for name, kind in schema.kinds.items()}
    hints = Hints(_checked(reading or Reading()), schema.kinds, list(formats), formats)
    cells = _cells(source, hints)
    values, unread = parsed_columns(cells, hints, schema)
    return replace(_table(cells, values, formats), unread=unread)


def read_texts(path: str | os.PathLike[str], expected: Collection[str]) -> pd.DataFrame:
    """A file's cells as they are written, with "" for a blank. `expected` names find the header."""
    formats = dict.fromkeys(expected, Format("categorical"))
    hints = Hints(Reading(), dict.fromkeys(expected, "categorical"), (), formats, True)
    cells = _cells(path, hints)
    texts = ([written(plain_value(cell)) for cell in column] for column in cells.columns)
    return pd.DataFrame(dict(zip(cells.names, texts, strict=True)), dtype=object)


def _cells(source: Any, hints: Hints) -> Cells:
    is_path = isinstance(source, str | os.PathLike)
    return read_file(os.fspath(source), hints) if is_path else read_object(source, hints)


def _table(cells: Cells, values: dict[str, Any], formats: dict[str, Format]) -> Table:
    frame = pd.DataFrame(values, index=pd.RangeIndex(len(cells.columns[0])))
    comma = ", decimal comma" * any(form.decimal == "," for form in formats.values())
    header = f", header on line {cells.header_line}" * (cells.header_line > 1)
    size = f"{counted(len(frame), 'row')}, {counted(len(values), 'column')}"
    return Table(frame, f"{cells.description}{comma}{header}: {size}", cells.notes, formats)


def _checked(reading: Reading) -> Reading:
    separator = _SEPARATOR_NAMES.get(reading.separator or "", reading.separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n\0'):
        raise InputError(f"--separator must be one character, 'tab' or 'space', not {separator!r}")
    if reading.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {reading.decimal!r}")
    if reading.date_format is not None and not dates.is_format(reading.date_format):
        raise InputError(f"--date-format must look like %d/%m/%Y, not {reading.date_format!r}")
    given = Settings.values_of({"missing": reading.missing, "below_limit": reading.below_limit})
    missing, below_limit = given.get("missing", ()), given.get("below_limit")
    return replace(reading, separator=separator, missing=missing, below_limit=below_limit)
