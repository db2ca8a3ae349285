"""Numbers as people write them: either decimal mark, thousands marks, signs and units."""

import re
from collections import Counter
from math import nan
from typing import Any

import numpy as np

from benchzoo.data.reading.cells import Distinct

ERROR_CELLS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
MISSING = frozenset(
    ("", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "missing", "\\n", "?")
) | {".", "..", "-", "--", "–", "—", *map(str.lower, ERROR_CELLS)}

# Not NFKC, which would turn 10² into 102.
_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–’\u00a0\u2009\u202f", "--'   "
)
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|CHF)"
_WRITTEN = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?)(?:(?P<currency>{_CURRENCY}) ?(?P<inner>-?))?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?"
    r"(?P<unit> ?(?:[^\W\d]|[%‰°$€£¥₹₩₽₺₪])[^\s\d(),;+-]{0,11}[23]?)?(?P<minus>-?)(?(open)\))"
)

_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?")
_WITH_COMMA = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?")
_PLAIN = re.compile(r"-?\d+\.(?:\d{4,}|\d\d?)")
_INFINITE = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
_MONEY = re.compile(_CURRENCY)
# With these, 5 and 5% or 5 and 5k in one column are on different scales.
_SCALES = {"%", "‰", "k", "m", "b", "bn", "mn", "mio", "million", "billion"}
UNIT = re.compile(
    r"[%‰]|°.?|[kcmnµμud]?(?:m|g|l|s|mol|hz|pa|w|wh|v|j|cal)[²³23]?|\S+/\S+"
    r"|mins?|h|hrs?|secs?|yrs?|lbs?|oz|ft|in|mi|mph|ppm|ppb|bpm|rpm|psi|bar|mmhg|ha",
    re.IGNORECASE,
)


def _readings(value: Any) -> tuple[float, float, str]:
    """The value with a decimal point, with a decimal comma (NaN if impossible), and its unit."""
    if not isinstance(value, str):
        return value, value, ""
    if _PLAIN.fullmatch(value):
        return float(value), nan, ""
    text = value if value.isascii() else value.translate(_ASCII)
    if not (parts := _WRITTEN.fullmatch(text)):
        infinite = np.inf if _INFINITE.fullmatch(text) else nan
        return infinite, infinite, ""
    digits, unit = parts["digits"], (parts["currency"] or "") + (parts["unit"] or "")
    if unit.isalpha() and len(unit) < 3 and digits.isdigit() and not _is_unit(unit):
        return nan, nan, ""  # a code such as 3B or 2nd
    sign = "-" if parts["open"] or "-" in (parts["sign"], parts["inner"], parts["minus"]) else ""
    bare = sign + digits.replace(" ", "").replace("'", "") + (parts["exponent"] or "")
    point = float(bare.replace(",", "")) if _WITH_POINT.fullmatch(digits) else nan
    comma = float(bare.replace(".", "").replace(",", ".")) if _WITH_COMMA.fullmatch(digits) else nan
    if point == point and (parts["exponent"] or unit in ("$", "£", "¥")) and point != comma:
        point, comma = (nan, comma) if parts["exponent"] and "," in digits else (point, nan)
    return point, comma, unit.strip()


def _is_unit(letters: str) -> bool:
    return letters == "k" or (letters.islower() and bool(UNIT.fullmatch(letters)))


def is_number(text: str) -> bool:
    point, comma, _ = _readings(text)
    return point == point or comma == comma


def is_missing(value: Any) -> bool:
    return value.strip().lower() in MISSING if isinstance(value, str) else value != value


class Numbers:
    """Both readings of a column's distinct values, until its decimal mark is known."""

    def __init__(self, distinct: Distinct) -> None:
        self.distinct = distinct
        readings = [_readings(value) for value in distinct.values]
        self.point = np.array([reading[0] for reading in readings], float)
        self.comma = np.array([reading[1] for reading in readings], float)
        self.shaped = ~(np.isnan(self.point) & np.isnan(self.comma))
        self.filled = self.shaped.copy()
        self.filled[~self.shaped] = [
            not is_missing(distinct.values[i]) for i in np.flatnonzero(~self.shaped)
        ]
        self.unit = self._settle_unit([reading[2] for reading in readings])
        self.ambiguous = (self.point < self.comma) | (self.point > self.comma)

    def _settle_unit(self, written: list[str]) -> str:
        """Find the column's one unit, and refuse the values that are in another."""
        if not any(written):
            return ""
        units = np.array(written, object)
        cells: Counter[str] = Counter()
        for unit, count in zip(units[self.shaped], self.distinct.counts[self.shaped], strict=True):
            cells[unit] += count
        unit = max(filter(None, cells), key=cells.__getitem__, default="")
        scales = unit.lower() in _SCALES
        if not _MONEY.fullmatch(unit) and cells[unit] * (1 if scales else 3) < cells[""]:
            unit, scales = "", False
        fits = (units == unit) | ((units == "") & (not scales)) | (self.point == 0)
        self.point[~fits] = self.comma[~fits] = nan
        return unit

    @property
    def mostly(self) -> bool:
        return 2 * self.distinct.count(self.shaped) > self.distinct.count(self.filled)

    @property
    def mark(self) -> str | None:
        """The decimal mark that the column itself shows."""
        points = int((np.isnan(self.comma) & ~np.isnan(self.point)).sum())
        commas = int((np.isnan(self.point) & ~np.isnan(self.comma)).sum())
        # One slip such as 1,23 must not decide for a long column of values such as 1,234.
        if points == commas or (points + commas == 1 and self.ambiguous.sum() >= 20):
            return None
        return "." if points > commas else ","

    @property
    def mark_by_padding(self) -> str | None:
        """950 beside 1,200: a writer who pads decimals with zeros would have put 950,000."""
        whole = np.abs(self.point[(self.point == self.comma) & (self.point != 0)])
        larger = np.fmax(np.abs(self.point), np.abs(self.comma))[self.ambiguous]
        if not len(whole) or whole.max() >= 1000 or not (larger % 10 == 0).any():
            return None
        return "." if (np.abs(self.point[self.ambiguous]) == larger).all() else ","

    def read(self, mark: str | None) -> np.ndarray:
        return self.comma if mark == "," else self.point


_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?", re.I)


def seconds(value: Any) -> float:
    """A clock time or a duration, hours first, in seconds. NaN for anything else."""
    if not (parts := _CLOCK.fullmatch(str(value))):
        return nan
    hours = int(parts[1]) % 12 + 12 * (parts[4] in "pP") if parts[4] else int(parts[1])
    return 3600 * hours + 60 * int(parts[2]) + float(parts[3] or 0)
