"""Which variables the retained models rely on, on one scale."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from benchzoo.analysis.differences import paired
from benchzoo.analysis.probes import Coefficients, Dependence, Permutations
from benchzoo.data.preparation import Preparation
from benchzoo.engine.flow import Flow, Together, results_of
from benchzoo.engine.jobs import Done, Failure, Job
from benchzoo.engine.tuning import ModelRace
from benchzoo.hashing import random_stream
from benchzoo.metrics import Array, perfect_prediction
from benchzoo.notes import Note
from benchzoo.record import Explanations, ModelRecord, Record
from benchzoo.resampling.bootstrap import units_of
from benchzoo.text import listed

LASSO = "lasso"
ALWAYS_DESCRIBED = (LASSO, "biscwit")
LASSO_SAMPLES, OTHER_SAMPLES = 1000, 200
MOST_VARIABLES, SHORTLIST = 100, 50
PREDICTIONS_PER_FITTED_ROW = 0.25
CURVE_MODELS, CURVE_VARIABLES, CURVE_POINTS, CURVE_ROWS = 4, 6, 13, 60

STATISTICS = ["mean", "low", "q1", "median", "q3", "high"]
COLUMNS = {
    "importances": ["model", "variable", *STATISTICS, "relevant", "coefficient"],
    "coefficients": ["model", "variable", "term", "class", "coefficient", "standardised"],
    "penalty_path": [
        "penalty",
        "chosen",
        "variable",
        "term",
        "class",
        "coefficient",
        "standardised",
    ],
    "dependence": ["model", "variable", "value", "level", "class", "prediction"],
}
_ALL = (("all",),)


def _table(name: str, rows: list[tuple]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=COLUMNS[name])


def no_explanations() -> Explanations:
    return Explanations(*(_table(name, []) for name in COLUMNS))


def shares(importances: pd.DataFrame) -> pd.DataFrame:
    """Models × variables: mean importances clipped at zero, summing to 1 for each model."""
    measured = importances.dropna(subset="mean")
    table = measured.pivot(index="model", columns="variable", values="mean")
    table = table.reindex(measured["model"].unique()).astype(float).fillna(0).clip(lower=0)
    table = table[table.sum(axis=1) > 0]
    return table.div(table.sum(axis=1), axis=0)


def leading_variables(importances: pd.DataFrame, retained: list[str]) -> list[str]:
    """By their mean share over the retained models."""
    table = shares(importances)
    if table.index.isin(retained).any():
        table = table[table.index.isin(retained)]
    means = table.mean().sort_values(ascending=False, kind="stable")
    return means.index[means > 0].tolist()


class Explainer:
    def __init__(self, record: Record, retained: list[str], races: Mapping[str, ModelRace]) -> None:
        self.record, self.retained, self.races = record, retained, races
        self.rules = next(iter(races.values())).rules
        self.problem, self.plan = self.rules.context.problem, record.plan
        self.names = list(self.problem.schema.kinds)
        self.notes: list[Note] = []

    def run(self, samples: int | None, deadline: float) -> Flow[Explanations]:
        metric = self.record.metric
        models = [model for model in self.record.scored if not model.is_baseline]
        models.sort(
            key=lambda m: (m.name not in self.retained, metric.sign * metric.mean(m.scores))
        )
        wanted = {*self.retained, *ALWAYS_DESCRIBED}
        models = [model for rank, model in enumerate(models) if model.name in wanted or not rank]
        explained = [] if samples == 0 else [m for m in models if self._beats_baseline(m)]
        shortlist = self._shortlist() if explained else np.empty(0)
        jobs: list[Job] = [self._permutations(model, samples, shortlist) for model in explained]
        jobs += [
            Coefficients(model.name, model.params, self._described_values(model, samples), _ALL)
            for model in models
            if model.family in ("linear", "custom")
        ]
        results = yield from self._run(jobs, deadline)
        described = {job.model: (job, value) for job, value in results if type(job) is Coefficients}
        coefficients, penalty_path = self._coefficient_tables(described)
        if samples == 0:
            return Explanations(
                _table("importances", []), coefficients, penalty_path, _table("dependence", [])
            )
        permuted = {job.model: value for job, value in results if type(job) is Permutations}
        importances = self._importance_table(models, permuted, coefficients)
        self._remark(models, explained, importances)
        leaders = [model for model in explained if model.name in self.retained][:CURVE_MODELS]
        dependence = yield from self._dependence(leaders, importances, deadline)
        return Explanations(importances, coefficients, penalty_path, dependence)

    def _run(self, jobs: list[Job], deadline: float) -> Flow[list[tuple[Any, dict[str, Any]]]]:
        """The jobs that succeed in time. The LASSO goes first, then the best models."""
        order = {name: rank for rank, name in enumerate([*self.retained, LASSO])} | {LASSO: -1}
        flows = [results_of(self.rules.context, [job], order.get(job.model, 0)) for job in jobs]
        results = [found and found[0] for found in (yield Together(flows, deadline))]
        for job, result in zip(jobs, results, strict=True):
            if isinstance(result, Failure):
                message = f"{job.model} could not be explained: it {result.reason}."
                self.notes.append(Note("importance_failed", None, message))
        if late := sorted({j.model for j, result in zip(jobs, results, strict=True) if not result}):
            message = f"The budget left no time to explain {listed(late)} in full."
            self.notes.append(Note("budget", None, message))
        return [(job, r.value) for job, r in zip(jobs, results, strict=True) if isinstance(r, Done)]

    def _beats_baseline(self, model: ModelRecord) -> bool:
        loss, baseline = self.record.metric.loss, self.record.model("baseline")
        return paired(loss(baseline.scores), loss(model.scores), self.plan).p_greater < 0.05

    def _described_values(self, model: ModelRecord, samples: int | None) -> list[Any]:
        is_whole_path = model.name == LASSO and samples != 0
        return self.races[model.name].values if is_whole_path else [model.path_value]

    def _permutations(self, model: ModelRecord, samples: int | None, shortlist: Array) -> Job:
        """Sized by the work that the model's race took, so that it stays a small part of the run."""
        race, is_lasso = self.races[model.name], model.name == LASSO
        fits = race.rows_fitted / self.plan.training_rows[0]
        blocks = self.plan.blocks(10 if is_lasso or fits >= 100 else 5 if fits >= 40 else 3)
        room = 5000 if is_lasso else self.rules.preset.importance_rows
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
        problem, rows = self.problem, self.plan.development[:5000]
        values, y = problem.values[rows], problem.y[rows]
        preparation = Preparation(problem.schema, "scaled", values, y, problem.n_classes)
        X, targets = (
            preparation(values),
            perfect_prediction(y, problem.n_classes).reshape(len(y), -1),
        )
        targets = targets - targets.mean(axis=0)
        association = np.zeros(len(self.names))
        for form in (X, np.abs(X)):
            strength = np.abs(form.T @ targets).max(axis=1) / np.maximum(form.std(axis=0), 1e-9)
            np.maximum.at(
                association, preparation.variables, strength[: len(preparation.variables)]
            )
        return np.sort(np.argsort(-association, kind="stable")[:SHORTLIST])

    def _class_labels(self) -> list[str]:
        classes = [str(label) for label in self.record.task.outcome.classes]
        return classes if len(classes) > 2 else classes[1:] or [""]

    def _coefficient_tables(
        self, described: dict[str, tuple[Job, dict]]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        chosen_rows, path_rows, labels = [], [], self._class_labels()
        for name, (job, found) in described.items():
            terms = [
                (self.names[v], t) for v, t in zip(found["variables"], found["terms"], strict=True)
            ]
            for value, fit in zip(job.values, found["fits"], strict=True):
                if fit is None or fit["slopes"].shape[1] != len(labels):
                    continue
                rows = [
                    (
                        *terms[column],
                        labels[k],
                        fit["slopes"][column, k],
                        fit["standardised"][column, k],
                    )
                    for column, k in zip(*np.nonzero(fit["slopes"]), strict=True)
                ]
                is_chosen = value == self.record.model(name).path_value
                if fit["intercepts"] is not None:
                    rows += [
                        ("", "(intercept)", c, b, np.nan)
                        for c, b in zip(labels, fit["intercepts"], strict=True)
                    ]
                if is_chosen:
                    chosen_rows += [(name, *row) for row in rows]
                if len(job.values) > 1 and fit["penalty"] is not None:
                    path_rows += [(fit["penalty"], is_chosen, *row) for row in rows]
        return _table("coefficients", chosen_rows), _table("penalty_path", path_rows)

    def _importance_table(
        self, models: list[ModelRecord], permuted: dict[str, dict], coefficients: pd.DataFrame
    ) -> pd.DataFrame:
        # A category or a date has several terms; the one with the largest effect stands for it.
        by_size = coefficients.sort_values("standardised", key=abs, kind="stable")
        largest = {(row.model, row.variable): row.coefficient for row in by_size.itertuples()}
        with_coefficients, rows = set(coefficients["model"]), []
        for model in models:
            found, absent = (
                permuted.get(model.name),
                0.0 if model.name in with_coefficients else np.nan,
            )
            measured: dict[str, Any] = {}
            if found and found["everything"] > 0:
                scaled = found["summary"] / found["everything"]
                measured = {
                    self.names[found["variables"][i]]: scaled[i]
                    for i in np.argsort(-scaled[:, 0], kind="stable")
                }
            if model.name in with_coefficients:
                rest = sorted(self.names, key=lambda name: -abs(largest.get((model.name, name), 0)))
                measured |= {
                    name: [np.nan] * len(STATISTICS) for name in rest if name not in measured
                }
            rows += [
                (
                    model.name,
                    name,
                    *summary,
                    bool(summary[1] > 1e-9),
                    largest.get((model.name, name), absent),
                )
                for name, summary in measured.items()
            ]
        return _table("importances", rows)

    def _remark(
        self, models: list[ModelRecord], explained: list[ModelRecord], importances: pd.DataFrame
    ) -> None:
        if weak := [m.name for m in models if not any(m is other for other in explained)]:
            message = f"A paired test does not show {listed(weak, 5)} to beat the baseline, so there is nothing to explain."
            self.notes.append(Note("nothing_to_explain", None, message))
        measured = importances.dropna(subset="mean")
        if (measured.groupby("model").size() < len(self.names)).any():
            message = (
                f"The table is wide, so models without a linear form were probed on the {SHORTLIST} "
                f"variables, of {len(self.names):,}, that are most associated with the target."
            )
            self.notes.append(Note("wide_importance", None, message))
        if len(measured) and (top := measured.loc[measured["mean"].idxmax()])["mean"] > 1.2:
            message = (
                f"Importances exceed 100% ({top['mean']:.0%} for {top['variable']!r} in "
                f"{top['model']}). Correlated variables offset each other in a model, and permuting "
                "one alone breaks that balance, which costs more than permuting all together."
            )
            self.notes.append(Note("collinear", top["variable"], message))

    def _dependence(
        self, models: list[ModelRecord], importances: pd.DataFrame, deadline: float
    ) -> Flow[pd.DataFrame]:
        schema, rows = self.problem.schema, self.plan.development
        grids = [
            (index, _grid(self.problem.values[rows, index], name in schema.levels))
            for name in leading_variables(importances, self.retained)[:CURVE_VARIABLES]
            for index in [self.names.index(name)]
        ]
        sample = random_stream(self.problem.seed, "dependence").permutation(rows)[:CURVE_ROWS]
        jobs: list[Job] = [
            Dependence(m.name, m.params, [m.path_value], _ALL, sample, grids)
            for m in models
            if grids
        ]
        table = []
        for job, found in (yield from self._run(jobs, deadline)):
            for (index, grid), curve in zip(grids, found["curves"], strict=True):
                name = self.names[index]
                levels = (
                    [""] * len(grid)
                    if schema.kinds[name] == "numeric"
                    else schema.spelled(name, np.array(grid))
                )
                table += [
                    (job.model, name, value, level, label, prediction)
                    for value, level, point in zip(grid, levels, curve, strict=True)
                    for label, prediction in zip(self._class_labels(), point, strict=True)
                ]
        return _table("dependence", table)


def _grid(values: Array, is_categorical: bool) -> list[float]:
    """The commonest levels, or observed values at evenly spread quantiles."""
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if is_categorical or len(distinct) <= CURVE_POINTS:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:CURVE_POINTS]]).tolist()
    return np.unique(
        np.quantile(values, np.linspace(0.02, 0.98, CURVE_POINTS), method="nearest")
    ).tolist()
