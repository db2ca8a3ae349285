"""Learn each column's Format from the training table, and read the column by it."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.text import counted, listed
from benchzoo.io import codes, labels
from benchzoo.io.cells import Cells, Hints, plain_value, quoted
from benchzoo.io.column import Column
from benchzoo.io.dates import Dates, is_date, told_order
from benchzoo.io.numbers import CLOCK, OTHER
from benchzoo.io.table import Format

# A column with no more distinct numbers than this may well hold codes.
FEW = 10
_PADDED = re.compile(r"0\d{2,}")
_DATE_NAME = re.compile(r"(?<![a-z])date(?![a-z])", re.IGNORECASE)
_WHOLE = re.compile(r"-?\d+(?:\.0)?|")
_LETTERED = re.compile(r"\d+[-_ ]?[a-np-z][a-z]?|[a-z]+[-_]?\d+[a-z]?", re.IGNORECASE)

Learned = tuple[Any, Format]


def learned_columns(cells: Cells, hints: Hints) -> tuple[dict, dict[str, Format]]:
    missing = tuple(code for code in hints.reading.missing if code != codes.NO_GUESS)
    columns = [_Learner(cells, at, missing, hints) for at in range(len(cells.names))]
    written = (c for c in columns if not (c.holds_numbers or c.holds_dates))
    scans = [column.numbers for column in written if column.kind in (None, "numeric")]
    shown = (cells.decimal, *(scan.mark for scan in scans if scan.mostly))
    marks = {mark for mark in shown if mark}
    found = {column.name: column.learn(marks) for column in columns}
    return {n: pair[0] for n, pair in found.items()}, {n: pair[1] for n, pair in found.items()}


def _are_typos(unread: int, read: int, share: float) -> bool:
    return unread <= max(1, share * (read + unread)) and read >= 4 * unread


class _Learner(Column):
    def __init__(self, cells: Cells, at: int, missing: tuple[str, ...], hints: Hints) -> None:
        self.reading, self.is_frame = hints.reading, cells.lines is None
        super().__init__(cells, at, missing)
        self.kind, self.needed = hints.kinds.get(self.name), self.name in hints.needed
        self.declared = isinstance(self.values, pd.Categorical)
        labelled = self.value_labels and self.value_labels.keys() >= set(self.texts) - {""}
        if self.kind is None and (self.declared or labelled):
            self.kind = "categorical"

    def learn(self, marks: set[str]) -> Learned:
        if self.kind == "categorical":
            return self._categories()
        if self.holds_dates and self.kind != "numeric":
            return self.values, Format("date", self.missing)
        told = self.kind == "date" or (self.needed and self.reading.date_format)
        worded = not (self.holds_numbers or self.numbers.mostly)
        if self.kind != "numeric" and (told or worded) and (found := self._dates()):
            return found
        if not self.holds_numbers:
            return self._numbers(marks) or self._categories()
        values = self.finite(self.values.astype(float, copy=False))
        form = self._number_format(values, self.cells.decimal, "")
        if form.missing:
            values = np.where(codes.among(values, form.missing), np.nan, values)
        return values, form

    def _number_format(self, measured: np.ndarray, mark: str | None, unit: str) -> Format:
        meanings, found = self.value_labels, list[str]()
        if codes.NO_GUESS not in self.reading.missing:
            found = [code for code, text in meanings.items() if codes.NO_ANSWER.fullmatch(text)]
            found += [code for code in codes.missing_codes(measured) if code not in found]
        if found:
            self.note_codes(measured, found)
        kept = {code: text for code, text in meanings.items() if code not in found}
        if pairs := [f"{code} is {text!r}" for code, text in kept.items()]:
            self.note("value_labels", f"was read as its codes ({listed(pairs)})")
        # Spreadsheets count days from 1900; these are the years 1954 to 2064.
        if _DATE_NAME.search(self.name) and np.fmax.reduce(np.abs(measured - 40_000)) < 20_000:
            self.note("serial_date", "seems to hold a spreadsheet's day numbers; read as numbers")
        return Format(
            "numeric",
            (*self.missing, *found, *(meanings[code] for code in found if code in meanings)),
            unit=unit,
            heading_unit=self.heading_unit,
            decimal=mark,
            separator=self.cells.separator,
            words={text.casefold(): float(code) for code, text in kept.items()},
            below_limit=self.reading.below_limit or (None if self.needed else "half"),
        )

    def _numbers(self, marks: set[str]) -> Learned | None:
        numbers = self.numbers
        unit, mark = numbers.unit, self.reading.decimal or numbers.mark
        if mark == "," and "." in marks and not (self.kind or self.reading.decimal):
            listing = np.isnan(numbers.point) & numbers.shaped  # such as 4,6 among 1, 2 and 3
            if 4 * self.count(listing) < self.count(numbers.point % 1 == 0):
                return None
        fits, bounded = numbers.in_unit(unit), numbers.below | numbers.above
        if not self._is_numeric(fits & ~np.isnan(numbers.read(mark)), unit):
            return None
        mark = mark or self._settle_mark(marks)
        written, censored = numbers.read(mark), bounded & fits
        measured = np.where(fits & ~bounded, written, np.nan)
        form = self._number_format(self.spread(measured, np.nan), mark, unit)
        measured[codes.among(measured, form.missing)] = np.nan
        grouped = bool((np.abs(written) > np.abs(numbers.read(OTHER[mark or "."]))).any())
        words = labels.BOOLEANS | form.words if self.kind else form.words
        form = replace(form, groups_thousands=grouped, words=words)
        if numbers.undetected.any() and (measured > 0).any() and not (measured < 0).any():
            stated = written[numbers.below & fits & (written > 0)]
            limit = min(stated if len(stated) else measured[measured > 0])
            form, censored = replace(form, limit=float(limit)), censored | numbers.undetected
        values, unread = self.as_numbers(form, written)
        self.note_unread(unread, form)
        self._note_spelling(form, censored, values, len(marks) > 1)
        repeated = [word for at, word in numbers.words.items() if unread[at] * self.counts[at] > 1]
        return values, replace(form, missing=(*form.missing, *repeated))

    def _is_numeric(self, read: np.ndarray, unit: str) -> bool:
        """Whether the distinct values that cannot be read are slips among measurements."""
        numbers = self.numbers
        if all(value == "" or value in labels.MISSING for value in self.distinct):
            return True
        exact = read & ~numbers.below & ~numbers.above
        sizes = np.fmin(numbers.point, numbers.comma)[exact]
        many, whole = len(sizes) > FEW, bool((sizes == np.floor(sizes)).all())
        if many or self.kind or (exact.sum() > 2 and not whole):
            exact = read | numbers.undetected
        unread = numbers.filled & ~exact
        for at, word in numbers.words.items():
            if (word == "none" and (many or self.kind)) or (self.kind and word in labels.BOOLEANS):
                unread[at], numbers.filled[at] = False, word != "none"
        # A few words, such as "refused", may fill much of a column of measurements.
        few_words = read.sum() > 2 * FEW and unread.sum() <= 5
        share = 0.2 if many else 0.05 if self.kind else 0.005
        fits = few_words or _are_typos(self.count(unread), self.count(exact), share)
        if self.kind and not fits:
            raise self.error(f"must hold numbers, but has {self.example(unread)}")
        if self.kind or not read.any() or (unit == CLOCK and not (many or self.needed)):
            return bool(self.kind)
        fits = not self._are_codes(unread, many, whole) and fits
        if not fits and many and unread.any() and numbers.mostly:
            example = self.example(unread)
            self.note("mixed_column", f"mixes numbers with {example}; read as categories")
        return fits

    def _are_codes(self, unread: np.ndarray, many: bool, whole: bool) -> bool:
        # Whole numbers that a frame holds as text were most likely made text on purpose.
        if self.is_frame and all(isinstance(v, str) and _WHOLE.fullmatch(v) for v in self.distinct):
            if many:
                self.note("numbers_as_text", "holds whole numbers as text; read as categories")
            return True
        odd = {str(self.distinct[at]): self.counts[at] for at in np.flatnonzero(unread)}
        worded = any(text[0].isalpha() and not codes.NO_ANSWER.fullmatch(text) for text in odd)
        lettered = sum(count for text, count in odd.items() if _LETTERED.fullmatch(text))
        open_ranges = sum(v.endswith("-") and v[0].isdigit() for v in map(str, self.distinct))
        are_ranges = 2 * open_ranges > self.numbers.shaped.sum()
        labelled = (worded and not many) or lettered > 1 or are_ranges
        return (whole and labelled) or sum(len(text) == 1 and text.isupper() for text in odd) > 1

    def _settle_mark(self, marks: set[str]) -> str | None:
        """The decimal mark of a column that does not show it."""
        numbers, separator = self.numbers, self.cells.separator
        if len(marks) == 1 or not numbers.ambiguous.any():
            return min(marks) if len(marks) == 1 else None
        if not marks and separator != ";" and numbers.with_point[numbers.ambiguous].all():
            if separator != ",":
                example = self.example(numbers.ambiguous)
                self.note("decimal", f"has {example}; read with a decimal point (see --decimal)")
            return "."
        if mark := numbers.mark_by_padding:
            return mark
        raise self.ambiguous_mark(numbers.ambiguous)

    def _note_spelling(self, form: Format, censored: np.ndarray, read: Any, mixed: bool) -> None:
        if count := self.count(censored):
            firsts = {at: (self.factors[0] == at).argmax() for at in np.flatnonzero(censored)[:3]}
            pairs = [f"{quoted(self.distinct[at])} as {read[row]:g}" for at, row in firsts.items()]
            what = f"{counted(count, 'value')} beyond a limit of detection"
            shown = listed(pairs).replace("as nan", "as missing")
            self.note("detection_limit", f"has {what}; read {shown} (see --below-limit)")
        if form.unit == CLOCK:
            self.note("clock_time", "holds times, hours first; read as seconds")
        elif form.unit:
            self.note("unit", f"was read as numbers, without the unit {form.unit!r}")
        if form.decimal == "," and mixed and not self.reading.decimal:
            self.note("decimal", "was read with a decimal comma, though others have a point")
        if not self.kind and self.is_frame and any(v and isinstance(v, str) for v in self.distinct):
            self.note("numbers_as_text", "holds numbers as text; read as numbers")
        if not self.kind and any(_PADDED.fullmatch(str(value)) for value in self.distinct[:999]):
            self.note("leading_zeros", "has leading zeros; if it holds codes, use --categorical")

    def _dates(self) -> Learned | None:
        forced, pattern = self.kind == "date", self.reading.date_format
        sample = [text for text in self.texts[:60] if text and text not in labels.MISSING]
        dated = 2 * sum(map(is_date, sample)) > len(sample)
        if not (forced or dated or (pattern and sample)):
            return None
        dates = Dates(self.texts, pattern)
        order, *rivals = [told] if (told := told_order(pattern)) else dates.best_orders()
        first = dates.by_order[order]
        unread = dates.filled & np.isnat(first)
        if not _are_typos(self.count(unread), self.count(dates.filled & ~unread), 0.02):
            problem = f"has {self.example(unread)}, which does not fit its dates"
            if forced or (dated and self.needed and len(sample) > FEW):
                raise self.error(f"{problem}; correct it, or give their form with --date-format")
            if dated:
                self.note("mixed_column", f"{problem}; read as categories (see --date-format)")
            return None
        form = Format("date", self.missing, date_format=pattern)
        differs = ~np.isnat(first) & np.any([first != dates.by_order[o] for o in rivals], axis=0)
        if differs.any():
            if self.needed or forced:
                raise self.error(self.ambiguous_dates(differs))
            self.note("ambiguous_date", self.ambiguous_dates(differs, ", so it was left empty"))
            return np.full(len(self.values), "NaT", "datetime64[us]"), form
        shown = replace(form, date_order=order, date_marks="".join(sorted(set(dates.marks))))
        values, unread = self.as_dates(shown, dates)
        self.note_unread(unread, form)
        return values, form if rivals else shown

    def _categories(self) -> Learned:
        counts = Counter[str]()
        for text, count in zip(self.texts, self.counts.tolist(), strict=True):
            counts[text] += count
        del counts[""]
        # A frame has its own way to say missing, so there NA is text.
        if missing := [] if self.is_frame else sorted(labels.missing_labels(counts)):
            gaps = counted(sum(counts.pop(text) for text in missing), "row")
            markers = listed([quoted(text) for text in missing])
            self.note("missing_marker", f"has {markers} in {gaps}; read as missing")
        variants = {} if self.declared else labels.merged(counts)
        if variants or sum(text in counts for text in self.texts) > len(counts):
            pairs = listed([f"{quoted(old)} as {quoted(new)}" for old, new in variants.items()])
            # A column of many levels may name people.
            fate = f"read {pairs}" if pairs and len(counts) <= 2 * FEW else "they were merged"
            self.note("merged_levels", f"spells a category in several ways; {fate}")
        is_ordered = self.declared and bool(self.values.ordered)
        spellings, order = variants | self.value_labels, self._order(is_ordered)
        form = Format(
            "categorical", self.missing, spellings=spellings, order=order, is_ordered=is_ordered
        )
        return self.as_categories(form.spellings | dict.fromkeys(missing, "")), form

    def _order(self, is_ordered: bool) -> tuple[str, ...]:
        if is_ordered:
            return tuple(labels.label(plain_value(level)) for level in self.values.categories)
        coded = self.value_labels if self.holds_numbers else {}
        numbers = pd.to_numeric(pd.Series(list(coded), [*coded.values()], object), errors="coerce")
        return tuple(numbers.sort_values(kind="stable").index) if coded else ()
