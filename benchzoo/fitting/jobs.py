"""Units of work for a worker, and what can become of them."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from benchzoo.fitting.fitter import Fitter
from benchzoo.resampling.plan import SplitName
from benchzoo_models.model import Params


@dataclass(frozen=True)
class Done:
    value: dict[str, Any]
    seconds: float
    """CPU time."""


@dataclass(frozen=True)
class Failure:
    status: Literal["failed", "timeout", "skipped"]
    reason: str
    cost_a_worker: bool = False


JobResult = Done | Failure


@dataclass(frozen=True)
class Job:
    model: str
    params: Params
    """Without the path's parameter."""
    values: list[Any]
    """Of the path; `[None]` for a model without one."""
    splits: tuple[SplitName, ...]

    fits_per_split: ClassVar[float] = 1
    """How many fit timeouts it may take for each of its splits."""

    def run(self, fitter: Fitter) -> dict[str, Any]:
        raise NotImplementedError


@dataclass(frozen=True)
class Trial(Job):
    """Fit on one split, then predict and score every value of the path.

    `scores` is infinite where a value's predictions are unusable, and NaN throughout where the
    split's outcomes leave the metric undefined. `fit_seconds` leaves out the scoring, and
    `fold_seconds` is what the fold took to prepare, whichever job did that.
    """

    keep_predictions: bool = True

    def run(self, fitter: Fitter) -> dict[str, Any]:
        (split,) = self.splits
        fold, fold_seconds = fitter.timed_fold(self.model, split)
        start = fitter.clock()
        predictions, scored = fitter.predictions(self.model, self.params, self.values, split, fold)
        times = {"fit_seconds": fitter.clock() - start, "fold_seconds": fold_seconds}
        usable = np.isfinite(predictions).reshape(len(predictions), -1).all(axis=1)
        if not usable.any():
            raise FloatingPointError("it predicted NaN or infinity")
        scores = np.full(len(predictions), np.nan)
        if fitter.is_defined(split):
            scores[usable] = fitter.metric.score(fold.assessed, scored[usable])
            usable &= np.isfinite(scores)
            if not usable.any():
                raise FloatingPointError(f"its {fitter.metric.label} is NaN or infinite")
        scores[~usable] = np.inf
        kept = predictions if self.keep_predictions else None
        return {"scores": scores, "predictions": kept} | times
