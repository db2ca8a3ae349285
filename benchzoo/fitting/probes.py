"""Jobs that look inside a fitted model: permutations, coefficients and partial dependence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.fitting.anchors import PARAMETER
from benchzoo.fitting.fit import Fit, Training
from benchzoo.fitting.fitter import Fitter
from benchzoo.fitting.jobs import Job
from benchzoo.fitting.lines import linear_form
from benchzoo.fitting.ratios import log_ratios
from benchzoo.outcomes.target import exposed
from benchzoo.preprocess.preparation import moments
from benchzoo.preprocess.recipes import Rows
from benchzoo.resampling.bootstrap import draw_counts, drawn_rows

CELLS_AT_ONCE = 2_000_000
LINEAR_PERMUTATIONS = 50


class _PermutedFold:
    """One fold's model, predicting its own rows with values borrowed from other rows."""

    def __init__(self, fitter: Fitter, job: "Permutations", index: int) -> None:
        split, own = job.splits[index], np.flatnonzero(job.split_of_row == index)
        fit = fitter.fit(job.model, job.params, job.values[0], split)
        self.fit = fit.by_variable(len(fitter.problem.schema.kinds))
        recipe: Any = self.fit.recipe
        self.own, self.variables = own, recipe.variables
        self.X = recipe(fitter.problem.rows.take(job.rows))
        self.linear, self.predict = linear_form(self.fit, self.X), self.fit.predict_prepared

    def used_variables(self) -> Array:
        if self.linear is None or not len(self.variables):
            return self.variables
        return self.variables[self.linear.slopes.any(axis=1)]

    def permuted(self, variables: Array, donors: Array) -> Array:
        """Variables × permutations × own rows."""
        donors, X = donors[:, self.own], self.X
        columns = [np.flatnonzero(self.variables == variable) for variable in variables]
        if self.linear is not None:
            slopes, intercepts, link = self.linear
            parts = np.array([X[:, own] @ slopes[own] for own in columns])
            rest = X[self.own] @ slopes + intercepts - parts[:, self.own]
            return link.inverse(rest[:, None] + parts[:, donors])
        copies = np.tile(X[self.own], (len(variables), len(donors), 1, 1))
        for copy, own in zip(copies, columns, strict=True):
            copy[..., own] = X[:, own][donors]
        return self._predict_stack(copies)

    def all_permuted(self, donors: Array) -> Array:
        if self.linear is not None:
            return self.predict(self.X)[donors[:, self.own]]
        return self._predict_stack(self.X[donors[:, self.own]])

    def _predict_stack(self, stack: Array) -> Array:
        flat = self.predict(stack.reshape(-1, stack.shape[-1]))
        return flat.reshape(stack.shape[:-1] + flat.shape[1:])


