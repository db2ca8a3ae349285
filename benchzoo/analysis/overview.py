"""What a study's verdict, tables and figures all draw on, gathered once."""

import numpy as np

from benchzoo.analysis import ranks
from benchzoo.analysis.study import StudyAnalysis
from benchzoo.record import Record

TOP_PLACES = 3
MOST_COUNTED = 30


class Overview:
    """Of each target and unit's chosen comparison. Rows are in the order of `study.chosen`."""

    def __init__(self, study: StudyAnalysis) -> None:
        chosen = list(study.chosen.values())
        self.study, self.standings = study, study.standings
        self.records = [comparison.record for comparison in chosen]
        self.retain = chosen[0].retain
        self.first_records = {n[0]: c.record for n, c in reversed(study.chosen.items())}
        """By target."""
        self.metrics = {name[0]: c.record.metric for name, c in study.chosen.items()}
        self.has_units = len(study.chosen) > len(self.metrics)
        self.targets = list(self.metrics)
        self.variables = study.variables
        self.choices = study.choices
        self.is_held_out = all(record.plan.holdout is not None for record in self.records)
        # Without a holdout, the chosen feature set's scores would be flattered by that choice.
        units: dict[tuple[str, str], list[Record]] = {name[:2]: [] for name in study.chosen}
        for name, comparison in (study.chosen if self.is_held_out else study.comparisons).items():
            units[name[:2]].append(comparison.record)
        self.has_sets = any(len(records) > 1 for records in units.values())
        self.means = ranks.fair_scores(list(units.values()), self.is_held_out)
        self.ranking = ranks.ranking(self.means.mul([r.metric.sign for r in self.records], axis=0))
        self.counts = ranks.retention_counts(self.records, [c.retained for c in chosen])
        is_baseline = self.counts["family"] == "baseline"
        self.baselines = self.counts.index[is_baseline].tolist()
        self.shown_counts = self.counts[(np.arange(len(self.counts)) < MOST_COUNTED) | is_baseline]

    @property
    def fairness(self) -> str:
        """What a reader must know of `means`."""
        if self.is_held_out:
            return "Scores are from each comparison’s holdout."
        return (
            "Scores are from the resamples that every model ran, corrected for tuning by choosing "
            "each resample’s setting on the others"
            + (", and averaged over the feature sets." if self.has_sets else ".")
        )

    def label(self, target: str, unit: str, feature_set: str = "") -> str:
        parts = [target if len(self.targets) > 1 or not unit else "", unit, feature_set]
        return " / ".join(filter(None, parts))
