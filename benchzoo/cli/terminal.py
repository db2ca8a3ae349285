"""Plain tables on standard output, and remarks on standard error."""

import shutil
import sys
from collections.abc import Collection, Sequence
from typing import TextIO

from benchzoo.text import printable


def say(text: str = "", stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(printable(text).encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def remark(text: str) -> None:
    say(text, sys.stderr)


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[int] = ()
) -> None:
    """`right` lists the columns to align right. On a terminal, long lines are cut to fit."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    limit = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    for row in cells:
        line = "  ".join(
            cell.rjust(widths[i]) if i in right else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        say(line if limit is None or len(line) <= limit else f"{line[: limit - 1]}…")
