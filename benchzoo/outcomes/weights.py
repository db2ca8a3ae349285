"""The --weights column, checked."""

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import counted, figure
from benchzoo.errors import InputError

HEAVY = 20
"""A mean of whole-number weights beyond which they are more likely a survey's than counts."""
UNEQUAL = 0.5
"""The share of the rows that the weights leave in effect, below which the user is told."""


def refuse_rows(column: pd.Series, faulty: Array, option: str, fault: str, remedy: str) -> None:
    if count := int(np.sum(faulty)):
        first = column[faulty].iloc[0]
        example = "" if pd.isna(first) else f", such as {first:.10g}"
        raise InputError(
            f"{option} {column.name!r} {fault} in {counted(count, 'row')}{example}; {remedy}"
        )


def case_weights(column: pd.Series) -> Array:
    weights = column.to_numpy(float)
    remedy = "give every row a weight, or 0 to leave it out"
    refuse_rows(column, np.isnan(weights), "--weights", "is missing", remedy)
    refuse_rows(column, weights < 0, "--weights", "is negative", "a weight is 0 or more")
    return weights


def for_fitting(weights: Array | None) -> Array | None:
    """Whole numbers count rows. Any others are scaled to a mean of 1."""
    return weights / weights.mean() if weights is not None and np.any(weights % 1) else weights


def kish(weights: Array) -> float:
    """How many rows of equal weight would tell as much."""
    return weights.sum() ** 2 / (weights @ weights)


def weight_notes(name: str, weights: Array) -> list[Note]:
    notes, effective = [], kish(weights)
    if weights.mean() > HEAVY and not np.any(weights % 1):
        message = (
            f"{name!r} holds whole numbers with a mean of {figure(weights.mean(), 3)}, so models "
            "are fitted as if each row were repeated that often. If these are sampling weights, "
            "divide them by their mean, and forests and Bayesian models will overfit less."
        )
        notes.append(Note("heavy_weights", name, message))
    if effective < UNEQUAL * len(weights):
        message = (
            f"The weights are so unequal that the {len(weights):,} rows tell about as much as "
            f"{effective:,.0f} of equal weight would. The intervals allow for that."
        )
        notes.append(Note("unequal_weights", name, message))
    return notes
