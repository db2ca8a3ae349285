"""What the models rely on, and how far they agree."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchzoo.analysis import agreement
from benchzoo.analysis.comparison import Analysis
from benchzoo.analysis.importance import (
    DRAWN_VARIABLES,
    explained_models,
    leading_variables,
    shares,
)
from benchzoo.common.text import counted
from benchzoo.report import outcomes, words
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.coefficients import MOST_ROWS, importance_boxes
from benchzoo.report.figures.labels import named_points
from benchzoo.report.figures.layout import fitted, legend, name_rows, padded, panels
from benchzoo.report.palette import BLUE, INK, ORANGE, SERIES, Look, family_key, family_look

MOST_COLUMNS = 30
LONGEST_LEVEL = 70
MOST_VARIABLE_LABELS = 20
SMALLEST_LABELLED_SHARE = 0.01


def charts(result: Analysis) -> Iterator[Chart]:
    for name in explained_models(result.importances, result.retained)[:1]:
        own = result.importances[result.importances["model"] == name].dropna(subset="mean")
        own = own.assign(direction=own["variable"].map(result.directions).fillna(""))
        shown, subject = own.nlargest(MOST_ROWS, "mean"), outcomes.wording(result.record).prediction
        yield Chart(
            "leading_importance",
            f"Variable importance in {name}",
            f"{name} ranks {words.ordinal(result.rank(name))}. {words.BOXES} On the right is how "
            f"the {subject} goes as the variable "
            f"rises.{words.first_of(MOST_ROWS, len(own), 'variables')}",
            partial(
                importance_boxes,
                shown,
                words.capital(subject),
                [d.partition(", lowest")[0] for d in shown["direction"]],
            ),
            own.drop(columns=["coefficient", "term", "class"]),
        )
    yield from _dependence_charts(result)
    table = shares(result.importances)
    if len(table):
        columns = leading_variables(result.importances, result.retained)
        largest = table.max().sort_values(ascending=False, kind="stable")
        columns = list(dict.fromkeys([*columns, *largest.index[largest > 0]]))
        yield Chart(
            "importance",
            "What each model relies on",
            "A row splits one model’s mean importances into shares that sum to 100%; darker is "
            "more, and a dot marks a relevant variable. A dark column is a variable that the "
            "models agree on. Retained models are in bold; grey cells were not measured."
            + words.first_of(MOST_COLUMNS, len(columns), "variables that some model uses"),
            partial(_heat_map, result, table[columns[:MOST_COLUMNS]]),
            table[columns].stack().rename("share").reset_index(),
        )
    kept = agreement.retained_shares(result.importances, result.retained)
    scaling = "classical multidimensional scaling of the importance shares"
    which = "retained models: those that have importances"
    crowding = "Names are left off where there is no room."
    crowding += words.first_of(len(kept), len(result.retained), which)
    if len(kept) > 2 and kept.shape[1] > 1:
        yield Chart(
            "model_map",
            "A map of the retained models",
            f"Models lie close together when they rely on the same variables ({scaling}). A "
            f"larger symbol means more relevant variables. Only distances have meaning. {crowding}",
            partial(_model_map, result, kept),
            agreement.classical_scaling(kept).points.reset_index(),
        )
    if len(kept) > 1 and kept.shape[1] > 2:
        yield Chart(
            "variable_map",
            "A map of the variables",
            f"Variables lie close together when the retained models rely on them alike ({scaling}"
            "). The first axis usually follows importance, as symbol size does. Any diamonds are "
            f"controversial: they matter to some models and hardly to others. {crowding}",
            partial(_variable_map, result, kept),
            agreement.classical_scaling(kept.T).points.reset_index(),
        )


def _dependence_charts(result: Analysis) -> Iterator[Chart]:
    if len(table := result.dependence):
        drawn = table[table["variable"].isin(table["variable"].unique()[:DRAWN_VARIABLES])]
        lead = result.record.settings.lead
        yield Chart(
            "dependence",
            "Partial dependence on the leading variables",
            "The mean prediction over a sample of rows as one variable is set to each value and "
            "the others stay as they are. Where the lines agree, the shape does not hinge on the "
            "model. With correlated variables, some of these combinations never occur."
            + outcomes.wording(result.record).dependence_note
            + f" The prediction is for {counted(lead, 'row')} later." * (lead > 0),
            partial(_dependence, result, drawn),
            table,
        )


def _heat_map(result: Analysis, table: pd.DataFrame, figure: Figure) -> None:
    cells = result.importances.set_index(["model", "variable"])
    means, relevant = (cells[name].unstack().reindex_like(table) for name in ("mean", "relevant"))
    height = len(table) * (10.5 if len(table) > 30 else 14)
    axes = marks.heat_map(figure, table.where(means.notna()), "model’s importance", height)
    name_rows(axes, table.index, table.index.isin(result.retained), 130, 0.5)
    rows, columns = np.add(np.nonzero(relevant.eq(True)), 0.5)
    axes.plot(columns, rows, "o", color=INK, markersize=3, markeredgecolor="white", mew=0.5)


def _map(figure: Figure, table: pd.DataFrame, looks: list, amounts: pd.Series, named: int) -> None:
    """Of the table's rows. Both axes are on one scale, or distances would mislead."""
    found = agreement.classical_scaling(table)
    xy, sizes = found.points.to_numpy(), 3 + 7 * np.sqrt(amounts / (amounts.max() or 1))
    across, up = np.ptp(xy, axis=0)
    (axes,) = panels(figure, np.clip(480 * up / (across or 1), 220 if len(xy) > 12 else 150, 320))
    first, second = (f"({share:.0%} of the variation)" for share in found.explained)
    axes.set(xlabel=f"Axis 1 {first}", ylabel=f"Axis 2 {second}", xmargin=0.15, ymargin=0.15)
    axes.set_aspect("equal", "datalim")
    # Unused variables all lie on one spot.
    shown = np.flatnonzero(~found.points.round(9).duplicated() | (np.arange(len(xy)) < named))
    sizes, names = sizes[table.index].to_numpy(float)[shown], table.index[:named].tolist()
    named_points(axes, xy[shown], [looks[index] for index in shown], sizes, names)


