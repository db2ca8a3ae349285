"""Bayesian backfitting for a sum of trees (Chipman, George and McCulloch 2010).

A tree is a heap: node h has the children 2h and 2h + 1, and the root is 1. Trees have few leaves,
so a vectorised pass over all rows for each leaf beats sorting the rows into leaves.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.copies import FEW_COPIES
from benchzoo_models.estimators.tree_sums.gradients import VECTORISED

SLOTS, LEAF, ABSENT = 128, -1, -2
_ALPHA, _BETA = 0.95, 2.0
"""A node at depth d splits with the prior probability alpha · (1 + d) ** −beta."""
_GROW = _PRUNE = 0.35
"""How often these moves are proposed. The rest change the split above two leaves."""
_NOISE_DF = 3.0
_NOISE_SCALE = 0.195
"""Puts 90% of the noise's prior below the standardised target's own sd."""


class Chain(NamedTuple):
    columns: Array
    """Trees × slots: a split's column, LEAF or ABSENT."""
    cuts: Array
    values: Array
    """Trees × slots × outputs."""
    nodes: Array
    """Trees × rows: the leaf that holds the row."""
    latent: Array
    """Outputs × rows: the target, or the mean of a probit's latent values over a row's copies."""
    residuals: Array
    weights: Array
    """Empty if the rows have none."""
    copies: Array


@njit(**VECTORISED)
def sweep(
    chain: Chain,
    bins: Array,
    n_bins: Array,
    signs: Array,
    leaf_variance: float,
    count: int,
    rng: np.random.Generator,
) -> None:
    """Update every tree `count` times. `signs` (outputs × rows) is empty unless it is a probit."""
    n_outputs, n_rows = chain.residuals.shape
    leaves, twigs = np.empty(SLOTS, np.int64), np.empty(SLOTS, np.int64)
    proposed, sums = np.empty(n_rows, np.uint8), np.empty((2, SLOTS, n_outputs + 1))
    for _ in range(count):
        noise = 1.0
        if len(signs):
            _draw_latent(chain, signs, rng)
        else:
            squares, freedom = _NOISE_DF * _NOISE_SCALE, _NOISE_DF
            for i in range(n_rows):
                weight = float(chain.weights[i]) if len(chain.weights) else 1.0
                squares, freedom = squares + weight * chain.residuals[0, i] ** 2, freedom + weight
            noise = squares / rng.chisquare(freedom)
        for t in range(len(chain.columns)):
            n_leaves, n_twigs = _survey(chain.columns[t], leaves, twigs)
            for leaf in leaves[:n_leaves]:
                _shift(chain.residuals, chain.nodes[t], leaf, chain.values[t, leaf], 1.0)
            for leaf in leaves[:n_leaves]:
                _sum(chain.residuals, chain.weights, chain.nodes[t], leaf, sums[0, leaf])
            shape, variances = (leaves[:n_leaves], twigs[:n_twigs]), (noise, leaf_variance)
            if _move(chain, t, bins, n_bins, shape, variances, proposed, sums, rng):
                n_leaves, _ = _survey(chain.columns[t], leaves, twigs)
            for leaf in leaves[:n_leaves]:
                precision = sums[0, leaf, 0] / noise + 1 / leaf_variance
                for c in range(n_outputs):
                    mean = sums[0, leaf, c + 1] / noise / precision
                    chain.values[t, leaf, c] = mean + rng.standard_normal() / np.sqrt(precision)
                _shift(chain.residuals, chain.nodes[t], leaf, chain.values[t, leaf], -1.0)


@njit(**VECTORISED)
def _move(
    chain: Chain,
    t: int,
    bins: Array,
    n_bins: Array,
    shape: tuple[Array, Array],
    variances: tuple[float, float],
    proposed: Array,
    sums: Array,
    rng: np.random.Generator,
) -> bool:
    """One Metropolis–Hastings step. `sums[0]` holds the leaves' sums, before it and after."""
    (leaves, twigs), old, new = shape, sums[0], sums[1]
    columns, nodes = chain.columns[t], chain.nodes[t]
    kind = rng.random() if len(twigs) else 0.0
    grows, prunes = kind < _GROW, kind >= 1 - _PRUNE
    node = (
        leaves[int(rng.random() * len(leaves))] if grows else twigs[int(rng.random() * len(twigs))]
    )
    left, right = 2 * node, 2 * node + 1
    if left >= SLOTS:
        return False
    column = int(rng.random() * len(n_bins))
    cut, own = np.uint8(rng.random() * (n_bins[column] - 1)), bins[column]
    parent, first = np.uint8(node), np.uint8(left)
    for i in range(len(nodes)):
        is_inside = (nodes[i] == parent) | (np.uint8(nodes[i] >> 1) == parent)
        target = parent if prunes else np.uint8(first + (own[i] > cut))
        proposed[i] = target if is_inside else nodes[i]
    if not prunes:
        _sum(chain.residuals, chain.weights, proposed, left, new[left])
    for c in range(old.shape[1]):
        new[node, c] = old[node, c] if grows else old[left, c] + old[right, c]
        new[right, c] = new[node, c] - new[left, c]
    rounding = 1e-6 * new[node, 0] if len(chain.weights) else 0.0
    if not prunes and min(new[left, 0], new[right, 0]) <= rounding:
        return False
    whole = _evidence(new[node], variances)
    before = whole if grows else _evidence(old[left], variances) + _evidence(old[right], variances)
    if prunes:
        odds = whole - before - _growth_odds(node, len(leaves) - 1, len(twigs))
    else:
        odds = _evidence(new[left], variances) + _evidence(new[right], variances) - before
    if grows:
        ends_a_twig = node > 1 and columns[node ^ 1] == LEAF
        odds += _growth_odds(node, len(leaves), len(twigs) + 1 - ends_a_twig)
    if -rng.standard_exponential() >= odds:
        return False
    columns[node], chain.cuts[t, node] = LEAF if prunes else column, cut
    columns[left] = columns[right] = ABSENT if prunes else LEAF
    for c in range(old.shape[1]):
        old[node, c], old[left, c], old[right, c] = new[node, c], new[left, c], new[right, c]
    for i in range(len(nodes)):
        nodes[i] = proposed[i]
    return True


