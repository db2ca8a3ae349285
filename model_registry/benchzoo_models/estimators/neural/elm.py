"""The extreme learning machine: random hidden units under a ridge regression."""

from typing import Any

import numpy as np

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.kernels import distance_scale
from benchzoo_models.estimators.neural.paths import PathClassifier, PathRegressor
from benchzoo_models.estimators.neural.readout import RidgeReadout


class _ELM(RidgeReadout):
    def __init__(
        self,
        hidden_units: int = 200,
        weight_scale: float = 1.0,
        penalty: float = 0.01,
        random_state: Any = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.weight_scale = weight_scale
        self.penalty = penalty
        self.random_state = random_state

    def _place_units(self, X: Array, weights: Array | None) -> None:
        rng = generator(self.random_state)
        shape = (X.shape[1], self.hidden_units)
        scale = self.weight_scale / distance_scale(X, weights)
        self.input_weights_ = rng.normal(scale=scale, size=shape)
        self.biases_ = rng.normal(size=self.hidden_units)

    def _hidden(self, X: Array) -> Array:
        sums = X @ self.input_weights_
        sums += self.biases_
        return np.tanh(sums, out=sums)


class ELMRegressor(_ELM, PathRegressor):
    """Huang, Zhu and Siew's (2006) extreme learning machine, with a ridge penalty.

    The `hidden_units` tanh units are never trained. Their biases are standard normal, and their
    weights are normal with a size that gives the weighted sums a standard deviation of about
    `weight_scale`. The output weights' `penalty` is a ratio to the units' total variance.
    """


class ELMClassifier(_ELM, PathClassifier):
    """`ELMRegressor` on class indicators, calibrated on its leave-one-out predictions."""
