"""Rolling origin: the splits, and errors and predictions over time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchzoo.analysis.comparison import Analysis
from benchzoo.analysis.diagnostics import commonest, held_out, out_of_fold
from benchzoo.analysis.findings import leading_models
from benchzoo.common.arrays import Array
from benchzoo.record import Record
from benchzoo.report import outcomes, words
from benchzoo.report.figures import gaps, horizons, marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.layout import legend, padded, panels
from benchzoo.report.palette import BAND, BLUE, GREY, INK, MUTED, ORANGE, SERIES
from benchzoo.task.history import History, clock
from benchzoo.task.timeline import Timeline

MOST_WINDOWS = 60
MOST_ROWS = 400
MOST_SERIES = 3
_DATE_FORMATS = {365: "%Y", 30: "%b %Y", 1: "%d %b %Y", 1 / 24: "%d %b %Y\n%H:%M"}
_DATE_FORMATS[1 / 86400] = "%d %b %Y\n%H:%M:%S"
"""By the days between ticks. Every tick has its year."""


def charts(result: Analysis) -> Iterator[Chart]:
    record = result.record
    timeline, history, count = record.task.timeline, record.task.history, len(record.plan.splits)
    if timeline is None or history is None:
        return
    if result.horizons is not None:
        yield horizons.chart(record, result.horizons, _looks(record))
    yield from gaps.charts([record.task])
    shown = timeline
    if timeline.progress is not None:
        shown = replace(timeline, times=timeline.moments, is_date=False)
    axis = history.time if shown is timeline else "Share of each series’ own rows"
    yield Chart(
        "splits",
        "The rolling-origin splits",
        "Each row is one resample: models are trained on the grey rows and assessed on the blue "
        f"ones that follow.{words.first_of(MOST_WINDOWS, count, 'windows, evenly spread')}",
        partial(_splits, record, shown, axis),
        _spans(record, shown),
    )
    if count > 1:
        yield Chart(
            "error_over_time",
            f"{words.capital(record.metric.label)} over time",
            "Each window’s score, at the time when the window starts. A peak that all lines share "
            "is a hard stretch, not a poor model. Windows without a score leave no point.",
            partial(_errors, record, shown, axis),
            _window_scores(record, shown),
        )
    if leaders := leading_models(record):
        yield Chart(
            "forecast",
            f"{leaders[0].name}’s predictions over time",
            f"Outcomes and {outcomes.wording(record).forecasts}, each from the "
            + ("earliest origin in reach" if history.horizon else "latest origin before it")
            + f", for at most the last {MOST_ROWS} assessed rows"
            + f" of the {MOST_SERIES} longest series" * (len(history.series_names) > MOST_SERIES)
            + ". A prediction that trails the outcome is repeating the past.",
            partial(_forecast, record, timeline, history),
            _forecast_numbers(record, timeline, history),
        )


def _spans(record: Record, timeline: Timeline) -> pd.DataFrame:
    plan, times = record.plan, timeline.shown(timeline.times)
    parts = [
        (plan.numbers[i], {"training": plan.splits[i].train, "assessment": plan.splits[i].test})
        for i in np.argsort(plan.numbers)
    ]
    if plan.holdout is not None:
        parts.append(
            (plan.numbers.max() + 1, {"training": plan.development, "holdout": plan.holdout})
        )
    rows = [
        (n, part, times[own.min()], times[own.max()], len(own))
        for n, sides in parts
        for part, own in sides.items()
    ]
    return pd.DataFrame(rows, columns=["resample", "part", "from", "to", "rows"])


def _window_scores(record: Record, timeline: Timeline) -> pd.DataFrame:
    starts = timeline.shown(timeline.times)[[split.test[0] for split in record.plan.splits]]
    rows = [
        (m.name, *pair)
        for m in (*leading_models(record), *record.baselines)
        for pair in zip(starts, m.scores, strict=False)
    ]
    return pd.DataFrame(rows, columns=["model", "time", "score"]).sort_values("time", kind="stable")


def _drawn_rows(record: Record, timeline: Timeline) -> tuple[Array, Array, Array, dict[int, Array]]:
    """Rows, outcomes and the leader's predictions; and by series, the positions that are drawn."""
    model = leading_models(record)[0]
    parts = [out_of_fold(record, model), *filter(None, [held_out(record, model)])]
    rows, observed, predicted = map(np.concatenate, zip(*parts, strict=True))
    if (
        timeline.steps is not None
    ):  # Each time once, at the furthest step from which it was forecast.
        keys = np.c_[timeline.series[rows], timeline.label_times[rows]]
        own = np.sort(np.unique(keys, axis=0, return_index=True)[1])
        own = own[np.argsort(timeline.label_times[rows[own]], kind="stable")]
        rows, observed, predicted = rows[own], observed[own], predicted[own]
    series = timeline.series[rows]
    drawn = {
        code: np.flatnonzero(series == code)[-MOST_ROWS:] for code in commonest(series, MOST_SERIES)
    }
    return rows, observed, predicted, drawn


