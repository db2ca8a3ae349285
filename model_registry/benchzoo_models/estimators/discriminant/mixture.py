"""Mixture discriminant analysis."""

from typing import Any

import numpy as np
from scipy.special import softmax

from benchzoo_models.estimators.base import Array, Classifier, Weighted, centre_and_scale, generator
from benchzoo_models.estimators.case_weights import total_weight, weighted, weights_of
from benchzoo_models.estimators.discriminant.classes import rounding_spread, spanned_axes
from benchzoo_models.estimators.prototypes import k_means, nearest
from benchzoo_models.estimators.solvers.algebra import factorise, solve

_MAX_ROUNDS = 30
_ROWS_PER_SUBCLASS = 3
_TOL = 1e-3


class MDAClassifier(Weighted, Classifier):
    """Each class is a mixture of normals, and all share a covariance (Hastie and Tibshirani 1996).

    EM runs from one k-means start, on standardised columns. Rare two-valued columns get added
    variance, as in `QDAClassifier`.

    Parameters
    ----------
    n_subclasses : normals per class; at most one for every three rows.
    ridge : added to the diagonal of the covariance, which keeps it regular.

    Attributes
    ----------
    means_, subclass_classes_ : each subclass's centre in the units of X, and its class.
    """

    def __init__(
        self, n_subclasses: int = 3, ridge: float = 0.01, random_state: Any = None
    ) -> None:
        self.n_subclasses = n_subclasses
        self.ridge = ridge
        self.random_state = random_state

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        if self.n_subclasses < 1 or self.ridge <= 0:
            raise ValueError("n_subclasses must be 1 or more, and ridge positive")
        self._centre, scale = centre_and_scale(X, weights)
        standardised = (X - self._centre) / scale
        axes, squares = spanned_axes(standardised, weights)
        Z, rng = standardised @ axes, generator(self.random_state)
        blocks = [Z[y == k] for k in range(y.max() + 1)]
        counts, n = (
            [weights_of(y == k, weights) for k in range(len(blocks))],
            total_weight(y, weights),
        )
        shares = [self._first_shares(*block, rng) for block in zip(blocks, counts, strict=True)]
        self._owner = np.repeat(np.arange(len(blocks)), [len(share) for share in shares])
        spread = rounding_spread(standardised, len(blocks), weights) @ axes
        total = np.diag(squares + self.ridge * n) + n * spread.T @ spread
        for _ in range(_MAX_ROUNDS):
            sizes = np.concatenate([share.sum(axis=1) for share in shares]) + 1e-12
            means = np.vstack(list(map(np.matmul, shares, blocks))) / sizes[:, None]
            scatter = total - (means.T * sizes) @ means
            slopes = solve(factorise(scatter / n, 0.0), means.T).T
            self._offsets = np.log(sizes) - np.vecdot(slopes, means) / 2
            before, shares = shares, []
            for k, rows in enumerate(blocks):
                own = self._owner == k
                scores = slopes[own] @ rows.T + self._offsets[own, None]
                shares.append(weighted(softmax(scores, axis=0), counts[k]))
            moved = sum(np.abs(a - b).sum() for a, b in zip(shares, before, strict=True))
            if moved < _TOL * n:
                break
        self._coef = slopes @ axes.T / scale
        self.means_ = means @ axes.T * scale + self._centre
        self.subclass_classes_ = self.classes_[self._owner]

    def _predict_proba(self, X: Array) -> Array:
        subclasses = softmax((X - self._centre) @ self._coef.T + self._offsets, axis=1)
        classes = subclasses @ np.eye(len(self.classes_))[self._owner]
        return np.minimum(classes, 1)

    def _first_shares(self, rows: Array, weights: Array | None, rng: np.random.Generator) -> Array:
        """Clusters × rows, a row's weight in its cluster. Copied rows can leave fewer clusters."""
        most = int(total_weight(rows, weights) / _ROWS_PER_SUBCLASS)
        cells = nearest(rows, k_means(rows, max(1, min(self.n_subclasses, most)), rng, weights))
        return weighted((cells == np.unique(cells)[:, None]).astype(np.float64), weights)
