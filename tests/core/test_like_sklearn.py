"""With its splitters and scorers, benchzoo gives the scores that scikit-learn gives."""

import numpy as np
import pytest
from sklearn import model_selection as ms
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, get_scorer, make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from benchzoo import InputError, Model
from benchzoo.analysis.differences import paired
from benchzoo_models.estimators.labels import OwnLabels
from support import board, linear_table, note_codes, table
from text_tables import reader, visits

RMSE = "neg_root_mean_squared_error"


def five_pipelines():
    concrete = table("concrete").rename(columns={"compressive_strength": "y"})
    penguins = table("penguins").dropna(subset="body_mass_g").rename(columns={"body_mass_g": "y"})
    penguins.loc[penguins.index[::9], "bill_length_mm"] = np.nan
    penguins = penguins.astype(dict.fromkeys(["species", "island", "sex"], "category"))
    log_age = make_column_transformer(
        (FunctionTransformer(np.log1p), ["age"]), remainder="passthrough"
    )
    encoded = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["species", "island", "sex"]),
        remainder=make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
    )
    logged = TransformedTargetRegressor(
        make_pipeline(encoded, Ridge()), func=np.log, inverse_func=np.exp
    )
    forest = RandomForestRegressor(5, max_features=2, random_state=3)
    return {
        "own units": (concrete, make_pipeline(log_age, LinearRegression()), "auto"),
        "encoders": (penguins, logged, "auto"),
        "text": (visits(), reader(), "auto"),
        "native categories": (penguins, HistGradientBoostingRegressor(max_iter=10), "raw"),
        "seeded forest": (concrete, make_pipeline(StandardScaler(), forest), "auto"),
    }


def scores_of(result):
    return result.record.model("mine").scores


@pytest.mark.parametrize(
    "kind", ["own units", "encoders", "text", "native categories", "seeded forest"]
)
def test_five_pipelines_score_what_cross_val_score_gives(compare, kind):
    frame, estimator, inputs = five_pipelines()[kind]
    cv = (
        ms.ShuffleSplit(3, test_size=0.3, random_state=0)
        if "forest" in kind
        else ms.KFold(3, shuffle=True, random_state=0)
    )
    result = compare(frame, registry=[Model("mine", regressor=estimator, inputs=inputs)], cv=cv)
    expected = ms.cross_val_score(
        estimator, frame.drop(columns="y"), frame["y"], cv=cv, scoring=RMSE
    )
    np.testing.assert_allclose(scores_of(result), -expected, rtol=0, atol=1e-8)


@pytest.mark.filterwarnings("ignore:For backward compatibility")
def test_pipelines_that_select_by_type_or_position_get_the_users_columns(compare):
    frame = visits().drop(columns="remark")[["ward", "dose", "y"]]
    frame["is_high"] = frame["y"] + np.random.default_rng(0).normal(0, 3, 90) > frame["y"].mean()
    numbers = StandardScaler(), make_column_selector(dtype_include="number")
    parts = {
        "numbers": [numbers],
        "strings": [
            numbers,
            (OneHotEncoder(), make_column_selector(dtype_include=[object, "string"])),
        ],
        "truths": [numbers, ("passthrough", make_column_selector(dtype_include=bool))],
        "second": [(StandardScaler(), [1])],
    }
    steps = {n: make_pipeline(make_column_transformer(*own), Ridge()) for n, own in parts.items()}
    result = compare(frame, registry=[Model(n, regressor=own) for n, own in steps.items()], cv=3)
    for name, own in steps.items():
        expected = ms.cross_val_score(own, frame.drop(columns="y"), frame["y"], cv=3, scoring=RMSE)
        np.testing.assert_allclose(result.record.model(name).scores, -expected, atol=1e-8)


def test_platt_scaling_is_announced_and_own_labels_score_as_in_scikit_learn(compare):
    frame = linear_table(noise=2)
    frame["y"] = 1 * (frame["y"] > 2)
    svc = make_pipeline(StandardScaler(), SVC(class_weight="balanced"))
    models = [Model("scaled", classifier=svc), Model("mine", classifier=OwnLabels(svc))]
    result = compare(frame, registry=models, cv=3, metric="recall")
    expected = ms.cross_val_score(svc, frame.drop(columns="y"), frame["y"], cv=3, scoring="recall")
    np.testing.assert_allclose(scores_of(result), expected)
    (note,) = (note for note in result.notes if note.urgent)
    assert "Platt scaling gave probabilities to scaled." in note.message


