"""What two classes and many have in common."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

from benchzoo.analysis import curves
from benchzoo.analysis.assessed import RESAMPLED, Assessed
from benchzoo.analysis.diagnostics import commonest
from benchzoo.analysis.leaderboard import holdout_scores
from benchzoo.common.arrays import Array
from benchzoo.record import ModelRecord, Record
from benchzoo.report import words
from benchzoo.report.figures import marks
from benchzoo.report.figures.chart import Chart, stacked
from benchzoo.report.figures.layout import FULL, HALF, fitted, legend, panels
from benchzoo.report.outcomes import Wording
from benchzoo.report.palette import SERIES
from benchzoo.report.tables import Column, aligned

MOST_CLASSES, MOST_COUNTED_CLASSES = 30, 10
wording = partial(
    Wording, read_as="classes", axis="P({label})", coefficient_scale=", on the log-odds scale"
)
Event = tuple[Array, Array, Array | None]
"""Whether it happened in each row, its predicted probability, and the rows' weights."""


def events_of(own: Assessed, is_ranked: bool = False) -> Event:
    """Of two classes."""
    p = own.once.ordering if is_ranked else own.once.predictions
    return own.once.target.values == 1, p[:, 0], own.once.target.weights


def _majority_accuracy(record: Record) -> float:
    """Not the baseline's accuracy: under another cut-off, that may predict another class."""
    known, held = map(record.task.target.take, (record.plan.development, record.plan.holdout))
    return float(held.mean(held.values == np.bincount(known.values, known.weights).argmax()))


def holdout_remark(record: Record, scores: pd.DataFrame, leader: str) -> str:
    own, majority = scores.loc[leader], _majority_accuracy(record)
    area = f"Its AUC is {own['roc_auc']:.3f}."
    if math.isnan(own["roc_auc"]):
        area = "The holdout has only one class, so there is no AUC and no ROC curve."
    return (
        f" {leader} has an accuracy of {own['accuracy']:.1%}, against {majority:.1%} "
        f"for always predicting the majority class of the training rows. {area} "
        + record.outcome_of(record.model(leader)).decision_rule
    )


def study_cells(record: Record, best: ModelRecord) -> dict[Column, object]:
    if best.holdout is None:
        return {}
    held = holdout_scores(replace(record, models=[best], ensemble=None)).iloc[0]
    majority = aligned("majority", "Majority accuracy", 1, "Of the commonest training class")
    return {
        aligned("roc_auc", "Holdout AUC", 1): held["roc_auc"],
        aligned("accuracy", "Holdout accuracy", 1): held["accuracy"],
        majority: _majority_accuracy(record),
    }


def roc(events: dict[str, Event], subject: str, first: Assessed) -> Iterator[Chart]:
    pooled = (
        " These areas are not corrected for the choice of the model, and come from one repeat; "
        "quote those of the table."
    ) * (first.kind == RESAMPLED)
    if events := {name: own for name, own in events.items() if 0 < own[0].mean() < 1}:
        caption = f"{subject} Nearer the top left is better; the diagonal is chance.{pooled}"
        found = {name: curves.roc(*own) for name, own in events.items()}
        yield Chart("roc", "ROC curves", caption, partial(_roc, found), stacked(found, "curve"))


def confusion(own: Assessed, source: str) -> Chart:
    outcome, y = own.outcome, own.once.target.values
    given = replace(outcome, priors=()).decide(own.once.calls)
    weights, codes = own.once.target.weights, range(len(outcome.classes))
    counts = confusion_matrix(y, given, labels=codes, sample_weight=weights)
    table = pd.DataFrame(
        counts, *(pd.Index(outcome.classes, name=n) for n in ("observed", "predicted"))
    )
    tuned = " Here each resample has its own, tuned on its training rows." * bool(outcome.aim)
    return Chart(
        "confusion",
        f"Confusion matrix of {own.model}",
        f"{source} Each row is an observed class, split by the class predicted; the diagonal is "
        f"correct. {outcome.decision_rule}{tuned * (own.kind == RESAMPLED)}"
        + " The numbers are sums of weights." * (weights is not None)
        + words.first_of(MOST_CLASSES, len(table), "classes, the commonest"),
        partial(
            _confusion,
            table,
            commonest(y, MOST_CLASSES) if len(table) > MOST_CLASSES else slice(None),
        ),
        table.stack().rename("rows").reset_index(),
    )


def _roc(found: dict[str, pd.DataFrame], figure: Figure) -> None:
    (axes,), key = panels(figure, 195, width=HALF), {}
    axes.plot([0, 1], [0, 1], **marks.GUIDE)
    for (name, own), look in zip(found.items(), SERIES, strict=False):
        style = key[f"{fitted(name, 130)} (AUC {own['auc'].iloc[0]:.3f})"] = look.line()
        marks.lines(axes, (own["false_positive_rate"], own["true_positive_rate"]), **style)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="1 − specificity", ylabel="Sensitivity")
    axes.grid()
    legend(figure, key, "outside lower center")


def _confusion(counts: pd.DataFrame, shown: Array | slice, figure: Figure) -> None:
    shares = counts.div(counts.sum(axis=1).replace(0, 1), axis=0).iloc[shown, shown]
    size = (140, HALF) if len(counts) <= 4 else (330, FULL)
    numbers = counts.to_numpy() if len(counts) <= MOST_COUNTED_CLASSES else None
    axes = marks.heat_map(figure, shares, "observed class", *size, numbers)
    axes.set(xlabel="Predicted", ylabel="Observed")
