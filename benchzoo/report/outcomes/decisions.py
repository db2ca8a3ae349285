"""Figures for acting on the probability of one of two classes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchzoo.analysis import curves
from benchzoo.analysis.assessed import Assessed
from benchzoo.metrics.decisions import RATE_LABELS
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.layout import HALF, legend, panels
from benchzoo.report.palette import BLUE, GREY, INK, ORANGE, SERIES

_CUT_OFF: marks.Style = {"color": INK, "linewidth": 0.7, "linestyle": ":"}


def charts(own: Assessed, source: str, seed: int) -> Iterator[Chart]:
    y, p, cut_off = own.once.target.values, own.once.predictions[:, 0], own.outcome.cut_off
    if not np.ptp(y):
        return
    histogram = curves.risk_histogram(
        own.once.target, p, [str(label) for label in own.outcome.classes]
    )
    yield Chart(
        "risks",
        f"{own.model}’s probabilities in each class",
        f"{source} The less the two overlap, the better the model tells the classes apart.",
        partial(_risks, histogram, cut_off, own.outcome.positive),
        histogram,
    )
    yield net_benefit(own, "net_benefit", f"Net benefit of {own.model}", source, seed)
    rates = curves.by_cut_off(own)
    yield Chart(
        "cut_offs",
        f"{own.model} at every cut-off",
        f"{source} A cut-off that is read off this figure is flattered by it; --threshold tunes "
        "one fairly.",
        partial(_rates, rates, cut_off, _reach(own)),
        rates,
    )


def net_benefit(own: Assessed, name: str, title: str, source: str, seed: int) -> Chart:
    benefit, target = curves.decision_curve(own, seed), own.once.target
    return Chart(
        name,
        title,
        f"{source} At each cut-off, true positives a row are set against false ones, which count "
        "by the cut-off’s odds. The model is worth using where its line, with its 95% band, lies "
        "above both treating all and treating none.",
        partial(_benefit, benefit, float(target.mean(target.values)), _reach(own), own.model),
        benefit,
    )


def _reach(own: Assessed) -> float:
    """The highest cut-off worth drawing."""
    target, highest = own.once.target, np.quantile(own.once.predictions, 0.99)
    share = float(target.mean(target.values))
    return min(0.99, max(1.2 * highest, 1.5 * share, 1.1 * own.outcome.cut_off, 0.05))


def _risks(table: pd.DataFrame, cut_off: float, positive: object, figure: Figure) -> None:
    (axes,), key = panels(figure, 195, width=HALF), dict[str, marks.Style]()
    for (label, own), colour in zip(
        table.groupby("class", sort=False), (BLUE, ORANGE), strict=True
    ):
        shares, edges = own["rows"] / own["rows"].sum(), [*own["from"], own["to"].max()]
        axes.stairs(shares, edges, fill=True, color=colour, alpha=0.25)
        axes.stairs(shares, edges, color=colour, linestyle="-" if colour == ORANGE else "--")
        key[f"{label} ({own['rows'].sum():,.0f})"] = {
            "color": colour,
            "linestyle": "-" if colour == ORANGE else "--",
        }
    if cut_off <= table["to"].max():
        axes.axvline(cut_off, **key.setdefault("cut-off", _CUT_OFF))
    axes.set(
        xlim=(0, table["to"].max()),
        xlabel=f"Probability of {positive}",
        ylabel="Share of the class",
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    legend(figure, key, "outside lower center")


def _benefit(
    table: pd.DataFrame, prevalence: float, reach: float, name: str, figure: Figure
) -> None:
    (axes,), x = panels(figure, 195, width=HALF), table["cut_off"]
    key: dict[str, marks.Style] = {
        name: {"color": BLUE},
        "treat all": {"color": GREY, "linestyle": "--"},
        "treat none": {"color": INK, "linewidth": 0.7},
    }
    marks.band(axes, x, table, BLUE)
    for style, y in zip(
        key.values(), (table["net_benefit"], table["treat_all"], 0 * x), strict=True
    ):
        marks.lines(axes, (x, y), **style)
    axes.set(
        xlim=(0, reach),
        ylim=(-0.25 * prevalence, 1.2 * prevalence),
        xlabel="Cut-off",
        ylabel="Net benefit",
    )
    axes.grid()
    legend(figure, key, "outside lower center")


def _rates(table: pd.DataFrame, cut_off: float, reach: float, figure: Figure) -> None:
    (axes,), key = panels(figure, 195, width=HALF), dict[str, marks.Style]()
    for (name, label), look in zip(RATE_LABELS.items(), SERIES, strict=False):
        marks.lines(axes, (table["cut_off"], table[name]), **key.setdefault(label, look.line()))
    axes.axvline(cut_off, **key.setdefault("cut-off", _CUT_OFF))
    axes.set(xlim=(0, reach), ylim=(-0.02, 1.02), xlabel="Cut-off", ylabel="Share")
    axes.grid()
    legend(figure, key, "outside lower center")
