"""A table whose every column is numeric, categorical or a date."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from benchzoo.common.notes import Note

Kind = Literal["numeric", "categorical", "date"]
# The dtype that pandas 3 calls "str". In pandas 2 that name would turn a gap into "None".
TEXT = pd.StringDtype(na_value=np.nan)


@dataclass(frozen=True)
class Reading:
    """The user's word on what a file leaves ambiguous."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()
    below_limit: str | None = None


@dataclass(frozen=True)
class Format:
    """How the training table wrote a column. It is stored, so a new field needs a default."""

    kind: Kind
    missing: tuple[str, ...] = ()
    """Codes and words that mean no value."""
    unit: str | None = None
    """Written beside the numbers: "" for none, and None if that is not known."""
    heading_unit: str | None = None
    """Written in a row of units."""
    decimal: str | None = None
    groups_thousands: bool = False
    separator: str | None = None
    """Of the file's fields. A file with another one may have another decimal mark too."""
    words: dict[str, float] = field(default_factory=dict)
    """The number that each value label stands for."""
    limit: float | None = None
    """The limit of detection that a word such as ND lies below."""
    below_limit: str | None = "half"
    """None refuses values beyond a limit."""
    date_format: str | None = None
    date_order: str | None = None
    date_marks: str = ""
    """What stood between the fields of the dates that showed the order."""
    spellings: dict[str, str] = field(default_factory=dict)
    """The level that each variant or stored code stands for."""
    order: tuple[str, ...] = ()
    """The levels, as an ordered categorical or the codes of value labels rank them."""
    is_ordered: bool = False
    """Whether the table says that this order has a meaning."""


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    """Unique text names and a RangeIndex. Columns are float64, `str` or naive datetime64[us]."""
    description: str
    """One line on how it was read."""
    notes: list[Note] = field(default_factory=list)
    formats: dict[str, Format] = field(default_factory=dict)
    unread: dict[str, np.ndarray] = field(default_factory=dict)
    """In new data, the rows of a column whose cell could not be read and became missing."""


_KINDS: dict[str, Kind] = {"f": "numeric", "M": "date"}


def kind_of(column: pd.Series) -> Kind:
    return _KINDS.get(column.dtype.kind, "categorical")


def kinds_of(frame: pd.DataFrame) -> dict[str, Kind]:
    types = zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
    return {name: _KINDS.get(dtype.kind, "categorical") for name, dtype in types}
