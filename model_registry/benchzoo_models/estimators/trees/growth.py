"""What the grower's parts share: its settings, its trees and its working memory."""

from typing import Any, NamedTuple

import numpy as np

from benchzoo_models.estimators.base import Array

BEST, RANDOM, CONDITIONAL, REGULARISED, POISSON = range(5)
"""POISSON is BEST by the Poisson deviance of one non-negative target."""

NODE = np.dtype([("column", "u4"), ("left", "u4"), ("threshold", "f8"), ("strength", "f8")])
"""A row above the threshold goes to `left + 1`. Pruning at a level keeps the splits whose strength
reaches it. The grower sets the strength to the node's weight; a leaf's is -inf, and its `left` 0.
"""

# For kernels that allocate nothing: every slice of an array would otherwise count a reference.
UNCOUNTED: dict[str, Any] = {"cache": True, "error_model": "numpy", "_nrt": False}
# Most nodes are so small that passing the arguments takes longer than the work. These are
# cached as part of the kernel that calls them.
INLINED: dict[str, Any] = UNCOUNTED | {
    "cache": False,
    "forceinline": True,
    "no_cpython_wrapper": True,
}


class Growth(NamedTuple):
    """How to split. Sizes are sums of row weights, and must be floats."""

    tries: int
    """Columns drawn at each node. More are drawn while none of them can be split."""
    method: int = BEST
    max_depth: int = 2**31
    min_split: float = 0.0
    min_leaf: float = 1e-9
    new_column_factor: float = 1.0
    """For REGULARISED: what the gain of a column that no split has used is multiplied by."""


class Tree(NamedTuple):
    """Nodes come after their parents, and the root is first."""

    nodes: Array
    means: Array
    gains: Array
    """A split's fall in squared error or, for CONDITIONAL, −log of its column's p-value."""
    rows: Array
    spans: Array
    """Node `i` holds `rows[spans[i, 0] : spans[i, 1]]`."""


class Scratch(NamedTuple):
    sums: Array  # For each row of the node: its weight, then its weighted, centred targets.
    histogram: Array  # The same by bin. All zero between searches, like `occupied`.
    occupied: Array  # A bit for each bin.
    running: Array
    columns: Array  # 0, 1, 2, ... between nodes.
    statistics: Array
    used: Array
    is_category: Array  # Empty if no column is one.