def test_leave_one_out_never_passes_the_mae_off_as_the_rmse(compare):
    frame, cv = linear_table(20), ms.LeaveOneOut()
    with pytest.raises(InputError, match=r"assesses one row.*not the RMSE"):
        compare(frame, models="ols", cv=cv, metric="rmse")
    y = frame["y"]
    errors = y - ms.cross_val_predict(LinearRegression(), frame.drop(columns="y"), y, cv=cv)
    for metric in (None, "mae", RMSE):
        result = compare(frame, models="ols", cv=cv, metric=metric)
        row = board(result).loc["ols"]
        assert abs(row["mean"]) == pytest.approx(errors.abs().mean())
        assert row["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
        assert ("single_rows" in note_codes(result)) == (metric != "mae")
        assert result.metric == "mae" or metric == RMSE


def test_a_group_splitter_works_where_groups_share_a_repeated_row(compare):
    frame, sites = linear_table(), np.arange(120) // 10
    frame.iloc[10::10] = frame.iloc[9:-1:10].to_numpy()
    cv, X = ms.GroupKFold(3), frame.drop(columns="y")
    result = compare(frame.assign(site=sites), models="ols", cv=cv, group="site")
    expected = ms.cross_val_score(
        LinearRegression(), X, frame["y"], groups=sites, cv=cv, scoring=RMSE
    )
    np.testing.assert_allclose(result.record.model("ols").scores, -expected)
    assert "duplicates" in note_codes(result)


LOGISTIC = make_pipeline(LogisticRegression())


@pytest.mark.parametrize(
    ("cv", "metric", "classes"),
    [
        (3, "neg_log_loss", 3),
        (ms.RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0), "f1_macro", 3),
        (ms.StratifiedShuffleSplit(3, test_size=0.3, random_state=0), "roc_auc_ovr", 3),
        (ms.GroupKFold(3), make_scorer(fbeta_score, beta=2, pos_label="a"), 2),
        (ms.PredefinedSplit(np.arange(120) % 3 - 1), get_scorer("roc_auc"), 2),
        (ms.TimeSeriesSplit(3), "neg_median_absolute_error", 0),
    ],
    ids=lambda value: type(value).__name__,
)
def test_splitters_and_scorers(compare, cv, metric, classes):
    frame, groups = linear_table(classes=classes), None
    X, estimator = frame.drop(columns="y"), LOGISTIC if classes else make_pipeline(Ridge())
    if isinstance(cv, ms.GroupKFold):
        frame["site"] = groups = np.arange(120) // 10
    mine = Model("mine", **{"classifier" if classes else "regressor": estimator})
    options = {"cv": cv, "metric": metric, "group": None if groups is None else "site"}
    result = compare(frame, registry=[mine], **options)
    expected = ms.cross_val_score(estimator, X, frame["y"], groups=groups, cv=cv, scoring=metric)
    np.testing.assert_allclose(scores_of(result), expected, rtol=0, atol=1e-8)
    assert result.best == "mine"
    assert ("suggest_time" in note_codes(result)) == isinstance(cv, ms.TimeSeriesSplit)


def test_listed_splits_count_the_tables_rows_and_spare_the_holdout(compare):
    frame, pairs = linear_table(), list(ms.KFold(3).split(np.arange(120)))
    frame.loc[5, "y"] = np.nan
    result = compare(frame, models="ols", cv=iter(pairs), holdout=0.2)
    unused = {5, *result.record.task.rows[result.record.plan.holdout]}
    for found, given in zip(result.splits, pairs, strict=True):
        assert [set(part) for part in found] == [set(part) - unused for part in given]


def test_overlapping_splits_get_a_whole_analysis_and_nadeau_and_bengios_test(compare):
    cv = ms.ShuffleSplit(12, test_size=0.4, random_state=0)
    result = compare(
        linear_table(), models="ols,ridge", cv=cv, estimate=True, importance_samples=20
    )
    assert result.beats_baseline and result.estimate.low < 1 < result.estimate.high
    assert result.importances["variable"].iloc[0] == "x0"
    a, b = (result.record.model(name).scores for name in ("ols", "baseline"))
    error = np.sqrt(np.var(a - b, ddof=1) * (1 / 12 + 0.4 / 0.6))
    assert paired(a, b, result.record.plan).error == pytest.approx(error)


HALVES = [(np.arange(60), np.arange(60, 120)), (np.arange(60, 120), np.arange(60))]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": HALVES[:1]}, "gives 1 split"),
        ({"cv": [(np.arange(70), np.arange(60, 120))] * 2}, "assesses rows that it trains on"),
        ({"cv": [(np.arange(60), [120])] * 2}, "positions from 0 to 119"),
        ({"cv": [1, 2, 3]}, "a pair of lists"),
        ({"cv": object()}, "a splitter"),
        ({"cv": ms.GroupKFold(2)}, "name their column with --group"),
        ({"cv": HALVES, "group": "site"}, "parts a group"),
        ({"cv": 3, "folds": 3}, "cannot be combined"),
        ({"metric": "neg_mean_sqared_error"}, "or name a scikit-learn scorer"),
        ({"metric": "f1_macro"}, "f1_macro.*raised ValueError"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_splits_and_scorers_are_refused(compare, options, message):
    with pytest.raises(InputError, match=message):
        compare(linear_table().assign(site=np.arange(120) % 6), models="ols", **options)
