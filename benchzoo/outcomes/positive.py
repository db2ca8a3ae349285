"""A column's class labels, and which of two names the event."""

import re
from typing import Any

import pandas as pd

from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.io.names import matching_columns

_EVENTS = {
    *("yes", "true", "positive", "pos", "+", "present", "detected", "event", "case", "patient"),
    *("dead", "death", "died", "deceased", "disease", "diseased", "sick", "ill", "infected"),
    *("abnormal", "malignant", "cancer", "tumor", "tumour", "relapse", "relapsed", "recurrence"),
    *("affected", "impaired", "exposed", "treated", "fraud", "default", "churn", "churned"),
}
_REFERENCES = {
    *("false", "negative", "neg", "-", "absent", "control", "ctrl", "placebo", "sham", "benign"),
    *("healthy", "normal", "alive", "living", "censored"),
}
_NEGATIONS = {"no", "not", "non", "none", "never", "without", "free"}
_PREFIXES = ("no", "not", "non", "un", "in", "im", "dis", "ab", "a")
_OPPOSITES = {("high", "low"), ("higher", "lower"), ("hi", "lo"), ("above", "below"), ("y", "n")}
"""Words that mean something else beside any other word, as in "high school"."""


def label_of(value: Any) -> Any:
    if not isinstance(value, float):
        return str(value)
    return int(value) if value.is_integer() else float(value)


def labels_in(column: pd.Series) -> list[Any]:
    """In sorted order."""
    labels = [label_of(value) for value in sorted(column.dropna().unique())]
    return [label == "True" for label in labels] if {*labels} <= {"False", "True"} else labels


def named_label(positive: str, labels: list[Any], name: str) -> Any:
    spelled, whole = {str(label): label for label in labels}, positive.removesuffix(".0")
    matches = matching_columns(positive, spelled) or matching_columns(whole, spelled)
    if len(matches) != 1:
        known = listed([repr(label) for label in spelled])
        raise InputError(f"--positive {positive!r} is no class of {name!r}, which has {known}")
    return spelled[matches[0]]


def told_positive(first: Any, last: Any) -> Any:
    """The label that names an event or a presence; None if the words do not tell."""
    one, other = _words(str(first)), _words(str(last))
    lead = _weight(one, other) - _weight(other, one)
    return first if lead > 0 else last if lead < 0 else None


def usual_positive(first: Any, last: Any) -> Any:
    told = told_positive(first, last)
    return last if told is None else told


def _words(label: str) -> set[str]:
    # A final sign is a word, as in "HIV+".
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).replace("\N{MINUS SIGN}", "-")
    words = re.findall(r"[^\W\d_]+|(?<!\d)[+-]$", parted.casefold())
    known = _EVENTS | _REFERENCES
    return {word.removesuffix("s") if word[:-1] in known else word for word in words}


def _weight(words: set[str], others: set[str]) -> int:
    """Above zero for an event and below for its absence, by the words that the other lacks."""
    own, theirs = words - others, others - words
    stems = {stem for stem in theirs for prefix in _PREFIXES if prefix + stem in own}
    if stems or own & _NEGATIONS:
        # "Not healthy" is the event, where "not ill" is its absence.
        return 2 if (stems | words) & _REFERENCES else -2
    if any((word, other) in _OPPOSITES for word in own for other in theirs):
        return 1
    return bool(own & _EVENTS) - bool(own & _REFERENCES)
