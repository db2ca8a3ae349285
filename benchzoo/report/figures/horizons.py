"""With --horizon: the score by the step ahead."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from benchzoo.analysis.horizons import intervals
from benchzoo.record import Record
from benchzoo.report import words
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.layout import legend, padded, panels

BAND_STEPS, DOTTED_STEPS = 14, 40
FAR_BEHIND = 3
"""A baseline that is this many times as bad as the best throughout is off the scale."""


def chart(record: Record, scores: pd.DataFrame, looks: dict[str, marks.Style]) -> Chart:
    """Of the models that have a look. The first gets a band."""
    first, metric = record.model(next(iter(looks))), record.metric
    metric = metric if metric.formula else record.task.outcome.metric(None)
    table = scores[scores["model"].isin(looks)].merge(intervals(record, first, BAND_STEPS), "left")
    band = f" The band is a 95% interval for {first.name}." * bool(table["low"].notna().any())
    return Chart(
        "horizons",
        f"{words.capital(metric.label)} by step ahead",
        f"Each step’s score over all origins, not corrected for the choice of model.{band} "
        "A model is of use up to the step at which its line meets the best baseline’s. Baselines "
        "that are far behind are off the scale.",
        partial(_draw, table, looks, words.score_axis(metric), metric.greater_is_better),
        table,
    )


def _draw(
    table: pd.DataFrame, looks: dict[str, marks.Style], label: str, rises: bool, figure: Figure
) -> None:
    (axes,), lines = panels(figure, 170), table.groupby("model")
    for name, style in looks.items():
        own = lines.get_group(name)
        dots = (
            {"marker": ""} if len(own) > DOTTED_STEPS else {} if len(own) > 1 else {"marker": "o"}
        )
        marks.lines(axes, (own["step"], own["score"]), **style | dots)
    ends, first = table.dropna(subset="low"), next(iter(looks))
    marks.band(axes, ends["step"], ends, looks[first]["color"])
    reach = FAR_BEHIND * lines.get_group(first)["score"].abs().max()
    near = table[rises | (lines["score"].transform("min") <= reach)]
    axes.set(xlabel="Steps ahead", ylabel=label, ylim=padded(near[["score", "low", "high"]]))
    axes.locator_params("x", integer=True)
    axes.grid(axis="y")
    legend(figure, looks)