@njit(**VECTORISED)
def _growth_odds(node: int, leaves_before: int, twigs_after: int) -> float:
    """The log of the prior's and the proposals' odds for splitting a leaf."""
    depth = np.floor(np.log2(node + 0.5))
    splits, child_splits = _ALPHA * (1 + depth) ** -_BETA, _ALPHA * (2 + depth) ** -_BETA
    forth = (_GROW if node > 1 else 1.0) / leaves_before
    return np.log(splits * (1 - child_splits) ** 2 / (1 - splits) * _PRUNE / twigs_after / forth)


@njit(**VECTORISED)
def _evidence(sums: Array, variances: tuple[float, float]) -> float:
    """A leaf's log likelihood with its values integrated out, from its size and its sums."""
    (noise, leaf), squares = variances, 0.0
    for c in range(1, len(sums)):
        squares += sums[c] * sums[c]
    total = noise + sums[0] * leaf
    return (leaf * squares / (noise * total) + (len(sums) - 1) * np.log(noise / total)) / 2


@njit(**VECTORISED)
def _survey(columns: Array, leaves: Array, twigs: Array) -> tuple[int, int]:
    """List the leaves, and the twigs: the nodes whose children are both leaves."""
    n_leaves, n_twigs, node, last = 0, 0, 1, 1
    while node <= last:
        if columns[node] == LEAF:
            leaves[n_leaves], n_leaves = node, n_leaves + 1
        elif columns[node] != ABSENT:
            last = 2 * node + 1
            if columns[last - 1] == LEAF and columns[last] == LEAF:
                twigs[n_twigs], n_twigs = node, n_twigs + 1
        node += 1
    return n_leaves, n_twigs


@njit(**VECTORISED)
def _sum(residuals: Array, weights: Array, nodes: Array, leaf: int, sums: Array) -> None:
    wanted = np.uint8(leaf)
    for c in range(len(residuals)):
        size = total = np.float32(0)
        if len(weights):
            for i in range(len(nodes)):
                weight = np.float32(nodes[i] == wanted) * weights[i]
                size, total = size + weight, total + weight * residuals[c, i]
        else:
            for i in range(len(nodes)):
                is_inside = np.float32(nodes[i] == wanted)
                size, total = size + is_inside, total + is_inside * residuals[c, i]
        sums[0], sums[c + 1] = size, total


@njit(**VECTORISED)
def _shift(residuals: Array, nodes: Array, leaf: int, values: Array, sign: float) -> None:
    wanted = np.uint8(leaf)
    for c in range(len(residuals)):
        amount = np.float32(sign * values[c])
        for i in range(len(nodes)):
            residuals[c, i] += np.float32(nodes[i] == wanted) * amount


@njit(**VECTORISED)
def _draw_latent(chain: Chain, signs: Array, rng: np.random.Generator) -> None:
    """Albert and Chib's (1993) truncated normals, by Robert's (1995) rejection sampler."""
    for c in range(len(signs)):
        for i in range(signs.shape[1]):
            fitted = chain.latent[c, i] - chain.residuals[c, i]
            bound, copies = -signs[c, i] * fitted, chain.copies[i]
            if copies <= FEW_COPIES:
                rate, total, accepted = (bound + np.sqrt(bound * bound + 4)) / 2, 0.0, 0
                while accepted < copies:
                    if bound < 0:
                        draw = rng.standard_normal()
                        accepts = draw > bound
                    else:
                        draw = bound + rng.standard_exponential() / rate
                        accepts = 2 * rng.standard_exponential() > (draw - rate) ** 2
                    total, accepted = total + draw * accepts, accepted + accepts
                mean = total / copies
            else:
                mean = _truncated_mean(bound, copies, rng.standard_normal())
            chain.residuals[c, i] = signs[c, i] * mean
            chain.latent[c, i] = fitted + signs[c, i] * mean


@njit(**VECTORISED)
def _truncated_mean(bound: float, count: int, deviate: float) -> float:
    """The mean of many standard normals above a bound, which is itself nearly normal."""
    near = min(bound, 30.0)  # Further out, the tail's probability underflows.
    mean = np.sqrt(2 / np.pi) * np.exp(-near * near / 2) / math.erfc(near / np.sqrt(2))
    variance = max(1 + near * mean - mean * mean, 0.0)
    return mean + bound - near + deviate * np.sqrt(variance / count)
