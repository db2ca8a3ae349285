"""Across a study's units: holdout scores, the feature sets that win, and shared models."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchzoo.analysis.across_units import BEST, NO_SET, leading_metrics
from benchzoo.analysis.overview import Overview
from benchzoo.record import PERSONAL, SHARED_APPROACHES
from benchzoo.report import words
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.layout import FULL, HALF, legend, name_rows, panels
from benchzoo.report.figures.study import PALE
from benchzoo.report.palette import ORANGE, family_key

MOST_TARGETS = 6
MOST_ROWS, MOST_SETS = 18, 12


def holdout_charts(view: Overview) -> Iterator[Chart]:
    scores = view.study.unit_holdout_scores
    if view.has_units and len(scores):
        targets = [*scores["target"].unique()]
        yield Chart(
            "holdout_scores",
            "Holdout scores of each model and feature set",
            "A box spans the middle half of the units, with a line at the median and the family’s "
            "symbol at the mean. Rows are sorted by the first panel’s median, and at most "
            f"{MOST_ROWS} are shown beside the baselines."
            + words.first_of(MOST_TARGETS, len(targets), "targets"),
            lambda figure: _holdout_scores(view, scores, targets[:MOST_TARGETS], figure),
            scores,
        )


def feature_set_charts(view: Overview) -> Iterator[Chart]:
    if (wins := view.study.feature_set_wins) is None:
        return
    table = wins.pivot_table("wins", ["target", "model"], "feature_set", sort=False)
    table = table.loc[[*dict.fromkeys(zip(wins["target"], wins["model"], strict=True))]]
    shown = table[table.groupby("target").cumcount() <= MOST_ROWS // len(view.targets)]
    sets = [*table.sum().drop(NO_SET).nlargest(MOST_SETS).index, NO_SET]
    yield Chart(
        "feature_set_wins",
        "How often each feature set wins",
        f"The number of units in which a set has the best resampled score: for the {BEST} model, "
        f"and for each model. Sets that tie share the unit; {NO_SET} counts units whose best model "
        "is a baseline."
        + words.first_of(len(shown), len(table), "rows")
        + words.first_of(MOST_SETS, table.shape[1] - 1, "sets"),
        lambda figure: _wins(view, shown, sets, figure),
        wins,
    )


def pooling_charts(view: Overview) -> Iterator[Chart]:
    if (pooled := view.study.pooled) is None or not view.standings:
        return
    targets = [standing.target for standing in view.standings]
    yield Chart(
        "pooled",
        "What a personal model gains over a shared one",
        "Each point is one unit, with its 95% interval; above the line, the unit’s own model is "
        "the better. The pooled model is fitted to all units’ training rows, and the centred one "
        "to the same rows with each unit’s training means taken out. The figure’s CSV file names "
        f"the units.{words.first_of(MOST_TARGETS, len(targets), 'targets')}",
        lambda figure: _gains(view, pooled, targets[:MOST_TARGETS], figure),
        pooled[pooled["approach"] != PERSONAL],
    )


def _holdout_rows(view: Overview, scores: pd.DataFrame, target: str) -> dict[str, pd.DataFrame]:
    """By metric, (model, feature set) × units. A baseline is the same with every set."""
    own = scores[scores["target"] == target]
    own = own.assign(feature_set=own["feature_set"].mask(own["model"].isin(view.baselines), ""))
    table = own.pivot_table("score", ["metric", "model", "feature_set"], "unit", "first")
    defined = table.index.unique("metric")
    metrics = [m for m in leading_metrics(view.first_records[target]) if m.name in defined]
    if not metrics:
        return {}
    order = (metrics[0].sign * table.loc[metrics[0].name].median(axis=1)).sort_values(kind="stable")
    is_baseline = order.index.get_level_values("model").isin(view.baselines)
    rows = order.index[(np.cumsum(~is_baseline) <= MOST_ROWS) | is_baseline]
    return {words.capital(m.label): table.loc[m.name].reindex(rows) for m in metrics}


def _holdout_scores(
    view: Overview, scores: pd.DataFrame, targets: list[str], figure: Figure
) -> None:
    found = {target: _holdout_rows(view, scores, target) for target in targets}
    rows = max((len(table) for own in found.values() for table in own.values()), default=1)
    grid, families = iter(panels(figure, 13 * rows + 12, 3 * len(targets), 3)), set()
    for target, tables in found.items():
        cells = [next(grid) for _ in range(3)]
        for axes, (label, table) in zip(cells, tables.items(), strict=False):
            own = view.counts["family"][table.index.get_level_values("model")]
            marks.family_boxes(axes, table.to_numpy(), table.mean(axis=1).to_numpy(), own)
            names = [" / ".join(filter(None, name)) for name in table.index]
            name_rows(axes, names if axes is cells[0] else [], room=125)
            axes.set(ylim=(rows - 0.4, -0.6), xlabel=label, title=target * (axes is cells[0]))
            axes.grid(axis="x")
            families.update(own)
        for axes in cells[len(tables) :]:
            axes.set_axis_off()
    legend(figure, family_key(families))


def _wins(view: Overview, table: pd.DataFrame, sets: list[str], figure: Figure) -> None:
    names = [view.label(target, model) for target, model in table.index]
    counts = table.set_axis(names).fillna(0)
    shares, width = counts.div(counts.sum(axis=1), axis=0), FULL if len(sets) > 3 else HALF
    marks.heat_map(figure, shares[sets], "units", 16 * len(names), width, counts[sets].to_numpy())


def _gains(view: Overview, pooled: pd.DataFrame, targets: list[str], figure: Figure) -> None:
    key = {
        "personal clearly better": marks.FILLED,
        "not shown to differ": marks.HOLLOW,
        "shared clearly better": marks.FILLED | {"color": ORANGE, "marker": "s"},
    }
    grid = iter(panels(figure, 115, 2 * len(targets), 2))
    for target in targets:
        left, right = next(grid), next(grid)
        right.sharey(left)
        for axes, approach in zip((left, right), SHARED_APPROACHES, strict=True):
            own = pooled[(pooled["target"] == target) & (pooled["approach"] == approach)]
            own = own.dropna(subset="gain").sort_values("gain", kind="stable")
            x, kinds = np.arange(len(own)), 1 + 1 * (own["high"] < 0) - 1 * (own["low"] > 0)
            axes.vlines(x, own["low"], own["high"], PALE, linewidth=0.9)
            for kind, style in enumerate(key.values()):
                axes.plot(x[kinds == kind], own["gain"][kinds == kind], markersize=3, **style)
            axes.axhline(0, **marks.STRONG_GUIDE)
            axes.set(
                xticks=[], xlabel="Units, sorted", title=f"{target}: over the {approach} model"
            )
        left.set_ylabel(f"Gain in {view.metrics[target].label}")
    legend(figure, key)
