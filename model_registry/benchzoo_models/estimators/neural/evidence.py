"""A network that sets its own weight decay, by maximising the Bayesian evidence."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.linalg import eigvalsh
from sklearn.base import is_classifier

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.neural.network import Network, descend
from benchzoo_models.estimators.neural.paths import PathClassifier, PathEstimator, PathRegressor

_STEPS_PER_ROUND = 40
_JACOBIAN_ROWS = 2048
_DECAY_RANGE = (1e-3, 1e4)
"""Below it float32 cannot resolve the Hessian; above it the network is a constant anyway."""


class _BayesianNet(PathEstimator):
    _path_parameter = "rounds"

    def __init__(self, hidden_units: int = 8, rounds: int = 8, random_state: Any = None) -> None:
        self.hidden_units = hidden_units
        self.rounds = rounds
        self.random_state = random_state

    def _learn(
        self, X: Array, targets: Array, values: Sequence[int], weights: Array | None
    ) -> None:
        sizes = (X.shape[1], self.hidden_units, targets.shape[1])
        self.network_ = Network(sizes, categorical=is_classifier(self))
        point, self.decay_ = self.network_.start(generator(self.random_state)), 1.0
        problem, stages = self.network_.problem(X, targets, self.decay_, weights), []
        for _ in range(max(values)):
            # The prior covers the biases too, or the evidence would not be finite.
            problem.penalties[:] = self.decay_
            point = descend(problem, point, [_STEPS_PER_ROUND])[0][0]
            stages.append(point)
            self._reestimate(point, X, targets, or_ones(weights, len(X)))
        self.weights_ = np.array([stages[rounds - 1] for rounds in values])

    def _reestimate(self, weights: Array, X: Array, targets: Array, counts: Array) -> None:
        curvatures = np.maximum(gauss_newton_spectrum(self.network_, weights, X, counts), 0)
        self.effective_weights_ = float(np.sum(curvatures / (curvatures + self.decay_)))
        precision = self.effective_weights_ / max(float(weights @ weights), 1e-12)
        noise = 1.0
        if not self.network_.categorical:
            residuals = self.network_.activations(weights, X)[-1] - targets
            noise = counts @ residuals[:, 0] ** 2 / max(counts.sum() - self.effective_weights_, 1)
        self.decay_ = float(np.clip(precision * noise, *_DECAY_RANGE))

    def _outputs(self, X: Array) -> Array:
        return self.network_.outputs(self.weights_, X)


def gauss_newton_spectrum(
    network: Network, weights: Array, X: Array, counts: Array | None = None
) -> Array:
    """The eigenvalues of the loss's Gauss–Newton Hessian JᵀJ, give or take some zeros."""
    roots = np.sqrt(or_ones(counts, len(X)))[:, None]
    parts = (slice(first, first + _JACOBIAN_ROWS) for first in range(0, len(X), _JACOBIAN_ROWS))
    blocks = (
        block for rows in parts for block in _jacobians(network, weights, X[rows], roots[rows])
    )
    if len(X) * network.sizes[-1] < len(weights):
        jacobian = np.vstack(list(blocks))
        return eigvalsh(jacobian @ jacobian.T, check_finite=False)
    return eigvalsh(sum(block.T @ block for block in blocks), check_finite=False)


def _jacobians(network: Network, weights: Array, X: Array, scales: Array) -> Iterator[Array]:
    """For each output, rows × weights: slopes times a square root of the loss's curvature."""
    hidden, expected = network.activations(weights, X)
    outgoing, k = network.layers(weights)[1][:, :-1], expected.shape[1]
    for c in range(k):
        if not network.categorical:
            root = np.ones_like(expected)
        elif k == 1:
            root = np.sqrt(expected * (1 - expected))
        else:
            root = np.sqrt(expected[:, [c]]) * (np.eye(k)[c] - expected)
        root *= scales
        yield np.hstack([_outer(root @ outgoing * (1 - hidden**2), X), _outer(root, hidden)])


def _outer(errors: Array, inputs: Array) -> Array:
    padded = np.hstack([inputs, np.ones((len(inputs), 1))], dtype=np.float32)
    return np.einsum("ij,ik->ijk", errors.astype(np.float32), padded).reshape(len(inputs), -1)


class BayesianNetRegressor(_BayesianNet, PathRegressor):
    """One layer of `hidden_units` tanh units, with MacKay's (1992) evidence-tuned weight decay.

    Each of the `rounds` trains the network further, counts the weights that the data determine
    (`effective_weights_`) and re-estimates `decay_`: the noise variance over the weights' prior
    variance. The count uses the Gauss–Newton Hessian, as in Foresee and Hagan (1997). They
    re-estimate after every Levenberg–Marquardt step; here 40 steps of L-BFGS lie between two
    estimates, which has the same fixed points and needs far fewer Hessians.
    """


class BayesianNetClassifier(_BayesianNet, PathClassifier):
    """`BayesianNetRegressor` with a logistic or softmax likelihood, which has no noise variance.

    The probabilities are those of the most probable weights.
    """
