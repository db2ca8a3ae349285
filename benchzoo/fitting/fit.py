"""What a workflow is fitted to, and what it gives."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.fitting.anchors import PARAMETER, Anchor, anchor_for
from benchzoo.outcomes.links import Link
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target, exposed
from benchzoo.preprocess.recipes import Recipe, Rows, Unchanged
from benchzoo.preprocess.steps.step import Restore, TargetScale
from benchzoo_models.model import Params


@dataclass(frozen=True)
class Training:
    """Training rows after their recipe. Every workflow with that recipe can fit to them."""

    outcome: Outcome
    recipe: Any
    X: Array
    target: Target
    names: list[str]
    """Of the predictors."""
    past: tuple[str, ...]
    """See `Timeline.past`."""
    target_scale: TargetScale = field(default_factory=TargetScale)

    def anchor(self, params: Params, y: Array) -> Anchor:
        return anchor_for(params.get(PARAMETER), self.names, self.past, self.recipe, self.X, y)


@dataclass(frozen=True)
class Fit:
    outcome: Outcome
    recipe: Recipe
    estimator: Any
    """None where there was nothing to fit."""
    present: Any
    anchor: Anchor = field(default_factory=Anchor)
    restore: Restore | None = None
    """Undoes what a step did to the target."""

    def predict(self, rows: Rows) -> Array:
        """Rows × outputs."""
        return exposed(self.predict_prepared(self.recipe(rows)), rows.exposure)

    @property
    def links(self) -> list[Link]:
        """Within the estimator's `limits_`, if it has any."""
        links, limits = self.outcome.links(self.present), getattr(self.estimator, "limits_", None)
        limits = self.restore.limits if self.restore else limits
        return links if limits is None else [link.held(*limits) for link in links]

    def predict_prepared(self, X: Array) -> Array:
        """For one unit of exposure."""
        if self.estimator is None:
            return np.tile(self.outcome.certain(self.present), (len(X), 1))  # type: ignore[arg-type]
        answer = self.anchor.restored(X, self.outcome.ask(self.estimator, self.inputs(X)))
        found = self.outcome.from_estimator(answer, (len(X),), self.present)
        return self.restore(found) if self.restore else found

    def inputs(self, X: Array) -> Any:
        """What the estimator is given for prepared rows."""
        return self.recipe.handed(self.anchor.inputs(X))

    def by_variable(self, count: int) -> "Fit":
        """One whose prepared columns each belong to one of the `count` variables, for probes."""
        if not self.recipe.is_mixed:
            return self
        return _Unmixed(self.outcome, Unchanged(count), self, self.present)


class _Unmixed(Fit):
    """Its estimator is a whole Fit, recipe and all."""

    def predict_prepared(self, X: Array) -> Array:
        return self.estimator.predict(Rows(X))
