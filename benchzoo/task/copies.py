"""Rows that are copies of each other, where chance cannot explain them."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import counted


def row_codes(frame: pd.DataFrame) -> Array:
    """Equal codes for equal rows."""
    return pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]


def find_copies(frame: pd.DataFrame, margin: float = 1) -> Array | None:
    """Codes that are equal for copied rows and for no others, or None if there are no copies.

    Equal rows must be `margin` times as common as near misses suggest. The default is low, as
    it costs little to keep rows together that need not be.
    """
    n, codes = len(frame), row_codes(frame)
    sizes = np.bincount(codes)[codes]
    if sizes.max() == 1:
        return None
    # Chance is a row drawn column by column from the rows that differ from this one.
    chance, pair_chance = np.ones(n), 1.0
    for _, column in frame.items():
        values = pd.factorize(column, use_na_sentinel=False)[0]
        others = np.bincount(values)[values] - sizes
        chance *= others / np.maximum(n - sizes, 1)
        pair_chance *= (others + sizes - 1).mean() / (n - 1)
    pairs, expected_pairs = (sizes - 1).sum() / 2, pair_chance * n * (n - 1) / 2
    is_copy = (sizes > 1) & (n * chance < 0.05) & (sizes <= max(3, n / 20))
    if pairs < 5 * expected_pairs + 3 * np.sqrt(expected_pairs) or not is_copy.any():
        return None
    expected_pairs = _pairs_from_near_misses(frame[n * chance < 0.05])
    if (sizes[is_copy] - 1).sum() / 2 < margin * (expected_pairs + np.sqrt(expected_pairs)):
        return None
    return pd.factorize(np.where(is_copy, codes, n + np.arange(n)))[0]


def _pairs(codes: Array) -> float:
    counts = np.unique(codes, return_counts=True)[1]
    return float(counts @ (counts - 1) / 2)


def _pairs_from_near_misses(frame: pd.DataFrame) -> float:
    """The pairs of equal rows to expect, given the pairs that differ in just one column.

    Related columns make rows equal more often than their own frequencies suggest. But they make
    near misses too, which copying does not.
    """
    columns = np.array([pd.factorize(c, use_na_sentinel=False)[0] for _, c in frame.items()])
    keys = np.random.default_rng(0).integers(2**63, size=(len(columns), 1), dtype=np.uint64)
    parts = pd.util.hash_array((columns.astype(np.uint64) + keys).ravel()).reshape(columns.shape)
    whole, all_pairs = parts.sum(axis=0), len(frame) * (len(frame) - 1) / 2
    equal, expected = _pairs(whole), 0.0
    for part in parts:
        if near_misses := _pairs(whole - part) - equal:
            agreeing = _pairs(part)
            expected = max(expected, near_misses * (agreeing - equal) / (all_pairs - agreeing))
    return expected


def whole_rows(features: pd.DataFrame, y: Array, counters: Collection[str]) -> pd.DataFrame:
    """What a copy shares with its original: everything but a row number."""
    own = features.drop(columns=[name for name in counters if name in features])
    return pd.concat([own if own.shape[1] else features, pd.Series(y)], axis=1, ignore_index=True)


def table_cells(features: pd.DataFrame, rows: pd.DataFrame, weights: Array | None) -> Array | None:
    """Codes of the predictors' patterns, if the rows are the cells of a table of frequencies.

    A cell that is left out alone takes its outcome from its pattern, so that every model is surest
    of the wrong answer there.
    """
    if weights is None or np.any(weights % 1) or rows.duplicated().any() or not np.ptp(weights):
        return None
    codes = row_codes(features)
    return codes if np.mean(np.bincount(codes)[codes] > 1) > 0.5 else None


def shared_with_test(rows: pd.DataFrame, is_test: Array, group: pd.Series | None) -> list[Note]:
    """Notes on test rows that are not new: those of a training group, and copies."""
    notes, total = [], int(is_test.sum())
    effect = "so the holdout scores are too good"
    if group is not None and (count := group[is_test].dropna().isin(group[~is_test]).sum()):
        message = (
            f"The test table shares groups of {group.name!r} with the training table, in "
            f"{count:,} of its {counted(total, 'row')}, {effect} for new groups."
        )
        notes.append(Note("test_overlap", None, message))
    codes = row_codes(rows)
    count, is_alarming = _in_training(codes, is_test), True
    if count and not _exceeds_training_rate(count, total, codes[~is_test]):
        copies = find_copies(rows, margin=3)
        count = 0 if copies is None else _in_training(copies, is_test)
        is_alarming = count >= max(total / 100, min(3, total / 10))
    if count:
        code, how = "duplicates", "too few to move the holdout scores much"
        if is_alarming:
            code, how = "test_overlap", f"more than chance explains, {effect}"
        share = f"{count:,} of its {counted(total, 'row')}"
        notes.append(Note(code, None, f"The test table repeats training rows in {share}, {how}."))
    return notes


def _in_training(codes: Array, is_test: Array) -> int:
    return int(np.isin(codes[is_test], codes[~is_test]).sum())


def _exceeds_training_rate(count: int, total: int, training: Array) -> bool:
    """A new row is as likely to equal a training row as one training row is to equal another."""
    n = len(training)
    rate = (np.count_nonzero(np.bincount(training)[training] > 1) + 2) / (n + 4)
    # Training rows match in pairs, which doubles the variance of their rate.
    variance = total * rate * (1 - rate) * (1 + 2 * total / n)
    return bool(count > total * rate + 4 * np.sqrt(variance) + 2)


def joined(first: Array, second: Array) -> Array:
    """Codes of the groups that result when rows equal in either array stay together."""
    from scipy.sparse import coo_array, csgraph

    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, second + first.max() + 1)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][first]