def _model_map(result: Analysis, table: pd.DataFrame, figure: Figure) -> None:
    families = [result.record.model(name).family for name in table.index]
    relevant = result.importances.groupby("model")["relevant"].sum()[table.index].astype(float)
    legend(figure, family_key(families))
    _map(figure, table, [*map(family_look, families)], relevant, len(table))


def _variable_map(result: Analysis, table: pd.DataFrame, figure: Figure) -> None:
    summary = agreement.variable_summary(result.importances, result.retained)
    disputed = agreement.controversial(summary)
    order = list(dict.fromkeys([*disputed, *summary.index]))
    plain, marked = Look(BLUE, "o"), Look(ORANGE, "D")
    legend(figure, {"variable": plain.points, "controversial": marked.points} if disputed else {})
    named = np.clip(sum(summary["share"] >= SMALLEST_LABELLED_SHARE), 6, MOST_VARIABLE_LABELS)
    looks = [marked if name in disputed else plain for name in order]
    _map(figure, table[order].T, looks, summary["share"], named)


def _dependence(result: Analysis, table: pd.DataFrame, figure: Figure) -> None:
    task, axis = result.record.task, outcomes.wording(result.record).axis
    looks = dict(zip(table["model"].unique(), SERIES, strict=False))
    variables, shown = table.groupby("variable", sort=False), []
    count, most_levels = len(variables), variables["level"].nunique().max()
    columns = min(2 if count == 4 or most_levels > 9 else 3, count)
    grid = panels(figure, 130 if count < 3 else 100, count, columns)
    for index, (axes, (variable, curves)) in enumerate(zip(grid, variables, strict=True)):
        swings = curves.groupby(["class", "model"])["prediction"].agg(np.ptp)
        label = swings.groupby("class").mean().idxmax()
        curves = curves[curves["class"] == label]
        _curves(axes, curves, looks, task.features[variable].dtype.kind == "M")
        shown += curves["prediction"].tolist()
        if not index % columns or len(task.outcome.summary_labels) > 1:
            axes.set_ylabel(axis.format(name=task.outcome.name, label=label))
        axes.set_title(variable)
        axes.grid(axis="y")
    for axes in grid:
        axes.set_ylim(padded(shown, 0.06))
    legend(figure, {name: look.line(4) for name, look in looks.items()})


def _curves(axes: Axes, curves: pd.DataFrame, looks: dict[str, Look], is_date: bool) -> None:
    levels = curves.drop_duplicates("value")["level"]
    for position, (model, own) in enumerate(curves.groupby("model", sort=False)):
        x, style = own["value"], looks[model].line(3.2) | {"linewidth": 1.1}
        if any(levels):
            x = np.arange(len(own)) + 0.12 * (position - (len(looks) - 1) / 2)
            style |= {"linestyle": "", "markersize": 4}
        marks.lines(axes, (x, own["prediction"]), **style)
    if is_date:  # The weekday often explains more than the place in the year.
        moments = pd.to_datetime(levels)
        is_daily = (moments == moments.dt.normalize()).all()
        levels = moments.dt.strftime("%a %Y-%m-%d" if is_daily else "%Y-%m-%d %H:%M")
    if any(levels):
        axes.set_xticks(range(len(levels)), [fitted(level, LONGEST_LEVEL) for level in levels])
        axes.set_xlim(-0.6, len(levels) - 0.4)
