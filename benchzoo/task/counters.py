"""Columns of whole numbers that count up: row numbers, or scales such as years and doses."""

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.io.names import name_words

_SCALE_WORDS = {
    *("year", "yr", "quarter", "qtr", "month", "week", "wk", "day", "hour", "hr", "minute", "min"),
    *("second", "sec", "time", "t", "period", "trend", "season", "age", "generation", "cycle"),
    *("dose", "temp", "temperature", "depth", "height", "length", "distance", "dist", "size", "x"),
    *("weight", "speed", "pressure", "concentration", "conc", "load", "step", "wavelength"),
}
_GRADE_WORDS = {"rank", "score", "level"}
"""Measurements too, but ones that are often derived from an outcome."""


def _is_named(name: str, words: set[str]) -> bool:
    # R calls a column of row names "X".
    return name != "X" and any({word, word.removesuffix("s")} & words for word in name_words(name))


def counts_up(values: Array) -> bool:
    """Whether each whole number of a range occurs once. In order, deleted rows may leave gaps."""
    if len(values) < 10 or values[0] % 1 or np.ptp(values) + 1 > 1.25 * len(values):
        return False
    if np.any(values % 1) or len(np.unique(values)) < len(values):
        return False
    return bool(np.ptp(values) + 1 == len(values) or np.all(np.diff(values) > 0))


def _are_years(values: Array) -> bool:
    return bool(values.min() > 1500 and values.max() <= 2100)


def is_scale(name: str, values: Array) -> bool:
    """Whether these are steps of time, dose or the like, which a target may well rise with."""
    return counts_up(np.sort(values)) and (_is_named(name, _SCALE_WORDS) or _are_years(values))


def row_counters(predictors: pd.DataFrame) -> list[str]:
    """The columns that may be row numbers, though their names do not say so."""
    numeric = predictors.select_dtypes(float)
    return [
        name
        for name, values in zip(numeric, numeric.to_numpy().T, strict=True)
        if counts_up(values)
        # Numbering starts at the beginning, or in the hundreds; 18 to 62 is a measurement.
        and (0 <= values.min() <= max(1, len(values) / 20) or values.min() >= 100)
        and not _are_years(values)
        and not _is_named(name, _SCALE_WORDS | _GRADE_WORDS)
    ]


def sorts_in_blocks(counter: Array, y: Array) -> bool:
    """Whether the counter's order gathers the target's values in a few blocks."""
    changes = np.count_nonzero(np.diff(y[counter.argsort()]))
    counts = np.unique(y, return_counts=True)[1]
    shuffled = len(y) - counts @ counts / len(y)
    return bool(changes <= max(shuffled / 4, len(counts) - 1) and len(counts) <= len(y) / 3)


def sorts(counter: Array, y: Array) -> bool:
    steps = np.diff(y[counter.argsort()])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(rises, falls) <= (rises + falls) / 20) or sorts_in_blocks(counter, y)
