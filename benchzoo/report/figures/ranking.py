"""How the models compare: scores, differences from the best, and cost."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.cbook import boxplot_stats
from matplotlib.figure import Figure

from benchzoo.analysis.comparison import Analysis
from benchzoo.analysis.findings import efficient, tested_ties
from benchzoo.analysis.listing import shortened
from benchzoo.report import words
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.labels import named_points
from benchzoo.report.figures.layout import FINEST, legend, padded, panels, row_panel
from benchzoo.report.palette import BAND, GREY, family_key, family_look

MOST_DIFFERENCES = 25
MOST_COST_LABELS = 16


def charts(result: Analysis) -> Iterator[Chart]:
    scored = result.leaderboard.dropna(subset="mean")
    if not len(board := shortened(result.record, scored)):
        return
    record, label = result.record, words.capital(result.record.metric.label)
    stopped = " Hollow boxes are models that stopped early, on fewer resamples."
    stopped *= any(board["status"] == "stopped")
    if len(board) < len(scored):
        stopped += (
            " A model with a recipe is shown if it is retained, or is that model’s best form."
        )
    yield Chart(
        "scores",
        f"{label} across resamples",
        "Each box spans the middle half of a model’s scores, with a line at the median and its "
        "family’s symbol at the mean; whiskers reach the furthest scores within 1.5 box lengths, "
        "and scores beyond them are not drawn. The band is the best model’s interquartile range "
        f"(IQR), and retained models are in bold.{stopped}",
        partial(_scores, result, board),
        board[["model", "family", "status", "retained", "mean", "q1", "median", "q3"]].assign(
            **_whiskers(result, board)
        ),
    )
    if len(table := result.differences) > 1:
        table = table.assign(is_baseline=[record.model(m).is_baseline for m in table["model"]])
        shown = table[(np.arange(len(table)) < MOST_DIFFERENCES) | table["is_baseline"]]
        yield Chart(
            "differences",
            "Paired differences from the best model",
            f"Each model’s mean difference from {result.best} on the resamples that both ran, with "
            "a 95% interval corrected for the dependence between resamples. Filled points tie with "
            "the best: the paired test cannot tell them apart. That test is adjusted for the "
            "number of models (Holm) and the intervals are not, so a tie’s interval can miss zero."
            + words.first_of(len(shown), len(table), "models: the leaders and the baselines"),
            partial(_differences, result, shown),
            result.differences,
        )
    if (board["family"] != "baseline").sum() > 1:
        yield Chart(
            "cost",
            f"{label} against fit time",
            "Each point is a model other than a baseline; large points are retained. The steps "
            "join the models that no other beats on both counts. Time is the median for one "
            "resample, with prediction and any path of values. Models far worse than the baseline "
            "are off the scale.",
            partial(_cost, result, board[board["family"] != "baseline"]),
            board[["model", "family", "retained", "mean", "fit_seconds"]],
        )


def _whiskers(result: Analysis, board: pd.DataFrame) -> dict[str, list[float]]:
    samples = [result.record.model(name).scores for name in board["model"]]
    boxes = boxplot_stats([own[np.isfinite(own)] for own in samples])
    return {
        "whisker_low": [box["whislo"] for box in boxes],
        "whisker_high": [box["whishi"] for box in boxes],
    }


def _on_scale(result: Analysis, board: pd.DataFrame) -> np.ndarray:
    """One wild model must not squeeze the others into a sliver."""
    metric, everyone = result.record.metric, result.leaderboard
    anchors = everyone[everyone["retained"] | (everyone["family"] == "baseline")]
    losses = metric.sign * anchors[["q1", "mean", "q3"]].to_numpy().ravel()
    limit = np.nanmax(losses) + (np.nanmax(losses) - np.nanmin(losses)) / 2
    return metric.sign * board["mean"].to_numpy() <= limit


def _scores(result: Analysis, board: pd.DataFrame, figure: Figure) -> None:
    samples = [result.record.model(name).scores for name in board["model"]]
    samples, means = [own[np.isfinite(own)] for own in samples], board["mean"].to_numpy()
    axes = row_panel(figure, board["model"], board["retained"])
    ends = np.transpose([*_whiskers(result, board).values()])
    axes.set_xlim(padded(np.column_stack([ends, means])[_on_scale(result, board)], 0.02))
    marks.family_boxes(axes, samples, means, board["family"], board["status"] == "stopped")
    axes.axvspan(*board[["q1", "q3"]].iloc[0], color=BAND, linewidth=0, zorder=0)
    axes.grid(axis="y", linewidth=0.3)
    axes.tick_params(labeltop=len(board) > 40)
    axes.set_xlabel(words.score_axis(result.record.metric))
    legend(figure, family_key(board["family"]) | {"best model’s IQR": marks.swatch(BAND)})


def _differences(result: Analysis, table: pd.DataFrame, figure: Figure) -> None:
    metric, rows = result.record.metric, np.arange(len(table))
    is_tie = table["model"].isin([result.best, *tested_ties(table)]).to_numpy()
    centre, low, high = spans = table[["difference", "low", "high"]].to_numpy(float).T
    groups = {
        "the best, and ties with it": (is_tie, marks.FILLED),
        "told apart by the test": (~is_tie & ~np.isnan(low), marks.HOLLOW),
        "too few resamples to test": (np.isnan(low), marks.HOLLOW | {"marker": "x"}),
    }
    axes = row_panel(figure, table["model"], table["model"].isin(result.retained))
    axes.axvline(0, **marks.GUIDE)
    for own, style in groups.values():
        axes.hlines(rows[own], low[own], high[own], style["color"], linewidth=0.7)
        axes.plot(centre[own], rows[own], **style)
    extent = np.abs(np.nan_to_num(spans)).max(axis=0)
    rivals = extent[1:][~table["is_baseline"].to_numpy()[1:]]
    reach = 3 * np.median(rivals) if len(rivals) > 2 else np.inf
    axes.set_xlim(padded(spans[:, extent <= reach]))
    marks.off_scale(axes, centre, [words.signed(value) for value in centre])
    scale = "Fisher’s z of the correlation" if metric.fisher else metric.label
    axes.set_xlabel(f"Difference in {scale} from {result.best}")
    legend(figure, {name: style for name, (own, style) in groups.items() if own.any()})


def _cost(result: Analysis, board: pd.DataFrame, figure: Figure) -> None:
    metric, is_near = result.record.metric, _on_scale(result, board)
    board = board[is_near] if is_near.any() else board
    xy = np.column_stack([np.maximum(1000 * board["fit_seconds"], 1e-3), board["mean"]])
    (axes,), front = panels(figure, 230), efficient(xy[:, 0], metric.sign * xy[:, 1])
    axes.step(*xy[front].T, where="post", color=GREY, linewidth=1)
    axes.set(xscale="log", xlim=np.exp(padded(np.log(xy[:, :1] * [0.9, 1.1]), 0.12)))
    axes.set(xlabel="Milliseconds per fit (log scale)", ylabel=words.score_axis(metric, "Mean "))
    axes.set_ylim(padded(xy[:, 1], 0.12, FINEST))
    axes.grid()
    legend(figure, family_key(board["family"]))
    order = pd.unique(np.r_[np.flatnonzero(board["retained"])[:5], front[::-1], : len(board)])
    board = board.iloc[order]
    looks, sizes = [*map(family_look, board["family"])], np.where(board["retained"], 6, 4)
    named_points(axes, xy[order], looks, sizes, board["model"].tolist()[:MOST_COST_LABELS])
