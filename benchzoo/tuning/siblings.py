"""Of a model's variants, only one that improves on it goes beyond the first repeat.

Otherwise each contender would race on in as many near copies as there are recipes.
"""

from collections.abc import Iterable

import numpy as np

from benchzoo.analysis.retention import Scores
from benchzoo.metrics.metric import Metric
from benchzoo.tuning.futility import PRACTICAL_TIE
from benchzoo.tuning.race import Race


def outdone(races: Iterable[Race], scores: Scores, metric: Metric) -> dict[str, str]:
    """The variants that are to stop, with why. Those of a model that was named never are."""
    gains: dict[str, dict[str, float]] = {}
    for race in races:
        if race.after and race.name in scores and race.after.name in scores:
            own, plain = (metric.loss(scores[each.name]) for each in (race, race.after))
            shared = min(len(own), len(plain))
            gain = np.nanmean(plain[:shared] - own[:shared]) - PRACTICAL_TIE * np.nanstd(plain)
            gains.setdefault(race.after.name, {})[race.name] = float(np.nan_to_num(gain))
    found = {}
    for model, variants in gains.items():
        best = max(variants, key=variants.__getitem__)
        for name, gain in variants.items():
            if gain <= 0:
                found[name] = f"it had not improved on {model}"
            elif name != best:
                found[name] = f"it was behind {best}"
    return found
