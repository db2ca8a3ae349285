"""The splits of `cv=`: a scikit-learn splitter, or a list of training and assessment rows."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.resampling.kfold import unsplit_plan
from benchzoo.resampling.plan import Resampling, Split
from benchzoo.settings import Settings
from benchzoo.task.task import Task


def given_plan(task: Task, settings: Settings, n_rows: int, groups: pd.Series | None) -> Resampling:
    """`n_rows` are those of the whole table, and `groups` the task's values of --group."""
    from sklearn.model_selection import PredefinedSplit, check_cv

    plan, cv = unsplit_plan(task, settings), settings.cv
    rows = plan.development
    if isinstance(cv, PredefinedSplit | list):
        pairs = cv if isinstance(cv, list) else cv.split()
        splits = [_among(task, rows, _positions(pair, n_rows)) for pair in pairs]
        splits, source = [split for split in splits if len(split.test)], "the given splits"
    else:
        y = task.outcome.decode(task.target.values[rows])
        cv = check_cv(deepcopy(cv), y, classifier=bool(task.outcome.classes))
        own = None if groups is None else _sortable(groups.iloc[rows])
        splits = _drawn(cv, task.features.iloc[rows], y, own, rows)
        source = f"the splits of {type(cv).__name__}"
    _check(splits, plan.clusters if settings.group else None)
    ends = _repeat_ends(splits, rows)
    if (settings.repeats or 0) > (count := len(ends) or 1):
        raise InputError(f"--repeats {settings.repeats}: cv has only {count}")
    scheme, ends = "given" if ends else "free", ends[: settings.repeats] or [len(splits)]
    return replace(
        plan,
        splits=splits[: ends[-1]],
        repeat_ends=ends,
        numbers=np.arange(ends[-1]),
        scheme=scheme,
        description=f"{source}, {counted(ends[-1], 'resample')}",
    )


def _sortable(groups: pd.Series) -> Array:
    """A splitter's folds follow the groups' order, in which 10 comes after 2."""
    numbers = pd.to_numeric(groups, errors="coerce")
    are_numbers = numbers.nunique() == groups.nunique() and numbers.count() == groups.count()
    return pd.factorize(numbers if are_numbers else groups, sort=True, use_na_sentinel=False)[0]


def _drawn(cv: Any, X: pd.DataFrame, y: Array, groups: Array | None, rows: Array) -> list[Split]:
    try:
        pairs = list(cv.split(X, y, groups))
    except Exception as error:
        hint = "; name their column with --group" * ("groups" in str(error) and groups is None)
        cause = str(error).rstrip(".")
        raise InputError(f"cv: {type(cv).__name__} cannot split the rows: {cause}{hint}") from error
    places = (_positions(pair, len(rows)) for pair in pairs)
    return [Split(rows[own.train], np.sort(rows[own.test])) for own in places]


def _positions(pair: Any, n_rows: int) -> Split:
    try:
        train, test = (np.arange(n_rows)[np.asarray(part) if len(part) else []] for part in pair)
        if train.ndim == test.ndim == 1:
            return Split(train, test)
    except (TypeError, ValueError, IndexError):
        pass
    raise InputError(f"cv: each split is a pair of lists of row positions from 0 to {n_rows - 1}")


def _among(task: Task, rows: Array, split: Split) -> Split:
    """From the table's positions to the task's. Rows that it dropped or holds out are left out.

    Training rows keep their order, on which a random model's fit depends.
    """
    known = pd.Index(task.rows[rows])
    train, test = (known.get_indexer(part) for part in (split.train, split.test))
    return Split(rows[train[train >= 0]], np.sort(rows[test[test >= 0]]))


def _check(splits: list[Split], groups: Array | None) -> None:
    if len(splits) < 2:
        raise InputError(
            f"cv gives {counted(len(splits), 'split')}, and models are compared on 2 or more; "
            "for a single one, use --holdout or --test"
        )
    for number, split in enumerate(splits):
        if len(split.train) < 2 or not len(split.test):
            raise InputError(f"cv: split {number} needs 2 rows to train on and 1 to assess")
        if np.isin(split.test, split.train).any():
            raise InputError(f"cv: split {number} assesses rows that it trains on")
        if groups is not None and np.isin(groups[split.test], groups[split.train]).any():
            raise InputError(
                f"cv: split {number} parts a group of --group; use a splitter such as GroupKFold"
            )


def _repeat_ends(splits: list[Split], rows: Array) -> list[int]:
    """Empty unless they are repeats of k-fold: each row assessed once, by a fit to all others."""
    ends: list[int] = []
    assessed: list[Array] = []
    for number, split in enumerate(splits, 1):
        if not np.array_equal(np.sort(np.r_[split.train, split.test]), rows):
            return []
        assessed.append(split.test)
        if sum(map(len, assessed)) >= len(rows):
            if not np.array_equal(np.sort(np.concatenate(assessed)), rows):
                return []
            ends, assessed = [*ends, number], []
    return [] if assessed else ends
