"""The one way from a regressor's output or a margin to class probabilities.

Platt's (1999) scaling with his smoothed targets, for any number of classes: a softmax of
`slope · score + intercept`, with one slope and an intercept per class.

A score of one class against the rest can say little about a class that lies between others. A
discriminant analysis of all the scores unmasks it (Hastie, Tibshirani and Buja 1994), so its
scores take their place where they fit clearly better.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.base import clone, is_classifier

from benchzoo_models.estimators.base import Array, Classifier, Weighted, generator, indicators
from benchzoo_models.estimators.case_weights import or_ones, total_weight, weighted, weights_of
from benchzoo_models.estimators.coupling import coupled, weighted_pairs
from benchzoo_models.estimators.solvers.one_slope import fit_one_slope
from benchzoo_models.weights import accepts, weight_parameters

# A slope and an intercept from this many rows add about a thousandth to the Brier score.
_ENOUGH_ROWS, _ENOUGH_OF_A_CLASS = 1000, 300

Scorer = Callable[[Array, Array, Array, Array | None], Array]
"""Fits to X and y, and scores new rows. The weights of X's rows come last."""


class Calibration(NamedTuple):
    slopes: Array
    """Scores × classes."""
    intercepts: Array

    def logits(self, scores: Array) -> Array:
        return _per_class(scores) @ self.slopes + self.intercepts

    def probabilities(self, scores: Array) -> Array:
        return softmax(self.logits(scores), axis=1)


def calibrate(
    scores: Array,
    codes: Array,
    rivals: int = 1,
    fitted: Array | None = None,
    weights: Array | None = None,
) -> Calibration:
    """Fit to scores that are rows × classes or, for two classes, one per row for class 1.

    A flexible model needs scores from fits that did not see the row. Platt's doubt about a row's
    class is shared among `rivals` calibrations, where that many will be coupled.

    Leave-one-out scores differ from the `fitted` ones by a function of the row's class, which a
    discriminant analysis would find and new rows would lack. So pass those too.
    """
    scores = _per_class(scores)
    k = scores.shape[1]
    doubt = 1 / (rivals * (np.bincount(codes, weights)[codes] + 2))[:, None]
    is_own = np.eye(k, dtype=bool)[codes]
    if k == 2:
        slope, intercepts, _ = _one_slope(scores, np.where(is_own, 1 - doubt, doubt), weights)
        return Calibration(slope * np.eye(k), intercepts)
    mixing, offsets = _discriminants(scores if fitted is None else fitted, is_own, weights)
    mixed = scores @ mixing
    # Doubt in favour of a class that is far away would flatten the slope for all.
    confusions = softmax(np.where(is_own, -np.inf, mixed + offsets), axis=1)
    targets = np.where(is_own, 1 - doubt, doubt * np.maximum(confusions, 1e-12))
    slope, intercepts, loss = _one_slope(scores, targets, weights)
    if slope > 0:
        mixed_slope, mixed_intercepts, mixed_loss = _one_slope(mixed, targets, weights)
        # Akaike's criterion.
        if mixed_loss + (k - 1) ** 2 < loss:
            return Calibration(mixed_slope * mixing, mixed_intercepts)
    return Calibration(slope * np.eye(k), intercepts)


def _one_slope(scores: Array, targets: Array, weights: Array | None) -> tuple[float, Array, float]:
    """The slope, the intercepts and their loss."""
    log_shares = np.log(_mean(targets, weights))
    centre = _mean(scores, weights)
    spread = float(np.sqrt(_mean((scores - centre) ** 2, weights).mean()))
    if spread > 1e-10 * np.abs(centre).max():
        counts = or_ones(weights, len(scores))
        point, loss = fit_one_slope((scores - centre) / spread, targets, counts, log_shares)
        # Held-out scores of a model that learned nothing slope downwards; that is no signal.
        if (slope := point[0] / spread) > 0:
            # The sum of the intercepts is free, and drifts by rounding error.
            drift = (point[1:] - log_shares).sum() / len(log_shares)
            return slope, point[1:] - drift - slope * centre, loss
    return 0.0, log_shares, np.inf


def _mean(rows: Array, weights: Array | None) -> Array:
    return rows.mean(axis=0) if weights is None else weights @ rows / weights.sum()


def _discriminants(scores: Array, is_own: Array, weights: Array | None) -> tuple[Array, Array]:
    """A linear discriminant analysis of the scores: slopes (scores × classes) and intercepts."""
    centre = _mean(scores, weights)
    centred = scores - centre
    members = weighted(is_own.T, weights)
    sizes = members.sum(axis=1)
    means = members @ centred / np.where(sizes, sizes, 1)[:, None]
    within = centred - is_own @ means
    # Scores that sum to a constant have a singular covariance.
    squares = np.vdot(weighted(centred.T, weights).T, centred)
    ridge = (1e-5 * squares / len(means) or 1.0) * np.eye(len(means))
    scatter = weighted(within.T, weights) @ within + ridge
    slopes = total_weight(scores, weights) * np.linalg.solve(scatter, means.T)
    return slopes, -np.vecdot(centre + means / 2, slopes.T)


def _per_class(scores: Array) -> Array:
    scores = np.asarray(scores, dtype=np.float64).reshape(len(scores), -1)
    if scores.shape[1] == 1:
        return np.column_stack([np.zeros(len(scores)), scores])
    return np.ascontiguousarray(scores)


def class_targets(codes: Array) -> list[Array]:
    """The 0/1 targets for a regressor: one for two classes, otherwise one per class."""
    columns = np.ascontiguousarray(indicators(codes).T)
    return list(columns[1:] if len(columns) == 2 else columns)


