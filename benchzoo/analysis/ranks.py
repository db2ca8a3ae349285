"""Models across a study's comparisons (Demšar 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from scipy.stats import studentized_range

from benchzoo.analysis.retention import ALPHA
from benchzoo.analysis.tuning import chosen_scores
from benchzoo.common.arrays import Array
from benchzoo.metrics.metric import Metric
from benchzoo.record import ModelRecord, Record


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

    @property
    def level_with_leader(self) -> list[str]:
        """The other models within the critical difference of the best."""
        behind = self.mean_ranks[1:] - self.mean_ranks.iloc[0]
        return behind.index[behind <= self.critical_difference].tolist()

    def ahead_of(self, baselines: Sequence[str]) -> list[str]:
        """The models that rank clearly better than every one of these."""
        limit = self.mean_ranks.reindex(baselines).min() - self.critical_difference
        return self.mean_ranks.index[self.mean_ranks < limit].tolist() * self.is_significant


def fair_scores(comparisons: Sequence[Sequence[Record]], held_out: bool) -> pd.DataFrame:
    """Units × models: scores that tuning does not flatter, averaged over each unit's records."""
    scores = _held_out if held_out else _against_baselines
    means = [pd.DataFrame(map(scores, records)).mean(skipna=False) for records in comparisons]
    return pd.DataFrame(means)


def fair_score(record: Record) -> dict[str, float]:
    """Of one table of a benchmark."""
    return resampled_score(record) if record.plan.holdout is None else _held_out(record)


def resampled_score(record: Record) -> dict[str, float]:
    """For tuned models against each other, where too large a correction is as unfair as none.

    Taken once, the optimism leaves the least bias in `python -m benchmarks fairness`.
    """
    return _cross_fitted(record, times=1, all_repeats=True)


def _against_baselines(record: Record) -> dict[str, float]:
    """On noise, no tuned model may rank ahead of a baseline.

    An error charges for guessing, and the optimism taken once is enough. An AUC does not, and needs
    it twice, though that is too much for some models.
    """
    return _cross_fitted(record, times=1 if record.metric.is_error else 2)


def _held_out(record: Record) -> dict[str, float]:
    return {model.name: model.holdout_score for model in record.scored}


def _cross_fitted(record: Record, times: int, all_repeats: bool = False) -> dict[str, float]:
    """Each resample is scored with the setting that the other resamples choose.

    All models are scored on the same resamples. In k-fold, the other folds' models were trained on
    this one's rows, so that choice may show only half of the optimism, which is taken `times`
    over. It is measured on the first repeat, since few candidates run the later ones.
    """
    plan, metric = record.plan, record.metric
    common = min(len(model.scores) for model in record.scored)
    depth = common if plan.is_rolling else plan.repeat_ends[0]
    member = np.zeros((depth, len(record.task.target)), dtype=np.float32)
    for index, split in enumerate(plan.splits[:depth]):
        member[index, split.test] = 1
    apart, scores = member @ member.T == 0, {}
    for model in record.scored:
        own = metric.loss(model.scores[:depth])
        defined = np.flatnonzero(~np.isnan(own))
        chosen = _chosen_elsewhere(model, metric, depth, apart, defined)
        raced = metric.loss(chosen_scores(model)[:depth])
        optimism = max(np.mean(chosen - raced[defined]), 0) if len(defined) else np.nan
        counted = metric.loss(model.scores[:common]) if all_repeats else own
        loss = np.nanmean(counted) + optimism * (1 if plan.is_rolling else times)
        scores[model.name] = float(np.clip(metric.from_loss(loss), *metric.bounds))
    return scores


def _chosen_elsewhere(
    model: ModelRecord, metric: Metric, depth: int, apart: Array, resamples: Array
) -> Array:
    tables = [tried.scores[:depth] for tried in model.tried if not tried.failure]
    padded = [np.pad(t, ((0, depth - len(t)), (0, 0)), constant_values=np.nan) for t in tables]
    losses, chosen = metric.loss(np.hstack(padded)), []
    for resample in resamples:
        ran = losses[:, ~np.isnan(losses[resample])]
        others = ran[apart[resample] & ~np.isnan(ran).any(axis=1)]
        chosen.append(ran[resample, others.sum(axis=0).argmin()])
    return np.array(chosen)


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
