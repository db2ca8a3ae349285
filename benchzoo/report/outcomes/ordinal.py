"""Ordered levels. A prediction is a probability for each."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from seaborn import color_palette

from benchzoo.analysis.assessed import Assessed
from benchzoo.analysis.curves import levels_by_prediction, risk_calibration
from benchzoo.common.text import listed
from benchzoo.outcomes.ordinal import Ordinal
from benchzoo.record import ModelRecord, Record
from benchzoo.report import words
from benchzoo.report.figures import calibration, marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.layout import HALF, legend, panels
from benchzoo.report.outcomes import Wording, classes, multiclass
from benchzoo.report.palette import SERIES
from benchzoo.report.tables import Column, aligned

draw_forecast = multiclass.draw_forecast
MOST_STACKED = 12


def wording(outcome: Ordinal) -> Wording:
    count = len(outcome.classes)
    counting = "" if outcome.is_numbered else f", counting {outcome.classes[0]} as 1"
    return Wording(
        summary=outcome.noun,
        in_methods=f" ({outcome.noun}, from the lowest: {listed(outcome.output_labels, 12)})",
        read_as="ordered levels",
        levels=count,
        forecasts="predicted levels",
        prediction="level",
        axis="Expected level",
        coefficient_scale=", on the log-odds scale",
        dependence_note=f" The prediction is the expected level{counting}.",
        by_subgroup=("rps", "c_index", "mae", "weighted_kappa", "accuracy"),
        aspects=("discrimination", "agreement", "calibration at each cut between levels"),
        ratio_caveat=" Each is for a higher level, and is taken to be the same at every cut.",
    )


def holdout_remark(record: Record, scores: pd.DataFrame, leader: str) -> str:
    return f" {record.outcome_of(record.model(leader)).decision_rule}"


def study_cells(record: Record, best: ModelRecord) -> dict[Column, object]:
    if best.holdout is None:
        return {}
    metrics = [record.task.outcome.metric(name) for name in ("mae", "weighted_kappa")]
    return {
        aligned(f"held {m.name}", f"Holdout {m.label}", 1): record.holdout_score(best, m)
        for m in metrics
    }


def charts(found: Sequence[Assessed], source: str, seed: int) -> Iterator[Chart]:
    first, outcome = found[0], found[0].outcome
    assert isinstance(outcome, Ordinal)
    target, p, cuts = first.once.target, first.once.predictions, list(outcome.cuts.items())
    if len(outcome.classes) <= MOST_STACKED:
        table = levels_by_prediction(first)
        yield Chart(
            "levels",
            f"Observed levels by {first.model}’s prediction",
            f"{source} Rows are grouped by their expected level, from the lowest on the left, and "
            "each bar is split by the levels observed. The more the shades shift, the better the "
            "model orders the rows.",
            partial(_levels, table),
            table,
        )
    places = np.unique(np.linspace(0, len(cuts) - 1, len(SERIES)).round().astype(int))
    subject = f"{source} For {first.model}, each level or a higher one against the lower ones."
    subject += words.first_of(len(places), len(cuts), "cuts, evenly spread")
    ranked, events = (
        {
            label: (target.values >= codes[0], own[:, codes].sum(axis=1).clip(0, 1), target.weights)
            for label, codes in (cuts[place] for place in places)
        }
        for own in (first.once.ordering, p)
    )
    yield from classes.roc(ranked, subject, first)
    curves = {label: risk_calibration(*own[:2], first.sample) for label, own in events.items()}
    yield from calibration.charts(curves, f"Calibration of {first.model}", subject, of_risks=True)
    yield classes.confusion(first, source)


def _levels(table: pd.DataFrame, figure: Figure) -> None:
    (axes,), key = panels(figure, 195, width=HALF), dict[str, marks.Style]()
    levels, below = table.groupby("level", sort=False), np.zeros(table["group"].nunique())
    colours = color_palette("mako_r", len(levels)).as_hex()
    for (level, own), colour in zip(levels, colours, strict=True):
        axes.bar(own["group"], own["share"], 0.9, below, color=colour, linewidth=0)
        key[str(level)], below = marks.swatch(colour), below + own["share"].to_numpy()
    axes.set(xticks=table["group"].unique(), ylim=(0, 1), ylabel="Share of the group")
    axes.set_xlabel("Group, by expected level")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    legend(figure, key, "outside lower center")
