"""The compiled core of every trained network: its gradient, L-BFGS and Adam, in float32.

All weights lie in one vector, layer after layer. A layer is units × (inputs + 1), with the bias
last. Activations are units × rows, so that every elementwise loop is long and contiguous.
The optimisers share this file because Numba's cache does not see a change in another one.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from benchzoo_models.estimators.base import Array

kernel = njit(cache=True, fastmath={"contract", "reassoc", "nsz"}, error_model="numpy")
f32 = np.float32
i64: Any = np.int64
"""A bare 0 has a type of its own, for which Numba would compile the callee a second time."""

BLOCK = 256
"""Rows of one pass: few enough for the activations to stay in the processor's cache."""
HISTORY = 12
NEGLIGIBLE = 1e-15
"""Adam sets smaller values to zero, because subnormal arithmetic is slow on many processors."""


class Problem(NamedTuple):
    """Minimise the sum of counts · row losses, plus half the sum of penalties · weights²."""

    inputs: Array
    """Rows × (columns + 1), ending in a column of ones."""
    targets: Array
    """Outputs × rows."""
    counts: Array
    penalties: Array
    sizes: Array
    """Units in each layer, from the inputs to the outputs."""
    rectified: bool
    """Hidden units are ReLU, or else tanh."""
    categorical: bool
    """A row's loss is the cross-entropy, or else half the squared error."""


@kernel
def _tanh(values: Array) -> None:
    """Lambert's continued fraction to nine terms: within 1e-5, and unlike libm it vectorises."""
    for i in range(len(values)):
        x = min(max(values[i], f32(-6.29)), f32(6.29))
        s = x * x
        above = (((s + f32(990)) * s + f32(135135)) * s + f32(4729725)) * s + f32(34459425)
        below = (((f32(45) * s + f32(13860)) * s + f32(945945)) * s + f32(16216200)) * s
        values[i] = x * above / (below + f32(34459425))


@kernel
def _matrix(values: Array, start: int, height: int, width: int) -> Array:
    return values[start : start + height * width].reshape(height, width)


@kernel
def _squared_error(outputs: Array, targets: Array, counts: Array, first: int) -> float:
    """The loss. The outputs are replaced by its derivatives."""
    loss = 0.0
    for c in range(len(outputs)):
        output, target = outputs[c], targets[c, first:]
        for i in range(len(output)):
            residual = output[i] - target[i]
            output[i] = counts[i] * residual
            loss += np.float64(output[i]) * residual
    return loss / 2


@kernel
def _cross_entropy(outputs: Array, targets: Array, counts: Array, first: int) -> float:
    """As `_squared_error`, through the logistic function for one output, or else the softmax."""
    k, n_rows = outputs.shape
    loss = 0.0
    if k == 1:
        for i in range(n_rows):
            z, target = outputs[0, i], targets[0, first + i]
            odds = np.exp(-min(abs(z), f32(30)))
            loss += counts[i] * (max(z, f32(0)) - target * z + np.log(f32(1) + odds))
            outputs[0, i] = counts[i] * ((f32(1) if z > 0 else odds) / (f32(1) + odds) - target)
        return loss
    for i in range(n_rows):
        top, total = outputs[0, i], f32(0)
        for c in range(1, k):
            top = max(top, outputs[c, i])
        for c in range(k):
            loss += counts[i] * targets[c, first + i] * (top - outputs[c, i])
            outputs[c, i] = np.exp(max(outputs[c, i] - top, f32(-30)))
            total += outputs[c, i]
        loss += counts[i] * np.log(total)
        for c in range(k):
            outputs[c, i] = counts[i] * (outputs[c, i] / total - targets[c, first + i])
    return loss


