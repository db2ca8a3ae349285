"""The tables of many comparisons: targets × units × feature sets."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from benchzoo.analysis import across_units
from benchzoo.analysis.choice import chosen_among
from benchzoo.analysis.comparison import Analysis
from benchzoo.analysis.performance import COLUMNS
from benchzoo.analysis.pooling import Standing, pooled_table, standings
from benchzoo.record import IMPORTANCE_COLUMNS, RATIO_COLUMNS, Name, Record

KEY = ["target", "unit", "feature_set"]
One = TypeVar("One", bound=Analysis)


class StudyAnalysis(Generic[One]):
    def __init__(self, results: Mapping[Name, One | str]) -> None:
        self._results = dict(results)
        self.comparisons = {name: r for name, r in results.items() if not isinstance(r, str)}
        """All comparisons by (target, unit, feature set). A part that does not vary is ""."""

    def _chosen(self, names: list[Name]) -> Name | None:
        made = {name: self.comparisons[name].record for name in names if name in self.comparisons}
        return chosen_among(made) if made else None

    @property
    def _records(self) -> dict[Name, Record]:
        return {name: comparison.record for name, comparison in self.comparisons.items()}

    @cached_property
    def chosen(self) -> dict[Name, One]:
        """For each target and unit, the comparison of its best feature set."""
        by_unit: dict[tuple[str, str], list[Name]] = {}
        for name in self.comparisons:
            by_unit.setdefault(name[:2], []).append(name)
        names = filter(None, map(self._chosen, by_unit.values()))
        return {name: self.comparisons[name] for name in names}

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """The content of study.csv: all leaderboards, after `target`, `unit` and `feature_set`.

        A comparison that was not made has one row, with the reason.
        """
        rows = []
        for name, result in self._results.items():
            key = dict(zip(KEY, name, strict=True))
            if isinstance(result, str):
                skipped = {"model": "", "status": "skipped", "retained": False, "n_resamples": 0}
                rows.append(key | skipped | {"reason": result})
            else:
                rows += [key | row for row in result.leaderboard.to_dict("records")]
        scored = (column for each in self.comparisons.values() for column in each.leaderboard)
        return pd.DataFrame(rows, columns=list(dict.fromkeys([*KEY, *scored, *rows[0]])))

    @cached_property
    def skipped(self) -> pd.DataFrame:
        """The comparisons that were not made, each with the reason."""
        rows = [(*name, why) for name, why in self._results.items() if isinstance(why, str)]
        return pd.DataFrame(rows, columns=[*KEY, "reason"])

    @cached_property
    def choices(self) -> pd.DataFrame:
        """Each unit's chosen feature set and model, with its scores and its estimate.

        `method` says how the estimate was made. `against` names the baseline that scores best, and
        `against_score` is its score on the same rows.
        """
        return pd.DataFrame(_choice(name, comparison) for name, comparison in self.chosen.items())

    @cached_property
    def pooled(self) -> pd.DataFrame | None:
        """With `pooled=True`: each unit's own model and the shared ones, scored on the same rows.

        `gain`, `low` and `high` are the personal model's gain over that row's.
        """
        records = {name: comparison.record for name, comparison in self.chosen.items()}
        return pooled_table(records) if any(r.settings.pooled for r in records.values()) else None

    @cached_property
    def standings(self) -> list[Standing]:
        """For each target, how the approaches of `pooled` compare over the units."""
        metrics = {name[0]: comparison.record.metric for name, comparison in self.chosen.items()}
        return [] if self.pooled is None else list(standings(self.pooled, metrics))

    @cached_property
    def unit_holdout_scores(self) -> pd.DataFrame:
        """Each unit's holdout scores, which `holdout_summary` sums up."""
        return across_units.holdout_scores(self._records)

    @cached_property
    def holdout_summary(self) -> pd.DataFrame | None:
        """Each model and feature set's holdout scores across the units, by target and metric."""
        scores = self.unit_holdout_scores
        return across_units.holdout_summary(scores) if len(scores) else None

    @cached_property
    def feature_set_wins(self) -> pd.DataFrame | None:
        """In how many units each feature set does best, overall and for each model."""
        has_choice = len(self.chosen) < len(self)
        return across_units.feature_set_wins(self._records) if has_choice else None

    @cached_property
    def importances(self) -> pd.DataFrame:
        """Every comparison's importances, after `target`, `unit` and `feature_set`."""
        tables = {name: c.importances for name, c in self.comparisons.items() if len(c.importances)}
        return _stacked(tables, [*IMPORTANCE_COLUMNS, "term", "class"])

    @cached_property
    def performance(self) -> pd.DataFrame:
        """The performance in each target and unit's chosen comparison."""
        return _stacked({name: each.performance for name, each in self.chosen.items()}, COLUMNS)

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """The ratios in each target and unit's chosen comparison."""
        tables = {name: each.ratios for name, each in self.chosen.items() if len(each.ratios)}
        return _stacked(tables, RATIO_COLUMNS)

    @cached_property
    def reduction(self) -> pd.DataFrame | None:
        """With `reduce=True`, the reduction in each target and unit's chosen comparison."""
        tables = {n: c.reduction for n, c in self.chosen.items() if c.reduction is not None}
        return _stacked(tables, []) if tables else None

    @cached_property
    def recipes(self) -> pd.DataFrame | None:
        """With `recipes=`: what each gained for the typical model of each comparison."""
        tables = {n: c.recipes for n, c in self.comparisons.items() if c.recipes is not None}
        return _stacked(tables, []) if tables else None

    @cached_property
    def recipe_gains(self) -> pd.DataFrame | None:
        """With `recipes=`: what each gained for each model of each comparison."""
        found = {name: each.recipe_gains for name, each in self.comparisons.items()}
        tables = {name: table for name, table in found.items() if table is not None}
        return _stacked(tables, []) if tables else None

    @cached_property
    def variables(self) -> pd.DataFrame:
        """Each variable's share and rank in each unit's best model that could be explained.

        The `basis` is the model's permutation importance or, where it has none, its standardised
        coefficients.
        """
        rows = []
        for name, comparison in self.chosen.items():
            for model, basis, sizes in islice(_variable_sizes(comparison), 1):
                rows += [
                    (*name, model, variable, share, rank, basis)
                    for rank, (variable, share) in enumerate((sizes / sizes.sum()).items(), 1)
                ]
        return pd.DataFrame(rows, columns=[*KEY, "model", "variable", "share", "rank", "basis"])

    def __iter__(self) -> Iterator[One]:
        return iter(self.comparisons.values())

    def __len__(self) -> int:
        return len(self.comparisons)


