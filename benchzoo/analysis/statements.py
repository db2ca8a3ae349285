"""The sentences of the verdict that the terminal and the report both print."""

import math
from collections.abc import Iterable

from benchzoo.common.notes import caveat
from benchzoo.common.text import figure, listed
from benchzoo.record import Estimate, ModelRecord, Record, Stricter

SHORT_VERDICTS = {True: "yes", False: "not shown", None: "not tested"}
OUTDATED = (
    "The estimate and verdict are those of benchzoo 0.1.0, which passed noise too often, while "
    "means and retention follow today’s rules. Compare again before you publish them."
)


def outdated(records: Iterable[Record]) -> str:
    return OUTDATED * any(record.estimate and not record.estimate.gain for record in records)


def baselines(count: int) -> str:
    return {1: "the baseline", 2: "both baselines"}.get(count, "every baseline")


def full_name(model: ModelRecord) -> str:
    """With its label, unless that only repeats the name."""
    is_same = model.label.casefold().replace(" ", "_") in ("", model.name.casefold())
    return model.name if is_same or model.is_baseline else f"{model.name} ({model.label})"


def headline(record: Record, best: str) -> str:
    estimate = record.estimate
    assert estimate is not None
    others, doubt = baselines(len(estimate.baselines)), caveat(record.notes)
    if record.stricter:
        return f"For {'; for '.join(_by_design(record, estimate, best))}{doubt}."
    if not record.contestants:
        return "Only the baselines finished."
    if best in estimate.baselines:
        which = "the baseline" if best == "baseline" else f"the {best} baseline"
        return f"No model does better than {which} on the resamples."
    if estimate.untested:
        return (
            f"Whether {full_name(record.model(best))} beats {others} is open: there are "
            f"{estimate.untested}."
        )
    if estimate.beats_baseline:
        return f"The best model, {full_name(record.model(best))}, beats {others}{doubt}."
    return f"The data do not show that any model beats {others}."


def score(estimate: Estimate) -> str:
    """The value with its interval, against the baselines'."""
    interval = f"95% interval {figure(estimate.low)} to {figure(estimate.high)}"
    if math.isnan(estimate.low):
        interval = "no interval is possible"
    against = listed([f"{figure(value)} for {name}" for name, value in estimate.baselines.items()])
    return f"{figure(estimate.value)} ({interval}), against {against}"


def gain(estimate: Estimate, best: str) -> str:
    """The interval that the verdict is read off."""
    found = estimate.gain
    if found is None:
        return OUTDATED
    if math.isnan(found.low) or best in estimate.baselines:
        return ""
    other = "the baseline" if found.baseline == "baseline" else found.baseline
    return (
        f"The gain over {other} is {figure(found.value, 3)} (95% interval {figure(found.low, 3)} "
        f"to {figure(found.high, 3)}); a baseline is beaten when that interval lies above zero."
    )


def ensemble(record: Record) -> str:
    """What to expect of it, and whether it is the better choice."""
    if (found := record.ensemble_estimate) is None or record.ensemble is None:
        return ""
    gain, label = found.gain, record.metric.label
    text = f"For an ensemble of {len(record.ensemble.params)} models, expect the {label} to be "
    if math.isnan(gain.low):
        return f"{text}{figure(found.value)} on new rows; no interval is possible."
    text += (
        f"{figure(found.value)} on new rows (95% interval {figure(found.low)} to "
        f"{figure(found.high)}). Its gain over {gain.baseline} is {figure(gain.value, 3)} "
        f"({figure(gain.low, 3)} to {figure(gain.high, 3)})"
    )
    if found.is_better:
        return f"{text}, so it is the better choice for prediction: use --model ensemble."
    if gain.low > 0:
        return f"{text}, which may be luck, as no single model is shown to beat every baseline."
    return f"{text}; the data do not show it to be the better choice."


def new_rows(stricter: Stricter) -> str:
    """Completes "for"."""
    if stricter.design == "group":
        return f"a new {stricter.column}"
    return f"rows later in {stricter.column}"


def _by_design(record: Record, declared: Estimate, best: str) -> list[str]:
    first, label = record.stricter[0], record.metric.label
    like = f"of a known {first.column}" if first.design == "group" else "from the same period"
    cases = [(f"new rows {like}", declared)]
    cases += [(new_rows(stricter), stricter.estimate) for stricter in record.stricter]
    parts: list[str] = []
    for rows, estimate in cases:
        verb = {True: "beats", False: "is not shown to beat", None: "cannot be tested against"}
        parts.append(
            f"{rows}, {'it' if parts else best} {verb[estimate.beats_baseline]} "
            f"{baselines(len(estimate.baselines))} ({label} {figure(estimate.value, 3)})"
        )
    return parts


def stricter_scores(record: Record) -> list[str]:
    return [
        f"For {new_rows(each)}, expect the {record.metric.label} to be {score(each.estimate)}."
        for each in record.stricter
    ]
