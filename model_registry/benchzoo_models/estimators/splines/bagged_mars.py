"""MARS averaged over bootstrap samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from benchzoo_models.estimators.base import Array, Classifier, Regressor, Weighted, generator
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.copies import random_rows, whole_copies
from benchzoo_models.estimators.probabilities import Calibration, calibrate, class_targets
from benchzoo_models.estimators.splines.knots import knot_grid
from benchzoo_models.estimators.splines.mars_terms import TARGET_MARGIN, MarsTerms
from benchzoo_models.estimators.splines.reach import Reach

# Averaging smooths over the knots, so a coarser grid than one fit's does as well.
_MAX_KNOTS = 40
_TOL = 1e-4
# Some dozens of terms need no more rows, and the members together still see most of a large table.
_MOST_DRAWN = 10_000


class _BaggedMars(BaseEstimator):
    def __init__(
        self,
        degree: int = 1,
        max_terms: int = 21,
        n_terms: int | None = None,
        n_estimators: int = 25,
        random_state: Any = None,
    ) -> None:
        self.degree = degree
        self.max_terms = max_terms
        self.n_terms = n_terms
        self.n_estimators = n_estimators
        self.random_state = random_state

    def _grow(self, X: Array, Y: Array, weights: Array | None) -> Array:
        """Fit the members, and return the share of each row's copies that each did not draw."""
        if self.n_estimators < 1:
            raise ValueError(f"n_estimators must be 1 or more, not {self.n_estimators}")
        copies, rng = whole_copies(weights, len(X)), generator(self.random_state)
        n_drawn = self.n_estimators * min(copies.sum(), _MOST_DRAWN)
        draws = random_rows(len(X), n_drawn, rng, weights, True).reshape(self.n_estimators, -1)
        counts = np.array([np.bincount(drawn, minlength=len(X)) for drawn in draws], dtype=float)
        grid = knot_grid(X, _MAX_KNOTS, weights) if copies.sum() <= _MOST_DRAWN else None
        whole, unseen = or_ones(weights, len(X)), (1 - 1 / copies) ** counts
        self._reach, self._members = Reach.of(Y, TARGET_MARGIN), []
        for drawn, missed in zip(counts, unseen, strict=True):
            rows = slice(None) if grid else np.flatnonzero(drawn)
            sizes = (whole * (1 - missed))[rows]
            knots = grid or knot_grid(X[rows], _MAX_KNOTS, sizes)
            own = X[rows], Y[rows], (drawn * whole / copies)[rows], knots
            n_known = whole.sum() if grid else sizes.sum()
            self._members.append(MarsTerms(*own, self.degree, self.max_terms, _TOL, sizes, n_known))
        return unseen

    def _average(self, X: Array, sizes: Sequence[int | None]) -> Array:
        total: Any = sum(self._reach.hold(mars.fitted(X, sizes)) for mars in self._members)
        return total / len(self._members)


class BaggedMARSRegressor(_BaggedMars, Weighted, Regressor):
    """The mean of MARS fits to bootstrap samples (Breiman 1996).

    `degree`, `max_terms` and `n_terms` are those of `MARSRegressor`, for each of `n_estimators`
    members. A member draws at most 10,000 rows, and takes its knots from 40 quantiles of a column.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self._grow(X, y[:, None], weights)

    def _predict(self, X: Array) -> Array:
        return self._average(X, [self.n_terms])[0, :, 0]

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Predictions for each value of `n_terms`."""
        self._fit(X, y, sample_weight)
        return self._average(X_new, values)[:, :, 0]


class BaggedMARSClassifier(_BaggedMars, Weighted, Classifier):
    """`BaggedMARSRegressor` on class indicators, calibrated on its out-of-bag predictions."""

    def _calibrations(
        self, X: Array, y: Array, sizes: Sequence[int | None], weights: Array | None
    ) -> list[Calibration]:
        targets = np.column_stack(class_targets(y))
        unseen = self._grow(X, targets, weights)
        totals = np.zeros((len(sizes), *targets.shape))
        for mars, vote in zip(self._members, unseen, strict=True):
            rows = vote > 0
            totals[:, rows] += vote[rows, None] * self._reach.hold(mars.fitted(X[rows], sizes))
        votes = unseen.sum(axis=0)[:, None]
        # A row that every member drew gets the score that says nothing.
        shares = np.average(targets, axis=0, weights=weights)
        scores = np.where(votes, totals / np.where(votes, votes, 1), shares)
        return [calibrate(of_size, y, weights=weights) for of_size in scores]

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        (self.calibration_,) = self._calibrations(X, y, [self.n_terms], weights)

    def _predict_proba(self, X: Array) -> Array:
        return self.calibration_.probabilities(self._average(X, [self.n_terms])[0])

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[int],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities for each value of `n_terms`."""
        calibrations = self._calibrations(X, y, values, sample_weight)
        pairs = zip(calibrations, self._average(X_new, values), strict=True)
        return np.array([calibration.probabilities(scores) for calibration, scores in pairs])
