"""With --recipes: what each one gained, model by model."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchzoo.analysis.comparison import Analysis
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.layout import legend, name_rows, padded, panels
from benchzoo.report.palette import INK, family_key, family_look

SMALL: marks.Style = {"markersize": 3}
TYPICAL: marks.Style = {"color": INK, "marker": "D", "markersize": 4, "linewidth": 1.2}


def charts(result: Analysis) -> Iterator[Chart]:
    if result.recipes is None or result.recipe_gains is None or not len(result.recipe_gains):
        return
    record, gains = result.record, result.recipe_gains
    gains = gains.assign(family=[record.model(name).family for name in gains["model"]])
    scale = "Fisher’s z of the correlation" if record.metric.fisher else record.metric.label
    yield Chart(
        "recipes",
        "What each recipe gained",
        "Each small point is one model’s mean gain from the recipe, on the resamples that it ran "
        "both with and without it. Beneath them is the typical gain, with its 95% interval. Points "
        "that lie far from the rest are drawn at the edge.",
        partial(_draw, result.recipes.query("models > 0"), gains, f"Gain in {scale}"),
        gains,
    )


def _draw(summary: pd.DataFrame, gains: pd.DataFrame, label: str, figure: Figure) -> None:
    (axes,), places = panels(figure, 38 * len(summary)), pd.Index(summary["recipe"])
    name_rows(axes, list(places), np.zeros(len(places), bool))
    axes.axvline(0, **marks.GUIDE)
    low, high = gains.groupby("recipe")["gain"].quantile([0.25, 0.75]).agg(["min", "max"])
    near = gains["gain"][gains["gain"].between(low - 3 * (high - low), high + 3 * (high - low))]
    shown = [0, *near, *summary[["gain", "low", "high"]].to_numpy(float).ravel()]
    x = gains["gain"].clip(*padded(shown, 0.02))
    # Spread evenly in the catalogue's order, so that a family lies at one height.
    by_recipe = gains.groupby("recipe")["gain"]
    spread = (by_recipe.cumcount() + 0.5) / by_recipe.transform("size")
    y = places.get_indexer(gains["recipe"]) - 0.38 + 0.5 * spread
    for family, own in gains.groupby("family", sort=False):
        axes.plot(x[own.index], y[own.index], **family_look(str(family)).points | SMALL)
    rows = np.arange(len(places)) + 0.27
    axes.hlines(rows, summary["low"], summary["high"], INK, linewidth=1.2)
    axes.plot(summary["gain"], rows, **TYPICAL, linestyle="")
    axes.set(xlim=padded(shown, 0.04), ylim=(len(places) - 0.5, -0.5))
    axes.set_xlabel(f"{label} (right is better)")
    legend(figure, family_key(gains["family"]) | {"typical gain": TYPICAL})
