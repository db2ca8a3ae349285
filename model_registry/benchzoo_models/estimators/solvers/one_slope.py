"""A softmax of `slope · score + intercept`, with an intercept per class, by Newton's method."""

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.solvers import cholesky


@njit(cache=True)
def fit_one_slope(
    scores: Array, targets: Array, weights: Array, log_shares: Array
) -> tuple[Array, float]:
    """The slope followed by the intercepts, and the loss. `targets` are rows × classes."""
    size, total = len(log_shares) + 1, np.sum(weights)
    point, factor, members = np.zeros(size), np.empty((size, size)), np.empty(size, np.int64)
    for c in range(1, size):
        point[c] = log_shares[c - 1]
    loss, gradient, hessian = _derivatives(point, scores, targets, weights)
    for _ in range(50):
        step = gradient.copy()
        for j in range(size):
            cholesky.append(factor, members, j, hessian[j], j, 1e-9 * total)
        cholesky.solve(factor, size, step)
        if np.sum(gradient * step) < 1e-10 * total:
            return point - step, loss
        attempt = _derivatives(point - step, scores, targets, weights)
        for _ in range(30):
            if attempt[0] <= loss:
                break
            step /= 2
            attempt = _derivatives(point - step, scores, targets, weights)
        point = point - step
        loss, gradient, hessian = attempt
    return point, loss


@njit(cache=True)
def _derivatives(
    point: Array, scores: Array, targets: Array, weights: Array
) -> tuple[float, Array, Array]:
    n_rows, k = scores.shape
    loss, gradient, hessian = 0.0, np.zeros(k + 1), np.zeros((k + 1, k + 1))
    p = np.empty(k)
    for i in range(n_rows):
        top, total, mean_score, weight = -np.inf, 0.0, 0.0, weights[i]
        for c in range(k):
            p[c] = point[0] * scores[i, c] + point[c + 1]
            loss -= weight * targets[i, c] * p[c]
            top = max(top, p[c])
        for c in range(k):
            p[c] = np.exp(p[c] - top)
            total += p[c]
        loss += weight * (top + np.log(total))
        for c in range(k):
            p[c] /= total
            mean_score += p[c] * scores[i, c]
        for c in range(k):
            offset = scores[i, c] - mean_score
            error, mass = weight * (p[c] - targets[i, c]), weight * p[c]
            gradient[0] += error * scores[i, c]
            gradient[c + 1] += error
            hessian[0, 0] += mass * offset * offset
            hessian[0, c + 1] += mass * offset
            hessian[c + 1, 0] += mass * offset
            hessian[c + 1, c + 1] += mass
            for d in range(k):
                hessian[c + 1, d + 1] -= mass * p[d]
    return loss, gradient, hessian
