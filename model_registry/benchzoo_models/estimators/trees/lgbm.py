"""LightGBM's three boosters through its native interface: plain, with dropout, linear leaves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import lightgbm
import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale, generator
from benchzoo_models.estimators.copies import FEW_COPIES, whole_copies
from benchzoo_models.estimators.splines.reach import Reach
from benchzoo_models.estimators.trees.sampling import Sampler
from benchzoo_models.estimators.trees.staged import (
    Staged,
    StagedClassifier,
    StagedRegressor,
    starting_scores,
    through_link,
)

_MOST_BINNED = 200_000
"""LightGBM places its bins from a sample of this many rows."""


def _rows_for_bins(X: Array, weights: Array) -> Array:
    """LightGBM's bins ignore weights, so they come from a sample of bounded size that has none."""
    ends = np.cumsum(whole_copies(weights, len(X)))
    size = min(ends[-1], FEW_COPIES * len(X), max(len(X), _MOST_BINNED))
    return X[np.searchsorted(ends, (np.arange(size) + 0.5) * (ends[-1] / size))]


@dataclass(eq=False, repr=False, kw_only=True)
class LightGBM(Staged):
    allows_gaps: ClassVar[bool] = True

    n_trees: int = 200
    learning_rate: float = 0.1
    max_leaves: int = 16
    min_leaf: int = 5
    subsample: float = 0.8
    column_share: float = 0.8
    l2: float = 1.0
    max_bins: int = 255
    random_state: Any = None

    def _settings(self, n_rows: int) -> dict[str, Any]:
        return {
            "objective": {0: "l2", 2: "binary"}.get(self._n_classes, "multiclass"),
            "num_class": self._n_classes if self._n_classes > 2 else 1,
            "learning_rate": self.learning_rate,
            "num_leaves": self.max_leaves,
            "min_data_in_leaf": self.min_leaf,
            # LightGBM refuses an empty subsample.
            "bagging_fraction": max(self.subsample, min(1.0, 2 / n_rows)),
            "bagging_freq": 1,
            "feature_fraction": self.column_share,
            "lambda_l2": self.l2,
            "max_bin": self.max_bins,
            "seed": int(generator(self.random_state).integers(2**31)),
            # Left alone, LightGBM picks a layout by timing both, and rounding follows the clock.
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "verbosity": -1,
        }

    def _leaves_by_weight(self, objective: str, mean_weight: float) -> dict[str, Any]:
        """LightGBM's least size of a leaf counts rows, whatever their weights."""
        if objective == "l2":  # Then a row's Hessian is its weight.
            return {"min_data_in_leaf": 0, "min_sum_hessian_in_leaf": self.min_leaf - 1e-3}
        return {"min_data_in_leaf": max(1, round(self.min_leaf / mean_weight))}

    def _starts(self, y: Array, weights: Array | None) -> Array | None:
        """Each row's scores before any tree. With None, LightGBM adds the prior to its first."""
        return None

    def _rounds(self, X: Array, y: Array, weights: Array | None) -> Iterator[int]:
        settings, bins = self._settings(len(X)), None
        rows, rng = Sampler(len(X), weights), generator(self.random_state)
        # LightGBM samples whole rows, so copies are sampled here and handed over as weights.
        share = self.subsample if rows.has_copies else 1.0
        if share < 1:
            settings["bagging_fraction"] = 1.0
        if weights is not None:
            settings |= self._leaves_by_weight(settings["objective"], share * weights.mean())
            bins = lightgbm.Dataset(_rows_for_bins(X, weights), params=settings)
        starts = self._starts(y, weights)
        table = lightgbm.Dataset(X, y, bins, weight=weights, init_score=starts, params=settings)
        self.booster_ = lightgbm.Booster(settings, table)
        for done in range(1, self.n_trees + 1):
            self.booster_.update()
            if share < 1:  # Not before the first round, which starts from the weighted mean.
                table.set_field("weight", rows.subsample(share, rng))
            yield done
        self.booster_.free_dataset()

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        for _ in self._rounds(X, y, weights):
            pass

    def _scores(self, X: Array) -> Array:
        scores = self.booster_.predict(X, raw_score=True, num_threads=1)
        return np.reshape(scores, (len(X), -1))

    def _outputs(self, X: Array) -> Array:
        return through_link(self._scores(X), self._n_classes)

    def _path(
        self, X: Array, y: Array, X_new: Array, values: Sequence[int], weights: Array | None
    ) -> Array:
        # A round that finds no split adds no tree, so rounds cannot be counted afterwards.
        self.n_trees = values[-1]
        rounds = self._rounds(X, y, weights)
        return np.array([self._outputs(X_new) for done in rounds if done in values])


