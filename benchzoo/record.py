"""A finished comparison, as plain data. `storage/schema.py` says how it is stored."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.metrics.custom import PREFIX
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.outcome import Outcome
from benchzoo.resampling.plan import Resampling
from benchzoo.settings import Settings
from benchzoo.task.task import Task

Name = tuple[str, str, str]
"""Of a comparison: its target, unit and feature set. A part that does not vary is "".

A benchmark's units are its tables."""
RunKind = Literal["comparison", "study", "benchmark"]
STATISTICS = ["mean", "low", "q1", "median", "q3", "high"]
IMPORTANCE_COLUMNS = ["model", "variable", *STATISTICS, "relevant", "coefficient"]
_TERM = ["variable", "term", "class", "coefficient", "standardised"]
COEFFICIENT_COLUMNS, PATH_COLUMNS = ["model", *_TERM, "pairs"], ["penalty", "chosen", *_TERM]
DEPENDENCE_COLUMNS = ["model", "variable", "value", "level", "class", "prediction"]
RATIO_COLUMNS = ["model", "variable", "term", "reference", "measure", "ratio", "low", "high"]
RATIO_COLUMNS += ["sd", "intervals"]
REDUCED = "reduced"
"""What `--model` calls the model of `--reduce`."""
PERSONAL, POOLED, CENTRED = APPROACHES = "personal", "pooled", "centred"
SHARED_APPROACHES = APPROACHES[1:]
"""Of `--pooled`: one model for all units, and one with each unit's mean taken out."""
UNLIKELY = "the time for recipes went to variants likelier to lead; name the model in --models"
"""Why a model was not tried with a recipe."""
NOT_POOLED = "not_pooled"
"""The code of the note that says why one of those is missing."""


@dataclass(frozen=True)
class Tried:
    """One candidate in a model's race."""

    params: dict[str, Any]
    values: list[Any]
    """Of the path; `[None]` without one."""
    scores: Array
    """Resamples that it ran × values. NaN where a value was not scored or the metric undefined."""
    failure: str
    is_from_portfolio: bool = False


@dataclass(frozen=True)
class ModelRecord:
    name: str
    family: str
    label: str
    reference: str
    definition: str
    status: str
    reason: str = ""
    is_built_in: bool = False
    params: dict[str, Any] = field(default_factory=dict)
    """The chosen candidate's, without the path's parameter."""
    path_parameter: str | None = None
    path_value: Any = None
    scores: Array = field(default_factory=lambda: np.empty(0))
    """On the plan's first resamples; NaN where the metric is undefined."""
    predictions: Array = field(default_factory=lambda: np.empty(0))
    """`plan.tested_rows(len(scores))` × outputs."""
    fit_seconds: float = np.nan
    tried: list[Tried] = field(default_factory=list)
    holdout: Array | None = None
    holdout_score: float = np.nan
    best_columns: int | None = None
    """How many columns it was given, where the table has more."""
    is_briefly_tuned: bool = False
    cut_offs: Array | None = None
    """Where they are tuned: each resample's, from its training rows."""
    cut_off: float | None = None
    """The one for new rows, from all resamples."""
    reads_text: bool = False
    tuning_seconds: float = np.nan
    """The CPU time of all fits of its race, and of preparing each of its splits once."""
    recipe: str = ""
    """The entry of --recipes that it is a variant for."""
    recipe_definition: str = ""
    """Of the user's own transformers in that, as `definition` is of the model."""
    holdout_failure: str = ""
    """Why its fit for the holdout failed. Completes "It"."""

    def held_out(self, metric: Metric) -> Array:
        """Its predictions of the holdout, as that metric is to take them."""
        assert self.holdout is not None
        is_called = self.cut_off is not None and metric.uses_cut_off
        return 1.0 * (self.holdout >= self.cut_off) if is_called else self.holdout

    @property
    def is_baseline(self) -> bool:
        return self.family == "baseline"

    @property
    def plain_name(self) -> str:
        """That of the same model without a recipe."""
        return self.name.removesuffix(f"+{self.recipe}") if self.recipe else self.name

    @property
    def all_params(self) -> dict[str, Any]:
        return self.params | ({self.path_parameter: self.path_value} if self.path_parameter else {})


@dataclass(frozen=True)
class Gain:
    """How much better than a baseline a score is, in the metric's units, with a 95% interval."""

    baseline: str
    """The name of the baseline."""
    value: float
    """The gain, which is above zero where the score is better."""
    low: float
    """The lower end of its 95% interval."""
    high: float
    """The upper end of its 95% interval."""


@dataclass(frozen=True)
class Estimate:
    """What the whole procedure, selection included, will score on new rows."""

    value: float
    """The expected score, in the metric's units."""
    low: float
    """The lower end of its 95% interval."""
    high: float
    """The upper end of its 95% interval."""
    method: str
    """How it was made: "holdout", "bbc" or "nested". See docs/methods.md."""
    beats_baseline: bool | None
    """Whether the gain's interval lies above zero; None where no test is possible."""
    uncorrected: float
    """The best model's resampled score, pooled over rows as `value` is."""
    baselines: dict[str, float]
    """Each baseline's score, pooled likewise."""
    gain: Gain | None = None
    """The gain over the baseline that is hardest to beat."""
    untested: str = ""
    """Why no test is possible, if `beats_baseline` is None."""
    optimism: float | None = None
    """How much having been picked flatters the resampled loss, with a holdout too."""
    feature_sets: int = 1
    """It allows for the choice among this many feature sets."""


