"""The facts of a comparison's verdict."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchzoo.analysis.importance import leading_variables, shares
from benchzoo.analysis.leaderboard import ranked
from benchzoo.record import ModelRecord, Record

READABLE_FAMILIES = ("baseline", "linear", "discriminant", "mars")
"""Simplest first. The other families have no order that could be defended."""
NEGLIGIBLE = 0.02
"""As a share of the leading variable's importance."""


@dataclass(frozen=True)
class Findings:
    families: dict[str, int]
    """Of the retained models, the commonest first."""
    is_tested: bool
    """False if the resamples are too few for any paired test."""
    ties: list[str]
    """The retained models that the paired test cannot tell from the best."""
    other_ties: list[str]
    """The same, among the complete models that are not retained."""
    stopped_ties: list[str]
    """The same, among the models that the race stopped."""
    simplest: ModelRecord
    fastest: ModelRecord
    """Both among the best and its `ties`."""
    terms: int | None
    """The simplest model's non-zero coefficients, where it has a linear form."""


def tested_ties(differences: pd.DataFrame) -> list[str]:
    """Without the best itself, and without models for which no test was possible."""
    is_tested = differences["p_adjusted"].notna() & differences["low"].notna()
    return differences["model"][is_tested & differences["tie"]].tolist()


def term_counts(coefficients: pd.DataFrame) -> dict[str, int]:
    """Non-zero coefficients by model. The intercept is none, and classes share a term."""
    terms = coefficients.drop_duplicates(["model", "variable", "term"])
    return (terms["variable"] != "").groupby(terms["model"]).sum().to_dict()


def findings(
    record: Record, retained: list[str], differences: pd.DataFrame, coefficients: pd.DataFrame
) -> Findings:
    all_tied = tested_ties(differences)
    tied = [name for name in all_tied if record.model(name).status == "complete"]
    ties = [name for name in retained if name in tied]
    level, terms = [record.model(name) for name in (retained[0], *ties)], term_counts(coefficients)

    def complexity(model: ModelRecord) -> tuple[float, ...]:
        if model.family not in READABLE_FAMILIES:
            return math.inf, math.inf, model.fit_seconds
        tier = READABLE_FAMILIES.index(model.family)
        return tier, terms.get(model.name, math.inf), model.fit_seconds

    simplest = min(level, key=complexity)
    return Findings(
        dict(Counter(record.model(name).family for name in retained).most_common()),
        bool(differences["low"][1:].notna().any()),
        ties,
        [name for name in tied if name not in retained],
        [name for name in all_tied if name not in tied],
        simplest,
        min(level, key=lambda model: model.fit_seconds),
        terms.get(simplest.name),
    )


def relevant_leaders(importances: pd.DataFrame, retained: list[str]) -> list[str]:
    """The leading variables that are relevant in some retained model, but for negligible ones."""
    own = importances[importances["model"].isin(retained)]
    relevant = set(own["variable"][own["relevant"].astype(bool)])
    found, means = (
        [n for n in leading_variables(own, retained) if n in relevant],
        shares(own).mean(),
    )
    return [name for name in found if means[name] >= NEGLIGIBLE * means[found[0]]]


def leading_models(record: Record, count: int = 3) -> list[ModelRecord]:
    """The best few, baselines aside, complete ones first."""
    models = [model for model in ranked(record) if len(model.scores) and not model.is_baseline]
    return sorted(models, key=lambda model: model.status != "complete")[:count]


def efficient(seconds: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """Indices of the models that no other beats in both time and loss, the fastest first."""
    order = np.lexsort((losses, seconds))
    earlier_best = np.r_[np.inf, np.minimum.accumulate(losses[order])[:-1]]
    return order[losses[order] < earlier_best]
