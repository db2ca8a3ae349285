"""The time to an event. A prediction is the risk of it by each of some times."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from benchzoo.analysis import survival_curves
from benchzoo.analysis.assessed import Assessed
from benchzoo.analysis.curves import risk_calibration
from benchzoo.common.text import figure as number
from benchzoo.common.text import listed
from benchzoo.metrics.survival import mean_risk
from benchzoo.outcomes.survival import Survival, time_label
from benchzoo.record import ModelRecord, Record
from benchzoo.report import words
from benchzoo.report.figures import calibration, marks
from benchzoo.report.figures.chart import Chart, stacked
from benchzoo.report.figures.layout import HALF, legend, panels
from benchzoo.report.outcomes import Wording, classes, decisions
from benchzoo.report.palette import GREY, INK, SERIES
from benchzoo.report.tables import Column, aligned

WEIGHTED = "Rows censored by then are left out, and the others are weighted to stand for them."


def wording(outcome: Survival) -> Wording:
    times = [time_label(time) for time in outcome.horizons]
    at_first = "roc_auc", "calibration_slope", "observed_expected"
    return Wording(
        summary=f"survival, event {outcome.event} = {outcome.positive}",
        in_methods=f" (the time until {outcome.event} was {outcome.positive}, otherwise censored)",
        read_as="time",
        prediction="risk",
        axis=f"Risk by {times[0]}",
        coefficient_scale=", as log hazard ratios",
        dependence_note=f" The prediction is the risk of the event by {times[0]}.",
        by_subgroup=(
            "c_index",
            *(f"{name}:{times[0]}" for name in at_first[::-1]),
            "integrated_brier",
        ),
        on_metric=(
            f"The Brier score was integrated from 0 to {number(outcome.grid[-1])}, the 80th "
            "percentile of the observed times, with inverse probability of censoring weights from "
            "the training rows (Graf et al. 1999)."
        ),
        aspects=(
            "discrimination (Harrell et al. 1982; Uno et al. 2011)",
            f"the AUC, calibration and net benefit (Vickers and Elkin 2006) at "
            f"{listed(times, 12)}, weighted for censoring",
        ),
        ratio_caveat=" A hazard ratio is an average over the follow-up if it changes with time.",
    )


def holdout_remark(record: Record, scores: pd.DataFrame, leader: str) -> str:
    return ""


def study_cells(record: Record, best: ModelRecord) -> dict[Column, object]:
    task = record.task
    events = int(task.target.events[~task.is_test].sum())
    cells: dict[Column, object] = {Column("events", "Events", "{:,.0f}".format): events}
    if best.holdout is not None:
        held = record.holdout_score(best, task.outcome.metric("c_index"))
        cells[aligned("c_index", "Holdout C", 1, "Harrell’s")] = held
    return cells


def charts(found: Sequence[Assessed], source: str, seed: int) -> Iterator[Chart]:
    first, outcome = found[0], found[0].outcome
    assert isinstance(outcome, Survival)
    scores = mean_risk(first.once.predictions, outcome.grid)
    longest = first.once.target.values.max()
    ticks = np.array(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, longest))
    groups = survival_curves.by_risk(first, scores, outcome.times, ticks[ticks <= longest])
    yield Chart(
        "kaplan_meier",
        f"Survival by {first.model}’s predicted risk",
        f"{source} Rows are grouped by their predicted risk. The steps are each group’s "
        "Kaplan–Meier curve with its 95% band, and the dotted line is its mean predicted curve. "
        "Curves far apart show discrimination, and dots on the steps show calibration.",
        partial(_groups, groups, outcome.name),
        stacked(groups, "group"),
    )
    yield _error_chart(found, outcome, source)
    by_time = {
        time_label(time): own
        for output, time in enumerate(outcome.horizons)
        if (own := survival_curves.by_time(first, output, time))
    }
    shown = {f"by {label}": own for label, own in list(by_time.items())[: len(SERIES)]}
    subject = f"{source} The risk is that of the event {listed(list(shown))}. {WEIGHTED}"
    subject += words.first_of(len(shown), len(by_time), "times")
    events = {name: classes.events_of(own) for name, own in shown.items()}
    yield from classes.roc(events, subject, first)
    curves = {n: risk_calibration(*events[n][:2], own.sample) for n, own in shown.items()}
    yield from calibration.charts(curves, f"Calibration of {first.model}", subject, of_risks=True)
    for count, (label, own) in enumerate(by_time.items(), 1):
        name = "net_benefit" + f"_{count}" * (count > 1)
        title, subject = f"Net benefit of {first.model} by {label}", f"{source} {WEIGHTED}"
        yield decisions.net_benefit(own, name, title, subject, seed)


def _error_chart(found: Sequence[Assessed], outcome: Survival, source: str) -> Chart:
    target = found[0].once.target
    risks = {own.model: (own.once.target, own.once.predictions) for own in found}
    risks["Kaplan–Meier"] = target, outcome.constants(target)[0][1]
    curves = {
        name: survival_curves.brier_scores(*own, outcome.times) for name, own in risks.items()
    }
    return Chart(
        "brier_over_time",
        "Error over time",
        f"{source} The Brier score at each time, weighted for censoring; lower is better. The "
        "Kaplan–Meier curve of these rows ignores the predictors. The integrated Brier score is "
        "the mean up to the vertical line.",
        partial(_errors, curves, outcome),
        stacked(curves, "model"),
    )


def _groups(groups: dict[str, pd.DataFrame], time: str, figure: Figure) -> None:
    (axes,), key = panels(figure, 240), dict[str, Any]()
    below = partial(axes.annotate, xycoords=("data", "axes fraction"), textcoords="offset points")
    below("Rows at risk", (0, 0), (-14, -34), ha="right", weight="bold")
    for row, ((name, table), look) in enumerate(zip(groups.items(), SERIES, strict=False)):
        kinds = "observed", "predicted", "at_risk"
        steps, expected, followed = (table[table["kind"] == kind] for kind in kinds)
        below(name, (0, 0), (-14, y := -45 - 10 * row), ha="right", color=look.colour)
        for tick, count in zip(followed["time"], followed["at_risk"], strict=True):
            below(f"{count:,.0f}", (tick, 0), (0, y), ha="center", color=look.colour)
        doubled = steps.iloc[np.repeat(np.arange(len(steps)), 2)[:-1]]
        x = np.repeat(steps["time"], 2)[1:]
        marks.band(axes, x, doubled, look.colour)
        marks.lines(axes, (x, doubled["survival"]), color=look.colour, linewidth=1)
        dots = look.line(2.4) | {"linestyle": ":", "linewidth": 0.7}
        marks.lines(axes, (expected["time"], expected["survival"]), **dots)
        key[name] = look.line(3) | {"linestyle": "-"}
    axes.set(xlim=(0, None), ylim=(0, 1.02), xlabel=time, ylabel="Share without the event")
    axes.set_xticks(followed["time"])
    axes.grid()
    legend(figure, key)


def _errors(curves: dict[str, pd.DataFrame], outcome: Survival, figure: Figure) -> None:
    (axes,), (*names, reference) = panels(figure, 195, width=HALF), curves
    key = {name: look.line() for name, look in zip(names, SERIES, strict=False)}
    key[reference] = {"color": GREY, "linewidth": 1.2}
    for name, style in key.items():
        marks.lines(axes, (curves[name]["time"], curves[name]["brier"]), **style)
    axes.axvline(outcome.grid[-1], color=INK, linewidth=0.7, linestyle=":")
    axes.set(xlim=(0, None), ylim=(0, None), xlabel=outcome.name, ylabel="Brier score")
    axes.grid()
    legend(figure, key, "outside lower center")
