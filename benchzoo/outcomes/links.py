"""How the scores of a linear model become its predictions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from benchzoo.common.arrays import Array


@dataclass(frozen=True)
class Link:
    name: str
    forward: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    is_usual: bool = True
    """Whether an estimator's own `coef_` is taken to be on this scale."""
    is_parallel: bool = False
    """The scores share their slopes, and differ only in their intercepts."""
    ratio: str = ""
    """What the exponential of a slope is called, as in "odds_ratio"."""
    limits: tuple[float, float] = (-inf, inf)

    def held(self, low: float, high: float) -> "Link":
        """With its predictions kept within these limits too."""
        limits = max(low, self.limits[0]), min(high, self.limits[1])
        return replace(self, inverse=lambda x: np.clip(self.inverse(x), *limits), limits=limits)


IDENTITY = Link("identity", np.positive, np.positive)
LOG = Link("log", np.log, np.exp, is_usual=False, ratio="ratio")