@dataclass(frozen=True)
class EnsembleEstimate:
    """What the ensemble will score on new rows, with a 95% interval."""

    value: float
    """The expected score, in the metric's units."""
    low: float
    """The lower end of its 95% interval."""
    high: float
    """The upper end of its 95% interval."""
    gain: Gain
    """The gain over the best model, whose name stands as its `baseline`."""
    is_better: bool
    """Whether that gain's interval lies above zero, and the best model beats the baseline."""


@dataclass(frozen=True)
class Stricter:
    """The best model refitted under a design that the data suggest and the user did not declare."""

    column: str
    design: str
    """"group" or "time"."""
    estimate: Estimate


@dataclass(frozen=True)
class Shared:
    """The best model for all units together, on the rows of one unit's estimate."""

    approach: str
    feature_set: str
    model: str
    score: float
    gain: Gain
    """Of the unit's own model over it."""


@dataclass(frozen=True)
class Reduction:
    """The best model with fewer variables, which each training set chose for itself."""

    sizes: pd.DataFrame
    """The content of reduction.csv."""
    kept: pd.DataFrame
    """For each `variable`, the `share` of training sets that kept it at the chosen size."""
    variables: list[str]
    model: ModelRecord
    """At the chosen size. It has the name of the model that was reduced."""
    optimism: float
    """How much the choice of the model and of the size flatters its loss."""


def _empty(columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(np.empty((0, len(columns)), object), columns=columns)


@dataclass(frozen=True)
class Explanations:
    importances: pd.DataFrame = field(default_factory=lambda: _empty(IMPORTANCE_COLUMNS))
    coefficients: pd.DataFrame = field(default_factory=lambda: _empty(COEFFICIENT_COLUMNS))
    penalty_path: pd.DataFrame = field(default_factory=lambda: _empty(PATH_COLUMNS))
    dependence: pd.DataFrame = field(default_factory=lambda: _empty(DEPENDENCE_COLUMNS))
    ratios: pd.DataFrame = field(default_factory=lambda: _empty(RATIO_COLUMNS))


@dataclass(frozen=True)
class Record:
    options: dict[str, Any]
    """The settings that differ from their defaults."""
    task: Task
    plan: Resampling
    metric_name: str
    greater_is_better: bool
    models: list[ModelRecord]
    notes: list[Note]
    versions: dict[str, str]
    estimate: Estimate | None = None
    explanations: Explanations | None = None
    ensemble: ModelRecord | None = None
    """Its `params` are the members' weights."""
    seconds: dict[str, float] = field(default_factory=dict)
    """Wall time of each stage."""
    rivals: Array | None = None
    """Candidates × rows × outputs: the leading ones' predictions, which the estimate draws on."""
    stricter: list[Stricter] = field(default_factory=list)
    """Those under which it does clearly worse."""
    ensemble_estimate: EnsembleEstimate | None = None
    most_repeats: int = 0
    """The repeats that it would have gone on to, where the run was free to end sooner."""
    reduction: Reduction | None = None
    shared: list[Shared] = field(default_factory=list)
    """With --pooled, in each unit's chosen comparison."""
    perfect_score: float | None = None
    """Of a user's metric, where it is known."""

    @property
    def metric(self) -> Metric:
        if (name := self.metric_name).startswith(PREFIX):
            own = Metric(name, name.removeprefix(PREFIX), None, self.greater_is_better)
            perfect = self.perfect_score
            return own if perfect is None else replace(own, found_perfect=perfect)
        return self.task.outcome.metric(name)

    @property
    def settings(self) -> Settings:
        return Settings(**self.options)

    @property
    def scored(self) -> list[ModelRecord]:
        return [model for model in self.models if len(model.scores)]

    @property
    def baselines(self) -> list[ModelRecord]:
        return [model for model in self.scored if model.is_baseline]

    @property
    def contestants(self) -> list[ModelRecord]:
        """The scored models that are no baselines."""
        return [model for model in self.scored if not model.is_baseline]

    def outcome_of(self, model: ModelRecord) -> Outcome:
        """With the decision rule that this model applies to new rows."""
        return self.task.outcome.at(model.cut_off)

    def as_scored(self, model: ModelRecord, metric: Metric) -> Array:
        """Its predictions, as that metric takes each resample's. `OutOfFold` pools them."""
        if model.cut_offs is None or not metric.uses_cut_off:
            return model.predictions
        return self.plan.called(model.predictions, model.cut_offs)

    def holdout_score(self, model: ModelRecord, metric: Metric) -> float:
        """At the model's own cut-off, if the metric takes one."""
        assert self.plan.holdout is not None
        target = self.task.assessed(self.plan.holdout, self.plan.development)
        return float(metric.score(target, model.held_out(metric)))

    def reduced(self) -> "Record":
        """As if the reduced model, which comes last, had been compared on its variables alone."""
        assert self.reduction is not None
        task, own = self.task.with_predictors(self.reduction.variables), self.reduction.model
        return replace(self, task=task, models=[*self.baselines, own], ensemble=None)

    def seen_by(self, model: ModelRecord) -> "Record":
        """Without the free text, unless that model or one of its members reads it."""
        members = map(self.model, model.params) if model is self.ensemble else [model]
        reads_text = any(member.reads_text for member in members)
        return self if reads_text else replace(self, task=self.task.without_texts())

    def model(self, name: str) -> ModelRecord:
        return next(m for m in [*self.models, self.ensemble] if m and m.name == name)
