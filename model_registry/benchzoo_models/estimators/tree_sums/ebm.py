"""The explainable boosting machine: a sum of boosted terms in single columns and in pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.tree_sums.additive_terms import (
    Terms,
    boost_terms,
    interaction_gains,
)
from benchzoo_models.estimators.trees.bins import binned, gaps_lowest
from benchzoo_models.estimators.trees.grower import targets_for
from benchzoo_models.estimators.trees.staged import (
    Staged,
    StagedClassifier,
    StagedRegressor,
    starting_scores,
    through_link,
)

_BINS, _PAIR_BINS, _PAIRED_COLUMNS, _PARTS = 128, 12, 16, 5
Columns = tuple[int, ...]


class _Grid:
    """The columns' bins: fine ones for a column alone, and coarse ones for pairs."""

    def __init__(self, X: Array, weights: Array | None) -> None:
        self.edges = {}
        for n_sides, most in ((1, _BINS), (2, _PAIR_BINS)):
            table = binned(gaps_lowest(X), most, weights)
            edges = [table.thresholds(j, np.arange(n - 1)) for j, n in enumerate(table.n_bins)]  # type: ignore[arg-type]
            self.edges[n_sides] = edges

    def bins(self, X: Array) -> dict[int, Array]:
        columns = gaps_lowest(X).T
        return {
            n_sides: np.array(list(map(np.searchsorted, edges, columns)), dtype=np.uint8)
            for n_sides, edges in self.edges.items()
        }

    def terms(self, bins: dict[int, Array], terms: list[Columns], unordered: set[int]) -> Terms:
        """`terms` are all single columns, or all pairs."""
        columns = np.array(terms).T
        sizes = np.array([len(edges) + 1 for edges in self.edges[len(columns)]])[columns]
        cells = bins[len(columns)][columns[0]]
        if len(columns) == 2:
            cells = cells * sizes[1, :, None].astype(np.uint8) + bins[2][columns[1]]
        shapes = np.c_[sizes.T, np.ones((len(terms), 2 - len(columns)), dtype=np.int64)]
        is_unordered = np.isin(columns[0], list(unordered)) & (len(columns) == 1)
        return Terms(np.ascontiguousarray(cells), np.ascontiguousarray(shapes), is_unordered)


@dataclass(eq=False, repr=False, kw_only=True)
class _ExplainableBoosting(Staged):
    allows_gaps: ClassVar[bool] = True
    path: ClassVar[str] = "n_bags"

    n_bags: int = 5
    n_pairs: int = 10
    learning_rate: float = 0.1
    cuts_tried: int = 4
    categorical_features: Sequence[int] | None = None
    random_state: Any = None

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        rng, self.grid_ = generator(self.random_state), _Grid(X, weights)
        bins, targets = self.grid_.bins(X), targets_for(y, self._n_classes).T
        self.start_, self.bags_ = starting_scores(y, self._n_classes, weights), []
        counts = or_ones(weights, len(y))
        # Neighbours in the target go to different parts, so that each part resembles the whole.
        order, part = np.lexsort([rng.random(len(y)), y]), np.arange(len(y)) % min(_PARTS, len(y))
        for bag in range(self.n_bags):
            is_held = part == bag % (part.max() + 1)
            rows = np.r_[order[~is_held], order[is_held]]
            own = {n_sides: each[:, rows] for n_sides, each in bins.items()}
            known = targets[:, rows].copy(), counts[rows]
            self.bags_.append(self._bag(own, *known, int(np.sum(~is_held)), rng))

    def _bag(
        self,
        bins: dict[int, Array],
        targets: Array,
        weights: Array,
        n_training: int,
        rng: np.random.Generator,
    ) -> list[tuple[list[Columns], Array]]:
        """The single columns and then the pairs, each with their tables."""
        scores = np.repeat(self.start_[:, None], targets.shape[1], axis=1)
        has_classes, unordered = bool(self._n_classes), set(self.categorical_features or ())

        def boosted(columns: list[Columns]) -> tuple[list[Columns], Array]:
            terms = self.grid_.terms(bins, columns, unordered)
            # A round steps once along every term, and many like terms would overshoot together.
            rate = self.learning_rate * min(1.0, 20 / len(columns))
            setting = n_training, has_classes, rate, int(self.cuts_tried), rng
            return columns, boost_terms(terms, targets, scores, weights, *setting)

        singles = boosted([(j,) for j in range(len(bins[1]))])
        values = np.take_along_axis(singles[1], bins[1][:, None, :2000], axis=2)
        shares = weights[:2000] / weights[:2000].sum()
        effects = (values - (values @ shares)[..., None]) ** 2 @ shares
        leading = np.argsort(-effects.sum(axis=1), kind="stable")[:_PAIRED_COLUMNS]
        if not (self.n_pairs and (pairs := list(combinations(leading.tolist(), 2)))):
            return [singles]
        training = self.grid_.terms({2: bins[2][:, :n_training]}, pairs, set())  # type: ignore[arg-type]
        known = (each[:, :n_training].copy() for each in (targets, scores))
        gains = interaction_gains(training, *known, weights[:n_training], has_classes, rng)
        chosen = np.argsort(-gains, kind="stable")[: self.n_pairs]
        return [singles, boosted([pairs[index] for index in chosen])]

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        bins, totals = self.grid_.bins(X), np.zeros((len(self.bags_), len(self.start_), len(X)))
        for total, bag in zip(totals, self.bags_, strict=True):
            for columns, tables in bag:
                terms = self.grid_.terms(bins, columns, set())
                for table, cells in zip(tables, terms.cells, strict=True):
                    total += table.take(cells, axis=1)
        means = np.array([totals[:count].mean(axis=0).T for count in values])
        return through_link(self.start_ + means, self._n_classes)


class ExplainableBoostingRegressor(_ExplainableBoosting, StagedRegressor):
    """Boosted additive terms with pairwise interactions (Lou et al. 2012, 2013).

    Each round steps along every column in turn, at `learning_rate`, by the best of `cuts_tried`
    random cuts. The levels of the columns in `categorical_features` each take their own step. The
    `n_pairs` strongest pairs among the 16 leading columns are then boosted in the same way. Each of
    `n_bags` fits stops early on a different fifth of the rows, and their scores are averaged. A
    weighted row lies whole in one fifth.
    """


class ExplainableBoostingClassifier(_ExplainableBoosting, StagedClassifier):
    """`ExplainableBoostingRegressor` with the logistic or softmax loss."""
