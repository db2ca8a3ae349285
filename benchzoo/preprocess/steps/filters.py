"""Steps that drop variables, without a look at the target. scikit-learn has neither."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.outcomes.outcome import Outcome
from benchzoo.preprocess.steps.step import Learned, Step, distinct
from benchzoo_models import Shape

HIGHEST_CORRELATION, FEWEST_PAIRS = 0.9, 10
MOST_ROWS, MOST_COLUMNS = 10_000, 5000
HIGHEST_RATIO, FEW_VALUES = 19, 0.1


class _Filter(Step):
    keeps_terms = True

    def dropped(self, table: Learned) -> list[int]:
        raise NotImplementedError

    def learn(self, table: Learned) -> Learned:
        if not (columns := self.dropped(table)):
            return table
        # No model is given what is constant in training, so new rows need no change.
        values = table.rows.values.copy()
        values[:, columns] = 0
        dropped = *table.dropped, *np.array(list(table.schema.kinds), object)[columns]
        return replace(table, rows=replace(table.rows, values=values), dropped=dropped)


class DropCorrelated(_Filter):
    name = "drop_correlated"
    label = f"one of each pair of numbers that correlate above {HIGHEST_CORRELATION} dropped"
    idle = f"no two numbers correlate above {HIGHEST_CORRELATION}"

    def obstacle(self, outcome: Outcome, least: float, shape: Shape) -> str | None:
        is_wide = shape.columns > MOST_COLUMNS
        return f"the recipe takes up to {MOST_COLUMNS:,} columns" if is_wide else None

    def dropped(self, table: Learned) -> list[int]:
        """Of the closest pair, the one that is more like all the others goes, and so on."""
        values = table.rows.values[table.sample(MOST_ROWS)]
        columns = np.flatnonzero(table.where("numeric") & ~table.is_past & (distinct(values) > 1))
        if len(columns) < 2:
            return []
        sizes = np.abs(np.nan_to_num(_correlations(values[:, columns])))
        firsts, seconds = np.nonzero(np.triu(sizes > HIGHEST_CORRELATION, 1))
        order = np.argsort(-sizes[firsts, seconds].round(12), kind="stable")
        totals, gone = sizes.sum(axis=0), set[int]()
        for first, second in zip(firsts[order].tolist(), seconds[order].tolist(), strict=True):
            if first not in gone and second not in gone:
                gone.add(loser := first if totals[first] > totals[second] + 1e-9 else second)
                totals -= sizes[loser]
        return columns[sorted(gone)].tolist()


def _correlations(values: Array) -> Array:
    if np.isnan(values).any():
        return pd.DataFrame(values).corr(min_periods=FEWEST_PAIRS).to_numpy()
    return np.corrcoef(values.T)


class NearZeroVariance(_Filter):
    name, label = "near_zero_variance", "nearly constant variables dropped"
    idle = "no variable is nearly constant"

    def dropped(self, table: Learned) -> list[int]:
        columns = np.flatnonzero(table.where("numeric", "categorical") & ~table.is_past)
        return [j for j in columns.tolist() if _is_nearly_constant(table.rows.values[:, j])]


def _is_nearly_constant(values: Array) -> bool:
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    if len(counts) == 1 and counts[0] < len(values):  # A tick box, whose blank is a value.
        counts = np.r_[counts, len(values) - counts[0]]
    if not 1 < len(counts) <= FEW_VALUES * len(values):
        return False
    second, first = np.sort(counts)[-2:]
    return bool(first > HIGHEST_RATIO * second)
