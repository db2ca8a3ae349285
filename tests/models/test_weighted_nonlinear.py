"""Case weights in trees, splines, kernels and networks: against other libraries, and copies."""

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import truncnorm
from sklearn import ensemble, gaussian_process, kernel_ridge, svm, tree
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from benchzoo_models import estimators as ours
from benchzoo_models.estimators.copies import random_rows
from benchzoo_models.estimators.kernels import Scaling
from benchzoo_models.estimators.neural.readout import ridge_with_held_out
from benchzoo_models.estimators.tree_sums.bart_sampler import _truncated_mean
from benchzoo_models.estimators.trees.bins import binned
from benchzoo_models.estimators.trees.sampling import Sampler

_rng = np.random.default_rng(0)
# In single precision, as scikit-learn's trees and XGBoost read them.
X, NEW = np.split(_rng.normal(size=(190, 3)).astype(np.float32).astype(np.float64), [150])
Y = X[:, 0] + np.sin(2 * X[:, 1]) + 0.5 * _rng.normal(size=len(X))
WEIGHTS = _rng.lognormal(0, 0.8, len(X))
COPIES = _rng.integers(1, 5, len(X))
MEAN = np.average(Y, weights=WEIGHTS)
SD = np.sqrt(np.cov(Y, aweights=WEIGHTS, ddof=0))
_centre = np.average(X, axis=0, weights=WEIGHTS)
_spread = np.sqrt(np.cov(X.T, aweights=WEIGHTS, ddof=0).trace())
Z, Z_NEW = (X - _centre) / _spread, (NEW - _centre) / _spread


def test_a_tree_is_scikit_learns():
    theirs = tree.DecisionTreeRegressor(
        min_weight_fraction_leaf=12 / WEIGHTS.sum(), ccp_alpha=0.01 * SD**2
    ).fit(X, Y, WEIGHTS)
    found = ours.CartRegressor(complexity=0.01, min_leaf=12).fit(X, Y, WEIGHTS)
    assert_allclose(found.predict(NEW), theirs.predict(NEW), atol=1e-10)


def test_gradient_boosting_is_scikit_learns():
    shared = {"learning_rate": 0.1, "max_depth": 2, "subsample": 1.0}
    theirs = ensemble.GradientBoostingRegressor(
        n_estimators=20, min_weight_fraction_leaf=12 / WEIGHTS.sum(), **shared
    ).fit(X, Y, WEIGHTS)
    found = ours.GbmRegressor(n_trees=20, min_leaf=12, **shared).fit(X, Y, WEIGHTS)
    assert_allclose(found.predict(NEW), theirs.predict(NEW), atol=1e-10)


def test_xgboost_is_the_librarys():
    shared = {"learning_rate": 0.1, "max_depth": 3, "subsample": 1.0}
    theirs = xgboost.XGBRegressor(n_estimators=20, n_jobs=1, **shared)
    theirs.fit(X, (Y - MEAN) / SD, sample_weight=WEIGHTS)
    found = ours.XGBoostRegressor(n_trees=20, column_share=1.0, **shared).fit(X, Y, WEIGHTS)
    assert_allclose(found.predict(NEW), MEAN + SD * theirs.predict(NEW), atol=1e-5)


def test_lightgbm_counts_weight_in_a_leaf_and_in_its_bins():
    fit = ours.LightGBMRegressor(n_trees=1, min_leaf=40, subsample=1.0, column_share=1.0)
    leaves = fit.fit(X, Y, 30.0 * COPIES).booster_.predict(X, pred_leaf=True).ravel()
    assert np.bincount(leaves, 30 * COPIES).min() >= 40 > np.bincount(leaves).min()
    stump = fit.set_params(max_leaves=2, max_bins=7, min_leaf=5)
    heavy = np.where(X[:, 0] > 1, 7, 1)
    repeated = clone(stump).fit(X.repeat(heavy, axis=0), Y.repeat(heavy))
    assert_allclose(stump.fit(X, Y, heavy).predict(NEW), repeated.predict(NEW), atol=1e-6)


