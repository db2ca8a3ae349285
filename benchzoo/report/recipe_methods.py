"""What the methods say of `--recipes`."""

from collections.abc import Sequence

from benchzoo.preprocess.steps.variant import STEPS
from benchzoo.record import UNLIKELY, Record


def sentences(records: Sequence[Record]) -> list[str]:
    variants = [model for record in records for model in record.models if model.recipe]
    if not (scored := {m.recipe: m for m in variants if len(m.scores)}):
        return []
    described, remarks = [], []
    for recipe, model in scored.items():
        steps = [None if model.recipe_definition else STEPS[name] for name in recipe.split("+")]
        labels = ", then ".join(step.label for step in steps if step) or "a transformer of our own"
        described.append(f"{recipe}, with {labels}")
        remarks += [step.remark for step in steps if step]
    found = [
        "Models were also tried after preprocessing recipes, each learned from training rows only "
        f"and left out where it could not change a model: {'; '.join(described)}.",
        *dict.fromkeys(remarks),
    ]
    if any(model.is_briefly_tuned for model in variants):
        further = ", and went beyond the first repeat only as its best variant and ahead of it"
        is_repeated = any(len(record.plan.repeats) > 1 for record in records)
        found.append(
            f"A variant started from its plain model’s chosen settings{further * is_repeated}."
        )
    if any(model.reason == UNLIKELY for model in variants):
        found.append("Slow models were tried with a recipe only where that was likeliest to lead.")
    return found
