"""PLS and principal components against R's pls, scikit-learn and simulation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import support
from benchzoo_models.estimators.penalised.logistic import LogisticClassifier
from benchzoo_models.estimators.projection.components import (
    PCRClassifier,
    PCRRegressor,
    SupervisedPCClassifier,
    SupervisedPCRegressor,
)
from benchzoo_models.estimators.projection.pls import PLSRegressor, SparsePLSRegressor


def meats():
    table = support.table("meats")
    return table.filter(like="x_").to_numpy(), table["fat"].to_numpy()


def hidden_factor(n=150, p=300):
    """The target and the first 15 columns share a factor; a stronger one drives the next 60."""
    rng = np.random.default_rng(0)
    X, (factor, nuisance, noise) = rng.normal(size=(n, p)), rng.normal(size=(3, n))
    X[:, :15] += 1.5 * factor[:, None]
    X[:, 15:75] += 2 * nuisance[:, None]
    return X, factor + 0.3 * noise


@pytest.mark.parametrize(("name", "kind"), [("pls", PLSRegressor), ("pcr", PCRRegressor)])
def test_predictions_match_r(name, kind):
    X, y = meats()
    held = np.arange(len(y)) % 5 == 4
    for expected in support.reference("pls")[name]:
        path = kind(scale=expected["scale"]).predict_path(X[~held], y[~held], X[held], range(1, 11))
        assert_allclose(path[:, :12], expected["predictions"], atol=1e-6)
        assert_allclose(np.sqrt(((path - y[held]) ** 2).mean(axis=1)), expected["test_rmse"])


def test_pls_stays_accurate_with_many_components():
    X, y = meats()
    expected = PLSRegression(30).fit(X, y).predict(X)
    assert_allclose(PLSRegressor(30).fit(X, y).predict(X), expected, atol=1e-4)


@pytest.mark.parametrize("kind", [PLSRegressor, PCRRegressor])
@pytest.mark.parametrize("n_rows", [12, 80])
def test_more_components_than_the_rank_give_least_squares(kind, n_rows):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(n_rows, 6)) @ rng.normal(size=(6, 20)), rng.normal(size=n_rows)
    expected = LinearRegression().fit(X, y).coef_
    assert_allclose(kind(50, scale=False).fit(X, y).coef_, expected, atol=1e-8)


def test_pcr_on_a_wide_table_matches_scikit_learn():
    X, y = hidden_factor()
    expected = make_pipeline(StandardScaler(), PCA(4, svd_solver="full"), LinearRegression())
    assert_allclose(PCRRegressor(4).fit(X, y).predict(X), expected.fit(X, y).predict(X), atol=1e-9)


def test_pcr_classifier_is_logistic_regression_on_the_components():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(600, 6)) @ rng.normal(size=(6, 6))
    y = rng.multinomial(1, softmax(X[:, :3] / 2, axis=1)).argmax(axis=1)
    expected = make_pipeline(StandardScaler(), PCA(3), LogisticClassifier()).fit(X, y)
    found = PCRClassifier(3).fit(X, y)
    assert_allclose(found.predict_proba(X), expected.predict_proba(X), atol=1e-3)


def test_sparse_pls_is_pls_on_the_columns_of_the_factor():
    X, y = hidden_factor()
    sparse = SparsePLSRegressor(1, threshold=0.6).fit(X, y)
    assert_array_equal(np.flatnonzero(sparse.coef_), range(15))
    sparse = SparsePLSRegressor(3, threshold=0.8).fit(X, y)
    kept = X[:, sparse.coef_ != 0]
    assert 15 < kept.shape[1] < 60
    assert_allclose(sparse.predict(X), PLSRegression(3).fit(kept, y).predict(kept), atol=1e-9)


def test_supervised_components_find_the_factor_that_pcr_misses():
    X, y = hidden_factor()
    model = SupervisedPCRegressor(1, share=0.05).fit(X, y)
    assert_array_equal(np.flatnonzero(model.coef_), range(15))
    assert model.score(X, y) > 0.8 > 0.2 > PCRRegressor(1).fit(X, y).score(X, y)


@pytest.mark.parametrize("cuts", [[], [0.5], [-1, 0.2]])
def test_screening_ranks_columns_by_their_f_statistic(cuts):
    X, y = hidden_factor()
    X *= np.arange(1, 301)
    kind, statistic = SupervisedPCRegressor, f_regression
    if cuts:
        kind, statistic, y = SupervisedPCClassifier, f_classif, np.digitize(y, cuts)
    kept = np.atleast_2d(kind(share=0.2, scale=False).fit(X, y).coef_).any(axis=0)
    assert set(np.flatnonzero(kept)) == set(np.argsort(-statistic(X, y)[0])[:60])
