"""Networks of Gaussian units: on cluster centres, or on every training row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.kernels import (
    Kernel,
    distance_scale,
    row_blocks,
    squared_distances,
)
from benchzoo_models.estimators.neural.paths import PathClassifier, PathEstimator, PathRegressor
from benchzoo_models.estimators.neural.readout import RidgeReadout
from benchzoo_models.estimators.prototypes import k_means


class _RBFNetwork(RidgeReadout):
    def __init__(
        self,
        hidden_units: int = 100,
        width: float = 1.0,
        penalty: float = 0.01,
        random_state: Any = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.width = width
        self.penalty = penalty
        self.random_state = random_state

    def _place_units(self, X: Array, weights: Array | None) -> None:
        self.centres_ = k_means(X, self.hidden_units, generator(self.random_state), weights)
        self.kernel_ = Kernel("rbf", self.width * distance_scale(X, weights))

    def _hidden(self, X: Array) -> Array:
        return self.kernel_(X, self.centres_)


class RBFNetworkRegressor(_RBFNetwork, PathRegressor):
    """Moody and Darken's (1989) radial basis function network, with a ridge penalty.

    At most `hidden_units` Gaussian units lie at the k-means centres of the standardised inputs.
    Unlike the paper's, they share one sd: `width` times the rows' root mean square distance from
    their mean. The output weights' `penalty` is a ratio to the units' total variance.
    """


class RBFNetworkClassifier(_RBFNetwork, PathClassifier):
    """`RBFNetworkRegressor` on class indicators, calibrated on its leave-one-out predictions."""


class _GRNN(PathEstimator):
    _path_parameter = "width"

    def __init__(self, width: float = 0.15) -> None:
        self.width = width

    def _learn(
        self, X: Array, targets: Array, values: Sequence[float], weights: Array | None
    ) -> None:
        self.rows_, self.counts_ = X, or_ones(weights, len(X))[:, None]
        self.targets_ = self.counts_ * targets
        self.widths_ = np.array(values) * distance_scale(X, weights)

    def _outputs(self, X: Array) -> Array:
        outputs = np.empty((len(self.widths_), len(X), self.targets_.shape[1]))
        for rows in row_blocks(len(X), len(self.rows_)):
            excess = squared_distances(X[rows], self.rows_)
            # The nearest row then weighs 1, so a far row's weights cannot all underflow.
            excess -= excess.min(axis=1, keepdims=True)
            for output, width in zip(outputs, self.widths_, strict=True):
                weights = Kernel("rbf").profile(excess * width**-2)
                output[rows] = weights @ self.targets_ / (weights @ self.counts_)
        return outputs


class GRNNRegressor(_GRNN, PathRegressor):
    """Specht's (1991) general regression network: a Gaussian-weighted mean of all the targets.

    The Gaussian's sd is `width` times the standardised rows' root mean square distance from
    their mean.
    """


class GRNNClassifier(_GRNN, PathClassifier):
    """`GRNNRegressor` on class indicators, which is Specht's (1990) probabilistic network."""
