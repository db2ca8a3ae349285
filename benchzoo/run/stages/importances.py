"""Probe the leading models: permutation importances, coefficients and partial dependence."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.analysis.differences import paired
from benchzoo.analysis.importance import LASSO, LASSO_SAMPLES, OTHER_SAMPLES, leading_variables
from benchzoo.common.arrays import Array
from benchzoo.common.hashing import random_stream
from benchzoo.common.notes import Note
from benchzoo.common.text import listed
from benchzoo.execution.flow import Flow, Together, results_of
from benchzoo.fitting.baselines import BASELINE, SERIES_MEAN
from benchzoo.fitting.jobs import Done, Failure, Job
from benchzoo.fitting.probes import Coefficients, Permutations
from benchzoo.preprocess.preparation import Preparation, associations
from benchzoo.record import IMPORTANCE_COLUMNS, STATISTICS, Explanations, ModelRecord, Record
from benchzoo.resampling.bootstrap import units_of
from benchzoo.run.stages.coefficients import by_variable, coefficient_tables, ratio_table
from benchzoo.run.stages.dependence import dependence_jobs, dependence_table
from benchzoo.run.stages.stage import Additions, Raced

ALWAYS_DESCRIBED = (LASSO, "biscwit")
MOST_VARIABLES, SHORTLIST = 100, 50
PREDICTIONS_PER_FITTED_ROW = 0.25
LEADING = 10


def importances(record: Record, raced: Raced, deadline: float) -> Additions:
    explainer = _Explainer(record, raced)
    explanations = yield from explainer.run(record.settings.importance_samples, deadline)
    if explainer.late:
        message = f"The budget left no time to explain {listed(sorted(explainer.late))} in full."
        explainer.notes.append(Note("budget", None, message))
    return {"explanations": explanations, "notes": explainer.notes}


class _Explainer:
    def __init__(self, record: Record, raced: Raced) -> None:
        self.record, self.raced, self.retained = record, raced, raced.retained
        self.problem, self.plan = raced.context.problem, record.plan
        self.names = list(self.problem.schema.kinds)
        self.notes: list[Note] = []
        self.late: set[str] = set()

    def run(self, samples: int | None, deadline: float) -> Flow[Explanations]:
        metric = self.record.metric
        models = self.record.contestants
        models.sort(key=lambda m: (m.name not in self.retained, metric.signed_mean(m.scores)))
        wanted = {*self.retained, *ALWAYS_DESCRIBED}
        linear_ones = [m for m in models if m.family == "linear" and not m.recipe]
        plain = [m for m in linear_ones if self._may_give_ratios(m)]
        models = [model for rank, model in enumerate(models) if model.name in wanted or not rank]
        explained = [] if samples == 0 else [m for m in models if self._beats_baseline(m)]
        shortlist = self._shortlist() if explained else np.empty(0)
        jobs: list[Job] = [self._permutations(model, samples, shortlist) for model in explained]
        linear = {m.name: m for m in (*models, *plain) if self._may_have_terms(m)}
        jobs += [self._coefficients(model, samples) for model in linear.values()]
        results = yield from self._run(jobs, deadline)
        described = [(job, value) for job, value in results if isinstance(job, Coefficients)]
        coefficients, penalty_path = coefficient_tables(self.record, described)
        ratios = ratio_table(self.record, described)
        if samples == 0:
            return Explanations(coefficients=coefficients, ratios=ratios)
        permuted = {job.model: value for job, value in results if isinstance(job, Permutations)}
        rows = []
        for model in models:
            slopes = by_variable(coefficients, model.name)
            rows += self._rows(model.name, permuted.get(model.name), slopes)
        importances = pd.DataFrame(rows, columns=IMPORTANCE_COLUMNS)
        weak = [m.name for m in models if not any(m is other for other in explained)]
        self._remark(weak, importances)
        leaders = [m for m in explained if m.name in self.retained] or explained
        jobs = dependence_jobs(self.problem, leaders, leading_variables(importances, self.retained))
        dependence = dependence_table(self.problem, (yield from self._run(jobs, deadline)))
        return Explanations(importances, coefficients, penalty_path, dependence, ratios)

    def _run(self, jobs: list[Job], deadline: float) -> Flow[list[tuple[Any, dict[str, Any]]]]:
        """The jobs that succeed in time. The LASSO goes first, then the best models."""
        order = {name: rank for rank, name in enumerate([*self.retained, LASSO])} | {LASSO: -1}
        flows = [results_of(self.raced.context, [job], order.get(job.model, 0)) for job in jobs]
        results = [found and found[0] for found in (yield Together(flows, deadline))]
        for job, result in zip(jobs, results, strict=True):
            if isinstance(result, Failure):
                message = f"{job.model} could not be explained: it {result.reason}."
                self.notes.append(Note("importance_failed", None, message))
        self.late |= {job.model for job, result in zip(jobs, results, strict=True) if not result}
        return [(job, r.value) for job, r in zip(jobs, results, strict=True) if isinstance(r, Done)]

    def _may_have_terms(self, model: ModelRecord) -> bool:
        variant = self.raced.contest.races[model.name].variant
        return model.family in ("linear", "custom") and (not variant or variant.keeps_terms)

    def _may_give_ratios(self, model: ModelRecord) -> bool:
        """An untuned model of this very kind of outcome, such as Cox's, whatever its rank."""
        outcome, declared = self.record.task.outcome, self.raced.contest.races[model.name].model
        return outcome.has_ratios and outcome.task in declared.tasks and not model.all_params

    def _beats_baseline(self, model: ModelRecord) -> bool:
        """And each series' own mean: variables that only tell the series apart explain nothing."""
        loss, estimate = self.record.metric.loss, self.record.estimate
        if estimate and estimate.beats_baseline and model.name == self.retained[0]:
            return True
        return all(
            paired(loss(other.scores), loss(model.scores), self.plan).p_greater < 0.05
            for other in self.record.scored
            if other.name in (BASELINE.name, SERIES_MEAN.name)
        )

    def _coefficients(self, model: ModelRecord, samples: int | None) -> Job:
        is_whole_path = model.name == LASSO and samples != 0
        values = model.tried[0].values if is_whole_path else [model.path_value]
        return Coefficients(model.name, model.params, values, (("all",),), self._units)

    @cached_property
    def _units(self) -> Array:
        return units_of(self.record.task, self.plan, self.plan.development)

    def _permutations(self, model: ModelRecord, samples: int | None, shortlist: Array) -> Job:
        """Sized by the work of the model's race, so that it stays a small part of the run."""
        race, is_lasso = self.raced.contest.races[model.name], model.name == LASSO
        fits = race.rows_fitted / self.plan.training_rows[0]
        room = 5000 if is_lasso else race.preset.importance_rows
        # Merging folds saves fits, but a model fitted on fewer rows is not quite the one scored.
        is_cheap = not race.elimination.is_costly
        is_affordable = fits >= 60 or is_cheap or len(self.plan.development) > 2 * room
        is_leading = model.name in self.retained[:LEADING]
        blocks = self.plan.blocks(10 if is_affordable else 5 if is_leading else 3)
        splits, parts = [], []
        for block in reversed(blocks):
            name = ("resample", *block) if len(block) == 1 else ("merged", *block)
            test = random_stream(self.problem.seed, name).permutation(self.plan.split(name).test)
            splits.append(name)
            parts.append(np.sort(test[:room]))
            if (room := room - len(test)) < len(test) / 4:
                break
        rows = np.concatenate(parts)
        affordable = PREDICTIONS_PER_FITTED_ROW * race.rows_fitted / (len(rows) * len(shortlist))
        return Permutations(
            model.name,
            model.params,
            [model.path_value],
            tuple(splits),
            rows,
            np.repeat(np.arange(len(parts)), [len(part) for part in parts]),
            units_of(self.record.task, self.plan, rows),
            samples or (LASSO_SAMPLES if is_lasso else OTHER_SAMPLES),
            int(np.clip(affordable, 1, 10)) if samples is None else max(1, samples // 20),
            shortlist,
        )

    def _shortlist(self) -> Array:
        """On a wide table, the variables most associated with the target, linearly or in a U."""
        if len(self.names) <= MOST_VARIABLES:
            return np.arange(len(self.names))
        task, first = self.record.task, self.plan.development[:5000]
        rows, target = self.problem.rows.take(first), task.target.take(first)
        preparation = Preparation("scaled", self.problem.schema, task.outcome, rows, target)
        strengths = associations(preparation(rows), task.outcome.proxy(target), target.weights)
        association, variables = np.zeros(len(self.names)), preparation.variables
        np.maximum.at(association, variables, strengths[: len(variables)])
        return np.sort(np.argsort(-association, kind="stable")[:SHORTLIST])

    def _rows(self, model: str, found: dict | None, slopes: dict[str, float] | None) -> list[tuple]:
        """The most important first. A linear model lists every variable, measured or not."""
        summaries: dict[str, Any] = {}
        if found and found["everything"] > 0:
            scaled = found["summary"] / found["everything"]
            order = np.argsort(-scaled[:, 0], kind="stable")
            summaries = {self.names[found["variables"][i]]: scaled[i] for i in order}
        for name in () if slopes is None else (*slopes, *self.names):
            summaries.setdefault(name, [np.nan] * len(STATISTICS))
        rows = []
        for name, summary in summaries.items():
            slope = np.nan if slopes is None else slopes.get(name, 0.0)
            rows.append((model, name, *summary, bool(summary[1] > 1e-9), slope))
        return rows

    def _remark(self, weak: list[str], importances: pd.DataFrame) -> None:
        if weak:
            message = (
                f"Importances were not measured for {listed(weak, 5)}, since a paired test does "
                f"not show {'it' if len(weak) == 1 else 'them'} to beat the baseline."
            )
            self.notes.append(Note("nothing_to_explain", None, message))
        measured = importances.dropna(subset="mean")
        if (measured.groupby("model").size() < len(self.names)).any():
            message = (
                f"The table is wide, so models without a linear form were probed on only "
                f"the {SHORTLIST} of {len(self.names):,} variables most associated with the target."
            )
            self.notes.append(Note("wide_importance", None, message))
        if len(measured) and (top := measured.loc[measured["mean"].idxmax()])["mean"] > 1.2:
            message = (
                f"Importances exceed 100% ({top['mean']:.0%} for {top['variable']!r} in "
                f"{top['model']}). Correlated variables offset each other in a model. Permuting "
                "one alone breaks that balance, which costs more than permuting all together."
            )
            self.notes.append(Note("collinear", top["variable"], message))
