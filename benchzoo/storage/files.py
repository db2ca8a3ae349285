"""Writing output files so that a reader never finds half of one."""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from benchzoo.common.text import csv_text
from benchzoo.errors import InputError

PARTIAL_SUFFIX = ".benchzoo-partial"


class HeldError(InputError):
    """The folder can be written but this file cannot be replaced, as when Excel has it open."""


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="replace") if isinstance(content, str) else content


def write_atomically(path: Path, content: str | bytes) -> None:
    """Over whatever is there: `ownership` decides whether that may be."""
    partial = path.parent / f".{secrets.token_hex(8)}{PARTIAL_SUFFIX}"
    with explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                with suppress(OSError):
                    shutil.copymode(path, partial)  # A private file stays private.
                file.write(as_bytes(content))
                file.flush()
                os.fsync(file)
            try:
                partial.replace(path)
            except PermissionError as error:
                if not path.is_file():
                    raise
                raise HeldError(f"cannot write {path}: {error.strerror}") from None
        finally:
            partial.unlink(missing_ok=True)


def _descriptor(path: Path) -> int | None:
    """Of a name such as /dev/stdout, which may lead to a file that the shell has opened."""
    if found := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", str(path)):
        return int(found[1])
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(str(path))


def is_stream(path: Path) -> bool:
    """Whether it is written to rather than replaced."""
    return _descriptor(path) is not None or path.is_fifo() or path.is_char_device()


def write_stream(path: Path, content: str | bytes) -> None:
    descriptor = _descriptor(path)
    with explained(path), open(descriptor or path, "wb", closefd=not descriptor) as stream:
        stream.write(as_bytes(content))


def as_csv(table: pd.DataFrame) -> str:
    """With no cell that a spreadsheet would run as a formula."""
    safe = table.copy()
    for name, column in table.items():
        if column.dtype.kind not in "fiubM":
            # Series.map would make floats of whole numbers beside a blank.
            cells = [csv_text(cell) if isinstance(cell, str) else cell for cell in column]
            safe[name] = pd.Series(cells, column.index, object)
    return safe.rename(columns=csv_text).to_csv(index=False, lineterminator="\n")


def as_json(value: object) -> str:
    """Strict JSON: NaN becomes null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), indent=2) + "\n"
