"""What the verdict and the terminal say of `--recipes`."""

import numpy as np
import pandas as pd

from benchzoo.analysis.differences import paired
from benchzoo.analysis.findings import leading_models
from benchzoo.analysis.recipes import LEADERS, with_interval
from benchzoo.common.text import figure, listed
from benchzoo.record import Record

UNCLEAR = "made no clear difference to {}"


def statement(record: Record, table: pd.DataFrame) -> str:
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
    value, low, high = with_interval(paired(loss(plain.scores), loss(best.scores), record.plan))
    interval = f" (95% interval {figure(low, 3)} to {figure(high, 3)})" * bool(np.isfinite(low))
    return (
        f"{best.name} is ahead of the best model without a recipe, {plain.name}, by "
        f"{figure(value, 3)}{interval}. That gap is flattered by the choice among variants."
    )
