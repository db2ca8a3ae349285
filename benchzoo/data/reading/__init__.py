"""Any source of rows to a typed Table. docs/files.md states the rules."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from benchzoo.data.reading import dates
from benchzoo.data.reading.cells import Request
from benchzoo.data.reading.columns import typed_columns
from benchzoo.data.reading.delimited import SEPARATORS
from benchzoo.data.reading.files import read_file
from benchzoo.data.reading.frames import read_object
from benchzoo.data.table import Kind, Reading, Table
from benchzoo.errors import InputError
from benchzoo.text import counted

_SEPARATOR_NAMES = {"\\t": "\t"} | {name[:-1]: mark for mark, name in SEPARATORS.items()}


def read_table(
    source: Any,
    reading: Reading | None = None,
    kinds: Mapping[str, Kind] | None = None,
    *,
    needed: Collection[str] = (),
    levels: Mapping[str, Sequence[str]] | None = None,
    only_kinds: bool = False,
) -> Table:
    """Read a path, "-" for standard input, a pandas or polars frame, or a 2-D array.

    `kinds` forces columns to a kind, and `levels` to a training table's category spellings.
    Ambiguous dates are an error in the `needed` columns; other such columns come back empty.
    Names that the table lacks are ignored. With `only_kinds`, so are the columns that `kinds` does
    not name, unless it names none of them.
    """
    request = Request(_checked(reading or Reading()), kinds or {}, needed, levels or {})
    if isinstance(source, str | os.PathLike):
        cells = read_file(os.fspath(source), request)
    else:
        cells = read_object(source, request)
    if only_kinds and (named := request.matched(cells.names).kinds):
        kept = [index for index, name in enumerate(cells.names) if name in named]
        cells.names, cells.columns = (
            [each[i] for i in kept] for each in (cells.names, cells.columns)
        )
    columns, decimal_comma = typed_columns(cells, request)
    frame = pd.DataFrame(columns)
    if frame.empty:
        raise InputError("the file has a header but no rows of data")
    header = f", header on line {cells.header_line}" * (cells.header_line > 1)
    size = f"{counted(len(frame), 'row')}, {counted(len(columns), 'column')}"
    description = f"{cells.description}{', decimal comma' * decimal_comma}{header}: {size}"
    return Table(frame, description, cells.notes)


def _checked(reading: Reading) -> Reading:
    separator = _SEPARATOR_NAMES.get(reading.separator or "", reading.separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n\0'):
        raise InputError(f"--separator must be one character, 'tab' or 'space', not {separator!r}")
    if reading.decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {reading.decimal!r}")
    if reading.encoding is not None:
        try:
            "a".encode(reading.encoding)
        except (LookupError, ValueError):
            raise InputError(f"--encoding: unknown encoding {reading.encoding!r}") from None
    if reading.date_format is not None and not dates.is_format(reading.date_format):
        raise InputError(f"--date-format must look like %d/%m/%Y, not {reading.date_format!r}")
    return replace(reading, separator=separator)
