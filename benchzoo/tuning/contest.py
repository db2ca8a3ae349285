"""All models' races, compared with each other at the end of each repeat."""

import math
import time
from collections.abc import Callable, Iterable

import numpy as np

from benchzoo.analysis import retention
from benchzoo.common.arrays import Array
from benchzoo.common.presets import CONTENDERS, EVERY_MODEL, LEADERS
from benchzoo.execution.flow import Flow, Together
from benchzoo.fitting.problem import Problem
from benchzoo.settings import Settings
from benchzoo.tuning.race import Race
from benchzoo.tuning.screening import Screening, error_size
from benchzoo.tuning.settling import is_settled, may_settle
from benchzoo.tuning.siblings import outdone

TUNED_FIRST = 4


class Contest:
    def __init__(
        self,
        races: dict[str, Race],
        problem: Problem,
        settings: Settings,
        latecomers: Callable[["Contest"], Flow[None]] | None = None,
    ) -> None:
        """`latecomers` may `enter` more races, after these have been tuned on a repeat."""
        self._latecomers = latecomers
        self.outdone: dict[str, str] = {}
        """Why variants were stopped, where being far behind the best was not the cause."""
        self.races, self.problem, self.plan = races, problem, problem.plan
        self.preset, self.retain = settings.effort, settings.retain
        self.may_settle = may_settle(self.plan, settings)
        self.active = set(races)
        """The models that are still in contention."""
        self.depth = self.plan.repeat_ends[0]
        """The resamples that every active model has finished, once the first repeat is over."""
        self.is_finished = False
        self._scores: dict[str, tuple[tuple[int, int, int], Array]] = {}
        self.screening = Screening([race for race in races.values() if race.subsamples], problem)

    def run(self, deadline: float) -> Flow[None]:
        if math.isfinite(deadline):
            yield from self._promising_first(deadline)
        yield Together([self._race()], deadline)

    def _race(self) -> Flow[None]:
        first, is_screened = self.plan.repeat_ends[0], bool(self.screening.races)
        if is_screened:
            yield from self._screen()
        yield self._run(self.races.values(), EVERY_MODEL, first)
        yield from self._tune(not is_screened)
        if self._latecomers:
            yield from self._latecomers(self)
            yield from self._tune(not is_screened)
        for end in self.plan.repeat_ends:
            self.active = self.contenders()
            yield self._run(self._named(self.active), CONTENDERS, end)
            self.depth = end
            if self.may_settle and end < len(self.plan.splits) and self._is_settled():
                break
        # A stopped model comes back if the finished leader leaves it a chance after all.
        while behind := self._behind():
            self.active.update(race.name for race in behind)
            yield self._run(behind, CONTENDERS, self.depth)
        self.is_finished = True

    def _tune(self, with_leaders: bool) -> Flow[None]:
        first = self.plan.repeat_ends[0]
        yield self._run(self._named(self.contenders()), CONTENDERS, first)
        if with_leaders:
            found = self.contenders()
            means = {name: mean for name, mean in self._means().items() if name in found}
            yield self._run(self._leaders(means), LEADERS, first)

    def enter(self, races: list[Race]) -> Flow[None]:
        """Take more races through the first repeat."""
        self.races.update({race.name: race for race in races})
        self.active.update(race.name for race in races)
        # Recipe by recipe, or one's folds would push another's out of the workers' memory.
        variants = [race for race in self.races.values() if race.steps]
        _prioritise(sorted(variants, key=lambda race: (race.steps, -race.cost)))
        yield self._run(races, EVERY_MODEL, self.plan.repeat_ends[0])

    def _screen(self) -> Flow[None]:
        """Tuning goes by the subsamples too, so that no default meets the whole table in vain."""
        screening = self.screening
        yield from screening.run()
        if screening.losses:
            hopeful = {name for name, behind in screening.prospects().items() if behind <= 0}
            leaders = self._leaders({name: screening.losses[name] for name in sorted(hopeful)})
            waves = {r: LEADERS if r in leaders else CONTENDERS for r in self._named(hopeful)}
            yield Together([race.explore(wave) for race, wave in waves.items()])

    def _named(self, names: set[str]) -> list[Race]:
        return [race for name, race in self.races.items() if name in names]

    def _means(self, most: int | None = None) -> dict[str, float]:
        loss = self.problem.metric.loss
        return {name: float(np.nanmean(loss(s))) for name, s in self.scores(most).items()}

    def _leaders(self, losses: dict[str, float]) -> list[Race]:
        """The best few of those that have anything to tune."""
        races = [self.races[name] for name in sorted(losses, key=losses.__getitem__)]
        return [race for race in races if race.search.most > race.search.firsts][
            : self.preset.leaders
        ]

    def _is_settled(self) -> bool:
        scores = {name: s for name, s in self.scores().items() if len(s) == self.depth}
        return is_settled(scores, self.retain, self.problem.metric, self.plan.cut(self.depth))

    def _behind(self) -> list[Race]:
        races = [r for r in self._named(self.active | self.contenders()) if not r.failure]
        return [race for race in races if race.depth < self.depth or not race.is_tuned]

    def _run(
        self, races: Iterable[Race], wave: int | None, end: int, deadline: float = math.inf
    ) -> Together:
        def tune(race: Race) -> Flow[None]:
            yield from race.explore(wave)
            yield from race.advance(end)

        return Together([tune(race) for race in races], deadline)

    def scores(self, most: int | None = None) -> dict[str, Array]:
        """Of each model's chosen candidate, on its whole repeats."""
        found = {}
        for name, race in self.races.items():
            if depth := min(race.depth, most or race.depth):
                state = depth, race.rows_fitted, sum(bool(c.failure) for c in race.candidates)
                if self._scores.get(name, (None,))[0] != state:
                    self._scores[name] = state, race.scores(depth)
                found[name] = self._scores[name][1]
        return found

    def contenders(self) -> set[str]:
        scores = self.scores()
        if self.preset.is_level or not self.preset.stops_early or not scores:
            return set(self.races)
        size = error_size(self._means(), self.problem.metric)
        headroom = {name: self.races[name].headroom(size) for name in scores}
        found = retention.contenders(scores, self.retain, self.problem.metric, self.plan, headroom)
        stopped = outdone(self.races.values(), scores, self.problem.metric)
        self.outdone = {name: why for name, why in stopped.items() if name in found}
        found -= stopped.keys()
        baselines = {name for name, race in self.races.items() if race.model.family == "baseline"}
        if real := {name: values for name, values in scores.items() if name not in baselines}:
            found.add(retention.leader(real, self.problem.metric))
        return found | baselines

    def _promising_first(self, deadline: float) -> Flow[None]:
        """Under a budget: take the likely winners through a repeat, and tune them, first.

        A stage that runs out of its share is cut off. Nothing is lost, as later stages resume it.
        """
        start, first = time.monotonic(), self.plan.repeat_ends[0]

        def at(share: float) -> float:
            return start + share * (deadline - start)

        races = sorted(self.races.values(), key=lambda r: (not r.model.promising, r.cost))
        baselines = [race for race in races if race.model.family == "baseline"]
        models = [race for race in races if race.model.family != "baseline"]
        likely = [race for race in models if race.model.promising] or models
        _prioritise(baselines + models)
        yield self._run(baselines + likely[:1], None, first, deadline)
        yield Together([race.start() for race in likely], at(0.3))
        _prioritise(baselines + (models := self._by_promise(models)))
        likely = [race for race in models if race in likely]
        yield self._run(likely[:TUNED_FIRST], None, first, at(0.6))
        soon = min(at(0.6), time.monotonic() + at(0.15) - start)
        yield Together([race.start() for race in models], soon)
        _prioritise(baselines + (models := self._by_promise(models)))
        yield self._run(models[: 2 * TUNED_FIRST], None, first, at(0.65))
        _prioritise(baselines + (models := self._by_promise(models)))
        yield self._run(models[:TUNED_FIRST], LEADERS, first, at(0.9))
        _prioritise(baselines + self._by_promise(models))

    def _by_promise(self, races: list[Race]) -> list[Race]:
        """By the loss over a whole repeat where there is one, else by the first fit's."""
        means = self._means(self.depth)
        shifts = [means[r.name] - r.first_loss for r in races if r.name in means]
        shift = np.median([s for s in shifts if np.isfinite(s)] or [0])
        losses = {race: means.get(race.name, race.first_loss + shift) for race in races}
        return sorted(races, key=lambda race: np.nan_to_num(losses[race], nan=np.inf))


def _prioritise(races: list[Race]) -> None:
    for rank, race in enumerate(races):
        race.priority = rank
