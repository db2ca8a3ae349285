"""The curves by which one model's predictions are judged. Each is a table."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.special import expit, pdtrc
from sklearn.metrics import auc, roc_curve

from benchzoo.analysis.assessed import Assessed
from benchzoo.analysis.performance import FEWEST_DRAWS, bootstrap_counts
from benchzoo.analysis.uncertainty import Sample
from benchzoo.common.arrays import Array
from benchzoo.metrics.calibration import glm_fit, log_odds
from benchzoo.metrics.decisions import counts_at
from benchzoo.metrics.measures import net_benefit
from benchzoo.metrics.ordinal import mean_level
from benchzoo.outcomes.target import Target
from benchzoo_models.estimators.case_weights import weights_of

KNOTS = {2: [0.1, 0.9], 3: [0.1, 0.5, 0.9], 4: [0.05, 0.35, 0.65, 0.95]}
"""Harrell's quantiles, by the number of knots."""
POINTS, MOST_ROC_POINTS, MOST_COUNTS = 60, 500, 30
CUT_OFFS = np.arange(1, 100) / 100
WEAK_PRIOR = 0.01


def roc(happened: Array, p: Array, weights: Array | None) -> pd.DataFrame:
    false, true, cut_offs = roc_curve(happened, p, sample_weight=weights)
    rates = {"false_positive_rate": false, "true_positive_rate": true}
    table = pd.DataFrame(rates | {"cut_off": np.minimum(cut_offs, 1), "auc": auc(false, true)})
    return table.iloc[np.linspace(0, len(table) - 1, min(len(table), MOST_ROC_POINTS)).astype(int)]


def _splines(x: Array, grid: Array, evidence: float) -> list[Array]:
    """The basis of a restricted cubic spline at both, with more knots for more evidence."""
    count = 2 + (evidence >= 20) + (evidence >= 60)
    knots = np.unique(np.quantile(x, KNOTS[count]))
    if len(knots) < 2 or np.diff(knots).min() < 0.01 * np.ptp(x):
        knots = np.array([x.min(), x.max()])
    spline = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    inside = [np.clip(each, knots[0], knots[-1]) for each in (x, grid)]
    return [
        spline(i) + (v - i)[:, None] * spline(i, 1) for v, i in zip((x, grid), inside, strict=True)
    ]


def _shares(sample: Sample) -> Array:
    """The weights, with a mean of 1."""
    weights = np.ones(len(sample.units)) if sample.weights is None else sample.weights
    return weights / weights.mean()


def _margins(basis: Array, at: Array, residuals: Array, variances: Array, sample: Sample) -> Array:
    """The wider of the model's own and the sandwich estimate's, which allows for dependent rows."""
    if sample.obstacle:
        return np.full(len(at), np.nan)
    residuals, variances = residuals * _shares(sample), variances * _shares(sample)
    information = (basis.T * variances) @ basis
    leverage = at @ np.linalg.pinv(
        information + WEAK_PRIOR * variances.mean() * np.eye(at.shape[1])
    )
    scores = np.array([np.bincount(sample.units, residuals * column) for column in basis.T])
    sandwich = np.vecdot(leverage @ (scores @ scores.T), leverage)
    return sample.quantile * np.sqrt(np.maximum(np.vecdot(leverage, at), sandwich))


