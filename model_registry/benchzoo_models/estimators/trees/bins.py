"""Columns as ranks, so that no node of a tree has to sort."""

from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators import memo
from benchzoo_models.estimators.base import Array

MAX_BINS = 1024


class Table(NamedTuple):
    """Training rows, transposed: the first index is the column."""

    values: Array
    bins: Array
    low: Array
    """Each bin's smallest value."""
    high: Array
    n_bins: Array


def binned(X: Array, max_bins: int = MAX_BINS) -> Table:
    """A bin for each distinct value or, past `max_bins` of them, for each quantile."""
    values = np.array(X.T, order="C")
    edges = (len(values), min(max_bins, len(X)))
    table = Table(
        values,
        np.empty(values.shape, dtype=np.uint16),
        np.empty(edges),
        np.empty(edges),
        np.empty(len(values), dtype=np.int64),
    )
    _fill(table, values.argsort(axis=1))
    return table


shared_bins = memo.shared(binned)


@njit(cache=True)
def _fill(table: Table, order: Array) -> None:
    n_columns, n_rows = order.shape
    max_bins = table.low.shape[1]
    for j in range(n_columns):
        values = table.values[j]
        distinct = 1
        for i in range(1, n_rows):
            distinct += values[order[j, i]] != values[order[j, i - 1]]
        current, previous, next_quantile = -1, -np.inf, 0
        for i in range(n_rows):
            value = values[order[j, i]]
            if value > previous and i * max_bins >= next_quantile * n_rows:
                current += 1
                table.low[j, current] = value
                if distinct > max_bins:
                    next_quantile = i * max_bins // n_rows + 1
            table.high[j, current] = previous = value
            table.bins[j, order[j, i]] = current
        table.n_bins[j] = current + 1
