"""Networks of several hidden layers, trained by Adam, from a random or a pretrained start."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.base import is_classifier

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.neural.network import Adam, Network
from benchzoo_models.estimators.neural.paths import PathClassifier, PathEstimator, PathRegressor


class _DeepNet(PathEstimator):
    _path_parameter = "epochs"
    _may_be_zero: ClassVar[tuple[str, ...]] = ("decay",)
    _rectified = True

    def __init__(
        self,
        hidden_layers: int = 2,
        hidden_units: int = 48,
        decay: float = 0.5,
        learning_rate: float = 0.01,
        epochs: int = 100,
        random_state: Any = None,
    ) -> None:
        self.hidden_layers = hidden_layers
        self.hidden_units = hidden_units
        self.decay = decay
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.random_state = random_state

    def _learn(
        self, X: Array, targets: Array, values: Sequence[int], weights: Array | None
    ) -> None:
        rng = generator(self.random_state)
        sizes = (X.shape[1], *[self.hidden_units] * self.hidden_layers, targets.shape[1])
        self.network_ = Network(sizes, self._rectified, is_classifier(self))
        problem = self.network_.problem(X, targets, self.decay, weights)
        adam, stages = Adam(self._start(X, weights, rng), self.learning_rate, rng), {}
        for epoch in range(1, max(values) + 1):
            adam.run_epoch(problem)
            if epoch in values:
                stages[epoch] = adam.averaged_weights()
        self.weights_ = np.array([stages[epoch] for epoch in values])

    def _start(self, X: Array, counts: Array | None, rng: np.random.Generator) -> Array:
        return self.network_.start(rng)

    def _outputs(self, X: Array) -> Array:
        return self.network_.outputs(self.weights_, X)


class DeepNetRegressor(_DeepNet, PathRegressor):
    """A multilayer perceptron: `hidden_layers` layers of `hidden_units` rectified linear units.

    Adam (Kingma and Ba 2015) minimises the sum of squared errors plus `decay` times the sum of
    squared weights, on standardised inputs and target, in `epochs` passes over the rows. The
    `learning_rate` stays constant, and an average of the recent weights makes the predictions.
    """


class DeepNetClassifier(_DeepNet, PathClassifier):
    """`DeepNetRegressor` with logistic or softmax outputs, and the deviance as its loss."""


class _AutoencoderNet(_DeepNet):
    _may_be_zero = ("decay", "corruption")
    _rectified = False

    def __init__(
        self,
        hidden_layers: int = 2,
        hidden_units: int = 32,
        corruption: float = 0.2,
        pretraining_epochs: int = 10,
        decay: float = 0.2,
        learning_rate: float = 0.01,
        epochs: int = 100,
        random_state: Any = None,
    ) -> None:
        super().__init__(hidden_layers, hidden_units, decay, learning_rate, epochs, random_state)
        self.corruption = corruption
        self.pretraining_epochs = pretraining_epochs

    def _start(self, X: Array, counts: Array | None, rng: np.random.Generator) -> Array:
        weights = self.network_.start(rng)
        for layer in self.network_.layers(weights)[:-1]:
            autoencoder = Network((X.shape[1], self.hidden_units, X.shape[1]))
            clean = autoencoder.problem(X, X, self.decay, counts)
            adam = Adam(autoencoder.start(rng), self.learning_rate, rng)
            for _ in range(self.pretraining_epochs):
                kept = rng.random(clean.inputs.shape, dtype=np.float32) >= self.corruption
                kept[:, -1] = True  # The biases' column of ones.
                adam.run_epoch(clean._replace(inputs=clean.inputs * kept))
            learned = adam.averaged_weights()
            layer[:] = autoencoder.layers(learned)[0]
            X = autoencoder.activations(learned, X)[0]
        return weights


class AutoencoderNetRegressor(_AutoencoderNet, PathRegressor):
    """Stacked denoising autoencoders (Vincent et al. 2010), fine-tuned on the target.

    Each tanh layer in turn learns, for `pretraining_epochs`, to restore the layer below it after
    a share `corruption` of the values are set to zero. The decoders are linear, have weights of
    their own and minimise squared error. The stack is then trained as `DeepNetRegressor` is.
    """


class AutoencoderNetClassifier(_AutoencoderNet, PathClassifier):
    """`AutoencoderNetRegressor` with logistic or softmax outputs, and the deviance as its loss."""
