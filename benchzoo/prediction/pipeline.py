"""Chosen workflows as a scikit-learn pipeline that takes the raw table."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from benchzoo.common.arrays import Array
from benchzoo.common.text import counted
from benchzoo.errors import InputError
from benchzoo.fitting.fit import Fit
from benchzoo.fitting.workflow import Workflow
from benchzoo.io import read_table
from benchzoo.io.schema import Schema
from benchzoo.io.table import Reading
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target, exposed
from benchzoo.prediction.fitted import describe_in_own_units, input_columns, predictive_sd
from benchzoo.prediction.forecast import Forecast, Forecaster
from benchzoo.prediction.horizon import StepForecaster
from benchzoo.preprocess.recipes import Recipe, Rows
from benchzoo.task import horizon
from benchzoo.task.assembly import informative_rows
from benchzoo.task.history import History, clock, last_rows, time_order
from benchzoo.task.novelty import Profile
from benchzoo.task.roles import read_like
from benchzoo.task.task import Task
from benchzoo.task.timeline import PHASE, SEASONAL, Timeline
from benchzoo_models.model import INHERITS, Params


@dataclass(frozen=True)
class Member:
    """A tuned workflow. A single model is one member of weight 1."""

    workflow: Workflow
    params: Params
    path_value: Any
    seed: int
    weight: float


def _target(outcome: Outcome, X: pd.DataFrame, y: Any) -> tuple[Target, Array]:
    """With a mask of the rows that it holds. X has the event, the exposure and the weights."""
    if lacking := [name for name in outcome.companions.values() if name not in X]:
        raise ValueError(f"X lacks the column {lacking[0]!r}, which a fit needs")
    values, name = np.ravel(y), outcome.name
    # The run's own labels are never typed again, or "0_no" and "1.50" might become numbers.
    labels, frame = [str(label) for label in outcome.classes], pd.DataFrame({name: values})
    if ((encoded := pd.Index(labels).get_indexer(values.astype(str))) < 0).any():
        if any(isinstance(label, str | bool) for label in outcome.classes):
            table = read_like(frame, Schema({name: "categorical"}, {name: labels}))
        else:
            table = read_table(frame, Reading(missing=("off",)))
        encoded = outcome.encode(table.frame[name])
    if pd.isna(values).any() or np.isnan(encoded).any():
        raise ValueError("y has missing values; leave those rows out")
    frame = X[[*outcome.companions.values()]].assign(**{name: encoded})
    kept = informative_rows(outcome, frame, [], "")
    return outcome.target(encoded[kept], frame[kept]), kept


def _predicted(workflow: Workflow, fit: Fit, rows: Rows, prepared: dict[Recipe, Array]) -> Array:
    try:
        if fit.recipe not in prepared:
            prepared[fit.recipe] = fit.recipe(rows)
        return fit.predict_prepared(prepared[fit.recipe])
    except Exception as error:
        # Gaps and new levels reach a user's code as they are, and it may not take them.
        is_users = workflow.model.takes_frame or (
            workflow.variant and workflow.variant.transformers
        )
        if not is_users or isinstance(error, MemoryError):
            raise
        raise InputError(f"{workflow.name} cannot predict these rows: {error}") from error


def training_profile(X: pd.DataFrame, target: str, history: History | None) -> Profile:
    if history is None:
        return Profile.of(X)
    # A column that is used only through its lags is judged by the first of them.
    sources = {column: name for name, column, _ in reversed(history.lags)}
    lagged = set(history.made_names)
    sources |= {name: name for name in X if name not in lagged}
    columns = X[list(sources.values())].set_axis(list(sources), axis=1)
    return Profile.of(columns, history.time, history.panel, may_be_blank=[target])


class Reader(TransformerMixin, BaseEstimator):
    """Picks the columns that the run used, and types them as it did."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        return read_like(X, self.schema).frame


