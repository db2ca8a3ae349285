"""One workflow's race. It goes through fixed rounds, and the Contest sets it against others."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from benchzoo.analysis.cut_offs import CutOffs
from benchzoo.common.arrays import Array
from benchzoo.common.hashing import derive_seed
from benchzoo.common.presets import CONTENDERS, EVERY_MODEL
from benchzoo.execution.context import Context
from benchzoo.execution.flow import Flow, Work
from benchzoo.fitting.jobs import Done, Failure, JobResult, Trial
from benchzoo.fitting.workflow import Workflow
from benchzoo.resampling.plan import SplitName
from benchzoo.settings import Settings
from benchzoo.tuning.candidate import Candidate, OutOfFold
from benchzoo.tuning.charges import Charges
from benchzoo.tuning.elimination import Elimination, Entry
from benchzoo.tuning.failures import Failures
from benchzoo.tuning.futility import next_round
from benchzoo.tuning.search import Search
from benchzoo.tuning.variants import variants_of
from benchzoo_models import Shape

OVERHEAD_MS = 2
SMALLEST_SUBSAMPLE = 800
ROWS_TO_SCORE = 1500
"""A subsample is drawn from up to three folds, until this many rows have scored it."""


class Race:
    def __init__(
        self,
        workflow: Workflow,
        shape: Shape,
        context: Context,
        settings: Settings,
        wanted: bool,
        after: "Race | None" = None,
    ) -> None:
        """`wanted` says that the user named the model or wrote it.

        A variant may start from the settings that won the race `after`, that of its plain model.
        """
        self.after, self.variant, self.steps = after, workflow.variant, workflow.steps
        self.name, self.model, self.context = workflow.name, workflow.model, context
        self.plan, self.failures, self.shape = context.problem.plan, Failures(), shape
        self.preset, self.is_wanted = (preset := settings.effort), wanted or preset.is_level
        self.tuning = preset.thorough if self.is_wanted or settings.candidates else preset.brief
        most = self.tuning.candidates[-1]
        most = min(most, self.model.candidates or most) if preset.stops_early else most
        seed = derive_seed(settings.seed, workflow.plain_name)
        variants = variants_of(self.model, context.problem)[
            : 1 if settings.candidates == 1 else None
        ]
        if workflow.variant:
            own = workflow.variant.settings(context.problem.best_constant)
            variants = [variant | own for variant in variants]
        self.search = Search(self.model, shape, settings.candidates or most, seed, variants)
        if after:
            self.search.start_from(after.search, after.chosen(after.depth)[0].params)
        self._fits = workflow.variant.fits if workflow.variant else 1
        self.candidates, self.cost = self.search.candidates, self._fits * self.model.cost_for(shape)
        self.elimination = Elimination(self.model, shape, context.problem, settings, self.tuning)
        self.priority = -self.cost  # The costly first, so that no worker is left with a long tail.
        self.rows_fitted, self.seconds = 0, 0.0
        self.charges = Charges()
        self._has_started, self.first_loss = False, math.inf
        self.subsamples: list[int] = []
        while preset.stops_early and self.model.family != "baseline":
            if (size := (self.subsamples or [shape.rows])[0] // 3) < SMALLEST_SUBSAMPLE:
                break
            self.subsamples.insert(0, size)

    @property
    def failure(self) -> Failure | None:
        return self.failures.fatal

    @property
    def fit_ms(self) -> float:
        """What one trial is counted as, so that no clock decides a result."""
        return self.cost + self._fits * OVERHEAD_MS

    @property
    def work(self) -> float:
        """Likewise, of all its trials so far."""
        return self.fit_ms * self.rows_fitted / self.plan.training_rows[0]

    @property
    def racing(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.is_racing]

    @property
    def depth(self) -> int:
        """Resamples, in whole repeats, that some sound candidate has finished."""
        done = max((c.done for c in self.candidates if not c.failure), default=0)
        return 0 if self.failure else max(end for end in (0, *self.plan.repeat_ends) if end <= done)

    @property
    def is_tuned(self) -> bool:
        """Whether it has tried all the candidates that a contender gets."""
        return self.search.has_tried(self.candidates_after(CONTENDERS))

    def candidates_after(self, wave: int | None) -> int:
        """None stands for the default alone."""
        counts = self.tuning.candidates
        if wave is None or (counts[wave] < counts[-1] or wave == EVERY_MODEL):
            return min(
                (1 if wave is None else counts[wave]) + self.search.firsts - 1, self.search.most
            )
        return self.search.most

    def headroom(self, error_size: float) -> float:
        """What a contender's candidates might take off its loss."""
        if self.is_tuned:
            return 0.0
        learned = self.model.headroom_for(self.shape)
        if len(self.candidates) == self.search.firsts:
            return learned * error_size if math.isfinite(learned) else math.inf
        return self.search.headroom()

    def cost_at(self, rows: int) -> float:
        return self.model.cost_for(replace(self.shape, rows=rows))

    def samples(self, size: int) -> list[SplitName]:
        enough = math.ceil(ROWS_TO_SCORE / len(self.plan.splits[0].test))
        return [("subsample", i, size) for i in range(min(enough, 3, self.plan.repeat_ends[0]))]

    def default_loss(self, size: int) -> Flow[float]:
        """On a subsample, of its first candidate that works; infinite if none does."""
        yield from self.start()
        sound = (
            []
            if self.failure
            else [c for c in self.candidates if not c.failure][: self.search.firsts]
        )
        found = yield from self._on_subsample(sound, size)
        return min(found.values(), default=math.inf)

    def chosen(self, n: int) -> Entry:
        return self.elimination.chosen(self.candidates, n)

    def scores(self, n: int) -> Array:
        """Of the chosen candidate on the first n resamples, at its own cut-offs if it tunes any."""
        (candidate, value), problem = self.chosen(n), self.context.problem
        is_tuned = problem.task.outcome.aim and problem.metric.uses_cut_off
        if not is_tuned or self.model.family == "baseline":
            return candidate.scores(n)[:, value]
        predictions = candidate.predictions(np.array([value]), n)[0]
        return CutOffs(problem.task, self.plan).scores(predictions, problem.metric)

    def out_of_fold(self, n: int) -> list[OutOfFold]:
        """Of the candidates that finished the first n resamples."""
        return [c.out_of_fold(n) for c in self.candidates if c.done >= n and not c.failure]

    def start(self) -> Flow[None]:
        """Fit one candidate once, so that a broken model is given up at little cost."""
        first = ("subsample", 0, self.subsamples[0]) if self.subsamples else ("resample", 0)
        while not self._has_started and not self.failure:
            candidate = self.candidates[-1]
            found = yield from self._run([candidate], [first])
            self._has_started = not candidate.failure
            if found:
                self.first_loss = _least_mean(self._losses(found[candidate]))
            if candidate.failure:
                self.failures.add(candidate.failure)
                if len(self.candidates) == self.search.most or not self.search.propose(1):
                    self.failures.fatal = self.failure or self.candidates[0].failure

    def explore(self, wave: int | None) -> Flow[None]:
        """Try the candidates of a wave, and enter the promising ones in the race."""
        yield from self.start()
        total = self.candidates_after(wave)
        while not self.failure:
            if (room := total - len(self.candidates)) > 0 and self.search.can_look_ahead:
                self.search.propose(room)
            if fresh := [c for c in self.candidates if c.trial_loss is None]:
                yield from self._try_out(fresh)
            elif room <= 0 or not self.search.propose(room):
                break
        if self.subsamples and not self.failure:
            yield from self._screen()
        elif not self.failure:
            self.elimination.apply(self.racing, self._first_round)

    def advance(self, target: int) -> Flow[None]:
        """Race on until the survivors have `target` resamples."""
        while not self.failure:
            if not self.racing:
                self.failures.replace_survivors(self.candidates)
                continue
            behind = min(candidate.done for candidate in self.racing)
            if behind >= target:
                return
            goal = next(end for end in self.plan.repeat_ends if end > behind)
            if self.elimination.is_large and not behind:
                goal = 1
            elif len(self.racing) > 1 or self.elimination.may_shorten(self.racing[0]):
                goal = next_round(behind, self.elimination.burn_in, goal)
            yield from self._extend(self.racing, goal)
            self.elimination.apply(self.racing, goal)

    @property
    def _first_round(self) -> int:
        return 1 if self.elimination.is_large else self.elimination.burn_in

    def _try_out(self, fresh: list[Candidate]) -> Flow[None]:
        sound, n = [candidate for candidate in fresh if not candidate.failure], self._first_round
        if self.subsamples:
            means = yield from self._on_subsample(sound, self.subsamples[-2:][0])
        else:
            yield from self._extend(sound, n)
            means = {c: _least_mean(self.elimination.losses(c, n)) for c in sound if not c.failure}
        for candidate in fresh:
            candidate.trial_loss = means.get(candidate, math.inf)
            candidate.is_racing = not candidate.failure and not self.subsamples

    def _on_subsample(self, candidates: list[Candidate], size: int) -> Flow[dict[Candidate, float]]:
        found = yield from self._run(candidates, self.samples(size))
        for candidate, results in found.items():
            candidate.sampled = self._losses(results)
        return {candidate: _least_mean(candidate.sampled) for candidate in found}

    def _losses(self, results: list[Done]) -> Array:
        scores = np.array([result.value["scores"] for result in results])
        return self.elimination.as_losses(scores[~np.isnan(scores).any(axis=1)])

    def _screen(self) -> Flow[None]:
        """Keep the best few through the last subsample. Only they meet the whole table."""
        means = {c: c.trial_loss or 0.0 for c in self.candidates if not c.failure}
        few = self.elimination.is_large or len(means) <= 3
        finalists = 1 if few else min(2, self.tuning.most_alive[0])
        if len(self.subsamples) > 1:
            kept = sorted(means, key=means.__getitem__)[: max(finalists + 1, len(means) // 3)]
            means = yield from self._on_subsample(kept, self.subsamples[-1])
        for candidate in sorted(means, key=means.__getitem__)[:finalists]:
            if not candidate.done:
                candidate.is_racing, candidate.open = True, self.elimination.entering(candidate)

    def _extend(self, candidates: list[Candidate], n: int) -> Flow[None]:
        start = min((candidate.done for candidate in candidates), default=n)
        found = yield from self._run(candidates, [("resample", i) for i in range(start, n)])
        for candidate, results in found.items():
            candidate.add(results)

    def _run(
        self, candidates: list[Candidate], splits: list[SplitName]
    ) -> Flow[dict[Candidate, list[Done]]]:
        """Results of the candidates that did not fail."""
        # Split by split, so that neighbours in a batch share a prepared fold.
        pairs = [(c, s) for s in splits for c in candidates if s[0] != "resample" or s[1] >= c.done]
        jobs = [
            Trial(self.name, c.params, c.open_values, (s,))
            if s[0] == "resample"
            else Trial(self.name, c.params, c.values, (s,), keep_predictions=False)
            for c, s in pairs
        ]
        results: list[JobResult] = yield Work(self.context, jobs, self.priority)
        found: dict[Candidate, list[Any]] = {}
        for (candidate, split), job, result in zip(pairs, jobs, results, strict=True):
            if isinstance(result, Failure):
                candidate.fail(candidate.failure or result)
            else:
                found.setdefault(candidate, []).append(result)
                self.rows_fitted += self.context.training_rows(job)
                self.seconds += result.seconds
                self.charges.add(split, result)
        return {candidate: done for candidate, done in found.items() if not candidate.failure}


def _least_mean(losses: Array) -> float:
    return float(losses.mean(axis=0).min()) if len(losses) else 0.0
