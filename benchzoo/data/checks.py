"""Columns that cannot be predictors, and signs that the rows are not independent."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from benchzoo.data.table import kind_of
from benchzoo.notes import Note
from benchzoo.text import listed

_IDENTIFIER_WORDS = {"id", "index", "idx", "row", "rownames", "rowid", "key", "uuid", "serial"}
_SUBJECT_WORDS = {"subject", "subj", "participant", "patient", "person", "respondent", "pid", "sid"}
_MEASURE_WORDS = {
    *("year", "quarter", "month", "week", "day", "hour", "minute", "second", "time", "age"),
    *("dose", "temp", "temperature", "depth", "height", "length", "distance", "size", "weight"),
    *("rank", "score", "level", "speed", "pressure", "concentration", "load", "cycle", "step"),
}


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _is_named_as_code(name: str) -> bool:
    words = _words(name)
    if not words:
        return False
    # "body_mass_index" and "patient_age" are measurements; "patient_no" is a code.
    fillers = {"no", "nr", "num", "number", "code"}
    return words[-1] in ("id", "uuid") or set(words) <= _IDENTIFIER_WORDS | _SUBJECT_WORDS | fillers


def _identifier_reason(column: pd.Series, is_only_predictor: bool) -> tuple[str, str] | None:
    known, name = column.dropna(), str(column.name)
    distinct = known.nunique()
    if len(known) < 10 or distinct < 0.9 * len(known):
        return None
    if kind_of(column) == "categorical":
        if known.head(200).str.count(" ").mean() >= 3:
            return "free_text", "is free text"
        return "identifier", "has a different text in nearly every row"
    if kind_of(column) != "numeric" or np.any(known % 1):
        return None
    if _is_named_as_code(name):
        return "identifier", "is a code that differs in nearly every row"
    is_measure = any(word.removesuffix("s") in _MEASURE_WORDS for word in _words(name))
    # In file order, a row number may have gaps where rows were deleted.
    slack = 1.25 if known.is_monotonic_increasing else 1
    counts_rows = distinct == len(column) >= (known.max() - known.min() + 1) / slack
    if counts_rows and not is_measure and not is_only_predictor:
        return "identifier", "numbers the rows"
    return None


def unusable_columns(predictors: pd.DataFrame, keep: Collection[str]) -> list[Note]:
    """A note for each column to drop."""
    notes = []
    for name, column in predictors.items():
        values = column.to_numpy()
        if column.isna().all():
            notes.append(Note("empty", name, f"{name!r} is empty and was dropped."))
        elif (values == values[0]).all():
            notes.append(Note("constant", name, f"{name!r} is constant and was dropped."))
        elif name not in keep and (reason := _identifier_reason(column, predictors.shape[1] == 1)):
            message = f"{name!r} {reason[1]} and was dropped; --keep uses it anyway."
            notes.append(Note(reason[0], name, message))
    return notes


def sparse_columns(predictors: pd.DataFrame) -> list[Note]:
    shares = predictors.isna().mean()
    return [
        Note("mostly_empty", name, f"{name!r} is {share:.0%} empty; it is used, with gaps filled.")
        for name, share in shares[shares > 0.5].items()
    ]


def signs_of_dependence(predictors: pd.DataFrame, ordered: bool, grouped: bool) -> list[Note]:
    """Columns that suggest --time or --group, where neither was given."""
    notes = []
    for name, column in predictors.items():
        if kind_of(column) == "date":
            if not ordered:
                message = (
                    f"{name!r} holds dates. If the aim is to predict later rows from earlier "
                    "ones, random folds flatter every model: use --time."
                )
                notes.append(Note("suggest_time", name, message))
        elif not grouped and _is_named_as_code(name) and 3 <= column.nunique() < column.count():
            remedy = "--panel or --by" if ordered else "--group"
            message = (
                f"{name!r} looks like a subject code with several rows each. If those rows "
                f"belong together, scores will not hold for new subjects: use {remedy}."
            )
            notes.append(Note("suggest_group", name, message))
    return notes


def rare_classes(name: str, classes: list, codes: np.ndarray, folds: int) -> list[Note]:
    counts = np.bincount(codes, minlength=len(classes))
    rare = [f"{str(c)!r} ({n})" for c, n in zip(classes, counts, strict=True) if 0 < n < folds]
    if not rare:
        return []
    message = f"Few rows have the class {listed(rare)}, so scores say little about it."
    return [Note("rare_class", name, message)]
