"""Recursive elimination of variables, within one training set (Guyon et al. 2002)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.fitting.fit import Fit, Training
from benchzoo.fitting.fitter import Fitter
from benchzoo.fitting.jobs import Job
from benchzoo.fitting.lines import linear_form
from benchzoo.preprocess.preparation import associations, moments
from benchzoo.resampling.bootstrap import drawn_rows

ROWS, MOST_PROBED = 300, 100


@dataclass(frozen=True)
class VariableElimination(Job):
    """At each size: fit, predict the assessment rows, and keep what that fit relies on most."""

    sizes: tuple[int, ...]
    """The largest, which is all variables, first."""
    owners: Array
    """For each predictor, the variable that it comes and goes with; −1 if it always stays."""

    fits_per_split = 100

    def run(self, fitter: Fitter) -> dict[str, Any]:
        problem, workflow, (name,) = fitter.problem, fitter.workflows[self.model], self.splits
        split, names = problem.plan.split(name), list(problem.schema.kinds)
        target = problem.task.target.take(split.train)
        seed = fitter.seed(self.model, self.params, name)
        order, predictions = np.arange(self.sizes[0]), []
        for size in self.sizes:
            columns = np.flatnonzero(np.isin(self.owners, [-1, *order[:size]]))
            kinds = {names[j]: problem.schema.kinds[names[j]] for j in columns}
            rows = problem.rows.with_columns(columns)
            schema = replace(problem.schema, kinds=kinds)
            training = workflow.prepare(schema, fitter.outcome, rows.take(split.train), target)
            fit = workflow.fit(training, self.params, self.values[0], seed)
            if len(split.test):
                predictions.append(fit.predict(rows.take(split.test)))
            if size > self.sizes[-1]:
                if workflow.variant:  # Its training rows may be made up, or its columns mixed.
                    fit = fit.by_variable(len(columns))
                    X = fit.recipe(rows.take(split.train))
                    training = replace(training, recipe=fit.recipe, X=X, target=target)
                owners = self.owners[columns][training.recipe.variables]
                reliance, strength = _reliance(fit, training, owners, order[:size], seed)
                order[:size] = order[:size][np.lexsort([-strength, -reliance])]
        return {"order": order, "predictions": np.array(predictions)}


def _reliance(fit: Fit, training: Training, owners: Array, variables: Array, seed: int) -> Array:
    """For each variable: how far predictions move with it, and its association with the target.

    The moves are between two permutations, and ignore the outcomes. A rise in the training rows'
    loss would credit whatever the model has memorised. `owners` is over the prepared columns.
    """
    found, X = np.zeros((2, max(variables.max(), owners.max(initial=0)) + 2)), training.X
    if not len(owners):
        return found[:, variables]
    target = training.target
    numbers, proxy = training.recipe.as_numbers(X), training.outcome.proxy(target)
    np.maximum.at(found[1], owners, np.nan_to_num(associations(numbers, proxy, target.weights)))
    stream = random_stream(seed, "reliance")
    own, *donors = (X[drawn_rows(target, ROWS, stream)] for _ in range(3))
    linear = linear_form(fit, own)
    probed = variables[np.argsort(-found[1, variables], kind="stable")]
    for variable in np.intersect1d(probed if linear else probed[:MOST_PROBED], owners):
        is_own = owners == variable
        if linear:
            found[0, variable] = np.sum(
                moments(X[:, is_own] @ linear.slopes[is_own], target.weights)[1] ** 2
            )
        else:
            both = fit.predict_prepared(np.vstack([np.where(is_own, d, own) for d in donors]))
            found[0, variable] = np.mean((both[:ROWS] - both[ROWS:]) ** 2)
    return found[:, variables]
