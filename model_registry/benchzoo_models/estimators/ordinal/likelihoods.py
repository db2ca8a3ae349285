"""Likelihoods of ordered classes that have one score per row and one intercept per cut.

Cut j lies between classes j and j + 1, and its logit is `intercepts[j] + score`.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.case_weights import or_ones


class Evaluation(NamedTuple):
    loss: float
    """Summed over the rows, by their weights."""
    residuals: Array
    """Minus each row's weighted derivative in its score."""
    pull: Array
    """Minus the derivative in each intercept."""
    trial_residuals: Array
    trial_curvatures: Array
    intercepts: Array


class CutLikelihood:
    """A sum over binary trials, in each of which a row passes a cut or does not."""

    def __init__(self, codes: Array, weights: Array | None = None, n_classes: int = 0) -> None:
        self.codes, self.weights = codes, or_ones(weights, len(codes))
        self.class_weights = np.bincount(codes, self.weights, n_classes)
        self.total, self.n_cuts = float(self.weights.sum()), len(self.class_weights) - 1
        below = codes - np.arange(self.n_cuts)[:, None]
        self.cuts, self.rows = np.nonzero(self._is_trial(below))
        self._signs = np.where(codes[self.rows] > self.cuts, 1.0, -1.0)
        self._trial_weights = self.weights[self.rows]
        self._signed_weights = self._signs * self._trial_weights

    def _is_trial(self, below: Array) -> Array:
        """Cuts × rows, from each row's class less each cut."""
        raise NotImplementedError

    def null_intercepts(self) -> Array:
        raise NotImplementedError

    @staticmethod
    def shares_above(logits: Array) -> Array:
        """P(y > j), with the cuts on the last axis."""
        raise NotImplementedError

    @classmethod
    def probabilities(cls, scores: Array, intercepts: Array) -> Array:
        """Rows × classes. Leading axes of both are kept."""
        above = cls.shares_above(scores[..., None] + intercepts[..., None, :])
        return class_shares(above)

    def evaluate(self, scores: Array, intercepts: Array) -> Evaluation:
        margins = self._signs * (intercepts.take(self.cuts) + scores.take(self.rows))
        odds, wrong = np.exp(-np.abs(margins)), np.minimum(margins, 0)
        likelier = 1 / (1 + odds)
        loss = self._trial_weights @ (np.log1p(odds) - wrong)
        residuals = self._signed_weights * likelier * np.where(wrong, 1, odds)
        curvatures = self._trial_weights * odds * likelier * likelier
        by_cut = np.bincount(self.cuts, residuals, self.n_cuts)
        return Evaluation(loss, self.by_row(residuals), by_cut, residuals, curvatures, intercepts)

    def by_row(self, trials: Array) -> Array:
        return np.bincount(self.rows, trials, len(self.codes))

    def intercept_information(self, at: Evaluation) -> Array:
        return np.diag(np.bincount(self.cuts, at.trial_curvatures, self.n_cuts))

    def information(self, at: Evaluation, columns: Array) -> Array:
        """Second derivatives in the slopes of columns × rows, and then the intercepts."""
        size = len(columns)
        information = np.empty((size + self.n_cuts,) * 2)
        rooted = columns * np.sqrt(self.by_row(at.trial_curvatures))
        information[:size, :size] = rooted @ rooted.T
        information[size:, :size] = self._spread(at.trial_curvatures) @ columns.T
        information[:size, size:] = information[size:, :size].T
        information[size:, size:] = self.intercept_information(at)
        return information

    def row_pulls(self, at: Evaluation) -> Array:
        """Cuts × rows: each row's part of `at.pull`."""
        return self._spread(at.trial_residuals)

    def _spread(self, trials: Array) -> Array:
        table = np.zeros((self.n_cuts, len(self.codes)))
        table[self.cuts, self.rows] = trials
        return table

    def _weights_above(self) -> Array:
        return np.cumsum(self.class_weights[:0:-1])[::-1]


class ContinuationRatio(CutLikelihood):
    """A cut's logit is that of P(y > j | y ≥ j), so a row tries each cut until it fails one."""

    def _is_trial(self, below: Array) -> Array:
        return below >= 0

    def null_intercepts(self) -> Array:
        return np.log(self._weights_above() / self.class_weights[:-1])

    @staticmethod
    def shares_above(logits: Array) -> Array:
        return np.cumprod(expit(logits), axis=-1)


class CumulativeLogit(CutLikelihood):
    """A cut's logit is that of P(y > j), so the intercepts fall.

    For the logistic F, F(a) − F(b) = F(a) F(−b) (1 − exp(b − a)). So a row passes the cut below its
    class and fails the one above, and the last factor is the same for its whole class.
    """

    def _is_trial(self, below: Array) -> Array:
        return (below == 0) | (below == 1)

    def null_intercepts(self) -> Array:
        return np.log(self._weights_above() / np.cumsum(self.class_weights[:-1]))

    @staticmethod
    def shares_above(logits: Array) -> Array:
        return expit(logits)

    def evaluate(self, scores: Array, intercepts: Array) -> Evaluation:
        at, gaps = super().evaluate(scores, intercepts), intercepts[:-1] - intercepts[1:]
        if (gaps <= 0).any():
            return at._replace(loss=np.inf)
        inner = self.class_weights[1:-1]
        pushes = inner * _gap_slopes(intercepts)
        at.pull[:-1] += pushes
        at.pull[1:] -= pushes
        return at._replace(loss=at.loss - inner @ np.log(-np.expm1(-gaps)))

    def intercept_information(self, at: Evaluation) -> Array:
        slopes, contrasts = _gap_slopes(at.intercepts), self._gap_contrasts()
        stiffness = self.class_weights[1:-1] * slopes * (1 + slopes)
        return super().intercept_information(at) + contrasts * stiffness @ contrasts.T

    def row_pulls(self, at: Evaluation) -> Array:
        by_class = np.pad(self._gap_contrasts() * _gap_slopes(at.intercepts), [(0, 0), (1, 1)])
        return super().row_pulls(at) + by_class[:, self.codes] * self.weights

    def _gap_contrasts(self) -> Array:
        return np.eye(self.n_cuts, self.n_cuts - 1) - np.eye(self.n_cuts, self.n_cuts - 1, -1)


def _gap_slopes(intercepts: Array) -> Array:
    """The derivative of log(1 − exp(−gap))."""
    falls = intercepts[1:] - intercepts[:-1]
    return -np.exp(falls) / np.expm1(falls)


def class_shares(above: Array) -> Array:
    """Each class's probability from P(y > j), both on the last axis."""
    return np.maximum(-np.diff(above, axis=-1, prepend=1, append=0), 0)
