import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from benchzoo import InputError
from benchzoo_models import estimators


def bent(n, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": rng.uniform(20, 80, n), "ward": rng.choice(["a", "b"], n)})
    signal = 3 * np.maximum(frame["age"] - 50, 0) + 20 * (frame["ward"] == "b")
    return frame.assign(y=signal + rng.normal(0, 5, n))


@pytest.fixture(scope="module")
def result(compare):
    return compare(bent(150), models="mars,gp_rbf,ols", candidates=1, folds=2)


def test_mars_terms_reproduce_its_predictions_from_the_users_columns(result):
    frame, pipeline = bent(150), result.fit("mars")
    mars, names = pipeline[-1].estimator_, dict(pd.get_dummies(frame, dtype=float).items())
    assert list(pipeline[-1].columns_.index) == ["age", "ward_b"]
    terms = [eval(term, names | {"h": lambda u: u.clip(0)}) for term in mars.terms_]
    by_hand = np.column_stack(terms) @ mars.term_coef_ + mars.intercept_
    assert by_hand == pytest.approx(pipeline.predict(frame), abs=1e-2)


def test_a_fitted_pipeline_gives_a_standard_deviation_where_its_model_does(result):
    new, pipeline = bent(1000, 1), result.fit("gp_rbf")
    mean, sd = pipeline.predict(new, return_std=True)
    assert np.array_equal(mean, pipeline.predict(new))
    assert 0.85 < np.std((new["y"] - mean) / sd) < 1.15
    assert 5 < pipeline[-1].estimator_.length_scale_["age"] < 100
    with pytest.raises(InputError, match="interval"):
        result.fit("ols").predict(new, return_std=True)


def sample(n, shape, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 12 if shape is np.positive else 1))
    return X, 10 * shape(2 * X[:, 0]) + rng.normal(0, 3, n)


def test_a_gaussian_process_has_scikit_learns_standard_deviation():
    (X, y), new = sample(60, np.sin, 0), np.linspace(-6, 6, 300)[:, None]
    own = estimators.GaussianProcessRegressor().fit(X, y)
    kernel = (own.amplitude_ * kernels.RBF(own.length_scale_) + kernels.WhiteKernel(1)) * (
        own.noise_variance_
    )
    peer = GaussianProcessRegressor(kernel, optimizer=None).fit(X, y - y.mean())
    expected = peer.predict(new, return_std=True)[1]
    assert own.predict(new, return_std=True)[1] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("RelevanceVectorRegressor", np.sin),
        ("LinearProcessRegressor", np.positive),
        ("GaussianProcessRegressor", np.sin),
    ],
)
def test_standard_deviations_match_the_errors_on_new_rows(name, shape):
    scores = []
    for seed in range(20):
        model, (X, y) = getattr(estimators, name)(), sample(200, shape, 100 + seed)
        mean, sd = model.fit(*sample(60, shape, seed)).predict(X, return_std=True)
        assert np.all(sd**2 > model.noise_variance_)
        scores.append((y - mean) / sd)
    assert 0.91 < np.mean(np.abs(scores) < 1.96) < 0.97
