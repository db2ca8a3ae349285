"""The methods' sentences on one model's performance."""

from collections.abc import Sequence

import pandas as pd

from benchzoo.analysis import centres
from benchzoo.analysis.assessed import Assessed
from benchzoo.analysis.performance_statements import few_units
from benchzoo.common.text import counted, listed
from benchzoo.record import Record
from benchzoo.report import outcomes
from benchzoo.task.task import Task


def measures(task: Task, sides: Sequence[Assessed], table: pd.DataFrame) -> list[str]:
    """`table` holds the measures of one model on each of the `sides`."""
    outcome = sides[0].outcome
    aspects = outcomes.wording_of(outcome).aspects
    units = listed([*{own.noun: 0 for own in sides if not own.sample.obstacle}])
    intervals = f", with 95% intervals from a bootstrap of {units}" * bool(units)
    sentences = [
        outcome.decision_rule,
        f"We assessed {listed(aspects)}{intervals}.",
        few_units(sides),
    ]
    columns = [] if task.subgroups is None else list(task.subgroups)
    if columns:
        sentences.append(f"These were also assessed by {listed(columns)}.")
    first = outcome.measures()[0].metric
    by_side = (table[table["rows"] == own.kind] for own in sides if task.group in columns)
    if any(
        len(centres.summarised(centres.by_level(t, task.group or "", first.name), first))
        for t in by_side
    ):
        sentences.append(
            f"The values of each {task.group} were pooled with random effects by REML, with a "
            "prediction interval for a new one (Debray et al. 2017)."
        )
    return sentences


def of_comparison(record: Record, is_corrected: bool) -> list[str]:
    sentences = [
        "Out-of-fold measures of all rows were corrected for the selection of the model, in "
        "proportion to their "
        f"bootstrap regression on the {record.metric.label}." * is_corrected,
        "The sample size was set against the minimum for a regression model (Riley et al. 2020).",
    ]
    if found := record.reduction:
        sentences.append(
            "Variables were eliminated recursively within each training set, at the selected "
            "model’s settings (Guyon et al. 2002), and we chose the smallest number whose score "
            "was within one standard error of the best: "
            f"{counted(len(found.variables), 'variable')}."
        )
    return sentences
