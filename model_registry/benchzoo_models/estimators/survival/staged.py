"""What the survival models made of trees share: one fit gives the curves of a whole path."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.survival.base import FollowUp, SurvivalModel, follow_up
from benchzoo_models.estimators.trees.staged import Staged


class StagedSurvival(Staged, SurvivalModel):
    """A subclass writes `_path_curves`, as well as what a `SurvivalModel` needs."""

    def _path_curves(
        self, X: Array, observed: FollowUp, X_new: Array, values: Sequence[Any], times: Array
    ) -> Array:
        raise NotImplementedError

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[Any],
        *,
        times: Array,
        sample_weight: Array | None = None,
    ) -> Array:
        """Values × rows × times: curves for `X_new` along the path, listed simplest first."""
        fitted = copy(self)
        setattr(fitted, self.path, values[-1])
        return fitted._path_curves(X, follow_up(y, sample_weight), X_new, values, times)


def given_weights(observed: FollowUp) -> Array | None:
    """None where all are 1, which lets bins and samples take their quicker way."""
    return None if (observed.weights == 1).all() else observed.weights
