"""Steps whose transformer makes new variables from all the old ones."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from benchzoo.common.arrays import Array
from benchzoo.io.schema import Schema
from benchzoo.io.table import TEXT
from benchzoo.outcomes.outcome import Outcome
from benchzoo.preprocess.inputs import recipe_for
from benchzoo.preprocess.recipes import Recipe, Rows
from benchzoo.preprocess.steps.step import MIXED, Learned, Step
from benchzoo_models import Shape
from benchzoo_models.model import with_seed
from benchzoo_models.nesting import usual_inputs

VARIANCE_KEPT = 0.95
MOST_PRODUCTS, MOST_CELLS = 5000, 50_000_000


@dataclass(frozen=True)
class _Mixed:
    is_given: Array
    is_passed: Array
    recipe: Recipe
    transformer: Any
    made: Schema

    def __call__(self, rows: Rows) -> Array:
        given = self.recipe.handed(self.recipe(rows.with_columns(self.is_given)))
        return self.beside(rows, _as_table(self.transformer.transform(given)))

    def beside(self, rows: Rows, output: pd.DataFrame) -> Array:
        if len(output) != len(rows.values):
            raise ValueError("a recipe's transformer must give one row for each row")
        made = self.made.matrix(output.set_axis(list(self.made.kinds), axis=1))
        if np.isinf(made).any():
            raise ValueError("a recipe's transformer gave an infinite value")
        return np.hstack([made, rows.values[:, self.is_passed]])


def _as_table(output: Any) -> pd.DataFrame:
    """A transformer may pass on categories and dates, which are then encoded for each model."""
    frame = pd.DataFrame(output.toarray() if issparse(output) else output)
    frame = frame.set_axis(range(frame.shape[1]), axis=1).infer_objects()
    if all(dtype.kind in "fiub" for dtype in frame.dtypes):
        return frame.astype(float)
    kinds = {j: dtype.kind for j, dtype in frame.dtypes.items() if dtype.kind != "M"}
    return frame.astype({j: float if kind in "fiub" else TEXT for j, kind in kinds.items()})


class _Mixing(Step):
    inputs = "scaled"
    idle = "there are not two columns to combine"
    fewest_columns: ClassVar[int] = 2
    shares_scale: ClassVar[bool] = False

    def transformer(self, variables: Array, seed: int) -> Any:
        """`variables` tells which of its input columns come from one variable."""
        raise NotImplementedError

    def learn(self, table: Learned) -> Learned:
        is_passed, kinds = table.is_past, table.schema.kinds
        own = {name: kinds[name] for name in kinds if name not in (*table.past, *table.dropped)}
        if not own:
            return table
        is_given = np.array([name in own for name in kinds])
        schema, rows = replace(table.schema, kinds=own), table.rows.with_columns(is_given)
        recipe: Any = recipe_for(self.inputs, schema, table.outcome, rows, table.target)
        if len(recipe.variables) < self.fewest_columns:
            return table
        transformer = self.transformer(recipe.variables, table.seed)
        given = recipe.handed(recipe(rows)), table.outcome.records(table.target)
        output = _as_table(transformer.fit_transform(*given))
        made = Schema.of(output.add_prefix(f"{self.name} "))
        change = _Mixed(is_given, is_passed, recipe, transformer, made)
        return table.changed(
            change,
            change.beside(table.rows, output),
            schema=replace(
                made, kinds=made.kinds | {n: kinds[n] for n in kinds if n in table.past}
            ),
            owners=np.r_[np.full(len(made.kinds), MIXED), table.owners[is_passed]],
            shares_scale=self.shares_scale,
        )


class PrincipalComponents(_Mixing):
    name, shares_scale = "pca", True
    label = f"the principal components that hold {VARIANCE_KEPT:.0%} of the variance"

    def transformer(self, variables: Array, seed: int) -> Any:
        from sklearn.decomposition import PCA

        return PCA(VARIANCE_KEPT)


class SpatialSign(_Mixing):
    name, label, shares_scale = "spatial_sign", "each standardised row scaled to length 1", True

    def transformer(self, variables: Array, seed: int) -> Any:
        from sklearn.preprocessing import Normalizer

        return Normalizer()


class Interactions(_Mixing):
    name, label = "interactions", "the product of each pair of predictors added"

    def obstacle(self, outcome: Outcome, least: float, shape: Shape) -> str | None:
        products = shape.columns * (shape.columns - 1) // 2
        if products <= MOST_PRODUCTS and products * shape.rows <= MOST_CELLS:
            return None
        return (
            f"the recipe would add {products:,} columns, and takes up to {MOST_PRODUCTS:,} "
            f"columns and {MOST_CELLS:,} cells"
        )

    def transformer(self, variables: Array, seed: int) -> Any:
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures

        # The product of two levels of one category tells nothing new.
        first, second = (variables[own] for own in np.triu_indices(len(variables), 1))
        is_kept = np.r_[np.ones(len(variables), bool), first != second]
        return make_pipeline(
            PolynomialFeatures(interaction_only=True, include_bias=False),
            FunctionTransformer(_columns, kw_args={"is_kept": is_kept}),
        )


def _columns(X: Array, is_kept: Array) -> Array:
    return X[:, is_kept]


class OwnTransformer(_Mixing):
    """A user's. It is given what a Pipeline that began with it would be."""

    fewest_columns, idle = 1, "there is no column to give it"

    def __init__(self, name: str, transformer: Any) -> None:
        from sklearn.base import clone
        from sklearn.pipeline import Pipeline

        # Unfitted, so that it stays the same recipe when its owner goes on to fit it.
        self.name, self.label, self.definition = (
            name,
            type(transformer).__name__,
            clone(transformer),
        )
        self.inputs = usual_inputs([Pipeline([("own", transformer)])])
        self.reads_text = self.inputs.startswith("raw")

    def transformer(self, variables: Array, seed: int) -> Any:
        from sklearn.base import clone

        return with_seed(clone(self.definition), seed)
