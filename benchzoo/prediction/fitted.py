"""What a fitted model tells of itself, in the user's names and units."""

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.errors import InputError
from benchzoo.fitting.anchors import Anchor
from benchzoo.fitting.fit import Fit
from benchzoo.preprocess.preparation import Preparation
from benchzoo.preprocess.recipes import Rows
from benchzoo.preprocess.steps.variant import Stepped
from benchzoo_models.weights import accepts


def input_columns(fit: Fit, predictors: list[str]) -> pd.DataFrame | None:
    """By name, what was taken from each of the estimator's columns and what it was divided by."""
    recipe = fit.recipe
    if isinstance(recipe, Stepped):
        predictors, recipe = recipe.names, recipe.preparation
    if not isinstance(recipe, Preparation) or not len(recipe.variables):
        return None
    names = recipe.column_names(predictors)
    return pd.DataFrame({"centre": recipe.centre, "scale": recipe.scale}, names)


def describe_in_own_units(fit: Fit, predictors: list[str]) -> None:
    """An estimator offers this by having `describe_in`. Its predictions stay as they are."""
    columns = input_columns(fit, predictors)
    if columns is not None and type(fit.anchor) is Anchor and hasattr(fit.estimator, "describe_in"):
        fit.estimator.describe_in(list(columns.index), *columns.to_numpy().T)


def predictive_sd(fits: list[Fit], rows: Rows) -> Array:
    fit, *others = fits
    last = getattr(fit.estimator, "_final_estimator", fit.estimator)
    if others or fit.restore or last is None or not accepts(last.predict, "return_std"):
        raise InputError(
            "return_std needs a model that gives it, such as a Gaussian process or an RVM without "
            "log_target; for any other, use predict(interval=0.9) of the comparison"
        )
    return np.ravel(fit.estimator.predict(fit.inputs(fit.recipe(rows)), return_std=True)[1])