class _TableModel(BaseEstimator):
    """A weighted mean of workflows, on a typed table."""

    def __init__(
        self,
        members: list[Member],
        predictors: list[str],
        outcome: Outcome,
        history: History | None,
        texts: tuple[str, ...] = (),
    ) -> None:
        self.members, self.predictors, self.texts = members, predictors, texts
        self.outcome, self.history = outcome, history

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        (target, kept), history = _target(self.outcome, X, y), self.history
        if history is None:
            return self.fit_features(X[kept], target, None)
        order = time_order(X := history.timed(X), history.time, history.panel)
        order = order[X[history.time].notna().to_numpy()[order]]
        X = X.iloc[order].reset_index(drop=True)
        own, places = kept[order], (np.cumsum(kept) - 1)[order]
        # New rows continue these rows, and not the table that the run was made on.
        if history.horizon:
            history = replace(history, tail=(X := X[list(history.tail)]))
            origins = np.flatnonzero(horizon.origins_of(history, X))
            pairs = horizon.pairs_from(history, X, origins, history.stretches(X))
            pairs = pairs.take(own[pairs.labels])
            features = horizon.stacked(history, X, pairs, self.outcome)
            return self.fit_features(features, target.take(places[pairs.labels]), history)
        history = replace(
            history, tail=last_rows(X, history.panel, self.outcome.name, history.depth)
        )
        return self.fit_features(X.join(history.lagged(X))[own], target.take(places[own]), history)

    def fit_features(
        self, X: pd.DataFrame, target: Target, history: History | None, groups: Array | None = None
    ) -> Self:
        """Fit on a Task's rows: they have their lags already, and `history` tells how they end."""
        plain = [name for name in self.predictors if name not in self.texts]
        self.profile_ = training_profile(X[plain], self.outcome.name, history)
        self.forecaster_: Forecaster | StepForecaster | None = None
        if history and history.horizon:
            self.forecaster_ = StepForecaster(history, self.outcome)
        elif history and (history.lags or history.own_past or history.lead):
            self.forecaster_ = Forecaster(history, self.outcome, X)
        self.schema_ = schema = Schema.of(X[self.predictors]).forgetting(self.texts)
        self.series_ = pd.Index(self._series(X).unique())
        rows = replace(self.rows_of(X), groups=groups)
        by_recipe = {m.workflow.recipe: m.workflow for m in self.members}
        prepared = {r: w.prepare(schema, self.outcome, rows, target) for r, w in by_recipe.items()}
        self.fits_ = [
            m.workflow.fit(prepared[m.workflow.recipe], m.params, m.path_value, m.seed)
            for m in self.members
        ]
        for fit in self.fits_:
            describe_in_own_units(fit, self.predictors)
        return self

    @property
    def estimator_(self) -> Any:
        """The fitted estimator of a single model."""
        return self._only_fit.estimator

    @property
    def columns_(self) -> pd.DataFrame | None:
        """The names, centres and scales of the columns that it was given."""
        return input_columns(self._only_fit, self.predictors)

    @property
    def _only_fit(self) -> Fit:
        if len(self.fits_) > 1:
            raise AttributeError("an ensemble has several estimators; fit a member by its name")
        return self.fits_[0]

    def _series(self, X: pd.DataFrame) -> pd.Series:
        panel = self.history and self.history.panel
        return X[panel].fillna("") if panel else pd.Series("", X.index)

    def rows_of(self, X: pd.DataFrame, unseen: tuple[str, ...] = ()) -> Rows:
        """With other rows' `unseen`, the two number their new levels alike."""
        if any(member.workflow.reads_text for member in self.members):
            unseen = tuple(dict.fromkeys([*unseen, *self.schema_.unseen(X)]))
        values, exposure = self.schema_.matrix(X, unseen), self.outcome.exposure_of(X)
        if (history := self.history) is None:
            return Rows(values, None, exposure, unseen)
        times, series = clock(X[history.time]), self.series_.get_indexer(self._series(X))
        recent = history.recent(X, self.outcome.encode)
        timeline = Timeline(
            times, times, series, recent, is_date=False, past=history.past, chains=history.chains
        )
        if (schedule := history.schedule) and schedule.season > 1:
            phases = (
                X[PHASE] if PHASE in X else schedule.phases(schedule.after(times, history.lead))
            )
            seasonal = X[SEASONAL].to_numpy() if SEASONAL in X else np.full(len(X), np.nan)
            timeline = replace(timeline, seasonal=seasonal, phases=np.asarray(phases))
        return Rows(values, timeline, exposure, unseen)

    def feature_output(self, X: pd.DataFrame) -> Array:
        """Rows × outputs, for rows that have their lags."""
        return self.outputs(self.rows_of(X))

    def outputs(self, rows: Rows) -> Array:
        pairs, prepared = zip(self.members, self.fits_, strict=True), dict[Recipe, Array]()
        outputs = [_predicted(member.workflow, fit, rows, prepared) for member, fit in pairs]
        blend = np.average(outputs, axis=0, weights=[member.weight for member in self.members])
        return exposed(blend, rows.exposure)

    def forecast(self, X: pd.DataFrame) -> Forecast:
        """The outputs for a typed table, with what is known of each row's history."""
        check_is_fitted(self)
        X = self.history.timed(X) if self.history else X
        if self.forecaster_ is None:
            steps, lacks_history = np.ones(len(X), np.int64), np.zeros(len(X), bool)
            return Forecast(self.feature_output(X), steps, lacks_history, [], X)
        return self.forecaster_(X, self.feature_output)

    def _table(self, X: pd.DataFrame) -> dict[str, Array]:
        # An error or a NaN would end a cross-validation, so here every row gets an answer.
        forecast = self.forecast(X)
        found = [] if self.history and self.history.horizon else self.profile_.compare(X).oddities
        doubts = [each.summary for each in found if each.refuses]
        if count := int(forecast.lacks_history.sum()):
            doubts.append(f"the lags of {counted(count, 'row')} are unknown, and count as gaps")
        if doubts:
            warnings.warn(f"In the new table, {'; '.join(doubts)}.", UserWarning, stacklevel=2)
        return self.outcome.table(forecast.outputs)

    def predict(self, X: pd.DataFrame) -> Array:
        return self._table(X)["prediction"]


