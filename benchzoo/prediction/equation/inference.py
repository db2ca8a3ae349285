"""Intervals of a linear model's coefficients, where they are valid."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from benchzoo.analysis.uncertainty import LEVEL, NORMAL
from benchzoo.common.arrays import Array
from benchzoo.fitting.fit import Fit
from benchzoo.fitting.ratios import log_ratios
from benchzoo.outcomes.links import Link
from benchzoo.prediction.equation.terms import TermWriter
from benchzoo.prediction.pipeline import Member
from benchzoo.prediction.refitting import FinalModel
from benchzoo.preprocess.recipes import Rows
from benchzoo.resampling.bootstrap import FEWEST_CLUSTERS, are_clustered, units_of
from benchzoo_models.estimators.case_weights import rooted

MOST_PARAMETERS = 1000
SEPARATED = 100
"""A standard error this many times that of least squares, at unit variance, is unbounded."""
NOT_PLAIN = "There are no intervals, as the model shrinks, selects, reweights or ties its terms."


def _remark(method: str) -> str:
    return (
        f"The {LEVEL:.0%} intervals are {method}, and take filled gaps as known. A term has none "
        "if it is collinear with others or has no finite estimate."
    )


def widths_of(
    final: FinalModel, member: Member, fit: Fit, link: Link, rows: Rows, writer: TermWriter
) -> tuple[Array | None, str]:
    """For a line with a usual link: half-widths (the sheet's rows × scores), and how they came."""
    task, own = final.record.task, np.flatnonzero(~final.record.task.is_test)
    fitted, target = fit.predict(rows), task.target.take(own)
    units = units_of(task, final.record.plan, own, task.outcome.row_loss(target, fitted))
    if hasattr(fit.estimator, "influence"):
        training = member.workflow.prepare(task.schema, task.outcome, rows, target)
        found = log_ratios(member.workflow, fit, training, member.params, units)
        if found and found["kind"] == link.ratio:
            return _by_row(found, writer), _remark(found["method"])
        return None, "There are no intervals on this scale; any in ratios.csv are the model’s own."
    if not task.outcome.has_plain_intervals or link.is_parallel:
        return None, NOT_PLAIN
    trained = fit.recipe.trained
    rows, target, fitted = rows.take(trained), target.take(trained), fitted[trained]
    units = np.unique(units[trained], return_inverse=True)[1]
    first, residuals = int(fitted.shape[1] > 1), task.outcome.proxy(target) - fitted
    shares = None if link.name == "identity" else fitted[:, first:]
    X, contrasts = fit.recipe(rows), writer.contrasts()
    return margins(X, residuals[:, first:], shares, units, contrasts, target.weights)


def _by_row(ratios: dict[str, Any], writer: TermWriter) -> Array:
    names, found = list(writer.task.features), {}
    parts = (ratios[key] for key in ("variables", "terms", "references", "margins"))
    for variable, term, reference, margin in zip(*parts, strict=True):
        joint = " = " if reference else ": "
        found[joint.join(filter(None, [names[variable], term]))] = margin
    return np.array([[found.get(row["term"], np.nan)] for row in writer.sheet.rows.values()])


def margins(
    X: Array,
    residuals: Array,
    shares: Array | None,
    units: Array,
    contrasts: Array,
    case_weights: Array | None,
) -> tuple[Array | None, str]:
    """Half-widths (contrasts × outputs), or None, with a sentence on how they were found.

    `shares` are the probabilities of all classes but the first, or None for a number. `contrasts`
    weigh the intercept and X's columns. Only the plain maximum of the likelihood has intervals, and
    it is known by its gradient, whatever the model is called.
    """
    (n, outputs), count = residuals.shape, units.max() + 1
    if (X.shape[1] + 1) * outputs > min(MOST_PARAMETERS, n - 2):
        return None, "There are no intervals, as the parameters are too many for the rows."
    residuals, whole = (rooted(a.T, case_weights).T for a in (residuals, np.c_[np.ones(n), X]))
    vectors, sizes, axes = np.linalg.svd(whole, full_matrices=False)
    kept = sizes > 1e-8 * sizes[0]
    design, rank, along = vectors[:, kept], int(kept.sum()), contrasts @ axes[kept].T
    is_estimable = np.abs(along @ axes[kept] - contrasts).max(axis=1) <= 1e-6 * np.abs(
        contrasts
    ).max(axis=1)
    dispersion, quantile = 1.0, NORMAL
    if shares is None:
        information, dispersion = np.eye(rank), np.sum(residuals**2) / (n - rank) or 1e-300
        quantile = stdtrit(n - rank, (1 + LEVEL) / 2)
    else:
        weights = shares[:, :, None] * (np.eye(outputs) - shares[:, None])
        information = np.block([[(design.T * w) @ design for w in row] for row in weights.T])
    inverse = np.linalg.inv(information + 1e-14 * np.eye(len(information)))
    gradient = (residuals.T @ design).ravel()
    if gradient @ inverse @ gradient > 1e-3 * dispersion:
        return None, NOT_PLAIN
    covariance, method = dispersion * inverse, "Student’s" if shares is None else "Wald’s"
    if are_clustered(units) or case_weights is not None:
        if count < FEWEST_CLUSTERS:
            return None, f"There are no intervals, as the rows form only {count} independent units."
        scores = np.array(
            [np.bincount(units, r * column) for r in residuals.T for column in design.T]
        )
        covariance = inverse @ scores @ scores.T @ inverse * count / (count - 1)
        quantile, method = (
            stdtrit(count - 1, (1 + LEVEL) / 2),
            "cluster-" * are_clustered(units) + "robust",
        )
    along, found = along / sizes[kept], []
    for own in (slice(k * rank, (k + 1) * rank) for k in range(outputs)):
        errors, plain = (
            np.sqrt(np.abs(np.vecdot(along @ c[own, own], along))) for c in (covariance, inverse)
        )
        # Under separation a coefficient rests on rows whose probabilities are all but 0 or 1.
        is_finite = shares is None or plain < SEPARATED * np.linalg.norm(along, axis=1)
        found.append(np.where(is_estimable & is_finite, quantile * errors, np.nan))
    return np.column_stack(found), _remark(method)
