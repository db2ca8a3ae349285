"""AdaBoost: R2 for numbers and SAMME for classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.trees.bins import shared_bins
from benchzoo_models.estimators.trees.ensemble import as_outputs, batches, pack, tree_leaves
from benchzoo_models.estimators.trees.grower import Grower, targets_for
from benchzoo_models.estimators.trees.growth import Growth
from benchzoo_models.estimators.trees.staged import Staged, StagedClassifier, StagedRegressor


@dataclass(eq=False, repr=False, kw_only=True)
class _AdaBoost(Staged):
    n_trees: int = 100
    learning_rate: float = 1.0
    max_depth: int = 6
    random_state: Any = None

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        targets = targets_for(y, self._n_classes)
        growth = Growth(X.shape[1], max_depth=int(self.max_depth))
        rng = generator(self.random_state)
        grower = Grower(shared_bins(X, 256, weights), targets.shape[1], growth, rng)
        self.trees_ = pack(self._boost(grower, X, targets, or_ones(weights, len(X))))

    def _boost(
        self, grower: Grower, X: Array, targets: Array, counts: Array
    ) -> Iterator[tuple[Array, Array]]:
        raise NotImplementedError


class AdaBoostRegressor(_AdaBoost, StagedRegressor):
    """AdaBoost.R2 (Drucker 1997) with the linear loss.

    Each of up to `n_trees` trees of `max_depth` grows on a weighted bootstrap sample, and rows that
    it fits badly gain weight, at `learning_rate`. Boosting ends when the mean loss reaches 0.5.
    The prediction is the trees' weighted median.
    """

    def _boost(
        self, grower: Grower, X: Array, targets: Array, counts: Array
    ) -> Iterator[tuple[Array, Array]]:
        weights, n_drawn = counts / counts.sum(), max(len(X), round(counts.sum()))
        self.votes_: list[float] = []
        for _ in range(self.n_trees):
            tree = grower.grow(targets, grower.rng.multinomial(n_drawn, weights).astype(np.float64))
            errors = np.abs(tree.means[:, 0].take(tree_leaves(tree.nodes, X)) - targets[:, 0])
            losses = errors / max(errors.max(), 1e-10)
            loss = max(weights @ losses, 1e-10)
            if loss >= 0.5 and self.votes_:
                return
            self.votes_.append(self.learning_rate * np.log(max((1 - loss) / loss, 1.0)))
            yield tree.nodes, tree.means
            weights *= np.exp(self.votes_[-1] * (losses - 1))
            weights /= weights.sum()

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        return np.concatenate([self._medians(rows, values) for rows in batches(X)], axis=1)

    def _medians(self, X: Array, values: Sequence[int]) -> Array:
        predictions = self.trees_.values[:, 0].take(self.trees_.leaves(X).T)
        rows, medians = np.arange(len(X)), []
        for n_trees in values:
            order = predictions[:, :n_trees].argsort(axis=1)
            votes = np.take(self.votes_, order).cumsum(axis=1)
            middle = (votes >= votes[:, -1:] / 2).argmax(axis=1)
            medians.append(predictions[rows, order[rows, middle], None])
        return np.array(medians)


@dataclass(eq=False, repr=False, kw_only=True)
class AdaBoostClassifier(_AdaBoost, StagedClassifier):
    """SAMME (Zhu et al. 2009), which for two classes is Freund and Schapire's AdaBoost.M1.

    Each of up to `n_trees` trees of `max_depth` grows on weighted rows, and rows that it gets wrong
    gain weight, at `learning_rate`. Boosting ends at a tree no better than chance. Probabilities
    are the softmax of the weighted votes, the link that the exponential loss implies. A faultless
    tree counts as wrong on half a row, which keeps its vote finite.
    """

    learning_rate: float = 0.2
    max_depth: int = 2

    def _boost(
        self, grower: Grower, X: Array, targets: Array, counts: Array
    ) -> Iterator[tuple[Array, Array]]:
        k, weights, total = self._n_classes, counts.copy(), counts.sum()
        codes = as_outputs(targets, k).argmax(axis=1)
        for _ in range(self.n_trees):
            tree = grower.grow(targets, weights)
            chosen = as_outputs(tree.means, k).argmax(axis=1)
            wrong = chosen.take(tree_leaves(tree.nodes, X)) != codes
            error = (weights @ wrong or 0.5) / total
            vote = self.learning_rate * np.log(max((k - 1) * (1 - error) / error, 1.0))
            yield tree.nodes, vote * np.eye(k)[chosen]
            if vote < 1e-10:
                return
            weights *= np.exp(vote * wrong)
            weights /= weights.sum() / total

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        return softmax(self.trees_.running_totals(X, values), axis=-1)
