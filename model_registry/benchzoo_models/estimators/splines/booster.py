"""Componentwise gradient boosting over blocks of orthonormal features."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import rooted, total_weight, weighted
from benchzoo_models.estimators.logits import prior_logits, scored_shares
from benchzoo_models.estimators.probabilities import class_targets

_GRAM_CELLS = 2**24
_STEPS_PER_BOUND = 10


class Booster:
    """Each step fits every block to the gradient, and moves a little along the best fit.

    `features` is features × rows; block j spans `starts[j]:starts[j + 1]`, and its fit keeps the
    share `smoother` of each least-squares coefficient. A step updates the gradient's products
    with the features through their Gram matrix, so it never passes through the rows.
    With `weights`, a block's features must be orthonormal under them.
    """

    def __init__(
        self,
        features: Array,
        starts: Array,
        smoother: Array,
        rate: float,
        weights: Array | None = None,
    ) -> None:
        if not 0 < rate <= 1:
            raise ValueError(f"learning_rate must be above 0 and at most 1, not {rate}")
        self.features, self.weights = features, weights
        self.total = total_weight(features.T, weights)
        size = len(features)
        gram = np.empty((min(size, max(_GRAM_CELLS // size, np.diff(starts).max())), size))
        places = np.append(np.full(len(starts) - 1, -1), 0)
        self._setting = (rooted(features, weights), starts, smoother, float(rate), gram, places)

    def squared_loss(self, y: Array, steps: Sequence[int]) -> tuple[Array, Array]:
        """Coefficients (steps × features) and intercepts after each number of steps."""
        coef, mean = np.zeros(len(self.features)), np.average(y, weights=self.weights)
        products = self.features @ weighted(y - mean, self.weights) / self.total
        reached, done = {}, 0
        for stop in _in_order(steps):
            _advance(*self._setting, products, coef, stop - done)
            reached[stop], done = coef.copy(), stop
        return np.array([reached[stop] for stop in steps]), np.full(len(steps), mean)

    def log_loss(self, codes: Array, steps: Sequence[int]) -> tuple[Array, Array]:
        """Coefficients (steps × scores × features) and intercepts (steps × scores).

        The steps descend Böhning's (1992) quadratic bound on the loss, which is renewed after
        every ten of them. So the loss falls at each renewal, and few steps touch the rows.
        """
        targets, intercepts = np.array(class_targets(codes)), prior_logits(codes, self.weights)
        curvature = (0.25 if len(targets) == 1 else 0.5) * self.total
        coefs = np.zeros((len(targets), len(self.features)))
        reached, done = {}, 0
        for stop in _in_order(steps):
            while done < stop:
                if done % _STEPS_PER_BOUND == 0:
                    residuals = targets - scored_shares(coefs @ self.features + intercepts[:, None])
                    residuals = weighted(residuals, self.weights)
                    products = residuals @ self.features.T / curvature
                    intercepts = intercepts + residuals.sum(axis=1) / curvature
                count = min(stop - done, _STEPS_PER_BOUND - done % _STEPS_PER_BOUND)
                for of_score, coef in zip(products, coefs, strict=True):
                    _advance(*self._setting, of_score, coef, count)
                done += count
            reached[stop] = coefs.copy(), intercepts
        return np.array([reached[s][0] for s in steps]), np.array([reached[s][1] for s in steps])


def _in_order(steps: Sequence[int]) -> list[int]:
    if min(steps) < 1:
        raise ValueError(f"n_steps must be 1 or more, not {min(steps)}")
    return sorted(steps)


@njit(cache=True, fastmath=True)
def _advance(
    features: Array,
    starts: Array,
    smoother: Array,
    rate: float,
    gram: Array,
    places: Array,
    products: Array,
    coef: Array,
    n_steps: int,
) -> None:
    """`places` holds each block's first row in `gram` (−1 for none), then the rows in use."""
    for _ in range(n_steps):
        best, block = 0.0, 0
        for j in range(len(starts) - 1):
            gain = 0.0
            for f in range(starts[j], starts[j + 1]):
                gain += smoother[f] * (2 - smoother[f]) * products[f] * products[f]
            if gain > best:
                best, block = gain, j
        first, width = starts[block], starts[block + 1] - starts[block]
        if places[block] < 0:
            if places[-1] + width > len(gram):
                places[:] = -1
                places[-1] = 0
            places[block] = places[-1]
            places[-1] += width
            np.dot(features[first : first + width], features.T, gram[places[block] : places[-1]])
        # Features of a block are orthogonal, so moving one leaves the others' products alone.
        for f in range(first, first + width):
            move = rate * smoother[f] * products[f]
            coef[f] += move
            overlaps, per_row = gram[places[block] + f - first], move / features.shape[1]
            for other in range(len(products)):
                products[other] -= per_row * overlaps[other]
