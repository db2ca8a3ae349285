"""Sources that declare their columns' types: pandas and polars frames, and arrays."""

from typing import Any

import numpy as np
import pandas as pd

from benchzoo.errors import InputError
from benchzoo.io.cells import Cells, Hints, check_size, plain_value


def read_object(source: Any, hints: Hints) -> Cells:
    if isinstance(source, pd.DataFrame):
        return read_frame(source, "pandas frame", hints)
    if type(source).__module__.startswith("polars.") and hasattr(source, "iter_columns"):
        check_size(*source.shape)
        frame = pd.DataFrame({s.name: _from_polars(s) for s in source.iter_columns()})
        return read_frame(frame, "polars frame", hints)
    array = np.array(source, object) if isinstance(source, list | tuple) else source
    if not isinstance(array, np.ndarray) or array.ndim != 2:
        found = f"{array.ndim}-D array" if isinstance(array, np.ndarray) else type(source).__name__
        raise InputError(f"expected a path, a pandas or polars frame or a 2-D array, not a {found}")
    check_size(*array.shape)
    names = [f"x{j + 1}" for j in range(array.shape[1])]
    return read_frame(pd.DataFrame(array, columns=names), "Array", hints)


def _from_polars(series: Any) -> Any:
    # to_pandas would need pyarrow.
    if type(series.dtype).__name__ in ("Categorical", "Enum"):
        return pd.Categorical(series.to_list())
    if series.dtype.is_nested() or (series.dtype.is_integer() and series.null_count()):
        return pd.Series(series.to_list(), dtype=object)
    return series.to_numpy()


def read_frame(frame: pd.DataFrame, description: str, hints: Hints) -> Cells:
    check_size(*frame.shape)
    paths = (name if isinstance(name, tuple) else [name] for name in frame.columns.tolist())
    names = [" ".join(filter(None, map(str, path))) for path in paths]
    columns = [_values(column) for _, column in frame.items()]
    for index in map(frame.index.get_level_values, reversed(range(frame.index.nlevels))):
        if (name := _index_name(index, hints)) is not None and name not in names:
            names, columns = [name, *names], [_values(index), *columns]
    if not columns or not len(frame):
        raise InputError(f"the table has no {'rows' if columns else 'columns'}")
    cells = Cells(names, columns, description)
    cells.make_names_unique(range(len(names)))
    own = zip(cells.names[len(names) - frame.shape[1] :], frame.items(), strict=True)
    for name, (_, column) in () if hints.formats else own:
        if column.dtype.kind in "mO" and pd.api.types.infer_dtype(column).startswith("timedelta"):
            message = "holds durations; read as seconds. Divide it by a day to have days"
            cells.note("duration", f"Column {name!r} {message}.", name)
    return cells


def _index_name(index: pd.Index, hints: Hints) -> str | None:
    """The column name for an index that says more than the rows' positions."""
    if index.name is None:
        return "date" if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) else None
    name = str(index.name)
    asked = hints.matched([name])
    positions = index.equals(pd.RangeIndex(len(index)))
    return None if positions and not (asked.kinds or asked.needed) else name


def _values(column: Any) -> Any:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return column.to_numpy(np.float32 if dtype == np.float16 else None)
    if isinstance(dtype, pd.CategoricalDtype | pd.StringDtype):
        return column.array
    if isinstance(dtype, pd.PeriodDtype):
        return column.array.to_timestamp().to_numpy("datetime64[us]")
    if dtype.kind == "M":
        stamps = pd.DatetimeIndex(pd.to_datetime(column, utc=True))
        return stamps.tz_localize(None).to_numpy("datetime64[us]")
    if dtype.kind == "m":
        return pd.TimedeltaIndex(column).total_seconds().to_numpy()
    if dtype.kind == "b":
        return pd.Categorical(column)
    if dtype.kind == "f":
        return column.to_numpy(float, na_value=np.nan)
    return np.array([plain_value(value) for value in column.tolist()], object)
