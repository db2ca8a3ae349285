"""Plain tables on standard output, and remarks on standard error."""

import logging
import os
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from benchzoo.common.text import printable
from benchzoo.errors import InputError

_output_errors: list[OSError] = []


def say(text: str = "") -> None:
    _write(sys.stdout, f"{printable(text)}\n")


def remark(text: str) -> None:
    _write(sys.stderr, f"{printable(text)}\n")


def _write(stream: TextIO | None, text: str) -> None:
    """Never raises: a run's files matter more than its messages."""
    if stream is None:  # It was closed before Python started.
        return
    encoding = stream.encoding or "utf-8"
    try:
        if text:
            stream.write(text.encode(encoding, "replace").decode(encoding))
        stream.flush()
    except OSError as error:
        # A reader that hangs up, such as `head`, has seen enough.
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            _output_errors.append(error)
        # Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Remarks(logging.Handler):
    """A record marked `is_closing` waits for the end, where no table scrolls it out of sight."""

    def __init__(self) -> None:
        super().__init__()
        self.closing: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "is_closing", False):
            self.closing.append(record.getMessage())
        else:
            remark(record.getMessage())


@contextmanager
def attached() -> Iterator[None]:
    """Shows what benchzoo logs and, once the work is done, raises if its output was lost."""
    logger, handler = logging.getLogger("benchzoo"), _Remarks()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    _output_errors.clear()
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        for message in handler.closing:
            remark(message)
        for stream in (sys.stdout, sys.stderr):
            _write(stream, "")
        if _output_errors:
            raise InputError(f"cannot write standard output: {_output_errors[0].strerror}")


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[int] = ()
) -> None:
    """`right` lists the columns to align right. On a terminal, long lines are cut to fit."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    limit = shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else None
    for row in cells:
        line = "  ".join(
            cell.rjust(widths[i]) if i in right else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        say(line if limit is None or len(line) <= limit else f"{line[: limit - 1]}…")
