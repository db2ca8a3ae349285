"""Delimited text: chardet finds the encoding, CleverCSV the separator, pandas parses."""

import io
import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.errors import InputError
from benchzoo.io.cells import Cells, Hints, check_size, named_lines
from benchzoo.io.layout import Layout, Row
from benchzoo.io.margins import trim
from benchzoo.io.numbers import is_number

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "#N/A", "?", ".", "-")
_PLAIN = r"(?a)(?>(?:[-+]?(?:0|[1-9]\d*)(?:[{0}]\d+)?(?:[eE][-+]?\d+)?|{1})\n)+"
# A number, on a line of its own, whose mark cannot be a thousands mark.
_DECIMAL = r"(?m)^-?(?:\d+[{0}](?:\d\d?|\d{{4,}})|(?:0|\d{{4,}})[{0}]\d+)$"
_CONTROLS = bytes.maketrans(bytes([*range(1, 9), *range(14, 32)]), b" " * 26)
_ASCII = bytes(range(128))
_WESTERN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# Before pandas 3.1, the default parser of floats may miss the last digit.
_EXACT = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}


def read_delimited(data: bytes, hints: Hints) -> Cells:
    text, encoding = _decode(data, hints.reading.encoding)
    if re.match(r'\s*(?:<!doctype|<html|<\?xml|\[?\s*\{\s*")', text[:200], re.IGNORECASE):
        raise InputError("the file is HTML, XML or JSON, not a table; save it as CSV")
    separator = hints.reading.separator
    if told := re.match(r'"?sep=(.)"?\1*\n', text):
        separator, text = separator or told[1], text[told.end() - 1 :]
    separator = separator or _separator(text, hints)
    records = _Records(text, separator)
    layout = Layout(records.sample(max(12, text.count("\n", 0, 50_000) + 2)), hints)
    name = SEPARATORS.get(separator, repr(separator))
    description = f"{'CSV' if separator in ',;' else 'Text'}, {encoding}, separated by {name}"
    lines = records.lines[:-1]
    cells = Cells(layout.names, [], description, lines[layout.start :], int(lines[layout.header]))
    cells.separator = separator
    if not encoding.startswith("UTF") and not hints.reading.encoding:
        remedy = "If its accents look wrong, name the encoding with --encoding."
        cells.note("encoding", f"The file was taken to be {encoding}. {remedy}")
    plain = [] if hints.keeps_text else _plain_columns(cells, layout.rows[layout.start :], hints)
    cells.columns = records.columns(layout.start, len(cells.names), plain, cells.decimal)
    records.check(cells, layout.start)
    return trim(cells, layout, records.filled[layout.start :] == 0, hints)


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    import chardet

    name = encoding or ("utf-8" if data.isascii() and b"\0" not in data else None)
    # A few signs, such as £ and °, tell nothing of a language, and stray controls are not binary.
    name = name or chardet.detect(
        data if b"\0" in data else data.translate(_CONTROLS),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=None if len(set(data.translate(None, _ASCII))) > 4 else _WESTERN,
        max_bytes=len(data),
    ).get("encoding")
    if name is None:
        raise InputError("the file is not text, a workbook, Parquet, SPSS or Stata")
    try:
        text = data.decode(name)
    except (LookupError, ValueError) as error:
        raise InputError(f"the file is not {name} text; give another --encoding") from error
    for old, new in (("\ufeff", ""), ("\0", ""), ("\r\r\n", "\n"), ("\r\n", "\n"), ("\r", "\n")):
        text = text.replace(old, new) if old[0] in text else text
    if not re.fullmatch("[^\n\x1a]\n", text[-2:]):
        text = text.rstrip("\n\x1a") + "\n"
    shown = name.upper().removesuffix("-SIG").replace("ASCII", "UTF-8")
    return text, shown.replace("WINDOWS", "Windows")


def _separator(text: str, hints: Hints) -> str:
    from clevercsv import Detector

    head = (text[:10_000].rsplit("\n", 1)[0] if len(text) > 10_000 else text).strip("\n")
    first, last = head.partition("\n")[0].strip(), head.rpartition("\n")[2]
    if re.fullmatch(r"[^,;\t|\n]+(?:\n-?\d*(?:,\d+)?)+", head):
        return ";"  # one column, perhaps with decimal commas
    # Spaces are in any text, so they may separate only a table of numbers with several names.
    spaced = " " in first and (head == first or any(map(is_number, last.split())))
    spaced = spaced and not hints.matched([first]).needed
    dialect = Detector().detect(head, delimiters=[*"\t;|,", *" " * spaced])
    return (dialect and dialect.delimiter) or ","


