"""What a metric is, and how its scores are averaged.

A formula takes observed values, predictions and row weights, and broadcasts over leading axes of
the last two. Where the outcomes leave it undefined it is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from benchzoo.common.arrays import Array

LARGEST_CORRELATION = 0.9999
STRONG, NEARLY_PERFECT = 0.8, 0.995


class Observed(Protocol):
    @property
    def values(self) -> Array: ...
    @property
    def weights(self) -> Array | None: ...


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    formula: Callable[[Any, Array, Array, "Metric"], Array] | None
    """None for a user's function in a stored run."""
    greater_is_better: bool = False
    bounds: tuple[float, float] = (-np.inf, np.inf)
    fisher: bool = False
    """Averaged through Fisher's z."""
    ranks_only: bool = False
    """Blind to the level of the predictions, so any constant scores the same."""
    has_chance_level: bool = False
    """Guessing has a fixed score, such as an AUC of 0.5."""
    is_error: bool = False
    """A mean of the rows' errors, which guessing makes worse than a constant does."""
    weighs_classes: bool = False
    """Every class counts alike, so the most probable class is not the best one to predict."""
    priors: tuple[float, ...] = ()
    """The classes' shares, where a row gets the class that is most probable relative to them."""
    slow: bool = False
    uses_cut_off: bool = False
    """It takes the class that each row is given, and not the probabilities."""
    takes_target: bool = False
    """Its formula takes the whole Target, where the values alone do not tell what was observed."""
    grid: tuple[float, ...] = ()
    """For survival: the edges of the cells of time over which it is averaged."""
    meaning: str = ""
    """Completes "The metric is"."""
    found_perfect: float = np.nan
    """What a user's function gives perfect predictions, if that is the same for any rows."""

    def score(self, target: Observed, predictions: Array, counts: Array | None = None) -> Array:
        """Of (…, rows, outputs). `counts` is how often a bootstrap drew each row: (…, rows)."""
        assert self.formula is not None
        weights = np.ones(len(target.values)) if counts is None else counts
        if target.weights is not None:
            weights = weights * target.weights
        with np.errstate(all="ignore"):
            observed = target if self.takes_target else target.values
            return self.formula(observed, predictions, weights, self)

    @property
    def perfect(self) -> float:
        """The score of perfect predictions; NaN if it is unknown."""
        bound = self.bounds[self.greater_is_better]
        return bound if np.isfinite(bound) else self.found_perfect

    @property
    def sign(self) -> int:
        """Multiply a score by this, and smaller is better."""
        return -1 if self.greater_is_better else 1

    def loss(self, scores: Any) -> Array:
        """Resamples' scores (along the first axis) on the scale that is averaged and tested."""
        return self.sign * (_fisher_z(np.asarray(scores)) if self.fisher else np.asarray(scores))

    def from_loss(self, loss: Any) -> Any:
        return np.tanh(self.sign * loss) if self.fisher else self.sign * loss

    def mean(self, scores: Array) -> float:
        defined = scores[~np.isnan(scores)]
        return float(self.from_loss(self.loss(defined).mean())) if len(defined) else np.nan

    def signed_mean(self, scores: Array) -> float:
        """Smaller is better."""
        return self.sign * self.mean(scores)


error_metric = partial(Metric, bounds=(0, np.inf), is_error=True)
agreement_metric = partial(Metric, greater_is_better=True, bounds=(0, 1), has_chance_level=True)


def _fisher_z(correlations: Array) -> Array:
    """A few rows can line up by luck, and z has no bound, so one window could outweigh the rest.

    Unless most resamples are nearly perfect, such a one counts as the strongest of the others,
    or as `STRONG` if that is more.
    """
    sizes = np.minimum(np.abs(correlations), LARGEST_CORRELATION)
    ordinary = sizes <= NEARLY_PERFECT
    perfect = np.isfinite(correlations) & ~ordinary
    strongest = np.max(sizes, axis=0, where=ordinary, initial=STRONG)
    is_luck = perfect & (perfect.sum(axis=0) <= ordinary.sum(axis=0))
    return np.arctanh(np.sign(correlations) * np.where(is_luck, strongest, sizes))


def weighted_mean(values: Array, weights: Array) -> Array:
    return np.vecdot(values, weights) / weights.sum(axis=-1)
