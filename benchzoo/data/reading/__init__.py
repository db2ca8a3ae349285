"""Any source of rows to a typed Table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from benchzoo.data.table import Kind, Reading, Table


def read_table(
    source: Any, reading: Reading | None = None, kinds: Mapping[str, Kind] | None = None
) -> Table:
    frame = (
        source
        if isinstance(source, pd.DataFrame)
        else pd.read_csv(source, keep_default_na=False, na_values=[""])
    )
    frame = frame.reset_index(drop=True).rename(columns=str)
    typed = {
        name: column.astype("datetime64[us]")
        if column.dtype.kind == "M" or name == "date"
        else column.astype(float)
        if column.dtype.kind in "fiu" and (kinds or {}).get(name) != "categorical"
        else column.astype("str")
        for name, column in frame.items()
    }
    return Table(pd.DataFrame(typed), f"{len(frame):,} rows")