@kernel
def _pass(
    problem: Problem, first: int, last: int, weights: Array, gradient: Array, work: Array
) -> float:
    """Forward and backward over a run of rows: return their loss and write its gradient.

    `work[layer]` holds that layer's activations, and later the loss's derivatives by its sums.
    """
    sizes, inputs, n = problem.sizes, problem.inputs[first:last], last - first
    top, start, zero = len(sizes) - 1, i64(0), i64(0)
    for layer in range(1, top + 1):
        height, width = sizes[layer], sizes[layer - 1] + 1
        matrix, sums = _matrix(weights, start, height, width), _matrix(work[layer], zero, height, n)
        if layer == 1:
            np.dot(matrix, inputs.T, sums)
        else:
            np.dot(matrix, _matrix(work[layer - 1], zero, width, n), sums)
        start += height * width
        if layer < top:
            _activate(work[layer], height * n, n, problem.rectified)

    outputs, counts = _matrix(work[top], zero, sizes[top], n), problem.counts[first:last]
    if problem.categorical:
        loss = _cross_entropy(outputs, problem.targets, counts, first)
    else:
        loss = _squared_error(outputs, problem.targets, counts, first)

    for layer in range(top, 0, -1):
        height, width = sizes[layer], sizes[layer - 1] + 1
        start -= height * width
        errors = _matrix(work[layer], zero, height, n)
        slopes = _matrix(gradient, start, height, width)
        if layer == 1:
            np.dot(errors, inputs, slopes)
        else:
            np.dot(errors, _matrix(work[layer - 1], zero, width, n).T, slopes)
            matrix = _matrix(weights, start, height, width)
            np.dot(matrix.T, errors, _matrix(work[0], zero, width, n))
            _chain(work[layer - 1][: (width - 1) * n], work[0], problem.rectified)
    return loss


@kernel
def _activate(values: Array, n_values: int, n_rows: int, rectified: bool) -> None:
    """Turn sums into activations, and append the row of ones that the next biases multiply."""
    if rectified:
        for i in range(n_values):
            values[i] = max(values[i], f32(0))
    else:
        _tanh(values[:n_values])
    values[n_values : n_values + n_rows] = 1


@kernel
def _chain(values: Array, errors: Array, rectified: bool) -> None:
    """Replace each activation by its slope times the error that reaches it."""
    if rectified:
        for i in range(len(values)):
            values[i] = errors[i] * f32(values[i] > 0)
    else:
        for i in range(len(values)):
            values[i] = errors[i] * (f32(1) - values[i] * values[i])


def workspace(problem: Problem) -> Array:
    """Room for `BLOCK` rows of every layer."""
    return np.empty((len(problem.sizes), (problem.sizes[1:].max() + 1) * BLOCK), dtype=f32)


@kernel
def _inner(a: Array, b: Array) -> float:
    total = f32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return np.float64(total)


@kernel
def _add(total: Array, factor: float, values: Array) -> None:
    for i in range(len(total)):
        total[i] += f32(factor) * values[i]


@kernel
def _assign(result: Array, factor: float, values: Array) -> None:
    for i in range(len(result)):
        result[i] = f32(factor) * values[i]


@kernel
def objective(problem: Problem, weights: Array, gradient: Array, work: Array) -> float:
    """Return the penalised loss of all rows, and write its gradient."""
    for i in range(len(weights)):
        gradient[i] = problem.penalties[i] * weights[i]
    loss, part = _inner(gradient, weights) / 2, np.empty(len(weights), f32)
    n_rows = len(problem.inputs)
    for first in range(0, n_rows, BLOCK):
        loss += _pass(problem, first, min(first + BLOCK, n_rows), weights, part, work)
        _add(gradient, 1.0, part)
    return loss


@kernel
def _precondition(direction: Array, steps: Array, changes: Array, n_pairs: int) -> None:
    """Multiply by the inverse Hessian that the latest pairs imply: Nocedal's two loops."""
    shares, curvatures = np.empty(HISTORY, f32), np.empty(HISTORY, f32)
    oldest = max(n_pairs - HISTORY, 0)
    for pair in range(n_pairs - 1, oldest - 1, -1):
        j = pair % HISTORY
        curvatures[j] = _inner(steps[j], changes[j])
        shares[j] = _inner(steps[j], direction) / curvatures[j]
        _add(direction, -np.float64(shares[j]), changes[j])
    if n_pairs:
        j = (n_pairs - 1) % HISTORY
        scale = curvatures[j] / _inner(changes[j], changes[j])
    else:
        scale = 1 / max(np.sqrt(_inner(direction, direction)), 1.0)
    for i in range(len(direction)):
        direction[i] *= f32(scale)
    for pair in range(oldest, n_pairs):
        j = pair % HISTORY
        _add(direction, shares[j] - _inner(changes[j], direction) / curvatures[j], steps[j])


