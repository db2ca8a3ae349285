"""What a study's verdict, tables and figures all draw on, gathered once."""

from typing import TYPE_CHECKING

import numpy as np

from benchzoo.analysis import ranks

if TYPE_CHECKING:
    from benchzoo.study import Study

TOP_PLACES = 3
MOST_COUNTED = 30


class Overview:
    """Of each target and unit's chosen comparison. Rows are in the order of `study.chosen`."""

    def __init__(self, study: "Study") -> None:
        chosen = list(study.chosen.values())
        self.records = [comparison.record for comparison in chosen]
        self.retain = chosen[0].retain
        self.metrics = {name[0]: c.record.metric for name, c in study.chosen.items()}
        self.targets = list(self.metrics)
        self.variables = study.variables
        self.choices = study.choices.assign(
            baseline_estimate=[
                c.estimate.baselines.get("baseline", np.nan) if c.estimate else np.nan
                for c in chosen
            ]
        )
        self.means = ranks.shared_means(self.records)
        self.ranking = ranks.ranking(self.means.mul([r.metric.sign for r in self.records], axis=0))
        self.counts = ranks.retention_counts(self.records, [c.retained for c in chosen])
        is_baseline = self.counts["family"] == "baseline"
        self.baselines = self.counts.index[is_baseline].tolist()
        self.shown_counts = self.counts[(np.arange(len(self.counts)) < MOST_COUNTED) | is_baseline]

    @property
    def fairness(self) -> str:
        """What a reader must know of `means`."""
        stopped = any(model.status == "stopped" for r in self.records for model in r.scored)
        return (
            "Some models stopped early, so in each comparison all are scored only on the "
            "resamples that every model ran. "
        ) * stopped + "These are the resamples used for tuning, which flatters tuned models."

    def label(self, target: str, unit: str, feature_set: str = "") -> str:
        parts = [target if len(self.targets) > 1 or not unit else "", unit, feature_set]
        return " / ".join(filter(None, parts))
