"""A natural cubic spline for every column, in the form that makes its penalty diagonal."""

from typing import NamedTuple

import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale
from benchzoo_models.estimators.case_weights import rooted
from benchzoo_models.estimators.memo import shared
from benchzoo_models.estimators.splines.reach import Reach

# Wide, because holding some of a row's collinear columns and not others stops them cancelling.
_MARGIN = 0.5


class AdditiveBasis(NamedTuple):
    """A block of features per column: its straight line, then ever rougher curves.

    On the weighted training rows a block's features have mean 0 and mean square 1 and are
    orthogonal, and ∫f″² is the sum of roughness × coefficient² (Demmler and Reinsch 1975).
    """

    reach: Reach
    centre: Array
    scale: Array
    starts: Array
    roughness: Array
    curves: list[tuple[int, Array, Array]]
    """A column, its knots, and the map from its truncated powers to its curves."""

    def features(self, X: Array) -> Array:
        """Features × rows."""
        columns = ((self.reach.hold(X) - self.centre) / self.scale).T
        features = np.empty((self.starts[-1], len(X)))
        features[self.starts[:-1]] = columns
        for j, knots, rotation in self.curves:
            curves = features[self.starts[j] + 1 : self.starts[j + 1]]
            np.matmul(rotation, _truncated_powers(columns[j], knots), out=curves)
        return features


@shared
def additive_basis(X: Array, n_knots: int, weights: Array | None = None) -> AdditiveBasis:
    """Knots lie at quantiles of a column's distinct values. Two values give a straight line."""
    if n_knots < 3:
        raise ValueError(f"n_knots must be 3 or more, not {n_knots}")
    centre, scale = centre_and_scale(X, weights)
    curves, blocks = [], []
    for j, column in enumerate(np.ascontiguousarray(((X - centre) / scale).T)):
        # Values that differ only by rounding would make knots that cannot be told apart.
        distinct = np.unique(column.round(6))
        roughness = np.empty(0)
        if len(distinct) > 2:
            ranks = np.linspace(0, len(distinct) - 1, min(n_knots, len(distinct)))
            knots = distinct[ranks.round().astype(int)]
            rotation, roughness = _curves(column, knots, weights)
            curves.append((j, knots, rotation))
        blocks.append(np.append(0.0, roughness))
    starts = np.cumsum([0, *map(len, blocks)])
    return AdditiveBasis(
        Reach.of(X, _MARGIN), centre, scale, starts, np.concatenate(blocks), curves
    )


def _truncated_powers(column: Array, knots: Array) -> Array:
    powers = np.empty((len(knots) + 2, len(column)))
    powers[0], powers[1] = 1, column
    excess = np.maximum(column - knots[:, None], 0)
    powers[2:] = excess * excess * excess
    return powers


def _curves(column: Array, knots: Array, weights: Array | None) -> tuple[Array, Array]:
    gaps = np.diff(knots)
    # Row k is the spline whose second derivative is 1 at inner knot k and 0 at the others.
    rotation: Array = np.zeros((len(knots) - 2, len(knots) + 2))
    rotation[:, 2:] = np.diff(np.diff(np.eye(len(knots)), axis=0) / gaps[:, None], axis=0) / 6
    beside = np.diag(gaps[1:-1] / 6, 1)
    penalty = np.diag((gaps[:-1] + gaps[1:]) / 3) + beside + beside.T
    powers = rooted(_truncated_powers(column, knots), weights)
    rotation[:, :2] = -(rotation @ powers) @ powers[:2].T / len(column)
    rotation = np.linalg.solve(np.linalg.cholesky(penalty), rotation)
    splines = rotation @ powers
    variances, directions = np.linalg.eigh(splines @ splines.T / len(column))
    kept = np.flatnonzero(variances > 1e-12 * variances[-1])[::-1]
    return (directions[:, kept] / np.sqrt(variances[kept])).T @ rotation, 1 / variances[kept]
