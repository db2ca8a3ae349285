"""One entry of `--recipes`: steps in a row, which make a variant of every model."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.errors import InputError
from benchzoo.outcomes.outcome import Outcome
from benchzoo.preprocess.preparation import Preparation
from benchzoo.preprocess.recipes import Recipe, Rows
from benchzoo.preprocess.steps import filters, gaps, log_target, mixing, sampling, transforms
from benchzoo.preprocess.steps.step import MIXED, Learned, Step, in_small_blocks
from benchzoo_models import Model, Shape
from benchzoo_models.model import Params

STEPS = {
    step.name: step
    for step in (
        transforms.YeoJohnson(),
        transforms.Quantile(),
        mixing.PrincipalComponents(),
        mixing.SpatialSign(),
        filters.DropCorrelated(),
        filters.NearZeroVariance(),
        gaps.KnnImputation(),
        gaps.IterativeImputation(),
        gaps.MissingFlags(),
        mixing.Interactions(),
        log_target.LogTarget(),
        sampling.Upsample(),
        sampling.Downsample(),
        sampling.Smote(),
    )
}


@dataclass(frozen=True)
class Variant:
    steps: tuple[Step, ...]
    seed: int

    @classmethod
    def named(cls, name: str, transformers: Mapping[str, Any], seed: int) -> "Variant":
        """As in `yeo_johnson+pca`. A user's transformer may take a built-in step's name."""
        steps: list[Step] = []
        for part in (part.strip() for part in name.split("+")):
            known = {_plain(own): own for own in (*STEPS, *transformers)}
            if (found := known.get(_plain(part))) is None:
                near = get_close_matches(_plain(part), known, 1)
                hint = f"did you mean {known[near[0]]}?" if near else f"try {', '.join(STEPS)}"
                raise InputError(f"--recipes: no recipe {part!r}; {hint}")
            if any(step.name == found for step in steps):
                raise InputError(f"--recipes: {name!r} has {found} twice")
            is_own = found in transformers
            steps.append(_own_step(found, transformers[found]) if is_own else STEPS[found])
        return cls(tuple(steps), seed)

    @property
    def name(self) -> str:
        return "+".join(step.name for step in self.steps)

    @property
    def label(self) -> str:
        return ", then ".join(step.label for step in self.steps)

    @property
    def idle(self) -> str:
        return ", and ".join(dict.fromkeys(step.idle for step in self.steps))

    @property
    def reads_text(self) -> bool:
        return any(step.reads_text for step in self.steps)

    @property
    def keeps_terms(self) -> bool:
        return all(step.keeps_terms for step in self.steps)

    @property
    def fits(self) -> float:
        return max(step.fits for step in self.steps)

    @property
    def transformers(self) -> list[Any]:
        """The user's own."""
        return [s.definition for s in self.steps if isinstance(s, mixing.OwnTransformer)]

    def obstacle(self, outcome: Outcome, least: float, shape: Shape) -> str | None:
        return next(filter(None, (s.obstacle(outcome, least, shape) for s in self.steps)), None)

    def needless_for(self, model: Model, others: Collection[str]) -> str | None:
        """`others` are the run's recipes, of which one may be this without its last step."""
        if model.takes_frame:
            return "the model is given the table unchanged; put the step in its Pipeline"
        reasons = [step.needless_for(model) for step in self.steps]
        is_twin = self.name.rpartition("+")[0] in others
        return reasons[-1] if all(reasons) or is_twin else None

    def settings(self, constant: Params) -> Params:
        return {name: v for step in self.steps for name, v in step.settings(constant).items()}

    def learn(self, table: Learned) -> Learned:
        with in_small_blocks():
            for step in self.steps:
                found = step.learn(table)
                table = replace(table, idle=(*table.idle, step.name)) if found is table else found
        return table


def _own_step(name: str, transformer: Any) -> Step:
    try:
        return mixing.OwnTransformer(name, transformer)
    except ValueError as error:
        raise InputError(f"the recipe {name!r}: {error}") from error


def _plain(name: str) -> str:
    """caret's `YeoJohnson` and `knnImpute` are found too."""
    return "".join(filter(str.isalnum, name.casefold()))


def variants_named(
    names: Iterable[str], transformers: Mapping[str, Any], seed: int
) -> list[Variant]:
    found = (Variant.named(name, transformers, seed) for name in names)
    return list({variant.name: variant for variant in found}.values())


class Stepped(Recipe):
    """What the steps learned, and then the usual preparation of their output."""

    def __init__(self, learned: Learned, preparation: Preparation) -> None:
        self.changes, self.preparation = learned.changes, preparation
        self.names, own = list(learned.schema.kinds), preparation.variables
        self.variables = learned.owners[own]
        self.is_mixed = bool((learned.owners == MIXED).any())
        if learned.shares_scale and (is_made := self.variables == MIXED).any():
            preparation.scale[is_made] = np.sqrt(np.mean(preparation.scale[is_made] ** 2))
        added = (learned.terms.get(self.names[variable], "") for variable in own)
        self.terms = [a or term for a, term in zip(added, preparation.terms, strict=True)]
        self.categories, self.keeps_gaps = preparation.categories, preparation.keeps_gaps
        self.centre, self.scale = preparation.centre, preparation.scale

    def __call__(self, rows: Rows) -> Array:
        if not len(rows.values):  # scikit-learn refuses an empty table.
            return self.preparation(Rows(np.empty((0, len(self.names)))))
        with in_small_blocks():
            for change in self.changes:
                rows = replace(rows, values=change(rows))
        return self.preparation(rows)
