"""Three classes or more. A prediction is a probability for each."""

from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes

from benchzoo.analysis.assessed import Assessed
from benchzoo.analysis.curves import risk_calibration
from benchzoo.analysis.diagnostics import commonest
from benchzoo.common.arrays import Array
from benchzoo.outcomes.outcome import Outcome
from benchzoo.record import Record
from benchzoo.report import words
from benchzoo.report.figures import calibration, layout, marks
from benchzoo.report.figures.chart import Chart
from benchzoo.report.outcomes import Wording, classes
from benchzoo.report.palette import SERIES

holdout_remark, study_cells = classes.holdout_remark, classes.study_cells


def wording(outcome: Outcome) -> Wording:
    count = len(outcome.classes)
    return classes.wording(
        summary=f"{count} classes",
        in_methods=f" ({count} classes)",
        levels=count,
        forecasts="predicted classes",
        dependence_note=" Each panel shows the class whose probability moves most.",
        by_subgroup=("roc_auc", "brier", "accuracy", "balanced_accuracy", "kappa"),
    )


def draw_forecast(axes: Axes, record: Record, x: Array, predicted: Array) -> marks.Style:
    style: marks.Style = marks.FILLED | {"markersize": 5, "markerfacecolor": "none"}
    axes.plot(x, record.task.outcome.decide(predicted), **style)
    names = [layout.fitted(label, 72) for label in record.task.outcome.classes]
    step = int(len(names) // (7 * axes.bbox.height / axes.figure.dpi)) + 1  # Seven to the inch.
    axes.set_yticks(range(0, len(names), step), names[::step])
    axes.set_ylabel("")
    return style


def charts(found: Sequence[Assessed], source: str, seed: int) -> Iterator[Chart]:
    first, labels = found[0], found[0].outcome.output_labels
    y, weights = first.once.target.values, first.once.target.weights
    subject = f"{source} For {first.model}, each class against the rest."
    subject += words.first_of(len(SERIES), len(labels), "classes, the commonest")
    ranked, events = (
        {labels[code]: (y == code, p[:, code], weights) for code in commonest(y, len(SERIES))}
        for p in (first.once.ordering, first.once.predictions)
    )
    yield from classes.roc(ranked, subject, first)
    curves = {label: risk_calibration(*own[:2], first.sample) for label, own in events.items()}
    yield from calibration.charts(curves, f"Calibration of {first.model}", subject, of_risks=True)
    yield classes.confusion(first, source)