class _Records:
    """pandas pads short rows in silence and tells no line numbers, so both are counted here."""

    def __init__(self, text: str, mark: str) -> None:
        if mark == " " or not mark.isascii():  # pandas' fast parser splits at single bytes
            pattern = f'(?m)((?<![^\\n {mark}])(?:"[^"]*")+)|^ +| +$|( *{mark} *)'
            text = re.sub(pattern, lambda found: "\x1f" if found[2] else found[1] or "", text)
            mark = "\x1f"
        self.mark, self.data = mark, text.encode()
        bare, byte = self.data, mark.encode()
        # Quotes matter here only if a separator or a line break stands between a pair.
        others = bytes(range(256)).translate(None, b'"\n' + byte)
        if b'"' in bare and b'"' in bare.translate(None, others).replace(b'""', b""):
            # A quote opens a value only at its start, or after spaces there, which is slow to seek.
            opening = rb'(?<![^\n%b]) *"' if b' "' in bare else rb'"(?<![^\n%b]")'
            bare = re.sub(opening % re.escape(byte) + rb'([^"]*(?:""[^"]*)*)("?)', _masked, bare)
        self.starts = np.r_[0, _positions(bare, "\n") + 1]
        breaks = self.starts[1:] - 1 if bare is self.data else _positions(self.data, "\n")
        self.lines = np.array(np.searchsorted(breaks, self.starts)) + 1
        self.widths = np.diff(_positions(bare, mark).searchsorted(self.starts)) + 1
        # The width without empty fields at the end, which spreadsheets add freely.
        self.filled, lasts = self.widths.copy(), np.frombuffer(bare, "S1")[self.starts[1:] - 2]
        for at in np.flatnonzero(np.isin(lasts, [byte, b" ", b'"', b"\n"])):
            kept = bare[self.starts[at] : self.starts[at + 1]].rstrip(byte + b' "\n')
            self.filled[at] = kept.count(byte) + bool(kept)

    def sample(self, size: int) -> list[Row]:
        """The first records as text. They are parsed as one column, since each column is costly."""
        data = bytearray(self.data[: self.starts[: size + 1][-1]])
        np.frombuffer(data, "S1")[self.starts[1 : size + 1] - 1] = self.mark
        column = _parse(io.BytesIO(data), 1, sep="\x1e", lineterminator=self.mark, dtype=object)[0]
        cells = [cell.strip() for cell in column.tolist()]
        return [cells[a:b] for a, b in pairwise([0, *self.widths[:size].cumsum()])]

    def columns(self, start: int, width: int, plain: list[int], decimal: str | None) -> list[Any]:
        size, file = max(width, self.widths[start:].max()), io.BytesIO(self.data)
        check_size(len(self.widths) - start, size)
        options: dict[str, Any] = {"na_values": _MISSING, "decimal": decimal or "."}
        if texts := dict.fromkeys(set(range(size)).difference(plain), object):
            options |= {"dtype": texts, "na_values": dict.fromkeys(plain, _MISSING)}
        file.seek(self.starts[start])
        frame = _parse(file, size, sep=self.mark, **options)
        worded = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind not in "fiu"]
        numbers = frame.drop(columns=worded) if worded else frame
        found = dict(zip(numbers, numbers.to_numpy(float).T, strict=True))
        for j in worded:
            cells = frame[j].to_numpy(object, na_value="")
            found[j] = np.array([str(cell).strip() for cell in cells], object)
        return [found[j] for j in range(width)]

    def check(self, cells: Cells, start: int) -> None:
        width, lines = len(cells.names), self.lines[start:-1]
        widths, filled = self.widths[start:], self.filled[start:]
        if (long := filled > width).any():
            raise InputError(
                f"line {lines[long][0]} has {widths[long][0]} fields but the header has {width}; "
                f"put quotes around values that contain {cells.separator!r}, or give --separator"
            )
        named = max((j for j, name in enumerate(cells.names, 1) if name), default=0)
        if len(short := lines[(widths > 1) & (widths < named) & (filled > 0)]):
            message = f"The header has more fields than {named_lines(short)}"
            cells.note("short_rows", f"{message}; the last columns were read as missing.")
        for row in np.flatnonzero(np.diff(self.lines[start:]) > 1):
            texts, mark = (str(column[row]) for column in cells.columns), cells.separator or ","
            if any(text.count(mark) >= (width - 1) * text.count("\n") > 0 for text in texts):
                message = f"A quote on line {lines[row]} encloses what looks like further rows."
                cells.note("stray_quote", f"{message} They were read as one value.")
                break


def _positions(data: bytes, character: str) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(character))


def _masked(quoted: re.Match[bytes]) -> bytes:
    """A quoted value as filler of the same length, which holds no separator or line break."""
    if not quoted[2]:
        line = quoted.string.count(b"\n", 0, quoted.start()) + 1
        raise InputError(f"line {line} opens a quote that is never closed")
    return (b"q" if quoted[1] else b" ") * len(quoted[0])


def _parse(file: io.BytesIO, width: int, **options: Any) -> pd.DataFrame:
    options |= {"keep_default_na": False, "skipinitialspace": True, "skip_blank_lines": False}
    try:
        return pd.read_csv(file, names=range(width), low_memory=False, **_EXACT, **options)
    except pd.errors.ParserError as error:
        raise InputError(f"cannot split the file into fields: {error}".strip()) from error


def _plain_columns(cells: Cells, sample: list[Row], hints: Hints) -> list[int]:
    """The columns that pandas may turn into numbers, if the sample leaves no doubt of the mark."""
    values = "\n".join("\n".join(row) for row in sample)
    marks = [m for m in ".," if m in values and re.search(_DECIMAL.format(m), values)]
    mark = hints.reading.decimal or (marks[0] if len(marks) == 1 else None)
    cells.decimal, hints = mark if mark != cells.separator else None, hints.matched(cells.names)
    mark = "." if cells.separator == "," and not mark and "," not in values else cells.decimal
    # Where commas may be decimal marks, new data is read cell by cell.
    commas = cells.separator == ";" or "," in (mark, *(f.decimal for f in hints.formats.values()))
    if mark is None or (hints.formats and commas):
        return []
    full = (row[: len(cells.names)] for row in sample if len(row) >= len(cells.names))
    plain = re.compile(_PLAIN.format(mark, "|".join(map(re.escape, _MISSING))))
    return [
        j
        for j, (name, *column) in enumerate(zip(cells.names, *full, strict=True))
        if hints.kinds.get(name, "numeric") == "numeric"
        and not (name in hints.needed and hints.reading.date_format)
        and not set(column).issubset(_MISSING)
        and plain.fullmatch("\n".join(column) + "\n")
    ]
