"""Metrics of the risk of an event by given times.

A prediction holds the risks at the times that are reported, and then one for each cell of
`Metric.grid`, at its middle.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.metrics.censoring import Censored, inverse_followed, life_table, status_at
from benchzoo.metrics.classification import by_prediction, in_order
from benchzoo.metrics.metric import Metric, agreement_metric, error_metric, weighted_mean


def middles(grid: tuple[float, ...]) -> Array:
    return (np.array(grid[:-1]) + grid[1:]) / 2


def on_grid(predictions: Array, grid: tuple[float, ...]) -> Array:
    return predictions[..., 1 - len(grid) :]


def brier_terms(y: Censored, grid: tuple[float, ...]) -> tuple[Array, Array]:
    """Rows × cells: what had happened, and the weight of its squared error in the integral.

    The integral ends early if no one is followed to the grid's end.
    """
    happened, weights = status_at(y, middles(grid))
    widths = np.diff(grid) * (inverse_followed(y.censoring, middles(grid)) > 0)
    with np.errstate(invalid="ignore"):
        return happened, weights * (widths / widths.sum())


def brier_losses(y: Censored, p: Array, grid: tuple[float, ...]) -> Array:
    happened, weights = brier_terms(y, grid)
    return np.vecdot((on_grid(p, grid) - happened) ** 2, weights)


def _integrated_brier(y: Censored, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean(brier_losses(y, p, metric.grid), w)


def mean_risk(p: Array, grid: tuple[float, ...]) -> Array:
    """The share of the grid's span that a row is expected to lose. It orders the rows."""
    return (on_grid(p, grid) * np.diff(grid)).sum(axis=-1) / grid[-1]


def _concordance(is_weighted: bool, y: Censored, p: Array, w: Array, metric: Metric) -> Array:
    places = 2 * np.unique(y.values, return_inverse=True)[1] + ~y.events
    leads = 1.0 * y.events
    if is_weighted:
        leads *= (y.values <= metric.grid[-1]) * inverse_followed(y.censoring, y.values) ** 2
    return by_prediction(partial(in_order, places), leads, mean_risk(p, metric.grid), w)


INTEGRATED_BRIER = error_metric(
    "integrated_brier",
    "integrated Brier score",
    _integrated_brier,
    bounds=(0, 1),
    takes_target=True,
    meaning="the mean squared gap between the predicted risk and what had happened, averaged over "
    "time up to the 80th percentile of the observed times, and weighted for censoring",
)
HARRELL, UNO = (
    agreement_metric(
        name, label, partial(_concordance, is_uno), ranks_only=True, takes_target=True, meaning=text
    )
    for name, label, is_uno, text in (
        (
            "c_index",
            "Harrell’s C",
            False,
            "the chance that, of two rows, the one with the earlier event has the higher risk; "
            "guessing scores 0.5",
        ),
        (
            "uno_c",
            "Uno’s C",
            True,
            "Harrell’s C weighted for censoring, for events up to the 80th percentile of the times",
        ),
    )
)


def _at_time(
    inner: Metric, output: int, time: float, y: Censored, p: Array, w: Array, metric: Metric
) -> Array:
    happened, weights = (each[:, 0] for each in status_at(y, np.array([time])))
    if not (known := weights > 0).any():
        return np.full(w.shape[:-1], np.nan)
    assert inner.formula
    own = w[..., known] * weights[known]
    found = inner.formula(1 * happened[known], p[known, output, None], own, inner)
    return found * own.sum(axis=-1) / w.sum(axis=-1) if inner.is_error else found


def _risks(part: str, output: int, time: float, y: Censored, p: Array, w: Array, m: Any) -> Array:
    """The observed risk is Kaplan and Meier's, and the expected one is that of every row."""
    observed = 1 - life_table(y.values, y.events, w).survival(np.array([time]))[..., 0]
    expected = weighted_mean(p[:, output], w)
    found = {"observed": observed, "expected": expected, "observed_expected": observed / expected}
    return np.where(inverse_followed(y.censoring, np.array(time)), found[part], np.nan)


def at_time(inner: Metric, output: int, time: float, label: str) -> Metric:
    """A metric of two classes, for the event by one time. Its name is "NAME:TIME"."""
    is_risk = inner.name in ("observed", "expected", "observed_expected")
    formula = partial(_risks, inner.name) if is_risk else partial(_at_time, inner)
    own = partial(formula, output, time)
    return replace(inner, name=f"{inner.name}:{label}", formula=own, takes_target=True)
