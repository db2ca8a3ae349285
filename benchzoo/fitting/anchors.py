"""A model can learn the target's difference from a predictor, and so follow a trend.

A tree predicts nothing beyond the values that it has seen, but it can predict their change.
"""

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.preprocess.preparation import Preparation
from benchzoo.preprocess.steps.step import MIXED
from benchzoo.task.timeline import first_known

PARAMETER = "relative_to"
"""Of a candidate: the predictor's name. The race tunes it like any other."""


class Anchor:
    """That of no predictor, which changes nothing."""

    def inputs(self, X: Array) -> Array:
        return X.copy()

    def target(self, X: Array, y: Array) -> Array:
        return y

    def restored(self, X: Array, answer: Array) -> Array:
        return answer


class _Offset(Anchor):
    def __call__(self, X: Array) -> Array:
        raise NotImplementedError

    def target(self, X: Array, y: Array) -> Array:
        return y - self(X)

    def restored(self, X: Array, answer: Array) -> Array:
        found = np.asarray(answer, float)
        return found.reshape(-1, len(X)) + self(X)


class Trend(_Offset):
    """The least-squares line on one column."""

    def __init__(self, column: int, X: Array, y: Array) -> None:
        self.column, self.line = column, np.polynomial.Polynomial.fit(X[:, column], y, 1)

    def __call__(self, X: Array) -> Array:
        return self.line(X[:, self.column])


class Past(_Offset):
    """The first known of some columns in the target's units. The rest are taken from it."""

    def __init__(self, columns: list[int], recipe: Preparation, X: Array, y: Array) -> None:
        self.columns, self.fallback = columns, y.mean()
        self.centre, self.scale = recipe.centre[columns], recipe.scale[columns]
        differences = np.nan_to_num(self._differences(X))
        self.means, self.spreads = differences.mean(axis=0), differences.std(axis=0)
        self.spreads[self.spreads <= 1e-9 * y.std()] = np.inf

    def _values(self, X: Array) -> Array:
        return X[:, self.columns] * self.scale + self.centre

    def _differences(self, X: Array) -> Array:
        return self._values(X) - self(X)[:, None]

    def __call__(self, X: Array) -> Array:
        return first_known(*self._values(X).T, np.full(len(X), self.fallback))

    def inputs(self, X: Array) -> Array:
        found = X.copy()
        found[:, self.columns] = (self._differences(X) - self.means) / self.spreads
        return found


def anchor_for(
    name: str | None,
    names: list[str],
    past: tuple[str, ...],
    recipe: Preparation,
    X: Array,
    y: Array,
) -> Anchor:
    """A predictor that this fold's recipe left out, as it does a constant, anchors nothing."""
    if name is None:
        return Anchor()
    owned = [(j, variable) for j, variable in enumerate(recipe.variables) if variable != MIXED]
    columns = {names[variable]: j for j, variable in reversed(owned)}
    if name not in columns:
        return Anchor()
    if name not in past:
        return Trend(columns[name], X, y)
    return Past(
        [columns[own] for own in dict.fromkeys([name, *past]) if own in columns], recipe, X, y
    )
