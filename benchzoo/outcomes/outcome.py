"""All that depends on the kind of outcome. Nothing outside this folder asks which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import figure
from benchzoo.errors import InputError
from benchzoo.io.table import Kind
from benchzoo.metrics.custom import Form, Function, as_given, function_metric
from benchzoo.metrics.measures import Measure
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.links import IDENTITY, LOG, Link
from benchzoo.outcomes.target import Target
from benchzoo.outcomes.weights import case_weights
from benchzoo_models.model import Params


class Taker(NamedTuple):
    """What an Outcome may know of the estimator that it hands a Target to."""

    task: str
    """The one that it was written for."""
    takes: Callable[[str], bool]
    """Whether it has this parameter of a fit."""


class Fitting(NamedTuple):
    y: Array
    present: Any
    """What `from_estimator` must know of the training rows."""
    weights: Array | None
    exposure: Array | None = None


@dataclass(frozen=True)
class Outcome(ABC):
    """Predictions are always rows × outputs."""

    name: str
    classes: list[Any] = field(default_factory=list)
    """Labels in code order; of two, the positive one is last."""
    priors: tuple[float, ...] = ()
    """The decision rule: see `Metric.priors`."""
    aim: str = ""
    """What each model's own cut-off is tuned for, if it is: see `decisions.AIMS`."""
    weights: str = ""
    """The column of case weights."""

    kind: ClassVar[str]
    """It is stored, and the report finds the kind's figures by it."""
    task: ClassVar[str]
    """Whose models it takes: see `benchzoo_models.model.ESTIMATOR_FIELDS`."""
    column_kind: ClassVar[Kind]
    """What the checks for leaks compare predictors with."""
    strata_name: ClassVar[str]
    standard_metrics: ClassVar[tuple[Metric, ...]]
    """Those that every leaderboard shows, the default first."""
    other_metrics: ClassVar[tuple[Metric, ...]] = ()
    metric_forms: ClassVar[tuple[Form, ...]] = (as_given,)
    is_amount: ClassVar[bool] = False
    """Whether a prediction is a value of the target, and so has differences and intervals."""
    is_shiftable: ClassVar[bool] = False
    """Whether a level may be taken from the target before a fit, and added to the predictions."""
    can_be_balanced: ClassVar[bool] = False
    """Whether training rows may be resampled by their value, and predictions `reweighted` back."""
    has_plain_intervals: ClassVar[bool] = True
    """Whether least squares or logistic regression gives valid intervals of its coefficients."""
    has_ratios: ClassVar[bool] = False
    """Whether its plain model's ratios, such as hazard ratios, are reported in any case."""
    may_be_overdispersed: ClassVar[bool] = False
    rare_rows: ClassVar[str] = "outside the commonest class"
    """Those of `minority`."""
    measured_for: ClassVar[str] = "for"
    """Precedes the label of a measure named "NAME:LABEL"."""
    gives_median: ClassVar[Any] = False
    """Whether a row is given the median of its classes, and not the most probable."""
    exposure_unit: ClassVar[Any] = 1.0
    per_unit: ClassVar[Any] = ""
    """Follows the target's name, where estimators predict for one unit of exposure."""
    output_settings: ClassVar[Any] = ()
    """What decides the outputs of a fit, though a run on the same data may change it."""
    companion_levels: ClassVar[Any] = ()
    """Of a companion that holds text."""
    output_labels: ClassVar[Any] = ("",)
    decision_rule: ClassVar[Any] = ""
    """In a sentence, how a prediction becomes a class."""
    positive: ClassVar[Any] = None
    cut_off: ClassVar[Any] = None

    @property
    def identity(self) -> tuple[Any, ...]:
        """What tells its fits from another kind's to the same values and classes."""
        return () if self.task in ("regression", "classification") else (self.kind,)

    # Encoding

    @abstractmethod
    def encode(self, column: pd.Series) -> Array:
        """A typed column as floats, with NaN where missing."""

    @property
    def companions(self) -> dict[str, str]:
        """By their roles, the other columns that a Target is made from."""
        return {"weight": self.weights} if self.weights else {}

    def left_out(self, frame: pd.DataFrame) -> dict[str, Array]:
        """Masks of the rows that tell nothing though they have a value, by the words for them."""
        return {"of weight 0": (frame[self.weights] == 0).to_numpy()} if self.weights else {}

    def target(self, encoded: Array, frame: Any = None) -> Target:
        """`frame` holds those rows' companions."""
        weights = case_weights(frame[self.weights]) if self.weights else None
        return Target(encoded, weights, self.exposure_of(frame))

    def exposure_of(self, frame: pd.DataFrame) -> Array | None:
        return None

    def beside(self, target: Target) -> dict[str, Array]:
        """The companions' values, by their roles."""
        return {} if target.weights is None else {"weight": target.weights}

    def observed(self, target: Target) -> dict[str, Array]:
        """As columns of a table."""
        return {"observed": self.decode(target.values)} | self.beside(target)

    def records(self, target: Target) -> Array:
        """What a user's metric is given as observed."""
        return target.values

    def rates(self, target: Target) -> Target:
        """For one unit of exposure, weighted by how much each row tells of that."""
        return target

    def decode(self, values: Array) -> Array:
        return values

    def described(self, values: Array) -> Any:
        """As a column of the kind that describes them: numbers or categories."""
        return values

    def as_column(self, encoded: Array, like: pd.Series) -> Any:
        """The reverse of `encode`."""
        return encoded

    # Resampling and checks

    @abstractmethod
    def strata(self, target: Target, folds: int) -> Array: ...

    def proxy(self, target: Target) -> Array:
        """Rows × columns of numbers that stand for the target, for encoders and checks."""
        return self.rates(target).values[:, None].astype(float)

    def facets(self, target: Target) -> list[tuple[Array, Kind]]:
        """What a predictor might give away."""
        return [(target.values, self.column_kind)]

    def minority(self, target: Target) -> Array | None:
        """A mask of the rows that carry the evidence, where most rows carry little."""
        return None

    def notes(self, target: Target, folds: int) -> list[Note]:
        return []

    def notes_on_new(self, target: Target, rows: str, is_kept: bool) -> list[Note]:
        """Of another table's `rows`, as in "The new rows". `is_kept` if --keep names the target."""
        return []

    # Scoring

    def errors(self, target: Target, predictions: Array) -> Array:
        """Of models × rows × outputs. The blend with their least squares is the best."""
        return predictions - self.proxy(target)

    def row_loss(self, target: Target, predictions: Array) -> Array:
        return (self.errors(target, predictions) ** 2).sum(axis=-1)

    def on_one_scale(self, predictions: Array, baseline: Array) -> Array:
        """Out-of-fold predictions, such that rows of different folds can be ranked together."""
        return predictions

    def metrics(self) -> list[Metric]:
        return [self.ruled(metric) for metric in self.standard_metrics]

    def ruled(self, metric: Metric) -> Metric:
        """With the decision rule, if it needs one. Otherwise a new rule would refit every trial."""
        return replace(metric, priors=self.priors) if metric.uses_cut_off else metric

    def metric(self, name: str | None) -> Metric:
        offered = [*self.metrics(), *map(self.ruled, self.other_metrics)]
        wanted = (name or offered[0].name).lower().replace("-", "_")
        for metric in offered:
            if wanted in (metric.name, metric.label.lower()):
                return metric
        names = ", ".join(metric.name for metric in offered)
        raise InputError(
            f"--metric {name!r} is not one for {self.noun}; choose from {names}, or name a "
            "scikit-learn scorer"
        )

    def custom_metric(self, function: Function, target: Target) -> Metric:
        target = target.take(np.argsort(target.values, kind="stable"))
        records = partial(type(self).records, self)
        good, exact = self._nearly(target), self._exact(target)
        return function_metric(function, records, target, good, exact, self.metric_forms)

    def _exact(self, target: Target) -> Array | None:
        """Perfect predictions, if there can be any."""
        return None

    def defines(self, metric: Metric, target: Target) -> bool:
        return not np.isnan(metric.score(target, self._nearly(target)))

    def averages_rows(self, metric: Metric, target: Target) -> bool:
        """Whether the mean of single rows' scores is the score of them all, unlike an RMSE's."""
        guess = np.roll(self._nearly(target), 1, axis=0)
        rows = np.arange(len(target))[:, None]
        alone = np.array([metric.score(target.take(row), guess[row]) for row in rows])
        return bool(np.isclose(metric.mean(alone), metric.score(target, guess), rtol=1e-6, atol=0))

    @abstractmethod
    def _nearly(self, target: Target) -> Array:
        """A good prediction that no metric refuses for being perfect."""

    def deciding_for(self, metric: Metric, target: Target, threshold: Any = None) -> Self:
        """With the decision rule of --threshold, or else the one that this metric needs."""
        return self

    def tuned(self, target: Target, predictions: Array, counts: Array) -> Array:
        """Where there is an `aim`: the cut-off for each weighting of the rows."""
        raise NotImplementedError

    def at(self, cut_off: float | None) -> Self:
        """With a model's own cut-off, if it has one."""
        return self if cut_off is None else replace(self, priors=(1 - cut_off, cut_off))

    @abstractmethod
    def constants(self, target: Target) -> list[tuple[Params, Array]]:
        """The baseline's settings, the usual one first, and what each predicts."""

    # Performance

    @abstractmethod
    def measures(self) -> list[Measure]:
        """All that is reported of the chosen model."""

    @property
    def leading_measures(self) -> dict[str, str]:
        """Those that the verdict quotes where they are defined, with their words."""
        return {
            "roc_auc": "the AUC",
            "r2": "R²",
            "calibration_slope": "the calibration slope",
            "observed_expected": "observed ÷ expected",
        }

    def events(self, target: Target) -> dict[str, int]:
        """Counts to report beside the number of rows, by the name of their measure."""
        return {}

    def contrasts(self, target: Target) -> list[Array]:
        """Masks of the classes that predictors might part perfectly from the rest."""
        return []

    def rarest(self, target: Target) -> int | None:
        """The rows of the rarest class, where two classes or more occur."""
        sizes = (int(min(own.sum(), (~own).sum())) for own in self.contrasts(target))
        return min(sizes, default=None)

    @abstractmethod
    def minimum_rows(
        self, target: Target, parameters: int, scores: Mapping[str, float]
    ) -> tuple[int, float]:
        """Riley's, and the R² that it rests on: that of the `scores`, or a usual one without."""

    @abstractmethod
    def misjudged(self, target: Target, value: Mapping[str, float]) -> bool:
        """Whether these calibration measures put the mean prediction far enough off to matter."""

    # Fitting

    @abstractmethod
    def for_estimator(self, target: Target, taker: Taker) -> Fitting: ...

    def asked(self) -> dict[str, Any]:
        """What a path's predictions are given by name, beyond the rows."""
        return {}

    def certain(self, present: Any) -> Array | None:
        """The one prediction, where the training rows leave nothing to fit."""
        return None

    @abstractmethod
    def ask(self, estimator: Any, X: Array) -> Any: ...

    @abstractmethod
    def from_estimator(self, answer: Any, shape: tuple[int, ...], present: Any) -> Array:
        """Predictions of `shape` × outputs."""

    def reweighted(self, predictions: Array, ratios: Array) -> Array:
        """As they would be if each class were that many times as common."""
        return predictions

    def links(self, present: Any) -> list[Link]:
        """Those that a linear model may have. The first is also that of any other closed form."""
        return [IDENTITY, LOG]

    def by_time(self) -> "Outcome":
        """The two classes of having had an event by some time, where that has a meaning."""
        raise NotImplementedError

    def linear_probability(self) -> "Outcome | None":
        """The outcome whose regression gives this one's probability, if there is one."""
        return None

    # Predictions

    def decide(self, predictions: Array) -> Array:
        """An encoded value for each row."""
        return predictions[:, 0]

    def calls(self, predictions: Array) -> Array:
        """After the decision rule: sure of the class that each row is given."""
        return predictions

    def summary(self, predictions: Array) -> Array:
        """Rows × `summary_labels`: what is drawn against a variable."""
        return predictions

    @property
    def summary_labels(self) -> list[str]:
        return list(self.output_labels)

    def explained(self, predictions: Array) -> Array:
        """For each row, the output that its contributions add up to."""
        return np.zeros(len(predictions), np.int64)

    def carry_on(self, predictions: Array, step: int) -> Array:
        """What a forecast stands for as a lag: one encoded value, or one for each of many paths."""
        return predictions[0]

    def table(self, predictions: Array) -> dict[str, Array]:
        return {"prediction": self.decode(self.decide(predictions))}

    def one_column(self, predictions: Array) -> Array:
        return predictions[:, 0]

    # Words

    @property
    def noun(self) -> str:
        return self.task

    @property
    def description(self) -> str:
        return self.noun

    def event_words(self, label: str) -> str:
        """The heading of one of `events`."""
        return f"Rows of {label or self.positive}"

    def rarest_words(self, count: int) -> str:
        return f"{count:,} in the rarest class"

    @property
    def facts(self) -> dict[str, Any]:
        """Its own entries of summary.json."""
        return {}

    def mean_words(self, mean: float) -> str:
        """The mean of one output."""
        return figure(mean, 3)

    @abstractmethod
    def constant_words(self, params: Params) -> str:
        """Completes "a baseline that predicts"."""
