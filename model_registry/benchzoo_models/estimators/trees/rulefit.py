"""RuleFit: a lasso on the rules of boosted trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array, centre_and_scale
from benchzoo_models.estimators.case_weights import quantile, total_weight
from benchzoo_models.estimators.penalised.lasso import LassoClassifier, LassoRegressor
from benchzoo_models.estimators.trees.ensemble import batches
from benchzoo_models.estimators.trees.gbm import GbmClassifier, GbmRegressor
from benchzoo_models.estimators.trees.staged import Staged, StagedClassifier, StagedRegressor


@dataclass(eq=False, repr=False, kw_only=True)
class _RuleFit(Staged):
    path: ClassVar[str] = "penalty_ratio"

    penalty_ratio: float = 0.02
    n_rules: int = 500
    max_depth: int = 3
    learning_rate: float = 0.1
    random_state: Any = None

    def _choose_terms(self, X: Array, y: Array, weights: Array | None) -> None:
        n_rows = total_weight(X, weights)
        booster = (GbmClassifier if self._n_classes else GbmRegressor)(
            n_trees=max(1, self.n_rules // (2 ** (self.max_depth + 1) - 3)),
            learning_rate=self.learning_rate,
            max_depth=self.max_depth,
            min_leaf=int(np.clip(n_rows // 50, 1, 5)),
            subsample=min(0.5, (100 + 6 * np.sqrt(n_rows)) / n_rows),
            column_share=0.5,
            random_state=self.random_state,
        )
        self.trees_ = booster.fit(X, y, weights).trees_
        members = _members(self.trees_.nodes, self.trees_.starts, np.array(X.T, order="C"))
        # A rule and its opposite are one term, and a rule that holds for all rows is none.
        patterns = map(bytes, np.packbits(members != members[:, :1], axis=1))
        first: dict[bytes, int] = {}
        for node, pattern in enumerate(patterns):
            first.setdefault(pattern, node)
        self.rule_nodes_ = np.array(list(first.values())[1:], dtype=np.int64)
        self.range_ = np.array([[quantile(x, q, weights) for x in X.T] for q in (0.025, 0.975)])
        self.column_scales_ = centre_and_scale(np.clip(X, *self.range_), weights)[1] / 0.4

    def _terms(self, X: Array) -> Array:
        members = _members(self.trees_.nodes, self.trees_.starts, np.array(X.T, order="C"))
        linear = np.clip(X, *self.range_) / self.column_scales_
        return np.vstack([linear.T, members[self.rule_nodes_]]).T

    def _lasso(self) -> Any:
        lasso = (LassoClassifier if self._n_classes else LassoRegressor)(self.penalty_ratio)
        # Unscaled, a rule that few rows meet pays a higher penalty, as the paper intends.
        lasso.scale = False
        return lasso

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        self._choose_terms(X, y, weights)
        self.lasso_ = self._lasso().fit(self._terms(X), y, weights)

    def _outputs(self, X: Array) -> Array:
        predict = self.lasso_._predict_proba if self._n_classes else self.lasso_._predict
        return np.concatenate([predict(self._terms(rows)) for rows in batches(X)]).reshape(
            len(X), -1
        )

    def _path(
        self, X: Array, y: Array, X_new: Array, values: Sequence[float], weights: Array | None
    ) -> Array:
        self._choose_terms(X, y, weights)
        path = self._lasso().predict_path(self._terms(X), y, self._terms(X_new), values, weights)
        return path.reshape(len(values), len(X_new), -1)


@njit(cache=True)
def _members(nodes: Array, starts: Array, columns: Array) -> Array:
    """Nodes × rows: whether the row passes through the node."""
    members = np.ones((len(nodes), columns.shape[1]), dtype=np.bool_)
    for t in range(len(starts) - 1):
        for i in range(starts[t], starts[t + 1]):
            node = nodes[i]
            left, values, threshold = starts[t] + node.left, columns[node.column], node.threshold
            for row in range(len(values) if node.left else 0):
                members[left, row] = members[i, row] & (values[row] <= threshold)
                members[left + 1, row] = members[i, row] & (values[row] > threshold)
    return members


class RuleFitRegressor(_RuleFit, StagedRegressor):
    """A rule ensemble (Friedman and Popescu 2008).

    Boosting at `learning_rate` grows enough trees of `max_depth` for up to `n_rules` rules, one for
    each node. The lasso, at `penalty_ratio` times the penalty that zeroes everything, selects among
    the distinct rules and the columns, which are winsorised at 2.5% and scaled to sd 0.4. The trees
    have a fixed depth and try half of the columns at a node, where the paper draws each tree's
    size at random.
    """


class RuleFitClassifier(_RuleFit, StagedClassifier):
    """`RuleFitRegressor` with the logistic or multinomial loss, in the trees and in the lasso."""
