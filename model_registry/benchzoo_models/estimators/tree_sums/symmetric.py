"""CatBoost's method: boosted symmetric trees, with ordered target statistics for categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_scalar

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.copies import whole_copies
from benchzoo_models.estimators.tree_sums.ordered_statistics import OrderedStatistics
from benchzoo_models.estimators.tree_sums.symmetric_growth import (
    Boosting,
    Rows,
    Trees,
    boost,
    partial_totals,
)
from benchzoo_models.estimators.trees.bins import binned, gaps_lowest
from benchzoo_models.estimators.trees.ensemble import batches
from benchzoo_models.estimators.trees.grower import targets_for
from benchzoo_models.estimators.trees.sampling import count_for
from benchzoo_models.estimators.trees.staged import (
    Staged,
    StagedClassifier,
    StagedRegressor,
    starting_scores,
    through_link,
)

_ORDERS = 3


@dataclass(eq=False, repr=False, kw_only=True)
class _SymmetricBoosting(Staged):
    allows_gaps: ClassVar[bool] = True

    n_trees: int = 500
    learning_rate: float = 0.06
    depth: int = 6
    l2: float = 3.0
    random_strength: float = 1.0
    subsample: float = 0.8
    column_share: float = 1.0
    max_bins: int = 128
    categorical_features: Sequence[int] | None = None
    random_state: Any = None

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        check_scalar(self.depth, "depth", Integral, min_val=1, max_val=8)
        check_scalar(self.max_bins, "max_bins", Integral, min_val=2, max_val=256)
        rng, X = generator(self.random_state), gaps_lowest(X)
        targets = targets_for(y, self._n_classes)
        self.statistics_ = OrderedStatistics(X, targets, self.categorical_features or (), weights)
        columns = self.statistics_.for_training(X, targets, _ORDERS, rng)
        table = binned(columns, self.max_bins, weights)
        # Each tree sees the statistics of one order. New rows have only one set of them.
        plain, extra = np.arange(X.shape[1]), np.arange(X.shape[1], columns.shape[1])
        offered = np.array([np.r_[plain, own] for own in np.split(extra, _ORDERS)], dtype=np.uint32)
        places = np.r_[plain, np.tile(offered[0, len(plain) :], _ORDERS)]
        settings = Boosting(
            float(self.learning_rate),
            float(self.l2),
            float(self.subsample),
            float(self.random_strength),
            count_for(self.column_share, offered.shape[1]),
            bool(self._n_classes),
        )
        self.start_ = starting_scores(y, self._n_classes, weights)
        scores, bins = np.repeat(self.start_[:, None], len(X), axis=1), table.bins.astype(np.uint8)
        splits = np.zeros((2, self.n_trees, self.depth), dtype=np.int64)
        trees = Trees(splits[0], splits[1], np.zeros((self.n_trees, len(scores), 2**self.depth)))
        rows = Rows(targets.T.copy(), or_ones(weights, len(X)), whole_copies(weights, len(X)))
        boost(bins, table.n_bins, offered, rows, scores, settings, rng, trees)
        self.trees_ = Trees(places[trees.columns], table.thresholds(*splits), trees.values)

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        columns, counts = self.statistics_.for_new_rows(gaps_lowest(X)), np.array(values)
        parts = [partial_totals(self.trees_, rows.T.copy(), counts) for rows in batches(columns)]
        totals = np.concatenate(parts, axis=2).cumsum(axis=0).swapaxes(1, 2)
        return through_link(self.start_ + totals, self._n_classes)


class SymmetricBoostingRegressor(_SymmetricBoosting, StagedRegressor):
    """CatBoost's plain boosting (Prokhorenkova et al. 2018), written from the paper.

    Each of `n_trees` trees makes one split at each of its `depth` levels, chosen on a `subsample`
    of the rows and a `column_share` of the columns. Early trees add noise to the splits' scores, of
    `random_strength` times the residuals' size. Leaves have the ridge penalty `l2`.

    The columns in `categorical_features` hold codes of levels, and gain ordered target statistics.
    Unlike the library, it forms no statistics of combined categories. A gap counts as the lowest
    value. A column with over `max_bins` distinct values is cut only at that many quantiles.
    """


class SymmetricBoostingClassifier(_SymmetricBoosting, StagedClassifier):
    """`SymmetricBoostingRegressor` with the logistic or softmax loss; classes share each tree."""
