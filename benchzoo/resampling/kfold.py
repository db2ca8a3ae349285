"""Repeated, stratified, grouped k-fold, and folds that the user gives."""

from dataclasses import replace

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.resampling.plan import Resampling, Split, kfold_description
from benchzoo.settings import Settings
from benchzoo.task.task import Task

ROWS_WORTH_REPEATING = 15_000
ROWS_FOR_FIVE_FOLDS = 50_000


def unsplit_plan(task: Task, settings: Settings) -> Resampling:
    """With its holdout, and no splits yet."""
    clusters = np.arange(len(task.target)) if task.groups is None else task.groups
    is_held = task.is_test
    if settings.holdout:
        shares = np.array([1 - settings.holdout, settings.holdout])
        stream = random_stream(settings.seed, "holdout")
        is_held = deal(task.outcome.strata(task.target, 10), clusters, shares, stream) == 1
        if is_held.sum() < 2 or np.sum(~is_held) < 6:
            raise InputError(
                f"too few rows: --holdout {settings.holdout:g} holds out {is_held.sum()} of "
                f"{len(is_held)}, and at least 2 must be held out and 6 left"
            )
    rows, holdout = np.flatnonzero(~is_held), np.flatnonzero(is_held) if is_held.any() else None
    return Resampling([], [], rows[:0], rows, holdout, clusters, "", "")


def kfold_plan(task: Task, settings: Settings, given: Array | None) -> Resampling:
    """`given` holds fold numbers: a row per row of the data table, a column per repeat."""
    plan = unsplit_plan(task, settings)
    rows, clusters = plan.development, plan.clusters
    if given is None:
        folds, description = _random_folds(task, rows, clusters[rows], settings)
    else:
        folds = _given_folds(given[task.rows[rows]], clusters[rows], settings)
        description = f"the given folds, in {counted(folds.shape[1], 'repeat')}"
    repeats = [
        [Split(rows[column != fold], rows[column == fold]) for fold in np.unique(column)]
        for column in folds.T
    ]
    splits = [split for repeat in repeats for split in repeat]
    return replace(
        plan,
        splits=splits,
        repeat_ends=np.cumsum([len(repeat) for repeat in repeats]).tolist(),
        numbers=np.arange(len(splits)),
        scheme="k-fold" if given is None else "given",
        description=description,
    )


def _random_folds(task: Task, rows: Array, groups: Array, settings: Settings) -> tuple[Array, str]:
    n_groups = len(np.unique(groups))
    usual = min(settings.effort.folds, 5 if len(rows) >= ROWS_FOR_FIVE_FOLDS else 10)
    k = settings.folds or min(usual, n_groups, len(rows) // 2)
    if n_groups < max(k, 2):
        what = "groups" if n_groups < len(rows) else "rows"
        raise InputError(f"too few {what}: {n_groups} cannot fill {max(k, 2)} folds")
    worthwhile = int(np.clip(ROWS_WORTH_REPEATING // len(rows), 1, settings.effort.repeats))
    repeats = settings.repeats or worthwhile
    if n_groups == k:
        repeats = 1  # Every repeat would be the same.
    strata = task.outcome.strata(task.target.take(rows), k)
    columns = [
        deal(strata, groups, np.full(k, 1 / k), random_stream(settings.seed, "folds", repeat))
        for repeat in range(repeats)
    ]
    return np.column_stack(columns), kfold_description(k, repeats)


def _given_folds(folds: Array, groups: Array, settings: Settings) -> Array:
    if (settings.repeats or 0) > folds.shape[1]:
        raise InputError(f"--repeats {settings.repeats}: the folds file has only {folds.shape[1]}")
    folds = folds[:, : settings.repeats]
    for repeat, column in enumerate(folds.T, 1):
        if np.isnan(column).any() or len(np.unique(column)) < 2:
            problem = "has gaps" if np.isnan(column).any() else "holds only one fold"
            raise InputError(f"column {repeat} of the folds file {problem}")
        if settings.group and np.unique([groups, column], axis=1).shape[1] > len(np.unique(groups)):
            raise InputError(f"column {repeat} of the folds file splits a group of --group")
    return folds


def deal(strata: Array, groups: Array, shares: Array, stream: np.random.Generator) -> Array:
    """Each row's part. Whole groups go, large ones first, where their strata are most lacking."""
    groups = np.unique(groups, return_inverse=True)[1]
    make_up = np.zeros((groups.max() + 1, strata.max() + 1), dtype=np.float32)
    np.add.at(make_up, (groups, strata), 1)
    sizes = make_up.sum(axis=1)
    order = np.argsort(-sizes * stream.uniform(0.6, 1, len(sizes)))
    loads, totals = np.zeros((len(shares), make_up.shape[1])), stream.random(len(shares)) / 2
    parts = np.empty(len(sizes), dtype=np.int64)
    for group in order:
        # Ties between parts go to the smaller one, so that no part stays empty.
        crowding = ((loads + make_up[group] / 2) @ make_up[group] + 1e-6 * totals) / shares
        parts[group] = part = crowding.argmin()
        loads[part] += make_up[group]
        totals[part] += sizes[group]
    return parts[groups]
