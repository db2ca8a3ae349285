"""Gaussian processes whose hyperparameters maximise the evidence."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_triangular

from benchzoo_models.estimators.base import (
    Array,
    Classifier,
    Probabilistic,
    Weighted,
    centre_and_scale,
)
from benchzoo_models.estimators.case_weights import or_ones
from benchzoo_models.estimators.coupling import coupled_log_odds, pair_targets
from benchzoo_models.estimators.kernel.gp_evidence import (
    Evidence,
    Hyperparameters,
    labelled,
    latent_mode,
    logistic_evidence,
    maximise,
    neighbourhoods,
    normal_evidence,
)
from benchzoo_models.estimators.kernels import Kernel, Scaling, row_blocks
from benchzoo_models.estimators.solvers.algebra import factorise, solve
from benchzoo_models.estimators.solvers.laplace import log_odds

# Of amplitude times case weight. Beyond it, a heavy row's noise is lost in rounding.
_MOST_SIGNAL = 1e9


class _Process:
    dual_coef_: Array
    intercept_: Array
    length_scale_: Array | dict[str, float]

    def __init__(
        self, kernel: str = "rbf", degree: int = 2, ard: bool = False, block_rows: int | None = None
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.ard = ard
        self.block_rows = block_rows

    def _blocks(self, X: Array, weights: Array | None) -> list[Array]:
        self.scaling_ = Scaling.of(X, self.kernel, weights)
        automatic = 256 if len(X) <= 256 else int(np.clip(8 * X.shape[1], 128, 400))
        return neighbourhoods(self.scaling_(X), self.block_rows or automatic)

    def _covariance(
        self, X: Array, blocks: list[Array], evidence: Evidence, largest: float, counts: Array
    ) -> Array:
        """Choose the hyperparameters and return the training rows' prior covariance."""
        Z, kernel = self.scaling_(X), Kernel(self.kernel, 1.0, self.degree)
        parts = [Z[rows] for rows in blocks]
        n_rows = sum(counts[rows].sum() for rows in blocks)
        largest = float(np.clip(_MOST_SIGNAL / counts.max(), 1e-2, largest))
        start = Hyperparameters(8.0, np.ones(1))
        found = maximise(evidence, kernel, parts, start, largest, n_rows)
        if self.ard and X.shape[1] > 1:
            start = found._replace(widths=np.repeat(found.widths, X.shape[1]))
            found = maximise(evidence, kernel, parts, start, largest, n_rows)
        self.amplitude_, self.length_scale_ = found.amplitude, found.widths * self.scaling_.scale
        # One width stays in the kernel, so that the rows' inner products can be shared.
        self.kernel_ = kernel._replace(width=found.widths[0])
        self.stretch_ = found.widths[0] / found.widths
        self.rows_ = Z * self.stretch_
        covariance = self.kernel_.gram(self.rows_)
        covariance *= self.amplitude_
        return covariance

    def describe_in(self, names: Sequence[str], centre: Array, scale: Array) -> None:
        """Restate `length_scale_` by name, for X that was (columns − centre) / scale."""
        widths = self.kernel_.width / self.stretch_ * self.scaling_.scale
        self.length_scale_ = dict(zip(names, (widths * scale).tolist(), strict=True))

    def _latent(self, X: Array) -> Array:
        Z = self.scaling_(X) * self.stretch_
        return self.kernel_.expansion(Z, self.rows_, self.dual_coef_) + self.intercept_


class GaussianProcessRegressor(_Process, Weighted, Probabilistic):
    """The posterior mean of a Gaussian process (Rasmussen and Williams 2006).

    `kernel` and `degree` are those of `Kernel`. The length scale (with `ard`, one per column),
    the signal variance and the noise variance maximise the evidence, under weak priors. That
    search takes blocks of at most `block_rows` neighbouring rows as independent (by default 128
    to 400, growing with the columns) and sees about 2,000 rows at most. The posterior is exact.
    A weighted row lies whole in one block. Like repeated rows, whole-number weights are evidence
    that there is no noise; weights of mean 1 only share the noise out.

    `length_scale_` is in the units of X; `amplitude_` is signal variance over noise variance.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        self.intercept_, scale = centre_and_scale(y, weights)
        counts = or_ones(weights, len(y))
        blocks, centred = self._blocks(X, weights), y - self.intercept_
        evidence = normal_evidence(
            [centred[rows] / scale for rows in blocks], [counts[rows] for rows in blocks]
        )
        covariance = self._covariance(X, blocks, evidence, 1e7, counts)
        self.dual_coef_ = self.amplitude_ * solve(factorise(covariance, 1 / counts), centred)
        self.noise_variance_ = float(centred @ self.dual_coef_ / self.amplitude_ / counts.sum())
        self._counts = counts

    def _variance(self, X: Array) -> Array:
        # Factorised again, as a matrix of rows × rows would swell every fitted model.
        factor = factorise(self.amplitude_ * self.kernel_.gram(self.rows_), 1 / self._counts)
        Z, signal = self.scaling_(X) * self.stretch_, np.empty(len(X))
        for rows in row_blocks(len(Z), max(len(factor), 256)):
            cross = self.amplitude_ * self.kernel_(self.rows_, Z[rows])
            known = np.sum(solve_triangular(factor, cross, lower=True) ** 2, axis=0)
            signal[rows] = self.amplitude_ * self.kernel_(Z[rows], Z[rows]).diagonal() - known
        return self.noise_variance_ * (1 + np.maximum(signal, 0))

    def _predict(self, X: Array) -> Array:
        return self._latent(X)


class GaussianProcessClassifier(_Process, Weighted, Classifier):
    """A logistic Gaussian process under Laplace's approximation (Williams and Barber 1998).

    The parameters are `GaussianProcessRegressor`'s; `amplitude_` is the prior variance of the log
    odds. Probabilities are taken at the posterior mode. More than two classes are fitted in pairs
    with one shared kernel, and their probabilities coupled.
    """

    def _fit(self, X: Array, y: Array, weights: Array | None = None) -> None:
        blocks, targets = self._blocks(X, weights), pair_targets(y)
        evidence = logistic_evidence(targets, blocks, weights)
        covariance = self._covariance(X, blocks, evidence, 1e3, or_ones(weights, len(y)))
        self.intercept_, self.dual_coef_ = np.zeros(len(targets)), np.zeros((len(y), len(targets)))
        for pair, target in enumerate(targets):
            known, own, cells = labelled(target, weights)
            self.intercept_[pair] = mean = log_odds(known, own)
            terms = math.comb(X.shape[1] + self.degree, self.degree)
            has_low_rank = self.kernel == "poly" and terms < len(known) / 2
            zeros = np.zeros(len(known))
            mode = latent_mode(covariance[cells], known, mean, zeros, has_low_rank, own)
            self.dual_coef_[~np.isnan(target), pair] = self.amplitude_ * mode

    def _predict_proba(self, X: Array) -> Array:
        return coupled_log_odds(self._latent(X))
