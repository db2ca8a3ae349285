"""Case weights in the linear models and discriminants, against R and against repeated rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from scipy.stats import ks_2samp
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import support
from benchzoo_models import default_registry, estimators
from benchzoo_models.estimators.bayesian.polya_gamma import polya_gamma, polya_gamma_sums
from benchzoo_models.estimators.case_weights import quantile
from benchzoo_models.estimators.probabilities import ScoreClassifier, held_out_scores
from benchzoo_models.estimators.robust.small_fits import Copies

pytestmark = pytest.mark.filterwarnings("error")
R = support.reference("weighted_linear")


def weighted_table(family):
    table = support.table(R[family]["table"]).dropna()
    weights = (1 + np.arange(len(table)) * 7 % 11) ** 2 / 30
    return table[R[family]["columns"]].to_numpy(float), table[R[family]["target"]], weights


def coefficients(model):
    return np.column_stack([np.atleast_1d(model.intercept_), np.atleast_2d(model.coef_)])


def counted_table(n=60, p=4, classes=0):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, p))
    y = X[:, 0] - X[:, 1] + rng.normal(size=n)
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))
    # Weights that follow the target move every fit.
    return X, y, rng.integers(1, 3, n) + 3 * (y > np.median(y))


def predictions(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)


@pytest.mark.parametrize(
    ("family", "fit", "name", "params"),
    [
        ("gaussian", "lm", "ols", {}),
        ("gaussian", "lm", "ridge", {"penalty_ratio": 0}),
        ("gaussian", "lm", "lars", {"n_steps": 8}),
        ("gaussian", "lm", "pls", {"n_components": 8}),
        ("gaussian", "lm", "pcr", {"n_components": 8}),
        ("gaussian", "lm", "forward", {"n_features": 8}),
        ("gaussian", "poisson", "tweedie", {"penalty_ratio": 0, "power": 1}),
        ("gaussian", "gamma", "tweedie", {"penalty_ratio": 0, "power": 2}),
        ("gaussian", "rq", "quantile_lasso", {"penalty_ratio": 1e-9, "quantile": 0.3}),
        ("binomial", "glm", "ols", {}),
    ],
)
def test_unpenalised_coefficients_match_r(family, fit, name, params):
    X, y, weights = weighted_table(family)
    task = "regression" if family == "gaussian" else "classification"
    model = default_registry()[name].build(task, params).fit(X, y, sample_weight=weights)
    assert_allclose(coefficients(model)[0], R[family][fit]["coef"], rtol=1e-5)


def test_multinomial_coefficients_match_vgam():
    X, y, weights = weighted_table("multinomial")
    coef = coefficients(estimators.LogisticClassifier().fit(X, y, sample_weight=weights))
    assert_allclose(coef[1:] - coef[0], R["multinomial"]["vglm"]["coef"], rtol=1e-5)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_fits_and_paths_match_glmnet(family):
    X, y, weights = weighted_table(family)
    is_number = family == "gaussian"
    kind = estimators.ElasticNetRegressor if is_number else estimators.ElasticNetClassifier
    target = y.to_numpy() if is_number else np.unique(y, return_inverse=True)[1]
    for fit in R[family]["glmnet"]:
        ratios = np.array(fit["lambda"]) / fit["first_lambda"]
        path = kind(l1_ratio=fit["alpha"]).predict_path(X, target, X, ratios, sample_weight=weights)
        for index, coef in enumerate(np.array(fit["coef"])):
            model = kind(ratios[index], fit["alpha"]).fit(X, y, sample_weight=weights)
            assert model.penalty_ == pytest.approx(fit["lambda"][index])
            assert_allclose(np.atleast_2d(model.coef_), coef[:, 1:], rtol=1e-4, atol=1e-9)
            scores = X @ coef[:, 1:].T + coef[:, 0]
            if family == "binomial":
                scores = np.column_stack([np.zeros(len(X)), scores])
            expected = scores[:, 0] if is_number else softmax(scores, axis=1)
            assert_allclose(path[index], expected, atol=1e-5)
            assert_allclose(predictions(model, X), expected, atol=1e-5)


def test_a_large_multinomial_equals_repeated_rows():
    # With over 300 coefficients, the Hessian is thinned.
    X, y, weights = counted_table(150, 90, classes=4)
    model = estimators.RidgeClassifier(0.1)
    expected = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).predict_proba(X)
    assert_allclose(model.fit(X, y, weights).predict_proba(X), expected, atol=1e-7)


def test_backward_elimination_breaks_ties_between_levels_as_repeated_rows_do():
    X, y, weights = counted_table()
    rng = np.random.default_rng(0)
    X = np.column_stack([X, *np.eye(3)[rng.integers(0, 3, (6, len(X)))]])
    path, sizes = estimators.BackwardRegressor().predict_path, range(1, 17)
    expected = path(X.repeat(weights, axis=0), y.repeat(weights), X, sizes)
    assert_allclose(path(X, y, X, sizes, sample_weight=1.0 * weights), expected, atol=1e-9)


@pytest.mark.parametrize("level", [0, 0.1, 0.5, 0.77, 1])
def test_quantiles_are_those_of_repeated_values(level):
    _, y, weights = counted_table()
    assert quantile(y, level, weights) == pytest.approx(np.quantile(y.repeat(weights), level))
    assert quantile(y, level, np.full(len(y), 0.01)) == pytest.approx(np.quantile(y, level))


def test_fractional_rows_are_drawn_in_proportion_to_their_weights():
    weights, rng = np.array([0.1, 2.3, 0.2, 1.4]), np.random.default_rng(0)
    copies = Copies(4, weights)
    rows = copies.rows(rng.integers(copies.count, size=40_000), rng)
    assert_allclose(np.bincount(rows) / len(rows), weights / 4, atol=0.007)


@pytest.mark.parametrize("logit", [0.0, 2.0, -30.0])
def test_polya_gamma_sums_are_distributed_as_sums_of_exact_draws(logit):
    rng, logits = np.random.default_rng(0), np.full(20_000, logit)
    exact = sum(polya_gamma(logits, rng) for _ in range(3))
    assert ks_2samp(polya_gamma_sums(logits, np.full(20_000, 3.0), rng), exact).pvalue > 0.01


@pytest.mark.parametrize("prior", ["BayesLasso", "SpikeSlab"])
@pytest.mark.parametrize("classes", [0, 2])
def test_samplers_reach_the_posterior_of_repeated_rows(prior, classes):
    X, y, weights = counted_table(classes=classes)
    kind = getattr(estimators, prior + ("Classifier" if classes else "Regressor"))
    model = kind(n_draws=800, random_state=0)
    expected = predictions(model.fit(X.repeat(weights, axis=0), y.repeat(weights)), X)
    assert_allclose(predictions(model.fit(X, y, weights), X), expected, atol=0.03)
    assert np.abs(predictions(model.fit(X, y), X) - expected).max() > 0.2


def test_inner_folds_keep_a_row_whole_and_with_its_weight():
    X, y, _ = counted_table(classes=3)
    weights = np.exp(X[:, 0])

    def scores(known, _, new, known_weights):
        assert_array_equal(known_weights, np.exp(known[:, 0]))
        assert not np.isin(new[:, 0], known[:, 0]).any()
        return new[:, 0]

    held, _, held_weights = held_out_scores(X, y, scores, 3, np.arange(len(y)), weights)
    assert len(held) == len(y)
    assert_array_equal(held_weights, np.exp(held))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "inner", [estimators.PLSRegressor(), make_pipeline(StandardScaler(), Ridge(50))]
)
def test_calibration_without_folds_equals_repeated_rows(inner, classes):
    X, y, weights = counted_table(classes=classes)
    model = ScoreClassifier(inner, folds=0)
    expected = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).predict_proba(X)
    assert model.takes_weights
    assert_allclose(model.fit(X, y, weights).predict_proba(X), expected, atol=1e-8)


def test_calibration_on_inner_folds_gives_the_weighted_shares():
    X, y, weights = counted_table(600, classes=2)
    model = ScoreClassifier(estimators.PLSRegressor(2), random_state=0).fit(X, y, weights)
    shares = model.predict_proba(X)
    assert weights @ shares[:, 1] == pytest.approx(weights @ y, rel=0.02)
    assert_allclose(model.predict_path(X, y, X, [2], sample_weight=1.0 * weights)[0], shares)


def test_a_wrapper_refuses_weights_that_its_estimator_would_ignore():
    X, y, weights = counted_table(classes=2)
    model = ScoreClassifier(KNeighborsRegressor())
    assert not model.takes_weights
    with pytest.raises(ValueError, match="KNeighborsRegressor does not take sample_weight"):
        model.fit(X, y, weights)


def test_a_scale_reports_its_pairs_as_rows():
    X, y, weights = counted_table()
    X[:7, 1] = np.nan
    assert_array_equal(estimators.BiscwitRegressor().fit(X, y, weights).pairs_, [60, 53, 60, 60])


@pytest.mark.parametrize("kept", [slice(None), slice(0, 1), slice(1, None)])
def test_naive_bayes_equals_repeated_rows_with_either_kind_of_column_alone(kept):
    X, y, weights = counted_table(classes=2)
    X[:, 0] = X[:, 0] > 0
    X, model = X[:, kept], estimators.NaiveBayesClassifier(bandwidth=0.3)
    expected = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).predict_proba(X)
    assert_allclose(model.fit(X, y, weights).predict_proba(X), expected, atol=1e-8)
