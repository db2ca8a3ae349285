"""Lines that resist outlying rows because most of their small fits never see one."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.case_weights import or_ones, quantile
from benchzoo_models.estimators.linear import COUNT, Limits, LinearRegressor
from benchzoo_models.estimators.one_fit import OneFit
from benchzoo_models.estimators.robust.scale import POSITIVE, SD_PER_MEDIAN
from benchzoo_models.estimators.robust.small_fits import Copies, row_subsets, small_fits
from benchzoo_models.estimators.solvers.likelihoods import Likelihood
from benchzoo_models.estimators.solvers.ridge_system import weighted_ridge

_AT_LEAST_1 = (Real, 1, np.inf)
_JUDGING_ROWS = 2000


def _subsets(estimator: Any, copies: Copies, n_columns: int, rng: np.random.Generator) -> Array:
    drawn = row_subsets((copies.count, n_columns), estimator.oversampling, estimator.n_subsets, rng)
    return copies.rows(drawn, rng)


class TheilSenRegressor(OneFit, LinearRegressor):
    """The spatial median of the slopes of many small fits (Dang, Peng, Wang and Zhang 2008).

    Each of `n_subsets` fits has `oversampling` × (columns + 1) rows, and at most three quarters
    of all. More rows are more efficient and less robust. `penalty` adds `penalty · Σ b²` on
    standardised columns to each fit's mean squared error, which the paper does not. The intercept
    is the median residual. With one column this is Theil and Sen's median of pairwise slopes.
    """

    limits: ClassVar[Limits] = {
        "n_subsets": COUNT,
        "oversampling": _AT_LEAST_1,
        "penalty": POSITIVE,
    }

    def __init__(
        self,
        n_subsets: int = 1000,
        oversampling: float = 1.0,
        penalty: float = 1e-8,
        random_state: Any = None,
    ) -> None:
        self.n_subsets = n_subsets
        self.oversampling = oversampling
        self.penalty = penalty
        self.random_state = random_state

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        Z, y = np.ascontiguousarray(columns.T), likelihood.targets[0]
        rng = generator(self.random_state)
        subsets = _subsets(self, Copies(len(y), likelihood.weights), len(columns), rng)
        # Copies of one row have no slope. Equal rows, and almost surely no others, project alike.
        sloped = np.ptp(np.einsum("ij,j->i", Z, rng.normal(size=len(columns)))[subsets], axis=1) > 0
        coefs, _ = small_fits(Z, y, subsets[sloped] if sloped.any() else subsets, self.penalty)
        coef = _spatial_median(coefs)
        return np.append(coef, quantile(y - Z @ coef, 0.5, likelihood.weights))[None]


def _spatial_median(points: Array) -> Array:
    """The point with the least sum of distances to the rows, by Weiszfeld's iteration."""
    centre = np.median(points, axis=0)
    if points.shape[1] == 1:
        return centre
    for _ in range(200):
        distances = np.linalg.norm(points - centre, axis=1)
        tolerance = 1e-5 * np.median(distances)
        if tolerance == 0:
            break
        weights = 1 / np.maximum(distances, 100 * tolerance)
        previous, centre = centre, weights @ points / weights.sum()
        if np.linalg.norm(centre - previous) < tolerance:
            break
    return centre


class RANSACRegressor(OneFit, LinearRegressor):
    """Random sample consensus (Fischler and Bolles 1981): refit the small fit most rows agree with.

    `n_subsets`, `oversampling` and `penalty` are as in `TheilSenRegressor`. A row agrees within
    `threshold` standard deviations. The paper takes that distance as known; here the deviation
    comes from the least median residual of any small fit (Rousseeuw 1984). Fits are compared by
    their capped squared residuals (Torr and Zisserman 2000) on at most 2,000 rows, and the refit
    is repeated until its rows settle (Chum, Matas and Kittler 2003).
    """

    limits: ClassVar[Limits] = TheilSenRegressor.limits | {"threshold": _AT_LEAST_1}

    def __init__(
        self,
        threshold: float = 2.5,
        n_subsets: int = 100,
        oversampling: float = 1.0,
        penalty: float = 1e-8,
        random_state: Any = None,
    ) -> None:
        self.threshold = threshold
        self.n_subsets = n_subsets
        self.oversampling = oversampling
        self.penalty = penalty
        self.random_state = random_state

    def _solve(self, columns: Array, likelihood: Likelihood) -> Array:
        Z, y = np.ascontiguousarray(columns.T), likelihood.targets[0]
        coef, intercept, reach = self._best_small_fit(Z, y, Copies(len(y), likelihood.weights))
        weights = or_ones(likelihood.weights, len(y))
        inliers = np.zeros(len(y), dtype=bool)
        for _ in range(5):
            agreeing = np.abs(y - Z @ coef - intercept) <= reach
            if not agreeing.any() or np.array_equal(agreeing, inliers):
                break
            inliers, counts = agreeing, weights[agreeing]
            coef, intercept = weighted_ridge(
                Z[inliers], y[inliers], counts, self.penalty * counts.sum()
            )
        return np.append(coef, intercept)[None]

    def _best_small_fit(self, Z: Array, y: Array, copies: Copies) -> tuple[Array, float, float]:
        """Its coefficients and intercept, and the largest residual that counts as agreement."""
        rng = generator(self.random_state)
        subsets = _subsets(self, copies, Z.shape[1], rng)
        coefs, intercepts = small_fits(Z, y, subsets, self.penalty)
        drawn = rng.choice(copies.count, min(copies.count, _JUDGING_ROWS), replace=False)
        judges = copies.rows(drawn, rng)
        sizes = np.abs(y[judges] - coefs @ Z[judges].T - intercepts[:, None])
        # A fit's own rows lie close to it, so this is the median of the others.
        middle = int((len(judges) - 1) * (1 + subsets.shape[1] / copies.count) / 2)
        least = np.partition(sizes, middle, axis=1)[:, middle].min()
        reach = max(self.threshold * SD_PER_MEDIAN * least, 1e-12)
        best = np.square(np.minimum(sizes, reach)).sum(axis=1).argmin()
        return coefs[best], intercepts[best], reach
