"""Each step of --recipes on its own, against scikit-learn, imbalanced-learn and simulation."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn.decomposition import PCA
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Normalizer,
    PolynomialFeatures,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)

from benchzoo import Model
from benchzoo.fitting.workflow import Workflow
from benchzoo.io.schema import Schema
from benchzoo.outcomes.target import Target
from benchzoo.preprocess.recipes import Rows
from benchzoo.preprocess.steps.variant import STEPS, Variant
from support import outcome_with

LINE = Model("line", regressor=LinearRegression(), classifier=LogisticRegression(C=1e9, tol=1e-10))
NEAREST = Model("nearest", regressor=KNeighborsRegressor(3))


def learned(recipe, frame, y=None, classes=0, weights=None, groups=None, model=LINE):
    schema, outcome = Schema.of(frame), outcome_with(classes)
    workflow = Workflow(model, outcome.task, variant=Variant.named(recipe, {}, 0))
    y = np.arange(len(frame), dtype=float) if y is None else np.asarray(y)
    rows = Rows(schema.matrix(frame), groups=groups)
    return workflow, workflow.learn(schema, outcome, rows, Target(y, weights))


def predictor(recipe, frame, y, **options):
    workflow, table = learned(recipe, frame, y, **options)
    fit = workflow.fit(workflow.encode(table, list(frame)), {}, None, 0)
    return lambda new: fit.predict(Rows(Schema.of(frame).matrix(new)))[:, 0]


def skewed(n, seed=0, gaps=0.0):
    rng = np.random.default_rng(seed)
    X = np.exp(0.7 * (rng.normal(size=(n, 1)) + 0.5 * rng.normal(size=(n, 5))))
    y = np.log(X[:, 0]) + X[:, 1] * X[:, 2] / 5 + rng.normal(size=n)
    return pd.DataFrame(np.where(rng.random(X.shape) < gaps, np.nan, X)).add_prefix("x"), y


@pytest.mark.parametrize(
    ("recipe", "model", "steps", "gaps"),
    [
        ("yeo_johnson", NEAREST, [PowerTransformer()], 0),
        ("quantile", NEAREST, [QuantileTransformer(n_quantiles=150), StandardScaler()], 0),
        ("pca", NEAREST, [StandardScaler(), PCA(0.95)], 0),
        ("spatial_sign", NEAREST, [StandardScaler(), Normalizer()], 0),
        ("interactions", LINE, [PolynomialFeatures(interaction_only=True)], 0),
        ("yeo_johnson+pca", NEAREST, [PowerTransformer(), PCA(0.95)], 0),
        ("knn_impute", LINE, [StandardScaler(), KNNImputer()], 0.1),
        ("missing_flags", LINE, [SimpleImputer(strategy="median", add_indicator=True)], 0.1),
    ],
)
def test_a_step_predicts_what_scikit_learns_pipeline_does(recipe, model, steps, gaps):
    (X, y), (new, _) = skewed(150, gaps=gaps), skewed(40, 1, gaps)
    expected = make_pipeline(*steps, model.regressor).fit(X, y).predict(new)
    assert predictor(recipe, X, y, model=model)(new) == pytest.approx(expected, abs=1e-8)


def test_iterative_imputation_is_as_close_to_the_truth_as_scikit_learns_default():
    (whole, _), (X, _) = skewed(400), skewed(400, gaps=0.15)

    def error(filled):
        return np.sqrt(np.mean((np.asarray(filled) - whole.to_numpy()) ** 2))

    own = error(learned("iterative_impute", X)[1].rows.values)
    assert own < 1.05 * error(IterativeImputer().fit_transform(X)) < error(X.fillna(X.median()))


def untidy(n, seed):
    rng = np.random.default_rng(seed)
    X, y = skewed(n, seed, gaps=0.1)
    X = X.assign(
        twin=X["x0"] + 0.01 * rng.normal(size=n),
        rare=1.0 * (np.arange(n) < 3),
        tick=np.where(rng.random(n) < 0.3, 1, np.nan),
        kind=pd.array(rng.choice(["a", "b", "c", None], n), "str"),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 500, n), "D"),
    )
    return X, np.exp(y / 3)


@pytest.mark.parametrize("recipe", STEPS)
def test_a_rows_prediction_does_not_depend_on_the_other_rows(recipe):
    (X, y), (new, _) = untidy(120, 0), untidy(8, 1)
    new.iloc[0, :-1] = np.nan
    new.iloc[1, new.columns.get_loc("kind")] = "unseen"
    classes = 2 * (recipe in ("upsample", "downsample", "smote"))
    y = 1 * (y > np.quantile(y, 0.7)) if classes else y
    assert not learned(recipe, X, y, classes)[1].idle
    predict = predictor(recipe, X, y, classes=classes)
    alone = [predict(new.iloc[[row]])[0] for row in range(len(new))]
    assert np.isfinite(alone).all() and predict(new) == pytest.approx(alone)


def test_filters_drop_what_their_rules_name():
    rng, n = np.random.default_rng(0), 400
    hub, other = rng.normal(size=(2, n))
    X = pd.DataFrame({f"spoke{i}": hub + 0.4 * rng.normal(size=n) for i in range(2)}).assign(
        hub=hub, other=other, one_in_19=1.0 * (np.arange(n) < 20), rarer=1.0 * (np.arange(n) > 380)
    )
    X = X.assign(many=np.r_[np.zeros(300), np.arange(1, 101)], tick=X["rarer"].replace(0, np.nan))
    assert learned("drop_correlated", X)[1].dropped == ("hub",)
    assert learned("near_zero_variance", X)[1].dropped == ("rarer", "tick")


def test_a_tick_box_is_not_imputed_and_a_year_keeps_its_values():
    X, _ = untidy(200, 0)
    X = X.assign(year=2024 - np.random.default_rng(0).geometric(0.3, 200) * 1.0)
    values = learned("knn_impute+yeo_johnson", X)[1].rows.values
    assert np.isnan(values[:, X.columns.get_loc("tick")]).sum() == X["tick"].isna().sum()
    assert np.corrcoef(values[:, -1], X["year"])[0, 1] > 0.9


def costs(n, seed, zeros=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 2))).add_prefix("x")
    y = np.exp(X["x0"] / 2 + 0.8 * rng.normal(size=n))
    return X, (y * (rng.random(n) >= zeros)).to_numpy()


@pytest.mark.parametrize("zeros", [0, 0.3])
@pytest.mark.parametrize("model", [LINE, NEAREST])
def test_a_logged_target_is_predicted_without_bias(model, zeros):
    """The plain exponential falls short by a quarter."""
    (X, y), (new, y_new) = costs(6000, 0, zeros), costs(20_000, 1, zeros)
    found = predictor("log_target", X, y, model=model)(new)
    assert found.mean() / y_new.mean() == pytest.approx(1, abs=0.04) and found.min() >= 0


def test_a_logged_target_is_without_bias_in_new_groups():
    def sites(seed):
        X, y = costs(4000, seed)
        return X.loc[X.index.repeat(4)].reset_index(drop=True), np.repeat(y, 4)

    (X, y), (new, y_new) = sites(0), sites(1)
    found = predictor("log_target", X, y, model=NEAREST, groups=np.arange(len(y)) // 4)(new)
    nearest = Model("nearest", regressor=KNeighborsRegressor(1))
    assert found.mean() / y_new.mean() == pytest.approx(1, abs=0.06)
    held = learned("log_target", X, y, groups=np.arange(len(y)) // 4, model=nearest)[1]
    assert (np.ptp(held.target_scale.folds.reshape(-1, 4), axis=1) == 0).all()


def test_a_logged_target_does_not_depend_on_its_unit():
    X, y = costs(300, 0, zeros=0.2)
    assert predictor("log_target", X, 1000 * y)(X) == pytest.approx(
        1000 * predictor("log_target", X, y)(X)
    )


def rare_event(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 3))).add_prefix("x")
    risk = 1 / (1 + np.exp(3 - X["x0"].to_numpy()))
    return X, 1 * (rng.random(n) < risk), risk


@pytest.mark.parametrize(
    ("recipe", "sampler"),
    [("upsample", RandomOverSampler), ("downsample", RandomUnderSampler), ("smote", SMOTE)],
)
def test_sampling_is_imbalanced_learns_with_the_odds_put_back(recipe, sampler):
    X, y, risk = rare_event(4000, 0)
    sampled = sampler(random_state=0).fit_resample((X - X.median()) / X.std(), y)
    plain = LogisticRegression(C=1e9, tol=1e-10).fit(*sampled)
    odds = np.exp(plain.decision_function((X - X.median()) / X.std())) * y.sum() / (1 - y).sum()
    found = predictor(recipe, X, y, classes=2)(X)
    assert found == pytest.approx(odds / (1 + odds), abs=1e-6)
    assert found.mean() == pytest.approx(risk.mean(), rel=0.12)


def test_smote_makes_rows_with_real_levels_and_gaps_and_the_classs_mean_weight():
    X, y = untidy(300, 0)
    y, weights = np.digitize(y, np.quantile(y, [0.7, 0.9])), np.linspace(1, 3, 300)
    table = learned("smote", X, y, 3, weights)[1]
    made, labels = table.rows.values[300:], table.target.values
    assert np.ptp(np.bincount(labels)) == 0
    assert set(np.nan_to_num(made[:, X.columns.get_loc("kind")], nan=-1)) <= {-1, 0, 1, 2}
    assert set(np.nan_to_num(made[:, X.columns.get_loc("tick")], nan=-1)) == {-1, 1}
    assert np.isnan(made[:, :5]).mean() == pytest.approx(
        X[y > 0].iloc[:, :5].isna().mean(axis=None), abs=0.04
    )
    own = table.target.weights
    assert own[300:][labels[300:] == 2] == pytest.approx(own[:300][y == 2].mean())
