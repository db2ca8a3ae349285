"""Two classes. A prediction is the probability of the positive one."""

from collections.abc import Iterator, Sequence

from benchzoo.analysis.assessed import Assessed
from benchzoo.analysis.curves import risk_calibration
from benchzoo.metrics.decisions import RATE_LABELS
from benchzoo.outcomes.outcome import Outcome
from benchzoo.record import ModelRecord, Record
from benchzoo.report.figures import calibration
from benchzoo.report.figures.chart import Chart
from benchzoo.report.outcomes import Wording, classes, continuous, decisions
from benchzoo.report.tables import Column

draw_forecast, holdout_remark = continuous.draw_forecast, classes.holdout_remark


def wording(outcome: Outcome) -> Wording:
    negative, positive = map(str, outcome.classes)
    return classes.wording(
        summary=f"2 classes, positive {positive!r}",
        in_methods=f" ({positive}, the positive class, against {negative})",
        levels=2,
        forecasts="probabilities of the positive class",
        aspects=(
            *Wording.aspects,
            "net benefit (Vickers and Elkin 2006)",
            "the rates at the cut-off",
        ),
        by_subgroup=(
            "roc_auc",
            "calibration_slope",
            "observed_expected",
            "brier",
            *RATE_LABELS,
        ),
    )


def study_cells(record: Record, best: ModelRecord) -> dict[Column, object]:
    positive = Column("positive", "Positive class")
    return {positive: record.task.outcome.classes[1], **classes.study_cells(record, best)}


def charts(found: Sequence[Assessed], source: str, seed: int) -> Iterator[Chart]:
    events = {own.model: classes.events_of(own, is_ranked=True) for own in found}
    first, subject = found[0], f"{source} The positive class is {found[0].outcome.positive}."
    yield from classes.roc(events, subject, first)
    curve = {first.model: risk_calibration(*classes.events_of(first)[:2], first.sample)}
    yield from calibration.charts(curve, f"Calibration of {first.model}", subject, of_risks=True)
    yield from decisions.charts(first, source, seed)
    yield classes.confusion(first, source)
