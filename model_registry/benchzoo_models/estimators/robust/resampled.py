"""Lines that resist outlying rows because most of their small fits never see one."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np

from benchzoo_models.estimators.base import Array, generator
from benchzoo_models.estimators.linear import COUNT, Limits, LinearRegressor
from benchzoo_models.estimators.one_fit import OneFit
from benchzoo_models.estimators.robust.scale import POSITIVE, SD_PER_MEDIAN
from benchzoo_models.estimators.robust.small_fits import row_subsets, small_fits
from benchzoo_models.estimators.solvers.likelihoods import Likelihood
from benchzoo_models.estimators.solvers.ridge_system import weighted_ridge

_AT_LEAST_1 = (Real, 1, np.inf)
_JUDGING_ROWS = 2000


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
        subsets = row_subsets(Z.shape, self.oversampling, self.n_subsets, rng)
        # Copies of one row have no slope. Equal rows, and almost surely no others, project alike.
        sloped = np.ptp(np.einsum("ij,j->i", Z, rng.normal(size=len(columns)))[subsets], axis=1) > 0
        coefs, _ = small_fits(Z, y, subsets[sloped] if sloped.any() else subsets, self.penalty)
        coef = _spatial_median(coefs)
        return np.append(coef, np.median(y - Z @ coef))[None]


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
        coef, intercept, reach = self._best_small_fit(Z, y)
        inliers = np.zeros(len(y), dtype=bool)
        for _ in range(5):
            agreeing = np.abs(y - Z @ coef - intercept) <= reach
            if not agreeing.any() or np.array_equal(agreeing, inliers):
                break
            inliers, count = agreeing, int(agreeing.sum())
            coef, intercept = weighted_ridge(
                Z[inliers], y[inliers], np.ones(count), self.penalty * count
            )
        return np.append(coef, intercept)[None]

    def _best_small_fit(self, Z: Array, y: Array) -> tuple[Array, float, float]:
        """Its coefficients and intercept, and the largest residual that counts as agreement."""
        rng = generator(self.random_state)
        subsets = row_subsets(Z.shape, self.oversampling, self.n_subsets, rng)
        coefs, intercepts = small_fits(Z, y, subsets, self.penalty)
        judges = rng.choice(len(y), min(len(y), _JUDGING_ROWS), replace=False)
        sizes = np.abs(y[judges] - coefs @ Z[judges].T - intercepts[:, None])
        # A fit's own rows lie close to it, so this is the median of the others.
        middle = int((len(judges) - 1) * (1 + subsets.shape[1] / len(y)) / 2)
        least = np.partition(sizes, middle, axis=1)[:, middle].min()
        reach = max(self.threshold * SD_PER_MEDIAN * least, 1e-12)
        best = np.square(np.minimum(sizes, reach)).sum(axis=1).argmin()
        return coefs[best], intercepts[best], reach
