"""Whether a model's candidates should also try the target relative to a predictor."""

import numpy as np

from benchzoo.fitting.anchors import PARAMETER
from benchzoo.fitting.baselines import SMOOTHING
from benchzoo.fitting.problem import Problem
from benchzoo.task.novelty import has_trend
from benchzoo_models import Model
from benchzoo_models.model import Params


def variants_of(model: Model, problem: Problem) -> list[Params]:
    """The likelier first. Only the first training set decides, so that no later row does."""
    task, plan, timeline = problem.task, problem.plan, problem.task.timeline
    is_free = model.serving(task.outcome.task) == "regression" and model.needs.target == "any"
    if not (timeline and task.history and task.outcome.is_amount and is_free):
        return [{}]
    if model.family == "baseline" or model.takes_frame or task.target.exposure is not None:
        return [{}]
    if timeline.spread is not None:
        return [{PARAMETER: timeline.past[0]}, *[{}] * (model is not SMOOTHING)]
    rows = plan.splits[int(plan.numbers.argmin())].train
    y, is_known = task.target.values[rows], ~np.isnan(recent := timeline.recent[rows])
    if model.family == "linear":  # A line follows a trend as it is.
        return [{}]
    if timeline.past and is_known.sum() > 2:
        persists = np.mean((y - recent)[is_known] ** 2) < y.var()
        found: list[Params] = [{}, *[{PARAMETER: timeline.past[0]}] * bool(persists)]
        return found[::-1] if has_trend(y) else found
    is_trending = task.history.time in problem.schema.kinds and has_trend(y)
    return [{}, *[{PARAMETER: task.history.time}] * is_trending]
