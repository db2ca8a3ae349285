"""The models that every comparison includes."""

from dataclasses import replace

import numpy as np

from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.task.timeline import Timeline
from benchzoo_models import Lazy, Model
from benchzoo_models.model import Inputs, Params


def _baseline(name: str, inputs: Inputs, regressor: str, classifier: str, label: str) -> Model:
    first, second = (Lazy(f"benchzoo.fitting.naive:{each}") for each in (regressor, classifier))
    own: Params = {"family": "baseline", "label": label, "inputs": inputs, "cost": 0.1}
    return Model(name, regressor=first, classifier=second, **own)


BASELINE = _baseline("baseline", "nothing", "Mean", "Shares", "Training mean, shares or curve")
BASELINE = replace(BASELINE, survival=Lazy("benchzoo.fitting.naive:KaplanMeier"))
LAST_VALUE = _baseline("last_value", "last_value", "LastValue", "LastClass", "The last known value")
SERIES_MEAN = _baseline("series_mean", "series", "SeriesMean", "SeriesShares", "Each series' mean")
SEASONAL_NAIVE = replace(
    LAST_VALUE, name="seasonal_naive", inputs="last_season", label="The value one cycle earlier"
)
BASELINES = {model.name: model for model in (BASELINE, LAST_VALUE, SERIES_MEAN, SEASONAL_NAIVE)}
SMOOTHING = Model(
    "smoothing",
    family="linear",
    label="Smoothed level, trend and season",
    regressor=Lazy("benchzoo.fitting.naive:Zero"),
    cost=0.1,
    reference="Harvey (1989). Forecasting, Structural Time Series Models and the Kalman Filter. "
    "Cambridge University Press.",
)
"""No baseline, but a contestant of a default --horizon run: the smoothed forecast as it is."""
OWN_MODELS = BASELINES | {SMOOTHING.name: SMOOTHING}


def baselines_for(has_time: bool, has_panel: bool) -> list[Model]:
    return [BASELINE, *[LAST_VALUE] * has_time, *[SERIES_MEAN] * has_panel]


def applies(model: Model, timeline: Timeline | None) -> bool:
    if model is SMOOTHING:
        return bool(timeline and timeline.spread is not None)
    return model is not SEASONAL_NAIVE or bool(timeline and timeline.phases is not None)


def best_constant(outcome: Outcome, metric: Metric, target: Target) -> Params:
    """The baseline's setting that does best by this metric without any predictor.

    On skewed noise, a model that finds the median would otherwise beat the mean's MAE.
    """
    constants = outcome.constants(target)
    scores = [metric.score(target, target.constant(value)) for _, value in constants]
    losses = np.nan_to_num(metric.sign * np.array(scores), nan=np.inf)
    if metric.priors and np.ptp(losses[1:]):
        losses[0] = np.inf  # A fold's class shares may lie on either side of the cut-off.
    return constants[np.argmax(losses <= losses.min() + 1e-9 * abs(losses.min()))][0]


def with_constant(model: Model, constant: Params) -> Model:
    """The model as it is, unless it is a baseline that can take the setting."""
    takes = model is BASELINE or (model is SERIES_MEAN and "quantile" in constant)
    return replace(model, defaults=constant) if takes else model
