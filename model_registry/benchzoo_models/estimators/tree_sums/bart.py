"""Bayesian additive regression trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtr, ndtri

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.copies import whole_copies
from benchzoo_models.estimators.tree_sums.bart_sampler import ABSENT, LEAF, SLOTS, Chain, sweep
from benchzoo_models.estimators.trees.bins import Table, shared_bins
from benchzoo_models.estimators.trees.ensemble import Ensemble, as_outputs
from benchzoo_models.estimators.trees.grower import targets_for
from benchzoo_models.estimators.trees.growth import NODE
from benchzoo_models.estimators.trees.staged import Staged, StagedClassifier, StagedRegressor

_CUTS, _THINNING = 100, 8


@dataclass(eq=False, repr=False, kw_only=True)
class _Bart(Staged):
    path: ClassVar[str] = "n_draws"

    n_trees: int = 80
    k: float = 2.0
    n_draws: int = 40
    burn_in: int = 150
    random_state: Any = None

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        table, rng = shared_bins(X, _CUTS, weights), generator(self.random_state)
        targets = targets_for(y, self._n_classes).T
        means = np.average(targets, axis=1, weights=weights)
        self.start_ = ndtri(means) if self._n_classes else means
        latent = np.tile(self.start_[:, None], len(y)) if self._n_classes else targets
        chain = Chain(
            np.full((self.n_trees, SLOTS), ABSENT),
            np.zeros((self.n_trees, SLOTS), dtype=np.int64),
            np.zeros((self.n_trees, SLOTS, len(targets))),
            np.ones((self.n_trees, len(y)), dtype=np.uint8),
            latent.copy(),
            np.ascontiguousarray(latent - self.start_[:, None], dtype=np.float32),
            np.empty(0, np.float32) if weights is None else weights.astype(np.float32),
            whole_copies(weights, len(y)),
        )
        chain.columns[:, 1] = LEAF
        signs = np.ascontiguousarray(2 * targets[: self._n_classes] - 1)
        reach = 3.0 if self._n_classes else float(np.ptp(y)) / 2 or 1e-9
        variance = (reach / self.k) ** 2 / self.n_trees
        setting = table.bins.astype(np.uint8), table.n_bins, signs, variance
        sweep(chain, *setting, int(self.burn_in), rng)
        self.draws_ = []
        for _ in range(self.n_draws):
            sweep(chain, *setting, _THINNING, rng)
            self.draws_.append(_as_ensemble(chain, table))

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        total, means = np.zeros((len(X), len(self.start_))), []
        for count, draw in enumerate(self.draws_, 1):
            scores = self.start_ + draw.totals(X)[0]
            total += ndtr(scores) if self._n_classes else scores
            if count in values:
                means.append(as_outputs(total / count, self._n_classes))
        found = np.array(means)
        return found / found.sum(axis=2, keepdims=True) if self._n_classes else found


def _as_ensemble(chain: Chain, table: Table) -> Ensemble:
    present = np.flatnonzero(chain.columns != ABSENT)
    tree, slot = np.divmod(present, SLOTS)
    starts, splits = np.searchsorted(tree, np.arange(tree[-1] + 2)), chain.columns[tree, slot] >= 0
    nodes = np.zeros(len(present), dtype=NODE)
    nodes["column"] = columns = chain.columns[tree, slot] * splits
    nodes["left"] = (np.searchsorted(present, present + slot) - starts[tree]) * splits
    nodes["threshold"] = table.thresholds(columns, chain.cuts[tree, slot] * splits)
    nodes["strength"] = np.where(splits, 0, -np.inf)
    return Ensemble(nodes, chain.values[tree, slot], starts)


class BartRegressor(_Bart, StagedRegressor):
    """The posterior mean of a sum of `n_trees` small trees (Chipman, George and McCulloch 2010).

    The priors are the paper's defaults: half the target's range is `k` prior standard deviations
    of the sum. After `burn_in` sweeps, every eighth is kept until there are `n_draws`. Trees have
    at most six levels, and a column is cut at up to 100 quantiles.
    """


class BartClassifier(_Bart, StagedClassifier):
    """`BartRegressor` with a probit link.

    More than two classes share their trees. Each has a probit against the rest, and those
    probabilities are scaled to add up to 1.
    """
