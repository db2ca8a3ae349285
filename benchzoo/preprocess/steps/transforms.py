"""Steps that reshape each number on its own, and keep its order."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.preprocess.recipes import Rows
from benchzoo.preprocess.steps.step import Learned, Step, distinct
from benchzoo_models import Model

MOST_ROWS = 10_000


@dataclass(frozen=True)
class _Reshaped:
    transformer: Any
    columns: Array
    is_used: Array

    def __call__(self, rows: Rows) -> Array:
        values = rows.values.copy()
        found = self.transformer.transform(values[:, self.columns])
        values[:, self.columns[self.is_used]] = found[:, self.is_used]
        return values


class _Monotone(Step):
    idle = "no number has more than two values"

    def transformer(self, rows: int) -> Any:
        raise NotImplementedError

    def needless_for(self, model: Model) -> str | None:
        return "the model uses only the order of a number" if model.uses_ranks else None

    def learn(self, table: Learned) -> Learned:
        values = table.rows.values[table.sample(MOST_ROWS)]
        counts = distinct(values)
        columns = np.flatnonzero(table.where("numeric") & ~table.is_past & (counts > 2))
        if not len(columns):
            return table
        transformer = self.transformer(len(values))
        found = transformer.fit_transform(values[:, columns])
        # A steep power of large numbers, such as years, overflows or rounds them all to one value.
        is_sound = np.nanmax(np.abs(found), axis=0) < 1e100
        is_sound &= distinct(found) >= 0.9 * counts[columns]
        names = list(table.schema.kinds)
        for j in columns[is_sound]:
            names[j] = f"{self.name}({names[j]})"
        kinds = dict(zip(names, table.schema.kinds.values(), strict=True))
        schema = replace(table.schema, kinds=kinds)
        return table.changed(_Reshaped(transformer, columns, is_sound), schema=schema)


class YeoJohnson(_Monotone):
    name, label = "yeo_johnson", "a power transformation of each number (Yeo and Johnson 2000)"

    def transformer(self, rows: int) -> Any:
        from sklearn.preprocessing import PowerTransformer

        return PowerTransformer(standardize=False)


class Quantile(_Monotone):
    name, label = "quantile", "each number replaced by its quantile in the training rows"

    def transformer(self, rows: int) -> Any:
        from sklearn.preprocessing import QuantileTransformer

        return QuantileTransformer(n_quantiles=min(rows, 1000), subsample=None)
