"""The splits of one comparison."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream

SplitName = tuple[Any, ...]
"""("resample", index), ("subsample", index, rows), ("merged", *indices), ("holdout",), ("all",)."""

MOST_SUBSAMPLE_TEST_ROWS = 5000


def kfold_description(folds: int, repeats: int) -> str:
    return f"{folds}-fold cross-validation" + f" repeated {repeats} times" * (repeats > 1)


@dataclass(frozen=True)
class Split:
    train: Array
    test: Array


@dataclass(frozen=True)
class Resampling:
    splits: list[Split]
    """In the order that the race takes them."""
    repeat_ends: list[int]
    numbers: Array
    """Each split's number in outputs: its place in time, for rolling origin."""
    development: Array
    """The rows that tuning and selection may use."""
    holdout: Array | None
    clusters: Array
    """Per row, equal codes for rows that are not independent. Empty for rolling origin."""
    scheme: str
    """"k-fold", "given", "rolling", or "free" for a user's splits that are no k-fold."""
    description: str

    @property
    def is_rolling(self) -> bool:
        return self.scheme == "rolling"

    @property
    def is_free(self) -> bool:
        """Its one repeat may assess a row several times or never, so its splits do not merge."""
        return self.scheme == "free"

    @property
    def assesses_single_rows(self) -> bool:
        """As leave-one-out does."""
        return all(len(split.test) == 1 for split in self.splits)

    @property
    def repeats(self) -> list[range]:
        return [range(start, stop) for start, stop in pairwise([0, *self.repeat_ends])]

    @property
    def one_pass(self) -> int:
        """The resamples that assess every row: a repeat of k-fold, or all windows in time."""
        return len(self.splits) if self.is_rolling else self.repeat_ends[0]

    @property
    def training_rows(self) -> tuple[int, int]:
        """The smallest training set of the first repeat, and the largest of any."""
        sizes = [len(split.train) for split in self.splits]
        return min(sizes[: self.repeat_ends[0]]), max(sizes)

    def split(self, name: SplitName) -> Split:
        match name:
            case ("resample", index):
                return self.splits[index]
            case ("subsample", index, size):
                whole, stream = self.splits[index], random_stream(*name)
                return Split(
                    np.sort(stream.permutation(whole.train)[:size]),
                    np.sort(stream.permutation(whole.test)[:MOST_SUBSAMPLE_TEST_ROWS]),
                )
            case ("merged", *indices):
                test = np.unique(np.concatenate([self.splits[index].test for index in indices]))
                earliest = self.splits[min(indices, key=self.numbers.__getitem__)]
                return Split(np.setdiff1d(earliest.train, test, assume_unique=True), test)
            case ("holdout",) if self.holdout is not None:
                return Split(self.development, self.holdout)
        return Split(self.development, self.development[:0])

    def blocks(self, count: int) -> list[list[int]]:
        """The first repeat's folds, or all windows in time order, in up to `count` runs."""
        if self.is_free:
            return [[index] for index in range(len(self.splits))][-count:]
        indices = np.argsort(self.numbers) if self.is_rolling else np.arange(self.repeat_ends[0])
        return [block.tolist() for block in np.array_split(indices, min(count, len(indices)))]

    def block_numbers(self, blocks: list[list[int]], n_rows: int) -> Array:
        """For each assessed row, its block; the last one, where windows overlap."""
        numbers = np.zeros(n_rows, dtype=np.int64)
        for number, block in enumerate(blocks):
            numbers[self.split(("merged", *block)).test] = number
        return numbers

    def cut(self, n_resamples: int) -> "Resampling":
        """The plan of a run that ended early, after whole repeats."""
        if n_resamples == len(self.splits):
            return self
        return replace(
            self,
            splits=self.splits[:n_resamples],
            repeat_ends=[end for end in self.repeat_ends if end <= n_resamples],
            numbers=self.numbers[:n_resamples],
            description=f"{self.description}, ended after {n_resamples} resamples",
        )

    def settled(self, n_resamples: int) -> "Resampling":
        """The plan of a run that needed no more repeats of k-fold."""
        if n_resamples == len(self.splits):
            return self
        plan = self.cut(n_resamples)
        return replace(plan, description=kfold_description(plan.one_pass, len(plan.repeats)))

    def tested_rows(self, n_resamples: int) -> Array:
        """The assessment rows of the first resamples, end to end, as predictions are stored."""
        return np.concatenate([split.test for split in self.splits[:n_resamples]])

    def called(self, predictions: Array, cut_offs: Array) -> Array:
        """1 where a prediction reaches its resample's cut-off, and otherwise 0."""
        sizes = [len(split.test) for split in self.splits[: len(cut_offs)]]
        return 1.0 * (predictions >= np.repeat(cut_offs, sizes)[:, None])

    def bounds(self) -> Array:
        """Where each resample starts and stops in `tested_rows`."""
        return np.cumsum([0, *(len(split.test) for split in self.splits)])
