"""Recipes that hand a model a data frame, with the user's names and units."""

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.io.labels import BOOLEANS
from benchzoo.io.schema import Schema, as_dates
from benchzoo.io.table import TEXT
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.preprocess.preparation import Preparation
from benchzoo.preprocess.recipes import Recipe, Rows


class Named(Preparation):
    """Dummies for categories, and numbers as they are. With "_gaps", those keep their gaps.

    A number stays even if it is constant in these rows, since a step may ask for it by name.
    """

    def __init__(
        self, inputs: str, schema: Schema, outcome: Outcome, rows: Rows, target: Target
    ) -> None:
        self._leaves_gaps = inputs.endswith("gaps")
        super().__init__("scaled", schema, outcome, rows, target)
        self.centre, self.scale = np.zeros(len(self._kept)), np.ones(len(self._kept))
        self._predictors = list(schema.kinds)

    def _chosen(self, is_useful: Array, fill: Array) -> tuple[Array, Array]:
        is_number = ~np.isin(self._sources, list(self.encoders))
        fill = np.where(is_number & self._leaves_gaps, np.nan, np.nan_to_num(fill))
        return super()._chosen(is_useful | is_number, fill)

    def handed(self, X: Array) -> pd.DataFrame:
        return pd.DataFrame(X, columns=self.column_names(self._predictors) or ["constant"])


class Raw(Recipe):
    """The table as read. It learns nothing.

    Until it is handed over it is an array, of objects if there is text, so that probes can move
    its cells as they do any other input's.
    """

    keeps_gaps = True

    def __init__(
        self, inputs: str, schema: Schema, outcome: Outcome, rows: Rows, target: Target
    ) -> None:
        super().__init__(inputs, schema, outcome, rows, target)
        self.schema, count = schema, len(schema.kinds)
        self.variables, self.terms = np.arange(count), [""] * count
        self.centre, self.scale = np.zeros(count), np.ones(count)
        self.encoders: dict[int, None] = {}
        self._is_text = np.array([kind == "categorical" for kind in schema.kinds.values()])

    def __call__(self, rows: Rows) -> Array:
        X = rows.values.astype(object if self._is_text.any() else float)
        for index, name in enumerate(self.schema.kinds):
            if self._is_text[index]:
                levels = self.schema.levels[name]
                texts = np.array([*levels, np.nan, *reversed(rows.unseen)], object)
                X[:, index] = texts[
                    np.nan_to_num(rows.values[:, index], nan=len(levels)).astype(int)
                ]
        return X

    def as_numbers(self, X: Array) -> Array:
        return np.where(self._is_text, 0, X).astype(float)

    def handed(self, X: Array) -> pd.DataFrame:
        return pd.DataFrame({n: self._typed(n, X[:, j]) for j, n in enumerate(self.schema.kinds)})

    def _typed(self, name: str, values: Array) -> pd.Series:
        if (kind := self.schema.kinds[name]) != "categorical":
            return pd.Series((as_dates if kind == "date" else np.asarray)(values.astype(float)))
        texts = pd.Series(values, dtype=TEXT)
        if name in self.schema.texts:
            return texts
        # New levels come last, so that the known ones keep their codes.
        levels = [*dict.fromkeys([*self.schema.levels[name], *texts.dropna().unique()])]
        return texts.astype(pd.CategoricalDtype(pd.Index(levels, dtype=TEXT)))


class RawStrings(Raw):
    """Categories have the types that `pandas.read_csv` gives them."""

    def _typed(self, name: str, values: Array) -> pd.Series:
        if self.schema.kinds[name] != "categorical":
            return super()._typed(name, values)
        if {level.lower() for level in self.schema.levels[name]} == BOOLEANS.keys():
            truths = [BOOLEANS.get(str(value).lower()) for value in values]
            return pd.Series([np.nan if truth is None else bool(truth) for truth in truths])
        return pd.Series(values, dtype=pd.Series([""]).dtype)