class LightGBMRegressor(LightGBM, StagedRegressor):
    """LightGBM (Ke et al. 2017) on one thread, with a standardised target.

    `n_trees` rounds at `learning_rate` grow trees, best leaf first, of `max_leaves` leaves with
    `min_leaf` rows each, on a `subsample` of the rows and a `column_share` of the columns. Leaf
    values have the ridge penalty `l2`. A column has up to `max_bins` bins.

    Case weights differ from repeated rows in two ways: the first tree sees every row, and for
    classes the size of a leaf counts each row at the mean weight.
    """


class LightGBMClassifier(LightGBM, StagedClassifier):
    """`LightGBMRegressor` with the logistic or softmax loss."""


@dataclass(eq=False, repr=False, kw_only=True)
class _Dart(LightGBM):
    learning_rate: float = 0.3
    drop_rate: float = 0.05

    def _settings(self, n_rows: int) -> dict[str, Any]:
        return super()._settings(n_rows) | {"boosting": "dart", "drop_rate": self.drop_rate}

    def _starts(self, y: Array, weights: Array | None) -> Array:
        # Inside the first tree, the prior would be dropped and shrunk with it.
        self.start_ = starting_scores(y, self._n_classes, weights)
        return np.repeat(self.start_, len(y))  # LightGBM lists scores class by class.

    def _scores(self, X: Array) -> Array:
        return self.start_ + super()._scores(X)


class DartRegressor(_Dart, StagedRegressor):
    """Boosting with dropout (Rashmi and Gilad-Bachrach 2015), as LightGBM implements it.

    Half of the rounds leave out a share `drop_rate` of the earlier trees, but never the mean or
    the class shares that they start from. The other parameters are those of `LightGBMRegressor`.
    """


class DartClassifier(_Dart, StagedClassifier):
    """`DartRegressor` with the logistic or softmax loss."""


@dataclass(eq=False, repr=False, kw_only=True)
class _LinearLeaf(LightGBM):
    allows_gaps: ClassVar[bool] = False

    max_leaves: int = 8
    slope_l2: float = 3.0

    def _settings(self, n_rows: int) -> dict[str, Any]:
        return super()._settings(n_rows) | {"linear_tree": True, "linear_lambda": self.slope_l2}

    def _rounds(self, X: Array, y: Array, weights: Array | None) -> Iterator[int]:
        self.reach_ = Reach.of(X, 0.5)
        self.column_centres_, self.column_scales_ = centre_and_scale(X, weights)
        return super()._rounds(self._standardised(X), y, weights)

    def _scores(self, X: Array) -> Array:
        return super()._scores(self._standardised(X))

    def _standardised(self, X: Array) -> Array:
        return (self.reach_.hold(X) - self.column_centres_) / self.column_scales_


class LinearLeafRegressor(_LinearLeaf, StagedRegressor):
    """Boosted trees with a linear model in each leaf (Shi, Li and Li 2019), by LightGBM.

    Slopes are on standardised columns and have the ridge penalty `slope_l2`. They level off half of
    a column's range beyond the training rows. The other parameters are those of
    `LightGBMRegressor`.
    """


class LinearLeafClassifier(_LinearLeaf, StagedClassifier):
    """`LinearLeafRegressor` with the logistic or softmax loss."""
