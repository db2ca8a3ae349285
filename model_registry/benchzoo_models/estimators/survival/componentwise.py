"""Componentwise boosting of Cox's partial likelihood."""

from collections.abc import Sequence
from numbers import Real
from typing import ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.linear import COUNT, Limits
from benchzoo_models.estimators.survival.linear_cox import CoxPath
from benchzoo_models.estimators.survival.partial_likelihood import RiskSets, efron

_LONGEST_STEP = 2.0
"""In any row's log hazard. The curvature at the start says little about a longer one."""


class ComponentwiseCox(CoxPath):
    """Componentwise gradient boosting of Cox's likelihood (Bühlmann and Hothorn 2007).

    Each of `n_steps` steps finds the column that best fits the martingale residuals and adds
    `learning_rate` times its slope, divided by the share of rows with an event so that censoring
    does not slow the path. A step that would overshoot is shortened. Stopping early shrinks and
    selects; going on reaches `CoxRegression`. `coef_` holds the log hazard ratios.
    """

    path_parameter = "n_steps"
    limits: ClassVar[Limits] = {"n_steps": COUNT, "learning_rate": (Real, 1e-6, 1)}

    def __init__(self, n_steps: int = 100, learning_rate: float = 0.2) -> None:
        self.n_steps = n_steps
        self.learning_rate = learning_rate

    def _path(self, columns: Array, sets: RiskSets, values: Sequence[int]) -> Array:
        least_curvature = sets.weights @ sets.event / self.learning_rate
        longest = _LONGEST_STEP / np.maximum(np.abs(columns).max(axis=1), 1)
        coef, scores = np.zeros(len(columns)), np.zeros(columns.shape[1])
        reached, done = {}, 0
        for stop in sorted(values):
            for _ in range(stop - done):
                _, gradient, _, expected, _, _ = efron(*sets[1:], scores)
                pulls = columns @ gradient
                best = np.abs(pulls).argmax()
                column = columns[best]
                move = pulls[best] / max(least_curvature, (column * column) @ expected)
                move = min(max(move, -longest[best]), longest[best])
                coef[best] += move
                scores += move * column
            reached[stop], done = coef.copy(), stop
        return np.array([reached[stop] for stop in values])
