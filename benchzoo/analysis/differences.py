"""Paired differences between models, allowing for the dependence between resamples."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from benchzoo.common.arrays import Array
from benchzoo.resampling.plan import Resampling


@dataclass(frozen=True)
class Difference:
    mean: float
    error: float
    """The standard error; NaN if the resamples cannot give one."""
    df: float

    def margin(self, level: float = 0.975) -> float:
        return float(stdtrit(self.df, level) * self.error)

    @property
    def p_greater(self) -> float:
        """One-sided, for a mean above zero."""
        if not self.error > 0:
            return 0.0 if self.error == 0 and self.mean > 0 else 1.0
        return float(stdtr(self.df, -self.mean / self.error))

    @property
    def p(self) -> float:
        """Two-sided."""
        return min(1.0, 2 * Difference(abs(self.mean), self.error, self.df).p_greater)


def paired(losses: Array, others: Array, plan: Resampling) -> Difference:
    """`losses` minus `others`, on the resamples that both have."""
    shared = min(len(losses), len(others))
    excess = losses[:shared] - others[:shared]
    indices = np.flatnonzero(~np.isnan(excess))
    excess, n = excess[indices], len(indices)
    if n < 2:
        return Difference(float(excess.mean()) if n else np.nan, np.nan, np.nan)
    if not plan.is_rolling:
        # Nadeau and Bengio (2003): training sets overlap, so repeats never bring the error to zero.
        folds = shared / sum(end <= shared for end in plan.repeat_ends)
        ratio = 1 / (folds - 1)
        if plan.is_free:
            ratio = float(
                np.mean([len(own.test) / len(np.unique(own.train)) for own in plan.splits])
            )
        error = np.sqrt(excess.var(ddof=1) * (1 / n + ratio))
        return Difference(float(excess.mean()), float(error), n - 1)
    order = np.argsort(plan.numbers[indices])
    independent = n / _inflation(excess[order], plan, indices[order])
    if independent < 1.5:
        return Difference(float(excess.mean()), np.nan, np.nan)
    error = np.sqrt(excess.var() / (independent - 1))
    return Difference(float(excess.mean()), float(error), independent - 1)


def _inflation(series: Array, plan: Resampling, indices: Array) -> float:
    """How many windows are worth one independent window.

    It is the larger of what their shared rows imply and of Newey and West's (1987) estimate.
    """
    tests = [plan.splits[index].test for index in indices]
    uses = np.bincount(np.concatenate(tests))
    from_overlap = (uses @ uses) / uses.sum()
    centred, n = series - series.mean(), len(series)
    reach = min(n - 1, int(2 * from_overlap + n ** (1 / 3)) - 1)
    covariances = np.array([centred[lag:] @ centred[: n - lag] for lag in range(reach + 1)])
    if not covariances[0]:
        return from_overlap
    weights = 1 - np.arange(1, reach + 1) / (reach + 1)
    return max(from_overlap, 1 + 2 * weights @ covariances[1:] / covariances[0])


def holm(p_values: Array) -> Array:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
