"""Whether predictions come true as they are, and not only in their order.

These formulas take one prediction of the rows, with any number of weightings.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from benchzoo.common.arrays import Array
from benchzoo.metrics.metric import Metric, weighted_mean
from benchzoo.metrics.regression import centred, varies

SUREST = 0.001
MOST_STEPS = 25


def log_odds(p: Array) -> Array:
    """A probability of 0 or 1 counts as 0.001 or 0.999, or as the surest of the others."""
    inside = p[(p > 0) & (p < 1)]
    return logit(np.clip(p, inside.min(initial=SUREST), inside.max(initial=1 - SUREST)))


class Family(NamedTuple):
    """Of a generalised linear model, with its canonical link."""

    link: Callable[[Array], Array]
    mean: Callable[[Array], Array]
    variance: Callable[[Array], Array]
    loss: Callable[[Array, Array], Array]
    """Of the observed values and the linear scores."""
    largest: float


BINOMIAL = Family(
    log_odds, expit, lambda p: p * (1 - p), lambda y, score: -log_expit((2.0 * y - 1) * score), 1
)
POISSON = Family(np.log, np.exp, np.positive, lambda y, score: np.exp(score) - y * score, np.inf)


@np.errstate(over="ignore")
def glm_fit(
    X: Array,
    y: Array,
    w: Array,
    offset: Array | float = 0.0,
    ridge: float = 0.0,
    family: Family = BINOMIAL,
) -> tuple[Array, Array]:
    """Coefficients by Newton's method, and the step that it would take next.

    That step stays large where the classes are separated, as the likelihood then has no maximum.
    """

    def loss(coef: Array) -> float:
        return ridge * coef @ coef / 2 + w @ family.loss(y, X @ coef + offset)

    coef = np.zeros(X.shape[1])
    for _ in range(MOST_STEPS):
        fitted, now = family.mean(X @ coef + offset), loss(coef)
        information = (X.T * (w * family.variance(fitted))) @ X + ridge * np.eye(len(coef))
        step = np.linalg.lstsq(information, X.T @ (w * (y - fitted)) - ridge * coef, 1e-15)[0]
        if np.abs(X @ step).max() < 1e-7:
            return coef + step, step
        halved = (coef + step / 2**k for k in range(60))
        coef = next((each for each in halved if loss(each) <= now + 1e-12 * abs(now)), coef)
    return coef, step


def _recalibrated(
    family: Family, has_slope: bool, y: Array, p: Array, w: Array, metric: Metric
) -> Array:
    """Several weightings are a bootstrap's, and each takes one step from the fit to their mean."""
    x, mean = family.link(p[:, 0]), w.reshape(-1, len(y)).mean(axis=0)
    X = np.column_stack([np.ones(len(y)), x - x.mean()][: 1 + has_slope])
    offset, undefined = 0.0 if has_slope else x, np.full(w.shape[:-1], np.nan)
    if not np.ptp(y) or (has_slope and not varies(x, mean)):
        return undefined
    coef, step = glm_fit(X, y, mean, offset, family=family)
    if np.abs(X @ step).max() > 0.01:
        return undefined
    fitted, size = family.mean(X @ coef + offset), X.shape[1]
    products = X[:, :, None] * X[:, None] * family.variance(fitted)[:, None, None]
    information = (w @ products.reshape(len(y), -1)).reshape(*w.shape[:-1], size, size)
    gradient = w @ (X * (y - fitted)[:, None])
    steps = np.linalg.solve(information + 1e-12 * np.eye(size), gradient[..., None])[..., -1, 0]
    has_fit = (w @ (y > 0) > 0) & (w @ (y < family.largest) > 0)
    return np.where(has_fit, coef[-1] + steps, np.nan)


def _linear_slope(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    spread = centred(p[:, 0], w)
    slope = weighted_mean(spread * (y - y.mean()), w) / weighted_mean(spread**2, w)
    return np.where(varies(p[:, 0], w), slope, np.nan)


def _observed(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean(1.0 * y, w)


def _expected(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean(p[:, 0], w)


def _mean_error(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    return weighted_mean(y - p[:, 0], w)


def _ratio(y: Array, p: Array, w: Array, metric: Metric) -> Array:
    """Only of amounts, which are never negative."""
    expected = _expected(y, p, w, metric)
    return np.where((y.min() >= 0) & (expected > 0), _observed(y, p, w, metric) / expected, np.nan)


_slope = partial(
    Metric,
    "calibration_slope",
    "calibration slope",
    meaning="1 is ideal; below it the predictions are too extreme, and above it too timid",
)
_intercept = partial(
    Metric,
    "calibration_intercept",
    "calibration intercept",
    meaning="0 is ideal; above it the predictions are too low, and below it too high",
)
SLOPE, INTERCEPT = _slope(_linear_slope), _intercept(_mean_error)
(RISK_SLOPE, RISK_INTERCEPT), (COUNT_SLOPE, COUNT_INTERCEPT) = (
    (_slope(partial(_recalibrated, each, True)), _intercept(partial(_recalibrated, each, False)))
    for each in (BINOMIAL, POISSON)
)
OBSERVED = Metric("observed", "observed mean", _observed, meaning="the mean of the target")
EXPECTED = Metric("expected", "predicted mean", _expected, meaning="the mean of the predictions")
RATIO = Metric(
    "observed_expected",
    "observed ÷ expected",
    _ratio,
    bounds=(0, np.inf),
    meaning="1 is ideal; above it the predictions are too low",
)
