"""Personal models against those that all units share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from benchzoo.analysis.choice import best_of
from benchzoo.analysis.retention import ALPHA
from benchzoo.common.text import counted, p_equals
from benchzoo.metrics.metric import Metric
from benchzoo.record import CENTRED, PERSONAL, POOLED, Name, Record

COLUMNS = ["target", "unit", "approach", "feature_set", "model", "score", "gain", "low", "high"]
WORDS = {PERSONAL: "personal models", POOLED: "the pooled model", CENTRED: "the centred model"}


def pooled_table(chosen: Mapping[Name, Record]) -> pd.DataFrame:
    rows: list[tuple] = []
    for (target, unit, feature_set), record in chosen.items():
        if record.estimate:
            own = feature_set, best_of(record).name, record.estimate.value
            rows.append((target, unit, PERSONAL, *own, np.nan, np.nan, np.nan))
        for each in record.shared:
            gain = each.gain.value, each.gain.low, each.gain.high
            rows.append(
                (target, unit, each.approach, each.feature_set, each.model, each.score, *gain)
            )
    return pd.DataFrame(rows, columns=COLUMNS)


@dataclass(frozen=True)
class Standing:
    """Of one target, over the units in which every approach has a score."""

    target: str
    units: int
    better: int
    """Units whose own model does better than every shared one."""
    clearly_better: int
    clearly_worse: int
    """Than some shared one."""
    untested: int
    """Units with too few rows for an interval."""
    mean_ranks: pd.Series
    """By approach, the best first."""
    p_values: dict[str, float]
    """For the best against each other one, adjusted for all pairs."""

    @property
    def best(self) -> str:
        return str(self.mean_ranks.index[0])

    @property
    def statement(self) -> str:
        shared = [name for name in WORDS if name in self.p_values.keys() | {self.best}][1:]
        others = WORDS[shared[0]] if len(shared) == 1 else "both shared models"
        text = (
            f"For {self.target}, a personal model is better than {others} in {self.better:,} of "
            f"{counted(self.units, 'unit')} (clearly in {self.clearly_better:,}), and clearly "
            f"worse than {'it' if len(shared) == 1 else 'one'} in {self.clearly_worse:,}. "
        )
        if self.untested:
            text += f"In {self.untested:,}, the rows are too few for an interval. "
        text += f"Over the units, {WORDS[self.best]} do{'es' * (self.best != PERSONAL)} best"
        clear, unclear = list[str](), list[str]()
        for name, p in self.p_values.items():
            (clear if p < ALPHA else unclear).append(f"{WORDS[name]} ({p_equals(p)})")
        text += f", clearly better than {' and '.join(clear)}" * bool(clear)
        return text + f", but not clearly better than {' or '.join(unclear)}" * bool(unclear) + "."


def standings(pooled: pd.DataFrame, metrics: Mapping[str, Metric]) -> Iterator[Standing]:
    for target, metric in metrics.items():
        own = pooled[pooled["target"] == target]
        scores = own.pivot(index="unit", columns="approach", values="score")
        losses = metric.sign * scores.dropna(axis=1, how="all").dropna()
        if losses.shape[1] < 2 or not len(losses):
            continue
        shared = own[own["unit"].isin(losses.index) & own["approach"].isin(losses.columns)]
        gains = shared[shared["approach"] != PERSONAL].set_index("unit")
        masks = gains["gain"] > 0, gains["low"] > 0
        counts = [int(mask.groupby("unit").all().sum()) for mask in masks]
        masks = gains["high"] < 0, gains["low"].isna()
        counts += [int(mask.groupby("unit").any().sum()) for mask in masks]
        better, clearly, worse, untested = counts
        ranks = losses.rank(axis=1).mean().sort_values(kind="stable")
        best, *rest = ranks.index
        pairs = comb(len(ranks), 2)
        p_values = {name: min(1.0, pairs * _p_value(losses[name] - losses[best])) for name in rest}
        yield Standing(target, len(losses), better, clearly, worse, untested, ranks, p_values)


def _p_value(excess: pd.Series) -> float:
    """Wilcoxon's signed ranks, two-sided; 1 if they lean the other way."""
    excess = excess[excess != 0]
    if not len(excess):
        return 1.0
    return float(2 * wilcoxon(excess, alternative="greater").pvalue)
