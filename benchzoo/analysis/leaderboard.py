"""The tables of scores."""

import json
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from benchzoo.analysis import retention
from benchzoo.analysis.differences import paired
from benchzoo.common.arrays import Array
from benchzoo.record import ModelRecord, Record
from benchzoo.task.task import Task


def scores_of(record: Record) -> retention.Scores:
    return {model.name: model.scores for model in record.scored}


def retained_models(record: Record, rule: str) -> list[str]:
    return retention.retained(scores_of(record), rule, record.metric, record.plan)


def ranked(record: Record) -> list[ModelRecord]:
    """The best first, then by mean; models without scores last."""
    metric, best = record.metric, retention.leader(scores_of(record), record.metric)
    means = {m.name: np.nan_to_num(metric.signed_mean(m.scores), nan=np.inf) for m in record.models}
    return sorted(record.models, key=lambda model: (model.name != best, means[model.name]))


def leaderboard(record: Record, models: Sequence[ModelRecord], retained: list[str]) -> pd.DataFrame:
    metric, rows = record.metric, []
    for model in models:
        defined = model.scores[~np.isnan(model.scores)]
        q1, median, q3 = np.quantile(defined, [0.25, 0.5, 0.75]) if len(defined) else [np.nan] * 3
        rows.append(
            {
                "model": model.name,
                "family": model.family,
                "status": model.status,
                "retained": model.name in retained,
                "mean": metric.mean(defined),
                "sd": defined.std(ddof=1) if len(defined) > 1 else np.nan,
                "q1": q1,
                "median": median,
                "q3": q3,
                "n_resamples": len(defined),
                "fit_seconds": model.fit_seconds,
                "params": json.dumps(model.all_params, ensure_ascii=False),
                "reason": model.reason,
            }
        )
    table = pd.DataFrame(rows).assign(**_standard_scores(record, models))
    if record.plan.holdout is not None:
        table["holdout"] = [model.holdout_score for model in models]
    if record.task.outcome.aim:
        cut_offs = [record.outcome_of(m).cut_off if len(m.scores) else np.nan for m in models]
        table["threshold"] = cut_offs
    return table


def _standard_scores(record: Record, models: Sequence[ModelRecord]) -> dict[str, np.ndarray]:
    """Means over resamples; R² is pooled over each repeat, as a small fold's is mostly noise.

    Others are pooled too where each resample assesses one row, whose RMSE is its MAE. But different
    fits' predictions do not rank fairly together, and each fit has its own censoring weights.
    """
    plan, bounds = record.plan, record.plan.bounds()
    target = record.task.target.take(plan.tested_rows(len(plan.splits)))
    columns, assessed = {}, [record.task.assessed(own.test, own.train) for own in plan.splits]
    for metric in record.task.outcome.metrics():
        edges, targets = bounds, assessed
        may_pool = not (metric.ranks_only or metric.takes_target)
        if metric.name == "r2" or (may_pool and plan.assesses_single_rows):
            edges = bounds[[0, *plan.repeat_ends]]
            targets = [target.take(slice(*ends)) for ends in pairwise(edges)]
        scores = np.full((len(models), len(edges) - 1), np.nan)
        scored = [record.as_scored(model, metric) for model in models]
        for part, (start, stop) in enumerate(pairwise(edges)):
            if have := [i for i, model in enumerate(models) if len(model.predictions) >= stop]:
                predictions = np.array([scored[i][start:stop] for i in have])
                scores[have, part] = metric.score(targets[part], predictions)
        columns[metric.name] = np.array([metric.mean(row) for row in scores])
    return columns


def resamples(record: Record) -> pd.DataFrame:
    rows = [
        (model.name, record.plan.numbers[index], model.scores[index])
        for model in ranked(record)
        for index in np.argsort(record.plan.numbers[: len(model.scores)])
    ]
    return pd.DataFrame(rows, columns=["model", "resample", "score"])


def differences(record: Record) -> pd.DataFrame:
    """Each model's score minus the best's; for correlations, on Fisher's z scale."""
    metric, scores = record.metric, scores_of(record)
    p_values = retention.adjusted_p_values(scores, metric, record.plan)
    best, *others = (model for model in ranked(record) if len(model.scores))
    rows = [(best.name, 0.0, 0.0, 0.0, np.nan, True)]
    for model in others:
        found = paired(metric.loss(model.scores), metric.loss(best.scores), record.plan)
        centre, margin, p = metric.sign * found.mean, found.margin(), p_values[model.name]
        # The verdict's test is the sharper one, so a baseline that it finds beaten is no tie.
        is_beaten = model.is_baseline and record.estimate and record.estimate.beats_baseline
        is_tie = p >= retention.ALPHA and not is_beaten
        rows.append((model.name, centre, centre - margin, centre + margin, p, is_tie))
    return pd.DataFrame(rows, columns=["model", "difference", "low", "high", "p_adjusted", "tie"])


def _with_holdout(record: Record) -> list[ModelRecord]:
    models = [*ranked(record), *filter(None, [record.ensemble])]
    return [model for model in models if model.holdout is not None]


def observed(task: Task, rows: Array | slice) -> dict[str, Array]:
    """With a horizon a row has several forecasts, which `time` and `step` tell apart."""
    found = {"row": task.rows[rows]} | task.outcome.observed(task.target.take(rows))
    if (timeline := task.timeline) and timeline.steps is not None:
        found |= {"time": timeline.shown(timeline.label_times[rows]), "step": timeline.steps[rows]}
    return found


def holdout_predictions(record: Record, rows: Array) -> pd.DataFrame:
    one_column = record.task.outcome.one_column
    columns = {m.name: one_column(np.asarray(m.holdout)) for m in _with_holdout(record)}
    return pd.DataFrame(observed(record.task, rows) | columns)


def holdout_scores(record: Record) -> pd.DataFrame:
    metrics = record.task.outcome.metrics()
    return pd.DataFrame(
        {"model": model.name, "score": model.holdout_score}
        | {metric.name: record.holdout_score(model, metric) for metric in metrics}
        for model in _with_holdout(record)
    )


def out_of_fold(record: Record, model: ModelRecord) -> pd.DataFrame:
    task, plan, n = record.task, record.plan, len(model.scores)
    columns = {"resample": np.repeat(plan.numbers[:n], np.diff(plan.bounds()[: n + 1]))}
    columns |= observed(task, plan.tested_rows(n)) | task.outcome.table(model.predictions)
    if model.cut_offs is not None:
        calls = plan.called(model.predictions, model.cut_offs)
        columns["prediction"] = task.outcome.table(calls)["prediction"]
    return pd.DataFrame(columns).sort_values("resample", kind="stable", ignore_index=True)
