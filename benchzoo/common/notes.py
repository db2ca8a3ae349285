"""Things that a user should know about their data or their run."""

from collections.abc import Iterable
from dataclasses import dataclass

from benchzoo.common.text import counted, listed

# Reasons why good scores may be false or mislead, as a headline words them.
DOUBTS = {
    "censored": "the outcome looks like a censored time, for which these numbers would mislead",
    "leak": "a predictor may give the answer away",
    "test_overlap": "the test table overlaps the training table",
    "miscalibrated": "its predictions for the held-out rows are poorly calibrated",
}
# These can invalidate the results, so they come first wherever notes are shown.
URGENT = (*DOUBTS, "no_model", "most_failed", "interrupted", "single_rows", "labels_replaced")


@dataclass(frozen=True)
class Note:
    code: str
    column: str | None
    message: str

    @property
    def urgent(self) -> bool:
        return self.code in URGENT


def caveat(notes: Iterable[Note]) -> str:
    """What must follow a claim that a model beats the baseline: ", but …", or nothing."""
    codes = {note.code for note in notes}
    doubts = [text for code, text in DOUBTS.items() if code in codes]
    return f", but {' and '.join(doubts)}" if doubts else ""


def folded(notes: Iterable[Note]) -> dict[Note, list[Note]]:
    """Three or more of one code become one, which has the rest behind it. Warnings stay apart."""
    alike: dict[object, list[Note]] = {}
    for note in notes:
        alike.setdefault(note if note.urgent else note.code, []).append(note)
    found: dict[Note, list[Note]] = {}
    for first, *rest in alike.values():
        if len(rest) < 2:
            found |= {note: [] for note in (first, *rest)}
            continue
        columns = list(
            dict.fromkeys(n.column for n in rest if n.column not in (None, first.column))
        )
        about = f", on {listed([repr(name) for name in columns], 5)}" * bool(columns)
        more = f"There are {counted(len(rest), 'more note')} like this{about}."
        found[Note(first.code, first.column, f"{first.message} {more}")] = rest
    return found