def test_lightgbm_subsamples_the_copies_of_weighted_rows():
    def spread(X, y, *weights):
        fits = (
            ours.LightGBMRegressor(n_trees=20, column_share=1.0, random_state=s) for s in range(6)
        )
        return np.std([fit.fit(X, y, *weights).predict(NEW) for fit in fits], axis=0).mean()

    repeated = spread(X.repeat(COPIES, axis=0), Y.repeat(COPIES))
    assert spread(X, Y, COPIES) == pytest.approx(repeated, rel=0.2)


@pytest.mark.parametrize(
    ("machine", "theirs"),
    [
        (ours.SupportVectorRegressor(width=1.0, C=2.0), svm.SVR(gamma=0.5, C=2.0)),
        (
            ours.SupportVectorRegressor("poly", 1.0, C=30.0),
            svm.SVR(kernel="poly", degree=2, gamma=1, coef0=1, C=30.0),
        ),
        (ours.NuSupportVectorRegressor(width=1.0, nu=0.4), svm.NuSVR(gamma=0.5, nu=0.4)),
        (ours.LinearSupportVectorRegressor(C=2.0), svm.SVR(kernel="linear", C=2.0)),
    ],
)
def test_support_vector_regression_is_libsvms(machine, theirs):
    theirs.set_params(tol=1e-6).fit(Z, (Y - MEAN) / SD, WEIGHTS)
    # Rows near the centre, where a polynomial is not yet held level.
    near = np.abs(NEW).max(axis=1) < 2
    found = machine.fit(X, Y, WEIGHTS).predict(NEW[near])
    assert_allclose(found, MEAN + SD * theirs.predict(Z_NEW[near]), atol=5e-3)


def test_a_margin_is_libsvms():
    theirs = svm.SVC(gamma=0.5, tol=1e-6).fit(Z, Y > 0, WEIGHTS)
    found = ours.SupportVectorRegressor(width=1.0, loss="hinge").fit(X, 1.0 * (Y > 0), WEIGHTS)
    assert_allclose(found.predict(NEW), theirs.decision_function(Z_NEW), atol=3e-3)


def test_a_path_of_kernel_ridge_is_scikit_learns():
    penalties = [3.0, 0.3, 0.03]
    path = ours.KernelRidgeRegressor().predict_path(X, Y, NEW, penalties, WEIGHTS)
    for penalty, found in zip(penalties, path, strict=True):
        theirs = kernel_ridge.KernelRidge(penalty, kernel="rbf", gamma=0.5)
        assert_allclose(found, MEAN + theirs.fit(Z, Y - MEAN, WEIGHTS).predict(Z_NEW), atol=1e-5)


def test_a_gaussian_process_divides_the_noise_by_the_weight():
    weights = WEIGHTS / WEIGHTS.mean()
    found = ours.GaussianProcessRegressor().fit(X, Y, weights)
    kernel = found.amplitude_ * gaussian_process.kernels.RBF(found.length_scale_[0])
    theirs = gaussian_process.GaussianProcessRegressor(kernel, alpha=1 / weights, optimizer=None)
    assert_allclose(found.predict(NEW), MEAN + theirs.fit(X, Y - MEAN).predict(NEW), atol=1e-8)


def test_boosted_lines_reach_the_weighted_likelihoods_maximum():
    found = ours.BoostedLinearRegressor(500, 0.5).fit(X, Y, WEIGHTS)
    assert_allclose(found.coef_, LinearRegression().fit(X, Y, WEIGHTS).coef_, atol=1e-8)
    found = ours.BoostedLinearClassifier(3000, 1.0).fit(X, Y > 0, WEIGHTS)
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(X, Y > 0, WEIGHTS)
    assert_allclose(found.coef_, theirs.coef_, atol=1e-5)


def test_a_readout_leaves_a_weighted_row_out_whole():
    hidden, targets = Scaling.of(X, weights=WEIGHTS)(X), (Y - MEAN)[:, None]
    gram = hidden.T * WEIGHTS @ hidden
    held_out = ridge_with_held_out(hidden, gram, targets, np.array([2.0]), WEIGHTS)[1]
    theirs = Ridge(2.0).fit(Z[1:], Y[1:] - MEAN, WEIGHTS[1:])
    assert_allclose(held_out[0, 0], theirs.predict(Z[:1]))


