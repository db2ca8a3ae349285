"""The CPU time that a model would take if it shared no prepared fold with another."""

from statistics import median_low

from benchzoo.fitting.jobs import Done
from benchzoo.resampling.plan import SplitName


class Charges:
    def __init__(self) -> None:
        self._fits = 0.0
        self._folds: dict[SplitName, dict[SplitName, float]] = {}
        """By the size of any subsample, and then by the split."""

    def add(self, split: SplitName, trial: Done) -> None:
        self._fits += trial.value["fit_seconds"]
        self._folds.setdefault(split[2:], {})[split] = trial.value["fold_seconds"]

    @property
    def seconds(self) -> float:
        """Each fold counts as the median one, since a worker's first also pays for imports."""
        return self._fits + sum(len(own) * median_low(own.values()) for own in self._folds.values())
