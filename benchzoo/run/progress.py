"""How far a run has got, and how long it will yet take."""

import math
import time
from dataclasses import dataclass

from benchzoo.common.presets import CONTENDERS, EVERY_MODEL
from benchzoo.run.run import Run
from benchzoo.tuning.race import Race
from benchzoo.tuning.settling import FEWEST_REPEATS

LIKELY_CONTENDERS = 0.4
"""The share of the fitting time that survives the first repeat, before that is known."""


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    noun: str
    seconds_left: float | None
    leaders: list[tuple[str, float]]
    metric: str


def progress_of(run: Run) -> Progress | None:
    if run.pooled_total:
        done, total, left = run.pooled_done, run.pooled_total, _capped(run, None)
        return Progress("all units together", done, total, "comparisons", left, [], "")
    if not run.current:
        return None
    if run.agenda.kind != "comparison":
        done, total = len(run.results), len(run.problems)
        left = (time.monotonic() - run.began) * (total - done) / done if done else None
        return Progress(run.agenda.kind, done, total, "comparisons", _capped(run, left), [], "")
    (procedure,) = run.current.values()
    contest, metric = procedure.contest, procedure.problem.metric
    races, ends = list(contest.races.values()), contest.plan.repeat_ends
    scores = contest.scores(contest.depth)
    means = {name: metric.mean(s) for name, s in scores.items() if len(s) == contest.depth}
    leaders = sorted(means.items(), key=lambda entry: metric.sign * entry[1])[:3]
    total = len(races)
    if procedure.stage != "race":
        return Progress(procedure.stage, total, total, "models", None, leaders, metric.label)
    active = [race for race in races if race.name in contest.active and not race.failure]
    unstarted = sum(not race.depth and not race.failure for race in races)
    stage, waiting = "first repeat", unstarted
    last = ends[:FEWEST_REPEATS][-1] if contest.may_settle else ends[-1]
    if not unstarted:
        number = min(len(ends), ends.index(contest.depth) + 2)
        stage = f"repeat {number} of {'at most ' * contest.may_settle}{len(ends)}"
        last = ends[max(number, min(len(ends), FEWEST_REPEATS)) - 1] if contest.may_settle else last
        waiting = sum(race.depth < last or not race.is_tuned for race in active)
    left = _cpu_seconds_left(active, bool(unstarted), last)
    left = _capped(run, left and left * _wall_per_cpu_second(run, races))
    return Progress(stage, total - waiting, total, "models", left, leaders, metric.label)


def _capped(run: Run, seconds: float | None) -> float | None:
    left = min(math.inf if seconds is None else seconds, run.deadline - time.monotonic())
    return max(0, left) if math.isfinite(left) else None


def _cpu_seconds_left(races: list[Race], is_first_pass: bool, last: int) -> float | None:
    """Fits to come, up to resample `last`, at each model's measured or else declared speed."""
    if not (timed := [race for race in races if race.rows_fitted]):
        return None
    plan, preset, seconds = races[0].plan, races[0].preset, 0.0
    rows, first = plan.training_rows[0], plan.repeat_ends[0]
    per_fit = {race: race.seconds / race.rows_fitted * rows for race in timed}
    per_cost = sum(per_fit.values()) / sum(race.cost + 1 for race in timed)
    later = LIKELY_CONTENDERS if is_first_pass and preset.stops_early else 1
    for race in races:
        size = race.subsamples[0] / rows / 2 if race.subsamples else 1
        tryout = race.elimination.burn_in * size
        tried = sum(candidate.trial_loss is not None for candidate in race.candidates)
        early = race.candidates_after(EVERY_MODEL)
        fits = 0.0 if race.depth else max(0, early - tried) * tryout + first
        fits += later * max(0, race.candidates_after(CONTENDERS) - max(early, tried)) * tryout
        fits += later * 1.2 * max(0, last - max(first, race.depth))
        seconds += fits * per_fit.get(race, per_cost * (race.cost + 1))
    return seconds


def _wall_per_cpu_second(run: Run, races: list[Race]) -> float:
    """As seen so far, once start-up no longer weighs: the cores may be shared with others."""
    ideal, elapsed = 1.15 / max(1, run.workers.count), time.monotonic() - run.began
    seen = elapsed / sum(race.seconds + 1e-9 for race in races)
    return min(max(ideal, seen), 4 * ideal) if elapsed > 30 else ideal
