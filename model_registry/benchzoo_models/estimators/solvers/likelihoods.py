"""The losses that the solver minimises. Scores, targets and residuals are outputs × rows.

A row's loss, residuals and curvature come multiplied by its case weight.
"""

from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale, indicators
from benchzoo_models.estimators.case_weights import or_ones, total_weight, weighted
from benchzoo_models.estimators.logits import prior_logits


class Evaluation(NamedTuple):
    loss: float
    """The sum over rows, up to a constant."""
    residuals: Array
    """Minus its derivative in each score."""
    state: Array
    """What the likelihood needs to find its curvature there."""


class Likelihood:
    targets: Array
    null_scores: Array
    """The intercepts of the model without columns."""
    centre = 0.0
    scale = 1.0
    """Scores in the target's own units are `centre + scale * score`."""
    null_curvature = 1.0
    """A row's second derivative in the model without columns, at a weight of 1."""
    weights: Array | None = None

    @cached_property
    def total(self) -> float:
        """How many rows the weights stand for."""
        return total_weight(self.targets.T, self.weights)

    def evaluate(self, scores: Array) -> Evaluation:
        raise NotImplementedError

    def curvature(self, state: Array, first: int, second: int) -> Array:
        """Each row's second derivative in the scores of two outputs."""
        raise NotImplementedError


class Gaussian(Likelihood):
    """Half the squared error of the standardised target."""

    def __init__(self, y: Array, weights: Array | None = None) -> None:
        self.weights = weights
        self.centre, self.scale = map(float, centre_and_scale(y, weights))
        self.targets = (y[None] - self.centre) / self.scale
        self.null_scores = np.zeros(1)

    def evaluate(self, scores: Array) -> Evaluation:
        residuals = self.targets - scores
        pulls = weighted(residuals, self.weights)
        return Evaluation(float(np.vdot(pulls, residuals)) / 2, pulls, scores)

    def curvature(self, state: Array, first: int, second: int) -> Array:
        return or_ones(self.weights, state.shape[1])


class Logistic(Likelihood):
    """Binomial with one output for two classes, otherwise multinomial with one per class."""

    def __init__(self, codes: Array, weights: Array | None = None) -> None:
        self.weights = weights
        self.targets = np.ascontiguousarray(indicators(codes).T)
        shares = np.bincount(codes, weights) / self.total
        self.null_curvature = float(np.mean(shares * (1 - shares)))
        self.null_scores = prior_logits(codes, weights)
        if len(shares) == 2:
            self.targets = self.targets[1:]

    def evaluate(self, scores: Array) -> Evaluation:
        if len(scores) == 1:
            top = np.maximum(scores, 0)
            odds = np.exp(scores - top)
            total = odds + np.exp(-top)
        else:
            top = scores.max(axis=0)
            odds = np.exp(scores - top)
            total = odds.sum(axis=0)
        means = odds / total
        loss = weighted(top + np.log(total), self.weights).sum()
        loss -= np.vdot(weighted(self.targets, self.weights), scores)
        return Evaluation(float(loss), weighted(self.targets - means, self.weights), means)

    def curvature(self, state: Array, first: int, second: int) -> Array:
        return weighted(state[first] * ((first == second) - state[second]), self.weights)


class Tweedie(Likelihood):
    """Log link, and variance proportional to `mean ** power`, for the target over its mean."""

    def __init__(self, y: Array, power: float, weights: Array | None = None) -> None:
        self.weights = weights
        mean = np.average(y, weights=weights) or np.finfo(float).tiny
        self.centre, self.power = float(np.log(mean)), power
        self.targets = y[None] / mean
        self.null_scores = np.zeros(1)

    def evaluate(self, scores: Array) -> Evaluation:
        low, high = 1 - self.power, 2 - self.power
        falling, rising = _box_cox(scores, low), _box_cox(scores, high)
        loss = weighted(rising, self.weights).sum()
        loss -= np.vdot(weighted(self.targets, self.weights), falling)
        observed, expected = self.targets * (1 + low * falling), 1 + high * rising
        curvatures = np.maximum(high * expected - low * observed, 0)
        return Evaluation(float(loss), weighted(observed - expected, self.weights), curvatures)

    def curvature(self, state: Array, first: int, second: int) -> Array:
        return weighted(state[0], self.weights)


def _box_cox(logs: Array, exponent: float) -> Array:
    # Only a step that the line search will refuse reaches the bound.
    return np.expm1(np.minimum(exponent * logs, 100)) / exponent if exponent else logs


def information(likelihood: Likelihood, means: Array, left: Array, right: Array) -> Array:
    """Second derivatives in the coefficients of two sets of columns, for the outputs in `means`.

    The axes are outputs × left × outputs × right.
    """
    blocks = np.empty((len(means), len(left), len(means), len(right)))
    for first, second in combinations_with_replacement(range(len(means)), 2):
        block = (left * likelihood.curvature(means, first, second)) @ right.T
        blocks[first, :, second] = blocks[second, :, first] = block
    return blocks
