"""Sums and quantiles in which a row of weight 3 counts as three rows. `None` weighs each row 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Not the alias in base.py: the engine imports this file, and must not load scikit-learn with it.
Array = NDArray[Any]


def or_ones(weights: Array | None, n_rows: int) -> Array:
    return np.ones(n_rows) if weights is None else weights


def total_weight(rows: Array, weights: Array | None) -> float:
    return len(rows) if weights is None else float(weights.sum())


def freedom(total: float, spent: float) -> float:
    """The divisor of a variance: at least 1, unless all the rows together weigh less."""
    return max(total - spent, min(total, 1))


def weights_of(rows: Any, weights: Array | None) -> Array | None:
    """The weights of the rows that a mask or indices select."""
    return None if weights is None else weights[rows]


def weighted(values: Array, weights: Array | None) -> Array:
    """Values, with the rows on the last axis, times their weights."""
    return values if weights is None else values * weights


def rooted(values: Array, weights: Array | None) -> Array:
    """Values, with the rows on the last axis, whose plain mean products are the weighted ones."""
    return values if weights is None else values * np.sqrt(weights / weights.mean())


def quantile(values: Array, level: float, weights: Array | None = None) -> float:
    """NumPy's default quantile, of the values repeated as often as they weigh.

    That is the mean of the sorted values over a window of weight 1, which is defined for
    fractional weights too. The window is never wider than the mean weight.
    """
    if weights is None:
        return float(np.median(values) if level == 0.5 else np.quantile(values, level))
    order = np.argsort(values)
    ends = np.cumsum(weights[order])
    width = min(1.0, ends[-1] / len(ends))
    shares = np.diff(np.clip(ends - level * (ends[-1] - width), 0, width), prepend=0) / width
    # Measured from one of them, equal values give exactly that value.
    anchor = values[order[shares.argmax()]]
    return float(anchor + shares @ (values[order] - anchor))
