"""What each variable adds to a row's prediction. With the base, these add up to it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.errors import InputError
from benchzoo.fitting.lines import Line, line_of
from benchzoo.fitting.workflow import seeded
from benchzoo.outcomes.links import IDENTITY
from benchzoo.outcomes.target import exposed
from benchzoo.prediction.forecast import Forecast
from benchzoo.prediction.refitting import FinalModel, training_features
from benchzoo.preprocess.recipes import Rows

BACKGROUND_ROWS, COALITIONS = 40, 128
MOST_VARIABLES, MOST_ROWS = 1000, 20_000
"""For a model that is no line, which takes some 5,000 predictions a row."""


def contributions(final: FinalModel, model: Any, forecast: Forecast) -> pd.DataFrame:
    """`model` is the last step of the fitted pipeline."""
    task, (fit, *others) = final.record.task, model.fits_
    if all(member.workflow.model.family == "baseline" for member in model.members):
        raise InputError(f"--explain: {final.entry.name} uses no predictors; name another --model")
    owners, variables = pd.factorize(pd.Series(task.sources))
    training = model.rows_of(training_features(task)[~task.is_test])
    new = model.rows_of(forecast.features, training.unseen)
    outputs = task.outcome.explained(forecast.outputs)
    exposure, new = new.exposure, replace(new, exposure=None)
    target, training = task.target.take(~task.is_test), replace(training, exposure=None)
    is_single = not others and len(task.outcome.output_labels) == 1
    fit = fit.by_variable(len(owners))
    line = line_of(fit, X := fit.recipe(training)) if is_single else None
    if line:
        members = owners[fit.recipe.variables] if len(fit.recipe.variables) else owners[:1]
        found = _along_line(line, target.mean(X), fit.recipe(new), members, len(variables))
    elif len(variables) > MOST_VARIABLES or len(outputs) > MOST_ROWS:
        raise InputError(
            f"--explain takes up to {MOST_VARIABLES:,} variables and {MOST_ROWS:,} rows for a "
            "model that is not linear; use --reduce, a linear --model or fewer rows"
        )
    else:
        seed = final.record.settings.seed
        sample = _spread_over(model.outputs(training), target.row_weights, seed)
        found = _shapley(model, training.take(np.r_[sample, 0]), new, owners, outputs, seed)
    found = exposed(found, exposure)
    # A forecast that averages several paths has no single row of predictors.
    own = forecast.outputs[np.arange(len(outputs)), outputs]
    found[np.abs(found.sum(axis=1) - own) > 1e-5 * (np.abs(found).sum(axis=1) + 1e-9)] = np.nan
    return pd.DataFrame(found, columns=[*(f"contribution_{name}" for name in variables), "base"])


def _along_line(line: Line, mean: Array, X: Array, owners: Array, count: int) -> Array:
    """Integrated gradients from the mean row (Sundararajan et al. 2017), which here are exact.

    The move in the prediction is shared out in proportion to the moves in the score.
    """
    moves, inverse = np.zeros((count, len(X))), line.link.inverse
    np.add.at(moves, owners, ((X - mean) * line.slopes[:, 0]).T)
    start, total = mean @ line.slopes[:, 0] + line.intercepts[0], moves.sum(axis=0)
    total = np.where(
        np.abs(total) < 1e-8 * np.abs(moves).sum(axis=0) + 1e-300,
        1e-6 * (1 + min(abs(start), 1e12)),
        total,
    )
    rate = 1 if line.link == IDENTITY else (inverse(start + total) - inverse(start)) / total
    return np.column_stack([*(moves * rate), np.full(len(X), inverse(start))])


def _shapley(model: Any, pool: Rows, new: Rows, owners: Array, outputs: Array, seed: int) -> Array:
    """Shapley values against a sample of training rows: exact for few variables, else sampled.

    The last row of the `pool` is room for the one explained. The library is given row numbers in
    place of values, so that gaps, categories and a variable's lags need no handling of their own.
    """
    import shap

    count, size, found = owners.max() + 1, len(pool.values) - 1, []
    masker = np.repeat(np.arange(size, dtype=float)[:, None], count, axis=1)

    def predict(numbers: Array) -> Array:
        donors = numbers.astype(int)[:, owners]
        timeline = new.timeline and new.timeline.take(np.full(len(numbers), row))
        rows = Rows(np.take_along_axis(pool.values, donors, axis=0), timeline, None, new.unseen)
        return model.outputs(rows)[:, outputs[row]]

    kind = shap.ExactExplainer if 2**count <= COALITIONS else shap.PermutationExplainer
    explainer, own = kind(predict, masker), np.full((1, count), float(size))
    for row in range(len(outputs)):
        pool.values[-1] = new.values[row]
        with seeded(seed):  # Anew for each row, which must not depend on those before it.
            result = explainer(
                own, max_evals=max(COALITIONS, 2 * count + 1), batch_size=10**4, silent=True
            )
        found.append([*np.ravel(result.values), *np.ravel(result.base_values)])
    return np.array(found)


def _spread_over(predictions: Array, weights: Array, seed: int) -> Array:
    """Rows at even ranks of the prediction, whose mean is then close to that of all."""
    shuffled = random_stream(seed, "background").permutation(len(predictions))
    order = shuffled[
        np.lexsort([predictions[shuffled].max(axis=1), predictions[shuffled].argmax(axis=1)])
    ]
    count = min(BACKGROUND_ROWS, len(order))
    reached = np.cumsum(weights[order])
    return order[np.searchsorted(reached, (np.arange(count) + 0.5) * reached[-1] / count, "right")]
