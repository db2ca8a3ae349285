"""What a comparison's page and a validation's both show of one model on one kind of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from benchzoo.analysis.assessed import Assessed
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.outcome import Outcome
from benchzoo.record import Record
from benchzoo.report import outcomes, performance_tables
from benchzoo.report.figures import forest
from benchzoo.report.figures.chart import Chart
from benchzoo.task.task import Task


def _by_subgroup(record: Record, outcome: Outcome) -> list[Metric]:
    metrics = {measure.metric.name: measure.metric for measure in outcome.measures()}
    own = [metrics[name] for name in outcomes.wording(record).by_subgroup]
    labels = (metric.name.partition(":")[2] for metric in own)
    return [
        replace(metric, label=f"{metric.label} {outcome.measured_for} {label}") if label else metric
        for metric, label in zip(own, labels, strict=True)
    ]


def charts(
    record: Record, task: Task, found: Sequence[Assessed], measures: pd.DataFrame, source: str
) -> list[Chart]:
    """`found` has the leading models, and `measures` are the chosen one's."""
    if not found:
        return []
    shown = _by_subgroup(record, found[0].outcome)[:3]
    own = outcomes.module_of(record).charts(found, source, record.settings.seed)
    return [*own, *forest.charts(task, measures, found[0].kind, shown, source)]


def titled(charts: list[Chart], rows: str, prefix: str = "") -> list[Chart]:
    """So that a figure never leaves the page without saying which rows it shows."""
    return [replace(c, name=prefix + c.name, title=f"{c.title}, on {rows}") for c in charts]


def tables(record: Record, outcome: Outcome, sides: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """`sides` holds the measures of each kind of rows, by its heading."""
    return {
        "performance": performance_tables.measures(outcome, sides),
        "subgroups": performance_tables.subgroups(outcome, sides, _by_subgroup(record, outcome)),
    }
