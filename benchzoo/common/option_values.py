"""How the value of an option is brought to one form. A ValueError says what it should be."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

MOST_TIMES = 12
SPAN = re.compile(r"(\d*\.?\d+) *(s|sec|m|min|h|d|w|(?:second|minute|hour|day|week)s?|)")


def whole(low: int, high: int = 10**9) -> Callable[[Any], int]:
    def check(value: Any) -> int:
        if not re.fullmatch(r"-?\d+(\.0)?", str(value).strip()) or not low <= float(value) <= high:
            raise ValueError(f"a whole number from {low} to {high:,}")
        return int(float(value))

    return check


def one_of(*choices: str) -> Callable[[Any], str]:
    def check(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return str(value).lower()

    return check


def as_fraction(value: Any) -> float:
    found = re.fullmatch(r"(\d*\.?\d+(?:e-\d+)?)(%?)", str(value).strip())
    share = float(found[1]) / (100 if found[2] else 1) if found else 0
    if not 0 < share < 1:
        raise ValueError("a fraction between 0 and 1, such as 0.25")
    return share


def as_threshold(value: Any) -> float | str:
    name, equals, share = (part.strip() for part in str(value).lower().rpartition("="))
    with suppress(ValueError):
        if not equals:
            return share if share == "youden" else as_fraction(share)
        if name in ("sensitivity", "specificity"):
            return f"{name}={1 if share in ('1', '1.0', '100%') else as_fraction(share):g}"
    raise ValueError("a probability such as 0.2, youden, sensitivity=0.9 or specificity=0.9")


def as_seconds(value: Any) -> float:
    found = re.fullmatch(r"(\d*\.?\d+(?:e-\d+)?) *(s|sec|m|min|h|)", str(value).strip().lower())
    if not found or not float(found[1]):
        raise ValueError("a time such as 90s, 10m or 2h")
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2][:1], 1)


def as_span(value: Any) -> str:
    """It stays text, since only the time column tells what a plain number stands for."""
    text = f"{value.total_seconds():f}s" if hasattr(value, "total_seconds") else str(value)
    if (text := text.strip().lower()) != "off" and not SPAN.fullmatch(text):
        raise ValueError(
            "a time such as 90m, 6h or 2d, a number in the time column's units, or off"
        )
    return text


def as_texts(value: Any) -> tuple[str, ...]:
    return (str(value),) if isinstance(value, str | Real) else tuple(map(str, value))


def as_names(value: Any) -> tuple[str, ...]:
    return tuple(n.strip() for text in as_texts(value) for n in text.split(",") if n.strip())


def as_times(value: Any) -> tuple[float, ...]:
    try:
        times = tuple(dict.fromkeys(map(float, as_names(value))))
    except ValueError:
        times = ()
    if not 0 < len(times) <= MOST_TIMES or not all(0 < time < float("inf") for time in times):
        raise ValueError(f"up to {MOST_TIMES} times above 0 in the target's units, such as 365,730")
    return times


def as_feature_sets(value: Any) -> dict[str, tuple[str, ...]]:
    if isinstance(value, Mapping):
        return {str(name): as_texts(patterns) for name, patterns in value.items()}
    sets: dict[str, tuple[str, ...]] = {}
    for text in as_texts(value):
        for part in re.split(r",(?=[^,=]+=)", text):
            name, _, patterns = (piece.strip() for piece in part.partition("="))
            if not name or not patterns or name in sets:
                raise ValueError("NAME=PATTERN,... with a new name each time, such as mood=m_*")
            sets[name] = (patterns,)
    return sets


def as_recipes(value: Any) -> tuple[str, ...] | list[Any]:
    """With a transformer among them it is a list, which a run does not store."""
    if isinstance(value, Mapping):
        return list(value.items())
    items = list(value) if isinstance(value, list | tuple | set) else [value]
    return as_names(items) if all(isinstance(item, str) for item in items) else items


def as_window(value: Any) -> bool | int:
    return value if isinstance(value, bool) else whole(2)(value)


def as_jobs(value: Any) -> int | None:
    return None if str(value) == "-1" else whole(1, 4096)(value)


def as_splits(value: Any) -> Any:
    if isinstance(value, str | Real):
        return whole(2, 10_000)(value)
    if not isinstance(value, Iterable) and not hasattr(value, "split"):
        raise ValueError("a number of folds, a splitter, or a list of (train, test) rows")
    return value if hasattr(value, "split") else list(value)


def as_path_or_object(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def as_registry(value: Any) -> Any:
    """A tuple of models would be stored as plain data."""
    return list(value) if isinstance(value, tuple) else as_path_or_object(value)
