"""A count to predict."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from benchzoo.analysis.assessed import Assessed
from benchzoo.analysis.curves import count_shares
from benchzoo.outcomes.count import FLOOR, Count
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.figures.layout import HALF, legend, panels
from benchzoo.report.outcomes import Wording, continuous
from benchzoo.report.palette import BLUE, GREY

draw_forecast, holdout_remark = continuous.draw_forecast, continuous.holdout_remark
study_cells = continuous.study_cells


def wording(outcome: Count) -> Wording:
    exposure = f", with {outcome.exposure} as its exposure" * bool(outcome.exposure)
    return Wording(
        summary="counts" + f", exposure {outcome.exposure}" * bool(outcome.exposure),
        in_methods=f" (a count{exposure})",
        read_as="counts",
        coefficient_scale=f", as log rate ratios for a model of counts, and otherwise in counts"
        f"{outcome.per_unit}",
        dependence_note=f" The prediction is the count{outcome.per_unit}." * bool(exposure),
        by_subgroup=("poisson_deviance", "calibration_slope", "observed_expected", "rmse", "mae"),
        on_metric=(
            f"Models that were not made for counts were fitted to the "
            f"{'rates' if exposure else 'counts'}, and never predicted less than {FLOOR:.0%} of "
            "the training mean."
        ),
        aspects=(
            "discrimination",
            "calibration (a spline curve, and Poisson’s slope and intercept)",
        ),
    )


def charts(found: Sequence[Assessed], source: str, seed: int) -> Iterator[Chart]:
    yield from continuous.charts(found, source, seed)
    table = count_shares(found[0])
    yield Chart(
        "counts",
        f"Observed counts against {found[0].model}’s",
        f"{source} The bars are the shares of rows with each count. The points are what Poisson "
        "counts with the predicted means would give. Taller bars at both ends mean that the counts "
        "vary more than Poisson’s; the predicted means can still be right. The last bar holds all "
        "larger counts too.",
        partial(_shares, table, found[0].outcome.name),
        table,
    )


def _shares(table: pd.DataFrame, name: str, figure: Figure) -> None:
    (axes,), width = panels(figure, 195, width=HALF), table["from"].diff().max()
    width, key = width if width > 0 else 1, {"observed": marks.swatch(GREY)}
    x = table["from"] + (width - 1) / 2
    axes.bar(x, table["observed"], 0.85 * width, color=GREY, linewidth=0)
    key["Poisson, at the predictions"] = {"color": BLUE, "marker": "o", "markersize": 3, "lw": 0.8}
    marks.lines(axes, (x, table["poisson"]), **key["Poisson, at the predictions"])
    axes.set(xlabel=name, ylabel="Share of the rows")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend(figure, key, "outside lower center")
