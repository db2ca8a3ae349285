"""A supervised self-organising map."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.copies import random_rows
from benchzoo_models.estimators.neural.paths import PathClassifier, PathEstimator, PathRegressor
from benchzoo_models.estimators.prototypes import cell_totals, nearest


def _nearest_distinct(X: Array, codebook: Array) -> Array:
    """Of twin units the last wins. Otherwise BLAS's rounding would choose, by the table's size."""
    distinct = {unit.tobytes(): i for i, unit in enumerate(codebook + 0.0)}
    units = np.array(list(distinct.values()))
    return units[nearest(X, codebook[units])]


class _SOM(PathEstimator):
    _path_parameter = "smoothing"
    _may_be_zero = ("target_weight",)

    def __init__(
        self,
        side: int = 10,
        target_weight: float = 1.0,
        radius: float = 0.5,
        smoothing: float = 0.5,
        epochs: int = 20,
        random_state: Any = None,
    ) -> None:
        self.side = side
        self.target_weight = target_weight
        self.radius = radius
        self.smoothing = smoothing
        self.epochs = epochs
        self.random_state = random_state

    def _learn(
        self, X: Array, targets: Array, values: Sequence[float], weights: Array | None
    ) -> None:
        counts, rng = or_ones(weights, len(X)), generator(self.random_state)
        centred = targets - np.average(targets, axis=0, weights=weights)
        balance = self.target_weight * (counts @ X**2).sum() / ((counts @ centred**2).sum() or 1)
        fused = np.hstack([X, np.sqrt(balance) * centred])
        n_units, single = self.side**2, fused.astype(np.float32)
        codebook = fused[random_rows(len(X), n_units, rng, weights, replace=True)]
        radii = np.geomspace(self.radius, max(self.side / 3, self.radius), self.epochs)[::-1]
        for epoch, radius in enumerate(radii):
            # Units that start from the same row are twins.
            winners = (nearest if epoch else _nearest_distinct)(single, codebook.astype(np.float32))
            codebook = self._neighbourhood_means(
                cell_totals(fused, winners, n_units, counts), radius
            )
        # Rounding makes near twins exact twins.
        self.codebook_ = codebook[:, : X.shape[1]].round(5)
        totals = cell_totals(np.ascontiguousarray(targets), self._winners(X), n_units, counts)
        self.unit_outputs_ = np.array([self._neighbourhood_means(totals, s) for s in values])

    def _neighbourhood_means(self, totals: Array, radius: float) -> Array:
        """Each unit's mean of the rows, weighted by a Gaussian of the distance on the map."""
        steps = np.arange(self.side)
        # The floor keeps a unit that is far from every row from dividing zero by zero.
        along = np.exp(-np.minimum(((steps[:, None] - steps) / radius) ** 2 / 2, 300))
        down = along @ totals.reshape(self.side, -1)
        sums = (along @ down.reshape(self.side, self.side, -1)).reshape(totals.shape)
        return sums[:, :-1] / sums[:, -1:]

    def _winners(self, X: Array) -> Array:
        return _nearest_distinct(X, self.codebook_)

    def _outputs(self, X: Array) -> Array:
        return self.unit_outputs_[:, self._winners(X)]


class SOMRegressor(_SOM, PathRegressor):
    """An X–Y fused Kohonen map (Melssen, Wehrens and Buydens 2006) of `side` × `side` units.

    In training, a row's winning unit is the nearest in inputs and target together, the target
    carrying `target_weight` times the inputs' total variance. A new row goes to the unit nearest
    in the inputs alone. The neighbourhood's sd shrinks to `radius` units; a larger one leaves a
    stiffer map.

    Unlike the paper's, the map is trained by Kohonen's batch rule, for `epochs` passes, and the
    target's weight stays constant. A unit's prediction is the mean target of the training rows
    that their inputs alone send to it or, with Gaussian weights of sd `smoothing` units, to its
    neighbours. The map's own target layer has seen each row's answer and would be overconfident.
    """


class SOMClassifier(_SOM, PathClassifier):
    """`SOMRegressor` on class indicators: a unit's class shares are the probabilities."""
