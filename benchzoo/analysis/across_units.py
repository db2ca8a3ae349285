"""Each model and feature set across a study's units, as Beck and Jackson (2022) report them."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from benchzoo.analysis.choice import best_of
from benchzoo.metrics.metric import Metric
from benchzoo.metrics.regression import CORRELATION
from benchzoo.record import Name, Record

SUMMARY_KEY = ["target", "model", "feature_set", "metric"]
WIN_COLUMNS = ["target", "model", "feature_set", "wins", "units"]
BEST, NO_SET = "(best)", "(none)"
"""For each unit's best model, and for a unit in which that is a baseline."""
LEADING = ("accuracy", "roc_auc", CORRELATION.name)


def reported_metrics(record: Record) -> list[Metric]:
    """The outcome's own, the correlation where it has a meaning, and the ranking metric."""
    outcome = record.task.outcome
    offered = [*outcome.other_metrics, *(measure.metric for measure in outcome.measures())]
    found = [*outcome.metrics(), *[CORRELATION] * (CORRELATION in offered), record.metric]
    return list({metric.name: metric for metric in found}.values())


def leading_metrics(record: Record) -> list[Metric]:
    """Three of them: accuracy, AUC and correlation, or else the first ones."""
    metrics = reported_metrics(record)
    chosen = sorted(metrics, key=lambda metric: metric.name not in LEADING)[:3]
    return [metric for metric in metrics if metric in chosen]


def holdout_scores(records: Mapping[Name, Record]) -> pd.DataFrame:
    rows = []
    for (target, unit, feature_set), record in records.items():
        models = [model for model in record.scored if model.holdout is not None]
        for metric in reported_metrics(record) if models else ():
            for model in models:
                is_own = metric.name == record.metric_name
                score = model.holdout_score if is_own else record.holdout_score(model, metric)
                rows.append((target, model.name, feature_set, metric.name, unit, score))
    return pd.DataFrame(rows, columns=[*SUMMARY_KEY, "unit", "score"])


def holdout_summary(scores: pd.DataFrame) -> pd.DataFrame:
    """`n` counts the units whose holdout defines the metric."""
    statistics = {"n": "count", "mean": "mean", "sd": "std", "median": "median"}
    statistics |= {"min": "min", "max": "max"}
    order = np.lexsort([pd.factorize(scores[key])[0] for key in reversed(SUMMARY_KEY)])
    groups = scores.iloc[order].groupby(SUMMARY_KEY, sort=False)["score"]
    return groups.agg([*statistics.values()]).set_axis([*statistics], axis=1).reset_index()


def feature_set_wins(records: Mapping[Name, Record]) -> pd.DataFrame:
    """In how many units each set has the best resampled score. Sets that tie share the unit."""
    units: dict[tuple[str, str], dict[str, Record]] = {}
    for (target, unit, feature_set), record in records.items():
        units.setdefault((target, unit), {})[feature_set] = record
    wins: dict[tuple[str, str], dict[str, float]] = {}
    sets = dict.fromkeys((name[2] for name in records), 0.0)
    for (target, _), own in units.items():
        for model, winners in _winners(own):
            counts = wins.setdefault(
                (target, model), sets | ({NO_SET: 0.0} if model == BEST else {})
            )
            for name in winners:
                counts[name] += 1 / len(winners)
    rows = [
        (*key, name, count, round(sum(counts.values())))
        for key, counts in wins.items()
        for name, count in counts.items()
    ]
    return pd.DataFrame(rows, columns=WIN_COLUMNS)


def _winners(records: Mapping[str, Record]) -> Iterator[tuple[str, list[str]]]:
    """Of the best model, and then of each model on the resamples that it ran with every set."""
    metric = next(iter(records.values())).metric

    def least(scores: Mapping[str, np.ndarray]) -> list[str]:
        losses = np.nan_to_num([metric.signed_mean(own) for own in scores.values()], nan=np.inf)
        is_least = np.isclose(losses, losses.min(), rtol=1e-9, atol=0)
        return [name for name, is_winner in zip(scores, is_least, strict=True) if is_winner]

    bests = {name: best_of(record) for name, record in records.items()}
    winners = least({name: best.scores for name, best in bests.items()})
    yield BEST, [name for name in winners if not bests[name].is_baseline] or [NO_SET]
    by_model: dict[str, dict[str, np.ndarray]] = {}
    for name, record in records.items():
        for model in record.contestants:
            by_model.setdefault(model.name, {})[name] = model.scores
    for model_name, scores in by_model.items():
        depth = min(map(len, scores.values()))
        yield model_name, least({name: own[:depth] for name, own in scores.items()})
