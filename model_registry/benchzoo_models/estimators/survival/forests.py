"""The survival tree and forests, whose curves are Kaplan–Meier estimates from their leaves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_scalar

from benchzoo_models.estimators.base import Array, centre_and_scale, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.survival.base import FollowUp
from benchzoo_models.estimators.survival.leaves import pack_members, pooled_counts
from benchzoo_models.estimators.survival.life_table import Intervals, life_table, log_rank_scores
from benchzoo_models.estimators.survival.oblique import ObliqueGrower, oblique_leaves
from benchzoo_models.estimators.survival.staged import StagedSurvival, given_weights
from benchzoo_models.estimators.trees.bins import MAX_BINS, shared_bins
from benchzoo_models.estimators.trees.ensemble import Ensemble, batches
from benchzoo_models.estimators.trees.forests import Forest
from benchzoo_models.estimators.trees.grower import Grower
from benchzoo_models.estimators.trees.growth import RANDOM, Growth, Tree
from benchzoo_models.estimators.trees.sampling import Sampler
from benchzoo_models.estimators.trees.single import grow_one, rate_splits

Grown = Iterator[tuple[Tree, Array]]
"""Each tree, with the weights of the rows that it grew on."""


@dataclass(eq=False, repr=False, kw_only=True)
class _PooledLeaves(StagedSurvival):
    """A subclass writes `_trees`. Its `path` is a level at which to prune them."""

    max_intervals: int = 32
    contrast: float = 1.0

    def _trees(self, X: Array, scores: Array, weights: Array | None) -> Grown:
        raise NotImplementedError

    def _fit_times(self, X: Array, observed: FollowUp) -> None:
        self._check_limits()
        check_scalar(self.max_intervals, "max_intervals", Integral, min_val=1)
        check_scalar(self.contrast, "contrast", Real, min_val=0, include_boundaries="neither")
        table = life_table(observed)
        self.intervals_ = Intervals(table, self.max_intervals)
        grown = self._trees(X, log_rank_scores(observed, table), given_weights(observed))
        self.trees_, self.members_ = pack_members(grown, self.intervals_.cells(observed))

    def _leaves(self, X: Array) -> Array:
        return self.trees_.leaves(X)

    def _pooled(
        self, trees: Ensemble, leaves: Array, times: Array, levels: Sequence[float]
    ) -> Array:
        counts = pooled_counts(trees, self.members_, leaves, levels, self.intervals_.n_cells)
        return self.intervals_.kaplan_meier(counts, times, self.contrast)

    def _curves(self, X: Array, times: Array, levels: Sequence[float]) -> Array:
        parts = (self._leaves(rows) for rows in batches(X))
        return np.hstack([self._pooled(self.trees_, leaves, times, levels) for leaves in parts])

    def _survival(self, X: Array, times: Array) -> Array:
        return self._curves(X, times, [getattr(self, self.path)])[0]

    def _risk(self, X: Array) -> Array:
        return 1 - self._survival(X, self.intervals_.ends).mean(axis=1)

    def _path_curves(
        self, X: Array, observed: FollowUp, X_new: Array, values: Sequence[float], times: Array
    ) -> Array:
        self._fit_times(X, observed)
        return self._curves(X_new, times, values)


@dataclass(eq=False, repr=False, kw_only=True)
class SurvivalTree(_PooledLeaves):
    """CART on martingale residuals (Therneau, Grambsch and Fleming 1990), with two residuals.

    One weighs early events more than late ones, and the other finds hazards that cross.
    `min_leaf` and `complexity` are those of `CartRegressor`. A leaf gives its rows' Kaplan–Meier
    curve. That is exact for up to `max_intervals` distinct times of events; more are grouped into
    that many intervals, within which a curve follows the shape of all rows' curve.
    """

    path: ClassVar[str] = "complexity"

    complexity: float = 0.01
    min_leaf: int = 15
    random_state: Any = None

    def _trees(self, X: Array, scores: Array, weights: Array | None) -> Grown:
        growth = Growth(X.shape[1], min_leaf=float(self.min_leaf))
        tree = grow_one(X, scores, growth, self.random_state, weights=weights)
        weights = or_ones(weights, len(X))
        self.gains_ = tree.gains / ((weights @ scores**2).sum() or 1.0)
        yield tree, weights

    def _curves(self, X: Array, times: Array, levels: Sequence[float]) -> Array:
        tree = self.trees_._replace(nodes=self.trees_.nodes.copy())
        rate_splits(tree.nodes, self.gains_, np.array(levels, dtype=np.float64))
        leaves, places = np.unique(self._leaves(X)[0], return_inverse=True)
        return self._pooled(tree, leaves[None], times, levels).take(places, axis=1)


@dataclass(eq=False, repr=False, kw_only=True)
class SurvivalForest(_PooledLeaves, Forest):
    """A random survival forest (Ishwaran et al. 2008) that splits on log-rank scores.

    The scores are `SurvivalTree`'s, computed once from all rows. Each tree grows on a `subsample`
    of the rows, drawn without replacement. A new row's curve is the Kaplan–Meier estimate from
    the rows of all its leaves together (Hothorn et al. 2004), where the paper averages the leaves'
    cumulative hazards.

    Averaging draws all curves towards that of all rows, so `contrast` multiplies their distance
    from it in log odds; 1 leaves them as they are. `max_intervals` is as in `SurvivalTree`, and the
    other parameters are those of `RandomForestRegressor`.
    """

    min_split: int = 20
    min_leaf: int = 3
    subsample: float = 0.5
    contrast: float = 1.2

    def _grower(self, X: Array, weights: Array | None, rng: np.random.Generator) -> Any:
        return Grower(shared_bins(X, MAX_BINS, weights), 2, self._growth(X.shape[1]), rng)

    def _trees(self, X: Array, scores: Array, weights: Array | None) -> Grown:
        rng, rows = generator(self.random_state), Sampler(len(X), weights)
        grower = self._grower(X, weights, rng)
        self.n_trees_ = self.n_trees or int(np.clip(6000 / np.sqrt(rows.total), 100, 250))
        for _ in range(self.n_trees_):
            sample = rows.subsample(self.subsample, rng)
            yield grower.grow(scores, sample), sample


@dataclass(eq=False, repr=False, kw_only=True)
class SurvivalExtraTrees(SurvivalForest):
    """`SurvivalForest` in which each column tried offers one uniformly drawn threshold."""

    _method: ClassVar[int] = RANDOM

    max_features: int | float = 0.7
    subsample: float = 0.65


@dataclass(eq=False, repr=False, kw_only=True)
class ObliqueSurvivalForest(SurvivalForest):
    """The accelerated oblique random survival forest of Jaeger et al. (2023), on log-rank scores.

    A node splits on a linear combination of `max_features` standardised columns, at the best of
    five random thresholds. The paper finds the combination by one Newton step of Cox's model. Here
    it is a ridge regression, which resembles that step, of the score that the columns explain
    better. Its `penalty` counts as so many rows. The rest is as in `SurvivalForest`.
    """

    max_features: int | float = 4
    min_leaf: int = 4
    subsample: float = 0.65
    penalty: float = 10.0

    def _standardised(self, X: Array) -> Array:
        return np.ascontiguousarray((X - self.centres_) / self.scales_)

    def _grower(self, X: Array, weights: Array | None, rng: np.random.Generator) -> Any:
        self.centres_, self.scales_ = centre_and_scale(X, weights)
        growth = self._growth(X.shape[1])
        grower = ObliqueGrower(self._standardised(X), 2, growth, self.penalty, rng)
        self.directions_ = grower.directions
        return grower

    def _leaves(self, X: Array) -> Array:
        return oblique_leaves(self.trees_, self.directions_, self._standardised(X))
