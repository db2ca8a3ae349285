"""Models over many tables. Scores of different tables never share an axis; ranks and ratios do."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.cbook import boxplot_stats
from matplotlib.figure import Figure

from benchzoo.analysis.benchmark_statements import over, ties
from benchzoo.analysis.findings import efficient
from benchzoo.analysis.scope import ALL, Scope
from benchzoo.common.text import counted
from benchzoo.report import words
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.labels import named_points
from benchzoo.report.figures.layout import FINEST, fitted, legend, padded, panels, row_panel
from benchzoo.report.figures.study import MOST_MODELS, rank_diagram
from benchzoo.report.palette import BLUE, GREY, MUTED, ORANGE, family_key, family_look

MOST_LABELS = 30
RELATIVE = "Error ÷ the least on that table"


def charts(scope: Scope, own: Sequence[str], focus: str | None) -> Iterator[Chart]:
    """The user's `own` models are shown wherever they stand. `focus` is set against the rest."""
    suffix, where = "" if scope.name == ALL else f"_{scope.name}", f", over {over(scope)}"

    def leading(models: pd.Index) -> pd.Index:
        return models[(np.arange(len(models)) < MOST_MODELS) | models.isin([*own, "baseline"])]

    summary = scope.summary.set_index("model")
    if ranking := scope.ranking:
        ranks = ranking.mean_ranks
        shown = leading(ranks.index)
        yield Chart(
            f"ranks{suffix}",
            f"Mean ranks and the critical difference{where}",
            "Models are ranked within each table; 1 is best, and a model that failed comes last. A "
            "thick bar joins models that are not shown to differ: their mean ranks are closer than "
            "the critical difference (CD) of Nemenyi’s test at the 5% level, or Friedman’s test "
            f"finds no difference at all.{words.first_of(len(shown), len(ranks), 'ranked models')}",
            partial(rank_diagram, ranking, ranks[shown]),
            summary.loc[ranks.index, ["mean_rank", "critical_difference"]].reset_index(),
        )
    if len(pairs := scope.wins[scope.wins["model"] == focus].set_index("against")):
        shown = leading(pairs.index)
        yield Chart(
            f"wins{suffix}",
            f"Wins, ties and losses of {focus}{where}",
            "Each bar counts the tables on which both models ran, and a model that failed loses. "
            + ties(scope)
            + words.first_of(len(shown), len(pairs), "rivals"),
            partial(_wins, str(focus), pairs.loc[shown]),
            pairs.reset_index(),
        )
    whole = summary.dropna(subset="relative_error").sort_values("relative_error", kind="stable")
    if not len(models := whole[whole["family"] != "baseline"]):
        return
    ratios, shown = scope.relative_errors[whole.index], leading(models.index)
    basis = " Only models with a score on every table take part."
    if left_out := len(scope.tables) - len(ratios):
        basis += (
            f" The ratios leave out {counted(left_out, 'table')}, where the least error is all but "
            "zero or the metric has no perfect score."
        )
    yield Chart(
        f"relative_error{suffix}",
        f"Error relative to the best{where}",
        "At 1, a model has the least error of a table. A box spans the middle half of the tables, "
        "with a line at the median and the family’s symbol at the geometric mean, which is also "
        "written on the right, with the worst ratio. Dots are the tables beyond the whiskers, and "
        "an arrow shows that some lie off the scale."
        f"{basis}{words.first_of(len(shown), len(models), 'models')}",
        partial(_relative, ratios[shown], models.loc[shown], own),
        ratios.stack().rename("relative_error").reset_index(),
    )
    yield Chart(
        f"cost{suffix}",
        f"Error against CPU time{where}",
        "The error is the geometric mean over the tables. The time is that of all fits that tuned "
        "and resampled a model, on its median table. The line joins the models that no other "
        f"beats on both.{basis}",
        partial(_cost, models, own),
        models[["family", "cpu_seconds", "relative_error"]].reset_index(),
    )


def _wins(focus: str, pairs: pd.DataFrame, figure: Figure) -> None:
    notes = [f"{row.wins} – {row.ties} – {row.losses}" for row in pairs.itertuples()]
    axes = row_panel(figure, pairs.index, notes=notes)
    marks.bars(axes, pairs["tables"], ORANGE)
    marks.bars(axes, pairs["wins"] + pairs["ties"], GREY)
    marks.bars(axes, pairs["wins"], BLUE)
    axes.set(xlim=(0, pairs["tables"].max()), xlabel="Tables")
    axes.locator_params("x", integer=True)
    name = fitted(focus, 120)
    key = {f"{name} wins": BLUE, "tie": GREY, f"{name} loses": ORANGE}
    legend(figure, {label: marks.swatch(colour) for label, colour in key.items()})


def _relative(
    ratios: pd.DataFrame, models: pd.DataFrame, own: Sequence[str], figure: Figure
) -> None:
    means = models["relative_error"].to_numpy()
    notes = [
        f"{mean:.3f} (worst {worst:,.2f})" for mean, worst in zip(means, ratios.max(), strict=True)
    ]
    axes = row_panel(figure, models.index, models.index.isin(own), notes)
    samples, looks = ratios.to_numpy().T, [*map(family_look, models["family"])]
    marks.boxes(axes, samples, [look.colour for look in looks])
    axes.axvline(1, **marks.GUIDE)
    marks.points(axes, means, range(len(means)), looks)
    marks.off_scale(axes, samples.max(axis=1), [""] * len(samples))
    for row, box in enumerate(boxplot_stats(samples.T)):
        axes.plot(box["fliers"], np.full(len(box["fliers"]), row), ".", color=MUTED, markersize=3)
    axes.set_xlabel(RELATIVE)
    legend(figure, family_key(models["family"]))


def _cost(models: pd.DataFrame, own: Sequence[str], figure: Figure) -> None:
    xy = np.column_stack([np.maximum(models["cpu_seconds"], 1e-4), models["relative_error"]])
    (axes,), front = panels(figure, 230), efficient(xy[:, 0], xy[:, 1])
    axes.step(*xy[front].T, where="post", color=GREY, linewidth=1)
    axes.set(xscale="log", xlim=np.exp(padded(np.log(xy[:, :1] * [0.9, 1.1]), 0.12)))
    axes.set(yscale="log", ylim=np.exp(padded(np.log(xy[:, 1:] * [1 - FINEST, 1 + FINEST]), 0.12)))
    axes.set(xlabel="CPU seconds for a table (log scale)", ylabel=f"{RELATIVE} (log scale)")
    axes.grid()
    legend(figure, family_key(models["family"]))
    is_own = models.index.isin(own)
    order = pd.unique(np.r_[np.flatnonzero(is_own), front[::-1], : len(models)])
    looks, sizes = [*map(family_look, models["family"].iloc[order])], np.where(is_own, 7.5, 5)
    named_points(axes, xy[order], looks, sizes[order], models.index[order].tolist()[:MOST_LABELS])
