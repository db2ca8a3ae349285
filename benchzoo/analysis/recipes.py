"""What each of `--recipes` gained: every variant against its plain model, on the same resamples."""

from collections import Counter

import numpy as np
import pandas as pd

from benchzoo.analysis.differences import Difference, paired
from benchzoo.analysis.findings import leading_models
from benchzoo.analysis.leaderboard import ranked
from benchzoo.common.text import figure, listed
from benchzoo.record import ModelRecord, Record

GAIN_COLUMNS = ["recipe", "model", "gain", "low", "high", "n_resamples"]
SUMMARY_COLUMNS = ["recipe", "models", "gain", "low", "high", "better", "worse"]
SUMMARY_COLUMNS += ["leaders_gain", "leaders_low", "leaders_high", "best", "reason"]
LEADERS = 8
MOST_LISTED = 80
UNCLEAR = "made no clear difference to {}"
Pair = tuple[ModelRecord, ModelRecord]


def _pairs(record: Record) -> dict[str, list[Pair]]:
    """By recipe: each plain model and its variant, where both have scores."""
    scored = {model.name: model for model in record.scored}
    found: dict[str, list[Pair]] = {model.recipe: [] for model in record.models if model.recipe}
    for model in scored.values():
        if model.recipe and model.plain_name in scored:
            found[model.recipe].append((scored[model.plain_name], model))
    return found


def _with_interval(gain: Difference) -> tuple[float, float, float]:
    return gain.mean, gain.mean - gain.margin(), gain.mean + gain.margin()


def gains(record: Record) -> pd.DataFrame:
    """Above zero where the recipe helped. For correlations, on Fisher's z scale."""
    loss, rows = record.metric.loss, []
    for recipe, pairs in _pairs(record).items():
        for plain, own in pairs:
            gain = paired(loss(plain.scores), loss(own.scores), record.plan)
            shared = min(len(plain.scores), len(own.scores))
            rows.append((recipe, plain.name, *_with_interval(gain), shared))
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
    return _with_interval(_typical(record, best[:LEADERS]))


def summary(record: Record, by_model: pd.DataFrame) -> pd.DataFrame:
    rows, in_order = [], ranked(record)
    for recipe, pairs in _pairs(record).items():
        own = by_model[by_model["recipe"] == recipe]
        counts = int((own["low"] > 0).sum()), int((own["high"] < 0).sum())
        variants = [model for model in in_order if model.recipe == recipe]
        best = next((model.name for model in variants if len(model.scores)), "")
        ends = _with_interval(_typical(record, pairs)) if pairs else (np.nan,) * 3
        ((why, _),) = Counter(model.reason for model in variants).most_common(1)
        why = "" if pairs else "no model has a result both with and without it" if best else why
        rows.append((recipe, len(pairs), *ends, *counts, *_of_leaders(record, pairs), best, why))
    return pd.DataFrame(rows, columns=SUMMARY_COLUMNS)


def folded(record: Record, board: pd.DataFrame) -> pd.DataFrame:
    """Rows without scores, and one for all that share a recipe and a reason, with `names`."""
    recipes = {model.name: model.recipe or model.name for model in record.models}
    keys = [board["model"].map(recipes).rename("key"), board["status"], board["reason"]]
    rows = []
    for (recipe, *_), own in board.groupby(keys, sort=False):
        rows.append(own.iloc[0].to_dict() | {"names": ""})
        if len(own) > 1:
            names = ", ".join(own["model"])
            rows[-1] |= {"model": f"{len(own)} with {recipe}", "family": "", "names": names}
    return pd.DataFrame(rows, columns=[*board, "names"])


def shortened(record: Record, board: pd.DataFrame) -> pd.DataFrame:
    """Without the variants that were stopped, if they make the list too long to read."""
    variants = [model.name for model in record.scored if model.recipe]
    is_long = len(board) > MOST_LISTED
    return board[~(is_long & board["model"].isin(variants) & (board["status"] == "stopped"))]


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


def statement(record: Record, table: pd.DataFrame) -> str:
    """For the verdict and the terminal."""
    scale = " on Fisher’s z scale" * record.metric.fisher
    sentences, unclear = [], []
    for row in table.sort_values("gain", ascending=False, kind="stable").itertuples():
        if not row.models:
            sentences.append(f"{row.recipe} was not compared: {row.reason.rstrip('.')}.")
            continue
        typical = _change(row.gain, row.low, row.high, scale)
        leaders = _change(row.leaders_gain, row.leaders_low, row.leaders_high, scale)
        if typical == leaders == UNCLEAR:
            unclear.append(row.recipe)
            continue
        whom = f"the typical one of {row.models} models" if row.models > 1 else "its one model"
        sentence = f"For {whom}, {row.recipe} {typical.format(f'the {record.metric.label}')}"
        if np.isfinite(row.leaders_gain):
            sentence += f"; among the best {LEADERS}, it {leaders.format('it')}"
        sentences.append(f"{sentence}.")
    if unclear:
        sentences.append(f"{listed(unclear, 20)} made no clear difference to the typical model.")
    return " ".join(filter(None, [_at_the_top(record), *sentences]))


def _change(gain: float, low: float, high: float, scale: str) -> str:
    """With a place for what was changed."""
    if not (low > 0 or high < 0):
        return UNCLEAR
    least, most = (figure(end, 3) for end in sorted(map(abs, (low, high))))
    verb = "improved" if low > 0 else "worsened"
    return f"{verb} {{}} by {figure(abs(gain), 3)}{scale} (95% interval {least} to {most})"


def _at_the_top(record: Record) -> str:
    """A recipe that helps most models may still do nothing for the best."""
    in_order = leading_models(record, len(record.models))
    plain = next((m for m in in_order if not m.recipe), None)
    if not (plain and any(model.recipe for model in record.scored)):
        return ""
    if not (best := in_order[0]).recipe:
        return f"No model with a recipe did better than {best.name} without one."
    loss = record.metric.loss
    value, low, high = _with_interval(paired(loss(plain.scores), loss(best.scores), record.plan))
    interval = f" (95% interval {figure(low, 3)} to {figure(high, 3)})" * bool(np.isfinite(low))
    return (
        f"{best.name} is ahead of the best model without a recipe, {plain.name}, by "
        f"{figure(value, 3)}{interval}. That gap is flattered by the choice among variants."
    )
