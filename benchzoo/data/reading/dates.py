"""Dates as people write them. Each is respelt as ISO 8601, which pandas then parses."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.data.reading.numbers import seconds

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: str(number)
    for number, name in enumerate(_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = (
    r"(?:(?:,? +|T)(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?)"
    r" ?(?:Z|UTC|GMT)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR, _DAY = r"(?P<y>[12]\d{3})", r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_NAME = rf"(?P<m>{'|'.join(_MONTHS)})\.?"
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling + _TIME, re.IGNORECASE)
    for spelling in (
        r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
        r"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<y>\d{4})",
        r"(?!\d\.|\d\d\.\d\.)(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<y>\d\d)",  # not 1.2.10
        rf"{_DAY}\.?[- /]?{_NAME},?[- /]?(?P<y>\d{{4}}|\d\d)",
        rf"{_NAME}[- ]{_DAY},?[- ]{_YEAR}",
        rf"{_YEAR}[- /]{_NAME}(?:[- /]{_DAY})?",
        rf"{_NAME}[- ]{_YEAR}",
        rf"{_YEAR}(?:[-/]|M)(?P<m>\d\d)",
        r"(?P<m>\d\d?)/(?P<y>(?:19|20)\d\d)",
        rf"{_YEAR}[- ]?Q(?P<q>[1-4])",
        rf"Q(?P<q>[1-4])[- ]{_YEAR}",
    )
]
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?)?")


def _parts(text: str) -> dict[str, str] | None:
    return next((m.groupdict() for s in _SPELLINGS if (m := s.fullmatch(text))), None)


def is_date(value: Any) -> bool:
    return _parts(str(value)) is not None


def _iso(parts: dict[str, str] | None, order: str) -> str | None:
    if parts is None:
        return None
    if "a" in parts:
        short = len(parts["y"]) == 2
        fields = (parts["a"], parts["b"], parts["y"])
        parts = parts | dict(zip(order if short or order != "ymd" else "---", fields, strict=True))
    year = int(parts["y"])
    if len(parts["y"]) <= 2:
        year += 1900 if year >= 69 else 2000  # as strptime does
    month = 3 * int(parts["q"]) - 2 if "q" in parts else parts.get("m", "0").lower()
    month = int(_MONTHS.get(str(month), month))
    clock = seconds(parts["time"]) if parts["time"] else 0.0
    if clock != clock:
        return None
    time = f"{clock // 3600:02.0f}:{clock // 60 % 60:02.0f}:{clock % 60:09.6f}"
    return f"{year:04}-{month:02}-{int(parts.get('d') or 1):02}T{time}{parts['zone'] or 'Z'}"


def parse(texts: Sequence[str | None], pattern: str) -> np.ndarray:
    stamps = pd.to_datetime(np.array(texts, object), format=pattern, utc=True, errors="coerce")
    return stamps.tz_localize(None).to_numpy("datetime64[us]")


def readings(texts: list[str], date_format: str | None) -> list[np.ndarray]:
    """The best ways to read the texts as dates: more than one if their order is ambiguous."""
    if all(map(_ISO.fullmatch, texts)):
        return [parse(texts, "ISO8601")]
    parts = [_parts(text) for text in texts]
    orders = ["dmy", "mdy", "ymd"] if any(p and "a" in p for p in parts) else ["dmy"]
    # A format that leaves out a column's time of day still tells its order.
    told = "".join(re.findall("%([dmy])", (date_format or "").replace("%Y", "%y")))
    found = {o: parse([_iso(p, o) for p in parts], "ISO8601") for o in orders}
    if told in found:
        return [found[told]]
    fewest = min(np.isnat(dates).sum() for dates in found.values())
    best = {o: dates for o, dates in found.items() if np.isnat(dates).sum() == fewest}
    # 31/01/24 could be in 2031, but year-first is a rival only if it keeps the dates closer.
    if "ymd" in best and any(_span(d) <= _span(best["ymd"]) for o, d in best.items() if o != "ymd"):
        del best["ymd"]
    return list({dates.tobytes(): dates for dates in best.values()}.values())


def _span(dates: np.ndarray) -> int:
    known = dates[~np.isnat(dates)].astype(np.int64)
    return int(np.ptp(known)) if len(known) else 0


def is_format(pattern: str) -> bool:
    try:
        parse(["1"], pattern)
    except (ValueError, re.error):
        return False
    return "%" in pattern
