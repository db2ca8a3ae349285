"""Users' text, made harmless for terminals and spreadsheets, and numbers as people read them."""

import math
import re
from collections.abc import Sequence

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def printable(text: object) -> str:
    """Control characters spelled out, so that they cannot steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def csv_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    text = printable(text)
    is_formula = text.lstrip()[:1] in ("=", "+", "-", "@") and len(text.strip()) > 1
    return f"'{text}" if is_formula and not _NUMBER.fullmatch(text) else text


def natural(text: str) -> str:
    """A key that sorts "6" before "14"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, 2)


def p_equals(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "<")


def number(value: float | None, digits: int = 4) -> str:
    """Significant digits, without an exponent in the everyday range."""
    if value is None or not math.isfinite(value):
        return "–"
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e12:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def figure(value: float | None, digits: int = 4) -> str:
    """A number with a true minus sign."""
    text = number(value, digits)
    return "−" + text[1:] if text.startswith("-") else text


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.2g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 8) -> str:
    """`a, b and c`, cut short after `most`."""
    items = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else items
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
