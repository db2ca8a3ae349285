"""Writing output files so that a reader never finds half of one."""

import json
import os
from pathlib import Path

import pandas as pd

from benchzoo.errors import InputError
from benchzoo.text import csv_text

PARTIAL_SUFFIX = ".benchzoo-partial"


def write_atomically(path: Path, content: str | bytes) -> None:
    partial = path.parent / f".{path.name}{PARTIAL_SUFFIX}"
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        if path.is_fifo() or path.is_char_device():
            path.write_bytes(data)  # A pipe is written to, not replaced.
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def as_csv(table: pd.DataFrame) -> str:
    """With no cell that a spreadsheet would run as a formula."""
    safe = table.copy()
    for name, column in table.items():
        if column.dtype.kind not in "fiubM":
            safe[name] = column.map(lambda cell: csv_text(cell) if isinstance(cell, str) else cell)
    return safe.rename(columns=csv_text).to_csv(index=False, lineterminator="\n")


def as_json(value: object) -> str:
    """Strict JSON: NaN becomes null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), indent=2) + "\n"
