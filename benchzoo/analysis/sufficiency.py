"""Whether the development rows suffice for their predictors, and whether these part the classes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.metrics.calibration import glm_fit
from benchzoo.preprocess.encoders import Dummies
from benchzoo.preprocess.preparation import Preparation
from benchzoo.preprocess.recipes import Rows
from benchzoo.record import Record

MOST_WORK = 2e8
"""Rows × parameters² × classes, up to which separation is sought in all variables together."""
MOST_SEARCHED = 500


@dataclass(frozen=True)
class Sufficiency:
    rows: int
    events: int | None
    """The events or, with classes, the rows of the rarest one."""
    parameters: int
    """Those of a linear model of all predictors, without its intercept."""
    minimum: int
    r2: float
    """What that minimum rests on. With classes it is Nagelkerke's."""
    separating: list[str]
    """Variables that by themselves rule a class in or out in some rows."""
    is_separated: bool
    """Whether the variables do so alone or together."""

    @property
    def facts(self) -> dict[str, float]:
        """By their names in performance.csv."""
        facts: dict[str, float] = {"parameters": self.parameters, "minimum_n": self.minimum}
        ratio = (
            {} if self.events is None else {"events_per_parameter": self.events / self.parameters}
        )
        return facts | ratio


def sufficiency(record: Record, scores: Mapping[str, float]) -> Sufficiency:
    """`scores` are the chosen model's, if they can be trusted."""
    task, development = record.task, _one_for_each_outcome(record)
    schema, target = task.schema, task.target.take(development)
    rows = Rows(schema.matrix(task.features)[development])
    preparation = Preparation("scaled", schema, task.outcome, rows, target)
    # A variable's dummies add up to 1, unless it has two levels and so only one dummy.
    widths = np.bincount(preparation.variables, minlength=len(schema.kinds))
    encoders = preparation.encoders.items()
    redundant = sum(sum(e.is_dummy) > 1 and widths[index] > 1 for index, e in encoders)
    parameters, contrasts = max(1, int(widths.sum() - redundant)), task.outcome.contrasts(target)
    alone, together = [], False
    if contrasts and len(schema.kinds) <= MOST_SEARCHED:
        X, names = preparation(rows), list(schema.kinds)
        for index in np.flatnonzero(widths).tolist():
            own, has_levels = X[:, preparation.variables == index], preparation.encoders.get(index)
            find = _has_pure_level if isinstance(has_levels, Dummies) else _has_no_overlap
            alone += [names[index]] * any(find(own, contrast) for contrast in contrasts)
        if not alone and X.size * X.shape[1] * len(contrasts) <= MOST_WORK:
            together = any(_diverges(X, contrast) for contrast in contrasts)
    return Sufficiency(
        len(development),
        task.outcome.rarest(target),
        parameters,
        *task.outcome.minimum_rows(target, parameters, scores),
        alone,
        bool(alone) or together,
    )


def _one_for_each_outcome(record: Record) -> Array:
    """Of the development rows. With a horizon, many share an outcome."""
    rows, timeline = record.plan.development, record.task.timeline
    if timeline is None or timeline.steps is None:
        return rows
    outcomes = np.c_[timeline.series[rows], timeline.label_times[rows]]
    return rows[np.unique(outcomes, axis=0, return_index=True)[1]]


def _has_pure_level(dummies: Array, is_class: Array) -> bool:
    members = np.column_stack([dummies > 0, (dummies <= 0).all(axis=1)])
    sizes, inside = members.sum(axis=0), members[is_class].sum(axis=0)
    return bool(np.any((sizes > 0) & ((inside == 0) | (inside == sizes))))


def _has_no_overlap(columns: Array, is_class: Array) -> bool:
    inside, outside = columns[is_class], columns[~is_class]
    is_above, is_below = inside.min(0) >= outside.max(0), inside.max(0) <= outside.min(0)
    return bool(np.any(is_above | is_below))


def _diverges(X: Array, is_class: Array) -> bool:
    vectors, sizes, _ = np.linalg.svd(np.column_stack([np.ones(len(X)), X]), full_matrices=False)
    design = vectors[:, sizes > 1e-8 * sizes[0]]
    return bool(np.abs(design @ glm_fit(design, 1.0 * is_class, np.ones(len(X)))[1]).max() > 0.1)
