"""Cyclic boosting of terms, each a table over the bins of one column or of a pair."""

from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.tree_sums.gradients import VECTORISED, differentiate, weigh

_MOST_ROUNDS, _PATIENCE, _LEAST_GAIN = 1000, 12, 1e-4
_L2, _LEVEL_L2 = 1.0, 30.0


class Terms(NamedTuple):
    cells: Array
    """Terms × rows: each row's place in the flattened table."""
    shapes: Array
    """Terms × 2. A term of one column has a second side of 1."""
    is_unordered: Array


@njit(**VECTORISED)
def boost_terms(
    terms: Terms,
    targets: Array,
    scores: Array,
    weights: Array,
    n_training: int,
    has_classes: bool,
    rate: float,
    cuts_tried: int,
    rng: np.random.Generator,
) -> Array:
    """Terms × outputs × cells, at the round that was best for the rows after `n_training`.

    `scores` are brought to that round too.
    """
    size = np.max(terms.shapes[:, 0] * terms.shapes[:, 1])
    tables = np.zeros((len(terms.cells), len(scores), size))
    best_tables, current, least, waited = tables.copy(), scores.copy(), 1e300, 0
    residuals, curvatures = np.empty_like(scores), np.empty_like(scores)
    sums, step = np.empty((size, 2)), np.empty(size)
    for _ in range(_MOST_ROUNDS):
        differentiate(targets, current, has_classes, residuals, curvatures)
        loss = 0.0
        for c in range(len(scores)):
            for i in range(n_training, len(weights)):
                loss += weights[i] * residuals[c, i] * residuals[c, i]
        weigh(weights, residuals, curvatures)
        waited = 0 if loss < least * (1 - _LEAST_GAIN) else waited + 1
        if loss < least:
            least = loss
            _copy(tables, best_tables)
            _copy(current, scores)
        if waited == _PATIENCE:
            break
        # Within a round the loss is taken as quadratic, which spares a logistic for each term.
        for t in range(len(tables)):
            cells, height, width = terms.cells[t], terms.shapes[t, 0], terms.shapes[t, 1]
            for c in range(len(scores)):
                _sum_by_cell(cells[:n_training], residuals[c], curvatures[c], sums)
                if terms.is_unordered[t]:
                    for cell in range(height):
                        step[cell] = sums[cell, 0] / (sums[cell, 1] + _LEVEL_L2)
                else:
                    _quadrants(sums, height, width, cuts_tried, rng, step)
                for cell in range(height * width):
                    step[cell] *= rate
                    tables[t, c, cell] += step[cell]
                for i in range(len(cells)):
                    current[c, i] += step[cells[i]]
                    residuals[c, i] -= curvatures[c, i] * step[cells[i]]
    return best_tables


@njit(**VECTORISED)
def interaction_gains(
    terms: Terms,
    targets: Array,
    scores: Array,
    weights: Array,
    has_classes: bool,
    rng: np.random.Generator,
) -> Array:
    """For each pair, what its best four quadrants explain: FAST (Lou et al. 2013)."""
    residuals, curvatures = np.empty_like(scores), np.empty_like(scores)
    differentiate(targets, scores, has_classes, residuals, curvatures)
    weigh(weights, residuals, curvatures)
    size, gains = np.max(terms.shapes[:, 0] * terms.shapes[:, 1]), np.zeros(len(terms.cells))
    sums, step = np.empty((size, 2)), np.empty(size)
    for t in range(len(gains)):
        for c in range(len(scores)):
            _sum_by_cell(terms.cells[t], residuals[c], curvatures[c], sums)
            gains[t] += _quadrants(sums, terms.shapes[t, 0], terms.shapes[t, 1], size, rng, step)
    return gains


@njit(**VECTORISED)
def _copy(source: Array, target: Array) -> None:
    source, target = source.ravel(), target.ravel()
    for i in range(len(source)):
        target[i] = source[i]


@njit(**VECTORISED)
def _sum_by_cell(cells: Array, residuals: Array, curvatures: Array, sums: Array) -> None:
    sums[:] = 0
    for i in range(len(cells)):
        sums[cells[i], 0] += residuals[i]
        sums[cells[i], 1] += curvatures[i]


@njit(**VECTORISED)
def _quadrants(
    sums: Array, height: int, width: int, tries: int, rng: np.random.Generator, step: Array
) -> float:
    """Fill `step` with the Newton step of the best cut on each side, and return its gain.

    It takes the best of `tries` random cuts, if there are more. `sums` become cumulative.
    """
    for a in range(height):
        pull = weight = 0.0
        for cell in range(a * width, (a + 1) * width):
            pull, weight = pull + sums[cell, 0], weight + sums[cell, 1]
            sums[cell, 0] = pull + (sums[cell - width, 0] if a else 0.0)
            sums[cell, 1] = weight + (sums[cell - width, 1] if a else 0.0)
    across, last = max(width - 1, 1), height * width - 1
    n_cuts = max(height - 1, 1) * across
    best, best_a, best_b, steps = -1.0, 0, 0, (0.0, 0.0, 0.0, 0.0)
    for attempt in range(min(tries, n_cuts)):
        a, b = divmod(attempt if n_cuts <= tries else int(rng.random() * n_cuts), across)
        corner, row, column = a * width + b, (a + 1) * width - 1, last + 1 - width + b
        g0, h0 = sums[corner, 0], sums[corner, 1]
        g1, h1 = sums[row, 0] - g0, sums[row, 1] - h0
        g2, h2 = sums[column, 0] - g0, sums[column, 1] - h0
        g3, h3 = sums[last, 0] - g0 - g1 - g2, sums[last, 1] - h0 - h1 - h2
        own = g0 / (h0 + _L2), g1 / (h1 + _L2), g2 / (h2 + _L2), g3 / (h3 + _L2)
        gain = g0 * own[0] + g1 * own[1] + g2 * own[2] + g3 * own[3]
        if gain > best:
            best, best_a, best_b, steps = gain, a, b, own
    for a in range(height):
        left, right = (steps[0], steps[1]) if a <= best_a else (steps[2], steps[3])
        for b in range(width):
            step[a * width + b] = left if b <= best_b else right
    return best
