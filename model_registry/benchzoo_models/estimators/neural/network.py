"""A feed-forward network's shape: its starting weights, its training problem and its outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit, softmax

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.neural.backpropagation import (
    BLOCK,
    Problem,
    adam_epoch,
    lbfgs,
    workspace,
)


@dataclass(frozen=True)
class Network:
    sizes: tuple[int, ...]
    rectified: bool = False
    categorical: bool = False

    def layers(self, weights: Array) -> list[Array]:
        """Views of a vector of weights: units × (inputs + 1) each, with the bias last."""
        layers, start = [], 0
        for below, above in pairwise(self.sizes):
            layers.append(
                weights[start : (start := start + above * (below + 1))].reshape(above, -1)
            )
        return layers

    def start(self, rng: np.random.Generator) -> Array:
        """Glorot and Bengio's (2010) uniform weights."""
        parts = [
            np.sqrt(6 / (below + above)) * rng.uniform(-1, 1, above * (below + 1))
            for below, above in pairwise(self.sizes)
        ]
        return np.concatenate(parts, dtype=np.float32)

    def problem(
        self, X: Array, targets: Array, decay: float, counts: Array | None = None
    ) -> Problem:
        """Fit these rows, each `counts` times, with a penalty on all weights but the biases."""
        n_weights = sum(above * (below + 1) for below, above in pairwise(self.sizes))
        penalties = np.full(n_weights, decay, dtype=np.float32)
        for layer in self.layers(penalties):
            layer[:, -1] = 0
        inputs = np.ones((len(X), X.shape[1] + 1), dtype=np.float32)
        inputs[:, :-1] = X
        return Problem(
            inputs,
            np.ascontiguousarray(targets.T, dtype=np.float32),
            np.ones(len(X), dtype=np.float32) if counts is None else counts.astype(np.float32),
            penalties,
            np.array(self.sizes, dtype=np.int64),
            self.rectified,
            self.categorical,
        )

    def activations(self, weights: Array, X: Array) -> list[Array]:
        """Rows × units for each layer, ending in the expected targets.

        In float64, so that BLAS's rounding cannot tie a row's prediction to the rows beside it.
        """
        *hidden, top = self.layers(weights.astype(np.float64))
        found = []
        for layer in hidden:
            X = X @ layer[:, :-1].T + layer[:, -1]
            found.append(np.maximum(X, 0, out=X) if self.rectified else np.tanh(X, out=X))
        sums = X @ top[:, :-1].T + top[:, -1]
        if self.categorical:
            sums = expit(sums) if len(top) == 1 else softmax(sums, axis=1)
        return [*found, sums]

    def outputs(self, stages: Array, X: Array) -> Array:
        """Stages × rows × outputs."""
        return np.array([self.activations(weights, X)[-1] for weights in stages])


def descend(problem: Problem, start: Array, iterations: Sequence[int]) -> tuple[Array, int]:
    """The weights after each number of L-BFGS iterations, and how many were run."""
    stops, order = np.unique(np.array(iterations, dtype=np.int64), return_inverse=True)
    stages = np.empty((len(stops), len(start)), dtype=np.float32)
    n_run = lbfgs(problem, start.copy(), stops, stages, workspace(problem))
    return stages[order], n_run


class Adam:
    """Kingma and Ba's (2015) optimiser, on about 20 batches an epoch of 16 to 256 rows each."""

    def __init__(self, start: Array, rate: float, rng: np.random.Generator) -> None:
        self._state = np.array([start, np.zeros_like(start), np.zeros_like(start), start])
        self._rate, self._rng, self._n_steps = float(rate), rng, 0

    def run_epoch(self, problem: Problem) -> None:
        n_rows = len(problem.inputs)
        # Weighted rows take as many steps as their copies would, up to the 20 of a full epoch.
        n_copies = max(n_rows, min(round(float(problem.counts.sum())), 20 * BLOCK))
        n_batches = -(-n_copies // min(max(n_copies // 20, 16), BLOCK))
        batch = -(-n_rows // n_batches)
        order = self._rng.permutation(n_rows)
        shuffled = problem._replace(
            inputs=problem.inputs.take(order, axis=0),
            targets=problem.targets.take(order, axis=1),
            counts=problem.counts[order],
        )
        self._n_steps = adam_epoch(
            shuffled, self._state, batch, self._rate, self._n_steps, workspace(problem)
        )

    def averaged_weights(self) -> Array:
        """Shamir and Zhang's (2013) polynomial-decay average, which stills the batches' noise."""
        return self._state[3].copy()
