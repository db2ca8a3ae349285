"""Splits of conditional inference trees, where a permutation test picks the column."""

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.trees.bins import Table
from benchzoo_models.estimators.trees.chi_squared import minus_log_p
from benchzoo_models.estimators.trees.cuts import best_cut
from benchzoo_models.estimators.trees.draws import draw, put_back
from benchzoo_models.estimators.trees.growth import INLINED, Growth, Scratch


@njit(**INLINED)
def tested_split(
    table: Table,
    rows: Array,
    weight: float,
    mean: Array,
    growth: Growth,
    seed: int,
    scratch: Scratch,
) -> tuple[float, int, float]:
    """Cut the column that is most associated with the target, of those that can be cut."""
    freedom = _whiten(scratch.sums[: len(rows)], weight, mean)
    # Numbers all have the same degrees of freedom, so their statistics rank as their p-values do.
    statistics, drawn, mixed = scratch.statistics, 0, len(scratch.is_category) > 0
    best, column, threshold = -1.0, 0, 0.0
    while True:
        top = 0
        for i in range(drawn):
            if statistics[i] > statistics[top] * (1 + 1e-10):
                top = i
        if drawn and statistics[top] > 0:
            column = scratch.columns[top]
            gain, threshold = best_cut(table, column, rows, weight, growth.min_leaf, scratch, 0.0)
            if gain >= 0:
                best = statistics[top] if mixed else minus_log_p(statistics[top], freedom)
                break
            statistics[top] = 0.0
        elif drawn == len(statistics):
            break
        else:
            for _ in range(min(growth.tries, len(statistics) - drawn)):
                j = draw(scratch.columns, drawn, seed)
                if mixed and scratch.is_category[j]:
                    found, contrasts = _between_levels(table, j, rows, weight, scratch)
                else:
                    found, contrasts = _association(table.values[j], rows, weight, scratch.sums), 1
                statistics[drawn] = minus_log_p(found, contrasts * freedom) if mixed else found
                drawn += 1
    put_back(scratch.columns, drawn)
    return best, column, threshold


@njit(**INLINED)
def _whiten(sums: Array, weight: float, mean: Array) -> int:
    """Scale the targets so that sums of squares become the permutation test's quadratic form.

    Returns the targets' degrees of freedom.
    """
    present = 0
    for c in range(len(mean)):
        variance = mean[c]
        present += variance > 0
        if len(mean) == 1:
            variance = 0.0
            for i in range(len(sums)):
                variance += sums[i, 1] * sums[i, 1] / sums[i, 0]
            variance /= weight
        factor = 1 / np.sqrt(variance) if variance > 0 else 0.0
        for i in range(len(sums)):
            sums[i, c + 1] *= factor
    return max(present - 1, 1)


@njit(**INLINED)
def _association(values: Array, rows: Array, weight: float, sums: Array) -> float:
    """Strasser and Weber's statistic for one column: (n − 1) R²."""
    origin = values[rows[0]]
    explained = total = squares = 0.0
    for c in range(1, sums.shape[1]):
        product = total = squares = 0.0
        for i in range(len(rows)):
            value = values[rows[i]] - origin
            total += sums[i, 0] * value
            squares += sums[i, 0] * value * value
            product += sums[i, c] * value
        explained += product * product
    spread = weight * squares - total * total
    return (weight - 1) * explained / spread if spread > 0 else 0.0


@njit(**INLINED)
def _between_levels(
    table: Table, column: int, rows: Array, weight: float, scratch: Scratch
) -> tuple[float, int]:
    """The same statistic for the indicators of a column's levels, and their number less one."""
    histogram, bins = scratch.histogram, table.bins[column]
    for c in range(histogram.shape[1]):
        for i in range(len(rows)):
            histogram[bins[rows[i]], c] += scratch.sums[i, c]
    explained, levels = 0.0, 0
    for i in range(len(rows)):
        level = bins[rows[i]]
        if histogram[level, 0] > 0:
            for c in range(1, histogram.shape[1]):
                explained += histogram[level, c] * histogram[level, c] / histogram[level, 0]
                histogram[level, c] = 0.0
            histogram[level, 0], levels = 0.0, levels + 1
    return (weight - 1) * explained / weight, levels - 1
