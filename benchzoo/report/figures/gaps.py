"""The waits between the rows of a series, and which of them no lead or lag may span."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchzoo.common.text import counted
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.layout import legend, panels
from benchzoo.report.palette import BLUE, ORANGE
from benchzoo.task.gaps import UNITS, span_words
from benchzoo.task.history import break_words
from benchzoo.task.task import Task

BINS = 40


def charts(tasks: Sequence[Task]) -> Iterator[Chart]:
    """Of all these tasks together. An even series has nothing to show."""
    histories = [task.history for task in tasks if task.history]
    found = [history.gaps for history in histories if history.gaps]
    waits = np.concatenate([np.empty(0), *(gaps.waits for gaps in found)])
    if not len(waits) or waits.max() < 1.5 * waits.min():
        return
    is_break, first = np.concatenate([gaps.is_break for gaps in found]), histories[0]
    is_date = bool(first.schedule and first.schedule.is_date)
    unit = next(
        n for n in ("day", "hour", "minute", "second") if UNITS[n] <= max(np.median(waits), 1e6)
    )
    sizes = waits / (UNITS[unit] if is_date else 1)
    edges = np.geomspace(sizes.min() / 1.02, sizes.max() * 1.02, BINS + 1)
    kept, broken = (np.histogram(sizes[own], edges)[0] for own in (~is_break, is_break))
    table = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "kept": kept, "breaks": broken})
    left_out, pairs = (sum(getattr(gaps, n) for gaps in found) for n in ("left_out", "pairs"))
    parted = f"{left_out:,} of {counted(pairs, 'pair')} of rows"
    rule = f"No lead or lag spans {break_words(histories)}, which parts {parted}"
    rule = rule if np.isfinite(first.max_gap) else "None counts as a break"
    yield Chart(
        "gaps",
        "Waits between rows",
        f"The usual wait is {span_words(float(np.median(waits)), is_date)}, and the longest is "
        f"{span_words(waits.max(), is_date)}. {rule}. "
        "A second hump is often the night or the weekend; --max-gap keeps pairs from spanning it.",
        partial(_draw, table, f"Wait in {f'{unit}s' if is_date else first.time} (log scale)"),
        table,
    )


def _draw(table: pd.DataFrame, label: str, figure: Figure) -> None:
    (axes,), key = panels(figure, 130), {}
    for column, name, colour in (("kept", "within the limit", BLUE), ("breaks", "a break", ORANGE)):
        if len(own := table[table[column] > 0]):
            axes.bar(own["from"], own[column], own["to"] - own["from"], align="edge", color=colour)
            key[name] = marks.swatch(colour)
    top = 1.5 * table[["kept", "breaks"]].to_numpy().max()
    axes.set(xscale="log", yscale="log", ylim=(0.6, top), xlabel=label, ylabel="Waits (log scale)")
    axes.grid(axis="y")
    legend(figure, key)
