"""The nested sets of terms that one MARS fit yields."""

from collections.abc import Sequence

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.splines.knots import KnotGrid
from benchzoo_models.estimators.splines.mars_passes import (
    Limits,
    backward_pass,
    evaluate_terms,
    forward_pass,
)
from benchzoo_models.forms import Factor, Term, Terms

TARGET_MARGIN = 0.1
"""A regression's predictions leave the target's range by at most this share of it."""


class MarsTerms:
    """Both passes on `Y` (rows × responses), each row counted `counts` times.

    The counts may be a bootstrap sample of `n_known` rows. Its repeats make no room for knots or
    terms: there a row counts for its entry in `sizes`, by default 1.
    """

    def __init__(
        self,
        X: Array,
        Y: Array,
        counts: Array,
        grid: KnotGrid,
        degree: int,
        max_terms: int,
        tol: float,
        sizes: Array | None = None,
        n_known: float | None = None,
    ) -> None:
        if degree < 1 or max_terms < 1:
            raise ValueError(f"degree and max_terms must be 1 or more, not {degree}, {max_terms}")
        self.knots, self.starts = grid.knots, grid.column_starts
        self.n_rows = counts.sum()
        roots = np.sqrt(counts)
        # Subtracting a row first makes a constant response exactly zero.
        mean = Y[0] + counts @ (Y - Y[0]) / self.n_rows
        centred = np.ascontiguousarray((Y - mean).T * roots)
        sizes = or_ones(sizes, len(X))
        room = min(int(max_terms), round(sizes[counts > 0].sum()) // 2 + 1, len(X))
        self.knot_cost = 2.0 if degree == 1 else 3.0
        limits = Limits(
            int(degree), room, float(tol), self.knot_cost, float(n_known or sizes.sum())
        )
        self.terms, R, effects = forward_pass(X, centred, roots, sizes, grid, limits)
        self.coefs, lost = backward_pass(R, effects)
        self.coefs[:, 0] += mean
        self._factorise_by_rank(R)
        self.rss = max(0.0, np.vdot(centred, centred) - np.vdot(effects, effects)) + lost

    def _factorise_by_rank(self, R: Array) -> None:
        """Orthonormalise the terms in the order in which pruning keeps them longest."""
        lifetimes = self.coefs[:, 1:].any(axis=2).sum(axis=0)
        ranked = np.append(0, 1 + np.argsort(-lifetimes, kind="stable"))
        self._ranked, self._to_terms = ranked, np.empty((len(ranked), len(ranked)))
        self._to_terms[:, ranked] = np.linalg.qr(R[: len(ranked), ranked], mode="r")
        self._to_orthonormal = np.linalg.inv(self._to_terms)

    def gcv(self) -> Array:
        """Generalised cross-validation error of 1, 2, … terms; a pair of terms shares a knot."""
        sizes = np.arange(1, len(self.terms) + 1)
        free = 1 - (sizes + self.knot_cost * (sizes - 1) / 2) / self.n_rows
        undefined = np.full(len(sizes), np.inf)
        return np.divide(self.rss / self.n_rows, free**2, out=undefined, where=free > 0)

    def size(self, n_terms: int | None) -> int:
        """The number of terms that stands for a request; GCV chooses for None."""
        if n_terms is None:
            return int(self.gcv().argmin()) + 1
        if n_terms < 1:
            raise ValueError(f"n_terms must be 1 or more, not {n_terms}")
        return min(n_terms, len(self.terms))

    def kept(self, size: int) -> Array:
        """The terms of a size, other than the intercept."""
        return 1 + np.flatnonzero(self.coefs[size - 1, 1:].any(axis=1))

    def basis(self, X: Array) -> Array:
        """Rows × terms, drawn in until no row has a leverage above 1, as no training row has.

        Hinges on collinear columns, and products, can cancel on every training row and not on a
        new one, though each of its columns is within range. Such a row follows the terms in order
        of importance until its leverage is 1, and is average in what the other terms add.
        """
        basis = evaluate_terms(X, self.terms, self.knots, self.starts).T
        coordinates = np.clip(basis @ self._to_orthonormal, -2, 2)
        far = np.vecdot(coordinates, coordinates) > 1 + 1e-6
        if far.any():
            leverages = np.minimum(np.cumsum(coordinates[far] ** 2, axis=1), 1)
            lengths = np.sqrt(np.diff(leverages, axis=1, prepend=0))
            basis[far] = np.copysign(lengths, coordinates[far]) @ self._to_terms
        return basis

    def fitted(self, X: Array, requests: Sequence[int | None]) -> Array:
        """Requests × rows × responses."""
        return self.basis(X) @ self.coefs[[self.size(n_terms) - 1 for n_terms in requests]]

    def factors(self, term: int) -> tuple[Factor, ...]:
        """A hinge at a column's minimum stands for the straight line."""
        factors = []
        while term:
            term, column, index, sign, _ = self.terms[term].tolist()
            factors.append(Factor(column, self.knots[index], sign * (index != self.starts[column])))
        return tuple(reversed(factors))

    def label(self, term: int, names: Sequence[str], centre: Array, scale: Array) -> str:
        """For a fit to (columns − centre) / scale."""
        texts = []
        for column, own, sign in self.factors(term):
            knot = centre[column] + own * scale[column]
            if abs(knot) < 1e-12 * abs(centre[column]):
                knot = 0.0
            rising = f"{names[column]} {'+' if knot < 0 else '-'} {abs(knot):.6g}"
            if not sign:
                texts.append(f"({rising})" if knot else names[column])
            else:
                texts.append(f"h({rising})" if sign > 0 else f"h({knot:.6g} - {names[column]})")
        return " * ".join(texts)

    def form(self, kept: Array, coefficients: Array, intercepts: Array) -> Terms:
        """Of the `kept` terms, which are the first in rank, with their coefficients × outputs."""
        ranked = self._ranked[: len(kept) + 1]
        own = coefficients[np.searchsorted(kept, ranked[1:])]
        terms = [Term(self.factors(term)) for term in ranked[1:]]
        return Terms(
            terms, own, intercepts, orthonormal=self._to_orthonormal[ranked, : len(ranked)]
        )