def _groups(p: Array) -> Array:
    """Codes of up to ten groups of equal size, from the lowest predictions."""
    edges = np.quantile(p, np.linspace(0, 1, min(10, max(3, len(p) // 25)) + 1)[1:-1])
    return np.searchsorted(edges, p)


def _with_groups(grid: Array, curve: Array, y: Array, p: Array, w: Array) -> pd.DataFrame:
    """`curve` is the fit and the ends of its band. Groups of equal size check it."""
    line = pd.DataFrame(curve.T, columns=["observed", "low", "high"]).assign(predicted=grid)
    rows = pd.DataFrame({"predicted": p, "observed": 1.0 * y})
    groups = rows.mul(w, axis=0).assign(weight=w).groupby(_groups(p))
    means = groups.sum().div(groups["weight"].sum(), axis=0)
    parts = [line.assign(kind="curve"), means.assign(kind="group", n=groups.size())]
    return pd.concat(parts, ignore_index=True)[
        ["kind", "predicted", "observed", "low", "high", "n"]
    ]


def risk_calibration(happened: Array, p: Array, sample: Sample) -> pd.DataFrame | None:
    """A logistic regression on a spline of the log odds, over the range that the risks span."""
    x = np.clip(log_odds(p), -9, 9)
    if not np.ptp(1 * happened) or np.ptp(x) < 1e-6:
        return None
    grid, y = np.linspace(p.min(), p.max(), POINTS), 1.0 * happened
    at = np.clip(log_odds(grid), x.min(), x.max())
    basis, on_grid = _splines(x, at, min(y.sum(), len(y) - y.sum()))
    coef = glm_fit(basis, y, _shares(sample), x, WEAK_PRIOR)[0]
    fitted, sample = expit(basis @ coef + x), replace(sample, minority=y != (y.mean() > 0.5))
    margins = _margins(basis, on_grid, y - fitted, fitted * (1 - fitted), sample)
    centre = on_grid @ coef + at
    return _with_groups(
        grid, expit([centre, centre - margins, centre + margins]), y, p, _shares(sample)
    )


def mean_calibration(y: Array, p: Array, sample: Sample) -> pd.DataFrame | None:
    """Least squares on a spline of the prediction."""
    if not np.ptp(y) or np.ptp(p) <= 1e-9 * np.abs(p).max():
        return None
    basis, on_grid = _splines(p, grid := np.linspace(p.min(), p.max(), POINTS), len(y) / 2)
    roots = np.sqrt(_shares(sample))
    coef = np.linalg.lstsq(basis * roots[:, None], y * roots)[0]
    residuals, centre = y - basis @ coef, on_grid @ coef
    size = residuals.std() or 1e-12 * y.std()
    margins = size * _margins(basis, on_grid, residuals / size, np.ones(len(y)), sample)
    return _with_groups(
        grid, np.array([centre, centre - margins, centre + margins]), y, p, roots**2
    )


@np.errstate(all="ignore")
def by_cut_off(own: Assessed) -> pd.DataFrame:
    """For two classes: the rates at every cut-off."""
    y, p = own.once.target.values, own.once.predictions[:, 0]
    counts = counts_at(CUT_OFFS, y, p, own.once.target.row_weights)
    (specificity, sensitivity), (npv, ppv) = (counts.hits / of for of in counts[1:])
    rates = {"sensitivity": sensitivity, "specificity": specificity, "ppv": ppv, "npv": npv}
    return pd.DataFrame({"cut_off": CUT_OFFS, **rates, "called_positive": counts.called[1]})


def decision_curve(own: Assessed, seed: int) -> pd.DataFrame:
    """For two classes: the net benefit at every cut-off, with a band, beside treating all."""
    y, p, sample = own.once.target.values, own.once.predictions[:, 0], own.sample
    weights = own.once.target.row_weights
    found, everyone = (
        net_benefit(counts_at(CUT_OFFS, y, risks, weights), CUT_OFFS)
        for risks in (p, np.ones(len(p)))
    )
    counts = (drawn * weights for drawn in bootstrap_counts(own, seed, FEWEST_DRAWS // 2))
    draws = np.concatenate([net_benefit(counts_at(CUT_OFFS, y, p, c), CUT_OFFS) for c in counts])
    margins = np.nan if sample.obstacle else sample.quantile * draws.std(axis=0)
    band = {"low": found - margins, "high": found + margins}
    return pd.DataFrame({"cut_off": CUT_OFFS, "net_benefit": found, **band, "treat_all": everyone})


def levels_by_prediction(own: Assessed) -> pd.DataFrame:
    """For ordered levels: the share of each, in groups of rows by their expected level."""
    target, labels = own.once.target, own.outcome.output_labels
    groups = np.unique(_groups(mean_level(own.once.predictions)), return_inverse=True)[1]
    totals = np.zeros((groups.max() + 1, len(labels)))
    np.add.at(totals, (groups, target.values), target.row_weights)
    index = pd.MultiIndex.from_product(
        [range(1, len(totals) + 1), labels], names=["group", "level"]
    )
    shares = totals / totals.sum(axis=1, keepdims=True)
    return pd.DataFrame({"share": shares.ravel()}, index).reset_index()


def count_shares(own: Assessed) -> pd.DataFrame:
    """The share of the rows from each count to the next, and Poisson's at the predicted means."""
    target, means = own.once.target, own.once.predictions
    top = max(3, int(np.quantile(target.values, 0.99)))
    starts = np.arange(0, top + 1, -(-top // MOST_COUNTS))
    reached = np.r_[1, target.mean(pdtrc(starts[1:] - 1, means)), 0]
    bins = np.searchsorted(starts, target.values, "right") - 1
    observed = np.bincount(bins, target.weights, len(starts)) / target.row_weights.sum()
    return pd.DataFrame({"from": starts, "observed": observed, "poisson": -np.diff(reached)})


def risk_histogram(target: Target, p: Array, labels: list[str]) -> pd.DataFrame:
    """Rows of each class, in bins of the probability."""
    top = next(top for top in (0.05, 0.1, 0.2, 0.5, 1.0) if p.max() <= top)
    edges = np.linspace(0, top, 21)
    parts = (
        pd.DataFrame({"class": label, "from": edges[:-1], "to": edges[1:], "rows": counts})
        for code, label in enumerate(labels)
        for own in [target.values == code]
        for counts in [np.histogram(p[own], edges, weights=weights_of(own, target.weights))[0]]
    )
    return pd.concat(parts, ignore_index=True)
