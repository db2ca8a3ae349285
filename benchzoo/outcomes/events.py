"""The --event column: which of its values marks an event."""

import re
from typing import Any

import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.outcomes.positive import label_of, labels_in, named_label, told_positive

_MAY_MARK_CENSORING = re.compile(r"cens|cnsr|alive|living|surviv(ed|or)|event.?free", re.IGNORECASE)
_CODINGS = {(0, 1), (1, 2), (False, True)}
_TRUTHS = {"no", "yes", "n", "y", "false", "true", "f", "t"}


def _competing(name: Any, labels: list[Any]) -> InputError:
    shown = listed([repr(str(label)) for label in labels], 5)
    return InputError(
        f"--event {name!r} has {len(labels):,} values ({shown}), "
        "which means competing risks. Treating the other causes as censored would overstate the "
        "risk, and benchzoo has no model of competing risks; to predict the first event of any "
        "cause, merge the causes into one value"
    )


def statuses_of(column: pd.Series, positive: str | None) -> tuple[Any, Any]:
    """The value of a censored time, or None if there is none, and that of an event."""
    name, labels = str(column.name), labels_in(column)
    if len(labels) > 2:
        raise _competing(name, labels)
    if not labels:
        raise InputError(f"--event {name!r} is empty")
    event = _usual_event(name, labels) if positive is None else named_label(positive, labels, name)
    return next((label for label in labels if label != event), None), event


def _usual_event(name: str, labels: list[Any]) -> Any:
    """A wrong guess would turn every curve over, so there is none."""
    is_flag = all(not isinstance(v, str) or v.casefold() in _TRUTHS for v in labels)
    if len(labels) == 1:
        (only,) = labels
        told = told_positive(only, "") if isinstance(only, str) else only if only == 1 else None
        if only == 0 or told == "":
            raise InputError(
                f"--event {name!r} is {str(only)!r} in every row, so there are no events"
            )
    elif isinstance(labels[0], str):
        told = told_positive(*labels)
    else:
        told = labels[1] if tuple(labels) in _CODINGS else None
    if told is None or (is_flag and _MAY_MARK_CENSORING.search(name)):
        known = listed([repr(str(label)) for label in labels])
        doubt = ", and its name suggests that it marks censoring" * (told is not None)
        raise InputError(
            f"--event {name!r} has {known}{doubt}; say with --positive which value is the event"
        )
    return told


def events_in(column: pd.Series, statuses: tuple[Any, Any]) -> Array:
    """A mask. Where training had no censored time, any one other value stands for that."""
    censored, event = map(str, statuses)
    spelled = {value: str(label_of(value)) for value in column.unique()}
    others = {*spelled.values()} - {event}
    if len(others) > 1 or (others - {censored} and statuses[0] is not None):
        unknown = min(others - {censored})
        raise InputError(
            f"the new rows have the value {unknown!r} of {column.name!r}, where the training table "
            f"had {event!r} for an event{f' and {censored!r} for none' * (statuses[0] is not None)}"
        )
    return (column.map(spelled) == event).to_numpy(bool)
