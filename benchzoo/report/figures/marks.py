"""Seaborn's plots, as the figures share them. Rows go by position, since cut names can repeat."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import PercentFormatter

from benchzoo.common import text
from benchzoo.common.arrays import Array
from benchzoo.report.figures.layout import FULL, fitted, name_rows, panels
from benchzoo.report.palette import BLUE, INK, MUTED, ORANGE, Look, family_look

Style = dict[str, Any]
GUIDE: Style = {"color": MUTED, "linewidth": 0.7, "linestyle": (0, (3, 2))}
STRONG_GUIDE: Style = GUIDE | {"color": INK}
FILLED: Style = {"marker": "o", "linestyle": "", "color": BLUE}
HOLLOW: Style = FILLED | {"color": MUTED, "markerfacecolor": "white"}
RING: Style = FILLED | {"markersize": 8, "markerfacecolor": "none", "color": ORANGE}
SHADES = 25


def swatch(colour: str) -> Style:
    """A legend's entry for an area."""
    return {"color": colour, "linewidth": 7, "solid_capstyle": "butt"}


def lines(axes: Axes, *curves: Any, **style: Any) -> None:
    """Each curve is an x and a y, and breaks where y is missing."""
    style.setdefault("markeredgewidth", 0)
    for x, y in (np.asarray(curve, dtype=float) for curve in curves):
        for piece in np.ma.clump_unmasked(np.ma.masked_invalid(y)) if len(y) else ():
            axes.plot(x[piece], y[piece], **style)  # Seaborn would build a table for each line.


def band(axes: Axes, x: Any, ends: pd.DataFrame, colour: str) -> None:
    """Between the columns `low` and `high`."""
    low, high = ends[["low", "high"]].to_numpy(float).T
    axes.fill_between(np.asarray(x, float), low, high, color=colour, alpha=0.15, linewidth=0)


def points(axes: Axes, x: Any, y: Any, looks: Sequence[Look], diameters: Any = 4.5) -> None:
    kinds, colours = [look.marker for look in looks], {look.marker: look.colour for look in looks}
    style: Style = {"palette": colours, "markers": {marker: marker for marker in colours}}
    style |= {"s": diameters**2, "edgecolor": INK, "linewidth": 0.4, "alpha": 0.9, "zorder": 4}
    x, y = np.asarray(x), np.asarray(y)
    sns.scatterplot(x=x, y=y, hue=kinds, style=kinds, legend=False, ax=axes, **style)


def _in_rows(plot: Any, axes: Axes, values: Any, rows: Array, **style: Any) -> None:
    plot(x=np.asarray(values), y=rows, orient="h", native_scale=True, width=0.66, ax=axes, **style)


def bars(axes: Axes, values: Any, colour: str = BLUE) -> None:
    style = {"color": colour, "saturation": 1, "errorbar": None}
    _in_rows(sns.barplot, axes, values, np.arange(len(values)), **style)


def boxes(axes: Axes, samples: Any, colours: Sequence[str], hollow: Any = (), **style: Any) -> None:
    """A box for each row's sample."""
    hollow = np.flatnonzero(hollow)
    rows = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    style |= {"showfliers": False, "showcaps": False, "linewidth": 0.7, "linecolor": MUTED}
    style |= {"color": BLUE, "medianprops": {"color": INK, "linewidth": 0.9}}
    _in_rows(sns.boxplot, axes, np.concatenate(samples), rows, **style)
    for box in axes.patches:
        row = round(box.get_path().get_extents().intervaly.mean())
        tint = sns.blend_palette(["white", colours[row]], 3)[1]
        box.set(edgecolor=colours[row], facecolor="white" if row in hollow else tint)


def family_boxes(axes: Axes, samples: Any, means: Array, families: Any, hollow: Any = ()) -> None:
    """With the family's symbol at each mean. The means do not widen the axis."""
    looks = [family_look(family) for family in families]
    boxes(axes, samples, [look.colour for look in looks], hollow)
    off_scale(axes, means, [f"mean {text.figure(mean, 3)}" for mean in means])
    points(axes, means, range(len(means)), looks)


def off_scale(axes: Axes, values: Array, labels: Sequence[str]) -> None:
    """In each row whose value lies outside the axis: its label and an arrow, at that edge."""
    low, high = axes.set_xlim(axes.get_xlim())
    style: Style = {"color": MUTED, "va": "center_baseline", "zorder": 5}
    style["bbox"] = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
    for row in np.flatnonzero(values > high).tolist():
        axes.text(high, row, f"{labels[row]} →", ha="right", **style)
    for row in np.flatnonzero(values < low).tolist():
        axes.text(low, row, f"← {labels[row]}", ha="left", **style)


def heat_map(
    figure: Figure,
    shares: pd.DataFrame,
    of: str,
    height: float,
    width: float = FULL,
    counts: Any = None,
) -> Axes:
    """Shares from 0 up, with a colour bar on top; NaN is grey. Rows are named if they have room.

    All cells of a shade are one path. Seaborn's would be either an image, which other programs
    smear, or a path for each cell, which makes a page several times as large.
    """
    (axes,), values = panels(figure, height + 25, width=width), shares.to_numpy(float)
    top, room = np.nanmax(values, initial=0.01), min(130, width / 4)
    colours = (
        sns.color_palette("Blues", as_cmap=True).resampled(SHADES).with_extremes(bad="#d5d8dd")
    )
    shades = np.nan_to_num(np.minimum(values / top * SHADES // 1, SHADES - 1), nan=-1)
    axes.set(xlim=(0, values.shape[1]), ylim=(len(values), 0), facecolor=colours(0))
    for shade in np.setdiff1d(shades, [0]).astype(int):
        corners = np.argwhere(shades == shade)[:, None, ::-1] + np.array(
            [[0, 0], [1, 0], [1, 1], [0, 1]]
        )
        colour = colours(np.nan if shade < 0 else shade)
        axes.add_artist(
            PathPatch(Path.make_compound_path_from_polys(corners), color=colour, linewidth=0)
        )
    for (row, column), count in np.ndenumerate([] if counts is None else counts):
        ink = "white" if shades[row, column] > 0.6 * SHADES else INK
        axes.text(
            column + 0.5,
            row + 0.5,
            f"{count:,.0f}" if count > 10 or not count % 1 else f"{count:.2g}",
            color=ink,
            ha="center",
            va="center",
        )
    bar: Style = {"location": "top", "anchor": (0, 0), "shrink": 140 / width, "pad": 6 / height}
    bar |= {"label": f"Share of the {of}", "ticks": [0, top], "format": PercentFormatter(1, 0)}
    key = figure.colorbar(ScalarMappable(Normalize(0, top), colours), ax=axes, fraction=0.5, **bar)
    key.outline.set_visible(False)
    name_rows(axes, shares.index if height >= 9 * len(shares) else [], room=room, y=0.5)
    axes.set_xticks(0.5 + np.arange(shares.shape[1]), [fitted(name, room) for name in shares])
    axes.tick_params(length=0, pad=4)
    axes.spines["bottom"].set_visible(False)
    return axes
