"""What each of `--recipes` gained: every variant against its plain model, on the same resamples."""

from collections import Counter

import numpy as np
import pandas as pd

from benchzoo.analysis.differences import Difference, paired
from benchzoo.analysis.leaderboard import ranked
from benchzoo.record import ModelRecord, Record

GAIN_COLUMNS = ["recipe", "model", "gain", "low", "high", "n_resamples"]
SUMMARY_COLUMNS = ["recipe", "models", "gain", "low", "high", "better", "worse"]
SUMMARY_COLUMNS += ["leaders_gain", "leaders_low", "leaders_high", "best", "reason"]
LEADERS = 8
Pair = tuple[ModelRecord, ModelRecord]


def _pairs(record: Record) -> dict[str, list[Pair]]:
    """By recipe: each plain model and its variant, where both have scores."""
    scored = {model.name: model for model in record.scored}
    found: dict[str, list[Pair]] = {model.recipe: [] for model in record.models if model.recipe}
    for model in scored.values():
        if model.recipe and model.plain_name in scored:
            found[model.recipe].append((scored[model.plain_name], model))
    return found


def with_interval(gain: Difference) -> tuple[float, float, float]:
    return gain.mean, gain.mean - gain.margin(), gain.mean + gain.margin()


def gains(record: Record) -> pd.DataFrame:
    """Above zero where the recipe helped. For correlations, on Fisher's z scale."""
    loss, rows = record.metric.loss, []
    for recipe, pairs in _pairs(record).items():
        for plain, own in pairs:
            gain = paired(loss(plain.scores), loss(own.scores), record.plan)
            shared = min(len(plain.scores), len(own.scores))
            rows.append((recipe, plain.name, *with_interval(gain), shared))
    return pd.DataFrame(rows, columns=GAIN_COLUMNS)


def _typical(record: Record, pairs: list[Pair]) -> Difference:
    """The mean gain of the middle half of the models, which a few wild ones cannot move.

    Models that met the same rows are no independent tests, so the interval is over resamples. It
    takes those that all pairs ran: a variant ran more only if it had done well.
    """
    shared, loss = min(len(model.scores) for pair in pairs for model in pair), record.metric.loss
    own = np.array([loss(plain.scores[:shared]) - loss(v.scores[:shared]) for plain, v in pairs])
    order, cut = np.argsort(np.nansum(own, axis=1), kind="stable"), (len(pairs) + 1) // 4
    series = own[order[cut : len(pairs) - cut]].mean(axis=0)
    return paired(series, np.zeros(shared), record.plan)


def _of_leaders(record: Record, pairs: list[Pair]) -> tuple[float, ...]:
    """Most of the zoo is linear, and a recipe may do quite another thing for the best models.

    They are picked by their scores with and without it, which favours neither.
    """
    if len(pairs) < 2 * LEADERS:
        return (np.nan,) * 3
    first, loss = record.plan.repeat_ends[0], record.metric.loss
    best = sorted(pairs, key=lambda pair: sum(np.nansum(loss(m.scores[:first])) for m in pair))
    return with_interval(_typical(record, best[:LEADERS]))


def summary(record: Record, by_model: pd.DataFrame) -> pd.DataFrame:
    rows, in_order = [], ranked(record)
    for recipe, pairs in _pairs(record).items():
        own = by_model[by_model["recipe"] == recipe]
        counts = int((own["low"] > 0).sum()), int((own["high"] < 0).sum())
        variants = [model for model in in_order if model.recipe == recipe]
        best = next((model.name for model in variants if len(model.scores)), "")
        ends = with_interval(_typical(record, pairs)) if pairs else (np.nan,) * 3
        ((why, _),) = Counter(model.reason for model in variants).most_common(1)
        why = "" if pairs else "no model has a result both with and without it" if best else why
        rows.append((recipe, len(pairs), *ends, *counts, *_of_leaders(record, pairs), best, why))
    return pd.DataFrame(rows, columns=SUMMARY_COLUMNS)


def across_comparisons(table: pd.DataFrame) -> pd.DataFrame:
    """From a study's summaries, for each target and recipe."""
    own = table.assign(better=table["low"] > 0, worse=table["high"] < 0)
    found = own.groupby(["target", "recipe"], sort=False, as_index=False).agg(
        comparisons=("gain", "count"),
        gain=("gain", "median"),
        better=("better", "sum"),
        worse=("worse", "sum"),
        reason=("reason", "first"),
    )
    return found.assign(reason=found["reason"].where(found["comparisons"] == 0, ""))
