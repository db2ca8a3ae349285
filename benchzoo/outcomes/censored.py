"""Whether a table holds censored times, though the user did not say so with --event."""

import shlex
from collections.abc import Collection

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import listed
from benchzoo.io.names import name_words
from benchzoo.io.table import kind_of
from benchzoo.outcomes.positive import labels_in, told_positive

_UNITS = {"d", "day", "days", "week", "weeks", "wk", "wks", "month", "months", "mo", "mos", "mon"}
_UNITS |= {"year", "years", "yr", "yrs", "hours", "in", "of", "to", "last", "total", "overall"}
_SPANS = {"time", "times", "t", "duration", "tenure", "stop", "exit", "spell"}
_FOLLOW_UP = {"follow", "followup", "up", "fu", "fup", "fol", "lenfol", "folltime", "tte", "aval"}
_FOLLOW_UP |= {"survival", "surv", "os", "pfs", "dfs", "rfs", "efs", "dss", "dmfs", "lifetime"}
_EVENTS = {"status", "stat", "fstat", "fustat", "event", "events", "delta", "failure", "fail"}
_EVENTS |= {"death", "dead", "died", "die", "deceased", "mortality", "mort", "vital", "alive"}
_EVENTS |= {"cens", "censor", "censored", "censoring", "cnsr", "relapse", "recur", "recurrence"}
_EVENTS |= {"progression", "arrest", "churn", "churned", "failed", "attrition"}
SHARED_TIMES = 0.25
FEWEST_TIMES = 15
"""A span of fewer distinct values, such as the term of a loan, was set and not observed."""


def _time_evidence(name: str) -> int:
    """2 where the name says follow-up, 1 where it only says time, and otherwise 0."""
    words = name_words(name)
    if any(w in _FOLLOW_UP for w in words) and set(words) <= _FOLLOW_UP | _SPANS | _UNITS | _EVENTS:
        return 2
    # As in futime, rfstime and dtime, but not overtime.
    stems = {w.removesuffix("time") for w in words if w.endswith("time")}
    if stems & (_FOLLOW_UP | _EVENTS | {"d", "r", "s", "e", "f", "obs"}):
        return 2
    rest = set(words) - _SPANS - _UNITS
    if not rest <= _EVENTS or not set(words) - _EVENTS - {"in", "of", "to", "last", "total", "d"}:
        return 0
    return 2 if rest else 1


def _event_evidence(column: pd.Series) -> int:
    labels, words = labels_in(column), set(name_words(str(column.name)))
    is_told = {str(label).casefold() for label in labels} & {"dead", "died", "deceased", "censored"}
    return 2 if words & _EVENTS or is_told else int(bool(words & _FOLLOW_UP))


def _evidence(time: pd.Series, event: pd.Series) -> int:
    """Censored rows have had time to be followed, so their times are not the shorter ones."""
    named_time, named_event = _time_evidence(str(time.name)), _event_evidence(event)
    known = time.notna() & event.notna()
    time, event = time[known], event[known]
    if not named_time or event.nunique() != 2 or time.nunique() < 3 or time.min() < 0:
        return 0
    ends = (time == time.max()).groupby(event).mean()
    if ends.max() > 0.9 and ends.min() < 0.2:  # All but the events were followed to the end.
        return 5
    if named_time == 2 and named_event:
        return 2 + named_event
    labels = labels_in(event)
    told = told_positive(*labels) if isinstance(labels[0], str) else labels[1]
    is_event = event.map(dict(zip(sorted(event.unique()), labels, strict=True))) == told
    ranks = time.rank(pct=True)
    gap = (ranks[is_event].mean() - 0.5) / np.sqrt(max(1e-9, 1 - is_event.mean()) / 12)
    lateness = gap * np.sqrt(is_event.sum())
    if named_time == 2:
        return 2 * (abs(lateness) > 4)
    return int(named_event == 2 and time.nunique() >= FEWEST_TIMES and not lateness > 3)


def other_endpoints(predictors: pd.DataFrame, times: Array, keep: Collection[str]) -> list[Note]:
    """The time of another event equals this one in the rows that had neither."""
    notes, is_unusual = [], times != pd.Series(times).mode()[0]
    events = [
        n for n, own in predictors.items() if _EVENTS & {*name_words(n)} and own.nunique() == 2
    ]
    for name, column in predictors.select_dtypes(float).items():
        shared = np.mean((column == times)[is_unusual]) * (len(np.unique(times)) > FEWEST_TIMES)
        if name not in keep and (shared > SHARED_TIMES or _time_evidence(name) == 2):
            also = f", and {listed([repr(n) for n in events])} like its event" * bool(events)
            message = (
                f"{name!r} looks like the time of another endpoint{also}. If it is known only "
                "after follow-up begins, every score here is too good: use --drop."
            )
            notes.append(Note("leak", name, message))
    return notes


def censoring_notes(
    frame: pd.DataFrame, target: str, dropped: Collection[str], keep: Collection[str]
) -> list[Note]:
    """A two-valued target beside a follow-up time, or the reverse. Dropped columns are text."""
    own, pairs = frame[target], {}
    is_event = own.nunique() == 2
    if not is_event and not (kind_of(own) == "numeric" and _time_evidence(target)):
        return []
    for name, column in frame.items():
        if name == target or name in keep:
            continue
        if is_event and _time_evidence(name) and kind_of(column) != "date":
            pairs[name, target] = _evidence(pd.to_numeric(column, errors="coerce"), own)
        elif not is_event and column.nunique() == 2 and _event_evidence(column):
            pairs[target, name] = _evidence(own, column)
    if not any(pairs.values()):
        return []
    time, event = max(pairs, key=pairs.__getitem__)
    other, harm = event, "Regression takes a censored time for the time of an event"
    if is_event:
        other, harm = time, "Classes take a row that left early for one without the event"
        harm += ", and the time gives the answer away" * (time not in dropped)
    message = (
        f"{time!r} looks like a follow-up time, and {event!r} like whether it ended in an event. "
        f"{harm}. Compare survival models instead, with "
        f"{shlex.join(['--target', time, '--event', event])}."
    )
    if other in dropped:
        return [Note("maybe_censored", None, message)]
    return [
        Note("censored", other, f"{message} If that is wrong, pass --keep {shlex.quote(other)}.")
    ]
