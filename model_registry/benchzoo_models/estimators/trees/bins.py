"""Columns as ranks, so that no node of a tree has to sort."""

from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators import memo
from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.copies import run_totals, whole_copies
from benchzoo_models.estimators.ties import bin_size, tie_counts

MAX_BINS = 1024


class Table(NamedTuple):
    """Training rows, transposed: the first index is the column."""

    values: Array
    bins: Array
    low: Array
    """Each bin's smallest value."""
    high: Array
    n_bins: Array

    def thresholds(self, columns: Array, bins: Array) -> Array:
        """The values that part these bins from the next ones. A last bin has none above it."""
        last = self.n_bins[columns] - 1
        low, high = self.high[columns, bins], self.low[columns, np.minimum(bins + 1, last)]
        middle = low / 2 + high / 2
        return np.where(bins < last, np.where(middle < high, middle, low), np.inf)


def gaps_lowest(X: Array) -> Array:
    """A gap then has a bin of its own, below all values."""
    return np.where(np.isnan(X), np.finfo(np.float64).min, X)


def binned(X: Array, max_bins: int = MAX_BINS, weights: Array | None = None) -> Table:
    """A bin for each distinct value or, past `max_bins` of them, for each quantile.

    However many rows share a value, it takes up one bin, which leaves the rest to a long tail.
    """
    values = np.array(X.T, order="C")
    edges = (len(values), min(max_bins, len(X)))
    table = Table(
        values,
        np.empty(values.shape, dtype=np.uint16),
        np.empty(edges),
        np.empty(edges),
        np.empty(len(values), dtype=np.int64),
    )
    _fill(table, values.argsort(axis=1), whole_copies(weights, len(X)))
    return table


shared_bins = memo.shared(binned)


@njit(cache=True)
def _fill(table: Table, order: Array, copies: Array) -> None:
    max_bins = table.low.shape[1]
    for j in range(len(order)):
        values, rows = table.values[j], order[j]
        counts = tie_counts(values[rows])
        sizes = run_totals(counts, rows, copies)
        shared, n_shared = bin_size(sizes, max_bins)
        current, start, filled, next_bin = -1, 0, 0, 0
        for run, count in enumerate(counts):
            # Sizes are in parts of a row, `n_shared` to the row, so that they are whole numbers.
            if filled >= next_bin:
                current, next_bin = current + 1, (filled // shared + 1) * shared
                table.low[j, current] = values[rows[start]]
            table.high[j, current] = values[rows[start]]
            for i in range(start, start + count):
                table.bins[j, rows[i]] = current
            start, filled = start + count, filled + min(sizes[run] * n_shared, shared)
        table.n_bins[j] = current + 1
