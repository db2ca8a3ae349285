"""Decide whether each column is numeric, a date or categorical, and convert it."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.data.reading import dates, labels
from benchzoo.data.reading.cells import (
    Cells,
    Distinct,
    Request,
    check_limit,
    listed,
    quoted,
)
from benchzoo.data.reading.numbers import Numbers, is_missing, seconds
from benchzoo.errors import InputError
from benchzoo.text import counted

# A column with no more distinct numbers than this may well hold codes.
FEW = 10
_PADDED = re.compile(r"0\d{2,}")
_DATE_NAME = re.compile(r"(?<![a-z])date(?![a-z])", re.IGNORECASE)
_CODE = re.compile(r"-?\d+(?:\.0)?|")


def typed_columns(cells: Cells, request: Request) -> tuple[dict[str, Any], bool]:
    """The converted columns, and whether any was read with a decimal comma."""
    request = request.matched(cells.names)
    columns = [
        _Column(name, values, cells, request)
        for name, values in zip(cells.names, cells.columns, strict=True)
    ]
    scans = [column.numbers for column in columns if column.numbers and column.numbers.mostly]
    marks = {mark for mark in (cells.decimal, *(scan.mark for scan in scans)) if mark}
    typed = {column.name: column.convert(marks) for column in columns}
    return typed, cells.decimal == "," or any(column.mark == "," for column in columns)


def _are_typos(unread: int, read: int, share: float) -> bool:
    return unread <= max(1, share * (read + unread)) and read >= 4 * unread


def _are_day_numbers(values: np.ndarray) -> bool:
    """Spreadsheets count days from 1900; these are the years 1954 to 2064."""
    known = values[~np.isnan(values)]
    return len(known) > 0 and 20_000 < known.min() <= known.max() < 60_000


class _Column:
    def __init__(self, name: str, values: Any, cells: Cells, request: Request) -> None:
        self.name, self.values, self.cells, self.reading = name, values, cells, request.reading
        self.kind, self.levels = request.kinds.get(name), request.levels.get(name)
        self.needed = name in request.needed
        self.declared = isinstance(values, pd.Categorical)
        if self.declared and not self.kind:
            self.kind = "categorical"
        self.mark: str | None = None
        self.numbers: Numbers | None = None
        if values.dtype.kind == "O":
            self.distinct = Distinct(values)
            if self.kind in (None, "numeric"):
                self.numbers = Numbers(self.distinct)

    def convert(self, marks: set[str]) -> Any:
        held = self.values.dtype.kind
        formatted = self.needed and self.reading.date_format and self.kind is None
        if held == "M" and self.kind in (None, "date"):
            return self.values
        if held in "fiu" and self.kind in (None, "numeric") and not formatted:
            return self._checked(self.values.astype(float, copy=False))
        if held != "O":
            self.distinct = Distinct(self.values)
            if held == "M":
                self.distinct.values = [
                    str(pd.Timestamp(v)).removesuffix(" 00:00:00") for v in self.distinct.values
                ]
            if self.kind in (None, "numeric"):
                self.numbers = Numbers(self.distinct)
        if self.kind == "categorical":
            return self._categories()
        if self.kind == "date" or formatted or not (self.numbers and self.numbers.mostly):
            found = None if self.kind == "numeric" else self._dates()
            if found is not None:
                return found
        found = self._numbers(marks)
        return self._categories() if found is None else self._checked(found)

    def _note(self, code: str, message: str) -> None:
        self.cells.note(code, self.name, f"Column {self.name!r} {message}.")

    def _error(self, message: str) -> InputError:
        return InputError(f"column {self.name!r} {message}")

    def _example(self, chosen: np.ndarray) -> str:
        value, row = self.distinct.first(chosen)
        return f"{value} in {self.cells.place(row)}"

    def _note_typos(self, unread: np.ndarray, noun: str) -> None:
        if count := self.distinct.count(unread):
            more = f" and {counted(count - 1, 'other value')}" * (count > 1)
            what = f"which cannot be read as {noun}; read as missing"
            self._note("typo", f"has {self._example(unread)}{more}, {what}")

    def _checked(self, values: np.ndarray) -> np.ndarray:
        if (infinite := np.isinf(values)).any():
            place = self.cells.place(int(infinite.argmax()))
            raise self._error(f"has an infinite value in {place}; put a number or a blank there")
        if self.kind is None and _DATE_NAME.search(self.name) and _are_day_numbers(values):
            self._note("serial_date", "seems to hold a spreadsheet's day numbers; read as numbers")
        return values

    def _numbers(self, marks: set[str]) -> np.ndarray | None:
        numbers, distinct = self.numbers, self.distinct
        assert numbers is not None
        forced = self.kind == "numeric"
        if not numbers.shaped.any():
            return self._without_digits(numbers.filled)
        if not forced and self._meant_as_codes():
            return None
        many = numbers.shaped.sum() > FEW
        filled = numbers.filled.copy()
        if forced or many:
            filled[~numbers.shaped] &= np.array(
                [distinct.values[i] != "None" for i in np.flatnonzero(~numbers.shaped)], bool
            )
        mark = self.reading.decimal or numbers.mark
        unread = filled & np.isnan(numbers.read(mark))
        bad, good = distinct.count(unread), distinct.count(filled & ~unread)
        # A few words, such as "refused" or "<0.1", may fill much of a column of measurements.
        few_words = numbers.shaped.sum() > 2 * FEW and unread.sum() <= 5 and good > 0
        if not (few_words or _are_typos(bad, good, 0.2 if many else 0.05 if forced else 0.005)):
            if forced:
                raise self._error(f"must hold numbers, but has {self._example(unread)}")
            if many and numbers.mostly:
                example = self._example(unread)
                self._note("mixed_column", f"mixes numbers with {example}; read as categories")
            return None
        if mark is None and numbers.ambiguous.any():
            mark = self._settle_mark(numbers, marks)
        self.mark = mark
        values = numbers.read(mark)
        self._note_typos(filled & np.isnan(values), "a number")
        self._note_spelling(numbers, marks)
        return distinct.spread(values, np.nan)

    def _meant_as_codes(self) -> bool:
        """Whole numbers that a frame holds as text were most likely made text on purpose."""
        values = self.distinct.values
        if self.cells.lines is not None or not all(
            isinstance(value, str) and _CODE.fullmatch(value) for value in values
        ):
            return False
        if len(values) > FEW:
            self._note("numbers_as_text", "holds whole numbers as text; read as categories")
        return True

    def _without_digits(self, filled: np.ndarray) -> np.ndarray | None:
        """A column with no plain number: empty, clock times, booleans, or not numeric at all."""
        texts, forced = self.distinct.values, self.kind == "numeric"
        if all(text == "" or text in labels.MISSING for text in texts):
            return np.full(len(self.values), np.nan)
        if not (forced or self.needed or filled.sum() > FEW):
            return None
        values = np.array([seconds(text) for text in texts], float)
        clock = ~np.isnan(values)
        if forced:
            for text, number in (("True", 1), ("False", 0), ("None", np.nan)):
                same = np.array([labels.label(value) == text for value in texts], bool)
                values[same], filled = number, filled & ~same
        unread = filled & np.isnan(values)
        if not _are_typos(self.distinct.count(unread), self.distinct.count(clock), 0.05):
            if forced:
                raise self._error(f"must hold numbers, but has {self._example(unread)}")
            return None
        if not (forced or clock.any()):
            return None
        if clock.any():
            self._note("clock_time", "holds times, hours first; read as seconds")
        self._note_typos(unread, "a time")
        return self.distinct.spread(values, np.nan)

    def _settle_mark(self, numbers: Numbers, marks: set[str]) -> str:
        if len(marks) == 1:
            return next(iter(marks))
        example = self._example(numbers.ambiguous)
        points = (np.abs(numbers.point) < np.abs(numbers.comma))[numbers.ambiguous].all()
        if points and not marks and self.cells.separator != ";":
            if self.cells.separator != ",":
                self._note("decimal", f"has {example}; read with a decimal point (see --decimal)")
            return "."
        if mark := numbers.mark_by_padding:
            return mark
        raise self._error(
            f"has {example}, which could hold a decimal mark or a thousands mark; "
            "give the decimal mark with --decimal . or --decimal ,"
        )

    def _note_spelling(self, numbers: Numbers, marks: set[str]) -> None:
        if numbers.unit:
            self._note("unit", f"was read as numbers, without the unit {numbers.unit!r}")
        if self.mark == "," and len(marks) > 1 and not self.reading.decimal:
            self._note("decimal", "was read with a decimal comma, though others have a point")
        if (
            self.kind is None
            and self.cells.lines is None
            and any(isinstance(v, str) and v for v in self.distinct.values)
        ):
            self._note("numbers_as_text", "holds numbers as text; read as numbers")
        if self.kind is None and any(_PADDED.fullmatch(str(v)) for v in self.distinct.values[:999]):
            self._note("leading_zeros", "has leading zeros; if it holds codes, use --categorical")

    def _dates(self) -> np.ndarray | None:
        distinct, forced, pattern = self.distinct, self.kind == "date", self.reading.date_format
        filled = np.array([not is_missing(value) for value in distinct.values], bool)
        texts = [labels.label(distinct.values[i]) for i in np.flatnonzero(filled)]
        if not texts:
            return np.full(len(self.values), "NaT", "datetime64[us]") if forced else None
        found = [dates.parse(texts, pattern)] if pattern else []
        dated = 2 * sum(map(dates.is_date, texts[:50])) > len(texts[:50])
        if not found or np.isnat(found[0]).any():
            if dated or (forced and not found):
                found = dates.readings(texts, pattern)
            elif not found:
                return None
        values = np.full(len(filled), "NaT", "datetime64[us]")
        values[filled] = found[0]
        unread = filled & np.isnat(values)
        if not _are_typos(distinct.count(unread), distinct.count(filled & ~unread), 0.02):
            problem = f"has {self._example(unread)}, which does not fit its dates"
            if forced or (dated and self.needed and len(texts) > FEW):
                raise self._error(f"{problem}; correct it, or give their form with --date-format")
            if dated:
                self._note("mixed_column", f"{problem}; read as categories (see --date-format)")
            return None
        if len(found) > 1:
            differs = filled.copy()
            differs[filled] = (found[0] != found[1]) & ~np.isnat(found[0])
            return self._ambiguous_dates(differs)
        self._note_typos(unread, "a date")
        return distinct.spread(values, np.datetime64("NaT", "us"))

    def _ambiguous_dates(self, differs: np.ndarray) -> np.ndarray:
        problem = f"has dates such as {self._example(differs)} whose order is ambiguous"
        remedy = "give it with --date-format, such as %d/%m/%Y or %m/%d/%Y"
        if self.needed or self.kind == "date":
            raise self._error(f"{problem}; {remedy}")
        self._note("ambiguous_date", f"{problem}, so it was left empty; {remedy}")
        return np.full(len(self.values), "NaT", "datetime64[us]")

    def _categories(self) -> Any:
        check_limit("levels", len(self.distinct.values), f"column {self.name!r}")
        texts = [labels.label(value) for value in self.distinct.values]
        changes = (
            self._own_levels(texts) if self.levels is None else labels.respelt(texts, self.levels)
        )
        final = pd.array([changes.get(text, text) or None for text in texts], dtype="str")
        return final.take(self.distinct.codes, allow_fill=True)

    def _own_levels(self, texts: list[str]) -> dict[str, str]:
        counts: Counter[str] = Counter()
        for text, count in zip(texts, self.distinct.counts.tolist(), strict=True):
            counts[text] += count
        del counts[""]
        # A frame has its own way to say missing, so there NA is text.
        missing = set() if self.cells.lines is None else labels.missing_labels(counts)
        if missing:
            gaps = counted(sum(counts.pop(text) for text in missing), "row")
            markers = listed(map(quoted, sorted(missing)))
            self._note("missing_marker", f"has {markers} in {gaps}; read as missing")
        variants = {} if self.declared else labels.merged(counts)
        if variants:
            pairs = listed(f"{quoted(old)} as {quoted(new)}" for old, new in variants.items())
            self._note("merged_levels", f"spells a category in several ways; read {pairs}")
        elif sum(text in counts for text in texts) > len(counts):
            self._note("merged_levels", "has categories that differ only in form; they were merged")
        return variants | dict.fromkeys(missing, "")
