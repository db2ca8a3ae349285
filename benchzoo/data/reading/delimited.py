"""CSV and other delimited text. The csv module reads any file, and pandas the regular ones."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from benchzoo.data.reading.cells import Cells, Request, check_size, listed
from benchzoo.data.reading.layout import Layout, Row
from benchzoo.data.reading.margins import blank_rows, trim
from benchzoo.data.reading.numbers import is_number
from benchzoo.errors import InputError
from benchzoo.text import counted

# In order of precedence: a comma is the likeliest to be part of a value.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "#N/A", "?", ".", "-")
_PLAIN = {
    mark: re.compile(rf"(?:[-+]?(?:0|[1-9]\d*)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?\n)+", re.ASCII)
    for mark in ".,"
}
# A number, on a line of its own, whose mark cannot be a thousands mark.
_DECIMAL = r"(?m)^-?(?:\d+[{0}](?:\d\d?|\d{{4,}})|(?:0|\d{{4,}})[{0}]\d+)$"
_END = "\0"


def read_delimited(data: bytes, request: Request) -> Cells:
    text, encoding = _decode(data, request.reading.encoding)
    if re.match(r'\s*(?:<!doctype|<html|<\?xml|\[?\s*\{\s*")', text[:200], re.IGNORECASE):
        raise InputError("the file is HTML, XML or JSON, not a table; save it as CSV")
    separator = request.reading.separator
    if told := re.match(r'"?sep=(.)"?\1*\n', text):
        separator, text = separator or told[1], text[told.end() - 1 :]
    head = _head(text)
    separator = separator or _find_separator(head)
    sample = list(_records(head, separator))
    layout = Layout([row for _, row in sample])
    header = layout.header()
    line, names = sample[header]
    below = [row for _, row in sample[header + 1 :] if any(row)]
    if not below:
        raise InputError("the file has a header but no rows of data")
    check_size(text.count("\n") - line + 1, len(names))
    if _has_row_names(names, below):
        names = ["", *names]
    description = (
        f"{'CSV' if separator in ',;' else 'Text'}, {encoding}, separated by "
        f"{SEPARATORS.get(separator, repr(separator))}"
    )
    cells = Cells(names, [], description, header_line=line, separator=separator)
    if not encoding.startswith("UTF") and not request.reading.encoding:
        _note_encoding(cells, text, encoding)
    start = sample[header + 1][0]
    body = text[len(head) - len(head.split("\n", start - 1)[-1]) :]
    if not _read_regular(cells, body, start, below, request):
        _read_any(cells, body, start)
    return trim(cells, layout, header)


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    import chardet

    name = (
        encoding
        or chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data))[
            "encoding"
        ]
    )
    if name is None:
        raise InputError("the file is not text, a workbook, Parquet, SPSS or Stata")
    try:
        text = data.decode(name)
    except UnicodeError as error:
        raise InputError(
            f"the file is not {name} text; name its encoding with --encoding"
        ) from error
    text = text.replace("\ufeff", "").replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    shown = {"ASCII": "UTF-8", "UTF-8-SIG": "UTF-8"}.get(name.upper(), name.upper())
    return text.rstrip("\n\x1a"), shown.replace("WINDOWS", "Windows")


def _note_encoding(cells: Cells, text: str, encoding: str) -> None:
    if found := re.search(r"[^\x00-\x7f]\w{0,20}", text):
        before = re.split(r"\W", text[max(0, found.start() - 20) : found.start()])[-1]
        remedy = f"If {before + found[0]!r} looks wrong, name the encoding with --encoding."
        cells.note("encoding", None, f"The file was taken to be {encoding}. {remedy}")


def _head(text: str) -> str:
    """Whole lines: at least 12, and about 50,000 characters."""
    end = 0
    for _ in range(12):
        end = text.find("\n", end) + 1 or len(text)
    return text[: text.find("\n", max(end, 50_000)) + 1 or len(text)]


def _records(text: str, separator: str, start: int = 1) -> Iterator[tuple[int, Row]]:
    """Each record, stripped, with the line on which it starts."""
    lines = (
        line.strip(" ") + "\n" if separator == " " else line + "\n" for line in text.split("\n")
    )
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = start
    try:
        for row in reader:
            yield line, [cell.strip() for cell in row]
            line = start + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line} has an unclosed quote or a huge field ({error})") from error


def _find_separator(head: str) -> str:
    """The one that splits the most rows into the same number of fields."""
    scores: dict[str, int] = {}
    for separator in SEPARATORS:
        if separator not in head or (separator == " " and scores):
            continue
        try:
            rows = [row for _, row in islice(_records(head, separator), 300) if any(row)]
        except InputError:
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        if separator == " " and not (
            count > 0 and count > 0.9 * len(rows) - 1 and any(map(is_number, rows[-1]))
        ):
            continue
        if separator == " " and len(rows[0]) == 1 and width == 2:
            continue
        if 2 * widths.total() >= len(rows) > 0 or (width > 2 and count > 1):
            scores[separator] = count
    if re.fullmatch(r"[^,;\t|\n]+(?:\n-?\d*(?:,\d+)?)+", head):
        return ";"  # one column, perhaps with decimal commas
    return max(scores, key=scores.__getitem__, default=",")


def _has_row_names(names: Row, rows: list[Row]) -> bool:
    """R's write.table leaves the row names out of the header."""
    firsts = [row[0] for row in rows[:-1] or rows]  # the sample may end within a record
    return (
        all(len(row) == len(names) + 1 for row in rows[:-1] or rows)
        and any(row[-1] for row in rows)
        and len(set(firsts)) == len(firsts) > 1
        and (not any(map(is_number, firsts)) or firsts == sorted(firsts, key=lambda s: s.zfill(20)))
    )