def _forecast_numbers(record: Record, timeline: Timeline, history: History) -> pd.DataFrame:
    rows, observed, predicted, drawn = _drawn_rows(record, timeline)
    own, outcome = np.concatenate([*drawn.values()]), record.outcome_of(leading_models(record)[0])
    columns = {"series": np.array(history.series_names or [""])[timeline.series[rows[own]]]}
    columns["time"] = timeline.shown(timeline.label_times)[rows[own]]
    return pd.DataFrame(
        columns | {"observed": outcome.decode(observed[own])} | outcome.table(predicted[own])
    )


def _clock(axes: Axes, timeline: Timeline, times: Array) -> Array:
    """Positions on the x axis, which gets ticks to suit."""
    if not timeline.is_date:
        return times
    formatter = dates.AutoDateFormatter(locator := dates.AutoDateLocator(minticks=3, maxticks=7))
    formatter.scaled = _DATE_FORMATS
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(formatter)
    return dates.date2num(times.astype(np.int64).view("datetime64[us]"))


def _splits(record: Record, timeline: Timeline, axis: str, figure: Figure) -> None:
    spans = _spans(record, timeline)
    numbers = spans["resample"].unique()
    shown = pd.Index(
        numbers[np.linspace(0, len(numbers) - 1, min(len(numbers), MOST_WINDOWS)).astype(int)]
    )
    (axes,), key = panels(figure, min(170, 12 * len(shown) + 30)), {}
    moments = np.unique(_clock(axes, timeline, timeline.times))
    step = np.median(np.diff(moments)) if len(moments) > 1 else 1
    for name, colour in {"training": GREY, "assessment": BLUE, "holdout": ORANGE}.items():
        if len(own := spans[(spans["part"] == name) & spans["resample"].isin(shown)]):
            start, stop = (_clock(axes, timeline, clock(own[end])) for end in ("from", "to"))
            axes.barh(
                shown.get_indexer(own["resample"]), stop - start + step, left=start, color=colour
            )
            key[name] = marks.swatch(colour)
    axes.set(xlim=(moments[0], moments[-1] + step), ylim=(len(shown), -1), yticks=[])
    axes.set(xlabel=axis, ylabel="Resample")
    legend(figure, key)


def _looks(record: Record, dot: float = 3.6) -> dict[str, marks.Style]:
    """Of the leading models' lines, and the baselines'."""
    leaders = zip(leading_models(record), SERIES, strict=False)
    key = {model.name: look.line(dot) | {"lw": 1.1} for model, look in leaders}
    greys = [(GREY, "-"), (MUTED, "-."), (INK, ":"), (INK, "--")]
    for model, (colour, dashes) in zip(record.baselines, cycle(greys)):
        key[model.name] = {"color": colour, "linestyle": dashes, "linewidth": 0.9, "zorder": 1.8}
    return key


def _errors(record: Record, timeline: Timeline, axis: str, figure: Figure) -> None:
    (axes,), plan = panels(figure, 170), record.plan
    key = _looks(record, 3.6 * (len(plan.splits) <= 100))
    starts = _clock(axes, timeline, timeline.times[[split.test[0] for split in plan.splits]])
    for model in map(record.model, key):
        order = np.argsort(plan.numbers[: len(model.scores)])
        marks.lines(axes, (starts[order], model.scores[order]), **key[model.name])
    axes.grid(axis="y")
    axes.set(xlabel=axis, ylabel=words.score_axis(record.metric))
    legend(figure, key)


def _forecast(record: Record, timeline: Timeline, history: History, figure: Figure) -> None:
    outcome, holdout = record.task.outcome, held_out(record, leading_models(record)[0])
    rows, observed, predicted, codes = _drawn_rows(record, timeline)
    side = outcomes.wording(record).axis.format(name=outcome.name, label=outcome.output_labels[0])
    key: dict[str, marks.Style] = {"observed": marks.FILLED | {"color": INK, "ms": 2.6, "mew": 0}}
    grid = panels(figure, 170 if len(codes) == 1 else 100, len(codes))
    for axes, (code, own) in zip(grid, codes.items(), strict=True):
        x = _clock(axes, timeline, timeline.label_times[rows[own]])
        axes.set(xlim=padded(x, 0.015), xlabel=history.time, ylabel=side)
        axes.set_title(history.series_names[code] if history.panel else "")
        # The line breaks where rows of the series were not assessed.
        holes = np.flatnonzero(np.diff(np.cumsum(timeline.series == code)[rows[own]]) > 1) + 1
        holes = holes[: 0 if history.horizon else None]
        line = (np.insert(v.astype(float), holes, np.nan, axis=0) for v in (x, predicted[own]))
        key["predicted"] = outcomes.module_of(record).draw_forecast(axes, record, *line)
        axes.plot(x, observed[own], **key["observed"])
        if holdout and len(held := x[rows[own] >= holdout.rows[0]]):
            axes.axvspan(held.min(), held.max(), color=BAND, linewidth=0, zorder=0)
            key["holdout"] = marks.swatch(BAND)
    legend(figure, key)
