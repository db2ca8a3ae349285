"""Sparse Bayesian learning for any design matrix (Tipping and Faul 2003).

Each step adds, removes or re-weighs the one basis function that raises the evidence most, with
rank-one updates. Between runs of steps the noise variance (for classes, the Laplace
approximation) is renewed and every statistic is computed afresh, so rounding cannot build up.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array, centre_and_scale
from benchzoo_models.estimators.case_weights import or_ones, total_weight, weighted
from benchzoo_models.estimators.solvers.algebra import factorise, invert_factor
from benchzoo_models.estimators.solvers.laplace import log_odds, posterior_mode, working_weights

_SMALLEST_GAIN = 0.01
"""In log evidence. A step that gains less is not taken."""
_MOST_RUNS = 100


class SparseFit(NamedTuple):
    """The prediction, or log odds, is `design[:, columns] @ weights + intercept`."""

    columns: Array
    weights: Array
    intercept: float
    spread: tuple[Array, Array] | None = None
    """Of a regression: the columns' centre, and R for the weights' posterior covariance RᵀR."""


def fit_normal(design: Array, y: Array, weights: Array | None = None) -> tuple[SparseFit, float]:
    """A regression, and its noise variance. The intercept has a flat prior."""
    search, (mean, scale) = _Search(design, weights), centre_and_scale(y, weights)
    target, counts = (y - mean) / scale, or_ones(weights, len(y))
    projections, noise = search.basis @ (counts * target), 0.1
    for run in range(_MOST_RUNS):
        n_steps = search.run(counts / noise, search.lengths / noise, projections / noise)
        coef, determined = search.posterior()
        residuals = target - coef @ search.basis[search.columns]
        freedom = max(search.total - 1 - determined, 1e-3)
        renewed = max(counts * residuals @ residuals / freedom, 1e-6)
        if not n_steps and abs(np.log(renewed / noise)) < 0.01:
            break
        if run < 3:
            # A half-built model takes signal for noise, and would then stop growing.
            renewed = min(renewed, noise)
        search.products[: search.size] *= noise / renewed
        noise = renewed
    fit = search.result(scale * coef, float(mean))
    spread = search.centre[fit.columns], scale * search.root() / search.scale[fit.columns]
    return fit._replace(spread=spread), float(noise * scale**2)


def fit_logistic(design: Array, target: Array, weights: Array | None = None) -> SparseFit:
    """Log odds for a 0/1 target. The intercept has a nearly flat prior."""
    search = _Search(design, weights)
    squares, point = search.basis**2, np.array([log_odds(target, weights)])
    active = np.ones((len(target), 1))
    for _ in range(_MOST_RUNS // 4):
        latent = active @ point
        residuals, curvatures = working_weights(latent, target, weights)
        # Weighted centring integrates the intercept out of the working regression.
        share = curvatures / curvatures.sum()
        working = curvatures * (latent - share @ latent) + residuals - share * residuals.sum()
        centred = (active[:, 1:] - share @ active[:, 1:]) * curvatures[:, None]
        search.products[: search.size] = centred.T @ search.basis.T
        lengths = squares @ curvatures - curvatures.sum() * (search.basis @ share) ** 2
        if not search.run(curvatures, lengths, search.basis @ working):
            break
        active = np.column_stack([np.ones(len(target)), search.basis[search.columns].T])
        coef = search.posterior()[0]
        start = np.array([share @ (latent - active[:, 1:] @ coef), *coef])
        precisions = np.array([1e-6, *search.precisions[: search.size]])
        point = posterior_mode(active, target, precisions, start, weights)
    return search.result(point[1:], point[0])


class _Search:
    """The chosen basis functions, in the first `size` places of each buffer."""

    def __init__(self, design: Array, weights: Array | None) -> None:
        self.centre, self.scale = centre_and_scale(design, weights)
        self.total = total_weight(design, weights)
        self.scale *= np.sqrt(self.total)
        self.basis = np.subtract(design.T, self.centre[:, None], order="C")
        self.basis /= self.scale[:, None]
        self.lengths = np.einsum("ij,ij->i", weighted(self.basis, weights), self.basis)
        # A search can pass through more functions than there are distinct rows, but not many more.
        most = int(np.clip(self.total, len(design), 2 * len(design)))
        self.size, capacity = 0, min(most, design.shape[1])
        self.chosen, self.precisions = np.zeros(capacity, np.int64), np.zeros(capacity)
        self.products = np.empty((capacity, len(self.basis)))
        self.covariance = np.empty((capacity, capacity))

    @property
    def columns(self) -> Array:
        return self.chosen[: self.size]

    def run(self, row_weights: Array, lengths: Array, projections: Array) -> int:
        """Take a run of steps, given each function's weighted square and product with y."""
        self.projections, size, root = projections, self.size, self.root()
        whitened, fitted = root @ self.products[:size], root @ projections[self.columns]
        self.covariance[:size, :size] = root.T @ root
        means = np.zeros(len(self.chosen))
        means[:size] = fitted @ root
        sparsity = lengths - np.einsum("ij,ij->j", whitened, whitened)
        quality = projections - fitted @ whitened
        state = self.chosen, self.precisions, means, self.covariance, self.products
        self.size, n_steps = _steps(
            self.basis, row_weights, lengths, sparsity, quality, state, size, 10 + size
        )
        return n_steps

    def posterior(self) -> tuple[Array, float]:
        """The mean weights, and how many of them the data determine."""
        root = self.root()
        determined = self.size - self.precisions[: self.size] @ np.sum(root**2, axis=0)
        return root @ self.projections[self.columns] @ root, determined

    def result(self, weights: Array, intercept: float) -> SparseFit:
        weights = weights / self.scale[self.columns]
        intercept -= float(self.centre[self.columns] @ weights)
        return SparseFit(self.columns, weights, intercept)

    def root(self) -> Array:
        among = self.products[: self.size].take(self.columns, axis=1)
        return invert_factor(factorise(among, self.precisions[: self.size]))


