"""What a step of `--recipes` is: it learns from a table of training rows, and gives another."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.io.schema import Schema
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.preprocess.recipes import Rows
from benchzoo_models import Model, Shape
from benchzoo_models.model import Params

MIXED = -1
"""The owner of a variable that was made from several."""
QUANTILE = "target_quantile"
"""Of a candidate: the quantile to predict, where the metric favours one over the mean."""


class Restore:
    """Turns a model's predictions into those of the target as it was."""

    limits: tuple[float, float] | None = None

    def __call__(self, predictions: Array) -> Array:
        raise NotImplementedError


class TargetScale:
    """What the steps did to the target, which predictions must undo. This one did nothing."""

    def take(self, rows: Any) -> "TargetScale":
        """For a model that is fitted to these of the training rows."""
        return self

    def restorer(
        self, outcome: Outcome, params: Params, predict_held: Callable[[Array], Array]
    ) -> Restore | None:
        """`predict_held` fits without a mask of training rows, and predicts those along a path."""
        return None


@dataclass(frozen=True)
class Learned:
    """Training rows as the steps so far have left them, and what new rows must go through."""

    schema: Schema
    outcome: Outcome
    rows: Rows
    target: Target
    seed: int
    past: tuple[str, ...]
    """See `Timeline.past`. They keep the target's units, as models predict changes from them."""
    owners: Array
    """For each variable, the index of the user's own that it stands for."""
    changes: tuple[Callable[[Rows], Array], ...] = ()
    terms: dict[str, str] = field(default_factory=dict)
    """What a variable that was added tells of its owner."""
    dropped: tuple[str, ...] = ()
    idle: tuple[str, ...] = ()
    """The steps that found nothing to do."""
    shares_scale: bool = False
    """Whether the sizes of its variables are to stay in proportion."""
    target_scale: TargetScale = field(default_factory=TargetScale)

    @classmethod
    def of(
        cls, schema: Schema, outcome: Outcome, rows: Rows, target: Target, seed: int
    ) -> "Learned":
        past = rows.timeline.past if rows.timeline else ()
        return cls(schema, outcome, rows, target, seed, past, np.arange(len(schema.kinds)))

    def where(self, *kinds: str) -> Array:
        """A mask of the variables of those kinds, free text aside."""
        own = self.schema.kinds.items()
        return np.array([kind in kinds and name not in self.schema.texts for name, kind in own])

    @property
    def is_past(self) -> Array:
        return np.array([name in self.past for name in self.schema.kinds])

    def sample(self, most: int) -> Array:
        """Rows enough to learn from, where all would take long."""
        if (count := len(self.target)) <= most:
            return np.arange(count)
        return np.sort(random_stream(self.seed, "step").choice(count, most, replace=False))

    def changed(
        self, change: Callable[[Rows], Array], values: Array | None = None, **others: Any
    ) -> "Learned":
        """`values` are those of the training rows, if they are known already."""
        rows = replace(self.rows, values=change(self.rows) if values is None else values)
        return replace(self, rows=rows, changes=(*self.changes, change), **others)


def in_small_blocks() -> AbstractContextManager[None]:
    """scikit-learn would take distances a gigabyte at a time, in every worker."""
    from sklearn import config_context

    return config_context(working_memory=32)


def distinct(values: Array) -> Array:
    """How many different known values each column has."""
    ordered = np.sort(values, axis=0)
    return (ordered[1:] > ordered[:-1]).sum(axis=0) + ~np.isnan(ordered[0])


class Step:
    name: str
    label: str
    """Completes "a model with"."""
    remark: ClassVar[str] = ""
    """A sentence for the methods."""
    idle: ClassVar[str] = ""
    """Why it may find nothing to do."""
    keeps_terms: ClassVar[bool] = False
    """Whether a linear model's coefficients are still per unit of the user's variables."""
    fits: ClassVar[float] = 1
    """What a fit costs with it, in fits without it."""
    reads_text = False
    definition: Any = None
    """What it is made of beyond benchzoo's own code, which stored results depend on."""

    def obstacle(self, outcome: Outcome, least: float, shape: Shape) -> str | None:
        """Why it does not suit a table, whose smallest target is `least`."""
        return None

    def needless_for(self, model: Model) -> str | None:
        """Why it cannot change that model."""
        return None

    def settings(self, constant: Params) -> Params:
        """What its variants' candidates carry, given the baseline's best setting for the metric."""
        return {}

    def learn(self, table: Learned) -> Learned:
        """The same object, if there is nothing to do."""
        raise NotImplementedError
