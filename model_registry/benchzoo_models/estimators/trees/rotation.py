"""The rotation forest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.copies import FEW_COPIES, random_rows, whole_copies
from benchzoo_models.estimators.trees.bins import binned
from benchzoo_models.estimators.trees.ensemble import as_outputs, pack
from benchzoo_models.estimators.trees.grower import Grower, targets_for
from benchzoo_models.estimators.trees.growth import Growth
from benchzoo_models.estimators.trees.sampling import count_for
from benchzoo_models.estimators.trees.staged import Staged, StagedClassifier, StagedRegressor


class _Rotation(NamedTuple):
    groups: Array
    """Groups × size column numbers. The last group is filled up with a column of zeros."""
    axes: Array

    def apply(self, columns: Array) -> Array:
        """From columns × rows to rows × components."""
        return (self.axes @ columns[self.groups]).reshape(self.groups.size, -1).T


@dataclass(eq=False, repr=False, kw_only=True)
class _RotationForest(Staged):
    path: ClassVar[str] = "min_split"

    n_trees: int = 50
    group_size: int = 3
    min_split: int = 2
    random_state: Any = None

    def _grow(self, X: Array, y: Array, weights: Array | None) -> None:
        rng, targets = generator(self.random_state), targets_for(y, self._n_classes)
        self.column_centres_, self.column_scales_ = centre_and_scale(X, weights)
        columns = self._columns(X)
        counts, self.trees_ = or_ones(weights, len(X)), []
        for _ in range(self.n_trees):
            rotation = self._rotation(columns, y, weights, rng)
            growth = Growth(rotation.groups.size, min_split=float(self.min_split))
            table = binned(rotation.apply(columns), 256, weights)
            tree = Grower(table, targets.shape[1], growth, rng).grow(targets, counts)
            self.trees_.append((rotation, pack([(tree.nodes, tree.means)])))

    def _columns(self, X: Array) -> Array:
        columns = np.zeros((X.shape[1] + 1, len(X)))
        columns[:-1] = ((X - self.column_centres_) / self.column_scales_).T
        return columns

    def _rotation(
        self, columns: Array, y: Array, weights: Array | None, rng: np.random.Generator
    ) -> _Rotation:
        n_columns, n_rows = len(columns) - 1, len(y)
        size = min(self.group_size, n_columns)
        filler = np.full(-n_columns % size, n_columns)
        groups = np.concatenate([rng.permutation(n_columns), filler]).reshape(-1, size)
        rows, counts = _samples(len(groups), n_rows, weights, rng)
        sample = columns[groups[:, :, None], rows[:, None, :]]
        if self._n_classes:
            classes = rng.random((len(groups), self._n_classes)) < 0.5
            kept = np.take_along_axis(classes, y[rows], axis=1)
            kept[~(kept * counts).any(axis=1)] = True
            counts *= kept
        centres = sample @ (counts / counts.sum(axis=1, keepdims=True))[:, :, None]
        sample = (sample - centres) * np.sqrt(counts)[:, None, :]
        return _Rotation(groups, np.linalg.eigh(sample @ sample.mT).eigenvectors.mT)

    def _stages(self, X: Array, values: Sequence[int]) -> Array:
        columns = self._columns(X)
        total = sum(
            tree.totals(np.ascontiguousarray(rotation.apply(columns)), values)
            for rotation, tree in self.trees_
        )
        return as_outputs(np.divide(total, len(self.trees_)), self._n_classes)


def _samples(
    n_groups: int, n_rows: int, weights: Array | None, rng: np.random.Generator
) -> tuple[Array, Array]:
    """For each group, the rows of a bootstrap sample of 75%, and their weights in it."""
    copies = whole_copies(weights, n_rows)
    each, n_drawn = or_ones(weights, n_rows) / copies, count_for(0.75, int(copies.sum()))
    if copies.mean() <= FEW_COPIES:
        rows = random_rows(n_rows, n_groups * n_drawn, rng, weights, True).reshape(n_groups, -1)
        return rows, each[rows]
    counts = each * rng.multinomial(n_drawn, copies / copies.sum(), n_groups)
    return np.broadcast_to(np.arange(n_rows), counts.shape), counts


class RotationForestRegressor(_RotationForest, StagedRegressor):
    """The rotation forest (Rodríguez, Kuncheva and Alonso 2006) for a numeric target.

    For each of `n_trees` trees the standardised columns are dealt into groups of `group_size`, and
    each group is turned onto the principal axes of a bootstrap sample of 75% of the rows. The tree
    then grows on all rows, and splits nodes of `min_split` rows or more. It is an unpruned CART
    tree on 256 quantiles of each component, where the paper has C4.5.
    """


class RotationForestClassifier(_RotationForest, StagedClassifier):
    """`RotationForestRegressor` with Gini splits. Each group's axes come from random classes."""
