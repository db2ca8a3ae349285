"""A study's comparisons side by side. Targets never share an axis of scores."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchzoo.analysis.overview import TOP_PLACES, Overview
from benchzoo.analysis.ranks import Ranking, cliques, top_variables
from benchzoo.report import words
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart, stacked
from benchzoo.report.figures.layout import fitted, legend, name_rows, panels, row_panel
from benchzoo.report.palette import BLUE, GREY, INK, MUTED, ORANGE, family_key

MOST_TARGETS = 12
MOST_MODELS = 20
MOST_COLUMNS = 30
MOST_NAMED_UNITS = 100
PALE = "#9ecae1"


def model_charts(view: Overview) -> Iterator[Chart]:
    targets = view.targets[:MOST_TARGETS]
    some = words.first_of(MOST_TARGETS, len(view.targets), "targets")
    choices = view.choices[view.choices["target"].isin(targets)].dropna(subset="estimate")
    if choices["target"].duplicated().any():
        yield Chart(
            "estimates",
            "Expected score of each unit’s best model",
            "Units are sorted from best to worst"
            + f", and are named in the figure’s CSV file, being over {MOST_NAMED_UNITS}"
            * bool(choices["target"].value_counts().max() > MOST_NAMED_UNITS)
            + ". Each point is the honest estimate with its 95% "
            "interval, filled where it beats every baseline; the dash is the baseline that is "
            f"best, on the same rows.{some}",
            partial(_estimates, view, choices),
            view.choices,
        )
    yield Chart(
        "scores",
        "Each model’s scores across units",
        "A box spans the middle half of the units’ mean scores, with a line at the median and the "
        "family’s symbol at the mean; the dashed line is the baseline’s median. The leading "
        f"models are shown. {view.fairness}{some}",
        partial(_scores, view, targets),
        view.means.set_index(pd.MultiIndex.from_frame(view.choices[["target", "unit"]]))
        .rename_axis(columns="model")
        .stack()
        .rename("score")
        .reset_index(),
    )
    yield Chart(
        "retention",
        "How often each model is retained",
        "The whole bar counts the comparisons that retain the model, and its dark part those in "
        "which it is the best. A baseline’s bar counts comparisons in which the predictors add "
        f"little or nothing.{words.first_of(len(view.shown_counts), len(view.counts), 'models')}",
        partial(_retention, view.shown_counts),
        view.counts.reset_index(),
    )
    if ranking := view.ranking:
        ranks = ranking.mean_ranks
        shown = ranks[(np.arange(len(ranks)) < MOST_MODELS) | ranks.index.isin(view.baselines)]
        yield Chart(
            "ranks",
            "Mean ranks and the critical difference",
            f"Models are ranked within each of {ranking.blocks} comparisons; 1 is best. A thick "
            "bar joins models whose mean ranks are closer than the critical difference (CD) of "
            f"Nemenyi’s test at the 5% level. {view.fairness}"
            + words.first_of(len(shown), len(ranks), "ranked models"),
            partial(rank_diagram, ranking, shown),
            ranks.rename("mean_rank")
            .rename_axis("model")
            .reset_index()
            .assign(critical_difference=ranking.critical_difference),
        )


def variable_charts(view: Overview) -> Iterator[Chart]:
    variables = view.variables
    if not len(variables):
        return
    has_stand_ins = any(variables["basis"] == "coefficient")
    basis = (
        " Where importances were not measured, as when the model does not beat the baseline, "
        "standardised coefficients stand in, and those may be noise. They are {}."
    ) * has_stand_ins
    targets = variables["target"].unique()
    if len(targets) < len(view.choices) / 1.5:
        groups = {t: variables[variables["target"] == t] for t in targets[:MOST_TARGETS]}
    else:
        groups = {"": variables}
    yield Chart(
        "top_variables",
        "The most frequent top variables",
        f"In how many comparisons each variable is among the {TOP_PLACES} that the best explained "
        f"model relies on most.{basis.format('the pale part of a bar')}",
        partial(
            _top_variables, counts := {target: _top_counts(own) for target, own in groups.items()}
        ),
        stacked({target: own.reset_index() for target, own in counts.items()}, "target"),
    )
    table = variables.pivot_table(
        "share", ["basis", "target", "unit"], "variable", sort=False
    ).fillna(0)
    table = table.iloc[
        np.argsort(table.index.get_level_values("basis") == "coefficient", kind="stable")
    ]
    columns = table.sum().sort_values(ascending=False, kind="stable").index
    yield Chart(
        "unit_variables",
        "Variables by comparison",
        "A row splits the importance in one comparison’s best explained model into shares. "
        "A dark column matters for all; a lone dark cell matters for one."
        + basis.format("the hatched rows at the bottom, marked *")
        + " The rows are too many to name." * (len(table) > MOST_NAMED_UNITS)
        + words.first_of(MOST_COLUMNS, len(columns), "variables"),
        partial(_unit_variables, view, table[columns[:MOST_COLUMNS]]),
        variables,
    )


def _top_counts(variables: pd.DataFrame) -> pd.DataFrame:
    measured = top_variables(variables[variables["basis"] == "importance"], TOP_PLACES)
    counts = top_variables(variables, TOP_PLACES).to_frame("comparisons")
    return counts.assign(measured=measured.reindex(counts.index, fill_value=0))


def _by_target(figure: Figure, tables: dict) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    """A titled panel for each target, with the rows of its table."""
    columns, rows = min(2, len(tables)), max(map(len, tables.values()))
    grid = panels(figure, min(1000, (10 if rows > 30 else 13) * rows + 12), len(tables), columns)
    for axes, (target, table) in zip(grid, tables.items(), strict=True):
        name_rows(
            axes, table.index if rows <= MOST_NAMED_UNITS else [], room=100 if columns > 1 else 150
        )
        axes.set(ylim=(rows - 0.4, -0.6), title=target)
        axes.grid(axis="x")
        yield axes, target, table


def _estimates(view: Overview, choices: pd.DataFrame, figure: Figure) -> None:
    dash: marks.Style = marks.FILLED | {"marker": "|", "color": ORANGE, "ms": 6, "mew": 1.3}
    key = {
        "beats every baseline": marks.FILLED,
        "not shown to": marks.HOLLOW,
        "best baseline": dash,
    }
    tables = {
        target: own.set_index("unit").sort_values(
            "estimate", ascending=not view.metrics[target].greater_is_better
        )
        for target, own in choices.groupby("target", sort=False)
    }
    for axes, target, own in _by_target(figure, tables):
        y, beats = np.arange(len(own)), own["beats_baseline"].to_numpy(bool)
        axes.hlines(y, own["low"], own["high"], PALE, linewidth=0.9)
        axes.plot(own["against_score"], y, **dash)
        axes.plot(own["estimate"][beats], y[beats], markersize=3.5, **marks.FILLED)
        axes.plot(own["estimate"][~beats], y[~beats], markersize=3.5, **marks.HOLLOW)
        axes.set_xlabel(words.score_axis(view.metrics[target]))
    legend(figure, key)


def _scores(view: Overview, targets: list[str], figure: Figure) -> None:
    tables, most, families = {}, MOST_MODELS if len(targets) < 3 else 6, view.counts["family"]
    for target in targets:
        means = view.means[(view.choices["target"] == target).to_numpy()].dropna(axis=1, how="all")
        order = (view.metrics[target].sign * means.median()).sort_values(kind="stable").index
        tables[target] = means[order[(np.arange(len(order)) < most) | order.isin(view.baselines)]].T
    for axes, target, table in _by_target(figure, tables):
        metric, samples = view.metrics[target], table.to_numpy()
        if len(table):
            means = np.array([metric.mean(scores) for scores in samples])
            marks.family_boxes(axes, samples, means, families[table.index])
        if "baseline" in table.index:
            axes.axvline(table.loc["baseline"].median(), **marks.GUIDE)
        axes.set_xlabel(words.score_axis(metric))
    legend(figure, family_key(families[name] for own in tables.values() for name in own.index))


def _retention(counts: pd.DataFrame, figure: Figure) -> None:
    notes = [f"{n.retained:,} of {n.scored:,}" for n in counts.itertuples()]
    axes = row_panel(figure, counts.index, notes=notes)
    marks.bars(axes, counts["retained"], PALE)
    marks.bars(axes, counts["best"], BLUE)
    axes.set(xlim=(0, counts["scored"].max()), xlabel="Comparisons")
    axes.locator_params("x", integer=True)
    legend(figure, {"best": marks.swatch(BLUE), "retained": marks.swatch(PALE)})


def rank_diagram(ranking: Ranking, shown: pd.Series, figure: Figure) -> None:
    """Demšar's diagram. The y axis counts lines of text downwards from the axis of ranks."""
    ranks, critical = shown.to_numpy(), ranking.critical_difference
    # Friedman's test guards Nemenyi's: if it finds nothing, no pair is declared different.
    groups = cliques(ranks.tolist(), critical if ranking.is_significant else np.inf)
    half, start = (len(ranks) + 1) // 2, 1.2 + 0.55 * len(groups)
    (axes,), low = panels(figure, 12 * (start + half) + 12), np.floor(ranks.min())
    high = max(np.ceil(ranks.max()), low + critical)
    axes.set(xlim=(low, high), ylim=(start + half, -3.6), yticks=[])
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, position=("data", 0))
    axes.xaxis.tick_top()
    axes.locator_params("x", integer=True)
    for index, (name, rank) in enumerate(shown.items()):
        is_left, label = index < half, f"\N{EN SPACE}{fitted(name, 95)} ({rank:.2f})\N{EN SPACE}"
        y, edge = start + (index if is_left else len(ranks) - 1 - index), low if is_left else high
        axes.plot([rank, rank, edge], [0, y, y], color=MUTED, linewidth=0.7, clip_on=False)
        axes.text(edge, y, label, ha="right" if is_left else "left", va="center_baseline")
    thick: marks.Style = {"color": BLUE, "lw": 3, "solid_capstyle": "round", "clip_on": False}
    for level, ends in enumerate(groups):
        axes.plot(ranks[list(ends)], [0.7 + 0.55 * level] * 2, **thick)
    axes.plot([low, low + critical], [-2.2] * 2, "|-", color=INK, linewidth=1, clip_on=False)
    axes.text(low, -2.9, f"CD = {critical:.2f}")
    axes.text(high, -2.9, "Mean rank", ha="right")


