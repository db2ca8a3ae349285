"""The honest estimate, refined by a nested choice where that is worth its fits."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from benchzoo.analysis.estimate import Estimator, leading_rivals
from benchzoo.analysis.wild import tame
from benchzoo.common.arrays import Array
from benchzoo.execution.flow import Together
from benchzoo.record import Record
from benchzoo.run.stages.nested import NestedChoice
from benchzoo.run.stages.stage import Additions, Raced

MEMBERS, MEMBER_RIVALS = 5, 8
"""How many of the ensemble's heaviest members, and of each one's candidates, set its optimism."""


def estimate(record: Record, raced: Raced, deadline: float) -> Additions:
    if not record.settings.estimate:
        return {}
    metric, best = raced.context.problem.metric, record.model(raced.retained[0])

    def rivals_among(names: Iterable[str], most: int = 400) -> Array:
        races = (raced.contest.races[name] for name in names)
        found = (c.predictions for race in races for c in race.out_of_fold(record.plan.one_pass))
        return leading_rivals(record, metric, best, found, most)

    rivals = rivals_among(model.name for model in record.contestants)
    estimator = Estimator(replace(record, rivals=rivals), metric, best)
    found = estimator.estimate()
    if estimator.needs_nested_choice:
        contenders = raced.contest.contenders()
        others = [m for m in record.scored if m.name in contenders and m is not best]
        choice = NestedChoice(record, raced, [best, *tame(record, metric, others)])
        (optimism,) = yield Together([choice.optimism()], (time.monotonic() + deadline) / 2)
        found = estimator.estimate(optimism)
    additions: dict[str, Any] = {"estimate": found, "rivals": rivals}
    # An ensemble without a holdout score has none to set beside the best model's.
    mix = record.ensemble
    if mix and len(mix.params) > 1 and (found.method != "holdout" or mix.holdout is not None):
        own = {name: rivals_among([name], MEMBER_RIVALS) for name in [*mix.params][:MEMBERS]}
        additions["ensemble_estimate"] = estimator.of_ensemble(found, own)
    return additions
