"""Networks whose hidden layer is fixed, so that the output layer is a ridge regression."""

from collections.abc import Sequence

import numpy as np
from sklearn.base import is_classifier

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import or_ones, weighted
from benchzoo_models.estimators.neural.paths import PathEstimator
from benchzoo_models.estimators.probabilities import calibrate, class_codes
from benchzoo_models.estimators.solvers.algebra import factorise, solve


class RidgeReadout(PathEstimator):
    """`penalty` is a ratio to the hidden units' total variance."""

    _path_parameter = "penalty"

    def _place_units(self, X: Array, weights: Array | None) -> None:
        raise NotImplementedError

    def _hidden(self, X: Array) -> Array:
        raise NotImplementedError

    def _learn(
        self, X: Array, targets: Array, values: Sequence[float], weights: Array | None
    ) -> None:
        self._place_units(X, weights)
        hidden, counts = self._hidden(X), or_ones(weights, len(X))[:, None]
        self.hidden_means_ = np.average(hidden, axis=0, weights=weights)
        self.target_means_ = np.average(targets, axis=0, weights=weights)
        hidden -= self.hidden_means_
        gram, centred = weighted(hidden.T, weights) @ hidden, targets - self.target_means_
        penalties = np.array(values) * max(np.trace(gram) / counts.sum(), 1e-12)
        if not is_classifier(self):
            self.weights_ = _ridge(gram, hidden.T @ (counts * centred), penalties)
            return
        self.weights_, held_out = ridge_with_held_out(hidden, gram, centred, penalties, weights)
        # Leaving a row out moves the mean against it, which would swamp heavily shrunken scores.
        held_out += counts * centred / (counts.sum() - counts)
        codes = class_codes(targets.T)
        self.calibrations_ = [
            calibrate(scores, codes, fitted=hidden @ coef, weights=weights)
            for scores, coef in zip(held_out, self.weights_, strict=True)
        ]

    def _outputs(self, X: Array) -> Array:
        scores = (self._hidden(X) - self.hidden_means_) @ self.weights_
        if not is_classifier(self):
            return scores + self.target_means_
        pairs = zip(self.calibrations_, scores, strict=True)
        return np.array([fit.probabilities(s)[:, -s.shape[1] :] for fit, s in pairs])


def _ridge(gram: Array, moments: Array, penalties: Array) -> Array:
    """Penalties × units × outputs. A dozen Cholesky factors cost less than the eigenvectors."""
    return np.array([solve(factorise(gram.copy(), penalty), moments) for penalty in penalties])


def ridge_with_held_out(
    hidden: Array, gram: Array, targets: Array, penalties: Array, weights: Array | None = None
) -> tuple[Array, Array]:
    """Coefficients and leave-one-out predictions for each penalty, from centred units and targets.

    A weighted row is left out whole.
    """
    counts = or_ones(weights, len(hidden))
    squares, axes = np.linalg.eigh(gram)
    scores = hidden @ axes
    inverses = 1 / (np.maximum(squares, 0) + penalties[:, None])
    rotated = inverses[:, :, None] * (scores.T @ (counts[:, None] * targets))
    fitted = np.tensordot(rotated, scores, axes=(1, 1)).transpose(0, 2, 1)
    leverages = counts * (inverses @ np.square(scores, out=scores).T + 1 / counts.sum())
    held_out = targets - (targets - fitted) / np.maximum(1 - leverages, 1e-12)[:, :, None]
    return axes @ rotated, held_out
