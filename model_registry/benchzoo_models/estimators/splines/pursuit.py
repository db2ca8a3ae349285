"""Projection pursuit regression."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg.lapack import dposv

from benchzoo_models.estimators.base import Array, Regressor, Weighted, centre_and_scale
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.memo import shared

_INTERVALS = 10
_BENDS = np.diff(np.eye(_INTERVALS + 3), 2, axis=0)
_ROUGHNESS = _BENDS.T @ _BENDS
_NEW_TERM_STEPS = 10
_HALVINGS = 3
_TOL = 5e-3


class _Term(NamedTuple):
    """A cubic spline, on evenly spaced knots, of the projection on a unit direction."""

    direction: Array
    low: float
    width: float
    coef: Array

    def curve(self, Z: Array) -> tuple[Array, Array]:
        """Values and slopes."""
        values, slopes = _evaluate((Z @ self.direction - self.low) / self.width, self.coef)
        return values, slopes / self.width


class _Search:
    """Lowers Σ residual² + ridge · Σ slope² + smoothing · roughness, one term at a time."""

    def __init__(self, Z: Array, counts: Array, ridge: float, smoothing: float) -> None:
        self.Z, self.ridge, self.smoothing = Z, ridge, smoothing
        self.counts, self.roots, self.total = counts, np.sqrt(counts), counts.sum()
        self.is_weighted = bool(np.any(counts != 1))

    def smooth(self, direction: Array, y: Array) -> tuple[_Term, float]:
        """The best curve along a direction, and its loss."""
        direction = direction / (np.linalg.norm(direction) or 1.0)
        z = self.Z @ direction
        low = z.min()
        width = (z.max() - low) / _INTERVALS or 1.0
        gram, products = _normal_equations((z - low) / width, y, self.counts, self.ridge / width**2)
        coef = _solve(gram + self.smoothing * _ROUGHNESS, products, 1e-8)
        return _Term(direction, low, width, coef), self.counts * y @ y - coef @ products

    def turn(self, direction: Array, slopes: Array, residuals: Array) -> Array:
        """The Gauss–Newton change of direction."""
        jacobian = self.Z * slopes[:, None]
        jacobian -= self.counts * slopes @ self.Z / self.total
        if self.is_weighted:
            jacobian *= self.roots[:, None]
            residuals = residuals * self.roots
        penalty = self.ridge * (self.counts * slopes @ slopes) + 1e-12
        return _solve(jacobian.T @ jacobian, residuals @ jacobian - penalty * direction, penalty)

    def refine(self, direction: Array, y: Array, n_steps: int) -> tuple[_Term, float]:
        term, loss = self.smooth(direction, y)
        for _ in range(n_steps):
            values, slopes = term.curve(self.Z)
            change, before = self.turn(term.direction, slopes, y - values), loss
            for halving in range(_HALVINGS):
                attempt = self.smooth(term.direction + change / 2**halving, y)
                if attempt[1] < loss:
                    term, loss = attempt
                    break
            if before - loss <= _TOL * before:
                break
        return term, loss

    def new_term(self, y: Array) -> _Term:
        """Start from the better of two guesses: the linear fit, and the axis of most curvature.

        A linear fit is blind to a symmetric curve, and finds little once others took the trend.
        The axis is Li's (1992) principal Hessian direction, by a few power iterations.
        """
        linear = self.turn(np.zeros(self.Z.shape[1]), np.ones(len(y)), y)
        hessian = self.Z.T @ (self.Z * (self.counts * y)[:, None])
        axis = hessian[np.vecdot(hessian, hessian).argmax()]
        for _ in range(8):
            axis = hessian @ axis / (np.linalg.norm(axis) or 1.0)
        start, _ = min((self.smooth(guess, y) for guess in (linear, axis)), key=lambda fit: fit[1])
        return self.refine(start.direction, y, _NEW_TERM_STEPS)[0]

    def stages(self, y: Array, n_terms: int) -> Iterator[list[_Term]]:
        """The model with 1, 2, … terms. After each addition every term is refitted once."""
        terms: list[_Term] = []
        residuals = y
        for _ in range(n_terms):
            terms.append(self.new_term(residuals))
            residuals = residuals - terms[-1].curve(self.Z)[0]
            for index, term in enumerate(terms):
                partial = residuals + term.curve(self.Z)[0]
                terms[index], _ = self.refine(term.direction, partial, 1)
                residuals = partial - terms[index].curve(self.Z)[0]
            yield list(terms)


def _solve(gram: Array, products: Array, ridge: float) -> Array:
    gram.flat[:: len(gram) + 1] += ridge + 1e-12 * gram.trace()
    _, solution, failed = dposv(gram.T, products, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the penalised equations are not positive definite")
    return solution


@njit(cache=True, fastmath=True)
def _b_splines(position: float) -> tuple[int, tuple[float, ...], tuple[float, ...]]:
    """The first of the four cubic B-splines that reach a position, their values and slopes."""
    first = min(int(position), _INTERVALS - 1)
    t = position - first
    s = 1 - t
    values = (s * s * s / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - s * s * (1 - s / 2), t**3 / 6)
    return first, values, (-s * s / 2, t * (1.5 * t - 2), s * (2 - 1.5 * s), t * t / 2)


@njit(cache=True, fastmath=True)
def _normal_equations(
    positions: Array, y: Array, counts: Array, slope_penalty: float
) -> tuple[Array, Array]:
    gram, products = np.zeros((_INTERVALS + 3, _INTERVALS + 3)), np.zeros(_INTERVALS + 3)
    for i in range(len(y)):
        first, values, slopes = _b_splines(max(positions[i], 0.0))
        for a in range(4):
            row = np.uint64(first + a)
            value, slope = counts[i] * values[a], counts[i] * slope_penalty * slopes[a]
            products[row] += value * y[i]
            for b in range(4):
                overlap = value * values[b] + slope * slopes[b]
                gram[row, np.uint64(first + b)] += overlap
    return gram, products


@njit(cache=True, fastmath=True)
def _evaluate(positions: Array, coef: Array) -> tuple[Array, Array]:
    curve, derivative = np.empty(len(positions)), np.empty(len(positions))
    for i in range(len(positions)):
        first, values, slopes = _b_splines(min(max(positions[i], 0.0), _INTERVALS))
        value, slope = 0.0, 0.0
        for a in range(4):
            value += values[a] * coef[first + a]
            slope += slopes[a] * coef[first + a]
        curve[i], derivative[i] = value, slope
    return curve, derivative


@shared
def _coordinates(X: Array, weights: Array | None) -> tuple[Array, Array]:
    """The centre, and a map to standardised coordinates: at most one per row."""
    centre, scale = centre_and_scale(X, weights)
    if X.shape[1] <= len(X):
        return centre, np.diag(1 / scale)
    return centre, np.linalg.qr(((X - centre) / scale).T)[0] / scale[:, None]


class ProjectionPursuitRegressor(Weighted, Regressor):
    """A sum of smooth curves of linear projections (Friedman and Stuetzle 1981).

    Terms are added one by one, and all are refitted after each addition. Departures from the
    paper: curves are penalised cubic splines that stay level beyond the training rows, and
    directions take Gauss–Newton steps under a ridge penalty.

    Parameters
    ----------
    n_terms : the number of curves.
    ridge : the penalty on the squared gradient of a term, with the columns standardised. It acts
        like noise of this variance in every column.
    smoothing : the penalty on second differences of a curve's 13 B-spline coefficients.

    Attributes
    ----------
    directions_ : terms × columns, in the units of X.
    """

    def __init__(self, n_terms: int = 3, ridge: float = 1e-3, smoothing: float = 1.0) -> None:
        self.n_terms = n_terms
        self.ridge = ridge
        self.smoothing = smoothing

    def _stages(self, X: Array, y: Array, n_terms: int, weights: Array | None) -> list[list[_Term]]:
        if n_terms < 1 or self.ridge < 0 or self.smoothing < 0:
            raise ValueError("n_terms must be 1 or more, and ridge and smoothing 0 or more")
        self._centre, self._axes = _coordinates(X, weights)
        self._mean, self._scale = centre_and_scale(y, weights)
        Z, counts = np.asfortranarray(self._rotated(X)), or_ones(weights, len(y))
        search = _Search(Z, counts, self.ridge, self.smoothing)
        return list(search.stages((y - self._mean) / self._scale, n_terms))

    def _rotated(self, X: Array) -> Array:
        return (X - self._centre) @ self._axes

    def _sum(self, terms: list[_Term], Z: Array) -> Array:
        return self._mean + self._scale * sum(term.curve(Z)[0] for term in terms)

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._terms = self._stages(X, y, self.n_terms, weights)[-1]
        self.directions_ = np.array([self._axes @ term.direction for term in self._terms])

    def _predict(self, X: Array) -> Array:
        return self._sum(self._terms, self._rotated(X))

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions for each value of `n_terms`."""
        stages, Z = self._stages(X, y, max(values), sample_weight), self._rotated(X_new)
        return np.array([self._sum(stages[n_terms - 1], Z) for n_terms in values])
