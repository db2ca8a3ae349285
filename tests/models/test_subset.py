"""Greedy selectors against leaps, MASS, scikit-learn and known supports."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, OrthogonalMatchingPursuit
from sklearn.preprocessing import scale

from benchzoo_models.estimators.solvers.likelihoods import Logistic
from benchzoo_models.estimators.subset import by_size
from benchzoo_models.estimators.subset.logistic import LogisticSubset
from benchzoo_models.estimators.subset.non_negative import NonNegativeRegressor
from benchzoo_models.estimators.subset.stepwise import StepwiseAICClassifier, StepwiseAICRegressor
from benchzoo_models.estimators.subset.sweep import Sweep
from support import reference, table

SEARCHES = ["Forward", "Backward", "OMP", "FoBa"]
SUPPORT = [3, 11, 17, 29]


def concrete():
    X = table("concrete")
    return X, X.pop("compressive_strength")


def sparse_table(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    signal = X[:, SUPPORT] @ [2, -2, 1.5, -1.5] + 0.5 * rng.normal(size=rows)
    return X * rng.uniform(0.01, 100, columns) + 7, signal


@pytest.mark.parametrize("search", ["Forward", "Backward"])
def test_sets_and_errors_are_those_of_leaps(search):
    X, y = concrete()
    for step in reference("subset")[search.lower()]:
        fit = getattr(by_size, f"{search}Regressor")(step["size"]).fit(X, y)
        assert list(X.columns[fit.coef_ != 0]) == step["variables"]
        assert ((fit.predict(X) - y) ** 2).sum() == pytest.approx(step["rss"], rel=1e-9)


def test_stepwise_ends_where_stepaic_does():
    X, y = concrete()
    for key, fit, tolerance in (
        ("stepAIC_lm", StepwiseAICRegressor().fit(X, y), 1e-7),
        ("stepAIC_glm", StepwiseAICClassifier().fit(X, y > 35), 0.05),
    ):
        expected = [reference("mass")[key].get(name, 0) for name in X]
        np.testing.assert_allclose(fit.coef_.ravel(), expected, rtol=tolerance)


@pytest.mark.parametrize("size", [1, 5, 30])
def test_matching_pursuit_is_scikit_learns(size):
    X, y = sparse_table(60, 90)
    expected = OrthogonalMatchingPursuit(n_nonzero_coefs=size).fit(scale(X), y).coef_
    np.testing.assert_allclose(by_size.OMPRegressor(size).fit(scale(X), y).coef_, expected)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("shape", [(200, 40), (80, 400)])
def test_a_sparse_support_is_recovered(search, shape):
    fit = getattr(by_size, f"{search}Regressor")(4).fit(*sparse_table(*shape))
    assert list(np.flatnonzero(fit.coef_)) == SUPPORT


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("cuts", [[0], [-1.5, 1.5]])
def test_a_sparse_support_is_recovered_from_classes(search, cuts):
    X, signal = sparse_table(300, 40)
    fit = getattr(by_size, f"{search}Classifier")(4).fit(
        X, np.digitize(signal - signal.mean(), cuts)
    )
    assert list(np.flatnonzero(fit.coef_.any(axis=0))) == SUPPORT


def test_stepwise_keeps_the_support_and_little_else():
    X, signal = sparse_table(300, 40)
    for fit in (
        StepwiseAICRegressor().fit(X, signal),
        StepwiseAICClassifier().fit(X, np.digitize(signal, [-1.5, 1.5])),
    ):
        kept = np.flatnonzero(np.atleast_2d(fit.coef_).any(axis=0))
        assert set(SUPPORT) <= set(kept) and len(kept) <= 14


def test_searches_that_step_back_drop_a_decoy():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    X[:, 2] = X[:, 0] + X[:, 1] + 0.5 * X[:, 2]
    y = X[:, 0] + X[:, 1] + 0.05 * rng.normal(size=200)
    assert by_size.ForwardRegressor(2).fit(X, y).coef_[2] != 0
    for fit in (by_size.FoBaRegressor(2), by_size.BackwardRegressor(2), StepwiseAICRegressor()):
        assert list(np.flatnonzero(fit.fit(X, y).coef_)) == [0, 1]


@pytest.mark.parametrize(("rows", "penalty"), [(215, 0), (80, 0), (80, 0.1)])
def test_sweeps_stay_exact_as_nearly_collinear_columns_leave_and_return(rows, penalty):
    spectra = table("meats")[:rows]
    Z, y = scale(spectra.filter(like="x_")), scale(spectra["fat"])
    fit = Sweep(Z, y[:, None], penalty)
    for column in np.random.default_rng(0).choice(np.arange(0, 100, 3), 300):
        fit.toggle(column)
    stacked = np.vstack([Z[:, fit.chosen], np.sqrt(rows * penalty) * np.eye(fit.size)])
    coef, (squares,), *_ = np.linalg.lstsq(stacked, np.append(y, np.zeros(fit.size)))
    np.testing.assert_allclose(Z @ fit.coefficients()[:, 0], Z[:, fit.chosen] @ coef, atol=1e-4)
    assert fit.loss == pytest.approx(squares / rows, rel=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
def test_score_and_wald_tests_foresee_the_deviance(classes):
    rng = np.random.default_rng(0)
    Z = scale(rng.normal(size=(2000, 4)) + rng.normal(size=(2000, 1)))
    codes = (0.1 * Z @ rng.normal(size=(4, classes)) + rng.gumbel(size=(2000, classes))).argmax(1)
    fit = LogisticSubset(Z.T, Logistic(codes))
    fit.refit(np.array([True, False, True, False]))
    start = fit.loss
    for column, forecast in enumerate(fit.changes()):
        fit.toggle(column)
        assert fit.loss - start == pytest.approx(forecast, rel=0.05, abs=0.05)
        fit.toggle(column)


@pytest.mark.parametrize("weighted", [False, True])
def test_non_negative_slopes_are_scikit_learns(weighted):
    X, y = sparse_table(200, 40)
    weights = np.random.default_rng(1).uniform(0.1, 5, len(y)) if weighted else None
    own = NonNegativeRegressor().fit(X, y, sample_weight=weights)
    theirs = LinearRegression(positive=True).fit(X, y, sample_weight=weights)
    assert own.coef_ == pytest.approx(theirs.coef_, rel=1e-8)
    assert own.intercept_ == pytest.approx(theirs.intercept_, rel=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_non_negative_slopes_stay_small_with_an_indicator_for_every_level(seed):
    rng = np.random.default_rng(seed)
    levels = [rng.choice(10, 2500, p=rng.dirichlet(np.full(10, 0.5))) for _ in range(25)]
    X = np.hstack([np.eye(10)[codes] for codes in levels])
    y = X @ rng.normal(size=250) + rng.normal(size=2500)
    fit = NonNegativeRegressor().fit(X, y)
    assert 0 <= fit.coef_.min() <= fit.coef_.max() < 20
    # Any level can be the lowest, so the signs constrain nothing.
    assert fit.predict(X) == pytest.approx(LinearRegression().fit(X, y).predict(X), abs=1e-4)
