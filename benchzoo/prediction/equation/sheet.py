"""The rows of equation.csv, and those that turn a table's cells into a model's columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.text import listed
from benchzoo.io.schema import EPOCH
from benchzoo.preprocess.encoders import WEEKDAYS, Calendar, Dummies
from benchzoo.preprocess.preparation import Preparation
from benchzoo.task.task import Task

SPREADSHEET_EPOCH = int((EPOCH - np.datetime64("1899-12-30")) / np.timedelta64(1, "D"))
Sum = dict[str, float]
"""Weights of rows, by their names."""


def literal(value: float) -> str:
    """Exact, and never beginning with a sign."""
    text = repr(float(value)).removesuffix(".0").upper()
    return f"({text})" if text.startswith("-") else text


def quoted(text: object) -> str:
    return '"{}"'.format(str(text).replace('"', '""'))


def cell(column: str) -> str:
    """As Excel refers to the current row of a table."""
    return "[@[{}]]".format(re.sub(r"([\[\]#'])", r"'\1", column))


def held(formula: str, low: float, high: float) -> str:
    """Within those of these limits that are finite."""
    formula = f"MAX({literal(low)},{formula})" if np.isfinite(low) else formula
    return f"MIN({literal(high)},{formula})" if np.isfinite(high) else formula


def written(weights: Sum) -> str:
    parts = [name if w == 1 else f"{literal(w)}*{name}" for name, w in weights.items() if w]
    return f"({'+'.join(parts)})" if len(parts) > 1 else "".join(parts) or "0"


@dataclass(frozen=True)
class Source:
    """One prepared column, before it is centred and scaled."""

    label: str
    value: Sum
    """Its gaps count as their fill, or as 0 where it has none."""
    is_blank: str
    """A formula that is 1 where the model takes it as a gap."""


@dataclass
class Sheet:
    """Rows are worked out from the top. Each has a name, by which later formulas refer to it."""

    rows: dict[str, dict[str, Any]] = field(default_factory=dict)
    levels: list[list[str]] = field(default_factory=list)
    """For each category, its rows: exactly one of them is 1. The reference level is first."""

    def add(self, stem: str, term: str, formula: str, **details: Any) -> str:
        name = f"{stem}_{len(self.rows) + 1}"
        self.rows[name] = {"term": term, "formula": formula, **details}
        return name

    def sources(self, task: Task, preparation: Preparation, variables: Array) -> dict[int, Source]:
        """Adds the rows of these variables. Returns a Source for each of their prepared columns."""
        names, found = list(task.features), dict[int, Source]()
        for variable in variables:
            columns = np.flatnonzero(preparation.variables == variable)
            fills = {preparation.terms[j]: preparation.fill[j] for j in columns}
            encoder, name = preparation.encoders.get(variable), names[variable]
            about = {"variable": name, "note": _how_read(task, name)}
            if isinstance(encoder, Dummies):
                own = self._category(encoder, fills, about)
            elif isinstance(encoder, Calendar):
                own = (
                    self._number(term, _of_date(encoder, term, name), fill, about)
                    for term, fill in fills.items()
                )
            else:
                form = task.formats.get(task.sources[name])
                about["unit"] = (form and (form.unit or form.heading_unit)) or ""
                others = [names[j] for j in preparation.past.stand_ins.get(variable, [])]
                own = iter([self._number("", cell(name), fills[""], about, others)])
            found |= zip(columns.tolist(), own, strict=True)
        return found

    def _number(
        self,
        term: str,
        formula: str,
        fill: float,
        about: dict[str, Any],
        stand_ins: Sequence[str] = (),
    ) -> Source:
        is_blank, label = (
            f'{cell(about["variable"])}=""',
            ": ".join(filter(None, [about["variable"], term])),
        )
        instead = literal(np.nan_to_num(fill))
        for other in reversed(stand_ins):
            instead = f'IF({cell(other)}="",{instead},{cell(other)})'
        if stand_ins:
            note = f"A blank takes the first known of {listed(stand_ins)}, and only then the fill."
            about = about | {"note": f"{about['note']} {note}".strip()}
        filled = f"IF({is_blank},{instead},{formula})"
        name = self.add("input", label, filled, fill=fill, **about)
        return Source(label, {name: 1}, f"IF({is_blank},1,0)" if np.isnan(fill) else "0")

    def _category(
        self, encoder: Dummies, fills: dict[str, float], about: dict[str, Any]
    ) -> Iterator[Source]:
        variable, names = about["variable"], dict[str, str]()
        for slot in np.flatnonzero(encoder.seen):
            level = encoder.names[slot]
            test = f"EXACT({cell(variable)},{quoted(level if slot < encoder.n_levels else '')})"
            details = about | (
                {} if names else {"note": f"The reference level. {about['note']}".strip()}
            )
            names[level] = self.add(
                "input", f"{variable} = {level}", f"IF({test},1,0)", level=level, **details
            )
        rest = f"1-{written(dict.fromkeys(names.values(), 1))}"
        note = "Any other value, and a blank unless that has a row."
        other = self.add("input", f"{variable} = (other)", rest, variable=variable, note=note)
        self.levels.append([*names.values(), other])
        for level, fill in fills.items():
            value = {names[level]: 1, other: np.nan_to_num(fill)}
            yield Source(f"{variable} = {level}", value, other if np.isnan(fill) else "0")


def _of_date(calendar: Calendar, term: str, name: str) -> str:
    days, (cycle, _, wave) = f"({cell(name)}-{SPREADSHEET_EPOCH})", term.partition(" ")
    if term in WEEKDAYS:
        return f"IF(MOD(INT({days}),7)={WEEKDAYS.index(term)},1,0)"
    if cycle in calendar.periods:
        period = literal(calendar.periods[cycle])
        return f"{wave[:3].upper()}(2*PI()*MOD({days},{period})/{period})"
    return f"{days}-{literal(calendar.origin)}"


def _how_read(task: Task, name: str) -> str:
    """What must be done to a cell that is not written as the formulas expect it."""
    lags = {lag: steps for lag, _, steps in task.history.lags} if task.history else {}
    notes = [f"The value of {task.sources[name]} at lag {lags[name]}."] if name in lags else []
    if name in (task.history.made_names if task.history else ()) and lags.get(name, 0) <= 0:
        notes = ["benchzoo makes this column, as docs/forecasts.md says."]
    if form := task.formats.get(task.sources[name]):
        stands = [f"{word} is {value:g}" for word, value in form.words.items()]
        stands += [f"{word} is {level}" for word, level in form.spellings.items()]
        stands += [f"{code} is a blank" for code in form.missing]
        notes += [f"In the table, {listed(stands, 20)}."] * bool(stands)
    return " ".join(notes)
