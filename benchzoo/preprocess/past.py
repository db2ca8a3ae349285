"""Gaps in the past of a series. Where it trends or wanders, its median is no guess at them."""

from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.io.schema import Schema
from benchzoo.outcomes.target import Target
from benchzoo.task.timeline import Timeline, first_known

PERSISTENT = 0.5
"""From this correlation on, a neighbouring value is closer to an unknown one than the mean is."""
FEWEST_ROWS, FEWEST_SHARE = 5, 0.25
"""Rows are left out only if this much of the training set remains."""
RECURRING = 0.05
"""If this share of later rows lacks a past, as each morning of a diary may, models learn those."""


class KnownPast:
    """Learns from training rows which of `Timeline.chains` are persistent.

    In those, a gap takes the nearest value that its own row knows. A row that knows nothing of a
    persistent target's past would be an outlier among the rest, and is not trained on.
    """

    def __init__(
        self, schema: Schema, values: Array, timeline: Timeline | None, target: Target, fills: bool
    ) -> None:
        places = {n: j for j, (n, kind) in enumerate(schema.kinds.items()) if kind == "numeric"}
        self.stand_ins: dict[int, list[int]] = {}
        """For a predictor, those that fill its gaps, in the order that they are tried."""
        self._pasts: list[list[int]] = []
        for chain in timeline.chains if timeline else ():
            own = [places[name] for name in chain if name in places]
            is_target = bool(timeline and chain[0] in timeline.past)
            latest = [*[target.values] * is_target, *values[:, own[:2]].T]
            if len(latest) < 2 or not _is_persistent(latest[0], latest[1], target.row_weights):
                continue
            if fills:
                self.stand_ins |= {j: [*own[:k][::-1], *own[k + 1 :]] for k, j in enumerate(own)}
            if is_target:
                self._pasts.append(own)
        is_lacking = self._lack_a_past(values)
        is_cut = timeline and is_lacking.any() and _can_spare(is_lacking, timeline.series)
        self.trained: Any = ~is_lacking if is_cut else slice(None)
        """The training rows that a model is fitted to."""

    def __call__(self, values: Array) -> Array:
        if not self.stand_ins:
            return values
        # Filling the other lags of such a row would set them at odds with the target's.
        filled, has_past = values.copy(), ~self._lack_a_past(values)
        for column, others in self.stand_ins.items():
            if len(gaps := np.flatnonzero(np.isnan(values[:, column]) & has_past)):
                filled[gaps, column] = first_known(*values[gaps][:, [column, *others]].T)
        return filled

    def _lack_a_past(self, values: Array) -> Array:
        blanks = (np.isnan(values[:, own]).all(axis=1) for own in self._pasts)
        return np.any([np.zeros(len(values), bool), *blanks], axis=0)


def _can_spare(is_lacking: Array, series: Array) -> bool:
    is_later = pd.Series(~is_lacking).groupby(series).cummax().to_numpy()
    is_enough = np.sum(~is_lacking) >= max(FEWEST_ROWS, FEWEST_SHARE * len(series))
    return bool(is_enough and is_lacking[is_later].mean() < RECURRING)


def _is_persistent(later: Array, earlier: Array, weights: Array) -> bool:
    known = ~np.isnan(later + earlier) & (weights > 0)
    if known.sum() < FEWEST_ROWS or not (np.ptp(later[known]) and np.ptp(earlier[known])):
        return False
    moments = np.cov(later[known], earlier[known], aweights=weights[known], ddof=0)
    return bool(moments[0, 1] > PERSISTENT * np.sqrt(moments[0, 0] * moments[1, 1]))
