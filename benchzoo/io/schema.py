"""A typed table as one array of floats, which is quick to send and to slice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from benchzoo.common.arrays import Array
from benchzoo.io.table import TEXT, Format, Kind, kinds_of

EPOCH = np.datetime64("1970-01-01", "us")
DAY = np.timedelta64(1, "D")


def as_dates(days: Array) -> Array:
    """The reverse of `Schema.matrix`. A float of days resolves no more than milliseconds."""
    return EPOCH + np.round(days * 86_400_000).astype("timedelta64[ms]")


@dataclass(frozen=True)
class Schema:
    kinds: dict[str, Kind]
    levels: dict[str, list[str]]
    formats: dict[str, Format] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    optional: tuple[str, ...] = ()
    """Columns that new data may lack."""
    texts: tuple[str, ...] = ()
    """Columns of free text, which only a model with raw inputs is given."""

    @classmethod
    def of(cls, frame: pd.DataFrame, formats: Mapping[str, Format] | None = None) -> "Schema":
        """With `formats`, it is one to read new data by."""
        kinds = kinds_of(frame)
        categorical = [name for name, kind in kinds.items() if kind == "categorical"]
        levels = {name: sorted(frame[name].dropna().unique()) for name in categorical}
        if formats is None:
            return cls(kinds, levels)
        numbers = frame.select_dtypes(float)
        ranges = dict(zip(numbers, zip(numbers.min(), numbers.max(), strict=True), strict=True))
        return cls(kinds, levels, {n: form for n, form in formats.items() if n in kinds}, ranges)

    def forgetting(self, texts: Sequence[str]) -> "Schema":
        """With those columns as free text, of which it keeps no value, as it may be exported."""
        levels = {name: [] if name in texts else own for name, own in self.levels.items()}
        return replace(self, levels=levels, texts=tuple(texts))

    def unseen(self, frame: pd.DataFrame) -> list[str]:
        """The values of categories that are none of their levels."""
        new = (frame[name][~frame[name].isin(own)].dropna() for name, own in self.levels.items())
        return [text for column in new for text in column.unique()]

    def matrix(self, frame: pd.DataFrame, unseen: Sequence[str] = ()) -> Array:
        """Numbers as they are, dates as days, categories as level numbers; NaN where missing.

        A value that is no level is −1, less its place among the distinct `unseen`.
        """
        numeric = [kind == "numeric" for kind in self.kinds.values()]
        if all(numeric) and frame.columns.tolist() == list(self.kinds):
            return np.ascontiguousarray(frame.to_numpy(dtype=float))
        values = np.empty((len(frame), len(self.kinds)))
        values[:, numeric] = frame[[n for n, k in self.kinds.items() if k == "numeric"]].to_numpy()
        for index, (name, kind) in enumerate(self.kinds.items()):
            if kind == "date":
                values[:, index] = (frame[name].to_numpy() - EPOCH) / DAY
            elif kind == "categorical":
                codes = pd.Index(self.levels[name], dtype=TEXT).get_indexer(frame[name])
                if unseen and (is_new := codes < 0).any():
                    codes[is_new] -= pd.Index(unseen, dtype=TEXT).get_indexer(frame[name][is_new])
                values[:, index] = np.where(frame[name].isna(), np.nan, codes)
        return values

    def spelled(self, name: str, value: float) -> str:
        """The category or the date that a value of `matrix` stands for; "" for a number."""
        if self.kinds[name] == "date":
            return str(EPOCH + np.timedelta64(round(value * 86400), "s"))[:19]
        return self.levels[name][int(value)] if name in self.levels else ""
