"""The one way from a regressor's output or a margin to class probabilities.

Platt's (1999) scaling with his smoothed targets, for any number of classes: a softmax of
`slope · score + intercept`, with one slope and an intercept per class.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy.special import softmax
from sklearn.base import clone, is_classifier

from benchzoo_models.estimators.base import Array, Classifier, generator, indicators

# A slope and an intercept from this many rows add about a thousandth to the Brier score.
_ENOUGH_ROWS, _ENOUGH_OF_A_CLASS = 1000, 300


class Calibration(NamedTuple):
    slope: float
    intercepts: Array

    def probabilities(self, scores: Array) -> Array:
        return softmax(self.slope * _per_class(scores) + self.intercepts, axis=1)


def calibrate(scores: Array, codes: Array) -> Calibration:
    """Fit to scores that are rows × classes or, for two classes, one per row for class 1.

    A flexible model needs scores from fits that did not see the row.
    """
    scores = _per_class(scores)
    counts = np.bincount(codes, minlength=scores.shape[1])
    doubt = 1 / (counts[codes] + 2)[:, None]
    is_own = np.eye(len(counts), dtype=bool)[codes]
    targets = np.where(is_own, 1 - doubt, doubt / (len(counts) - 1))
    log_shares = np.log(targets.mean(axis=0))
    centre = scores.mean(axis=0)
    spread = float(np.std(scores - centre))
    if spread > 1e-10 * np.abs(centre).max():
        slope, *intercepts = _newton((scores - centre) / spread, targets, log_shares)
        # Held-out scores of a model that learned nothing slope downwards; that is no signal.
        if slope > 0:
            return Calibration(slope / spread, np.array(intercepts) - slope / spread * centre)
    return Calibration(0.0, log_shares)


def _per_class(scores: Array) -> Array:
    scores = np.asarray(scores, dtype=np.float64).reshape(len(scores), -1)
    if scores.shape[1] == 1:
        return np.column_stack([np.zeros(len(scores)), scores])
    return np.ascontiguousarray(scores)


def _newton(scores: Array, targets: Array, log_shares: Array) -> Array:
    point = np.concatenate([[0.0], log_shares])
    ridge = 1e-9 * len(scores) * np.eye(len(point))
    loss, gradient, hessian = _derivatives(point, scores, targets)
    for _ in range(50):
        step = np.linalg.solve(hessian + ridge, gradient)
        if gradient @ step < 1e-10 * len(scores):
            return point - step
        for _ in range(30):
            attempt = _derivatives(point - step, scores, targets)
            if attempt[0] <= loss:
                break
            step /= 2
        point = point - step
        loss, gradient, hessian = attempt
    return point


@njit(cache=True)
def _derivatives(point: Array, scores: Array, targets: Array) -> tuple[float, Array, Array]:
    n_rows, k = scores.shape
    loss, gradient, hessian = 0.0, np.zeros(k + 1), np.zeros((k + 1, k + 1))
    p = np.empty(k)
    for i in range(n_rows):
        top, total, mean_score = -np.inf, 0.0, 0.0
        for c in range(k):
            p[c] = point[0] * scores[i, c] + point[c + 1]
            loss -= targets[i, c] * p[c]
            top = max(top, p[c])
        for c in range(k):
            p[c] = np.exp(p[c] - top)
            total += p[c]
        loss += top + np.log(total)
        for c in range(k):
            p[c] /= total
            mean_score += p[c] * scores[i, c]
        for c in range(k):
            offset = scores[i, c] - mean_score
            gradient[0] += (p[c] - targets[i, c]) * scores[i, c]
            gradient[c + 1] += p[c] - targets[i, c]
            hessian[0, 0] += p[c] * offset * offset
            hessian[0, c + 1] += p[c] * offset
            hessian[c + 1, 0] += p[c] * offset
            hessian[c + 1, c + 1] += p[c]
            for d in range(k):
                hessian[c + 1, d + 1] -= p[c] * p[d]
    return loss, gradient, hessian


def class_targets(codes: Array) -> list[Array]:
    """The 0/1 targets for a regressor: one for two classes, otherwise one per class."""
    columns = np.ascontiguousarray(indicators(codes).T)
    return list(columns[1:] if len(columns) == 2 else columns)


def class_codes(targets: Array) -> Array:
    """The inverse of `class_targets`."""
    return targets.argmax(axis=0) if len(targets) > 1 else targets[0].astype(np.int64)


def held_out_scores(
    X: Array, y: Array, scores: Callable[[Array, Array, Array], Array], folds: int, order: Array
) -> tuple[Array, Array]:
    """Each stratified fold's `scores(X, y, X_new)` from the other folds, and the rows' classes.

    The rows are dealt out in `order`. The last folds are left unscored if the first give enough.
    """
    fold = np.empty(len(y), dtype=np.int64)
    fold[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % folds
    # The only row of a class must be in every training set.
    alone = np.bincount(y)[y] == 1
    parts, codes = [], y[:0]
    for held in (fold == f for f in np.unique(fold)):
        parts.append(scores(X[~held | alone], y[~held | alone], X[held]))
        codes = np.append(codes, y[held])
        rarest = np.bincount(codes, minlength=y.max() + 1).min()
        if len(codes) >= _ENOUGH_ROWS and rarest >= _ENOUGH_OF_A_CLASS:
            break
    return np.concatenate(parts), codes


class ScoreClassifier(Classifier):
    """A classifier with probabilities, from a regressor or from a classifier's margin.

    A regressor is fitted to class indicators. The scores that set the probabilities come from
    `folds` inner folds, or from the training fit when `folds` is 0, which suits only models too
    stiff to fit noise. Inner folds stop once they have scored 1,000 rows and 300 of each class.
    """

    def __init__(self, estimator: Any, folds: int = 3, random_state: Any = None) -> None:
        self.estimator = estimator
        self.folds = folds
        self.random_state = random_state

    def _fit(self, X: Array, y: Array) -> None:
        self.estimators_ = self._fit_parts(X, y)
        if self.folds:
            known = self._held_out(X, y, lambda X, y, new: _scores(self._fit_parts(X, y), new))
        else:
            known = _scores(self.estimators_, X), y
        self.calibration_ = calibrate(*known)

    def _predict_proba(self, X: Array) -> Array:
        return self.calibration_.probabilities(_scores(self.estimators_, X))

    def predict_path(self, X: Array, y: Array, X_new: Array, values: Sequence[Any]) -> Array:
        """Probabilities along the path of a regressor that has `predict_path`."""

        def path_scores(X: Array, y: Array, new: Array) -> Array:
            paths = [
                deepcopy(self.estimator).predict_path(X, t, new, values) for t in class_targets(y)
            ]
            return np.transpose(paths, (2, 1, 0))

        if self.folds:
            (known, codes), new = self._held_out(X, y, path_scores), path_scores(X, y, X_new)
        else:
            (known, new), codes = np.split(path_scores(X, y, np.vstack([X, X_new])), [len(X)]), y
        return np.array(
            [calibrate(known[:, v], codes).probabilities(new[:, v]) for v in range(len(values))]
        )

    def _fit_parts(self, X: Array, y: Array) -> list[Any]:
        targets = [y] if is_classifier(self.estimator) else class_targets(y)
        return [clone(self.estimator).fit(X, target) for target in targets]

    def _held_out(
        self, X: Array, y: Array, scores: Callable[[Array, Array, Array], Array]
    ) -> tuple[Array, Array]:
        shuffled = generator(self.random_state).permutation(len(y))
        return held_out_scores(X, y, scores, self.folds, shuffled)


def _scores(parts: list[Any], X: Array) -> Array:
    if not is_classifier(parts[0]):
        return np.column_stack([part.predict(X) for part in parts])
    if hasattr(parts[0], "decision_function"):
        return parts[0].decision_function(X)
    return np.eye(len(parts[0].classes_))[parts[0].predict(X)]
