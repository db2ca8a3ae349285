"""A new table, read and checked against the one that a run was made on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.io.names import find_column
from benchzoo.io.schema import Schema
from benchzoo.io.table import Reading, Table
from benchzoo.prediction.pipeline import training_profile
from benchzoo.record import Record
from benchzoo.settings import with_own_names
from benchzoo.task.novelty import Novelty
from benchzoo.task.roles import read_like, split_names


@dataclass(frozen=True)
class Request:
    """What the user gives of a new table."""

    data: Any
    keep: Sequence[str]
    reading: dict[str, Any]
    unit: str
    """The value of --by that a study's comparison is about, or empty."""
    table: Table | None = None
    """`data`, if it has been read already."""


@dataclass(frozen=True)
class NewTable:
    whole: Table
    frame: pd.DataFrame
    """The rows of the unit. Its index is their position in the whole."""
    novelty: Novelty
    by: str

    @property
    def notes(self) -> list[str]:
        return [n.message for n in self.whole.notes] + [text for _, text in self.novelty.notes()]


def read_new(record: Record, request: Request, schema: Schema) -> Table:
    settings = record.settings
    if request.table is not None:
        frame = request.table.frame
        if lacking := [
            repr(n) for n in schema.kinds if n not in frame and n not in schema.optional
        ]:
            raise InputError(f"the new table lacks the column {listed(lacking)}")
        unread = {name: own for name, own in request.table.unread.items() if name in schema.kinds}
        frame = frame[[name for name in schema.kinds if name in frame]]
        return replace(request.table, frame=frame, unread=unread)
    if request.data is None:
        if not (record.task.history and record.task.history.horizon):
            raise InputError("name the table to predict; only a run with --horizon needs none")
        return Table(pd.DataFrame(), "")
    reading = {name: value for name, value in request.reading.items() if value not in (None, "")}
    if not record.task.formats:  # Format 1 did not store how each column was written.
        reading = {"decimal": settings.decimal, "date_format": settings.date_format} | reading
    return read_like(request.data, schema, Reading(**with_own_names(reading)))


def new_table(record: Record, request: Request, schema: Schema) -> NewTable:
    task, settings, unit = record.task, record.settings, request.unit
    by = find_column(settings.by or "", task.columns, "--by") if unit else ""
    if unit:
        schema.kinds[by], schema.levels[by] = "categorical", [unit]
        schema = replace(schema, optional=(*schema.optional, by))
    table = read_new(record, request, schema)
    own = (table.frame.pop(by) == unit).to_numpy() if by in table.frame else slice(None)
    if not len(new := table.frame[own]) and len(table.frame):
        raise InputError(f"the new table has no row whose {by!r} is {unit!r}")
    if task.history and task.history.horizon:  # Its forecasts are checked, and not its rows.
        return NewTable(table, new, Novelty([]), by)
    names = [*dict.fromkeys([*new, *task.columns])]
    profile = training_profile(task.plain_features[~task.is_test], task.outcome.name, task.history)
    unread = {name: rows[own] for name, rows in table.unread.items()}
    novelty = profile.compare(new[[name for name in new if name in task.raw_schema.kinds]], unread)
    kept = [find_column(name, names, "--keep") for name in split_names(request.keep, names)]
    novelty.require_familiar(kept, "the new table")
    return NewTable(table, new, novelty, by)
