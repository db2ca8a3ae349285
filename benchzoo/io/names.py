"""Find the column that a user means."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from benchzoo.errors import InputError


def fold(name: str) -> str:
    return name.strip().casefold()


def name_words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def matching_columns(name: str, columns: Iterable[str]) -> list[str]:
    """The exact match if there is one, otherwise all that differ in case or outer spaces."""
    columns = list(columns)
    if name in columns:
        return [name]
    return [c for c in columns if fold(c) == fold(name)]


def find_column(name: str, columns: Iterable[str], option: str) -> str:
    columns = list(columns)
    matches = matching_columns(name, columns)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{option} {name!r} could be {' or '.join(map(repr, matches))}")
    folded = {column.casefold(): column for column in columns}
    near = [folded[close] for close in get_close_matches(name.casefold(), folded, 3, 0.5)]
    listed = ", ".join(map(repr, near or columns[:12]))
    hint = f"nearest: {listed}" if near else f"the columns are {listed}{' …' * (len(columns) > 12)}"
    raise InputError(f"{option}: no column {name!r}; {hint}")
