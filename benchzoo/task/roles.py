"""Read the user's tables, and find the columns that the options name."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from fnmatch import fnmatchcase
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.io import read_new_table, read_table
from benchzoo.io.names import find_column, matching_columns
from benchzoo.io.schema import Schema
from benchzoo.io.table import Format, Reading, Table, kind_of
from benchzoo.outcomes.kinds import read_as
from benchzoo.settings import Settings
from benchzoo.task.checks import (
    for_raw_models,
    free_texts,
    signs_of_dependence,
    sparse_columns,
    unusable_columns,
)
from benchzoo.task.counters import row_counters
from benchzoo.task.novelty import check_test_table
from benchzoo.task.privacy import discreet
from benchzoo.task.subgroups import reported_columns
from benchzoo.task.time_parts import TimeParts


@dataclass(frozen=True)
class Dataset:
    """The table (followed by the --test table) with the role of each column."""

    frame: pd.DataFrame
    """Its index is each row's position in its own table."""
    is_test: Array
    targets: list[str]
    predictors: list[str]
    """Usable columns other than the targets."""
    without_past: list[str]
    """Targets whose earlier values are no predictors."""
    keep: list[str]
    time: str | None
    panel: str | None
    group: str | None
    by: str | None
    source: str
    description: str
    notes: list[Note]
    counters: list[str]
    """Predictors that may be row numbers."""
    formats: dict[str, Format]
    """Of the usable columns and those with a role."""
    subgroups: list[str]
    companions: dict[str, dict[str, str]]
    """For each target, the columns of its event, exposure and weight, by those words."""
    dropped: list[str]
    known: list[str]
    time_parts: TimeParts | None
    """The two columns that `time` is made from, if it is."""
    texts: list[str]
    """Columns of free text, where a model reads those."""

    @property
    def outcome_columns(self) -> list[str]:
        own = (name for each in self.companions.values() for name in each.values())
        return list(dict.fromkeys([*self.targets, *own]))

    def subset(self, rows: Array) -> "Dataset":
        return replace(self, frame=self.frame.iloc[rows], is_test=self.is_test[rows])

    def matching(self, name: str, patterns: Iterable[str]) -> list[str]:
        """The columns of a feature set."""
        columns, chosen = list(self.frame), set()
        for pattern in split_names(patterns, columns):
            found = matching_columns(pattern, columns) or [
                column for column in columns if fnmatchcase(column.casefold(), pattern.casefold())
            ]
            if not found:
                raise InputError(f"--feature-set {name}: no column matches {pattern!r}")
            chosen.update(found)
        return [column for column in columns if column in chosen]


def reading_of(settings: Settings) -> Reading:
    return Reading(**{option.name: getattr(settings, option.name) for option in fields(Reading)})


def load_dataset(
    source: Any, settings: Settings, target_values: Any = None, with_text: bool = False
) -> Dataset:
    table = _read_training(source, settings, target_values)
    frame = table.frame

    def one(option: str) -> str | None:
        name = getattr(settings, option)
        return None if name is None else find_column(name, frame, f"--{option}")

    def several(option: str) -> list[str]:
        names = split_names(getattr(settings, option), list(frame))
        return list(dict.fromkeys(find_column(name, frame, f"--{option}") for name in names))

    targets, drop, keep = several("target"), several("drop"), several("keep")
    panel, group, by, known = one("panel"), one("group"), one("by"), several("known")
    times = _time_columns(frame, settings.time)
    time = times[0] if len(times) == 1 else None
    several("categorical")
    events, shared = several("event"), {"exposure": one("exposure"), "weight": one("weights")}
    companions = _companions(targets, events, shared)
    observed = [*targets, *events, *filter(None, shared.values())]
    roles = [*observed, *times, *filter(None, [panel, group, by])]
    if twice := [name for name in roles if roles.count(name) > 1]:
        raise InputError(f"the column {twice[0]!r} is given two roles; it can have only one")
    if wrong := [name for name in known if name in (*observed, *drop)]:
        raise InputError(f"--known {wrong[0]!r} is no predictor; the outcome is never known ahead")
    if outcomes := [name for name in several("subgroups") if name in (*targets, *events)]:
        raise InputError(f"--subgroups {outcomes[0]!r} is the target; name other columns")
    subgroups = reported_columns(frame, several("subgroups"), group)

    candidates = frame.drop(columns=[*observed, *drop, *filter(None, [group, by])])
    notes = unusable_columns(candidates, [*keep, *times, *filter(None, [panel])])
    usable = candidates.drop(columns=[note.column for note in notes])
    # A forecast's rows are made from the series' history, which keeps no prose.
    texts = free_texts(notes) if with_text and not settings.horizon else []
    notes = [for_raw_models(note) if note.column in texts else note for note in notes]
    notes += sparse_columns(usable)
    notes += signs_of_dependence(usable, ordered=bool(times), grouped=bool(group or panel or by))
    is_test = np.zeros(len(frame), dtype=bool)
    read = list(dict.fromkeys([*roles, *usable, *subgroups, *texts]))
    if settings.test is not None:
        test = read_like(settings.test, Schema.of(frame[read], table.formats), reading_of(settings))
        notes += [replace(n, message=f"In the test table: {n.message}") for n in test.notes]
        notes += check_test_table(
            frame, test, [n for n in usable if time or n not in times], keep, time, panel
        )
        is_test = np.r_[is_test, np.ones(len(test.frame), dtype=bool)]
        frame = pd.concat([frame, test.frame])
    parts = TimeParts.of(frame, times[0], times[1], table.formats[times[1]]) if times[1:] else None
    if parts:
        frame, time = parts.added_to(frame), parts.name
    return Dataset(
        frame,
        is_test,
        targets,
        list(usable),
        [name for name in targets if name in drop],
        keep,
        time,
        panel,
        group,
        by,
        Path(source).name if isinstance(source, str | Path) else "",
        table.description,
        [*table.notes, *notes],
        [name for name in row_counters(usable) if name not in (*keep, *times)],
        {name: table.formats[name] for name in read},
        subgroups,
        companions,
        drop,
        [name for name in known if name not in (*times, panel)],
        parts,
        texts,
    )


