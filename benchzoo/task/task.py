"""One prediction problem: predictors, an outcome, and how the rows hang together."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.io.schema import Schema
from benchzoo.io.table import Format
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.task.history import History
from benchzoo.task.timeline import Timeline


@dataclass(frozen=True)
class Task:
    features: pd.DataFrame
    """Typed predictors, with their lags. With a timeline, rows are in time order."""
    outcome: Outcome
    target: Target
    rows: Array
    """Each row's position in its table, from 0."""
    is_test: Array
    """Rows of the --test table."""
    columns: dict[str, str]
    """The table's columns: a predictor's kind, a role beside the target, or "dropped"."""
    source: str
    """The data file's name, or "" for a table in memory."""
    reading: str
    """One line on how it was read."""
    groups: Array | None = None
    """Codes of rows that must stay together: a group, or copies of one row."""
    timeline: Timeline | None = None
    history: History | None = None
    notes: list[Note] = field(default_factory=list)
    formats: dict[str, Format] = field(default_factory=dict)
    """How the table wrote the columns that are used, the target among them."""
    subgroups: pd.DataFrame | None = None
    """The columns by whose levels performance is reported."""
    group: str | None = None
    """The --group column. Where it is among the subgroups, its levels are centres."""
    texts: tuple[str, ...] = ()
    """The last of the `features`, which hold free text. Only a run with a raw model has any."""

    @property
    def schema(self) -> Schema:
        return replace(Schema.of(self.features), texts=self.texts)

    @property
    def plain_features(self) -> pd.DataFrame:
        """Those that every model gets, and that outputs may quote."""
        return self.features.drop(columns=list(self.texts)) if self.texts else self.features

    def without_texts(self) -> "Task":
        """As a model that reads no free text meets it. A table of nothing else stays as it is."""
        if len(self.texts) in (0, self.features.shape[1]):
            return self
        formats = {name: form for name, form in self.formats.items() if name not in self.texts}
        if history := self.history:
            history = replace(
                history, tail=history.tail.drop(columns=list(self.texts), errors="ignore")
            )
        return replace(
            self, features=self.plain_features, texts=(), formats=formats, history=history
        )

    @property
    def n_rows(self) -> int:
        return int(np.sum(~self.is_test))

    @property
    def table_rows(self) -> int:
        """`n_rows`, unless each row of the table is in several of the Task's."""
        return len(self.history.tail) if self.history and self.history.horizon else self.n_rows

    @property
    def row_noun(self) -> str:
        return "forecast" if self.history and self.history.horizon else "row"

    def take(self, rows: Array) -> "Task":
        return replace(
            self,
            features=self.features.iloc[rows].reset_index(drop=True),
            target=self.target.take(rows),
            rows=self.rows[rows],
            is_test=self.is_test[rows],
            groups=None if self.groups is None else self.groups[rows],
            timeline=self.timeline and self.timeline.take(rows),
            subgroups=None
            if self.subgroups is None
            else self.subgroups.iloc[rows].reset_index(drop=True),
        )

    def assessed(self, rows: Array, training: Array) -> Target:
        """As those rows are scored after a fit to the training rows.

        Another table may have been followed for another time, so it has its own censoring.
        """
        return self.target.censored_as(rows if self.is_test[rows].any() else training).take(rows)

    @property
    def raw_schema(self) -> Schema:
        """The columns that new data must have, and how to read them."""
        exposure = self.outcome.companions.get("exposure")
        return self._with_columns(
            self._predictor_schema.forgetting(self.texts), [exposure] if exposure else []
        )

    @property
    def fitting_schema(self) -> Schema:
        """With the further columns that a fit needs, which rows to be predicted may lack."""
        schema = self.raw_schema
        names = [name for name in self.outcome.companions.values() if name not in schema.kinds]
        return replace(self._with_columns(schema, names), optional=(*schema.optional, *names))

    def _with_columns(self, schema: Schema, names: list[str]) -> Schema:
        for name in names:
            schema.formats[name] = form = self.formats[name]
            schema.kinds[name] = form.kind
            if form.kind == "categorical":
                schema.levels[name] = self.outcome.companion_levels
        return schema

    @property
    def _predictor_schema(self) -> Schema:
        features, history = self.features, self.history
        if history is None:
            return Schema.of(features, self.formats)
        design = {*history.time_columns, history.panel}
        needed = {*design, *history.sources.values(), *[history.target] * bool(history.horizon)}
        own = Schema.of(features.drop(columns=history.made_names), self.formats)
        others = [name for name in history.tail if name in needed and name not in features]
        extra = Schema.of(history.tail[others], self.formats)
        levels = own.levels | extra.levels
        if self.outcome.name in extra.levels:
            levels[self.outcome.name] = [str(label) for label in self.outcome.classes]
        kinds = own.kinds | extra.kinds
        # The rows to forecast need only their time; `StepForecaster` asks for more where it must.
        optional = tuple(name for name in kinds if history.horizon and name not in design)
        return Schema(kinds, levels, own.formats | extra.formats, own.ranges, optional)

    @property
    def sources(self) -> dict[str, str]:
        """For each predictor, the table's column that it comes from."""
        made = self.history.sources if self.history else {}
        return {name: made.get(name, name) for name in self.features}

    def with_predictors(self, names: list[str]) -> "Task":
        """The same rows with some of the table's columns, their lags and the target's past."""
        wanted = {*names, self.outcome.name}
        history = self.history and self.history.restricted(wanted)
        lagged = set(history.made_names) if history else set()
        kept = {*wanted, *self.outcome.companions.values()}
        unused = set(self.features) - wanted - ({history.time, history.panel} if history else set())
        return replace(
            self,
            features=self.features[[n for n in self.features if n in wanted or n in lagged]],
            columns={n: kind if n in kept else "dropped" for n, kind in self.columns.items()},
            history=history,
            texts=tuple(name for name in self.texts if name in wanted),
            notes=[note for note in self.notes if note.column not in unused],
        )
