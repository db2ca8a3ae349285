"""Single trees with constant leaves: CART and the conditional inference tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numba import njit
from scipy.special import powm1

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.trees.bins import MAX_BINS, shared_bins
from benchzoo_models.estimators.trees.ensemble import as_outputs, pack
from benchzoo_models.estimators.trees.grower import Grower, targets_for
from benchzoo_models.estimators.trees.growth import CONDITIONAL, Growth, Tree
from benchzoo_models.estimators.trees.staged import Staged, StagedClassifier, StagedRegressor


def grow_one(
    X: Array,
    targets: Array,
    growth: Growth,
    random_state: Any,
    categories: Sequence[int] | None = None,
    weights: Array | None = None,
) -> Tree:
    table = shared_bins(X, MAX_BINS, weights)
    grower = Grower(table, targets.shape[1], growth, generator(random_state), categories)
    return grower.grow(targets, or_ones(weights, len(X)))


@dataclass(eq=False, repr=False, kw_only=True)
class _Cart(Staged):
    path: ClassVar[str] = "complexity"

    complexity: float = 0.002
    min_leaf: int = 5
    random_state: Any = None

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        targets = targets_for(y, self._n_classes)
        growth = Growth(X.shape[1], min_leaf=float(self.min_leaf))
        tree = grow_one(X, targets, growth, self.random_state, weights=weights)
        self.tree_ = pack([(tree.nodes, tree.means)])
        squares = or_ones(weights, len(X)) @ (targets - tree.means[0]) ** 2
        self.gains_ = tree.gains / (squares.sum() or 1.0)

    def _stages(self, X: Array, values: Sequence[float]) -> Array:
        nodes = self.tree_.nodes.copy()
        rate_splits(nodes, self.gains_, np.array(values, dtype=np.float64))
        return as_outputs(self.tree_._replace(nodes=nodes).totals(X, values), self._n_classes)


@njit(cache=True)
def rate_splits(nodes: Array, gains: Array, complexities: Array) -> None:
    """Set each strength to the largest complexity at which the best subtree beats a leaf."""
    profit = np.zeros(len(nodes))
    for node in nodes:
        node.strength = -np.inf
    for complexity in complexities:
        for i in range(len(nodes) - 1, -1, -1):
            left = nodes[i].left
            if left:
                profit[i] = max(0.0, gains[i] - complexity + profit[left] + profit[left + 1])
                if profit[i] > 0:
                    nodes[i].strength = max(nodes[i].strength, complexity)


class CartRegressor(_Cart, StagedRegressor):
    """A regression tree with cost-complexity pruning (Breiman et al. 1984).

    Leaves hold `min_leaf` rows or more. Pruning charges `complexity` for each split, as a share of
    the root's squared error: rpart's `cp`. The seed only chooses between equally good splits. A
    column with over 1,024 distinct values is cut only at that many quantiles.
    """


class CartClassifier(_Cart, StagedClassifier):
    """`CartRegressor` with Gini splits.

    Pruning also uses the Gini index, which is the training Brier score, where the book counts
    misclassified rows.
    """


@dataclass(eq=False, repr=False, kw_only=True)
class _ConditionalTree(Staged):
    path: ClassVar[str] = "alpha"

    alpha: float = 0.05
    min_leaf: int = 7
    categorical_features: Sequence[int] | None = None
    random_state: Any = None

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        growth = Growth(X.shape[1], CONDITIONAL, min_leaf=float(self.min_leaf))
        targets = targets_for(y, self._n_classes)
        tree = grow_one(X, targets, growth, self.random_state, self.categorical_features, weights)
        self.p_values_ = -powm1(-np.expm1(-tree.gains), X.shape[1])
        tree.nodes["strength"] = np.where(tree.nodes["left"], -self.p_values_, -np.inf)
        self.tree_ = pack([(tree.nodes, tree.means)])

    def _stages(self, X: Array, values: Sequence[float]) -> Array:
        return as_outputs(self.tree_.totals(X, [-alpha for alpha in values]), self._n_classes)


class ConditionalTreeRegressor(_ConditionalTree, StagedRegressor):
    """A conditional inference tree (Hothorn, Hornik and Zeileis 2006).

    A node tests each column for association with the target, by the quadratic permutation
    statistic and its chi-squared limit. If the smallest p-value, adjusted for the number of
    columns as 1 − (1 − p)^columns, is at most `alpha`, that column is cut where the two-sample
    statistic is largest. Leaves hold `min_leaf` rows or more; a column that allows no such cut
    gives way to the next.

    The columns numbered in `categorical_features` are tested as unordered levels, with a degree of
    freedom for each but one, so the test is valid however the levels were numbered. They are cut
    in the order of their numbers, where the paper tries every subset: number them by mean target.
    """


class ConditionalTreeClassifier(_ConditionalTree, StagedClassifier):
    """`ConditionalTreeRegressor` on class indicators."""
