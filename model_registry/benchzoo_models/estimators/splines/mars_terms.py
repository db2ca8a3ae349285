"""The nested sets of terms that one MARS fit yields."""

from collections.abc import Sequence

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.splines.knots import KnotGrid
from benchzoo_models.estimators.splines.mars_passes import (
    Limits,
    backward_pass,
    evaluate_terms,
    forward_pass,
)


class MarsTerms:
    """Both passes on `Y` (rows × responses), each row counted `counts` times."""

    def __init__(
        self,
        X: Array,
        Y: Array,
        counts: Array,
        grid: KnotGrid,
        degree: int,
        max_terms: int,
        tol: float,
    ) -> None:
        if degree < 1 or max_terms < 1:
            raise ValueError(f"degree and max_terms must be 1 or more, not {degree}, {max_terms}")
        self.knots, self.starts = grid.knots, grid.column_starts
        self.n_rows = counts.sum()
        roots = np.sqrt(counts)
        # Subtracting a row first makes a constant response exactly zero.
        mean = Y[0] + counts @ (Y - Y[0]) / self.n_rows
        centred = np.ascontiguousarray((Y - mean).T * roots)
        room = min(int(max_terms), int(np.count_nonzero(counts)) // 2 + 1)
        self.knot_cost = 2.0 if degree == 1 else 3.0
        limits = Limits(int(degree), room, float(tol), self.knot_cost)
        self.terms, R, effects = forward_pass(X, centred, roots, grid, limits)
        self.coefs, lost = backward_pass(R, effects)
        self.coefs[:, 0] += mean
        self.rss = max(0.0, np.vdot(centred, centred) - np.vdot(effects, effects)) + lost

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
        return evaluate_terms(X, self.terms, self.knots, self.starts).T

    def fitted(self, X: Array, requests: Sequence[int | None]) -> Array:
        """Requests × rows × responses."""
        return self.basis(X) @ self.coefs[[self.size(n_terms) - 1 for n_terms in requests]]

    def label(self, term: int, names: Sequence[str]) -> str:
        factors = []
        while term:
            term, column, index, sign, _ = self.terms[term]
            name, knot = names[column], self.knots[index]
            rising = f"{name} {'+' if knot < 0 else '-'} {abs(knot):.6g}"
            if index == self.starts[column]:
                factors.append(f"({rising})" if knot else name)
            else:
                factors.append(f"h({rising})" if sign > 0 else f"h({knot:.6g} - {name})")
        return " * ".join(reversed(factors))