def _stacked(tables: Mapping[Name, pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame(columns=[*KEY, *columns])
    return pd.concat(tables, names=KEY).reset_index(KEY).reset_index(drop=True)


def _choice(name: Name, comparison: Analysis) -> dict[str, Any]:
    record, estimate, metric = comparison.record, comparison.estimate, comparison.record.metric
    best, baseline = record.model(comparison.best), record.model("baseline")
    scores = estimate.baselines if estimate else {}
    against = min(scores, key=lambda other: metric.sign * scores[other], default="")
    value, low, high = (estimate.value, estimate.low, estimate.high) if estimate else [np.nan] * 3
    return (
        dict(zip(KEY, name, strict=True))
        | {"model": best.name, "metric": metric.name, "n_rows": record.task.n_rows}
        | {"mean": metric.mean(best.scores), "baseline": metric.mean(baseline.scores)}
        | {"holdout": best.holdout_score, "baseline_holdout": baseline.holdout_score}
        | {"estimate": value, "low": low, "high": high, "beats_baseline": comparison.beats_baseline}
        | {"against": against, "against_score": scores.get(against, np.nan)}
        | {"method": estimate.method if estimate else ""}
    )


def _variable_sizes(comparison: Analysis) -> Iterator[tuple[str, str, pd.Series]]:
    """For each model that has any, best first: the basis, and the sizes above zero by variable."""
    sources = (
        ("importance", comparison.importances, comparison.importances["mean"]),
        ("coefficient", comparison.coefficients, comparison.coefficients["standardised"].abs()),
    )
    for model in comparison.leaderboard["model"]:
        for basis, table, values in sources:
            if (own := (table["model"] == model) & (values > 0)).any():
                sizes = values[own].groupby(table["variable"][own]).max()
                yield model, basis, sizes.sort_values(ascending=False, kind="stable")
