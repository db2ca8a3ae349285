"""Intervals from bootstrap draws, and the verdict that is read off them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from benchzoo.common.arrays import Array
from benchzoo.metrics.metric import Metric
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.outcomes.weights import kish
from benchzoo.record import Gain
from benchzoo.resampling.bootstrap import LEVEL

NORMAL = float(ndtri((1 + LEVEL) / 2))
FEWEST_UNITS = 5


@dataclass(frozen=True)
class Sample:
    """How much independent evidence the scored rows hold."""

    units: Array
    """For each row, a code that dependent rows share."""
    noun: str
    """What a unit is, in the plural."""
    minority: Array | None
    """See `Outcome.minority`."""
    rare_rows: str = Outcome.rare_rows
    weights: Array | None = None
    varies: bool = True

    @classmethod
    def of(cls, outcome: Outcome, target: Target, units: Array, noun: str) -> "Sample":
        own = outcome.minority(target), outcome.rare_rows, target.weights
        return cls(units, noun, *own, bool(np.ptp(target.values)))

    @property
    def events(self) -> float:
        return np.inf if self.minority is None else len(np.unique(self.units[self.minority]))

    @property
    def obstacle(self) -> str:
        """Why no test is possible, or nothing."""
        if (count := self.units.max() + 1) < FEWEST_UNITS:
            return f"too few {self.noun} to test ({count}, and {FEWEST_UNITS} are needed)"
        if self.events < FEWEST_UNITS:
            return (
                f"too few {self.noun} {self.rare_rows} to test "
                f"({self.events}, and {FEWEST_UNITS} are needed)"
            )
        return "" if self.varies else "no two different outcomes to test on"

    @property
    def quantile(self) -> float:
        """Student's, for Kish's effective number of units, or the rarer classes' if fewer."""
        effective = min(kish(np.bincount(self.units, self.weights)), self.events)
        if self.weights is not None and self.minority is not None and self.minority.any():
            own = np.bincount(self.units, self.weights * self.minority)
            effective = min(effective, kish(own))
        return float(stdtrit(max(effective - 1, 1), (1 + LEVEL) / 2))


@dataclass(frozen=True)
class Draws:
    """Bootstrap losses of one model, and of each baseline on the same rows."""

    metric: Metric
    sample: Sample
    chosen: Array
    baselines: Mapping[str, Array]
    gain_scale: float = 1
    """The spread of a gain on all rows, relative to its spread in these draws."""

    def interval(self, value: float, trials: float = np.inf) -> tuple[float, float]:
        """Around `value`, on a scale that keeps it within what the metric can be.

        A share is known no better than its number of `trials` allows, though no draw may vary.
        """
        scores = self.metric.sign * self.chosen[~np.isnan(self.chosen)]
        if self.sample.obstacle or len(scores) < 2:
            return np.nan, np.nan
        (lowest, highest), centre = self.metric.bounds, scores.mean()
        margin = self.sample.quantile * scores.std()
        if np.isfinite(width := highest - lowest):
            share = (centre - lowest) / width
            weight = (margin / width) ** 2 / max(share * (1 - share), 1e-12)
            shares = _wilson((value - lowest) / width, max(weight, NORMAL**2 / trials))
            ends = lowest + width * self._with_unseen_errors(shares)
        elif np.isfinite(perfect := highest if self.metric.greater_is_better else lowest):
            # An error's spread is in proportion to its size.
            ratio = margin / abs(centre - perfect) if margin else 0
            ends = perfect + (value - perfect) * np.exp([-ratio, ratio])
        else:
            ends = value + np.array([-margin, margin])
        return float(min(*ends, value)), float(max(*ends, value))

    def _with_unseen_errors(self, shares: Array) -> Array:
        """Rows that are all classified rightly do not show that the next one will be."""
        if self.sample.minority is None:
            return shares
        rows = self.sample.minority.sum() if self.metric.ranks_only else len(self.sample.units)
        unseen = 1 - ((1 - LEVEL) / 2) ** (1 / rows)
        if self.metric.greater_is_better:
            return np.array([min(shares[0], 1 - unseen), shares[1]])
        return np.array([shares[0], max(shares[1], unseen)])

    def gain(self, value: float, baselines: Mapping[str, float]) -> Gain:
        """Over the baseline that is hardest to beat."""
        gains = [self._gain(value, name, score) for name, score in baselines.items()]
        return min(gains, key=lambda gain: (np.nan_to_num(gain.low, nan=-np.inf), gain.value))

    def _gain(self, value: float, name: str, score: float) -> Gain:
        gain = self.metric.sign * (score - value)
        if name == "baseline" and self.metric.has_chance_level:
            low, high = np.sort(self.metric.sign * (score - np.array(self.interval(value))))
            return Gain(name, gain, float(low), float(high))
        # Both scores rise and fall with the rows drawn, so their difference is the better known.
        differences = self.baselines.get(name, np.nan) - self.chosen
        if self.sample.obstacle or np.isnan(differences).all():
            return Gain(name, gain, np.nan, np.nan)
        margin = float(self.sample.quantile * self.gain_scale * np.nanstd(differences))
        return Gain(name, gain, gain - margin, gain + margin)


def _wilson(share: float, weight: float) -> Array:
    """Wilson's interval. `weight` is the squared quantile over the number of trials."""
    half = np.sqrt(weight * max(share * (1 - share), 0) + weight**2 / 4)
    return np.clip((share + weight / 2 + np.array([-half, half])) / (1 + weight), 0, 1)
