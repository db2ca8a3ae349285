"""Columns that cannot be predictors, and signs that the rows are not independent."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.io.names import name_words
from benchzoo.io.table import kind_of
from benchzoo.task.counters import counts_up

_IDENTIFIER_WORDS = {"id", "index", "idx", "row", "rownames", "rowid", "key", "uuid", "serial"}
_SUBJECT_WORDS = {"subject", "subj", "participant", "patient", "person", "respondent", "pid", "sid"}
_UNITS = "|".join(
    [*sorted(_SUBJECT_WORDS), "pat|case|obs|observation|record|rec|row|sample|study|doc|seq|entry"]
)
_BEINGS = "student|pupil|child|woman|man|customer|user|employee|household|individual|animal"
_CODE_NAME = re.compile(
    rf"({_UNITS}|serial)(id|no|nr|num|number|code)|({_BEINGS})id|id({_UNITS}|no|nr|num)|seqn|g?uid"
)
_COUNTER_NAME = re.compile(rf"({_UNITS}|{_BEINGS})(no|nr|num|number)?|unnamed|.*(id|nr)")
_ALSO_MEASURES = {"index", "no", "nr", "num", "number"}
"""Alone, these may name a price index or a count."""
_EMAIL = re.compile(r"[^@\s]{1,64}@[^@\s]{1,255}\.\w+")


def _is_named_as_code(name: str) -> bool:
    words = name_words(name)
    if not words:
        return False
    # "body_mass_index" and "patient_age" are measurements; "patient_no" is a code.
    fillers = {"no", "nr", "num", "number", "code"}
    return words[-1] in ("id", "uuid") or set(words) <= _IDENTIFIER_WORDS | _SUBJECT_WORDS | fillers


def _may_name_subjects(name: str) -> bool:
    return _is_named_as_code(name) and "".join(name_words(name)) not in _ALSO_MEASURES


def _text_reason(column: pd.Series) -> tuple[str, str] | None:
    counts = column.value_counts()
    rows, singles, texts = counts.sum(), (counts == 1).sum(), counts.index[-200:]
    is_distinct = len(counts) >= 0.9 * rows
    # Among answers in a person's own words, a few such as "none" are common.
    is_varied = singles >= max(10, 0.75 * len(counts), 0.25 * rows)
    if (is_distinct or is_varied) and np.mean([text.count(" ") for text in texts]) >= 3:
        return "free_text", "is free text"
    if is_distinct and rows >= 10:
        return "identifier", "has a different text in nearly every row"
    if np.mean([bool(_EMAIL.fullmatch(text)) for text in texts]) > 0.5:
        return "identifier", "holds email addresses"
    return None


def _number_reason(name: str, values: Array) -> tuple[str, str] | None:
    joined = "".join(name_words(name))
    is_code = _is_named_as_code(name) or _CODE_NAME.fullmatch(joined)
    if not is_code and not _COUNTER_NAME.fullmatch(joined):
        return None
    known = values[~np.isnan(values)]
    if not is_code or joined in _ALSO_MEASURES:
        return ("identifier", "numbers the rows") if counts_up(np.sort(known)) else None
    if len(known) < 10 or np.any(known % 1) or len(np.unique(known)) < 0.9 * len(known):
        return None
    return "identifier", "is a code that differs in nearly every row"


def _identifier_reason(column: pd.Series) -> tuple[str, str] | None:
    if (kind := kind_of(column)) == "numeric":
        return _number_reason(str(column.name), column.to_numpy())
    return _text_reason(column) if kind == "categorical" else None


def unusable_columns(predictors: pd.DataFrame, keep: Collection[str]) -> list[Note]:
    """A note for each column to drop."""
    notes = []
    for name, column in predictors.items():
        values = column.to_numpy()
        if pd.isna(values).all():
            notes.append(Note("empty", name, f"{name!r} is empty and was dropped."))
        elif (values == values[0]).all():
            notes.append(Note("constant", name, f"{name!r} is constant and was dropped."))
        elif name not in keep and (reason := _identifier_reason(column)):
            message = f"{name!r} {reason[1]} and was dropped; --keep uses it anyway."
            notes.append(Note(reason[0], name, message))
    return notes


def free_texts(notes: Iterable[Note]) -> list[str]:
    return [str(note.column) for note in notes if note.code == "free_text"]


def for_raw_models(note: Note) -> Note:
    message = "is free text, which only models with raw inputs get; --drop keeps it from them."
    return Note(note.code, note.column, f"{note.column!r} {message}")


def sparse_columns(predictors: pd.DataFrame) -> list[Note]:
    shares = predictors.isna().mean()
    return [
        Note("mostly_empty", name, f"{name!r} is {share:.0%} empty; it is used, with gaps filled.")
        for name, share in shares[shares > 0.5].items()
    ]


def kept_counters(names: Iterable[str]) -> list[Note]:
    advice = "counts the rows and is used as a predictor; if it is only a row number, use --drop."
    return [Note("counter", name, f"{name!r} {advice}") for name in names]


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
        elif not grouped and _may_name_subjects(name) and 3 <= column.nunique() < column.count():
            remedy = "--panel or --by" if ordered else "--group"
            message = (
                f"{name!r} looks like a subject code with several rows each. If those rows "
                f"belong together, scores will not hold for new subjects: use {remedy}."
            )
            notes.append(Note("suggest_group", name, message))
    return notes
