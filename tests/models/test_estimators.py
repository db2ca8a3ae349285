"""Every exported estimator keeps scikit-learn's protocol."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.utils import estimator_checks

from benchzoo_models import Lazy, default_registry, estimators
from benchzoo_models.estimators.survival.base import SurvivalModel

# The checks fit about a hundred times each, and the size of an ensemble is not what they test.
SMALLER = {"n_trees": 20, "n_rules": 40, "n_estimators": 3, "n_draws": 20, "burn_in": 10}
SCALE_THRESHOLD = dict.fromkeys(
    ("check_classifiers_train", "check_classifiers_classes"),
    "decision_function is on the scale of the 0/1 outcome, so its threshold is 0.5",
)


def both(*stems):
    return [stem + task for stem in stems for task in ("Regressor", "Classifier")]


# The check wants a shuffled, weighted table to give the fit to repeated rows within 1e-7.
# test_contract_weights.py holds these to what they can keep.
UNLIKE_REPEATED_ROWS = {
    "its random draws follow the order and the number of the rows": [
        *both("AutoencoderNet", "BaggedMARS", "Bart", "BayesLasso", "ConditionalForest", "Dart"),
        *both("DeepNet", "Gbm", "LightGBM", "LinearLeaf", "RandomForest", "RegularizedForest"),
        *both("RotationForest", "RuleFit", "SOM", "SpikeSlab", "SymmetricBoosting", "XGBoost"),
        *("CumulativeBoostingClassifier", "MDAClassifier", "OrdinalForestClassifier"),
        *("PoissonForestRegressor", "PoissonGbmRegressor", "PoissonLightGBMRegressor"),
        *("PoissonXGBoostRegressor", "QuantileForestRegressor"),
    ],
    "it leaves a weighted row out whole, where repeated rows would predict each other": [
        *both("ExplainableBoosting"),
        *("ARDClassifier", "ELMClassifier", "RBFNetworkClassifier", "ScoreClassifier"),
        "StepwiseAICClassifier",
    ],
    "it trains in single precision": both("BayesianNet", "NeuralNet"),
    "its solver stops at a wider tolerance": ["NuSupportVectorRegressor", "SupportVectorRegressor"],
    "with more columns than rows its scale is nearly 0, and magnifies rounding": ["HuberRegressor"],
}
EXPECTED_FAILURES = {
    "BiscwitClassifier": SCALE_THRESHOLD,
    "BiscuitClassifier": SCALE_THRESHOLD,
    "HurdleRegressor": {"check_fit_check_is_fitted": "it refuses a count between 0 and 1"},
    **{
        name: {"check_sample_weight_equivalence_on_dense_data": reason}
        for reason, names in UNLIKE_REPEATED_ROWS.items()
        for name in names
    },
}
OPTIONAL = {"CubistRegressor": "cubist"}
NAMES = [name for name in estimators.__all__ if name[0].isupper()]
# scikit-learn's checks cannot make records of event and time.
SURVIVAL = [name for name in NAMES if not name.endswith(("Regressor", "Classifier"))]


def small(name):
    if name in OPTIONAL:
        pytest.importorskip(OPTIONAL[name])
    estimator = getattr(estimators, name)(*([Ridge()] if name == "ScoreClassifier" else []))
    assert isinstance(estimator, BaseEstimator) and type(estimator).__dict__["__doc__"]
    return estimator.set_params(**{k: v for k, v in SMALLER.items() if k in estimator.get_params()})


# The pretrained ones need weights, and have tests of their own.
@pytest.mark.parametrize("name", [n for n in NAMES if n not in SURVIVAL and n[:3] != "Tab"])
def test_scikit_learns_checks(name):
    expected = EXPECTED_FAILURES.get(name)
    estimator_checks.check_estimator(small(name), expected_failed_checks=expected, on_skip=None)


@pytest.mark.parametrize("name", SURVIVAL)
def test_a_survival_estimator_keeps_the_protocol(name):
    estimator, rng, times = small(name), np.random.default_rng(0), [0.5, 1, 2]
    assert isinstance(estimator, SurvivalModel)
    estimator_checks.check_no_attributes_set_in_init(name, estimator)
    estimator_checks.check_get_params_invariance(name, estimator)
    estimator_checks.check_set_params(name, estimator)
    X = pd.DataFrame(rng.normal(size=(60, 3)), columns=["a", "b", "c"])
    y = estimators.survival_target(np.exp(-X["a"]) * rng.weibull(3, 60), rng.random(60) < 0.8)
    with pytest.raises(NotFittedError):
        estimator.predict_survival(X, times)

    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    params, given = estimator.get_params(), (X.copy(), y.copy())
    assert estimator.fit(X, y) is estimator and estimator.get_params() == params
    assert X.equals(given[0]) and (y == given[1]).all()
    assert estimator.n_features_in_ == 3 and list(estimator.feature_names_in_) == list(X)
    assert np.corrcoef(estimator.predict(X), X["a"])[0, 1] > 0.5
    curves = estimator.predict_survival(X, times)
    for twin in (pickle.loads(pickle.dumps(estimator)), clone(estimator).fit(X, y)):
        assert_array_equal(twin.predict_survival(X, times), curves)

    with pytest.raises(ValueError, match="Feature names seen at fit time, yet now missing"):
        estimator.predict_survival(X[["a", "b"]], times)
    with pytest.raises(ValueError, match=r"X has 3 features, but .* is expecting 2"):
        estimator.fit(X.to_numpy()[:, :2], y).predict(X.to_numpy())
    with pytest.raises(ValueError, match="records of event and time"):
        estimator.fit(X, y["time"])


def test_every_estimator_of_the_catalogue_is_exported():
    recipes = [model.declared(task) for model in default_registry() for task in model.tasks]
    recipes += [inner for r in recipes for inner in r.arguments.values() if isinstance(inner, Lazy)]
    ours = {r.target.partition(":")[2] for r in recipes if r.target.startswith(".")}
    assert ours == set(NAMES)
    assert set(EXPECTED_FAILURES) <= ours
