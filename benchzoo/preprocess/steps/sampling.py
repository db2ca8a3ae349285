"""Steps that make the classes equally common in the training rows.

A model of such rows overstates the risk of a rare class, so its probabilities are weighted back to
the real shares by Bayes' rule.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.preprocess.recipes import Rows
from benchzoo.preprocess.steps.step import Learned, Restore, Step, TargetScale
from benchzoo_models import Lazy, Shape
from benchzoo_models.model import Params

BALANCED = 0.9
"""The rarest class as a share of the commonest, from which there is nothing to even out."""
NEIGHBOURS = 5


@dataclass(frozen=True)
class _Reweighted(Restore):
    outcome: Outcome
    ratios: Array

    def __call__(self, predictions: Array) -> Array:
        return self.outcome.reweighted(predictions, self.ratios)


@dataclass(frozen=True)
class _RealShares(TargetScale):
    real: Array
    sampled: Array

    def restorer(
        self, outcome: Outcome, params: Params, predict_held: Callable[[Array], Array]
    ) -> Restore:
        return _Reweighted(outcome, self.real / np.maximum(self.sampled, 1e-300))


class _Sampling(Step):
    idle = "the classes are about equally common"
    remark = "After resampling, probabilities were weighted back to the real shares of the classes."
    definition: Lazy

    def obstacle(self, outcome: Outcome, least: float, shape: Shape) -> str | None:
        return None if outcome.can_be_balanced else "the recipe is for classes"

    def sampled(self, table: Learned) -> tuple[Array, Target] | None:
        y, sampler = table.target.values, self.definition.create()
        rows, _ = sampler.set_params(random_state=table.seed).fit_resample(_numbered(y), y)
        return table.rows.values[rows[:, 0]], table.target.take(rows[:, 0])

    def learn(self, table: Learned) -> Learned:
        counts = np.unique(table.target.values, return_counts=True)[1]
        if counts.min() >= BALANCED * counts.max() or not (found := self.sampled(table)):
            return table
        (values, target), earlier = found, table.target_scale
        real, sampled = (
            np.bincount(own.values, own.row_weights, len(table.outcome.classes))
            for own in (table.target, target)
        )
        scale = _RealShares(earlier.real if isinstance(earlier, _RealShares) else real, sampled)
        return replace(table, rows=Rows(values), target=target, target_scale=scale)


def _numbered(y: Array) -> Array:
    return np.arange(len(y))[:, None]


class Upsample(_Sampling):
    name, definition = "upsample", Lazy("imblearn.over_sampling:RandomOverSampler")
    label = "rows of the rarer classes repeated at random"


class Downsample(_Sampling):
    name, definition = "downsample", Lazy("imblearn.under_sampling:RandomUnderSampler")
    label = "rows of the commoner classes left out at random"


class Smote(_Sampling):
    name, definition = "smote", Lazy("imblearn.over_sampling:SMOTE")
    label = "rows of the rarer classes made up between neighbours by SMOTE (Chawla et al. 2002)"
    idle = f"{_Sampling.idle}, or there are no numbers to make up rows from"

    def sampled(self, table: Learned) -> tuple[Array, Target] | None:
        """A new row has its neighbours' commonest categories, and its nearer parent's gaps."""
        from imblearn.over_sampling import SMOTE, SMOTENC

        values, y = table.rows.values, table.target.values
        counts, is_category = np.bincount(y), table.where("categorical")
        is_number = table.where("numeric", "date") & ~np.isnan(values).all(axis=0)
        rare = np.flatnonzero((counts > 1) & (counts < counts.max()))
        if not is_number.any() or not len(rare):
            return None
        numbers = pd.DataFrame(values[:, is_number])
        centre, scale = numbers.median(), numbers.std().replace([0, np.nan], 1)
        gaps = numbers.isna().to_numpy()
        flags, codes = gaps[:, gaps.any(axis=0)], np.nan_to_num(values[:, is_category], nan=-2)
        X = np.hstack([((numbers - centre) / scale).fillna(0), flags, codes])
        count = X.shape[1] - codes.shape[1]
        kind = partial(SMOTENC, list(range(count, X.shape[1]))) if codes.size else SMOTE
        X, labels = kind(
            sampling_strategy=dict.fromkeys(rare.tolist(), int(counts.max())),
            k_neighbors=int(min(NEIGHBOURS, counts[rare].min() - 1)),
            random_state=table.seed,
        ).fit_resample(X, y)
        made, flags, codes = np.split(X[len(y) :], [is_number.sum(), count], axis=1)
        is_gap = np.zeros(made.shape, bool)
        is_gap[:, gaps.any(axis=0)] = flags > 0.5
        new = np.full((len(made), values.shape[1]), np.nan)
        new[:, is_number] = np.where(is_gap, np.nan, made * scale.to_numpy() + centre.to_numpy())
        new[:, is_category] = np.where(codes == -2, np.nan, codes)
        if (weights := table.target.weights) is not None:
            means = np.bincount(y, weights) / np.maximum(counts, 1)
            weights = np.r_[weights, means[labels[len(y) :]]]
        return np.vstack([values, new]), Target(labels, weights)