@dataclass(frozen=True)
class Permutations(Job):
    """Samples of how much the loss rises when one variable is permuted, and when all are.

    Predicting is the costly part, so several bootstrap draws share each permutation.
    """

    rows: Array
    split_of_row: Array
    units: Array
    samples: int
    permutations: int
    shortlist: Array
    """The variables to permute if the model has no linear form."""

    fits_per_split = 10

    def run(self, fitter: Fitter) -> dict[str, Any]:
        folds = [_PermutedFold(fitter, self, index) for index in range(len(self.splits))]
        is_linear = all(fold.linear is not None for fold in folds)
        count = min(self.samples, LINEAR_PERMUTATIONS if is_linear else self.permutations)
        target = fitter.problem.task.target.take(self.rows)
        # The same draws for every model and variable, so that differences are not noise.
        n, seed = len(self.rows), fitter.problem.seed
        donors = random_stream(seed, "donors").permuted(np.tile(np.arange(n), (count, 1)), axis=1)
        if target.weights is not None:  # A borrowed value is as common as the weights make it.
            donors = drawn_rows(target, donors.shape, random_stream(seed, "donors"))
        draws = -(-self.samples // count) * count
        counts = draw_counts(self.units, draws, random_stream(seed, "rows")).reshape(count, -1, n)

        def losses(by_fold: list[Array]) -> Array:
            """From variables × permutations × rows to variables × samples."""
            predictions = exposed(np.concatenate(by_fold, axis=2), target.exposure)[:, :, None]
            scores = fitter.metric.score(target, predictions, counts)
            return fitter.metric.sign * scores.reshape(len(scores), -1)[:, : self.samples]

        intact = losses([fold.predict(fold.X[fold.own])[None, None] for fold in folds])[0]
        everything = losses([fold.all_permuted(donors)[None] for fold in folds])[0] - intact
        measured = np.arange(len(fitter.problem.schema.kinds)) if is_linear else self.shortlist
        used = np.intersect1d(measured, np.concatenate([fold.used_variables() for fold in folds]))
        width = max(1 if is_linear else fold.X.shape[1] * len(fold.own) / n for fold in folds)
        width = max(width, len(fitter.outcome.constants(target)[0][1]))
        step = max(1, int(CELLS_AT_ONCE / (n * max(count * width, draws / 4))))
        rises = np.zeros((len(measured), self.samples))
        for start in range(0, len(used), step):
            chunk = used[start : start + step]
            found = losses([fold.permuted(chunk, donors) for fold in folds]) - intact
            rises[np.searchsorted(measured, chunk)] = found
        defined = ~np.isnan(everything)
        if not defined.any():
            raise FloatingPointError("the metric is undefined on these rows")
        rises = rises[:, defined]
        quantiles = np.quantile(rises, [0.025, 0.25, 0.5, 0.75, 0.975], axis=1)
        summary = np.column_stack([rises.mean(axis=1), *quantiles])
        return {"variables": measured, "summary": summary, "everything": everything[defined].mean()}


@dataclass(frozen=True)
class Coefficients(Job):
    """For each value of the path: slopes in the original units, or an item scale's weights."""

    units: Array
    """Of the training rows."""

    fits_per_split = 30

    def run(self, fitter: Fitter) -> dict[str, Any]:
        training = fitter.fold(self.model, self.splits[0]).training
        fits = (fitter.fit(self.model, self.params, value, self.splits[0]) for value in self.values)
        recipe, found = training.recipe, [self._describe(last := fit, training) for fit in fits]
        ratios = log_ratios(fitter.workflows[self.model], last, training, self.params, self.units)
        about = {"variables": recipe.variables, "terms": recipe.terms}
        return about | {"fits": found, "ratios": ratios}

    def _describe(self, fit: Fit, training: Training) -> Any:
        preparation, X, scale = training.recipe, training.X, fit.estimator
        columns = len(preparation.variables)
        if (
            hasattr(scale, "correlations_")
            and PARAMETER not in self.params
            and hasattr(scale, "weights_")
        ):
            weights = np.atleast_2d(scale.weights_).T[:columns]
            pairs = getattr(scale, "pairs_", None)
            return {"slopes": weights, "standardised": weights, "pairs": pairs}
        if (form := linear_form(fit, X[:500])) is None:
            return None
        slopes = form.slopes[:columns] / preparation.scale[:, None]
        spreads = moments(X, training.target.weights)[1]
        found = {
            "slopes": slopes,
            "standardised": (form.slopes * spreads[:, None])[:columns],
            "penalty": getattr(fit.estimator, "penalty_", None),
        }
        if form.link.is_parallel:
            return found | {"labels": [""]}
        return found | {"intercepts": form.intercepts - preparation.centre @ slopes}


@dataclass(frozen=True)
class Dependence(Job):
    """The mean prediction over some rows as one variable is set to each value of a grid."""

    rows: Array
    grids: list[tuple[int, list[float]]]

    fits_per_split = 10

    def run(self, fitter: Fitter) -> dict[str, Any]:
        fit, curves = fitter.fit(self.model, self.params, self.values[0], self.splits[0]), []
        weights = fitter.problem.task.target.take(self.rows).weights
        for variable, grid in self.grids:
            values = np.tile(fitter.problem.rows.values[self.rows], (len(grid), 1))
            values[:, variable] = np.repeat(grid, len(self.rows))
            predictions = fitter.outcome.summary(fit.predict(Rows(values)))
            by_row = predictions.reshape(len(grid), len(self.rows), -1)
            curves.append(np.average(by_row, axis=1, weights=weights))
        return {"curves": curves}