def _top_variables(counts: dict[str, pd.DataFrame], figure: Figure) -> None:
    most = 15 if len(counts) < 3 else 6
    for axes, _, own in _by_target(figure, {target: own[:most] for target, own in counts.items()}):
        marks.bars(axes, own["comparisons"], PALE)
        marks.bars(axes, own["measured"], BLUE)
        axes.set(xlabel="Comparisons", ylabel="")
        axes.locator_params("x", integer=True)
    if any(any(own["measured"] < own["comparisons"]) for own in counts.values()):
        legend(
            figure, {"by importance": marks.swatch(BLUE), "by a coefficient": marks.swatch(PALE)}
        )


def _unit_variables(view: Overview, table: pd.DataFrame, figure: Figure) -> None:
    names = [view.label(*name) + " *" * (basis == "coefficient") for basis, *name in table.index]
    rows, measured = len(table), sum(basis != "coefficient" for basis, *_ in table.index)
    height = 500 if rows > MOST_NAMED_UNITS else rows * (9.5 if rows > 40 else 13)
    axes = marks.heat_map(figure, table.set_axis(names), "model’s importance", height)
    if measured < rows:
        axes.axhspan(
            measured,
            rows,
            facecolor="none",
            edgecolor=GREY,
            hatch="//",
            linewidth=0.6,
            hatch_linewidth=0.4,
        )
