"""The order of an ordinal target's levels."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.io.codes import NO_ANSWER
from benchzoo.io.labels import loose_key
from benchzoo.io.names import matching_columns
from benchzoo.io.table import kind_of
from benchzoo.outcomes.positive import label_of, labels_in

_NUMBERED = re.compile(r"(-?\d+(?:\.\d+)?)(?:$|[\s_.:=)]|-\D)")


def ordered_levels(column: pd.Series, given: Sequence[str], declared: Sequence[str]) -> list[Any]:
    """The lowest first: as --levels gives them, as the table declares them, or by their numbers."""
    name, labels = column.name, labels_in(column)
    if given:
        return _as_given(column, labels, given)
    if kind_of(column) == "numeric":
        return labels
    if unknown := [label for label in labels if NO_ANSWER.fullmatch(str(label))]:
        raise InputError(
            f"the target {name!r} has the level {unknown[0]!r}, which has no place in an order; "
            "name it in --missing to leave its rows out, or place it with --levels"
        )
    if set(labels) <= set(declared):
        return [level for level in dict.fromkeys(declared) if level in labels]
    numbers = {float(found[1]): label for label in labels if (found := _NUMBERED.match(str(label)))}
    if len(numbers) < len(labels):
        raise InputError(
            f"the levels of {name!r} have no known order; give it with --levels, the lowest first. "
            f"They are {listed([repr(str(label)) for label in labels], 20)}"
        )
    return [numbers[number] for number in sorted(numbers)]


def _as_given(column: pd.Series, labels: list[Any], given: Sequence[str]) -> list[Any]:
    """A level that no row has is kept, as it is still part of the scale."""
    spelled = {str(label): label for label in labels}
    loose, levels = {loose_key(text): label for text, label in spelled.items()}, list[Any]()
    for text in _split(given, list(spelled)):
        if (level := spelled.get(text, loose.get(loose_key(text)))) is None:
            level = text if kind_of(column) != "numeric" else _number(text, column.name)
        if level in levels:
            raise InputError(f"--levels names {text!r} twice")
        levels.append(level)
    if left := [repr(text) for text, label in spelled.items() if label not in levels]:
        raise InputError(
            f"--levels leaves out {listed(left)} of the target {column.name!r}; list every level, "
            "or name one that means no answer in --missing"
        )
    return levels


def _split(given: Sequence[str], known: list[str]) -> list[str]:
    """A level's own name may hold commas, as "Yes, often" does."""
    parts, found = [part for text in given for part in text.split(",")], list[str]()
    while parts:
        joined = (",".join(parts[:count]) for count in range(len(parts), 1, -1))
        whole = next((text for text in joined if matching_columns(text, known)), parts[0])
        found, parts = [*found, whole.strip()], parts[whole.count(",") + 1 :]
    return [text for text in found if text]


def _number(text: str, name: Any) -> Any:
    try:
        return label_of(float(text))
    except ValueError:
        raise InputError(f"--levels has {text!r}, but the target {name!r} holds numbers") from None
