"""Ranks, wins and relative errors over one set of a benchmark's tables.

No mean is taken over only the tables that a model happened to finish, since that would reward
failing on the hard ones.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import binom

from benchzoo.analysis.differences import holm
from benchzoo.analysis.ranks import Ranking, ranking

ALL = "all"
SCORED, FAILED, SKIPPED = "scored", "failed", "skipped"
TIE = 0.01
"""Two errors tie if the larger is within this share of the smaller."""


class Scope:
    def __init__(self, name: str, scores: pd.DataFrame) -> None:
        self.name, self._scores = name, scores
        every = scores["table"].unique().tolist()
        tried = scores[(scores["family"] != "baseline") & (scores["status"] != SKIPPED)]
        self.tried = tried["model"].unique().tolist()
        """The models that ran on some table, without the baselines."""
        self.tables = tried["table"].unique().tolist() or every
        self.left_out = [table for table in every if table not in self.tables]
        """The tables on which only baselines ran, as after Ctrl-C."""
        self.families = scores.groupby("model", sort=False)["family"].first()
        self.baselines = self.families.index[self.families == "baseline"].tolist()
        self.status = self._wide("status")
        # Rounded, so that two routes to the same fit share a rank.
        losses = self._wide("loss").map(lambda loss: float(f"{loss:.10g}"))
        self.losses = losses.mask(self.status == FAILED, np.inf)
        """Tables × models. A failure is worse than any score; one that did not run is NaN."""
        self.relative_errors = self._wide("relative_error").dropna(how="all")
        """Without the tables where such a ratio has no meaning."""

    def _wide(self, column: str) -> pd.DataFrame:
        wide = self._scores.pivot(index="table", columns="model", values=column)
        return wide.loc[self.tables, self.families.index]

    @cached_property
    def _ranked(self) -> pd.DataFrame:
        """Baselines stay out: by coming last everywhere, they would decide Friedman's test."""
        return self.losses.drop(columns=self.baselines).dropna(axis=1)

    @cached_property
    def ranking(self) -> Ranking | None:
        return ranking(self._ranked)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The best mean rank first, and then the models that have none."""
        scored, failed = ((self.status == status).sum() for status in (SCORED, FAILED))
        is_whole, ratios, found = scored == len(self.tables), self.relative_errors, self.ranking
        firsts = self._ranked.eq(self._ranked.min(axis=1), axis=0) & np.isfinite(self._ranked)
        table = pd.DataFrame(
            {
                "scope": self.name,
                "family": self.families,
                "mean_rank": found.mean_ranks if found else np.nan,
                "firsts": firsts.sum() if found else np.nan,
                "relative_error": np.exp(np.log(ratios).mean()).where(is_whole),
                "median_relative_error": ratios.median().where(is_whole),
                "worst_relative_error": ratios.max().where(is_whole),
                "cpu_seconds": self._wide("cpu_seconds").median().where(is_whole),
                "scored": scored,
                "failed": failed,
                "not_run": len(self.tables) - scored - failed,
                "critical_difference": found.critical_difference if found else np.nan,
                "friedman_p": found.p if found else np.nan,
            },
            self.families.index,
        ).reset_index()
        table = table[["scope", *table.columns.drop("scope")]]
        order = ["mean_rank", "not_run", "relative_error"]
        return table.sort_values(order, kind="stable", ignore_index=True)

    @cached_property
    def wins(self) -> pd.DataFrame:
        pairs = [self._against_all(model) for model in self.summary["model"]]
        return pd.concat(pairs, ignore_index=True)

    def _against_all(self, model: str) -> pd.DataFrame:
        """On the tables where both ran. The test is the exact sign test, without the ties."""
        rivals = [name for name in self.summary["model"] if name != model]
        own, others = self.losses[[model]].to_numpy(), self.losses[rivals].to_numpy()
        own_error, errors = self._errors[[model]].to_numpy(), self._errors[rivals].to_numpy()
        is_close = np.maximum(own_error, errors) <= (1 + TIE) * np.minimum(own_error, errors)
        wins, losses = (np.sum(~is_close & ahead, axis=0) for ahead in (own < others, own > others))
        met = np.sum(~np.isnan(own) & ~np.isnan(others), axis=0)
        p = np.minimum(1, 2 * binom.cdf(np.minimum(wins, losses), wins + losses, 0.5))
        logs = np.log(self.relative_errors)
        ratio = np.exp(logs[rivals].rsub(logs[model], axis=0).mean()).to_numpy()
        table = pd.DataFrame({"scope": self.name, "model": model, "against": rivals, "tables": met})
        table = table.assign(wins=wins, ties=met - wins - losses, losses=losses)
        table = table.assign(error_ratio=ratio, p=p)[met > 0]
        return table.assign(p_adjusted=holm(table["p"].to_numpy()))

    @cached_property
    def without_errors(self) -> list[str]:
        """The tables whose metric has no perfect score, on which only equal scores tie."""
        return self._errors.index[self._errors.isna().all(axis=1)].tolist()

    @cached_property
    def _errors(self) -> pd.DataFrame:
        return self._wide("error")
