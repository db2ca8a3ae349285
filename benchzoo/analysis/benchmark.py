"""Models across many tables, whose outcomes and metrics may differ."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, Generic

import numpy as np
import pandas as pd

from benchzoo.analysis.ranks import fair_score
from benchzoo.analysis.scope import ALL, FAILED, SCORED, SKIPPED, Scope
from benchzoo.analysis.study import One
from benchzoo.preprocess.steps.variant import Variant
from benchzoo.record import ModelRecord, Record

NEARLY_PERFECT = 1e-3
"""Where the least error is under this share of the baseline's, ratios to it mean nothing."""


class BenchmarkAnalysis(Generic[One]):
    def __init__(self, results: Mapping[str, One | str], reserved: Collection[str]) -> None:
        """`reserved` names benchzoo's models that are not in the catalogue."""
        self._results, self._reserved = dict(results), reserved
        self.comparisons = {name: r for name, r in results.items() if not isinstance(r, str)}
        """Each table's comparison, by the table's name."""
        self.skipped = {name: why for name, why in results.items() if isinstance(why, str)}
        """For each table that has no result, the reason."""

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each table and model. The ranks and wins are computed from these."""
        ran = {model.name for model in self._models if model.status != "skipped"}
        tables = {name: _scores(each.record, ran) for name, each in self.comparisons.items()}
        return pd.concat(tables, names=["table"]).reset_index("table").reset_index(drop=True)

    @property
    def _models(self) -> list[ModelRecord]:
        return [model for comparison in self for model in comparison.record.models]

    @cached_property
    def own_models(self) -> list[str]:
        """The names of the models that did not come with benchzoo, without their recipes."""
        names = dict.fromkeys(model.plain_name for model in self._models if not model.is_built_in)
        return [name for name in names if name not in self._reserved]

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        """All tables together and then, if they are of several kinds, those of each kind."""
        kinds = {str(kind): own for kind, own in self.scores.groupby("task", sort=False)}
        parts = {ALL: self.scores} | (kinds if len(kinds) > 1 else {})
        return {name: Scope(name, _without_twins(scores)) for name, scores in parts.items()}

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Each model's mean rank, relative error and CPU time, in each scope.

        A scope is all the tables together, or those with one kind of outcome.
        """
        return pd.concat([scope.summary for scope in self.scopes.values()], ignore_index=True)

    @cached_property
    def wins(self) -> pd.DataFrame:
        """Wins, ties and losses of each model against each other one, in each scope."""
        return pd.concat([scope.wins for scope in self.scopes.values()], ignore_index=True)

    @cached_property
    def tables(self) -> pd.DataFrame:
        """A row for each table, with its leader, or the reason why it has none."""
        made = {name: self._table(name, each) for name, each in self.comparisons.items()}
        return pd.DataFrame(
            {"table": name} | made.get(name, {}) | {"reason": self.skipped.get(name, "")}
            for name in [*made, *self.skipped]
        )

    def _table(self, name: str, comparison: One) -> dict[str, Any]:
        record, own = comparison.record, self.scores[self.scores["table"] == name]
        estimate, task, first = record.estimate, record.task, own.iloc[0]
        return (
            {"target": task.outcome.name, "task": comparison.task, "n_rows": task.n_rows}
            | {"n_predictors": task.features.shape[1], "metric": record.metric_name}
            | {"scored_on": "resamples" if record.plan.holdout is None else "holdout"}
            | {"leader": first["model"] if first["status"] == SCORED else ""}
            | {"score": first["score"], "baseline": own.set_index("model")["score"]["baseline"]}
            | {"chosen": comparison.best, "estimate": estimate.value if estimate else np.nan}
            | {key: getattr(estimate, key, np.nan) for key in ("low", "high")}
            | {"beats_baseline": comparison.beats_baseline}
        )

    def __iter__(self) -> Iterator[One]:
        return iter(self.comparisons.values())

    def __len__(self) -> int:
        return len(self.comparisons)


def _without_twins(scores: pd.DataFrame) -> pd.DataFrame:
    """A variant that is its plain model on all of these tables would rank that model twice."""
    is_twin = (scores["same_as"] != "").groupby(scores["model"]).transform("all")
    return scores[~is_twin]


def _is_idle(model: ModelRecord) -> bool:
    """Whether it is a variant whose recipe found nothing to change in the table."""
    if not model.recipe or model.recipe_definition:
        return False
    return model.reason == Variant.named(model.recipe, {}, 0).idle


def _scores(record: Record, ran: Collection[str]) -> pd.DataFrame:
    """The best first. `ran` names the models that were tried on any table."""
    metric, fair = record.metric, fair_score(record)
    rows = {m.name: _row(record, m, fair.get(m.name, np.nan)) for m in record.models}
    for model in record.models:
        if model.name in ran and _is_idle(model):
            own = {"model": model.name, "same_as": model.plain_name}
            plain = rows[model.plain_name]
            rows[model.name] = plain | own | {"reason": plain["reason"] or model.reason}
    table = pd.DataFrame(rows.values())
    table.insert(0, "task", record.task.outcome.task)
    table["loss"] = metric.sign * table["score"]
    errors = table["loss"] - metric.sign * metric.perfect
    # A user's metric may reward something other than being right.
    table["error"] = errors = errors.abs() * (np.nan if errors.min() < -1e-9 else 1)
    least, worst = np.min(errors), table.set_index("model")["error"]["baseline"]
    table["relative_error"] = errors / least if least > NEARLY_PERFECT * worst else np.nan
    last = ["candidates", "cpu_seconds", "fit_seconds", "reason", "same_as"]
    table = table[[*table.columns.drop(last), *last]]
    return table.sort_values("loss", kind="stable")


def _row(record: Record, model: ModelRecord, score: float) -> dict[str, Any]:
    status, reason = SCORED, model.reason
    if not np.isfinite(score):
        status, reason, score = *_absence(record, model), np.nan
    return (
        {"model": model.name, "family": model.family, "status": status}
        | {"metric": record.metric_name, "score": score, "candidates": len(model.tried)}
        | {"cpu_seconds": model.tuning_seconds, "fit_seconds": model.fit_seconds, "reason": reason}
        | {"same_as": ""}
    )


def _absence(record: Record, model: ModelRecord) -> tuple[str, str]:
    """Whether the model is to blame for having no score, and the reason."""
    if not len(model.scores):
        return SKIPPED if model.status == "skipped" else FAILED, model.reason
    if model.holdout_failure:
        return FAILED, f"on the holdout it {model.holdout_failure}"
    if record.plan.holdout is not None and model.holdout is None:
        return SKIPPED, "the budget left no time for its holdout"
    return SKIPPED, f"the {record.metric.label} is undefined on the rows that score it"