@njit(cache=True, error_model="numpy")
def _steps(
    basis: Array,
    row_weights: Array,
    lengths: Array,
    sparsity: Array,
    quality: Array,
    state: tuple[Array, Array, Array, Array, Array],
    size: int,
    most: int,
) -> tuple[int, int]:
    chosen, precisions, means, covariance, products = state
    for step in range(most):
        column, place, precision = _best_step(lengths, sparsity, quality, state, size)
        if column < 0:
            return size, step
        direction = np.zeros(max(size, place + 1))
        if place < size:
            for a in range(size):
                direction[a] = covariance[place, a]
            rate = -1 / (direction[place] + 1 / (precision - precisions[place]))
            shift = rate * means[place]
        else:
            _weighted_products(basis, row_weights, column, products[size])
            for a in range(size):
                for b in range(size):
                    direction[b] -= covariance[a, b] * products[a, column]
                covariance[a, size] = covariance[size, a] = 0.0
            covariance[size, size], means[size], chosen[size] = 0.0, 0.0, column
            direction[size] = 1.0
            size += 1
            rate = 1 / (precision + sparsity[column])
            shift = rate * quality[column]
        precisions[place] = precision
        effect = np.dot(direction, products[:size])
        for a in range(size):
            means[a] += shift * direction[a]
            for b in range(size):
                covariance[a, b] += rate * direction[a] * direction[b]
        for m in range(len(effect)):
            sparsity[m] -= rate * effect[m] * effect[m]
            quality[m] -= shift * effect[m]
        if precision == np.inf:
            size -= 1
            _move(state, size, place)
    return size, most


@njit(cache=True, error_model="numpy")
def _best_step(
    lengths: Array,
    sparsity: Array,
    quality: Array,
    state: tuple[Array, Array, Array, Array, Array],
    size: int,
) -> tuple[int, int, float]:
    """The column to change (−1 for none), its place, and its new prior precision."""
    chosen, precisions, means, covariance, _ = state
    best, best_gain = (-1, 0, 0.0), 2 * _SMALLEST_GAIN
    taken = np.zeros(len(lengths))
    for place in range(size):
        column, old, variance = chosen[place], precisions[place], covariance[place, place]
        taken[column] = 1
        s, q = 1 / variance - old, means[place] / variance
        current = np.log(old * variance) + q * q * variance
        if q * q <= s or s <= 0:
            # A function that does not belong goes, however little that gains.
            new, gain = np.inf, max(-current, 3 * _SMALLEST_GAIN)
        else:
            new = max(s * s / (q * q - s), 1e-11 * lengths[column])
            gain = np.log(new / (new + s)) + q * q / (new + s) - current
        if gain > best_gain:
            best, best_gain = (column, place, new), gain
    top, ratio = -1, 1.0
    for m in range(len(lengths) if size < len(chosen) else 0):
        # What rounding leaves of a function that the chosen ones already span is not signal.
        is_new = not taken[m] and sparsity[m] > 1e-9 * lengths[m] > 0
        if is_new and quality[m] ** 2 > ratio * sparsity[m]:
            top, ratio = m, quality[m] ** 2 / sparsity[m]
    if ratio - 1 - np.log(ratio) > best_gain:
        return top, size, sparsity[top] / (ratio - 1)
    return best


@njit(cache=True)
def _weighted_products(basis: Array, row_weights: Array, column: int, out: Array) -> None:
    """Weighted covariances, unnormalised, of one function with all of them."""
    total, mean, offsets = 0.0, 0.0, np.zeros(len(row_weights))
    for i in range(len(row_weights)):
        total += row_weights[i]
        mean += row_weights[i] * basis[column, i]
    for i in range(len(row_weights)):
        offsets[i] = row_weights[i] * (basis[column, i] - mean / total)
    np.dot(basis, offsets, out)


@njit(cache=True)
def _move(state: tuple[Array, Array, Array, Array, Array], last: int, place: int) -> None:
    chosen, precisions, means, covariance, products = state
    chosen[place], precisions[place], means[place] = chosen[last], precisions[last], means[last]
    for m in range(products.shape[1]):
        products[place, m] = products[last, m]
    for a in range(last):
        covariance[place, a] = covariance[a, place] = covariance[last, a]
    covariance[place, place] = covariance[last, last]
