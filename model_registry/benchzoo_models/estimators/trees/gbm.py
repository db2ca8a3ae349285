"""Friedman's stochastic gradient boosting."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from scipy.special import expit, softmax

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.trees.bins import shared_bins
from benchzoo_models.estimators.trees.ensemble import pack, tree_leaves
from benchzoo_models.estimators.trees.grower import Grower, targets_for
from benchzoo_models.estimators.trees.growth import Growth
from benchzoo_models.estimators.trees.sampling import Sampler, count_for
from benchzoo_models.estimators.trees.staged import (
    Staged,
    StagedClassifier,
    StagedRegressor,
    through_link,
)

Derivatives = Callable[[Array], tuple[Array, Array | None]]
"""From scores to a loss's residuals and curvatures: rows × outputs, each for a weight of 1.
Without curvatures, a leaf's step is its mean residual."""


@dataclass(eq=False, repr=False, kw_only=True)
class Gbm(Staged):
    n_trees: int = 300
    learning_rate: float = 0.05
    max_depth: int = 4
    min_leaf: int = 5
    subsample: float = 0.5
    column_share: float = 1.0
    random_state: Any = None

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        targets, k = targets_for(y, self._n_classes), self._n_classes
        self.start_ = np.average(targets, axis=0, weights=weights)
        if k:
            odds_against = 1 - self.start_ if k == 2 else 1
            self.start_ = np.log(self.start_ / odds_against)

        def derivatives(scores: Array) -> tuple[Array, Array | None]:
            fitted = softmax(scores, axis=1) if k > 2 else expit(scores) if k else scores
            return targets - fitted, fitted * (1 - fitted) if k else None

        self.trees_ = pack(self._boost(X, self.start_, derivatives, weights))

    def _boost(
        self, X: Array, start: Array, derivatives: Derivatives, weights: Array | None
    ) -> Iterator[tuple[Array, Array]]:
        rng, k = generator(self.random_state), self._n_classes
        growth = Growth(
            count_for(self.column_share, X.shape[1]),
            max_depth=int(self.max_depth),
            min_leaf=float(self.min_leaf),
        )
        grower = Grower(shared_bins(X, 256, weights), len(start), growth, rng)
        rows, scores = Sampler(len(X), weights), np.tile(start, (len(X), 1))
        rate = self.learning_rate * ((k - 1) / k if k > 2 else 1)
        for _ in range(self.n_trees):
            residuals, curvatures = derivatives(scores)
            sample = rows.subsample(self.subsample, rng)
            tree = grower.grow(residuals, sample)
            leaves = tree_leaves(tree.nodes, X)
            if curvatures is not None:
                _newton_steps(tree.means, leaves, sample, curvatures)
            steps = rate * tree.means
            scores += steps.take(leaves, axis=0)
            yield tree.nodes, steps

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        return through_link(self.start_ + self.trees_.running_totals(X, values), self._n_classes)


@njit(cache=True)
def _newton_steps(means: Array, leaves: Array, weights: Array, curvatures: Array) -> None:
    """Turn each leaf's mean residuals into a Newton step, in place."""
    sizes, totals = np.zeros(len(means)), np.zeros(means.shape)
    for row, leaf in enumerate(leaves):
        sizes[leaf] += weights[row]
        for c in range(means.shape[1]):
            totals[leaf, c] += weights[row] * curvatures[row, c]
    for leaf in range(len(means)):
        for c in range(means.shape[1]):
            means[leaf, c] *= sizes[leaf] / (totals[leaf, c] + 0.1)


class GbmRegressor(Gbm, StagedRegressor):
    """Stochastic gradient boosting (Friedman 2001, 2002) of the squared error.

    Each of `n_trees` trees is fitted to the residuals of a `subsample` of the rows and added at
    `learning_rate`. It has `max_depth` levels and leaves of `min_leaf` sampled rows, and each node
    tries a `column_share` of the columns. A column with over 256 distinct values is cut only at
    that many quantiles.
    """


class GbmClassifier(Gbm, StagedClassifier):
    """`GbmRegressor` for the binomial or multinomial deviance, with one Newton step in each leaf.

    Two departures from the paper: all classes share each round's tree, and 0.1 is added to a
    leaf's curvature, which bounds its step when the probabilities are near 0 or 1.
    """
