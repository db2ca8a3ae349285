"""Steps for missing numbers. A missing category is a level of its own in any case."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.preprocess.preparation import Preparation
from benchzoo.preprocess.recipes import Rows
from benchzoo.preprocess.steps.step import Learned, Step, distinct

FLAG = "(missing)"
NEIGHBOURS, ROUNDS, MOST_PREDICTORS = 5, 5, 20


def _with_gaps(table: Learned, *kinds: str) -> Array:
    """One value or a blank is a tick box, whose blanks are no gaps."""
    values = table.rows.values
    columns = np.flatnonzero(table.where(*kinds) & np.isnan(values).any(axis=0))
    return columns[distinct(values[:, columns]) > 1]


@dataclass(frozen=True)
class _Flagged:
    columns: Array

    def __call__(self, rows: Rows) -> Array:
        return np.hstack([rows.values, np.isnan(rows.values[:, self.columns])])


class MissingFlags(Step):
    name, label = "missing_flags", "a flag for each number that is missing"
    idle, keeps_terms = "no number is missing", True

    def learn(self, table: Learned) -> Learned:
        if not len(columns := _with_gaps(table, "numeric", "date")):
            return table
        kinds, terms = dict(table.schema.kinds), dict(table.terms)
        for name in np.array(list(kinds), object)[columns]:
            while name in kinds:
                name += f" {FLAG}"
            kinds[name], terms[name] = "numeric", FLAG
        schema, owners = replace(table.schema, kinds=kinds), table.owners
        return table.changed(
            _Flagged(columns), schema=schema, terms=terms, owners=np.r_[owners, owners[columns]]
        )


@dataclass(frozen=True)
class _Imputed:
    scaled: Preparation
    imputer: Any
    outputs: Array
    """The scaled columns that it fills."""

    def __call__(self, rows: Rows) -> Array:
        values, columns = rows.values.copy(), self.scaled.variables[self.outputs]
        if len(own := np.flatnonzero(np.isnan(values[:, columns]).any(axis=1))):
            # A full row is added, as a blank row on its own would be filled in another way.
            X = np.pad(self.scaled(Rows(values[own])), ((0, 1), (0, 0)))
            found = (self.imputer.transform(X)[:-1] * self.scaled.scale + self.scaled.centre).T
            known = values[np.ix_(own, columns)]
            values[np.ix_(own, columns)] = np.where(np.isnan(known), found[self.outputs].T, known)
        return values


class _Imputation(Step):
    """From all other predictors, standardised, and never from the target."""

    idle, keeps_terms = "no number is missing", True
    most_rows: ClassVar[int]

    def imputer(self, X: Array, seed: int) -> Any:
        raise NotImplementedError

    def learn(self, table: Learned) -> Learned:
        if not len(columns := _with_gaps(table, "numeric")):
            return table
        sample = table.sample(self.most_rows)
        rows, target = Rows(table.rows.values[sample]), table.target.take(sample)
        scaled = Preparation("scaled_gaps", table.schema, table.outcome, rows, target)
        if not len(outputs := np.flatnonzero(np.isin(scaled.variables, columns))):
            return table
        X = scaled(rows)
        return table.changed(_Imputed(scaled, self.imputer(X, table.seed).fit(X), outputs))


class KnnImputation(_Imputation):
    name, most_rows = "knn_impute", 5000
    label = f"missing numbers filled from the {NEIGHBOURS} nearest training rows"

    def imputer(self, X: Array, seed: int) -> Any:
        from sklearn.impute import KNNImputer

        return KNNImputer(n_neighbors=NEIGHBOURS)


class IterativeImputation(_Imputation):
    name, most_rows = "iterative_impute", 10_000
    label = "missing numbers filled by regressions on the other predictors, in turn"

    def imputer(self, X: Array, seed: int) -> Any:
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401
        from sklearn.impute import IterativeImputer

        return IterativeImputer(
            max_iter=ROUNDS,
            n_nearest_features=MOST_PREDICTORS,
            skip_complete=True,
            min_value=np.nanmin(X, axis=0),
            max_value=np.nanmax(X, axis=0),
            random_state=seed,
        )
