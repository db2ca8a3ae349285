"""How two sets of rows differ: those that a model was developed on, and those that test it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchzoo.common.hashing import random_stream
from benchzoo.io.schema import Schema
from benchzoo.io.table import kind_of
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.task.task import Task

SIDES = "development", "new"
COLUMNS = ["variable", "level"]
COLUMNS += [f"{side}{part}" for side in SIDES for part in ("", "_sd", "_missing")]
MOST_LEVELS, MOST_MEMBERS, MOST_COLUMNS = 12, 2500, 200


def with_target(features: pd.DataFrame, outcome: Outcome, target: Target) -> pd.DataFrame:
    """The target first. Where it is a predictor too, that column is its earlier value."""
    observed = pd.Series(outcome.described(target.values), features.index)
    name = outcome.name + " (predicted)" * (outcome.name in features)
    beside = {outcome.companions[role]: 1.0 * own for role, own in outcome.beside(target).items()}
    beside.pop(outcome.weights, None)  # The rows are described as they are, without weights.
    if "event" in outcome.companions:
        beside[f"event ({outcome.positive})"] = beside.pop(outcome.companions["event"])
    return pd.concat(
        [observed.rename(name), pd.DataFrame(beside, features.index), features], axis=1
    )


def of_holdout(task: Task, development: np.ndarray, holdout: np.ndarray | None) -> pd.DataFrame:
    frame = with_target(task.plain_features, task.outcome, task.target)
    return populations(frame.iloc[development], frame.iloc[[] if holdout is None else holdout])


def populations(development: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A row for each number, with its mean and SD, and for each level, with its share.

    `difference` is the new rows' mean less the others', in pooled standard deviations.
    """
    sides = [development, new]
    numbers = development.select_dtypes(float).columns
    moments = [
        np.column_stack([own.mean(), own.std(), own.isna().mean()])
        for own in (side[numbers] for side in sides)
    ]
    by_name, rows = dict(zip(numbers, np.hstack(moments).tolist(), strict=True)), []
    for name in development:
        if name in by_name:
            rows.append((name, "", *by_name[name]))
        elif kind_of(development[name]) == "categorical":
            rows += _levels(name, [side[name] for side in sides])
    table = pd.DataFrame(rows, columns=COLUMNS)
    is_level = table["level"] != ""
    variances = sum(
        (table[side] * (1 - table[side])).where(is_level, table[f"{side}_sd"] ** 2)
        for side in SIDES
    )
    spread = np.sqrt(variances / 2).replace(0, np.nan)
    return table.assign(difference=(table["new"] - table["development"]) / spread)


def _levels(name: str, columns: list[pd.Series]) -> Iterator[tuple]:
    shares = pd.concat([own.value_counts(normalize=True) for own in columns], axis=1, keys=SIDES)
    shares = shares.fillna(0).loc[:, [bool(own.count()) for own in columns]].reindex(columns=SIDES)
    gaps = [own.isna().mean() for own in columns]
    for level in shares.max(axis=1).nlargest(MOST_LEVELS).index.sort_values():
        first, second = shares.loc[level]
        yield name, level, first, np.nan, gaps[0], second, np.nan, gaps[1]


def membership_auc(development: pd.DataFrame, new: pd.DataFrame, seed: int) -> float:
    """How well boosted trees tell the two apart in cross-validation (after Debray et al. 2015)."""
    from lightgbm import LGBMClassifier
    from sklearn.model_selection import StratifiedKFold, cross_val_score

    stream, names = (
        random_stream(seed, "membership"),
        list(development.select_dtypes(exclude="datetime")),
    )
    if min(len(development), len(new)) < 20 or not 0 < len(names) <= MOST_COLUMNS:
        return np.nan
    parts = [
        own[names].iloc[stream.permutation(len(own))[:MOST_MEMBERS]] for own in (development, new)
    ]
    both, is_new = pd.concat(parts), np.repeat([0, 1], [len(part) for part in parts])
    trees = LGBMClassifier(num_leaves=4, min_child_samples=10, n_jobs=1, verbose=-1)
    X = Schema.of(both).matrix(both)
    return float(cross_val_score(trees, X, is_new, cv=StratifiedKFold(5), scoring="roc_auc").mean())
