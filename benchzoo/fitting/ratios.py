"""Hazard, odds and rate ratios with their intervals, from a plain fit by maximum likelihood."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from benchzoo.common.arrays import Array
from benchzoo.fitting.fit import Fit, Training
from benchzoo.fitting.lines import linear_form
from benchzoo.fitting.workflow import Workflow
from benchzoo.preprocess.encoders import Dummies
from benchzoo.preprocess.preparation import moments
from benchzoo.resampling.bootstrap import FEWEST_CLUSTERS, LEVEL, are_clustered

MOST_TERMS = 300


def log_ratios(
    workflow: Workflow, fit: Fit, training: Training, params: dict[str, Any], units: Array
) -> dict[str, Any] | None:
    """Per unit of a number, and for each level against the first. None for any other model.

    The estimator says that it is such a fit by having `influence`. Where its slopes are on no link
    of the outcome's, its `effect` names their ratios.
    """
    recipe, columns = training.recipe, range(len(training.recipe.variables))
    is_plain = hasattr(fit.estimator, "influence") and not workflow.variant
    if not is_plain or not 0 < len(columns) <= MOST_TERMS:
        return None
    references = {
        index: encoder.names[encoder.seen.argmax()]
        for index, encoder in recipe.encoders.items()
        if isinstance(encoder, Dummies)
    }
    own = [j for j in columns if references.get(recipe.variables[j]) != recipe.terms[j]]
    training = replace(training, X=np.ascontiguousarray(training.X[:, own]))
    fit = workflow.fit(training, params, None, 0)
    units = np.unique(units[recipe.trained], return_inverse=True)[1]
    covariance, changes = workflow.influence(fit, training)
    margins, method = _margins(covariance, changes, units, training)
    line = linear_form(fit, training.X[:500])
    return {
        "variables": recipe.variables[own],
        "terms": [recipe.terms[j] for j in own],
        "references": [references.get(variable, "") for variable in recipe.variables[own]],
        "slopes": np.ravel(fit.estimator.coef_) / recipe.scale[own],
        "margins": margins / recipe.scale[own],
        "spreads": moments(training.X, training.target.weights)[1] * recipe.scale[own],
        "kind": line.link.ratio if line else getattr(fit.estimator, "effect", "").replace(" ", "_"),
        "method": method,
    }


def _margins(
    covariance: Array, changes: Array, units: Array, training: Training
) -> tuple[Array, str]:
    """`changes` are each row's dfbeta. Weights add no rows, so they need a sandwich."""
    count, level = units.max() + 1, (1 + LEVEL) / 2
    wald = ndtri(level) * np.sqrt(covariance.diagonal())
    sums = np.array([np.bincount(units, column) for column in changes.T])
    robust = stdtrit(count - 1, level) * np.sqrt(np.vecdot(sums, sums) * count / (count - 1))
    robust[np.isnan(wald)] = np.nan
    if are_clustered(units) and count >= FEWEST_CLUSTERS:
        return robust, "cluster-robust"
    if are_clustered(units):  # The sandwich of few groups is often too small by chance.
        alone, _ = _margins(covariance, changes, np.arange(len(units)), training)
        return np.maximum(alone, robust), "the wider of those for rows and the cluster-robust ones"
    if training.target.weights is not None:
        return robust, "robust"
    if training.outcome.may_be_overdispersed:
        return np.maximum(wald, robust), "the wider of Wald’s and the robust ones"
    return wald, "Wald’s"
