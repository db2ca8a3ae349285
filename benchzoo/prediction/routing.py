"""A study's predictions: each row of a new table goes to the model of its unit."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.text import counted, listed
from benchzoo.errors import InputError
from benchzoo.io.names import find_column
from benchzoo.io.schema import Schema
from benchzoo.io.table import Table
from benchzoo.prediction.reading import Request, read_new
from benchzoo.prediction.refitting import FinalModel
from benchzoo.prediction.table import prediction_table

MOST_NAMED = 5


def routed_table(
    finals: Mapping[str, FinalModel | str], request: Request, level: float | None, explain: bool
) -> pd.DataFrame:
    """`finals` holds each unit's model, or why it has none. At least one has a model."""
    made = {unit: final for unit, final in finals.items() if isinstance(final, FinalModel)}
    record = next(iter(made.values())).record
    by = find_column(record.settings.by or "", record.task.columns, "--by")
    schemas = [final.record.task.raw_schema for final in made.values()]
    table = read_new(record, request, _union(schemas, by, list(finals)))
    units = table.frame[by].fillna("") if by in table.frame else pd.Series()
    members = units.groupby(units, sort=False).indices or dict.fromkeys(made, np.empty(0, int))
    is_stacked = bool(record.task.history and record.task.history.horizon)
    parts, reasons, notes = [], {}, [note.message for note in table.notes]
    for unit, rows in members.items():
        final = finals.get(unit, f"the study has no {by!r} {unit!r}" if unit else f"no {by!r}")
        try:
            if isinstance(final, str):
                raise InputError(final)
            own = replace(request, table=_subset(table, rows) if len(rows) else None)
            part = prediction_table(final, own, level, explain).assign(model=final.entry.name)
            notes += [f"{by} {unit}: {note}" for note in part.attrs["notes"]]
        except InputError as error:
            reasons[unit] = str(error)
            part = pd.DataFrame({"warning": f"not predicted: {error}"}, range(max(1, len(rows))))
        parts.append(_labelled(part if is_stacked else part.set_axis(rows), by, unit))
    if len(reasons) == len(members):
        raise InputError(next(iter(reasons.values())))
    result = _joined(parts, has_blanks=bool(reasons))
    if reasons:
        named = listed([repr(unit) for unit in reasons][:MOST_NAMED])
        notes.append(
            f"No prediction for {counted(len(reasons), 'unit')} of {by!r}, such as {named}: the "
            "column 'warning' says why."
        )
    result = (result if is_stacked else result.sort_index()).reset_index(drop=True)
    result.attrs["notes"] = notes
    return result


def _union(schemas: list[Schema], by: str, units: list[str]) -> Schema:
    """To read the table once. Each unit then asks for its own columns."""
    kinds = {name: kind for schema in schemas for name, kind in schema.kinds.items()}
    formats = {name: form for schema in schemas for name, form in schema.formats.items()}
    levels, ranges = dict[str, list[str]](), dict[str, tuple[float, float]]()
    for schema in schemas:
        for name, own in schema.levels.items():
            levels[name] = [*dict.fromkeys([*levels.get(name, []), *own])]
        for name, ends in schema.ranges.items():
            low, high = ranges.get(name, ends)
            ranges[name] = np.fmin(low, ends[0]), np.fmax(high, ends[1])
    union = Schema(kinds | {by: "categorical"}, levels | {by: units}, formats, ranges, tuple(kinds))
    return union.forgetting([name for schema in schemas for name in schema.texts])


def _subset(table: Table, rows: Array) -> Table:
    unread = {name: mask[rows] for name, mask in table.unread.items()}
    frame = table.frame.iloc[rows].reset_index(drop=True)
    return replace(table, frame=frame, notes=[], unread=unread)


def _labelled(part: pd.DataFrame, by: str, unit: str) -> pd.DataFrame:
    is_taken = by in ("prediction", "low", "high", "warning", "time", "step", "model", "base")
    part.attrs.clear()
    return part.assign(**{by + "_" * is_taken: unit})


def _joined(parts: list[pd.DataFrame], has_blanks: bool) -> pd.DataFrame:
    if has_blanks:  # Whole numbers and truth values stay what they are beside a blank.
        parts = [p.astype({n: object for n in p if p[n].dtype.kind in "ib"}) for p in parts]
    result = pd.concat(sorted(parts, key=lambda part: "prediction" not in part), sort=False)
    return result.fillna({"warning": ""})
