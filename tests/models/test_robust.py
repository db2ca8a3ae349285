"""Robust linear models against MASS, SciPy, scikit-learn and a line under outliers."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import theilslopes
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import mean_pinball_loss
from sklearn.preprocessing import scale

from benchzoo_models.estimators.robust.huber import HuberClassifier, HuberRegressor
from benchzoo_models.estimators.robust.quantile import QuantileLassoRegressor
from benchzoo_models.estimators.robust.resampled import RANSACRegressor, TheilSenRegressor
from support import reference, table

SLOPES = np.array([3.0, -2.0])
RESAMPLED = [TheilSenRegressor(random_state=0), RANSACRegressor(random_state=0)]
ALL = [HuberRegressor(), QuantileLassoRegressor(1e-3), *RESAMPLED]


def name(estimator):
    return type(estimator).__name__


def plane(noise=0.2):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    return X, X @ SLOPES + 5 + noise * rng.normal(size=300)


@pytest.mark.parametrize("estimator", ALL, ids=name)
@pytest.mark.parametrize(("noise", "shift"), [(0.2, 50), (0.2, 1e9), (0, 50)])
def test_a_plane_is_recovered_under_outlying_targets(estimator, noise, shift):
    X, y = plane(noise)
    y[:45] += shift
    fit = estimator.fit(X, y)
    np.testing.assert_allclose([*fit.coef_, fit.intercept_], [*SLOPES, 5], atol=0.12)


@pytest.mark.parametrize("estimator", RESAMPLED, ids=name)
def test_a_plane_is_recovered_under_outlying_columns(estimator):
    X, y = plane()
    X[:20] += 30
    np.testing.assert_allclose(estimator.fit(X, y).coef_, SLOPES, atol=0.2)


def test_huber_is_rlm():
    X = table("concrete")
    y = X.pop("compressive_strength")
    intercept, *slopes = reference("mass")["rlm"].values()
    np.testing.assert_allclose(
        HuberRegressor().fit(X, y).predict(X), X @ slopes + intercept, atol=0.1
    )


@pytest.mark.parametrize("columns", [5, 80])
def test_huber_classifier_minimises_the_modified_huber_loss(columns):
    rng = np.random.default_rng(0)
    Z = scale(rng.normal(size=(60, columns)))
    signs = np.sign(3 * Z[:, 0] + rng.normal(size=60))

    def loss(point):
        short = np.maximum(1 - signs * (Z @ point[1:] + point[0]), 0)
        return np.where(short < 1, short**2 / 2, short - 0.5).mean() + 0.05 * point[1:] @ point[1:]

    expected = minimize(loss, np.zeros(columns + 1)).x[1:]
    found = HuberClassifier(threshold=1, penalty=0.1).fit(Z, signs).coef_[0]
    np.testing.assert_allclose(found / found[0], expected / expected[0], atol=2e-3)


@pytest.mark.parametrize("shape", [(150, 6), (40, 120)])
@pytest.mark.parametrize(("ratio", "quantile"), [(1e-4, 0.5), (0.3, 0.5), (0.05, 0.8)])
def test_quantile_lasso_reaches_the_optimum_of_the_linear_programme(shape, ratio, quantile):
    rng = np.random.default_rng(0)
    Z = scale(rng.normal(size=shape))
    Z[:, 3] = Z[:, 2]
    y = 100 + Z[:, :3] @ [3, -2, 1] + rng.standard_t(2, len(Z))
    ours = QuantileLassoRegressor(ratio, quantile).fit(Z, y)
    theirs = QuantileRegressor(quantile=quantile, alpha=ours.penalty_).fit(Z, y)
    found, best = (
        mean_pinball_loss(y, fit.predict(Z), alpha=quantile) + ours.penalty_ * abs(fit.coef_).sum()
        for fit in (ours, theirs)
    )
    assert found == pytest.approx(best, abs=1e-5)
    assert not ours.coef_[4:][theirs.coef_[4:] == 0].any()


def test_theil_sen_on_one_column_is_the_median_slope_of_untied_pairs():
    rng = np.random.default_rng(0)
    x = rng.integers(4, size=40).astype(float)
    y = 2 * x + rng.standard_cauchy(40)
    expected = theilslopes(y, x, method="joint")
    fit = TheilSenRegressor(random_state=0).fit(x[:, None], y)
    assert [fit.coef_[0], fit.intercept_] == pytest.approx([expected.slope, expected.intercept])
