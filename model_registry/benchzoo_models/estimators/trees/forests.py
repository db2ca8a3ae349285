"""Forests that average their trees' leaves. They differ in how rows and splits are drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.trees.bins import MAX_BINS, shared_bins
from benchzoo_models.estimators.trees.ensemble import as_outputs, pack
from benchzoo_models.estimators.trees.grower import Grower, targets_for
from benchzoo_models.estimators.trees.growth import BEST, CONDITIONAL, RANDOM, REGULARISED, Growth
from benchzoo_models.estimators.trees.sampling import Sampler, count_for
from benchzoo_models.estimators.trees.staged import Staged, StagedClassifier, StagedRegressor


@dataclass(eq=False, repr=False, kw_only=True)
class Forest(Staged):
    path: ClassVar[str] = "min_split"
    _method: ClassVar[int] = BEST

    n_trees: int | None = None
    max_features: int | float = 0.4
    min_split: int = 2
    min_leaf: int = 1
    random_state: Any = None

    def _sample(self, rows: Sampler, rng: np.random.Generator) -> Array:
        return rows.bootstrap(rng)

    def _growth(self, n_columns: int) -> Growth:
        is_count = isinstance(self.max_features, Integral)
        return Growth(
            count_for(self.max_features / (n_columns if is_count else 1), n_columns),
            self._method,
            min_split=float(self.min_split),
            min_leaf=float(self.min_leaf),
        )

    def _categories(self) -> Sequence[int] | None:
        return None

    def _targets(self, y: Array) -> Array:
        return targets_for(y, self._n_classes)

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        rng, targets = generator(self.random_state), self._targets(y)
        growth = self._growth(X.shape[1])
        table, rows = shared_bins(X, MAX_BINS, weights), Sampler(len(X), weights)
        grower = Grower(table, targets.shape[1], growth, rng, self._categories())
        # Trees agree more as rows grow, so fewer of them give the same precision.
        self.n_trees_ = self.n_trees or int(np.clip(6000 / np.sqrt(rows.total), 100, 250))
        trees = (grower.grow(targets, self._sample(rows, rng)) for _ in range(self.n_trees_))
        self.trees_ = pack((tree.nodes, tree.means) for tree in trees)
        self.support_ = grower.used

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        return as_outputs(self.trees_.totals(X, values) / self.n_trees_, self._n_classes)


class RandomForestRegressor(Forest, StagedRegressor):
    """Breiman's (2001) random forest.

    Each of `n_trees` trees (by default from 250 on small tables down to 100) grows on a bootstrap
    sample and tries `max_features` columns at each node: a count, or as a float a share, so 1.0 is
    bagging. A node needs `min_split` sampled rows to be split, and a leaf `min_leaf`. A column with
    over 1,024 distinct values is cut only at that many quantiles. `support_` marks the columns in
    use.
    """


class RandomForestClassifier(Forest, StagedClassifier):
    """`RandomForestRegressor` with Gini splits. It averages the leaves' class shares."""


@dataclass(eq=False, repr=False, kw_only=True)
class _ExtraTrees(Forest):
    _method: ClassVar[int] = RANDOM

    max_features: int | float = 0.7

    def _sample(self, rows: Sampler, rng: np.random.Generator) -> Array:
        return rows.weights


class ExtraTreesRegressor(_ExtraTrees, StagedRegressor):
    """Extremely randomised trees (Geurts, Ernst and Wehenkel 2006).

    Every tree sees all rows, and each column tried offers one uniformly drawn threshold. The
    parameters are those of `RandomForestRegressor`.
    """


class ExtraTreesClassifier(_ExtraTrees, StagedClassifier):
    """`ExtraTreesRegressor` with Gini splits, where the paper has normalised information gain."""


@dataclass(eq=False, repr=False, kw_only=True)
class _ConditionalForest(Forest):
    _method: ClassVar[int] = CONDITIONAL

    min_leaf: int = 2
    categorical_features: Sequence[int] | None = None

    def _categories(self) -> Sequence[int] | None:
        return self.categorical_features

    def _sample(self, rows: Sampler, rng: np.random.Generator) -> Array:
        return rows.subsample(0.632, rng)


class ConditionalForestRegressor(_ConditionalForest, StagedRegressor):
    """A forest of conditional inference trees, in the unbiased form of Strobl et al. (2007).

    Trees grow on 63.2% of the rows, drawn without replacement. They split as
    `ConditionalTreeRegressor` does, with its `categorical_features`, but no significance level
    stops them. The other parameters are those of `RandomForestRegressor`.
    """


class ConditionalForestClassifier(_ConditionalForest, StagedClassifier):
    """`ConditionalForestRegressor` on class indicators."""


@dataclass(eq=False, repr=False, kw_only=True)
class _RegularizedForest(Forest):
    # Small nodes change which columns later trees find in use, so pruning gives no path here.
    path: ClassVar[str] = "n_trees"
    _method: ClassVar[int] = REGULARISED

    n_trees: int = 100
    min_split: int = 5
    new_column_factor: float = 0.5

    def _growth(self, n_columns: int) -> Growth:
        return super()._growth(n_columns)._replace(new_column_factor=float(self.new_column_factor))

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        means = self.trees_.running_totals(X, values) / np.reshape(values, (-1, 1, 1))
        return as_outputs(means, self._n_classes)


class RegularizedForestRegressor(_RegularizedForest, StagedRegressor):
    """The regularised random forest of Deng and Runger (2012), which selects columns.

    A node tries every column that the forest has used so far, and `max_features` new ones,
    whose gain is multiplied by `new_column_factor`. `support_` marks the selected columns. The
    other parameters are those of `RandomForestRegressor`.
    """


class RegularizedForestClassifier(_RegularizedForest, StagedClassifier):
    """`RegularizedForestRegressor` with Gini splits."""
