"""Boosting of symmetric trees, in which all nodes of a level share one split.

A histogram holds two sums in one complex number, so that a row costs one addition a column. The
first pair is the rows' weight and the first residual. Each column's bins are cumulative.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.copies import FEW_COPIES
from benchzoo_models.estimators.tree_sums.gradients import VECTORISED, differentiate, weigh

_NOISE = 4096


class Boosting(NamedTuple):
    learning_rate: float
    l2: float
    subsample: float
    random_strength: float
    tries: int
    """Columns drawn for each tree."""
    has_classes: bool


class Rows(NamedTuple):
    targets: Array
    """Outputs × rows."""
    weights: Array
    copies: Array


class Trees(NamedTuple):
    columns: Array
    """Trees × levels."""
    cuts: Array
    """A row above the cut sets that level's bit in the number of its leaf."""
    values: Array
    """Trees × outputs × leaves."""


@njit(**VECTORISED)
def boost(
    bins: Array,
    n_bins: Array,
    offered: Array,
    known: Rows,
    scores: Array,
    settings: Boosting,
    rng: np.random.Generator,
    trees: Trees,
) -> None:
    """Fill in `trees`. Each takes its columns from one row of `offered`, in turn."""
    (n_outputs, n_rows), depth = scores.shape, trees.columns.shape[1]
    by_row, tries = bins.T.copy(), settings.tries
    width = min(n_bins.sum(), tries * n_bins.max())
    histograms = np.empty((n_outputs // 2 + 1, 1 << (depth - 1), width), np.complex64)
    pairs = np.zeros((len(histograms), n_rows), np.complex64)
    residuals, curvatures = np.empty_like(scores), np.empty_like(scores)
    leaves, sampled = np.empty(n_rows, np.uint8), np.empty(n_rows, np.uint8)
    rows, starts = np.empty(n_rows + 1, np.uint32), np.zeros(tries + 1, np.uint32)
    gains, noise = np.empty(width, np.float32), rng.standard_normal(width + tries + _NOISE)
    total, drawn = known.weights.sum(), np.empty(n_rows)
    for t in range(len(trees.columns)):
        differentiate(known.targets, scores, settings.has_classes, residuals, curvatures)
        spread = np.sqrt(_squares(residuals, known.weights) / total) * settings.random_strength
        # The noise fades once the trees have had the time to fit the table.
        spread /= 1 + np.exp(min(t * settings.learning_rate, 99.0)) / total
        columns = offered[t % len(offered)]
        for j in range(tries):
            other = j + int(rng.random() * (len(columns) - j))
            columns[j], columns[other] = columns[other], columns[j]
            starts[j + 1] = starts[j] + n_bins[columns[j]]
        count, n_sampled = 0, _subsample(known, settings.subsample, rng, drawn)
        for i in range(n_rows):
            leaves[i], sampled[i], rows[count] = 0, drawn[i] > 0, i
            count += sampled[i]
        _pair_up(residuals, drawn, pairs)
        # Only the smaller side of a split is counted. `flips` says which side each level's was.
        flips = 0
        for level in range(depth):
            _count(histograms, level, by_row, columns, starts, pairs, rows[:count], leaves, flips)
            _add_up_gains(histograms, level, starts, np.float32(settings.l2 + 1e-3), gains)
            j, cut = _choose(gains, starts, spread, noise[int(rng.random() * _NOISE) :])
            trees.columns[t, level], trees.cuts[t, level] = columns[j], cut
            own, below = bins[columns[j]], 0.0
            for i in range(n_rows):
                leaves[i] |= np.uint8(own[i] > cut) << level
            for leaf in range(1 << level):
                below += histograms[0, leaf, starts[j] + cut].real
            flips |= int(2 * below < n_sampled) << level
            count = 0
            for i in range(n_rows if level + 1 < depth else 0):
                rows[count] = i
                count += sampled[i] & ((leaves[i] ^ flips) >> level)
        weigh(known.weights, residuals, curvatures)
        _take_step(leaves, residuals, curvatures, settings, trees.values[t], scores)


@njit(**VECTORISED)
def _squares(residuals: Array, weights: Array) -> float:
    total = 0.0
    for c in range(len(residuals)):
        for i in range(len(weights)):
            total += weights[i] * residuals[c, i] * residuals[c, i]
    return total


@njit(**VECTORISED)
def _subsample(known: Rows, share: float, rng: np.random.Generator, drawn: Array) -> float:
    """Fill in the weight of each row's copies that are drawn, and return its sum."""
    total = 0.0
    for i in range(len(drawn)):
        copies, taken = known.copies[i], 1.0 * (rng.random() < share)
        if copies > 1:
            if copies <= FEW_COPIES:
                for _ in range(copies - 1):
                    taken += rng.random() < share
            else:  # The binomial's normal approximation.
                spread = np.sqrt(copies * share * (1 - share))
                taken = min(
                    max(np.rint(copies * share + spread * rng.standard_normal()), 0), copies
                )
            taken /= copies
        drawn[i] = taken * known.weights[i]
        total += drawn[i]
    return total


@njit(**VECTORISED)
def _pair_up(residuals: Array, drawn: Array, pairs: Array) -> None:
    n_outputs, n_rows = residuals.shape
    for pair in range(len(pairs)):
        for i in range(n_rows):
            first = residuals[2 * pair - 1, i] if pair else 1.0
            second = residuals[2 * pair, i] if 2 * pair < n_outputs else 0.0
            pairs[pair, i] = complex(drawn[i] * first, drawn[i] * second)


@njit(**VECTORISED)
def _count(
    histograms: Array,
    level: int,
    by_row: Array,
    columns: Array,
    starts: Array,
    pairs: Array,
    rows: Array,
    leaves: Array,
    flips: int,
) -> None:
    """Count `rows` into the level's new leaves, and take those from their parents."""
    new, tries, width = (1 << level) >> 1, len(starts) - 1, starts[-1]
    for pair in range(len(pairs)):
        own = histograms[pair]
        for leaf in range(new, 1 << level):
            for b in range(width):
                own[leaf, b] = 0
        for row in rows:
            slot, value = np.uint32(leaves[row] ^ flips), pairs[pair, row]
            for j in range(tries):
                own[slot, np.uint32(starts[j] + by_row[row, columns[j]])] += value
        for leaf in range(new, 1 << level):
            for j in range(tries):
                running = np.complex64(0)
                for b in range(starts[j], starts[j + 1]):
                    running += own[leaf, b]
                    own[leaf, b] = running
            child, parent = own[leaf].view(np.float32), own[leaf - new].view(np.float32)
            for b in range(2 * width if level else 0):
                parent[b] -= child[b]


@njit(**VECTORISED)
def _add_up_gains(histograms: Array, level: int, starts: Array, l2: float, gains: Array) -> None:
    width, last = np.int64(starts[-1]), np.int64(starts[1]) - 1
    gains[:] = 0
    # Sums of fractional weights are rounded, and their differences can fall just below 0.
    for leaf in range(1 << level):
        first = histograms[0, leaf].view(np.float32)
        size, total = first[2 * last], first[2 * last + 1]
        if size == 0:
            continue
        for b in range(width):
            left, right = abs(first[2 * b]) + l2, abs(size - first[2 * b]) + l2
            part, rest = first[2 * b + 1], total - first[2 * b + 1]
            gains[b] += (part * part * right + rest * rest * left) / (left * right)
        for pair in range(1, len(histograms)):
            own = histograms[pair, leaf].view(np.float32)
            one, two = own[2 * last], own[2 * last + 1]
            for b in range(width):
                left, right = abs(first[2 * b]) + l2, abs(size - first[2 * b]) + l2
                x, y = own[2 * b], own[2 * b + 1]
                beyond = (one - x) * (one - x) + (two - y) * (two - y)
                gains[b] += ((x * x + y * y) * right + beyond * left) / (left * right)
    for b in range(width):
        gains[b] = np.sqrt(gains[b])


@njit(**VECTORISED)
def _choose(gains: Array, starts: Array, spread: float, noise: Array) -> tuple[int, int]:
    """Each column's cut, then the column, by gains with fresh noise: many cuts are no advantage."""
    best, best_column, best_cut = -1e30, 0, 0
    for j in range(len(starts) - 1):
        own, shifts = gains[starts[j] : starts[j + 1]], noise[starts[j] :]
        top, cut = -1e30, 0
        for b in range(len(own) - 1):
            gain = own[b] + spread * shifts[b]
            if gain > top:
                top, cut = gain, b
        gain = own[cut] + spread * noise[starts[-1] + j]
        if len(own) > 1 and gain > best:
            best, best_column, best_cut = gain, j, cut
    return best_column, best_cut


@njit(**VECTORISED)
def _take_step(
    leaves: Array,
    residuals: Array,
    curvatures: Array,
    settings: Boosting,
    values: Array,
    scores: Array,
) -> None:
    """A Newton step in each leaf, from all rows."""
    for c in range(len(scores)):
        weights = np.full(values.shape[1], settings.l2 + 1e-3)
        for i in range(len(leaves)):
            values[c, leaves[i]] += residuals[c, i]
            weights[leaves[i]] += curvatures[c, i]
        for leaf in range(len(weights)):
            values[c, leaf] *= settings.learning_rate / weights[leaf]
        for i in range(len(leaves)):
            scores[c, i] += values[c, leaves[i]]


@njit(cache=True)
def partial_totals(trees: Trees, by_column: Array, counts: Array) -> Array:
    """Counts × outputs × rows: the sum over the trees from each rising count to the next."""
    n_rows, n_outputs = by_column.shape[1], trees.values.shape[1]
    totals, leaves = np.zeros((len(counts), n_outputs, n_rows)), np.empty(n_rows, np.uint8)
    for v in range(len(counts)):
        for t in range(counts[v - 1] if v else 0, counts[v]):
            leaves[:] = 0
            for level in range(trees.columns.shape[1]):
                own, cut = by_column[trees.columns[t, level]], trees.cuts[t, level]
                for i in range(n_rows):
                    leaves[i] |= np.uint8(own[i] > cut) << level
            for c in range(n_outputs):
                for i in range(n_rows):
                    totals[v, c, i] += trees.values[t, c, leaves[i]]
    return totals
