"""Hazard, odds or rate ratios, of the best model that has them with intervals."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchzoo.analysis.comparison import Analysis
from benchzoo.report import outcomes, words
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.layout import padded, row_panel
from benchzoo.report.palette import BLUE

MOST_ROWS = 40
WIDEST = np.log(50)


def leading_ratios(result: Analysis) -> pd.DataFrame:
    """Those of the best model that has any. Hazard ratios go before time ratios."""
    kinds = result.ratios.set_index("model")["measure"].to_dict()
    ranked = [name for name in result.leaderboard["model"] if name in kinds]
    name = min(ranked, key=lambda name: kinds[name] == "time_ratio", default=None)
    return result.ratios[result.ratios["model"] == name]


def charts(result: Analysis) -> Iterator[Chart]:
    if not len(own := leading_ratios(result)):
        return
    model = own["model"].iloc[0]
    kind, is_number = own["measure"].iloc[0].replace("_", " "), own["term"] == ""
    # A ratio for one unit of a large number is too near 1 to be seen.
    steps = 10 ** np.floor(np.log10(own["sd"].astype(float)) + 0.3)
    numbers = result.record.task.features.select_dtypes(float)
    is_whole = own["variable"].map(~(numbers % 1 > 0).any()).eq(True)
    steps = steps.mask(~is_number | (is_whole & (steps < 1)), 1.0)
    with np.errstate(divide="ignore"):
        logs = np.log(own[["ratio", "low", "high"]].astype(float)).mul(steps, axis=0)
    names = [
        words.term(row.variable, row.term)
        + (f" (per {step:,.10g})" if not row.term else f" vs {row.reference}" * bool(row.reference))
        for row, step in zip(own.itertuples(), steps, strict=True)
    ]
    clearest = (logs["ratio"].abs() / (logs["high"] - logs["low"])).fillna(0).nlargest(MOST_ROWS)
    shown = logs.assign(name=names).loc[clearest.index.sort_values()]
    yield Chart(
        "ratios",
        f"{words.capital(kind)}s of {model}",
        f"{model} ranks {words.ordinal(result.rank(model))}. Each ratio is adjusted for "
        f"all the other variables, in one fit to the development rows. The 95% intervals are "
        f"{own['intervals'].iloc[0]}, and take filled gaps as known. A term has none if it is "
        f"collinear with others or has no finite estimate. These are associations, not effects."
        f"{outcomes.wording(result.record).ratio_caveat} In ratios.csv, a number’s ratio is for "
        f"one unit.{words.first_of(MOST_ROWS, len(own), 'terms, the clearest')}",
        partial(_draw, shown, kind),
        own,
    )


def _ratio(value: float) -> str:
    return f"{np.exp(value):.2f}" if abs(value) < 2.3 else words.figure(np.exp(min(value, 700)), 3)


def _draw(logs: pd.DataFrame, kind: str, figure: Figure) -> None:
    value, low, high = logs[["ratio", "low", "high"]].to_numpy(float).T
    notes = [
        "not estimable" if np.isnan(a) else f"{_ratio(v)} ({_ratio(a)} to {_ratio(b)})"
        for v, a, b in zip(value, low, high, strict=True)
    ]
    if np.isnan(low).all():
        notes = [*map(_ratio, value)]
    else:
        value = np.where(np.isnan(low), np.nan, value)
    axes, rows = row_panel(figure, logs["name"], notes=notes), np.arange(len(logs))
    ends = np.exp(np.clip([value, low, high], -WIDEST, WIDEST))
    axes.hlines(rows, ends[1], ends[2], BLUE, linewidth=0.9)
    axes.plot(np.where(np.abs(value) < WIDEST, ends[0], np.nan), rows, "s", color=BLUE, ms=3.5)
    axes.axvline(1, **marks.STRONG_GUIDE)
    axes.set(xscale="log", xlim=np.exp(padded([0, *np.log(ends).ravel()], 0.05)))
    axes.set_xlabel(f"{words.capital(kind)} (log scale)")