def _time_columns(frame: pd.DataFrame, given: str | None) -> list[str]:
    names = [find_column(name, frame, "--time") for name in split_names([given or ""], list(frame))]
    if len(names) > 2:
        raise InputError(f"--time takes one column or two, such as day,prompt; not {len(names)}")
    for name in (name for name in names if kind_of(frame[name]) == "categorical"):
        raise InputError(
            f"--time {name!r} holds neither dates nor numbers (such as "
            f"{frame[name].dropna().iloc[0]!r}); if those are dates, give --date-format"
        )
    return names


def _companions(
    targets: list[str], events: list[str], shared: dict[str, str | None]
) -> dict[str, dict[str, str]]:
    if len(events) not in (0, 1, len(targets)):
        raise InputError(
            f"--event names {len(events)} columns for {counted(len(targets), 'target')}; give one "
            "for each, in the same order"
        )
    return {
        target: {role: name for role, name in ({"event": event} | shared).items() if name}
        for target, event in zip(targets, cycle(events or [""]))
    }


def _read_training(source: Any, settings: Settings, target_values: Any) -> Table:
    needed = _every_reading([*settings.target, *filter(None, [settings.time])])
    labels = [*filter(None, [settings.group, settings.panel, settings.by])]
    labels += _every_reading(settings.categorical)
    # Read as text, a dropped column cannot hold a bad number or an ambiguous date.
    amounts = [*filter(None, [settings.exposure, settings.weights])]
    typed = [*needed, *amounts, *_every_reading([*settings.subgroups, *settings.event])]
    labels += [n for n in _every_reading(settings.drop) if not matching_columns(n, typed)]
    kinds = read_as(_every_reading(settings.target), settings.implied_task)
    kinds.update(dict.fromkeys(labels, "categorical"))
    kinds.update(dict.fromkeys(amounts, "numeric"))
    table = read_table(source, reading_of(settings), kinds, needed=needed)
    if target_values is None:
        return table
    values = _target_frame(table.frame, settings.target[0], target_values)
    target = read_table(values, reading_of(settings), kinds, needed=needed)
    frame, notes = pd.concat([table.frame, target.frame], axis=1), table.notes + target.notes
    return Table(frame, table.description, notes, table.formats | target.formats)


def read_like(source: Any, schema: Schema, reading: Reading | None = None) -> Table:
    """The columns of `schema` from another table, read as they were in the first."""
    table = read_new_table(source, schema, reading)
    return replace(table, notes=discreet(table.notes, set(table.frame) - set(schema.texts)))


def _every_reading(texts: Iterable[str]) -> list[str]:
    """Before the columns are known, "a,b" could name one column or two."""
    return [name.strip() for text in texts for name in (text, *text.split(","))]


def split_names(texts: Iterable[str], columns: list[str]) -> list[str]:
    """Names from comma-separated lists. A column's own name may hold a comma."""
    return [
        name
        for text in texts
        for name in ([text] if matching_columns(text, columns) else map(str.strip, text.split(",")))
        if name
    ]


def _target_frame(frame: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    values = np.squeeze(np.asarray(values))
    if values.shape != (len(frame),):
        raise InputError(f"X has {len(frame):,} rows, but y has the shape {values.shape}")
    if name in frame:
        raise InputError(f"X already has a column {name!r}; drop it, or name it as the target")
    return pd.DataFrame({name: values})
