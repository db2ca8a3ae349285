"""Models across a study's comparisons (Demšar 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from scipy.stats import studentized_range

from benchzoo.analysis.retention import ALPHA
from benchzoo.record import Record


@dataclass(frozen=True)
class Ranking:
    mean_ranks: pd.Series
    """The best first; 1 is the best possible."""
    blocks: int
    p: float
    """Of Friedman's test that all models rank alike."""
    critical_difference: float
    """Nemenyi's: mean ranks further apart than this differ at the 5% level."""

    @property
    def is_significant(self) -> bool:
        return self.p < ALPHA


def shared_means(records: Sequence[Record]) -> pd.DataFrame:
    """Comparisons × models: mean scores on the resamples that all of a comparison's models ran.

    A stopped model has fewer resamples, and those may be easier or harder than the rest.
    """
    rows = []
    for record in records:
        depth, metric = min(len(model.scores) for model in record.scored), record.metric
        rows.append({model.name: metric.mean(model.scores[:depth]) for model in record.scored})
    return pd.DataFrame(rows)


def ranking(losses: pd.DataFrame) -> Ranking | None:
    """Of the models (columns) that have a loss in every block (row); None with too few of either.

    A block in which no model has a loss is left out.
    """
    ranks = losses.dropna(how="all").dropna(axis=1).rank(axis=1)
    n, k = ranks.shape
    if n < 2 or k < 2:
        return None
    centred = ranks.to_numpy() - (k + 1) / 2
    # Dividing by the ranks' own spread is the correction for equal ranks.
    statistic = (k - 1) * np.sum(centred.sum(axis=0) ** 2) / (np.sum(centred**2) or 1)
    q = studentized_range.ppf(1 - ALPHA, k, np.inf) / np.sqrt(2)
    return Ranking(
        ranks.mean().sort_values(kind="stable"),
        n,
        float(chdtrc(k - 1, statistic)),
        float(q * np.sqrt(k * (k + 1) / (6 * n))),
    )


def cliques(mean_ranks: Sequence[float], critical_difference: float) -> list[tuple[int, int]]:
    """First and last index of each longest run of sorted ranks that the test does not separate."""
    ends = np.searchsorted(mean_ranks, np.add(mean_ranks, critical_difference), "right") - 1
    return [
        (first, int(last))
        for first, last in enumerate(ends)
        if last > first and (not first or last > ends[first - 1])
    ]


def retention_counts(records: Sequence[Record], retained: Sequence[list[str]]) -> pd.DataFrame:
    """By model, the most often retained first: how often it was `best`, `retained` and `scored`."""
    rows = [
        (model.name, model.family, model.name == names[0], model.name in names, True)
        for record, names in zip(records, retained, strict=True)
        for model in record.scored
    ]
    table = pd.DataFrame(rows, columns=["model", "family", "best", "retained", "scored"])
    counts = table.groupby(["model", "family"], sort=False).sum().reset_index("family")
    return counts.sort_values(["retained", "best"], ascending=False, kind="stable")


def top_variables(variables: pd.DataFrame, places: int) -> pd.Series:
    """In how many comparisons each variable takes one of the first places, the commonest first."""
    top = variables[variables["rank"] <= places].groupby("variable")["share"].agg(["size", "sum"])
    return top.sort_values(["size", "sum"], ascending=False, kind="stable")["size"]
