"""MARS, additive models, boosting and projection pursuit against R and known structure."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error as rmse

from benchzoo_models.estimators.penalised.logistic import LogisticClassifier
from benchzoo_models.estimators.splines import booster
from benchzoo_models.estimators.splines.additive import additive_basis
from benchzoo_models.estimators.splines.bagged_mars import BaggedMARSClassifier, BaggedMARSRegressor
from benchzoo_models.estimators.splines.boosted import (
    BoostedLinearClassifier,
    BoostedLinearRegressor,
    BoostedSplinesClassifier,
    BoostedSplinesRegressor,
)
from benchzoo_models.estimators.splines.gam import GAMClassifier, GAMRegressor
from benchzoo_models.estimators.splines.knots import hinge_products, knot_grid
from benchzoo_models.estimators.splines.mars import MARSClassifier, MARSRegressor
from benchzoo_models.estimators.splines.mars_terms import MarsTerms
from benchzoo_models.estimators.splines.pursuit import ProjectionPursuitRegressor
from support import reference, table


def arrays(name="concrete", target="compressive_strength"):
    frame = table(name)
    columns = frame.filter(like="x_") if name == "meats" else frame.drop(columns=target)
    return columns.to_numpy(float), frame[target].to_numpy()


def held_out_error(model, X, y, held):
    return rmse(y[held], model.fit(X[~held], y[~held]).predict(X[held]))


def draw_classes(logits, rng):
    truth = softmax(logits, axis=1)
    return (truth.cumsum(axis=1) < rng.random((len(truth), 1))).sum(axis=1), truth


@pytest.mark.parametrize("case", reference("earth")["cases"], ids="{dataset}-{degree}".format_map)
def test_mars_predicts_as_well_as_earth(case):
    X, y = arrays(case["dataset"], case["target"])
    model, folds = MARSRegressor(case["degree"], case["nk"]), np.arange(len(y)) % 10
    error = np.mean([held_out_error(model, X, y, folds == fold) for fold in range(10)])
    assert error < 1.05 * case["cv_rmse_mean_of_folds"]
    assert held_out_error(model, X, y, folds % 5 == 4) < 1.05 * case["test_rmse"]


@pytest.mark.parametrize(
    "model",
    [MARSRegressor(max_terms=51), BaggedMARSRegressor(random_state=0), GAMRegressor()],
    ids=repr,
)
def test_unusual_spectra_do_not_swamp_the_error(model):
    X, y = arrays("meats", "fat")
    # Shuffled folds hold out whole groups of extreme spectra, on which the terms must still cancel.
    shuffles = [np.random.default_rng(seed).permutation(len(y)) % 5 for seed in range(2)]
    errors = [held_out_error(model, X, y, folds == k) for folds in shuffles for k in range(5)]
    assert np.sqrt(np.mean(np.square(errors))) < 0.3 * y.std()


def test_mars_follows_a_line_a_little_beyond_the_training_range():
    X = np.random.default_rng(0).normal(size=(100, 3))
    new = np.array([[1.3 * X[:, 0].max(), 0, 0]])
    model = MARSRegressor().fit(X, X.sum(axis=1))
    np.testing.assert_allclose(model.predict(new), new[:, 0])


def test_mars_recovers_the_terms_of_friedmans_first_function():
    X, y = make_friedman1(1000, noise=0.5, random_state=0)
    model = MARSRegressor(degree=2, max_terms=31, tol=1e-3).fit(X, y)
    used = {"".join(sorted(re.findall(r"x(\d)", term))) for term in model.terms_}
    assert used == {"0", "1", "01", "2", "3", "4"}


def test_mars_terms_are_the_model_written_out():
    frame = table("concrete")
    y = frame.pop("compressive_strength")
    model = MARSRegressor(degree=2).fit(frame, y)
    names = {"h": lambda u: np.maximum(u, 0), **frame}
    terms = pd.concat([eval(term, names) for term in model.terms_], axis=1).to_numpy()
    np.testing.assert_allclose(terms @ model.term_coef_ + model.intercept_, model.predict(frame))
    np.testing.assert_allclose(LinearRegression().fit(terms, y).coef_, model.term_coef_, rtol=1e-6)


def test_knot_updates_equal_direct_sums():
    rng = np.random.default_rng(0)
    X, a, b = rng.normal(size=(200, 3)).round(1), rng.normal(size=200), rng.normal(size=200)
    grid = knot_grid(X, 100)
    out = np.empty((len(grid.knots), 2))
    hinge_products(grid, np.arange(200, dtype=np.uint64), a, b, out)
    columns = np.repeat(np.arange(3), np.diff(grid.column_starts))
    direct = (a * b) @ np.maximum(X[:, columns] - grid.knots, 0)
    np.testing.assert_allclose(out[:, 0], direct, atol=1e-10)


def test_pruning_equals_weighted_backward_elimination_by_refitting():
    X, y = make_friedman1(200, noise=1, random_state=1)
    counts = np.random.default_rng(1).poisson(1, 200).astype(float)
    mars = MarsTerms(X, y[:, None], counts, knot_grid(X, 100), 2, 15, 0)
    basis, target = mars.basis(X) * np.sqrt(counts)[:, None], y * np.sqrt(counts)

    def rss(terms):
        return np.linalg.lstsq(basis[:, [0, *terms]], target)[1][0]

    kept = list(range(1, len(mars.terms)))
    while kept:
        assert list(mars.kept(len(kept) + 1)) == kept
        assert mars.rss[len(kept)] == pytest.approx(rss(kept))
        kept = min(([t for t in kept if t != gone] for gone in kept), key=rss)


def test_bagging_improves_on_one_noisy_fit():
    X, y = make_friedman1(1200, noise=3, random_state=0)
    held = np.arange(1200) >= 200
    bagged = held_out_error(BaggedMARSRegressor(degree=2, random_state=0), X, y, held)
    assert bagged < 0.97 * held_out_error(MARSRegressor(degree=2), X, y, held)


@pytest.mark.parametrize(
    "model",
    [
        MARSRegressor(),
        BaggedMARSRegressor(random_state=0),
        GAMRegressor(),
        BoostedSplinesRegressor(),
        ProjectionPursuitRegressor(),
    ],
    ids=repr,
)
def test_a_wild_input_gives_a_tame_prediction(model):
    X, y = make_friedman1(300, random_state=0)
    wild = X[:1].copy()
    wild[0, 3] = 1e6
    assert y.min() < model.fit(X, y).predict(wild)[0] < y.max() + y.std()


@pytest.mark.parametrize(
    ("model", "key"),
    [(GAMRegressor(), "gam_rmse"), (ProjectionPursuitRegressor(5), "ppr_5_terms_rmse")],
)
def test_error_matches_r(model, key):
    X, y = arrays()
    error = held_out_error(model, X, y, np.arange(len(y)) % 5 == 4)
    assert error < 1.05 * reference("splines_discriminant")[key]


def test_spline_features_are_orthonormal_with_the_stated_roughness():
    X = np.random.default_rng(0).exponential(size=(300, 1))
    basis = additive_basis(X, 8)
    features = basis.features(X)
    np.testing.assert_allclose(features @ features.T / 300, np.eye(7), atol=1e-7)
    grid, step = np.linspace(X.min(), X.max(), 4001, retstep=True)
    bends = np.diff(basis.features(grid[:, None]), 2)
    roughness = (bends**2).sum(axis=1) / (step / X.std()) ** 3
    np.testing.assert_allclose(roughness, basis.roughness, rtol=0.01, atol=1e-6)


@pytest.mark.parametrize("n_columns", [10, 60], ids=["long", "wide"])
def test_gam_tells_curves_from_lines_and_noise(n_columns):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (300, n_columns))
    truth = np.sin(3 * X[:, 0]) + X[:, 1]
    model = GAMRegressor(gamma=2).fit(X, truth + 0.2 * rng.normal(size=300))
    assert model.edf_[0] > 6 and 0.9 < model.edf_[1] < 2 and model.edf_[2:].mean() < 0.5
    assert rmse(truth, model.predict(X)) < 0.08


@pytest.mark.parametrize("gram_cells", [2**24, 16], ids=["kept", "evicted"])
def test_boosting_equals_the_textbook_loop(gram_cells, monkeypatch):
    monkeypatch.setattr(booster, "_GRAM_CELLS", gram_cells)
    X, y = arrays()
    centred, coef = X - X.mean(axis=0), np.zeros(8)
    squares = (centred**2).sum(axis=0)
    for _ in range(200):
        slopes = (y - centred @ coef) @ centred / squares
        best = np.argmax(slopes**2 * squares)
        coef[best] += 0.1 * slopes[best]
    model = BoostedLinearRegressor(200).fit(X, y)
    np.testing.assert_allclose(model.coef_, coef, atol=1e-10)
    np.testing.assert_allclose(model.predict(X), X @ model.coef_ + model.intercept_)


@pytest.mark.parametrize("classes", [2, 3])
def test_long_boosting_reaches_the_maximum_likelihood(classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y, _ = draw_classes(X @ rng.normal(size=(3, classes)), rng)
    boosted, exact = BoostedLinearClassifier(3000, 0.5).fit(X, y), LogisticClassifier().fit(X, y)
    np.testing.assert_allclose(boosted.predict_proba(X), exact.predict_proba(X), atol=1e-4)


def test_boosted_splines_recover_an_additive_function():
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (400, 10))
    truth = np.sin(2 * X[:, 0]) + X[:, 1] ** 2
    model = BoostedSplinesRegressor(df=4).fit(X, truth + 0.3 * rng.normal(size=400))
    assert rmse(truth, model.predict(X)) < 0.12


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        MARSClassifier(),
        BaggedMARSClassifier(random_state=0),
        GAMClassifier(),
        BoostedSplinesClassifier(),
    ],
    ids=repr,
)
def test_classifiers_recover_curved_probabilities(model, classes):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (2000, 4))
    logits = np.column_stack([X[:, 0] ** 2 - 1, 2 * np.sin(2 * X[:, 1]), X[:, 2]])
    y, truth = draw_classes(logits[:, :classes], rng)
    assert np.abs(model.fit(X, y).predict_proba(X) - truth).mean() < 0.05


def test_projection_pursuit_finds_a_symmetric_and_a_monotone_ridge():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 6))
    directions = np.array([[1, 1, 0, 0, 0, 0], [0, 0, 1, -1, 0, 0]]) / np.sqrt(2)
    first, second = directions @ X.T
    y = first**2 + 2 * np.tanh(2 * second) + 0.1 * rng.normal(size=600)
    found = ProjectionPursuitRegressor(2).fit(X, y).directions_
    cosines = directions @ found.T / np.linalg.norm(found, axis=1)
    assert np.abs(cosines).max(axis=1).min() > 0.99
