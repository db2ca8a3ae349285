"""Probabilities for many classes from a model of each pair of them.

Fitting one class against the rest asks too much of a stiff model: no line parts a middle class from
those on both sides of it, though a line parts it from each.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import weights_of
from benchzoo_models.estimators.logits import class_probabilities

# No pair is quite certain, which keeps every class's probability above 0.
_LEAST_SHARE = 1e-7


def pair_targets(codes: Array) -> list[Array]:
    """For each pair of classes: 0 in rows of the first, 1 in the second's, and otherwise NaN."""
    pairs = combinations(range(codes.max() + 1), 2)
    return [
        np.where(codes == second, 1, np.where(codes == first, 0, np.nan)) for first, second in pairs
    ]


def class_pairs(X: Array, codes: Array) -> Iterator[tuple[Array, Array]]:
    """The rows of each pair of classes, with the codes 0 and 1."""
    return (pair[:2] for pair in weighted_pairs(X, codes, None))


def weighted_pairs(
    X: Array, codes: Array, weights: Array | None
) -> Iterator[tuple[Array, Array, Array | None]]:
    """`class_pairs`, each with the weights of its rows."""
    if codes.max() == 1:
        yield X, codes, weights
        return
    for target in pair_targets(codes):
        rows = ~np.isnan(target)
        yield X[rows], target[rows].astype(np.int64), weights_of(rows, weights)


def coupled_log_odds(log_odds: Array) -> Array:
    """`coupled`, from rows × pairs of log odds for each pair's second class."""
    return coupled(list(class_probabilities(log_odds.T[:, None])))


def coupled(pairs: Sequence[Array]) -> Array:
    """Rows × classes, from the rows × 2 probabilities of each of `class_pairs`.

    The second method of Wu, Lin and Weng (2004): with r[i, j] the probability of i given i or j,
    p minimises Σ (r[j, i] p[i] − r[i, j] p[j])² and sums to 1.
    """
    if len(pairs) == 1:
        return pairs[0]
    k = int(np.sqrt(2 * len(pairs))) + 1
    seconds = np.column_stack([pair[:, 1] for pair in pairs]).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
    blocks = np.array_split(seconds, len(seconds) * k * k // 2**20 + 1)
    return np.concatenate([_solve(block, k) for block in blocks])


def _solve(seconds: Array, k: int) -> Array:
    first, second = np.triu_indices(k, 1)
    r = np.zeros((len(seconds), k, k))
    r[:, first, second], r[:, second, first] = 1 - seconds, seconds
    # Where p sums to 1, adding 1 to every cell moves no minimum, and it makes the form invertible.
    form = 1 - r * r.mT
    form[:, range(k), range(k)] += np.einsum("nji,nji->ni", r, r)
    p = np.maximum(np.linalg.solve(form, np.ones(k)), 0)
    return p / p.sum(axis=1, keepdims=True)
