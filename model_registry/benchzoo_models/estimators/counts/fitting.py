"""Maximum likelihood for a density whose scores are each linear in a design of their own."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement, pairwise
from numbers import Real
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_scalar

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.counts.base import Counts
from benchzoo_models.estimators.counts.densities import Density, theta_at
from benchzoo_models.estimators.solvers.cholesky import kernel
from benchzoo_models.estimators.solvers.maximum_likelihood import (
    NEGLIGIBLE,
    Derivatives,
    Objective,
    Whitened,
    minimise,
    summed,
)

_NARROW = 32
"""Up to this many coefficients, plain loops find the information faster than BLAS."""


class Predictor(NamedTuple):
    design: Array
    """Coefficients × rows."""
    start: Array
    ridge: Array


def negligible_ridge(counts: Counts) -> float:
    """A row's information is about its mean, so rare events need a smaller ridge."""
    return NEGLIGIBLE * min(counts.mean or 1.0, 1.0)


def linear(table: Whitened, counts: Counts, intercept: float, penalty: float = 0.0) -> Predictor:
    """`penalty` is the precision of a normal prior on each standardised slope."""
    design = np.vstack([table.components, np.ones(len(counts.y))])
    ridge = np.append(penalty / (counts.total * table.variances), 0) + negligible_ridge(counts)
    return Predictor(design, np.append(np.zeros(len(table.axes)), intercept), ridge)


def spread(counts: Counts, theta: float | None) -> list[Predictor]:
    """The dispersion's predictor, if it is to be estimated."""
    if theta is not None:
        check_scalar(theta, "theta", Real, min_val=0, max_val=np.inf, include_boundaries="right")
        return []
    ridge = np.array([negligible_ridge(counts)])
    return [Predictor(np.ones((1, len(counts.y))), np.array([0.7]), ridge)]


def fitted_theta(theta: float | None, spreads: Sequence[Array]) -> float:
    return theta or theta_at(spreads[0][0])


def fit_scores(
    density_of: Callable[[Counts], Callable[..., Density]],
    predictors: Sequence[Predictor],
    counts: Counts,
) -> list[Array]:
    """Each predictor's coefficients.

    `density_of(some_counts)` is a function of each predictor's scores for those rows. The first
    scores include the log of the exposure.
    """
    blocks = [
        slice(*ends) for ends in pairwise(np.cumsum([0, *(len(p.start) for p in predictors)]))
    ]
    total, tables = counts.total, [np.ascontiguousarray(p.design) for p in predictors]

    def part(rows: slice) -> Objective:
        density, offsets = density_of(counts.rows(rows)), np.log(counts.exposure[rows])
        designs = [table[:, rows] for table in tables]
        shares = counts.weights[rows] / total

        def objective(coef: Array) -> Derivatives:
            scores = [coef[block] @ design for block, design in zip(blocks, designs, strict=True)]
            at = density(scores[0] + offsets, *scores[1:])
            pull = np.concatenate([d @ r for d, r in zip(designs, shares * at.first, strict=True)])
            information = np.empty((len(coef), len(coef)))
            for a, b in combinations_with_replacement(range(len(blocks)), 2):
                curvatures = -shares * at.second[a, b]
                if a == b and len(designs[a]) <= _NARROW:
                    block = _weighted_squares(tables[a], rows.start, curvatures)
                else:
                    block = designs[a] @ (designs[b] * curvatures).T
                information[blocks[a], blocks[b]], information[blocks[b], blocks[a]] = (
                    block,
                    block.T,
                )
            return Derivatives(-float(shares @ at.log), pull, information)

        return objective

    _, starts, ridges = zip(*predictors, strict=True)
    coef = minimise(summed(part, len(counts.y)), np.concatenate(starts), np.concatenate(ridges))
    return [coef[block] for block in blocks]


@kernel
def _weighted_squares(design: Array, first: int, weights: Array) -> Array:
    """Weighted sums of products, over as many rows from `first` on as there are weights."""
    size, n = len(design), len(weights)
    products, weighted = np.empty((size, size)), np.empty(n)
    for a in range(size):
        column = design[a, first:]
        for i in range(n):
            weighted[i] = weights[i] * column[i]
        for b in range(a + 1):
            column, total = design[b, first:], 0.0
            for i in range(n):
                total += weighted[i] * column[i]
            products[a, b] = products[b, a] = total
    return products