def class_codes(targets: Array) -> Array:
    """The inverse of `class_targets`."""
    return targets.argmax(axis=0) if len(targets) > 1 else targets[0].astype(np.int64)


def held_out_scores(
    X: Array, y: Array, scores: Scorer, folds: int, order: Array, weights: Array | None = None
) -> tuple[Array, Array, Array | None]:
    """Each stratified fold's scores from the other folds, with those rows' classes and weights.

    The rows are dealt out in `order`, each whole whatever it weighs. The last folds are left
    unscored if the first give enough.
    """
    if weights is not None:
        # A fold heavy in one class leaves the others light in it, which biases its scores.
        order = order[np.argsort(weights[order], kind="stable")]
    fold = np.empty(len(y), dtype=np.int64)
    fold[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % folds
    # The only row of a class must be in every training set.
    alone = np.bincount(y)[y] == 1
    parts, scored = [], order[:0]
    for held in (fold == f for f in np.unique(fold)):
        known = ~held | alone
        parts.append(scores(X[known], y[known], X[held], weights_of(known, weights)))
        scored = np.append(scored, np.flatnonzero(held))
        rarest = np.bincount(y[scored], minlength=y.max() + 1).min()
        if len(scored) >= _ENOUGH_ROWS and rarest >= _ENOUGH_OF_A_CLASS:
            break
    return np.concatenate(parts), y[scored], weights_of(scored, weights)


class ScoreClassifier(Weighted, Classifier):
    """A classifier with probabilities, from a regressor or from a classifier's margin.

    A regressor is fitted to each pair of classes as 0 and 1, and the pairs' probabilities are
    coupled (Wu, Lin and Weng 2004), as in libsvm, except that a row's pairs share the doubt in
    Platt's targets, which would otherwise add up over many classes. The scores that set the
    probabilities come from `folds` inner folds, or from the training fit when `folds` is 0, which
    suits only models too stiff to fit noise. Inner folds stop once they have scored 1,000 rows and
    300 of each class. It takes case weights if `estimator` does.
    """

    def __init__(self, estimator: Any, folds: int = 3, random_state: Any = None) -> None:
        self.estimator = estimator
        self.folds = folds
        self.random_state = random_state

    @property
    def takes_weights(self) -> bool:
        path = getattr(self.estimator, "predict_path", None)
        on_path = path is None or accepts(path, "sample_weight")
        return on_path and bool(weight_parameters(self.estimator))

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        if weights is not None and not weight_parameters(self.estimator):
            raise ValueError(f"{type(self.estimator).__name__} does not take sample_weight")
        whole = [(X, y, weights)]
        parts = whole if is_classifier(self.estimator) else weighted_pairs(X, y, weights)
        rivals = 1 if is_classifier(self.estimator) else y.max()
        fits = [self._fit_part(*part, rivals) for part in parts]
        self.estimators_, self.calibrations_ = zip(*fits, strict=True)

    def _predict_proba(self, X: Array) -> Array:
        parts = zip(self.estimators_, self.calibrations_, strict=True)
        return coupled([calibration.probabilities(_scores(fit, X)) for fit, calibration in parts])

    def predict_path(
        self,
        X: Array,
        y: Array,
        X_new: Array,
        values: Sequence[Any],
        sample_weight: Array | None = None,
    ) -> Array:
        """Probabilities along the path of a regressor that has `predict_path`."""
        parts = weighted_pairs(X, y, sample_weight)
        paths = [self._pair_path(*pair, y.max(), X_new, values) for pair in parts]
        return np.array([coupled(pairs) for pairs in zip(*paths, strict=True)])

    def _fit_part(
        self, X: Array, y: Array, weights: Array | None, rivals: int
    ) -> tuple[Any, Calibration]:
        names = [] if weights is None else weight_parameters(self.estimator)

        def fit(X: Array, y: Array, weights: Array | None) -> Any:
            target = y if is_classifier(self.estimator) else 1.0 * y
            return clone(self.estimator).fit(X, target, **dict.fromkeys(names, weights))

        def scores(X: Array, y: Array, new: Array, weights: Array | None) -> Array:
            return _scores(fit(X, y, weights), new)

        fitted = fit(X, y, weights)
        if self.folds:
            known, codes, weights = self._held_out(X, y, scores, weights)
        else:
            known, codes = _scores(fitted, X), y
        return fitted, calibrate(known, codes, rivals, weights=weights)

    def _pair_path(
        self,
        X: Array,
        y: Array,
        weights: Array | None,
        rivals: int,
        X_new: Array,
        values: Sequence[Any],
    ) -> list[Array]:
        def scores(X: Array, y: Array, new: Array, weights: Array | None) -> Array:
            named = {} if weights is None else {"sample_weight": weights}
            path = deepcopy(self.estimator).predict_path(X, 1.0 * y, new, values, **named)
            return np.transpose(path)

        if self.folds:
            new = scores(X, y, X_new, weights)
            known, codes, weights = self._held_out(X, y, scores, weights)
        else:
            both = scores(X, y, np.vstack([X, X_new]), weights)
            (known, new), codes = np.split(both, [len(X)]), y
        return [
            calibrate(known[:, v], codes, rivals, weights=weights).probabilities(new[:, v])
            for v in range(len(values))
        ]

    def _held_out(
        self, X: Array, y: Array, scores: Scorer, weights: Array | None
    ) -> tuple[Array, Array, Array | None]:
        shuffled = generator(self.random_state).permutation(len(y))
        return held_out_scores(X, y, scores, self.folds, shuffled, weights)


def _scores(fitted: Any, X: Array) -> Array:
    if not is_classifier(fitted):
        return fitted.predict(X)
    if hasattr(fitted, "decision_function"):
        return fitted.decision_function(X)
    return np.eye(len(fitted.classes_))[fitted.predict(X)]