@kernel
def lbfgs(problem: Problem, weights: Array, stops: Array, stages: Array, work: Array) -> int:
    """Move `weights` downhill, copying them to `stages[s]` after `stops[s]` iterations.

    Returns the number of iterations, which is smaller where float32 can find no lower loss.
    """
    size = len(weights)
    steps, changes = np.empty((HISTORY, size), f32), np.empty((HISTORY, size), f32)
    gradient, direction = np.empty(size, f32), np.empty(size, f32)
    trial, trial_gradient = np.empty(size, f32), np.empty(size, f32)
    loss = objective(problem, weights, gradient, work)
    iteration, moving = i64(0), True
    for stage in range(len(stops)):
        while moving and iteration < stops[stage]:
            _assign(direction, -1.0, gradient)
            _precondition(direction, steps, changes, iteration)
            slope, moving = _inner(gradient, direction), False
            # Bisect for the weak Wolfe conditions, which keep the implied Hessian positive.
            low, high, length, trial_loss = 0.0, np.inf, 1.0, loss
            for _ in range(20 if -slope > 1e-8 * (1 + loss) else 0):
                _assign(trial, 1.0, weights)
                _add(trial, length, direction)
                trial_loss = objective(problem, trial, trial_gradient, work)
                if not trial_loss <= loss + 1e-4 * length * slope:
                    high = length
                elif _inner(trial_gradient, direction) < 0.9 * slope:
                    low = length
                else:
                    moving = True
                    break
                length = 3 * low if high == np.inf else low + 0.35 * (high - low)
            if moving:
                j = iteration % HISTORY
                _assign(steps[j], length, direction)
                _assign(changes[j], 1.0, trial_gradient)
                _add(changes[j], -1.0, gradient)
                _assign(weights, 1.0, trial)
                _assign(gradient, 1.0, trial_gradient)
                loss, iteration = trial_loss, iteration + 1
        _assign(stages[stage], 1.0, weights)
    return iteration


@kernel
def adam_epoch(
    problem: Problem, state: Array, batch: int, rate: float, n_steps: int, work: Array
) -> int:
    """One step per batch of rows, in their order. Returns the count of steps so far.

    The rows of `state` are the weights, the two moments of the gradient, and an average of the
    weights that favours the latest tenth of the steps.
    """
    weights, mean, square, average = state[0], state[1], state[2], state[3]
    gradient, penalties = np.empty(len(weights), f32), problem.penalties
    n_rows = len(problem.inputs)
    for first in range(0, n_rows, batch):
        last = min(first + batch, n_rows)
        _pass(problem, first, last, weights, gradient, work)
        n_steps += 1
        per_row, per_table = f32(1 / (last - first)), f32(1 / n_rows)
        step = f32(rate * np.sqrt(1 - 0.999**n_steps) / (1 - 0.9**n_steps))
        share = f32(10 / (n_steps + 9))
        for i in range(len(weights)):
            slope = gradient[i] * per_row + penalties[i] * per_table * weights[i]
            mean[i] = _flushed(f32(0.9) * mean[i] + f32(0.1) * slope)
            square[i] = f32(0.999) * square[i] + f32(0.001) * slope * slope + f32(NEGLIGIBLE**2)
            weights[i] = _flushed(weights[i] - step * mean[i] / (np.sqrt(square[i]) + f32(1e-8)))
        for i in range(len(weights)):
            average[i] = _flushed(average[i] + share * (weights[i] - average[i]))
    return n_steps


@kernel
def _flushed(value: np.float32) -> np.float32:
    return value if abs(value) > f32(NEGLIGIBLE) else f32(0)
