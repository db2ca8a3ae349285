"""Which models are tried with each of `--recipes`, once the plain ones have been tuned.

A model that was named is tried with all. The rest share an allowance, counted from declared
costs so that no clock decides a result. A variant's own scores never decide whether it finishes its
first repeat, so a recipe's gains there are not those of its luckiest variants.
"""

from collections.abc import Callable, Iterable

import numpy as np

from benchzoo.common.notes import Note
from benchzoo.execution.flow import Flow, Work
from benchzoo.fitting.jobs import Failure
from benchzoo.fitting.shapes import Shapes, Sizing, shapes
from benchzoo.fitting.workflow import Workflow
from benchzoo.preprocess.steps.step import Step
from benchzoo.record import UNLIKELY
from benchzoo.run.entries import Entries
from benchzoo.tuning.contest import Contest
from benchzoo.tuning.race import Race

SHARE = 0.15
"""For each recipe: of the work that the plain models' first repeat and tuning took."""
LEAST_MS = 1500
CHEAP_SHARE = 1 / 3
"""Of the allowance, for the cheapest variants. They and the best model's guide the rest."""
UNTRIED = "the run ended before its recipe was tried"


class Crossing:
    def __init__(self, entries: Entries, plain_shapes: Shapes) -> None:
        self._entries, self._problem = entries, entries.context.problem
        self._waiting: dict[str, list[Workflow]] = {}
        for workflow in entries.workflows.variants_of(self._problem):
            why = entries.workflows.needless(workflow, self._problem, plain_shapes[True])
            entries.without_race(workflow, Failure("skipped", why or UNTRIED))
            if not why:
                self._waiting.setdefault(workflow.steps, []).append(workflow)

    def __call__(self, contest: Contest) -> Flow[None]:
        sized = yield from self._sized()
        spent = sum(race.work for race in contest.races.values())
        allowance = len(sized) * (each := max(SHARE * spent, LEAST_MS))
        offered = {
            race: workflow
            for name, own in sized.items()
            for workflow in self._waiting[name]
            if (race := self._race(workflow, own, contest))
        }
        optional = sorted((race for race in offered if race.after), key=self._cost)
        best = min((race.after for race in optional), key=_loss, default=None)
        by_recipe = ([race for race in optional if race.steps == name] for name in sized)
        first = [race for own in by_recipe for race in self._affordable(own, CHEAP_SHARE * each)]
        first += [race for race in optional if race.after is best and race not in first]
        yield from contest.enter([*(race for race in offered if not race.after), *first])
        rest = sorted((race for race in optional if race not in first), key=_prospects(first))
        likely = self._affordable(rest, allowance - sum(map(self._cost, first)))
        for race in set(rest) - set(likely):
            self._entries.without_race(offered[race], Failure("skipped", UNLIKELY))
        yield from contest.enter(likely)

    def _sized(self) -> Flow[dict[str, Shapes]]:
        """The table's shapes after each recipe that changes its largest training set."""
        plan, found = self._problem.plan, {}
        largest = max(range(plan.repeat_ends[0]), key=lambda index: len(plan.splits[index].train))
        names = [self._entries.workflows.stand_in(name) for name in self._waiting]
        jobs = [Sizing(name, {}, [None], (("resample", largest),)) for name in names]
        results = yield Work(self._entries.context, jobs)
        for (name, workflows), result in zip(self._waiting.items(), results, strict=True):
            variant = workflows[0].variant
            assert variant
            if isinstance(result, Failure):
                failure = Failure(result.status, f"its recipe {result.reason}")
            elif len(idle := result.value["idle"]) == len(variant.steps):
                failure = Failure("skipped", variant.idle)
            else:
                found[name] = shapes(self._problem, result.value["columns"], result.value["growth"])
                self._entries.notes += [
                    _idle_note(name, s) for s in variant.steps if s.name in idle
                ]
                continue
            for workflow in workflows:
                self._entries.without_race(workflow, failure)
        return found

    def _race(self, workflow: Workflow, own: Shapes, contest: Contest) -> Race | None:
        preset, plain = contest.preset, contest.races.get(workflow.plain_name)
        is_wanted = self._entries.workflows.is_wanted(workflow.model)
        if is_wanted or preset.is_level or not preset.stops_early:
            return self._entries.race(workflow, own)
        if plain and plain.depth:
            return self._entries.race(workflow, own, plain)
        why = "the model has no result without the recipe; name it in --models"
        self._entries.without_race(workflow, Failure("skipped", why))
        return None

    def _cost(self, race: Race) -> float:
        return race.fit_ms * self._problem.plan.repeat_ends[0]

    def _affordable(self, races: Iterable[Race], allowance: float) -> list[Race]:
        found = []
        for race in races:
            if (cost := self._cost(race)) <= allowance:
                found.append(race)
                allowance -= cost
        return found


def _idle_note(recipe: str, step: Step) -> Note:
    message = f"In {recipe}, {step.name} does nothing: by the time of that step, {step.idle}."
    return Note("idle_step", None, message)


def _loss(race: Race | None) -> float:
    """Over the first repeat."""
    assert race
    metric = race.context.problem.metric
    return float(np.nanmean(metric.loss(race.scores(race.plan.repeat_ends[0]))))


def _prospects(tried: list[Race]) -> Callable[[Race], float]:
    """A variant's likely loss: its plain model's, less what the recipe gained in its family.

    Other families tell less, since a recipe mends what one kind of model lacks.
    """
    gains: dict[tuple[str, ...], list[float]] = {}
    for race in (race for race in tried if race.depth):
        for key in ((race.steps,), (race.steps, race.model.family)):
            gains.setdefault(key, []).append(_loss(race.after) - _loss(race))

    def loss(race: Race) -> float:
        overall = np.median(gains.get((race.steps,), 0)) / 2
        return _loss(race.after) - np.median(gains.get((race.steps, race.model.family), overall))

    return loss
