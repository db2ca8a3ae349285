"""Refit the best model with an undeclared subject's rows kept together, or in time order."""

from dataclasses import replace

import numpy as np

from benchzoo.analysis.estimate import bootstrap, estimate_of, left_out_draws
from benchzoo.analysis.out_of_fold import OutOfFold
from benchzoo.analysis.uncertainty import Draws
from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.errors import InputError
from benchzoo.execution.context import Context, pack
from benchzoo.execution.flow import Flow, Together, Work
from benchzoo.fitting.baselines import baselines_for
from benchzoo.fitting.jobs import Done, Trial
from benchzoo.fitting.problem import Problem
from benchzoo.fitting.workflow import Workflow
from benchzoo.record import Estimate, ModelRecord, Record, Stricter
from benchzoo.resampling.kfold import kfold_plan
from benchzoo.resampling.plan import Resampling
from benchzoo.resampling.rolling import rolling_plan
from benchzoo.run.stages.stage import Additions, Raced
from benchzoo.settings import Settings
from benchzoo.task.copies import joined
from benchzoo.task.history import History
from benchzoo.task.structure import Suspect
from benchzoo.task.task import Task
from benchzoo.task.timeline import Timeline

CLEARLY_WORSE = 0.1
"""The least rise in the error, as a share of it, that belongs in the headline."""


def stricter(record: Record, raced: Raced, deadline: float) -> Additions:
    best, suspects = raced.retained[0], raced.context.problem.suspects
    if record.model(best).is_baseline or not suspects:
        return {}
    flows = [_refitted(record, record.model(best), suspect, raced.context) for suspect in suspects]
    found = [each for each in (yield Together(flows, deadline)) if each]
    worse = [stricter for stricter, is_worse in found if is_worse]
    notes = [_note(stricter, best, is_worse) for stricter, is_worse in found]
    return {"stricter": worse, "notes": notes}


def _note(stricter: Stricter, best: str, is_worse: bool) -> Note:
    name = repr(stricter.column)
    design = {
        "group": f"Rows with the same {name} are alike. With them kept in one fold",
        "time": f"Rows that are close in {name} are alike. Trained on earlier rows only",
    }[stricter.design]
    if not is_worse:
        message = f"{design}, {best} is not clearly worse."
        return Note("stricter_design_held", stricter.column, message)
    aim = f"a new {name}" if stricter.design == "group" else "later rows"
    message = (
        f"{design}, {best} does clearly worse. If the aim is to predict {aim}, "
        f"compare again with --{stricter.design}."
    )
    return Note("stricter_design", stricter.column, message)


def _design(record: Record, suspect: Suspect) -> tuple[Task, Resampling, Array]:
    """The development rows under that design, and their positions in the record's task."""
    task, rows = record.task, record.plan.development
    settings = Settings(preset="quick", seed=record.settings.seed)
    order = np.argsort(suspect.values, kind="stable")
    values, rows = suspect.values[order], rows[order]
    task = replace(task.take(rows), groups=None)
    if suspect.design == "group":
        task = replace(
            task, groups=joined(values, record.plan.clusters[rows]), group=suspect.column
        )
        return task, kfold_plan(task, settings, None), rows
    one_series, unknown = np.zeros(len(rows), np.int64), np.full(len(rows), np.nan)
    timeline = Timeline(values, values, one_series, unknown, is_date=False)
    history = History(suspect.column, None, 0, [], [], task.features[:0], [])
    task = replace(task, timeline=timeline, history=history)
    return task, rolling_plan(task, settings), rows


def _refitted(
    record: Record, best: ModelRecord, suspect: Suspect, original: Context
) -> Flow[tuple[Stricter, bool] | None]:
    """Its result there, and whether that is clearly worse. None if the design cannot be run."""
    try:
        task, plan, positions = _design(record, suspect)
    except InputError:
        return None
    baselines = [m for m in baselines_for(plan.is_rolling, False) if m.does(task.outcome.task)]
    packed = {model.name: pack(Workflow(model)) for model in baselines} | original.models
    metric, seed = original.problem.metric, original.problem.seed
    context = Context(Problem(task, plan, metric, seed), packed, original.fit_timeout)
    entries: dict[str, tuple[dict, object]] = {model.name: ({}, None) for model in baselines}
    entries |= {m.name: (m.params, m.path_value) for m in (record.model("baseline"), best)}
    raw = {}
    for name, (params, value) in entries.items():
        jobs = [Trial(name, params, [value], (("resample", i),)) for i in range(len(plan.splits))]
        results = yield Work(context, jobs)
        if not all(isinstance(result, Done) for result in results):
            return None
        raw[name] = np.concatenate([result.value["predictions"][0] for result in results])
    folds = OutOfFold(task, plan, {name: own for name, own in raw.items() if name != best.name})
    predictions = {name: folds.as_pooled(own, metric, name) for name, own in raw.items()}
    first_repeat = record.plan.tested_rows(record.plan.repeat_ends[0])
    place = np.empty(len(record.task.target), np.int64)
    place[first_repeat] = np.arange(len(first_repeat))
    places = place[positions[plan.tested_rows(len(plan.splits))]]
    plain, strict = OutOfFold.of(record).of_model(best, metric)[places], predictions.pop(best.name)
    estimate, is_worse = _compared(context.problem, strict, plain, predictions)
    return Stricter(suspect.column, suspect.design, estimate), is_worse


def _compared(
    problem: Problem, strict: Array, plain: Array, baselines: dict[str, Array]
) -> tuple[Estimate, bool]:
    """From predictions of the same rows under the stricter design and under plain folds."""
    task, plan, metric = problem.task, problem.plan, problem.metric
    rows = plan.tested_rows(len(plan.splits))
    counts, sample = bootstrap(task, plan, metric, rows, strict, problem.seed)
    y, outside = task.target.take(rows), 1.0 * (counts == 0)

    def draws(others: dict[str, Array]) -> tuple[Draws, dict[str, float]]:
        losses = {name: metric.sign * metric.score(y, p, outside) for name, p in others.items()}
        chosen = metric.sign * metric.score(y, strict, outside)
        scores = {name: float(metric.score(y, p)) for name, p in others.items()}
        return left_out_draws(task, metric, sample, chosen, losses), scores

    value = float(metric.score(y, strict))
    against_baselines, scores = draws(baselines)
    against_plain, score = draws({"plain": plain})
    change = against_plain.gain(value, score)
    perfect = metric.bounds[metric.greater_is_better]
    size = abs(score["plain"] - (perfect if np.isfinite(perfect) else scores["baseline"]))
    # With too few groups for an interval, the size of the change alone must do.
    is_worse = -change.value > CLEARLY_WORSE * size and not change.high >= 0
    return estimate_of(against_baselines, value, "refit", value, scores), is_worse
