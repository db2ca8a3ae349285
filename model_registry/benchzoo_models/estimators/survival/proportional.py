"""What proportional hazards models share: a score for each row, and one baseline hazard."""

import numpy as np

from benchzoo_models.estimators.base import Array
from benchzoo_models.estimators.survival.base import SurvivalModel
from benchzoo_models.estimators.survival.partial_likelihood import (
    RiskSets,
    log_baseline_hazard,
    proportional_curves,
)


class ProportionalHazards(SurvivalModel):
    """A subclass's `_risk` is the log hazard ratio, and its fit ends with `_keep_baseline`."""

    def _keep_baseline(self, sets: RiskSets, scores: Array) -> None:
        self.event_times_ = sets.times
        self._log_baseline = np.append(-np.inf, log_baseline_hazard(sets, scores, sets.times))

    def _survival(self, X: Array, times: Array) -> Array:
        passed = np.searchsorted(self.event_times_, times, side="right")
        return proportional_curves(self._log_baseline[passed], self._risk(X))
