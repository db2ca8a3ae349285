"""A chosen model as a scikit-learn pipeline that takes the raw table."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from benchzoo.data.history import History, clock, first_known, rows_at, series_codes
from benchzoo.data.matrix import Schema
from benchzoo.data.outcome import Outcome
from benchzoo.data.preparation import Preparation
from benchzoo.data.reading import read_table
from benchzoo.data.roles import read_like
from benchzoo.engine.fitting import Fitted
from benchzoo.metrics import Array, as_prediction, predicted_class


def _codes(outcome: Outcome, y: Any) -> Array:
    column = read_table(pd.DataFrame({outcome.name: np.asarray(y)})).frame[outcome.name]
    codes = outcome.encode(column)
    if np.isnan(codes).any():
        raise ValueError("y has missing values; leave those rows out")
    return codes.astype(np.int64 if outcome.classes else float)


class Reader(TransformerMixin, BaseEstimator):
    """Picks the columns that the run used, types them as it did, and adds their lags."""

    def __init__(self, schema: Schema, history: History | None = None) -> None:
        self.schema = schema
        self.history = history

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        frame = read_like(X, self.schema).frame
        return self.history.continued(frame) if self.history else frame


class _TableModel(BaseEstimator):
    """A weighted mean of estimators, each on its own preparation of a typed table.

    `members` holds (estimator, kind of input, weight). A single model is one member of weight 1.
    """

    def __init__(
        self,
        members: list[tuple[Any, str, float]],
        predictors: list[str],
        outcome: Outcome,
        history: History | None = None,
    ) -> None:
        self.members = members
        self.predictors = predictors
        self.outcome = outcome
        self.history = history

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        codes, n_classes = _codes(self.outcome, y), len(self.outcome.classes)
        self.schema_ = Schema.of(X[self.predictors])
        values = self.schema_.matrix(X)
        kinds = {inputs for _, inputs, _ in self.members}
        self.preparations_ = {
            inputs: Preparation(self.schema_, inputs, values, codes, n_classes)
            for inputs in kinds - {"last_value"}
        }
        arrays = {inputs: prepare(values) for inputs, prepare in self.preparations_.items()}
        if "last_value" in kinds:
            arrays["last_value"] = self._learn_last_values(X, codes)
        self.fitted_ = [
            Fitted(clone(estimator), arrays[inputs], codes, n_classes, inputs)
            for estimator, inputs, _ in self.members
        ]
        return self

    def _output(self, X: pd.DataFrame) -> Array:
        check_is_fitted(self)
        values = self.schema_.matrix(X)
        arrays = {inputs: prepare(values) for inputs, prepare in self.preparations_.items()}
        if hasattr(self, "latest_"):
            arrays["last_value"] = self._known(X, self._series(X).map(self.latest_).to_numpy(float))
        outputs = [fitted.predict(arrays[fitted.inputs]) for fitted in self.fitted_]
        return np.average(outputs, axis=0, weights=[weight for _, _, weight in self.members])

    def _series(self, X: pd.DataFrame) -> pd.Series:
        panel = self.history and self.history.panel
        return X[panel].fillna("") if panel else pd.Series("", X.index)

    def _known(self, X: pd.DataFrame, otherwise: Array) -> Array:
        assert self.history is not None
        past = [self.outcome.encode(X[name]) for name in self.history.own_past]
        return first_known(*past, otherwise)[:, None]

    def _learn_last_values(self, X: pd.DataFrame, codes: Array) -> Array:
        assert self.history is not None
        order = np.argsort(clock(X[self.history.time]), kind="stable")
        X, codes = X.iloc[order], codes[order]
        self.latest_ = dict(zip(self._series(X), codes, strict=True))
        before = rows_at(clock(X[self.history.time]), series_codes(X, self.history.panel), -1)
        return self._known(X, np.where(before >= 0, codes[before], np.nan))[np.argsort(order)]


class TableRegressor(RegressorMixin, _TableModel):
    def predict(self, X: pd.DataFrame) -> Array:
        return self._output(X)


class TableClassifier(ClassifierMixin, _TableModel):
    @property
    def classes_(self) -> Array:
        return np.sort(self.outcome.classes)

    def predict_proba(self, X: pd.DataFrame) -> Array:
        return self._output(X)[:, np.argsort(self.outcome.classes)]

    def predict(self, X: pd.DataFrame) -> Array:
        predictions = as_prediction(self._output(X))
        return self.outcome.decode(predicted_class(predictions, len(self.outcome.classes)))


def make_pipeline(
    raw: Schema,
    members: list[tuple[Any, str, float]],
    predictors: list[str],
    outcome: Outcome,
    history: History | None,
) -> Pipeline:
    model = TableClassifier if outcome.classes else TableRegressor
    return Pipeline(
        [("read", Reader(raw, history)), ("model", model(members, predictors, outcome, history))]
    )