class TableRegressor(RegressorMixin, _TableModel):
    def predict(self, X: pd.DataFrame, return_std: bool = False) -> Any:
        """With `return_std`, also the standard deviation of a new observation."""
        prediction = super().predict(X)
        if not return_std:
            return prediction
        if self.forecaster_ or not self.outcome.is_shiftable:
            raise InputError("return_std is not for counts or forecasts; use predict(interval=0.9)")
        return prediction, predictive_sd(self.fits_, self.rows_of(self.forecast(X).features))


class TableClassifier(ClassifierMixin, _TableModel):
    @property
    def classes_(self) -> Array:
        return np.sort(self.outcome.classes)

    def predict_proba(self, X: pd.DataFrame) -> Array:
        table, labels = self._table(X), sorted(self.outcome.classes)
        return np.column_stack([table[f"probability_{label}"] for label in labels])


class TableSurvival(_TableModel):
    """`predict` gives the risk by the first time that is reported."""

    def predict_proba(self, X: pd.DataFrame) -> Array:
        """The risk by each of those times."""
        return np.column_stack(list(self._table(X).values())[1:])


_BY_TASK = {
    "regression": TableRegressor,
    "classification": TableClassifier,
    "survival": TableSurvival,
}


def make_pipeline(task: Task, members: list[Member], outcome: Outcome) -> Pipeline:
    kind = _BY_TASK[INHERITS.get(outcome.task, outcome.task)]
    model = kind(members, list(task.features), outcome, task.history, task.texts)
    return Pipeline([("read", Reader(task.fitting_schema)), ("model", model)])
