"""Forest plots of the chosen model's performance, by subgroup and by centre."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchzoo.analysis import centres
from benchzoo.analysis.assessed import RESAMPLED
from benchzoo.analysis.performance import ALL, overall
from benchzoo.metrics.metric import Metric
from benchzoo.report import words
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart, stacked
from benchzoo.report.figures.layout import legend, name_rows, padded, panels
from benchzoo.report.palette import BLUE, INK, ORANGE
from benchzoo.task.task import Task

MOST_ROWS = 60
IDEAL = {"calibration_slope": 1, "calibration_intercept": 0, "observed_expected": 1}
_SUMMARIES = {ALL: INK, centres.POOLED: INK, centres.NEW: ORANGE}


def charts(
    task: Task, measures: pd.DataFrame, kind: str, shown: list[Metric], source: str
) -> Iterator[Chart]:
    """`measures` are one model's, and `shown` the metrics that get a panel."""
    table, model = measures[measures["rows"] == kind], measures["model"].iloc[0]
    columns = [] if task.subgroups is None or not len(table) else list(task.subgroups)
    missing = (
        " A row has no interval where its rows or events are too few, and no point where the "
        "measure is undefined."
    ) + " No value is corrected for the choice of the model." * (kind == RESAMPLED)
    if subgroups := [name for name in columns if name != task.group]:
        found = {}
        for metric in shown:
            parts = [
                centres.by_level(table, name, metric.name).rename(
                    lambda level, name=name: f"{name}: {level}"
                )
                for name in subgroups
            ]
            whole = overall(table, kind)
            own = whole.loc[[metric.name]]  # Uncorrected, as the subgroups are.
            ends = own[["value", "low", "high"]].add(own["uncorrected"] - own["value"], axis=0)
            everyone = ends.clip(*metric.bounds).assign(n=whole["value"]["n"])
            found[metric] = pd.concat([everyone.set_axis([ALL]), *parts])
        caption = (
            f"{source} Each line is a 95% interval, and the dotted line is the value for all rows. "
            f"Among many subgroups, some will stand out by chance.{missing}"
        )
        yield _chart("subgroups", f"{model} by subgroup", caption, found)
    if task.group in columns:
        found = {}
        for metric in shown:
            own = centres.by_level(table, task.group or "", metric.name)
            found[metric] = pd.concat([own, centres.summarised(own, metric)])
        caption = (
            f"{source} No centre took part in the fit that predicts it, unless a warning says so. "
            "Each line is a 95% interval. Where three centres or more have one, the last two rows "
            "are a random-effects mean and the range in which a new centre is expected to "
            f"lie.{missing}"
        )
        yield _chart("centres", f"{model} in each {task.group}", caption, found)


def _ideal(metric: Metric) -> float | None:
    return IDEAL.get(metric.name.partition(":")[0])


def _chart(name: str, title: str, caption: str, found: dict[Metric, pd.DataFrame]) -> Chart:
    numbers = stacked(
        {m.name: own.rename_axis("level").reset_index() for m, own in found.items()}, "measure"
    )
    rows = pd.concat(found.values())["n"].groupby(level=0, sort=False).first()
    shown = rows[rows.isna() | (rows.rank(method="first", ascending=False) <= MOST_ROWS)]
    caption += words.first_of(len(shown), len(rows), "rows, the largest")
    return Chart(name, title, caption, partial(_draw, found, shown), numbers)


def _draw(found: dict[Metric, pd.DataFrame], sizes: pd.Series, figure: Figure) -> None:
    count, rows = len(sizes), np.arange(len(sizes))
    grid = panels(figure, count * (10.5 if count > 25 else 14), len(found), len(found))
    names = [
        f"{'All rows' if name == ALL else name}" + ("" if np.isnan(n) else f" ({n:,.0f})")
        for name, n in sizes.items()
    ]
    colours = np.array([_SUMMARIES.get(name, BLUE) for name in sizes.index])
    for axes, (metric, table) in zip(grid, found.items(), strict=True):
        value, low, high = table.reindex(sizes.index)[["value", "low", "high"]].to_numpy(float).T
        name_rows(axes, names if axes is grid[0] else [], colours != BLUE, 130)
        axes.hlines(rows, low, high, colours.tolist(), linewidth=0.9)
        axes.scatter(value, rows, s=12, c=colours, marker="s", linewidths=0, zorder=3)
        if (ideal := _ideal(metric)) is not None:
            axes.axvline(ideal, **marks.GUIDE)
        if ALL in table.index:
            axes.axvline(
                np.nan_to_num(value[0], nan=ideal or 0), color=INK, linewidth=0.6, linestyle=":"
            )
        # One very uncertain row must not squeeze the others.
        ends, widths = np.r_[low, high], np.tile(high - low, 2)
        usual = (
            ends[widths <= 3 * np.median(widths[~np.isnan(widths)])]
            if np.isfinite(widths).any()
            else []
        )
        axes.set(
            xlim=padded([*value, *usual, np.nan if ideal is None else ideal], 0.06),
            ylim=(count - 0.4, -0.6),
        )
        axes.set_xlabel(words.capital(metric.label))
        axes.grid(axis="x")
    legend(figure, {"ideal": marks.GUIDE} if {*map(_ideal, found)} - {None} else {})
