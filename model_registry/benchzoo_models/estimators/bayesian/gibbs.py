"""One Gibbs sampler for linear and logistic models under any conditionally Gaussian prior.

The coefficients are drawn together, so that collinear columns do not slow the chain, by solving a
perturbed ridge problem (Bhattacharya, Chakraborty and Mallick 2016). The estimates average each
draw's conditional mean, which varies less than the draw.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchzoo_models.estimators.base import Array, centre_and_scale
from benchzoo_models.estimators.bayesian.polya_gamma import polya_gamma, polya_gamma_sums
from benchzoo_models.estimators.bayesian.priors import Prior
from benchzoo_models.estimators.bayesian.ridge import ridge_posterior
from benchzoo_models.estimators.case_weights import freedom, total_weight, weighted
from benchzoo_models.estimators.solvers.likelihoods import Likelihood
from benchzoo_models.estimators.solvers.ridge_system import RidgeSystem, WeightedRows

MAX_VARIANCE = 1e8
"""Where the data fit exactly, the variances would grow without end."""


class Draw(NamedTuple):
    """One pass of the sampler, with a row per output."""

    coef: Array
    """The conditional means, the intercept last."""
    included: Array


class _Chain:
    """One equation's coefficients. The state `draw` is in units of the noise's `scale`."""

    def __init__(
        self,
        Z: Array,
        y: Array,
        prior: Prior,
        rng: np.random.Generator,
        noise_df: float | None,
        weights: Array | None,
    ) -> None:
        """The noise is 1 unless it has degrees of freedom to be drawn from."""
        self.prior, self.rng, self.noise_df = prior, rng, noise_df
        if prior.is_sparse and Z.shape[1] >= total_weight(Z, weights):
            # Once the columns fit every row, no single one can leave.
            self.draw = np.zeros(Z.shape[1])
            self.scale = float(centre_and_scale(y, weights)[1]) if noise_df else 1.0
            return
        # The prior's own scale moves slowly among many columns, so it starts where ridge puts it.
        start = ridge_posterior(Z.T, y, unit_noise=not noise_df, weights=weights)
        self.scale = start.noise
        variances = np.full(Z.shape[1], start.variance)
        design = Z if weights is None else Z * np.sqrt(weights)[:, None]
        spread = self._perturbation(RidgeSystem(design, variances), design, variances)
        self.draw = start.coef / self.scale + spread

    def step(self, design: Array, target: Array) -> None:
        """Redraw the variances, then the noise and the coefficients together."""
        drawn = self.prior.variances(self.draw, design, target / self.scale, self.rng)
        self.variances = np.minimum(drawn, MAX_VARIANCE)
        active = np.flatnonzero(self.variances)
        variances = self.variances[active]
        if len(active) < len(drawn):
            design = design[:, active]
        self.mean, self.draw = np.zeros(len(drawn)), np.zeros(len(drawn))
        if len(active):
            system = RidgeSystem(design, variances)
            self.mean[active] = system.solve(target)
            self.draw[active] = self._perturbation(system, design, variances)
        if self.noise_df:
            mean = self.mean[active]
            residuals = target - design @ mean
            squares = residuals @ residuals + mean @ (mean / variances)
            self.scale = float(np.sqrt(squares / self.rng.chisquare(self.noise_df)))
        self.draw += self.mean / self.scale

    def _perturbation(self, system: RidgeSystem, design: Array, variances: Array) -> Array:
        from_prior = np.sqrt(variances) * self.rng.standard_normal(len(variances))
        return system.solve(self.rng.standard_normal(len(design)), from_prior)


def sample_linear(
    columns: Array, likelihood: Likelihood, prior: Prior, rng: np.random.Generator
) -> Iterator[Draw]:
    """The intercept and the log of the noise are flat a priori."""
    Z, y, weights = columns.T, likelihood.targets[0], likelihood.weights
    chain = _Chain(Z, y, prior, rng, freedom(likelihood.total, 1), weights)
    if weights is not None:
        Z, y = Z * np.sqrt(weights)[:, None], y * np.sqrt(weights)
    if len(Z) > Z.shape[1]:
        # The triangular factor has the same cross-products in fewer rows.
        factor = np.asarray(np.linalg.qr(np.vstack([Z.T, y]).T, mode="r"))
        Z, y = np.asfortranarray(factor[:, :-1]), factor[:, -1].copy()
    while True:
        chain.step(Z, y)
        yield Draw(np.append(chain.mean, 0.0)[None], chain.variances[None] > 0)


def sample_logistic(
    columns: Array, likelihood: Likelihood, prior: Prior, rng: np.random.Generator
) -> Iterator[Draw]:
    """Given the other classes' scores, each class's equation is a logistic regression."""
    Z, members, counts = columns.T, likelihood.targets, likelihood.weights
    # Near the fit without columns, a logistic fit is this least squares fit with unit noise.
    chains = []
    for own in members:
        share, sd = centre_and_scale(own, counts)
        chains.append(_Chain(Z * sd, (own - share) / sd, prior, rng, None, counts))
    scores = np.repeat(likelihood.null_scores[:, None], len(Z), axis=1)
    while True:
        coef = np.empty((len(chains), len(columns) + 1))
        for c, chain in enumerate(chains):
            rivals = _log_sum_exp(np.delete(scores, c, axis=0)) if len(chains) > 1 else 0.0
            logits = scores[c] - rivals
            if counts is None:
                weights = polya_gamma(logits, rng)
            else:
                weights = polya_gamma_sums(logits, counts, rng)
            working = weighted(members[c] - 0.5, counts) / weights + rivals
            rows = WeightedRows(Z, weights)
            chain.step(rows.design, rows.target(working))
            level = rows.intercept(working, chain.draw) + rng.normal() / np.sqrt(weights.sum())
            scores[c] = Z @ chain.draw + level
            coef[c, :-1], coef[c, -1] = chain.mean, rows.intercept(working, chain.mean)
        yield Draw(coef, np.array([chain.variances > 0 for chain in chains]))


def _log_sum_exp(scores: Array) -> Array:
    # SciPy's takes longer than the rest of a step on a small table.
    top = scores.max(axis=0)
    return top + np.log(np.exp(scores - top).sum(axis=0))
