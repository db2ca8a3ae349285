"""Bayesian linear models against posteriors worked out by brute force, and known supports."""

import itertools

import numpy as np
import pytest
from scipy.special import betaln, log_expit, softmax
from sklearn.linear_model import ARDRegression, BayesianRidge
from sklearn.preprocessing import scale

from benchzoo_models import default_registry
from benchzoo_models.estimators.bayesian import sampled
from benchzoo_models.estimators.bayesian.ard import ARDClassifier, ARDRegressor
from benchzoo_models.estimators.bayesian.polya_gamma import polya_gamma
from benchzoo_models.estimators.bayesian.ridge import BayesRidgeClassifier, BayesRidgeRegressor
from support import table

LONG = {"n_draws": 4000, "random_state": 0}
VARIANCES = np.logspace(-6, 6, 121)


def small_table(rows, effects):
    rng = np.random.default_rng(1)
    Z = scale(rng.normal(size=(rows, len(effects))) + 0.5 * rng.normal(size=(rows, 1)))
    y = Z @ effects + rng.normal(size=rows)
    return Z, y - y.mean()


def evidence_and_mean(Z, y, variances):
    covariance = np.eye(len(y)) + Z * variances @ Z.T
    dual = np.linalg.solve(covariance, y)
    log_evidence = -(np.linalg.slogdet(covariance)[1] + (len(y) - 1) * np.log(y @ dual)) / 2
    return log_evidence, variances * (dual @ Z)


@pytest.mark.parametrize("logit", [0.01, 1, 3, -3.3, 12, 2000])
def test_polya_gamma_draws_have_the_known_laplace_transform(logit):
    draws = polya_gamma(np.full(100_000, float(logit)), np.random.default_rng(0))
    assert draws.mean() == pytest.approx(np.tanh(logit / 2) / (2 * logit), rel=0.01)
    half, shifted = logit / 2, np.sqrt(logit**2 / 4 + 4)
    expected = np.exp(np.logaddexp(half, -half) - np.logaddexp(shifted, -shifted))
    assert np.exp(-8 * draws).mean() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("columns", [3, 30])
def test_ridge_is_the_posterior_mean(columns):
    Z, y = small_table(20, np.full(columns, 0.4))
    log_evidence, means = zip(*(evidence_and_mean(Z, y, v) for v in VARIANCES), strict=True)
    weights = softmax(log_evidence + np.log(np.sqrt(VARIANCES) / (1 + VARIANCES)))
    np.testing.assert_allclose(BayesRidgeRegressor().fit(Z, y).coef_, weights @ means, atol=1e-3)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(BayesRidgeRegressor, BayesianRidge), (ARDRegressor, ARDRegression)]
)
def test_predictions_are_scikit_learns_on_a_tall_table(ours, theirs):
    X = table("concrete")
    y = X.pop("compressive_strength")
    expected = theirs().fit(scale(X), y).predict(scale(X))
    np.testing.assert_allclose(ours().fit(X, y).predict(X), expected, atol=0.01 * y.std())


def test_spike_and_slab_matches_an_enumeration_of_subsets():
    Z, y = small_table(25, [1, 0.4, 0, 0])
    cases = list(itertools.product(np.array(list(np.ndindex(2, 2, 2, 2))), VARIANCES))
    log_evidence, means = zip(*(evidence_and_mean(Z, y, s * v) for s, v in cases), strict=True)
    log_prior = [betaln(1 + s.sum(), 5 - s.sum()) - 2 * np.log(v) - 0.2 / v for s, v in cases]
    weights = softmax(np.add(log_evidence, log_prior))
    fit = sampled.SpikeSlabRegressor(**LONG).fit(Z, y)
    np.testing.assert_allclose(fit.coef_, weights @ means, atol=0.015)
    np.testing.assert_allclose(fit.inclusion_, weights @ [s for s, _ in cases], atol=0.04)


def test_bayesian_lasso_matches_quadrature():
    Z, y = small_table(15, [1, 0.2])
    axis = np.linspace(-3, 3, 241)
    coef = np.array(list(itertools.product(axis, axis)))
    squares, sizes = ((y - coef @ Z.T) ** 2).sum(axis=1), np.abs(coef).sum(axis=1)
    noise = np.geomspace(0.2, 5, 40)[:, None]
    log_density = -16 * np.log(noise) - squares / (2 * noise**2)
    weights = softmax(log_density - 5 * np.log(sizes / noise + 0.3 / np.sqrt(2))).sum(axis=0)
    fit = sampled.BayesLassoRegressor(**LONG).fit(Z, y)
    np.testing.assert_allclose(fit.coef_, weights @ coef, atol=0.02)


def test_logistic_bayesian_lasso_matches_quadrature():
    Z, y = small_table(40, [1])
    axis = np.linspace(-6, 6, 301)
    points = np.array(list(itertools.product(axis, axis)))
    log_likelihood = log_expit(np.sign(y - 0.5) * (points[:, :1] * Z.T + points[:, 1:])).sum(axis=1)
    expected = softmax(log_likelihood - 4 * np.log(np.abs(points[:, 0]) + 0.3)) @ points
    fit = sampled.BayesLassoClassifier(**LONG).fit(Z, y > 0.5)
    # Three times the Monte Carlo error of the slope.
    np.testing.assert_allclose([fit.coef_[0, 0], fit.intercept_[0]], expected, atol=0.12)


def test_sparse_priors_find_the_support_in_a_wide_table():
    effects = np.append([2, -2, 1.5], np.zeros(797))
    Z, y = small_table(80, effects)
    slab = sampled.SpikeSlabRegressor(random_state=0).fit(Z, y)
    assert list(np.flatnonzero(slab.inclusion_ > 0.5)) == [0, 1, 2]
    for fit in (ARDRegressor(), sampled.BayesLassoRegressor(random_state=0)):
        assert set(np.argsort(np.abs(fit.fit(Z, y).coef_))[-3:]) == {0, 1, 2}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        BayesRidgeClassifier(),
        ARDClassifier(),
        sampled.BayesLassoClassifier(random_state=0),
        sampled.SpikeSlabClassifier(random_state=0),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_classifiers_recover_known_probabilities(estimator, classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 8))
    logits = np.column_stack([X[:, 0] + 1, -X[:, 1], X[:, 2] - 0.5])[:, :classes]
    fit = estimator.fit(10 * X + 3, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1))
    assert np.abs(fit.predict_proba(10 * X + 3) - softmax(logits, axis=1)).mean() < 0.04


@pytest.mark.parametrize("estimator", [sampled.BayesLassoClassifier, sampled.SpikeSlabClassifier])
def test_samplers_stay_unsure_about_noise_that_separates_the_classes(estimator):
    rng = np.random.default_rng(0)
    X, codes = rng.normal(size=(260, 1000)), np.arange(60) % 2
    probabilities = estimator(random_state=0).fit(X[:60], codes).predict_proba(X[60:])
    assert np.abs(probabilities - 0.5).mean() < 0.15


@pytest.mark.parametrize("name", ["ard", "spike_slab", "stepwise_aic"])
def test_selectors_are_not_misled_by_far_more_columns_than_rows(name):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(560, 200)), np.arange(560) % 4
    model = default_registry()[name].build("classification", {}).fit(X[:60], y[:60])
    brier = ((model.predict_proba(X[60:]) - np.eye(4)[y[60:]]) ** 2).sum(axis=1).mean()
    assert brier < 1.05 * 0.75
