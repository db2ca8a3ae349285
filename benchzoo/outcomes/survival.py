"""The time to an event, which some rows were not followed long enough to have.

The outputs are risks: at each time that is reported, and then over a grid of times.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from benchzoo.common.arrays import Array
from benchzoo.common.notes import Note
from benchzoo.common.text import counted, figure
from benchzoo.errors import InputError
from benchzoo.io.table import Kind
from benchzoo.metrics import measures, survival
from benchzoo.metrics.censoring import inverse_followed, life_table
from benchzoo.metrics.classification import BRIER
from benchzoo.metrics.custom import first_output
from benchzoo.metrics.measures import Measure
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes import sample_size
from benchzoo.outcomes.binary import Binary
from benchzoo.outcomes.classes import risks_misjudged
from benchzoo.outcomes.continuous import quantile_bins
from benchzoo.outcomes.events import events_in
from benchzoo.outcomes.links import Link
from benchzoo.outcomes.outcome import Fitting, Outcome, Taker
from benchzoo.outcomes.target import Target
from benchzoo.outcomes.weights import refuse_rows
from benchzoo_models.estimators.case_weights import quantile
from benchzoo_models.model import Params

HORIZON, CELLS = 0.8, 16
"""The quantile of the observed times up to which curves are scored, and in how many cells."""
FEW_FOLLOWED, OTHER_UNIT = 10, 6


def _log_hazard(risks: Array) -> Array:
    return np.log(-np.log1p(-risks))


def _risk(log_hazards: Array) -> Array:
    return -np.expm1(-np.exp(np.minimum(log_hazards, 700)))


LINKS = [
    Link("cloglog", _log_hazard, _risk, is_parallel=True, ratio="hazard_ratio"),
    Link("log_odds", logit, expit, is_usual=False, is_parallel=True, ratio="odds_ratio"),
    Link("probit", ndtri, ndtr, is_usual=False, is_parallel=True),
]


def time_label(time: float) -> str:
    return np.format_float_positional(time, trim="-")


@dataclass(frozen=True)
class Survival(Outcome):
    event: str = ""
    """The column that says whether each time is an event's."""
    statuses: tuple[Any, Any] = (None, None)
    """Its value for a censored time, if any is, and for an event."""
    horizons: tuple[float, ...] = ()
    """The times at which risk is reported."""
    grid: tuple[float, ...] = ()
    """See `Metric.grid`."""

    kind, task, column_kind, strata_name = "survival", "survival", "numeric", "event and time"
    standard_metrics = survival.INTEGRATED_BRIER, survival.HARRELL, survival.UNO
    has_ratios, measured_for = True, "at"
    metric_forms, rare_rows, has_plain_intervals = (first_output,), "with an event", False

    @property
    def companions(self) -> dict[str, str]:
        return {"event": self.event} | super().companions

    @property
    def companion_levels(self) -> list[str]:
        return [str(status) for status in self.statuses if status is not None]

    def on_one_scale(self, predictions: Array, baseline: Array) -> Array:
        """Each fold has its own curve of all rows, which would drown a shrunken model's order."""
        return predictions - baseline[: len(predictions)] + baseline.mean(axis=0)

    def encode(self, column: pd.Series) -> Array:
        times, remedy = column.to_numpy(float), "a time runs from the start of follow-up"
        refuse_rows(column, times < 0, "the time", "is negative", remedy)
        return times

    def left_out(self, frame: pd.DataFrame) -> dict[str, Array]:
        unknown = frame[self.event].isna().to_numpy()
        return {f"without a value of {self.event!r}": unknown} | super().left_out(frame)

    def target(self, encoded: Array, frame: Any = None) -> Target:
        events = events_in(frame[self.event], self.statuses)
        return replace(super().target(encoded, frame), events=events).censored_as()

    def beside(self, target: Target) -> dict[str, Array]:
        return {"event": 1 * target.events} | super().beside(target)

    def records(self, target: Target) -> Array:
        from benchzoo_models.estimators.survival.base import survival_target

        return survival_target(target.values, target.events)

    # Resampling and checks

    def strata(self, target: Target, folds: int) -> Array:
        found = np.zeros(len(target), np.int64)
        for first, rows in ((0, target.events), (3, ~target.events)):
            if rows.any():
                found[rows] = first + quantile_bins(target.values[rows], folds, 3)
        return found

    def proxy(self, target: Target) -> Array:
        """Martingale residuals: a row's events, less those expected of any row by its time."""
        table = life_table(target.values, target.events, target.weights)
        expected = np.cumsum(table.hazards)[np.searchsorted(table.times, target.values)]
        return (target.events - expected)[:, None]

    def facets(self, target: Target) -> list[tuple[Array, Kind]]:
        return [(target.values, "numeric"), (1 * target.events, "categorical")]

    def minority(self, target: Target) -> Array | None:
        return target.events & (target.values <= self.grid[-1])

    def notes(self, target: Target, folds: int) -> list[Note]:
        (censored, event), count = self.statuses, int(target.events.sum())
        rest = "No time is censored"
        if censored is not None:
            rest = f"{str(censored)!r} for a censored time ({len(target) - count:,})"
        message = (
            f"In {self.event!r}, {str(event)!r} was taken for the event ({counted(count, 'row')})"
            + (f". {rest}." if censored is None else f", and {rest}; --positive changes that.")
        )
        return [Note("event", self.event, message), *self._on_follow_up(target)]

    def _on_follow_up(self, target: Target) -> list[Note]:
        followed = {time: int(np.sum(target.values >= time)) for time in self.horizons}
        return [
            Note(
                "few_followed",
                self.name,
                f"The risk at {time_label(time)} rests on {counted(count, 'row')} followed that "
                "long, so its measures are very uncertain.",
            )
            for time, count in followed.items()
            if 0 < count < FEW_FOLLOWED
        ]

    def notes_on_new(self, target: Target, rows: str, is_kept: bool) -> list[Note]:
        own, usual = quantile(target.values, HORIZON, target.weights), self.grid[-1]
        if not (is_kept or usual / OTHER_UNIT < own < usual * OTHER_UNIT):
            raise InputError(
                f"{rows.lower()} seem to have {self.name!r} in another unit: its 80th percentile "
                f"is {own:g}, against {usual:g} in training; convert it, or pass --keep {self.name}"
            )
        times = np.r_[self.horizons, survival.middles(self.grid)[-1]]
        if not (lost := times[inverse_followed(target.censored_as().censoring, times) == 0]).size:
            return self._on_follow_up(target)
        message = (
            f"{rows} are followed only up to {figure(target.values.max())}, so they say nothing of "
            "the risk at later times."
        )
        if lost[-1] == times[-1]:
            message += (
                f" Their integrated Brier score ends there and not at {figure(self.grid[-1])}, so "
                "it cannot be set beside that of the development rows."
            )
        return [
            Note("short_score" if lost[-1] == times[-1] else "short_follow_up", self.name, message)
        ]

    # Scoring

    @property
    def times(self) -> Array:
        """Of the outputs."""
        return np.r_[self.horizons, survival.middles(self.grid)]

    @property
    def output_settings(self) -> tuple[Any, ...]:
        return self.horizons, self.grid

    def deciding_for(self, metric: Metric, target: Target, threshold: Any = None) -> Self:
        times, weights = target.values, target.weights
        horizon, longest = quantile(times, HORIZON, weights), times.max()
        early = target.events & (times < horizon)
        if not target.events.any():
            raise InputError(
                f"{self.event!r} has no event in these rows, so there is no risk to learn"
            )
        if not early.any():
            raise InputError(
                f"no event comes before {horizon:g}, the 80th percentile of {self.name!r}, so "
                f"there is no curve to score; if all rows were followed alike, use --target "
                f"{self.event}"
            )
        if late := [time for time in self.horizons if time > longest]:
            raise InputError(
                f"--at {time_label(late[0])} is beyond the follow-up, which ends at {longest:g}; "
                f"give times in the units of {self.name!r}"
            )
        if soon := [time for time in self.horizons if time < times[early].min()]:
            raise InputError(
                f"--at {time_label(soon[0])} comes before the first event, at "
                f"{times[early].min():g}; give times in the units of {self.name!r}"
            )
        median = max(float(f"{quantile(times, 0.5, weights):.6g}"), times[early].min())
        at = self.horizons or (float(min(median or times[times > 0].min(), longest)),)
        return replace(self, horizons=at, grid=_grid(target.take(early), horizon))

    def ruled(self, metric: Metric) -> Metric:
        return replace(metric, grid=self.grid)

    def row_loss(self, target: Target, predictions: Array) -> Array:
        return survival.brier_losses(target, predictions, self.grid)

    def errors(self, target: Target, predictions: Array) -> Array:
        happened, weights = survival.brier_terms(target, self.grid)
        return (survival.on_grid(predictions, self.grid) - happened) * np.sqrt(weights)

    def _nearly(self, target: Target) -> Array:
        soon = 1 - (target.values.argsort().argsort() + 0.5) / len(target)
        return np.tile((soon * target.events + soon)[:, None] / 2, max(1, len(self.times)))

    def constants(self, target: Target) -> list[tuple[Params, Array]]:
        table = life_table(target.values, target.events, target.weights)
        return [({}, 1 - table.survival(self.times))]

    # Performance

    def measures(self) -> list[Measure]:
        brier, *ranking = self.metrics()
        each = [measures.RANKING[0], Measure(BRIER, ""), *measures.RISK_CALIBRATION]
        return [
            Measure(brier, measures.OVERALL),
            *(Measure(metric, measures.DISCRIMINATION) for metric in ranking),
            *(
                Measure(
                    survival.at_time(_of_risk(own.metric), output, time, label),
                    f"At {label}",
                    own.is_flattered,
                )
                for output, time in enumerate(self.horizons)
                for label in [time_label(time)]
                for own in each
            ),
        ]

    @property
    def leading_measures(self) -> dict[str, str]:
        at = time_label(self.horizons[0])
        return {
            "c_index": "Harrell’s C",
            f"roc_auc:{at}": f"the AUC at {at}",
            f"calibration_slope:{at}": "the calibration slope there",
            f"observed_expected:{at}": "observed ÷ expected",
        }

    def events(self, target: Target) -> dict[str, int]:
        return {"events": int(target.events.sum())}

    def rarest(self, target: Target) -> int | None:
        return int(target.events.sum())

    def minimum_rows(
        self, target: Target, parameters: int, scores: Mapping[str, float]
    ) -> tuple[int, float]:
        concordance = scores.get(survival.HARRELL.name, np.nan)
        return sample_size.for_times(parameters, target.events.mean(), concordance)

    def misjudged(self, target: Target, value: Mapping[str, float]) -> bool:
        return risks_misjudged(value)

    # Fitting

    def for_estimator(self, target: Target, taker: Taker) -> Fitting:
        return Fitting(self.records(target), bool(target.events.any()), target.weights)

    def asked(self) -> dict[str, Any]:
        return {"times": np.unique(self.times)}

    def certain(self, present: bool) -> Array | None:
        return None if present else np.zeros(len(self.times))

    def ask(self, estimator: Any, X: Array) -> Any:
        times = self.asked()["times"]
        if hasattr(estimator, "predict_survival"):
            return estimator.predict_survival(X, times)
        steps = estimator.predict_survival_function(X)  # As scikit-survival gives them.
        return [
            np.r_[1, own.a * own.y + own.b][np.searchsorted(own.x, times, "right")] for own in steps
        ]

    def from_estimator(self, answer: Any, shape: tuple[int, ...], present: Any) -> Array:
        distinct, outputs = np.unique(self.times, return_inverse=True)
        curves = np.asarray(answer, dtype=float).reshape(*shape, len(distinct))
        if np.any(np.abs(curves - 0.5) > 0.5 + 1e-6) or np.any(np.diff(curves) > 1e-6):
            raise ValueError("its survival curves rise, or leave the range from 0 to 1")
        return np.ascontiguousarray(1 - curves.clip(0, 1)[..., outputs])

    def links(self, present: Any) -> list[Link]:
        return LINKS

    def by_time(self) -> Outcome:
        return Binary(self.event, [False, True])

    # Predictions

    def summary(self, predictions: Array) -> Array:
        return predictions[..., :1]

    def table(self, predictions: Array) -> dict[str, Array]:
        risks = {
            f"risk_{time_label(time)}": predictions[:, k] for k, time in enumerate(self.horizons)
        }
        return super().table(predictions) | risks

    # Words

    @property
    def positive(self) -> Any:
        return self.statuses[1]

    @property
    def description(self) -> str:
        return f"the time to {self.event} = {self.positive}"

    @property
    def facts(self) -> dict[str, Any]:
        return {"at": list(self.horizons), "scored_until": self.grid[-1]}

    def event_words(self, label: str) -> str:
        return "Events"

    def rarest_words(self, count: int) -> str:
        return counted(count, "event")

    def mean_words(self, mean: float) -> str:
        return f"a risk of {mean:.1%}"

    def constant_words(self, params: Params) -> str:
        return "the Kaplan–Meier curve of the training rows"


def _of_risk(metric: Metric) -> Metric:
    own = {"label": "observed risk", "meaning": "by the Kaplan–Meier curve"}
    return replace(metric, **own) if metric.name == "observed" else metric  # type: ignore[arg-type]


def _grid(events: Target, horizon: float) -> tuple[float, ...]:
    """Edges that follow both the clock and the events, so that a steep stretch has short cells.

    Few distinct times are the edges themselves, since no curve changes between them.
    """
    if len(distinct := np.unique([0, *events.values, horizon])) <= CELLS + 1:
        return tuple(distinct.tolist())
    shares = np.bincount(np.searchsorted(distinct, events.values), events.weights, len(distinct))
    progress = (np.cumsum(shares) / shares.sum() + distinct / horizon) / 2
    inner = np.interp(np.arange(1, CELLS) / CELLS, progress, distinct)
    return tuple(np.unique([0, *inner, horizon]).tolist())