def _read_any(cells: Cells, body: str, start: int) -> None:
    assert cells.separator is not None
    width, lines, rows, short = len(cells.names), [], [], []
    *records, (last, end) = _records(f"{body}\n{_END}", cells.separator, start)
    if end != [_END]:
        raise InputError(f"line {last} opens a quote that is never closed")
    for line, row in records:
        if any(row[width:]):
            raise InputError(
                f"line {line} has {len(row)} fields but the header has {width}; put quotes "
                f"around values that contain {cells.separator!r}, or give --separator"
            )
        if len(row) < width and any(cells.names[len(row) :]) and any(row[1:]):
            short.append(line)
        lines.append(line)
        rows.append(row if len(row) == width else (row + [""] * width)[:width])
    if short:
        count = f"{counted(len(short), 'row')} (line {listed(short)})"
        message = f"The header has more fields than {count}; the last columns were read as missing."
        cells.note("short_rows", None, message)
    for at in np.flatnonzero(np.diff([*lines, last]) > 1):
        if any(c.count(cells.separator) >= (width - 1) * c.count("\n") > 0 for c in rows[at]):
            message = f"A quote on line {lines[at]} encloses what looks like further rows."
            cells.note("stray_quote", None, f"{message} They were read as one value.")
            break
    cells.columns, cells.lines = list(np.array(rows, object).T), np.array(lines)


def _sample_mark(rows: list[Row], body: str, separator: str) -> str | None:
    """The file's one decimal mark, if the sample leaves no doubt of it."""
    values = "\n".join("\n".join(row) for row in rows)
    marks = [m for m in ".," if m in values and re.search(_DECIMAL.format(m), values)]
    if marks:
        return marks[0] if len(marks) == 1 else None
    return "" if "," not in values and (separator == "," or "." not in body) else None


def _plain_columns(names: Row, sample: list[Row], mark: str, request: Request) -> list[int]:
    request, plain = request.matched(names), []
    for j, column in enumerate(zip(*(r for r in sample if len(r) == len(names)), strict=True)):
        dated = names[j] in request.needed and request.reading.date_format
        if request.kinds.get(names[j], "numeric") == "numeric" and not dated:
            values = "\n".join([cell for cell in column if cell not in _MISSING])
            if _PLAIN[mark].fullmatch(values + "\n"):
                plain.append(j)
    return plain


def _read_regular(cells: Cells, body: str, start: int, sample: list[Row], request: Request) -> bool:
    """Let pandas parse the plain number columns, if every line is one full row of data."""
    separator, width = cells.separator, len(cells.names)
    assert separator is not None
    mark = request.reading.decimal or _sample_mark(sample, body, separator)
    if mark is None or mark == separator or not separator.isascii() or len(sample[0]) != width:
        return False
    plain = _plain_columns(cells.names, sample, mark or ".", request)
    types = dict.fromkeys(range(width), np.dtype(object)) | dict.fromkeys(plain, np.dtype(float))
    mixed = len(plain) < width  # options by column cost much in a wide file
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=separator,
            header=None,
            decimal=mark or ".",
            dtype=types if mixed else float,
            na_values=dict.fromkeys(plain, _MISSING) if mixed else _MISSING,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except ValueError:
        return False
    if frame.shape != (body.count("\n") + 1, width):
        return False
    columns = dict(zip(plain, (frame[plain] if mixed else frame).to_numpy().T, strict=True))
    separators = len(frame) * (width - 1)
    for j in set(range(width)).difference(plain):
        texts = frame[j].fillna("").tolist()
        separators += "".join(texts).count(separator)
        columns[j] = np.array([text.strip() for text in texts], object)
    # pandas pads short rows in silence, and cannot tell a blank row from a row of NA.
    if separators != body.count(separator) or blank_rows(list(columns.values())).any():
        return False
    cells.columns = [columns[j] for j in range(width)]
    cells.lines, cells.decimal = start + np.arange(len(frame)), mark or None
    return True
