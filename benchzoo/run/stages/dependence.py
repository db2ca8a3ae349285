"""Partial dependence of the leading models on the leading variables (Friedman 2001)."""

from typing import Any

import numpy as np
import pandas as pd

from benchzoo.analysis.diagnostics import commonest
from benchzoo.analysis.importance import DRAWN_VARIABLES
from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.fitting.jobs import Job
from benchzoo.fitting.probes import Dependence
from benchzoo.fitting.problem import Problem
from benchzoo.record import DEPENDENCE_COLUMNS, ModelRecord

MODELS, POINTS, ROWS = 4, 13, 60
MOST_VARIABLES = 30
"""The first model gets these, for their directions. The others get those that are drawn."""


def dependence_jobs(problem: Problem, models: list[ModelRecord], variables: list[str]) -> list[Job]:
    names, rows = list(problem.schema.kinds), problem.plan.development
    variables = [name for name in variables if name not in problem.schema.texts]
    grids = [
        (index, _grid(problem.rows.values[rows, index], names[index] in problem.schema.levels))
        for index in map(names.index, variables[:MOST_VARIABLES])
    ]
    sample = random_stream(problem.seed, "dependence").permutation(rows)[:ROWS]
    return [
        Dependence(model.name, model.params, [model.path_value], (("all",),), sample, own)
        for rank, model in enumerate(models[:MODELS])
        if (own := grids[:DRAWN_VARIABLES] if rank else grids)
    ]


def _grid(values: Array, is_categorical: bool) -> list[float]:
    """The commonest levels, or observed values at evenly spread quantiles."""
    values = values[~np.isnan(values)]
    if is_categorical or len(np.unique(values)) <= POINTS:
        return commonest(values, POINTS).tolist()
    quantiles = np.quantile(values, np.linspace(0.02, 0.98, POINTS), method="nearest")
    return np.unique(quantiles).tolist()


def dependence_table(problem: Problem, results: list[tuple[Any, dict[str, Any]]]) -> pd.DataFrame:
    """`level` spells out a category or a date; `value` is then its number."""
    schema, names, rows = problem.schema, list(problem.schema.kinds), []
    for job, found in results:
        for (index, grid), curve in zip(job.grids, found["curves"], strict=True):
            rows += [
                (job.model, names[index], value, schema.spelled(names[index], value), label, mean)
                for value, means in zip(grid, curve, strict=True)
                for label, mean in zip(problem.task.outcome.summary_labels, means, strict=True)
            ]
    return pd.DataFrame(rows, columns=DEPENDENCE_COLUMNS)
