"""Quinlan's Cubist, from the optional GPL package `cubist`."""

from dataclasses import dataclass

import pandas as pd

from benchzoo_models.estimators.base import Array, Regressor, centre_and_scale


@dataclass(eq=False, repr=False, kw_only=True)
class CubistRegressor(Regressor):
    """Committees of rule-based linear models, corrected by nearest neighbours (Quinlan 1993).

    There are `n_committees` models. `neighbours` is from 1 to 9, or 0 for no correction. The
    library writes its models as text with few digits, so it gets standardised values.
    """

    n_committees: int = 10
    neighbours: int = 0

    def _fit(self, X: Array, y: Array) -> None:
        # An extra: `from benchzoo_models.estimators import *` must work without it.
        from cubist import Cubist

        self.column_centres_, self.column_scales_ = centre_and_scale(X)
        self.centre_, self.scale_ = centre_and_scale(y)
        self.cubist_ = Cubist(
            n_committees=self.n_committees, neighbors=self.neighbours or None, random_state=0
        ).fit(self._standardised(X), (y - self.centre_) / self.scale_)

    def _predict(self, X: Array) -> Array:
        return self.centre_ + self.scale_ * self.cubist_.predict(self._standardised(X))

    def _standardised(self, X: Array) -> pd.DataFrame:
        # The library names unnamed columns itself, then warns that new rows lack those names.
        return pd.DataFrame((X - self.column_centres_) / self.column_scales_).add_prefix("x")
