"""Metrics of the probabilities of ordered levels, which are coded from 0."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.metrics.classification import by_prediction, in_order
from benchzoo.metrics.decisions import predicted_class
from benchzoo.metrics.metric import Metric, agreement_metric, error_metric, weighted_mean


def up_to(p: Array) -> Array:
    """The probability of each level but the highest, or a lower one."""
    return np.cumsum(p[..., :-1], axis=-1)


def cut_errors(y: Array, p: Array) -> Array:
    return up_to(p) - (y[:, None] <= np.arange(p.shape[-1] - 1))


def level_given(p: Array, priors: tuple[float, ...] = ()) -> Array:
    """The median level, which is off by the fewest steps. With priors, the most probable one."""
    return predicted_class(p, priors) if priors else (up_to(p) < 0.5 - 1e-12).sum(axis=-1)


def mean_level(p: Array) -> Array:
    return (p * np.arange(p.shape[-1])).sum(axis=-1)


def _rps(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean((cut_errors(y, p) ** 2).mean(axis=-1), w)


def _mae(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean(1.0 * np.abs(level_given(p, metric.priors) - y), w)


def _weighted_kappa(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    given, y = 1.0 * level_given(p, metric.priors), 1.0 * y
    mean = partial(weighted_mean, weights=w)
    by_chance = mean(given**2) + mean(y**2) - 2 * mean(given) * mean(y)
    kappa = np.round(1 - mean((given - y) ** 2) / by_chance, 12)
    return np.where(mean(y**2) - mean(y) ** 2 > 1e-12, kappa, np.nan)


def _concordance(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return by_prediction(partial(in_order, -y), np.ones(len(y)), mean_level(p), w)


def _of_levels(inner: Metric, y: Array, p: Array, w: Array, metric: Metric) -> Array:
    assert inner.formula
    return inner.formula(y, np.eye(p.shape[-1])[level_given(p, metric.priors)], w, inner)


def on_levels(metric: Metric) -> Metric:
    """A metric of unordered classes. If it needs one, each row has the level that it is given."""
    return replace(metric, formula=partial(_of_levels, metric)) if metric.uses_cut_off else metric


RPS = error_metric(
    "rps",
    "ranked probability score",
    _rps,
    bounds=(0, 1),
    meaning="the mean squared gap between the probability of a level or a lower one and what "
    "happened, so that a near miss costs less than a far one",
)
LEVEL_MAE = error_metric(
    "mae",
    "MAE in levels",
    _mae,
    uses_cut_off=True,
    meaning="the mean number of steps between the level given and the level observed",
)
WEIGHTED_KAPPA = agreement_metric(
    "weighted_kappa",
    "weighted kappa",
    _weighted_kappa,
    bounds=(-1, 1),
    uses_cut_off=True,
    meaning="Cohen’s measure of agreement with quadratic weights: 0 is chance, and 1 is perfect",
)
CONCORDANCE = agreement_metric(
    "c_index",
    "C index",
    _concordance,
    ranks_only=True,
    meaning="the chance that, of two rows at different levels, the higher one has the higher "
    "expected level; guessing scores 0.5",
)
