"""Splits that lower the squared error: a column's best or random cut, and the best column."""

from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.trees.bins import Table
from benchzoo_models.estimators.trees.draws import draw, put_back, random_bits
from benchzoo_models.estimators.trees.growth import INLINED, RANDOM, REGULARISED, Growth, Scratch

_lowest_bit: Any = trailing_zeros


@njit(**INLINED)
def greedy_split(
    table: Table,
    rows: Array,
    weight: float,
    rate: float,
    growth: Growth,
    seed: int,
    scratch: Scratch,
) -> tuple[float, int, float]:
    regularised = growth.method == REGULARISED
    # Every split of two rows has the same gain.
    tries = 1 if len(rows) == 2 and not regularised else growth.tries
    best, best_column, best_threshold = -1.0, 0, 0.0
    drawn = tried = 0
    while drawn < len(scratch.columns) and (regularised or tried < tries or best < 0):
        column = draw(scratch.columns, drawn, seed)
        drawn += 1
        factor = 1.0
        if not (regularised and scratch.used[column]):
            if tried >= tries and best >= 0:
                continue
            tried, factor = tried + 1, growth.new_column_factor
        if growth.method == RANDOM:
            position = random_bits(seed, len(scratch.columns) + drawn) / 2.0**63
            gain, threshold = random_cut(
                table.values[column], rows, weight, growth.min_leaf, position, scratch.sums
            )
        elif rate > 0:
            gain, threshold = best_cut(table, column, rows, weight, growth.min_leaf, scratch, rate)
        else:  # The constant compiles to a loop without logarithms, which is up to a third quicker.
            gain, threshold = best_cut(table, column, rows, weight, growth.min_leaf, scratch, 0.0)
        # The margin keeps rounding from deciding between columns that part the rows alike.
        if gain >= 0 and gain * factor > best * (1 + 1e-10):
            best, best_column, best_threshold = gain * factor, column, threshold
    put_back(scratch.columns, drawn)
    return best, best_column, best_threshold


@njit(**INLINED)
def best_cut(
    table: Table,
    column: int,
    rows: Array,
    weight: float,
    min_leaf: float,
    scratch: Scratch,
    rate: float,
) -> tuple[float, float]:
    """The largest gain in a column, negative if it has no cut, and the threshold.

    A positive `rate`, the node's mean, asks for the Poisson deviance in place of squared error.
    """
    histogram, running = scratch.histogram, scratch.running
    words = _count(table.bins[column], table.n_bins[column], rows, scratch)
    width = histogram.shape[1]
    for c in range(2, width):
        running[c] = 0.0
    best, below, above = -1.0, 0, 0
    left, first_sum, squares, previous = 0.0, 0.0, 0.0, 0
    while words:
        word = _lowest_bit(words)
        words &= words - 1
        bits, scratch.occupied[word] = scratch.occupied[word], 0
        while bits:
            current = 64 * word + _lowest_bit(bits)
            bits &= bits - 1
            if rate > 0:
                gain = _poisson_gain(first_sum, left * rate, (weight - left) * rate) / weight
            else:
                gain = squares / (left * (weight - left))
            if (gain > best) & (left >= min_leaf) & (weight - left >= min_leaf):
                best, below, above = gain, previous, current
            left += histogram[current, 0]
            first_sum += histogram[current, 1]
            histogram[current, 0] = histogram[current, 1] = 0.0
            squares, previous = first_sum * first_sum, current
            for c in range(2, width):
                running[c] += histogram[current, c]
                histogram[current, c] = 0.0
                squares += running[c] * running[c]
    return best * weight, _between(table.high[column, below], table.low[column, above], 0.5)


@njit(**INLINED)
def _poisson_gain(excess: float, left: float, right: float) -> float:
    """Half the fall in deviance, from the counts expected on each side and the left's excess."""
    gain = 0.0
    if left + excess > 0:
        gain += (left + excess) * np.log((left + excess) / left)
    if right - excess > 0:
        gain += (right - excess) * np.log((right - excess) / right)
    return max(gain, 0.0)


@njit(**INLINED)
def _count(bins: Array, n_bins: int, rows: Array, scratch: Scratch) -> int:
    """Fill the histogram and mark its occupied bins. Returns a bit for each word of marks."""
    histogram, sums, occupied = scratch.histogram, scratch.sums, scratch.occupied
    words: Any = 0
    if len(rows) < n_bins:
        for i in range(len(rows)):
            b = np.int64(bins[rows[i]])
            histogram[b, 0] += sums[i, 0]
            histogram[b, 1] += sums[i, 1]
            occupied[b >> 6] |= 1 << (b & 63)
            words |= 1 << (b >> 6)
    else:
        for i in range(len(rows)):
            b = np.int64(bins[rows[i]])
            histogram[b, 0] += sums[i, 0]
            histogram[b, 1] += sums[i, 1]
        for word in range((n_bins + 63) >> 6):
            bits: Any = 0
            for bit in range(min(64, n_bins - 64 * word)):
                bits |= np.int64(histogram[64 * word + bit, 0] > 0) << bit
            occupied[word] = bits
            words |= 1 << word
    for c in range(2, sums.shape[1]):
        for i in range(len(rows)):
            histogram[bins[rows[i]], c] += sums[i, c]
    return words


@njit(**INLINED)
def random_cut(
    values: Array, rows: Array, weight: float, min_leaf: float, position: float, sums: Array
) -> tuple[float, float]:
    low = high = values[rows[0]]
    for i in range(len(rows)):
        low, high = min(low, values[rows[i]]), max(high, values[rows[i]])
    if low == high:
        return -1.0, 0.0
    threshold = _between(low, high, position)
    left = squares = 0.0
    for c in range(1, sums.shape[1]):
        left = total = 0.0
        for i in range(len(rows)):
            goes_left = np.float64(values[rows[i]] <= threshold)
            left += goes_left * sums[i, 0]
            total += goes_left * sums[i, c]
        squares += total * total
    if min(left, weight - left) < min_leaf:
        return -1.0, 0.0
    return squares * weight / (left * (weight - left)), threshold


@njit(**INLINED)
def _between(low: float, high: float, position: float) -> float:
    """A threshold that parts two values, even neighbouring floats."""
    threshold = low * (1 - position) + high * position
    return threshold if low <= threshold < high else low
