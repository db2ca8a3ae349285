"""A metric from a user's `function(observed, predicted)`."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.errors import InputError
from benchzoo.metrics.metric import Metric, Observed
from benchzoo_models.weights import accepts

PREFIX = "custom_"
Function = Callable[..., float]
Form = Callable[[Array, tuple[float, ...]], Array]
"""From rows × outputs, and the decision rule, to what the function is given."""


def as_given(predictions: Array, priors: tuple[float, ...]) -> Array:
    return predictions[:, 0] if predictions.shape[1] == 1 else predictions


def first_output(predictions: Array, priors: tuple[float, ...]) -> Array:
    return predictions[:, 0]


def function_metric(
    function: Function,
    observed: Callable[[Any], Array],
    target: Observed,
    good: Array,
    exact: Array | None,
    forms: Sequence[Form],
) -> Metric:
    """With the first of `forms` that it takes. `observed` gives its first argument from a Target.

    Its direction is found by trying it on good and bad predictions, because a wrong guess would
    crown the worst model. `exact` are perfect predictions, where the outcome has such.
    """
    label = getattr(function, "__name__", "metric").strip("<>")
    y = observed(target)
    if target.weights is not None and not accepts(function, "sample_weight"):
        raise InputError(f"with --weights, the metric {label} needs a sample_weight parameter")
    for form in forms:
        try:
            high, low = (float(_call(function, y, form(p, ()))) for p in (good, good[::-1]))
        except Exception as error:
            problem = f"raised {type(error).__name__}: {error}"
            continue
        if high > low or high < low:
            return Metric(
                PREFIX + label,
                label,
                partial(_apply, function, observed, form),
                high > low,
                slow=True,
                uses_cut_off=form not in (as_given, first_output),
                takes_target=True,
                found_perfect=np.nan if exact is None else _perfect(function, y, form, exact),
            )
        problem = "scores right and wrong predictions alike"
    raise InputError(f"the metric, called as {label}(observed, predicted), {problem}")


def _perfect(function: Function, y: Array, form: Form, exact: Array) -> float:
    """NaN where it depends on the rows, as a total profit does."""
    exact = np.where(exact == 0, 1e-300, exact)  # A deviance refuses a prediction of 0.
    samples = np.arange(len(y)), np.r_[: len(y), : len(y) // 3 + 1]
    try:
        first, second = (
            round(float(_call(function, y[r], form(exact[r], ()))), 10) for r in samples
        )
    except Exception:
        return np.nan
    return first if first == second and np.isfinite(first) else np.nan


def _call(function: Function, y: Array, predicted: Array, **named: Array) -> float:
    with warnings.catch_warnings(action="ignore"):
        return function(y, predicted, **named)


def _apply(
    function: Function,
    observed: Callable[[Any], Array],
    form: Form,
    target: Observed,
    p: Array,
    w: Array,
    metric: Metric,
) -> Array:
    y, case_weights = observed(target), target.weights

    def one(predictions: Array, weights: Array) -> float:
        counts = weights if case_weights is None else np.rint(weights / case_weights)
        rows = np.repeat(np.arange(len(y)), counts.astype(np.int64))
        named = {} if case_weights is None else {"sample_weight": case_weights[rows]}
        try:
            return _call(function, y[rows], form(predictions[rows], metric.priors), **named)
        except ValueError:  # How scikit-learn's metrics say "undefined on these rows".
            return np.nan

    leading = np.broadcast_shapes(p.shape[:-2], w.shape[:-1])
    p, w = np.broadcast_to(p, leading + p.shape[-2:]), np.broadcast_to(w, (*leading, len(y)))
    return np.array([one(p[i], w[i]) for i in np.ndindex(leading)], float).reshape(leading)
