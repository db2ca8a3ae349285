"""A user's pipeline is given what scikit-learn would give it, wherever it is used."""

import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from optuna.distributions import IntDistribution
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import benchzoo
from benchzoo import Model
from support import board, note_codes
from text_tables import reader, visits


def zoo(*models):
    return benchzoo.default_registry().select("ols").add(*models)


class Spy(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.seen_ = X
        return self

    def predict(self, X):
        self.asked_ = X
        return np.zeros(len(X))


@pytest.fixture(scope="module")
def stored(compare, tmp_path_factory):
    registry, out = zoo(Model("words", regressor=reader())), tmp_path_factory.mktemp("raw") / "run"
    options = {"estimate": True, "importance_samples": 40, "folds": 3, "report": False}
    compare(visits(), registry=registry, test=visits(30, 1), out=out, **options)
    return benchzoo.load(out, registry)


def test_a_stored_raw_model_scores_predicts_and_exports_as_the_pipeline_does(stored, tmp_path):
    old, test, new = visits(), visits(30, 1), visits(12, 2).drop(columns="y")
    new.loc[0, "ward"] = "south"
    own = reader().fit(old.drop(columns="y"), old["y"])
    error = np.sqrt(np.mean((own.predict(test) - test["y"]) ** 2))
    assert stored.best == "words" and stored.estimate.value == pytest.approx(error)
    assert stored.predict(new, interval=0.9)["prediction"].to_numpy() == pytest.approx(
        own.predict(new)
    )
    exported = stored.export(tmp_path / "model.pkl").read_bytes()
    assert pickle.loads(exported).predict(new) == pytest.approx(own.predict(new))
    assert clone(stored.pipeline()).fit(old, old["y"]).predict(new) == pytest.approx(
        own.predict(new)
    )
    assert b"said to be" not in exported
    assert stored.predict(new, "ensemble")["prediction"].corr(pd.Series(own.predict(new))) > 0.99


def test_free_text_has_an_importance_and_is_never_quoted(stored):
    importances = stored.importances.query("model == 'words'").set_index("variable")["mean"]
    assert importances.idxmax() == "remark" and importances["dose"] > 0
    validation = stored.validate(visits(30, 3))
    assert validation.beats_baseline
    for result in (stored, validation):
        assert not any("zq" in text and "said" in text for text in result.files(False).values())
    assert "remark" not in set(stored.dependence["variable"])


def test_other_models_neither_get_nor_need_the_text(stored, compare):
    alone = compare(visits(), models="ols", folds=3, test=visits(30, 1))
    assert board(alone)["mean"]["ols"] == board(stored)["mean"]["ols"]
    assert "remark" not in alone.record.task.features
    new = visits(5, 2)[["dose", "ward"]]
    assert stored.predict(new, "ols").equals(alone.predict(new, "ols"))


def test_rows_that_a_raw_model_cannot_take_are_refused_with_its_reason(stored):
    with pytest.raises(benchzoo.InputError, match=r"words cannot predict.*invalid document"):
        stored.predict(visits(1, 2).assign(remark=None))


def test_free_text_in_a_series_with_lags(compare, tmp_path):
    frame = visits().assign(t=np.arange(90))
    registry = zoo(Model("words", regressor=reader()))
    result = compare(frame[:80], registry=registry, time="t", lags=1, assess=20)
    expected = reader().fit(frame[:80], frame["y"][:80]).predict(frame[80:])
    assert result.predict(frame[80:], "words")["prediction"].to_numpy() == pytest.approx(expected)
    assert b"said to be" not in result.export(tmp_path / "ols.pkl", "ols").read_bytes()


def test_a_raw_model_gets_the_table_as_read_without_leaks_or_identifiers(compare):
    frame = visits().assign(day=pd.date_range("2024-01-01 08:30:05", periods=90, freq="37h"))
    frame.loc[3, ["dose", "ward", "remark", "day"]] = None
    extra = {"patient_id": np.arange(90) * 7, "y_in_grams": frame["y"] * 1000, "secret": frame.dose}
    extra["email"] = [f"p{i}@example.org" for i in range(90)]
    registry = [Model("spy", regressor=Spy(), inputs="raw")]
    result = compare(frame.assign(**extra), registry=registry, drop="secret", folds=2)
    assert {"leak", "identifier"} <= set(note_codes(result))
    spy = (fitted := result.fit("spy"))[-1].fits_[0].estimator
    expected = frame[["dose", "ward", "day", "remark"]].astype({"ward": "category"})
    pd.testing.assert_frame_equal(spy.seen_, expected)
    fitted.predict(frame[:2].assign(ward=["annex", "west"], remark="never seen before"))
    assert spy.asked_["ward"].tolist() == ["annex", "west"]
    assert spy.asked_["ward"].cat.categories.tolist() == ["east", "north", "west", "annex"]
    assert set(spy.asked_["remark"]) == {"never seen before"}


def test_a_table_of_text_alone_with_a_classifier_that_has_no_probabilities(compare):
    frame = visits()[["remark"]]
    frame["y"] = np.where(frame["remark"].str.contains("feverish"), "ill", "well")
    words = make_pipeline(make_column_transformer((TfidfVectorizer(), "remark")), LinearSVC())
    result = compare(frame, registry=zoo(Model("words", classifier=words)), folds=3)
    assert board(result)["accuracy"]["words"] == 1
    assert "free text" in board(result)["reason"]["logistic"]
    assert result.predict(frame)["prediction"].tolist() == frame["y"].tolist()


def scaling(columns, **options):
    return make_pipeline(make_column_transformer((StandardScaler(), columns), **options), Ridge())


def test_a_pipeline_that_cannot_get_what_it_expects_is_refused():
    with pytest.raises(ValueError, match="tells integers from floats"):
        Model("mine", regressor=scaling(make_column_selector(dtype_include="int64")))
    with pytest.raises(ValueError, match="TfidfVectorizer takes one column"):
        zoo(Model("mine", regressor=make_pipeline(TfidfVectorizer(), Ridge())))


@pytest.mark.parametrize(
    ("estimator", "inputs"),
    [
        (Ridge(), "scaled"),
        (make_pipeline(FunctionTransformer(np.log1p), PCA(), Ridge()), "named"),
        (make_pipeline(SimpleImputer(), Ridge()), "named_gaps"),
        (make_pipeline(StandardScaler(), LGBMRegressor()), "named_gaps"),
        (make_pipeline(OneHotEncoder(), Ridge()), "raw"),
        (make_pipeline(make_column_transformer((TfidfVectorizer(), "a")), Ridge()), "raw"),
        (scaling(["a"], remainder="passthrough"), "named"),
        (scaling(["a"]), "raw"),
        (scaling([0], remainder="passthrough"), "raw"),
        (scaling(make_column_selector(dtype_include="category")), "raw"),
        (scaling(make_column_selector("^a", dtype_exclude=object)), "raw_strings"),
        (scaling(lambda X: X.select_dtypes(object).columns), "raw_strings"),
    ],
)
def test_a_pipeline_is_left_what_it_has_a_step_for(estimator, inputs):
    assert Model("mine", regressor=estimator).inputs == inputs


def test_a_plain_pipeline_gets_named_numbers_in_their_own_units(compare):
    frame = visits().assign(rare=np.r_[1.0, np.zeros(89)])
    frame.loc[3, "dose"] = np.nan
    by_name = make_column_transformer(("passthrough", ["rare", "dose", "ward_east"]))
    models = [
        Model("spy", regressor=make_pipeline(Spy())),
        Model("by_name", regressor=make_pipeline(by_name, LinearRegression()), inputs="named"),
    ]
    result = compare(frame, registry=models, folds=3)
    assert board(result)["status"]["by_name"] == "complete"  # `rare` is constant in one fold.
    seen = result.fit("spy")[-1].fits_[0].estimator[0].seen_
    expected = pd.get_dummies(frame[["dose", "ward", "rare"]], dtype=float)
    pd.testing.assert_frame_equal(seen, expected.fillna(frame.dose.median()), check_like=True)


class Sparing(RegressorMixin, BaseEstimator):
    """Like CatBoost's estimators, it lists only the parameters that were set."""

    def __init__(self, depth=None):
        self.depth = depth

    def get_params(self, deep=True):
        return {} if self.depth is None else {"depth": self.depth}

    def set_params(self, **params):
        vars(self).update(params)
        return self

    fit, predict = Spy.fit, Spy.predict


class Copying(Sparing):
    """Like those too, it hands out copies of its parameters."""

    def get_params(self, deep=True):
        return deepcopy(super().get_params(deep))


def test_an_estimator_may_hand_out_copies_of_its_parameters():
    declared = Copying(depth=["island"])
    for own in (declared, make_pipeline(PCA(), declared)):
        built = zoo(Model("mine", regressor=own))["mine"].build("regression", {})
        built = getattr(built, "_final_estimator", built)
        assert built.get_params()["depth"] == ["island"] and built is not declared


@pytest.mark.parametrize(
    ("estimator", "name"), [(Sparing(), "depth"), (LGBMRegressor(), "max_bin")]
)
def test_a_space_may_name_a_parameter_that_is_not_listed(estimator, name):
    for own in (estimator, make_pipeline(PCA(), estimator)):
        model = zoo(Model("mine", regressor=own, space={name: IntDistribution(2, 9)}))["mine"]
        built = model.build("regression", {name: 7})
        assert getattr(built, "_final_estimator", built).get_params()[name] == 7
    with pytest.raises(ValueError, match="'max_dept' is not a parameter"):
        zoo(Model("mine", regressor=estimator, defaults={"max_dept": 3}))
