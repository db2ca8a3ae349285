"""A Gaussian process's width and amplitude, by maximising the evidence.

The formulas are those of Rasmussen and Williams (2006), chapters 3 and 5. A large table is cut
into blocks of neighbouring rows that are taken as independent. That costs time linear in the rows
and, unlike a random subsample, keeps the close pairs that tell signal from noise.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.blas import dsymv
from scipy.optimize import minimize
from scipy.special import expit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import weights_of
from benchzoo_models.estimators.kernels import Kernel
from benchzoo_models.estimators.solvers.algebra import factorise, invert_factor, solve, thin_root
from benchzoo_models.estimators.solvers.laplace import (
    backtrack,
    log_likelihood,
    log_odds,
    working_weights,
)

Evidence = Callable[[list[Array]], tuple[float, list[Array]]]
"""From the blocks' covariances to the log evidence and its derivative by each of them."""

_MOST_ROWS = 2100


class Hyperparameters(NamedTuple):
    amplitude: float
    widths: Array


def neighbourhoods(Z: Array, block_rows: int) -> list[Array]:
    """Row numbers in blocks, from halving along the main axis; an even choice if there are many."""
    blocks = [np.arange(len(Z))]
    while len(blocks[-1]) > block_rows:
        blocks = [half for rows in blocks for half in _halves(Z, rows)]
    n_kept = min(len(blocks), max(1, _MOST_ROWS // len(blocks[-1])))
    return [blocks[i * len(blocks) // n_kept] for i in range(n_kept)]


def _halves(Z: Array, rows: Array) -> tuple[Array, Array]:
    centred = Z[rows] - Z[rows].mean(axis=0)
    scores = centred[:, np.argmax(np.abs(centred).sum(axis=0))]
    for _ in range(3):
        scores = centred @ (scores @ centred) / len(rows)
    order = rows[np.argsort(scores, kind="stable")]
    return order[: len(rows) // 2], order[len(rows) // 2 :]


def maximise(
    evidence: Evidence,
    kernel: Kernel,
    parts: list[Array],
    start: Hyperparameters,
    largest: float,
    n_rows: float,
) -> Hyperparameters:
    """Search from `start`, for one width or one per column, up to the `largest` amplitude.

    `n_rows` is the total weight of the rows in `parts`.
    """
    per_column = len(start.widths) > 1
    fixed = [] if per_column else [kernel.argument(part, part) for part in parts]
    origin = np.log([start.amplitude, *start.widths])
    # Weak normal priors on the logarithms keep a flat evidence from running to the bounds.
    precisions = np.array([1 / 25, *np.full(len(start.widths), 1 / 2 if per_column else 1 / 4)])

    def loss(point: Array) -> tuple[float, Array]:
        amplitude, widths = np.exp(point[0]), np.exp(point[1:])
        if per_column:
            scaled = [part / widths for part in parts]
            arguments = [kernel.argument(part, part) for part in scaled]
        else:
            arguments = [argument * widths[0] ** -2 for argument in fixed]
        covariances = [amplitude * kernel.profile(argument.copy()) for argument in arguments]
        value, derivatives = evidence(covariances)
        gradient = np.zeros(len(point))
        for b, derivative in enumerate(derivatives):
            gradient[0] += np.vdot(derivative, covariances[b])
            derivative *= kernel.slope(arguments[b], covariances[b] / amplitude)
            if per_column:
                shares = _column_shares(derivative, scaled[b], kernel.stationary)
            else:
                shares = np.array([np.vdot(derivative, arguments[b])])
            gradient[1:] -= 2 * amplitude * shares
        pull = precisions * (point - origin)
        # On this scale the first step, which is the bare gradient, has a sensible length.
        return 8 * (pull @ (point - origin) / 2 - value) / n_rows, 8 * (pull - gradient) / n_rows

    narrowest = 0.005 if kernel.stationary else 0.5
    bounds = [(np.log(1e-3), np.log(largest))] + [np.log([narrowest, 300])] * len(start.widths)
    options = {"maxfun": 40, "ftol": 0.2 / n_rows, "gtol": 1 / n_rows}
    found = minimize(loss, origin, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return Hyperparameters(float(np.exp(found[0])), np.exp(found[1:]))


def _column_shares(weights: Array, Z: Array, stationary: bool) -> Array:
    """For each column, the weighted sum of its part in the kernel's argument."""
    products = np.einsum("ij,ij->j", Z, weights @ Z)
    return 2 * (weights.sum(axis=1) @ Z**2 - products) if stationary else products


def normal_evidence(targets: list[Array], counts: list[Array]) -> Evidence:
    """For covariances in units of the noise variance, which is maximised out.

    The copies of a row act as one row with a share of the noise variance.
    """
    n_rows, log_counts = sum(map(np.sum, counts)), sum(np.log(own).sum() for own in counts)

    def evidence(covariances: list[Array]) -> tuple[float, list[Array]]:
        blocks = zip(covariances, counts, strict=True)
        roots = [invert_factor(factorise(block.copy(), 1 / own)) for block, own in blocks]
        whitened = [root @ y for root, y in zip(roots, targets, strict=True)]
        noise = sum(w @ w for w in whitened) / n_rows + 1e-12
        value = sum(np.log(root.diagonal()).sum() for root in roots)
        value -= (log_counts + n_rows * np.log(noise)) / 2
        derivatives = []
        for root, w in zip(roots, whitened, strict=True):
            coef = w @ root
            derivatives.append((np.outer(coef / noise, coef) - root.T @ root) / 2)
        return value, derivatives

    return evidence


def logistic_evidence(
    targets: list[Array], blocks: list[Array], weights: Array | None = None
) -> Evidence:
    """Laplace's approximation, summed over 0/1 targets that share their kernel. NaN is no row."""
    means = [log_odds(*labelled(target, weights)[:2]) for target in targets]
    parts = [
        (b, mean, *labelled(target[rows], weights_of(rows, weights)))
        for b, rows in enumerate(blocks)
        for target, mean in zip(targets, means, strict=True)
        if not np.isnan(target[rows]).all()
    ]
    modes = [np.zeros(len(target)) for _, _, target, _, _ in parts]

    def evidence(covariances: list[Array]) -> tuple[float, list[Array]]:
        total, derivatives = 0.0, [np.zeros_like(covariance) for covariance in covariances]
        for i, (b, mean, target, own, cells) in enumerate(parts):
            covariance = covariances[b][cells]
            modes[i] = latent_mode(covariance, target, mean, modes[i], weights=own)
            value, derivative = _laplace(covariance, target, mean, modes[i], own)
            total += value
            derivatives[b][cells] += derivative
        return total, derivatives

    return evidence


def labelled(target: Array, weights: Array | None) -> tuple[Array, Array | None, Any]:
    """A target without its NaN, its rows' weights, and the index of their cells in a covariance."""
    known = ~np.isnan(target)
    return target[known], weights_of(known, weights), ... if known.all() else np.ix_(known, known)


def _laplace(
    covariance: Array, target: Array, mean: float, coef: Array, weights: Array | None
) -> tuple[float, Array]:
    latent = covariance @ coef
    _, curvatures = working_weights(mean + latent, target, weights)
    root = invert_factor(factorise(covariance.copy(), 1 / curvatures))
    inverse = root.T @ root
    value = log_likelihood(mean + latent, target, weights) - coef @ latent / 2
    value += np.log(root.diagonal() / np.sqrt(curvatures)).sum()
    # The mode moves with the kernel, and the curvature at the mode with it.
    by_mode = (1 - inverse.diagonal() / curvatures) * (expit(mean + latent) - 0.5)
    moved = np.outer(coef / 2 + by_mode - inverse @ (covariance @ by_mode), coef)
    return value, (moved + moved.T - inverse) / 2


def latent_mode(
    covariance: Array,
    target: Array,
    mean: float,
    coef: Array,
    has_low_rank: bool = False,
    weights: Array | None = None,
) -> Array:
    """Coefficients a such that mean + covariance @ a is the likeliest latent log odds."""
    newton_step = partial(_newton_step, covariance)
    if has_low_rank:
        newton_step = partial(_low_rank_step, covariance, thin_root(covariance))

    def objective(coef: Array, latent: Array) -> float:
        return log_likelihood(mean + latent, target, weights) - coef @ latent / 2

    latent = covariance @ coef
    value = objective(coef, latent)
    if value < (at_zero := objective(0 * coef, 0 * latent)):
        coef, latent, value = 0 * coef, 0 * latent, at_zero
    for _ in range(100):
        residuals, curvatures = working_weights(mean + latent, target, weights)
        step, change = newton_step(curvatures, residuals - coef)
        if change @ (residuals - coef) < 1e-2:
            return coef + step
        length, value = backtrack(
            lambda t, w=coef, f=latent, s=step, c=change: objective(w + t * s, f + t * c), value
        )
        coef, latent = coef + length * step, latent + length * change
    return coef


def _low_rank_step(
    covariance: Array, root: Array, curvatures: Array, gradient: Array
) -> tuple[Array, Array]:
    """`_newton_step` by Woodbury's identity. Conjugate gradients crawl on a polynomial kernel."""
    weighted = root * curvatures[:, None]
    step = gradient - weighted @ solve(factorise(root.T @ weighted, 1.0), gradient @ root)
    return step, covariance @ step


def _newton_step(covariance: Array, curvatures: Array, gradient: Array) -> tuple[Array, Array]:
    """Solve (I + curvatures · covariance) step = gradient; also return covariance @ step."""
    if len(gradient) < 600:
        step = solve(factorise(covariance.copy(), 1 / curvatures), gradient / curvatures)
        return step, covariance @ step
    # Conjugate gradients in the covariance's inner product, in which the system is symmetric.
    step, change = np.zeros(len(gradient)), np.zeros(len(gradient))
    direction, image = gradient, dsymv(1.0, covariance.T, gradient)
    size = first = gradient @ image
    for _ in range(len(gradient)):
        if size <= max(1e-4 * first, 1e-6):
            break
        product = direction + curvatures * image
        length = size / (image @ product)
        step, change = step + length * direction, change + length * image
        gradient = gradient - length * product
        projected = dsymv(1.0, covariance.T, gradient)
        ratio, size = gradient @ projected / size, gradient @ projected
        direction, image = gradient + ratio * direction, projected + ratio * image
    return step, change
