"""What the contest leaves in a Record: an entry for each model, and notes on what is missing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from benchzoo.common.notes import Note
from benchzoo.common.text import counted, listed
from benchzoo.fitting.workflow import NO_WEIGHTS
from benchzoo.record import ModelRecord, Tried
from benchzoo.tuning.contest import Contest


def model_record(entry: ModelRecord, contest: Contest, depth: int, cause: str) -> ModelRecord:
    """`entry` with its results on the first `depth` resamples. `cause` is why a run ended early."""
    if (race := contest.races.get(entry.name)) is None:
        return entry
    if race.failure:
        return replace(entry, status=race.failure.status, reason=race.failure.reason)
    if not (own_depth := min(depth, race.depth)):
        return replace(entry, reason=f"{cause} before it finished a repeat")
    (candidate, value), reason = race.chosen(own_depth), ""
    if own_depth < depth:
        why = contest.outdone.get(entry.name, "it was too far behind to be retained,")
        why = cause if entry.name in contest.active else why
        reason = f"{why} after {counted(own_depth, 'resample')}"
    elif failed := [c.failure.reason for c in race.candidates if c.failure]:
        reason = f"{counted(len(failed), 'other candidate')} failed: {failed[0]}"
    tried = []
    for each in race.candidates:
        scores = np.where(np.isinf(scores := each.scores(depth)), np.nan, scores)
        failure = each.failure.reason if each.failure else ""
        tried.append(Tried(each.params, each.values, scores, failure, each.is_from_portfolio))
    return replace(
        entry,
        status="complete" if own_depth == depth else "stopped",
        reason=reason,
        params=candidate.params,
        path_parameter=race.model.path.parameter if race.model.path else None,
        path_value=candidate.values[value],
        scores=race.scores(own_depth),
        predictions=candidate.predictions(np.array([value]), own_depth)[0],
        fit_seconds=float(np.median(candidate.seconds)),
        tuning_seconds=race.charges.seconds,
        tried=tried,
        is_briefly_tuned=race.elimination.is_brief,
    )


def remarks(models: list[ModelRecord], contest: Contest, depth: int, cause: str) -> list[Note]:
    notes, problem, races = [], contest.problem, contest.races
    if undefined := int(np.sum(~problem.defined[:depth])):
        message = (
            f"The {problem.metric.label} is undefined on {undefined} of {depth} resamples, whose "
            "outcomes do not vary; it is missing there for every model."
        )
        notes.append(Note("undefined_metric", problem.task.outcome.name, message))
    if all(model.is_baseline or not len(model.scores) for model in models):
        notes.append(Note("no_model", None, "No model but the baselines finished."))
    notes += failure_notes(models) + _platt_notes(models, contest)
    if unweighted := [model.name for model in models if model.reason == NO_WEIGHTS]:
        message = f"As they cannot take case weights, these were skipped: {listed(unweighted, 12)}."
        notes.append(Note("no_weights", None, message))
    if left_out := contest.screening.left_out:
        message = (
            f"The table is large, so {counted(len(left_out), 'slow model')} that did not lead on "
            f"subsamples of it went no further: {listed(left_out, 6)}. The best and the retained "
            "are those among the rest."
        )
        notes.append(Note("screened", None, message))
    if narrowed := [model for model in models if model.best_columns and len(model.scores)]:
        counts = " or ".join(f"{n:,}" for n in sorted({m.best_columns or 0 for m in narrowed}))
        message = (
            f"The table is wide, so {counted(len(narrowed), 'slow model')} saw only the {counts} "
            "columns most associated with the target in each training set. A model that you "
            "name in --models sees them all."
        )
        notes.append(Note("best_columns", None, message))
    if not contest.is_finished:
        message = f"{cause.capitalize()} after {depth} of {len(problem.plan.splits)} resamples."
        if unfinished := [n for n, race in races.items() if not race.failure and not race.depth]:
            message += f" Left out: {listed(unfinished)}."
        if untuned := [n for n in contest.active if races[n].depth and not races[n].is_tuned]:
            message += f" Not fully tuned: {listed(sorted(untuned))}."
        notes.append(Note("budget" if "budget" in cause else "interrupted", None, message))
    return notes


def _platt_notes(models: list[ModelRecord], contest: Contest) -> list[Note]:
    """Of the user's classifiers whose labels need not be those of their own `predict`."""
    task, names = contest.problem.task.outcome.task, []
    for own in models:
        is_users = len(own.scores) and not (own.is_built_in or own.is_baseline)
        if is_users and contest.races[own.name].model.is_platt_scaled(task, own.params):
            names.append(own.plain_name)
    message = (
        f"Platt scaling gave probabilities to {listed([*dict.fromkeys(names)])}. Rows were classed "
        "by those and not by the classifier’s predict, which largely undoes any class_weight, so "
        "scores such as accuracy and recall can differ from scikit-learn’s. To score its own "
        "labels, wrap it in benchzoo_models.estimators.labels.OwnLabels."
    )
    code = "labels_replaced" if contest.problem.metric.uses_cut_off else "platt_scaled"
    return [Note(code, None, message)] * bool(names)


def failure_notes(models: Iterable[ModelRecord]) -> list[Note]:
    """If most of the models that were tried failed, but not all: that has a note of its own."""
    tried = [model for model in models if not model.is_baseline and model.status != "skipped"]
    failed = [model for model in tried if model.status in ("failed", "timeout")]
    if not len(tried) / 2 < len(failed) < len(tried):
        return []
    ((reason, _),) = Counter(model.reason for model in failed).most_common(1)
    example = next(model.name for model in failed if model.reason == reason)
    message = (
        f"{len(failed)} of {len(tried)} models failed, so the best is only the best of the rest. "
        f"For example, {example}: {reason.rstrip('.')}."
    )
    return [Note("most_failed", None, message)]
