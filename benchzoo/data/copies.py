"""Rows that are copies of each other, where chance cannot explain them."""

import numpy as np
import pandas as pd

from benchzoo.metrics import Array


def row_codes(frame: pd.DataFrame) -> Array:
    """Equal codes for equal rows."""
    return pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]


def find_copies(frame: pd.DataFrame) -> Array | None:
    """Codes that are equal for copied rows and for no others, or None if there are no copies."""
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
    return pd.factorize(np.where(is_copy, codes, n + np.arange(n)))[0]


def joined(first: Array, second: Array) -> Array:
    """Codes of the groups that result when rows equal in either array stay together."""
    from scipy.sparse import coo_array, csgraph

    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, second + first.max() + 1)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][first]
