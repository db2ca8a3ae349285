"""Discriminant analysis against MASS, scikit-learn, the papers' formulas and known structure."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import load_wine, make_circles
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import scale

from benchzoo_models.estimators.discriminant.independent import (
    NaiveBayesClassifier,
    ShrunkenCentroidsClassifier,
)
from benchzoo_models.estimators.discriminant.linear import FDAClassifier, LDAClassifier
from benchzoo_models.estimators.discriminant.mixture import MDAClassifier
from benchzoo_models.estimators.discriminant.quadratic import QDAClassifier, RDAClassifier
from support import reference, table


@pytest.mark.parametrize("redundant", [False, True])
@pytest.mark.parametrize(("model", "key"), [(LDAClassifier(), "lda"), (QDAClassifier(), "qda")])
def test_posteriors_equal_those_of_mass(model, key, redundant):
    frame, expected = table("concrete"), reference("splines_discriminant")
    y = np.searchsorted([30, 45], frame.pop("compressive_strength"))
    X, train = frame.to_numpy(float), np.arange(len(y)) % 5 != 4
    if redundant:
        X = np.column_stack([X, X[:, 0] - X[:, 1], np.ones(len(X))])
    found = model.fit(X[train], y[train]).predict_proba(X[expected["rows"]])
    np.testing.assert_allclose(found, expected[key], atol=1e-7)


def test_lda_uses_a_column_that_separates_perfectly():
    y = np.arange(40) % 2
    X = np.column_stack([y, np.random.default_rng(0).normal(size=40)])
    model = LDAClassifier().fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], y, atol=1e-6)
    np.testing.assert_array_equal((X @ model.coef_.T + model.intercept_)[:, 0] > 0, y)


@pytest.mark.parametrize("n_columns", [4, 40])
def test_rda_equals_friedmans_formula(n_columns):
    rng = np.random.default_rng(0)
    X, new = scale(rng.normal(size=(30, n_columns))), rng.normal(size=(5, n_columns))
    y = np.repeat([0, 1, 2], [19, 10, 1])
    groups = [X[y == k] for k in range(3)]
    scatters = [len(rows) * np.cov(rows, rowvar=False, ddof=0) for rows in groups]
    scores = []
    for rows, scatter in zip(groups, scatters, strict=True):
        pooled = (0.7 * scatter + 0.3 * sum(scatters)) / (0.7 * len(rows) + 0.3 * len(X))
        shrunk = 0.8 * pooled + 0.2 * np.trace(pooled) / n_columns * np.eye(n_columns)
        scores.append(
            multivariate_normal(rows.mean(axis=0), shrunk).logpdf(new) + np.log(len(rows))
        )
    found = RDAClassifier(pooling=0.3, shrinkage=0.2).fit(X, y).predict_proba(new)
    np.testing.assert_allclose(found, softmax(np.transpose(scores), axis=1), atol=1e-8)


def test_mda_finds_the_four_clusters_of_an_exclusive_or():
    rng = np.random.default_rng(0)
    corners = rng.choice([-2.0, 2.0], (400, 2))
    X, y = corners + 0.5 * rng.normal(size=(400, 2)), corners.prod(axis=1) > 0
    model = MDAClassifier(2, random_state=0).fit(X, y)
    np.testing.assert_allclose(np.abs(model.means_), 2, atol=0.2)
    np.testing.assert_array_equal(model.means_.prod(axis=1) > 0, model.subclass_classes_)
    assert model.score(X, y) > 0.99


def test_fda_separates_rings():
    X, y = make_circles(600, noise=0.08, factor=0.4, random_state=0)
    assert FDAClassifier().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.97


def test_naive_bayes_equals_scikit_learn_for_normal_and_binary_columns():
    X, y = load_wine(return_X_y=True)
    for rows, ours, theirs in (
        (X, NaiveBayesClassifier(smoothing=1e-9), GaussianNB(var_smoothing=0)),
        (X.mean(axis=0) < X, NaiveBayesClassifier(), BernoulliNB()),
    ):
        found, expected = (model.fit(rows, y).predict_proba(rows) for model in (ours, theirs))
        np.testing.assert_allclose(found, expected, atol=1e-7)


def test_kernels_tell_apart_classes_of_equal_mean_and_variance():
    rng = np.random.default_rng(0)
    y = np.arange(1000) % 2
    bimodal = rng.choice([-0.98, 0.98], 1000) + 0.2 * rng.normal(size=1000)
    X = np.where(y, bimodal, rng.normal(size=1000))[:, None]
    assert NaiveBayesClassifier(1).fit(X, y).score(X, y) < 0.65
    assert NaiveBayesClassifier(0.15).fit(X, y).score(X, y) > 0.75


def test_shrunken_centroids_equal_scikit_learn():
    X, y = load_wine(return_X_y=True)
    X = scale(X)
    largest = np.abs(NearestCentroid().fit(X, y).deviations_).max()
    expected = NearestCentroid(shrink_threshold=0.4 * largest).fit(X, y).centroids_
    found = ShrunkenCentroidsClassifier(0.4).fit(X, y).centroids_
    np.testing.assert_allclose(found, expected, atol=1e-10)
