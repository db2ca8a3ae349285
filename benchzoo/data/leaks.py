"""Predictors that are the target in disguise."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from benchzoo.data.matrix import Schema
from benchzoo.metrics import Array
from benchzoo.notes import Note

FEWEST_ROWS = 20
SUSPICIOUS_CORRELATION = 0.999


def find_leaks(
    predictors: pd.DataFrame, y: Array, is_classes: bool, keep: Collection[str]
) -> tuple[list[str], list[Note]]:
    """The columns to drop, which restate the target, and notes on those and on doubtful ones."""
    dropped, notes = [], []
    schema = Schema.of(predictors)
    for (name, kind), values in zip(schema.kinds.items(), schema.matrix(predictors).T, strict=True):
        known = ~np.isnan(values)
        if known.sum() < FEWEST_ROWS or kind == "date" or not np.ptp(y[known]):
            continue
        x, is_numeric = values[known], kind == "numeric"
        if is_classes:
            certain, suspect = _against_classes(x, y[known], is_numeric)
        else:
            certain, suspect = _against_numbers(x, y[known]) if is_numeric else (False, False)
        if certain and name not in keep and predictors.shape[1] > 1:
            dropped.append(name)
            message = (
                "is the target in other units or words, and was dropped; --keep uses it anyway."
            )
        elif certain or suspect:
            message = (
                "predicts the target almost perfectly on its own. If it is derived from the "
                "target or known only afterwards, every score here is too good: use --drop."
            )
        else:
            continue
        notes.append(Note("leak", name, f"{name!r} {message}"))
    return dropped, notes


def _against_classes(x: Array, y: Array, is_numeric: bool) -> tuple[bool, bool]:
    counts = np.bincount(y)
    if len(y) - counts.max() < FEWEST_ROWS / 2:
        return False, False
    order = np.lexsort((y, x))
    new_value, new_class = np.diff(x[order]) != 0, np.diff(y[order]) != 0
    if np.any(new_class & ~new_value):
        return False, False
    n_values, n_classes = new_value.sum() + 1, np.count_nonzero(counts)
    separates = new_class.sum() + 1 == n_classes if is_numeric else n_values <= len(y) / 5
    return bool(n_values == n_classes), bool(separates)


def _against_numbers(x: Array, y: Array) -> tuple[bool, bool]:
    # A quick way out for most columns: any of the cases below rises or falls with the target.
    if not np.ptp(x) or abs(np.corrcoef(x[y.argsort()].argsort(), np.arange(len(y)))[0, 1]) < 0.5:
        return False, False
    if _is_rescaled(x, y) or any(
        b.min() > 0 and _is_rescaled(a, np.log(b), _rounding(b) / b) for a, b in ((x, y), (y, x))
    ):
        return True, True
    ranked = pd.DataFrame({"x": x, "y": y}).rank().corr().iloc[0, 1]
    return False, bool(max(abs(np.corrcoef(x, y)[0, 1]), abs(ranked)) > SUSPICIOUS_CORRELATION)


def _is_rescaled(x: Array, y: Array, y_rounding: Array | None = None) -> bool:
    """Whether a straight line fits to within the rounding of the two columns."""
    r = np.corrcoef(x, y)[0, 1]
    if abs(r) < SUSPICIOUS_CORRELATION:
        return False
    slope = r * y.std() / x.std()
    residuals = y - y.mean() - slope * (x - x.mean())
    rounding = abs(slope) * _rounding(x) + (_rounding(y) if y_rounding is None else y_rounding)
    return bool(np.all(np.abs(residuals) <= 0.75 * rounding + 1e-6 * y.std()))


def _rounding(values: Array) -> float:
    """The unit of the last decimal place in use."""
    units = (10.0**-places for places in range(9) if np.array_equal(values, values.round(places)))
    return next(units, 0.0)