@pytest.mark.parametrize(
    "estimator",
    [
        ours.RandomForestRegressor(n_trees=10, min_split=7),
        ours.ExtraTreesRegressor(n_trees=10, min_split=7),
        ours.ConditionalForestRegressor(n_trees=10),
        ours.RotationForestRegressor(n_trees=5, min_split=7),
        ours.QuantileForestRegressor(n_trees=10),
        ours.GbmRegressor(n_trees=10),
        ours.NystroemSupportVectorRegressor(n_centres=20),
        ours.RBFNetworkRegressor(hidden_units=20),
        ours.SOMRegressor(side=4),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_seed_draws_the_same_copies_as_from_repeated_rows(estimator):
    estimator.set_params(random_state=0)
    repeated = clone(estimator).fit(X.repeat(COPIES, axis=0), Y.repeat(COPIES))
    assert_allclose(estimator.fit(X, Y, COPIES).predict(NEW), repeated.predict(NEW), atol=1e-6)


def test_quantile_bins_are_those_of_repeated_rows():
    found, repeated = binned(X, 16, 1.0 * COPIES), binned(X.repeat(COPIES, axis=0), 16)
    assert_array_equal(found.bins.repeat(COPIES, axis=1), repeated.bins)


@pytest.mark.parametrize("scale", [1, 1000, 10**9])
def test_samples_vary_as_those_of_repeated_rows_do(scale):
    weights, rng = scale * np.array([1.0, 2, 7]), np.random.default_rng(0)
    rows, shares = Sampler(3, weights), weights / weights.sum()
    drawn = np.array([rows.bootstrap(rng) for _ in range(2000)])
    assert_allclose(drawn.mean(axis=0), weights, rtol=0.05)
    assert_allclose(drawn.var(axis=0), weights * (1 - shares), rtol=0.15)
    drawn = np.array([rows.subsample(0.5, rng) for _ in range(2000)])
    assert_allclose(drawn.mean(axis=0), weights / 2, rtol=0.05)
    assert np.all(drawn <= weights)
    picks = np.concatenate([random_rows(3, 2, rng, weights) for _ in range(2000)])
    assert_allclose(np.bincount(picks) / len(picks), shares, atol=0.02)


def test_a_sample_of_fractional_weights_has_the_right_mean():
    weights, rng = np.array([0.2, 1.3, 2.6]), np.random.default_rng(0)
    rows = Sampler(3, weights)
    drawn = np.mean([rows.bootstrap(rng) for _ in range(3000)], axis=0)
    assert_allclose(drawn, weights, rtol=0.05)


@pytest.mark.parametrize("bound", [-3.0, 0.0, 2.0])
def test_the_mean_latent_value_of_many_copies_is_a_truncated_normals(bound):
    mean, variance = truncnorm.stats(bound, np.inf)
    assert _truncated_mean(bound, 100, 2.0) == pytest.approx(mean + 2 * np.sqrt(variance / 100))


@pytest.mark.parametrize("scale", [1, 10**6])
@pytest.mark.parametrize(
    "classifier",
    [
        ours.SymmetricBoostingClassifier(n_trees=150),
        ours.ExplainableBoostingClassifier(),
        ours.BartClassifier(n_trees=10, burn_in=50),
        ours.BaggedMARSClassifier(),
        ours.LightGBMClassifier(n_trees=60),
        ours.XGBoostClassifier(n_trees=60),
        ours.DeepNetClassifier(hidden_units=8, epochs=30),
        ours.ELMClassifier(hidden_units=10),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_random_fits_find_the_weighted_shares(classifier, scale):
    """Each group has as many rows of one class as of the other, so only weights tell them apart."""
    group, y = np.arange(400) % 2, np.arange(400) // 2 % 2
    weights = scale * np.where(group == y, 4.0, 1.0)
    classifier.set_params(random_state=0).fit(1.0 * group[:, None], y, weights)
    assert_allclose(classifier.predict_proba([[0.0], [1.0]])[:, 1], [0.2, 0.8], atol=0.05)


def test_heavy_weights_leave_a_kernel_machine_solvable():
    machine = ours.SupportVectorRegressor("poly", 1.0)
    found = machine.predict_path(X, Y, X, [1.0, 1000.0], 1e6 * COPIES)
    theirs = machine.set_params(C=1000.0).fit(X, Y, COPIES).predict(X)
    assert_allclose(found, [theirs, theirs], atol=0.02)
