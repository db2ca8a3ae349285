"""One column's cells, and their values under a Format. No cell's value depends on another's."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.text import counted, listed
from benchzoo.errors import InputError
from benchzoo.io import codes, labels
from benchzoo.io.cells import Cells, check_limit, plain_value, quoted
from benchzoo.io.dates import Dates
from benchzoo.io.numbers import CLOCK, Numbers
from benchzoo.io.table import TEXT, Format

_GROUPED = re.compile(r"[.,]\d{3}$")


def expected(form: Format) -> str:
    if form.kind == "date" or form.unit == CLOCK:
        return "a date" if form.kind == "date" else "a time"
    return f"a number in {form.unit!r}" if form.unit else "a number"


class Column:
    """Each distinct value is interpreted once, so masks such as `unread` are over those values."""

    def __init__(self, cells: Cells, at: int, missing: tuple[str, ...]) -> None:
        self.cells, self.name, self.values = cells, cells.names[at], cells.columns[at]
        self.holds_numbers = self.values.dtype.kind in "fiu"
        self.holds_dates = self.values.dtype.kind == "M"
        self.value_labels = cells.value_labels.get(self.name, {})
        words = set(map(labels.loose_key, missing))
        missing += tuple(
            c for c, text in self.value_labels.items() if labels.loose_key(text) in words
        )
        self.heading_unit, self.missing = cells.units.get(self.name), missing
        if missing and self.holds_numbers:
            self.values = np.where(codes.among(self.values, missing), np.nan, self.values)

    @cached_property
    def factors(self) -> tuple[np.ndarray, Any]:
        return pd.factorize(self.values)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.factors[0] + 1)[1:]

    @cached_property
    def distinct(self) -> list[Any]:
        """The values as text or numbers, and blank where they are a code for no value."""
        values, keys = self.factors[1], set(map(labels.loose_key, self.missing))
        if self.holds_dates:
            values = [str(pd.Timestamp(value)).removesuffix(" 00:00:00") for value in values]
        values = list(values if self.holds_numbers else map(plain_value, values))
        for at, text in enumerate(map(str, values) if keys else ()):
            # 999,000 may hold a thousands mark, so it is compared once it is a number.
            is_variant = labels.loose_key(text) in keys and not _GROUPED.search(text)
            if text in self.missing or is_variant:
                values[at] = ""
        return values

    @cached_property
    def numbers(self) -> Numbers:
        return Numbers(self.distinct, self.counts)

    @cached_property
    def texts(self) -> list[str]:
        return [labels.label(value) for value in self.distinct]

    def spread(self, results: np.ndarray, missing: Any) -> np.ndarray:
        """From a result for each distinct value to a result for each row."""
        return np.append(results, missing)[self.factors[0]]

    def count(self, chosen: np.ndarray) -> int:
        return int(self.counts[chosen].sum())

    def example(self, chosen: np.ndarray) -> str:
        row = int(self.spread(chosen, False).argmax())
        return f"{quoted(self.distinct[self.factors[0][row]])} in {self.cells.place(row)}"

    def note(self, code: str, message: str) -> None:
        self.cells.note(code, f"Column {self.name!r} {message}.", self.name)

    def error(self, message: str) -> InputError:
        return InputError(f"column {self.name!r} {message}")

    def note_unread(self, unread: np.ndarray, form: Format) -> None:
        if count := self.count(unread):
            more = f" and {counted(count - 1, 'other value')}" * (count > 1)
            what = f"which cannot be read as {expected(form)}; read as missing"
            self.note("typo", f"has {self.example(unread)}{more}, {what}")

    def note_codes(self, values: np.ndarray, found: list[str]) -> np.ndarray:
        """Returns a mask of the values that are these codes."""
        if count := int((coded := codes.among(values, found)).sum()):
            what = f"{listed(found)} in {counted(count, 'row')}"
            fate = "read as missing (--missing off keeps such values)"
            self.note("missing_code", f"has {what}, which looks like a code for no value; {fate}")
        return coded

    def finite(self, values: np.ndarray) -> np.ndarray:
        if np.count_nonzero(infinite := np.isinf(values)):
            place = self.cells.place(int(infinite.argmax()))
            raise self.error(f"has an infinite value in {place}; put a number or a blank there")
        return values

    def as_numbers(self, form: Format, written: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's number, and the distinct values that have none though they are filled."""
        numbers = self.numbers
        values = np.where(numbers.in_unit(form.unit), written, np.nan)
        below, above = numbers.below & ~np.isnan(values), numbers.above & ~np.isnan(values)
        unread = numbers.filled & np.isnan(values)
        values[codes.among(values, form.missing) & ~below & ~above] = np.nan
        for at, word in numbers.words.items():
            if word in form.words:
                values[at], unread[at] = form.words[word], False
            elif form.limit is not None and numbers.undetected[at]:
                values[at], unread[at], below[at] = form.limit, False, True
        if form.below_limit is None and (below | above).any():
            raise self.error(
                f"has {self.example(below | above)}, a value beyond a limit of detection; "
                "say what such values stand for with --below-limit half, limit or missing"
            )
        if form.below_limit == "half":
            values[below & (values > 0)] /= 2
        elif form.below_limit == "missing":
            values[below | above] = np.nan
        return self.finite(self.spread(values, np.nan)), unread

    def ambiguous_mark(self, chosen: np.ndarray) -> InputError:
        return self.error(
            f"has {self.example(chosen)}, which could hold a decimal mark or a thousands mark; "
            "give the decimal mark with --decimal . or --decimal ,"
        )

    def as_dates(self, form: Format, dates: Dates) -> tuple[np.ndarray, np.ndarray]:
        values, ambiguous = dates.read(form.date_order, form.date_marks)
        if ambiguous.any():
            raise self.error(self.ambiguous_dates(ambiguous))
        unread = dates.filled & np.isnat(values)
        return self.spread(values, np.datetime64("NaT", "us")), unread

    def ambiguous_dates(self, chosen: np.ndarray, fate: str = "") -> str:
        return (
            f"has dates such as {self.example(chosen)} whose order is ambiguous{fate}; "
            "give it with --date-format, such as %d/%m/%Y or %m/%d/%Y"
        )

    def as_categories(self, changes: Mapping[str, str]) -> Any:
        check_limit("levels", len(self.texts), f"column {self.name!r}")
        final = pd.array([changes.get(text, text) or None for text in self.texts], dtype=TEXT)
        return final.take(self.factors[0], allow_fill=True)
