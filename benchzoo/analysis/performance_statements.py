"""The verdict's sentences on the chosen model, for the terminal and the report."""

import math
from collections.abc import Sequence

import pandas as pd

from benchzoo.analysis import statements
from benchzoo.analysis.assessed import HOLDOUT, RESAMPLED, Assessed
from benchzoo.analysis.comparison import Analysis
from benchzoo.analysis.performance import overall
from benchzoo.analysis.sufficiency import Sufficiency
from benchzoo.analysis.validation import ValidationAnalysis
from benchzoo.common.notes import caveat
from benchzoo.common.text import counted, figure, listed
from benchzoo.metrics.decisions import RATE_LABELS
from benchzoo.outcomes.outcome import Outcome
from benchzoo.record import REDUCED

ROWS = {RESAMPLED: "the resampled rows", HOLDOUT: "the held-out rows"}


def with_interval(row: pd.Series, is_share: bool = False) -> str:
    value, low, high = (
        f"{row[end]:.0%}" if is_share else figure(row[end], 3) for end in ("value", "low", "high")
    )
    return value if math.isnan(row["low"]) else f"{value} ({low} to {high})"


def _latest(measures: pd.DataFrame, rows: str = "") -> tuple[pd.DataFrame, str]:
    """The holdout's, if there is one, and the words for those rows."""
    kind = HOLDOUT if (measures["rows"] == HOLDOUT).any() else RESAMPLED
    return overall(measures, kind).dropna(subset="value"), rows or ROWS[kind]


def rates(measures: pd.DataFrame, rows: str = "") -> str:
    own, rows = _latest(measures, rows)
    parts = [
        f"{label} is {with_interval(own.loc[n], True)}"
        for n, label in RATE_LABELS.items()
        if n in own.index
    ]
    if not parts:
        return ""
    benefit, everyone = (
        figure(own["value"][name], 3) for name in ("net_benefit", "net_benefit_all")
    )
    return (
        f"On {rows}, {listed(parts)}. The net benefit there is {benefit}, against {everyone} for "
        "treating all and 0 for treating none."
    )


def discrimination_and_calibration(outcome: Outcome, measures: pd.DataFrame, rows: str = "") -> str:
    (own, rows), names = _latest(measures, rows), outcome.leading_measures
    parts = [
        f"{label} is {with_interval(own.loc[n])}" for n, label in names.items() if n in own.index
    ]
    is_calibrated = len(names) > 2 and {*[*names][2:]} <= {*own.index}
    ideal = " A well calibrated model has 1 for the last two." * is_calibrated
    return f"On {rows}, {listed(parts)}.{ideal}" if parts else ""


def few_units(sides: Sequence[Assessed]) -> str:
    if not (few := [own.too_few for own in sides if own.too_few]):
        return ""
    return (
        f"With only {listed([*dict.fromkeys(few)])}, the measures’ intervals come from a bootstrap "
        "of rows. They hold for further rows from the same place and time, and say nothing of "
        "another."
    )


def sample_size(outcome: Outcome, found: Sufficiency) -> str:
    events, r2 = "", "an R²" if found.events is None else "a Nagelkerke R²"
    if found.events is not None:
        ratio = found.events / found.parameters
        events = f", with {outcome.rarest_words(found.events)} ({figure(ratio, 2)} a parameter)"
    enough = (
        "which they reach"
        if found.rows >= found.minimum
        else "so they are too few, and another sample could give quite another model"
    )
    return (
        f"{counted(found.rows, 'row')} served to develop models of "
        f"{counted(found.parameters, 'parameter')}{events}. Riley’s minimum for a regression with "
        f"{r2} of {found.r2:.2f} is {found.minimum:,} rows, {enough}."
    )


def separation(found: Sufficiency) -> str:
    if not found.is_separated:
        return ""
    cause = "The predictors together part a class perfectly from the rest, in some or all rows."
    if found.separating:
        cause = (
            f"Some values of {listed(found.separating, 5)} occur only in one class, or never in "
            "one."
        )
    return (
        f"{cause} Plain logistic regression then has no finite coefficients, so prefer a penalised "
        "model or Firth’s for an equation."
    )


def reduction(result: Analysis) -> str:
    found, measures = result.record.reduction, result.reduced_measures
    if found is None or measures is None:
        return ""
    total, count, metric = len(found.kept), len(found.variables), result.record.metric
    if result.beats_baseline is False:
        return (
            f"As no model is shown to beat the baseline, it means little that {count:,} of the "
            f"{counted(total, 'variable')} do as well as all; they may be noise."
        )
    if count == total:
        return f"No smaller set does as well as all {counted(total, 'variable')}."
    own, rows = _latest(measures)
    score = (
        f" On {rows}, its {metric.label} is {with_interval(own.loc[metric.name])}."
        if metric.name in own.index
        else ""
    )
    history = result.record.task.history
    past = " The target’s own past is always kept." * bool(history and history.own_past)
    return (
        f"With {count:,} of the {total:,} variables, {found.model.name} is within one standard "
        f"error of its best: {listed(found.variables, 12)}.{past}{score} To use it, pass "
        f"--model {REDUCED}."
    )


def validation_headline(validation: ValidationAnalysis) -> str:
    name, others = validation.model, statements.baselines(len(validation.baselines))
    name = (
        statements.full_name(validation.entry)
        if name == validation.entry.name
        else f"the {name} {validation.entry.name}"
    )
    rows, doubt = (
        counted(len(validation.new.predictions), f"new {validation.new.task.row_noun}"),
        caveat(validation.notes).replace("held-out", "new"),
    )
    if validation.beats_baseline is None:
        why = validation.assessed.sample.obstacle or "too few outcomes that differ"
        return f"Whether {name} beats {others} on {rows} is open: there are {why}."
    if validation.beats_baseline:
        return f"On {rows}, {name} beats {others}{doubt}."
    return f"On {rows}, {name} is not shown to beat {others}{doubt.replace(', but', ', and')}."


def validation_score(validation: ValidationAnalysis) -> str:
    metric, gain = validation.metric, validation.gain
    if metric.name not in (own := _latest(validation.measures)[0]).index:
        return f"The {metric.label} is undefined on these rows."
    against = listed([f"{figure(v, 3)} for {name}" for name, v in validation.baselines.items()])
    text = f"The {metric.label} is {with_interval(own.loc[metric.name])}, against {against}."
    before, rows = _latest(validation.development)
    if not math.isnan(gain.low):
        text += (
            f" The gain is {figure(gain.value, 3)} ({figure(gain.low, 3)} to "
            f"{figure(gain.high, 3)})."
        )
    return (
        f"{text} In development it was {with_interval(before.loc[metric.name])}, on {rows}."
        if metric.name in before.index and all(n.code != "short_score" for n in validation.notes)
        else text
    )
