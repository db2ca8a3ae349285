"""Networks of one hidden layer, trained by L-BFGS with weight decay: alone, or as a committee."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.neural.network import Network, descend
from benchzoo_models.estimators.neural.paths import PathClassifier, PathEstimator, PathRegressor
from benchzoo_models.estimators.solvers.spectrum import principal_axes
from benchzoo_models.estimators.trees.sampling import Sampler


class _NeuralNet(PathEstimator):
    _path_parameter = "max_iter"
    _may_be_zero = ("decay",)

    def __init__(
        self,
        hidden_units: int = 12,
        decay: float = 0.3,
        max_iter: int = 200,
        n_networks: int = 1,
        bootstrap: bool = False,
        variance_kept: float | None = None,
        random_state: Any = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.decay = decay
        self.max_iter = max_iter
        self.n_networks = n_networks
        self.bootstrap = bootstrap
        self.variance_kept = variance_kept
        self.random_state = random_state

    def _learn(
        self, X: Array, targets: Array, values: Sequence[int], weights: Array | None
    ) -> None:
        rng = generator(self.random_state)
        self.projection_ = None
        if self.variance_kept is not None:
            self.projection_ = _leading_components(X, self.variance_kept, weights)
            X = X @ self.projection_
        sizes = (X.shape[1], self.hidden_units, targets.shape[1])
        self.network_ = Network(sizes, categorical=is_classifier(self))
        self.weights_, self.n_iter_ = [], 1
        for _ in range(self.n_networks):
            if self.bootstrap:
                counts = Sampler(len(X), weights).bootstrap(rng)
                rows = counts > 0
                problem = self.network_.problem(X[rows], targets[rows], self.decay, counts[rows])
            else:
                problem = self.network_.problem(X, targets, self.decay, weights)
            stages, n_run = descend(problem, self.network_.start(rng), values)
            self.weights_.append(stages)
            self.n_iter_ = max(self.n_iter_, n_run)

    def _outputs(self, X: Array) -> Array:
        if self.projection_ is not None:
            X = X @ self.projection_
        return np.mean([self.network_.outputs(stages, X) for stages in self.weights_], axis=0)


def _leading_components(X: Array, variance_kept: float, weights: Array | None) -> Array:
    """Columns × components of centred X, scaled so that the scores' mean variance is 1."""
    variances, axes = principal_axes(X.T, weights)
    if not axes.size:
        return axes.T
    kept = 1 + np.count_nonzero(np.cumsum(variances) < variance_kept * variances.sum())
    return axes[:kept].T / np.sqrt(variances[:kept].mean())


class NeuralNetRegressor(_NeuralNet, PathRegressor):
    """One layer of `hidden_units` tanh units, trained by at most `max_iter` steps of L-BFGS.

    It minimises the sum of squared errors plus `decay` times the sum of squared weights, on
    standardised inputs and target (Ripley 1996, chapter 5). Ripley's units are logistic, which
    spans the same functions, and he penalises the biases too.

    The prediction is the mean of `n_networks` networks from different random starts, each on its
    own bootstrap sample if `bootstrap` is set. With `variance_kept`, the inputs are the fewest
    principal components that hold that share of the variance; they keep their relative sizes.
    """


class NeuralNetClassifier(_NeuralNet, PathClassifier):
    """`NeuralNetRegressor` with logistic or softmax outputs, and the deviance as its loss."""
