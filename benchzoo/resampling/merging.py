"""One plan for the rows of several units, in which each unit keeps its own splits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.resampling.plan import Resampling, Split


@dataclass(frozen=True)
class Merged:
    plan: Resampling
    starts: Array
    """Each unit's first row, and then the number of all rows."""
    places: list[Array]
    """For each unit, the merged split that assesses each split of its one pass."""

    def resampled(self, unit: int) -> Array:
        """Where the unit's own `tested_rows` of one pass stand among the merged plan's."""
        bounds, splits = self.plan.bounds(), self.plan.splits
        found = [bounds[i] + self._among(splits[i].test, unit) for i in self.places[unit]]
        return np.concatenate(found)

    def held_out(self, unit: int) -> Array:
        """Where the unit's holdout stands in the merged one."""
        assert self.plan.holdout is not None
        return self._among(self.plan.holdout, unit)

    def _among(self, rows: Array, unit: int) -> Array:
        return np.flatnonzero((rows >= self.starts[unit]) & (rows < self.starts[unit + 1]))


def merged(plans: Sequence[Resampling], sizes: Sequence[int]) -> Merged:
    """Of units whose rows stand end to end: one repeat of k-fold, or all windows in time.

    The unit with the most splits sets their number and order, and another's are spread over them.
    Where a unit is not assessed, it lends the training rows of its split before.
    """
    starts, longest = np.cumsum([0, *sizes]), max(plans, key=lambda plan: plan.one_pass)
    count, places = longest.one_pass, []
    numbers = longest.numbers[:count].argsort().argsort()
    trains: list[list[Array]] = [[] for _ in range(count)]
    tests: list[list[Array]] = [[] for _ in range(count)]
    for plan, start in zip(plans, starts, strict=False):
        in_order = plan.numbers[: plan.one_pass].argsort()
        slots = np.arange(1, plan.one_pass + 1) * count // plan.one_pass - 1
        latest = np.maximum(np.searchsorted(slots, np.arange(count), "right") - 1, 0)
        for slot, index in enumerate(in_order[latest]):
            trains[slot].append(start + plan.splits[index].train)
        for slot, index in zip(slots.tolist(), in_order, strict=True):
            tests[slot].append(start + plan.splits[index].test)
        places.append(numbers.argsort()[slots[in_order.argsort()]])
    pairs = list(zip(starts, plans, strict=False))
    held = [start + plan.holdout for start, plan in pairs if plan.holdout is not None]
    plan = Resampling(
        [Split(np.concatenate(trains[slot]), np.concatenate(tests[slot])) for slot in numbers],
        [end for end in longest.repeat_ends if end <= count],
        numbers,
        np.concatenate([start + plan.development for start, plan in pairs]),
        np.concatenate(held) if held else None,
        np.concatenate([start + plan.clusters for start, plan in pairs]),
        "rolling" if longest.is_rolling else "given",
        "the units' own splits, merged",
    )
    return Merged(plan, starts, places)
