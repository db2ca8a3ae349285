"""XGBoost through its native interface, which costs less per fit than its scikit-learn one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import xgboost

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.trees.sampling import Sampler
from benchzoo_models.estimators.trees.staged import (
    Staged,
    StagedClassifier,
    StagedRegressor,
    through_link,
)


def _scaled(derivatives: Callable, shares: Array, margins: Array, table: Any) -> list[Array]:
    return [shares * each for each in derivatives(margins, table)]


@dataclass(eq=False, repr=False, kw_only=True)
class XGBoost(Staged):
    allows_gaps: ClassVar[bool] = True

    n_trees: int = 200
    learning_rate: float = 0.1
    max_depth: int = 4
    min_child_weight: float = 1.0
    subsample: float = 0.8
    column_share: float = 0.8
    l2: float = 1.0
    max_bins: int = 256
    random_state: Any = None

    def _settings(self) -> dict[str, Any]:
        objective: dict[str, Any] = {
            0: {"objective": "reg:squarederror"},
            2: {"objective": "binary:logistic"},
        }.get(self._n_classes, {"objective": "multi:softprob", "num_class": self._n_classes})
        return objective | {
            "eta": self.learning_rate,
            "max_depth": self.max_depth,
            "min_child_weight": self.min_child_weight,
            "subsample": self.subsample,
            "colsample_bytree": self.column_share,
            "lambda": self.l2,
            "max_bin": self.max_bins,
            "seed": int(generator(self.random_state).integers(2**31)),
            "nthread": 1,
        }

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        self._train(X, y, weights)

    def _train(
        self, X: Array, y: Array, weights: Array | None, derivatives: Callable | None = None
    ) -> None:
        """`derivatives(margins, table)` gives the weighted gradient and Hessian of another loss."""
        table = xgboost.DMatrix(X, y, weight=weights, nthread=1)
        booster = xgboost.Booster(self._settings(), [table])
        # XGBoost samples whole rows. The first round must see the true weights, for the bins.
        rows, rng = Sampler(len(X), weights), generator(self.random_state)
        draws_copies, own = rows.has_copies and self.subsample < 1, derivatives
        for iteration in range(self.n_trees):
            if iteration and draws_copies:
                drawn = rows.subsample(self.subsample, rng)
                if derivatives is None:
                    table.set_weight(drawn)
                else:
                    own = partial(_scaled, derivatives, drawn / rows.weights)
            booster.update(table, iteration, own)
            if not iteration and draws_copies:
                booster.set_param({"subsample": 1.0})
        self.booster_ = booster.reset()

    def _margins(self, X: Array, values: Sequence[int]) -> Array:
        margins = [
            self.booster_.inplace_predict(X, iteration_range=(0, n), predict_type="margin")
            for n in values
        ]
        return np.reshape(margins, (len(values), len(X), -1))

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        return through_link(self._margins(X, values), self._n_classes)


class XGBoostRegressor(XGBoost, StagedRegressor):
    """XGBoost (Chen and Guestrin 2016) on one thread, with a standardised target.

    `n_trees` rounds at `learning_rate` grow trees of `max_depth` on a `subsample` of the rows and
    a `column_share` of the columns. A leaf's Hessians sum to `min_child_weight` or more, and its
    value has the ridge penalty `l2`. A column has up to `max_bins` bins.
    """


class XGBoostClassifier(XGBoost, StagedClassifier):
    """`XGBoostRegressor` with the logistic or softmax loss."""
