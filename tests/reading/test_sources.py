"""Workbooks, binary formats, frames and arrays."""

import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import support
from benchzoo.errors import InputError
from benchzoo.io import read_table
from benchzoo.io.schema import Schema
from benchzoo.io.table import Reading
from benchzoo.task.roles import read_like
from reading.frames import assert_frame_equal

DATED = support.table("penguins").assign(seen=pd.date_range("2020-01-01", periods=344, freq="25h"))
ROWS = [list(DATED), *DATED.astype(object).where(DATED.notna(), None).to_numpy().tolist()]


def workbook(path, merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


def test_data_on_the_second_sheet_below_a_title(tmp_path):
    total = ["Total", None, *DATED.select_dtypes("number").sum()]
    rows = [["Penguins"], [], *([None, *row] for row in [*ROWS, total])]
    path = workbook(tmp_path, About=[["Read me"], ["sex", "as observed"]], Data=rows)
    table = read_table(path)
    assert_frame_equal(table.frame, DATED, check_exact=True)
    assert table.description == "Workbook, sheet 'Data', header on line 3: 344 rows, 8 columns"


def test_sheets_of_like_size_need_the_option(tmp_path):
    path = workbook(tmp_path, first=ROWS[:20], second=ROWS[:30], blank=[], bare=ROWS[:1])
    assert len(read_table(path, Reading(sheet="Second")).frame) == 29
    assert len(read_table(path, Reading(sheet="1")).frame) == 19
    for sheet, cause in [
        (None, "--sheet"),
        ("x", "'first'"),
        ("blank", "empty"),
        ("bare", "no rows"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_table(path, Reading(sheet=sheet))


def test_typed_cells_keep_their_values(tmp_path):
    rows = [["site", 2020, "ok"], ["a", 1.234, True], [None, "2,5", False], ["b", "#N/A", True]]
    frame = read_table(workbook(tmp_path, merge="A2:A3", data=rows)).frame
    expected = {
        "site": ["a", "a", "b"],
        "2020": [1.234, 2.5, None],
        "ok": ["True", "False", "True"],
    }
    assert_frame_equal(frame, pd.DataFrame(expected))


WRITERS = {
    "parquet": lambda path: DATED.to_parquet(path),
    "sav": lambda path: pyreadstat.write_sav(DATED, path),
    "dta": lambda path: DATED.to_stata(path, write_index=False),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_binary_formats(tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    WRITERS[suffix](path)
    assert_frame_equal(read_table(path).frame, DATED, check_exact=True)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="cannot read"):
        read_table(path)


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels(tmp_path, suffix):
    frame = pd.DataFrame({"sex": [1, 2, 1], "age": [30, 99, 41], "twice": [1, 2, 3]})
    labels = {"sex": {1: "m", 2: "f"}, "age": {99: "refused"}, "twice": {1: "a", 2: "a", 3: "b"}}
    path = tmp_path / f"data.{suffix}"
    getattr(pyreadstat, f"write_{suffix}")(frame, path, variable_value_labels=labels)
    table = read_table(path)
    assert table.frame["sex"].tolist() == ["m", "f", "m"]
    assert table.frame["age"].fillna(0).tolist() == [30, 0, 41]
    assert [(note.code, note.column) for note in table.notes] == [("missing_code", "age")]
    assert read_table(path, kinds={"sex": "numeric"}).frame["sex"].tolist() == [1, 2, 1]


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    WRITERS["sav"](tmp_path / "data.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"benchzoo\[spss\]"):
        read_table(tmp_path / "data.sav")


def test_a_frame_keeps_its_rows_and_is_not_shared():
    frame = pd.DataFrame({"x": [1.0, None, 1.0], "y": ["NA", None, "Total"]}, index=[7, 3, 3])
    before, result = frame.copy(), read_table(frame).frame
    assert_frame_equal(result, before.reset_index(drop=True))
    result.iloc[0] = [5.0, "z"]
    pd.testing.assert_frame_equal(frame, before)


def test_a_meaningful_index_becomes_a_column():
    frame = pd.DataFrame({"x": [1, 2]}, index=pd.date_range("2020", periods=2, tz="Asia/Tokyo"))
    assert read_table(frame).frame["date"][0] == pd.Timestamp("2019-12-31 15:00")
    frame.index = pd.MultiIndex.from_tuples([("a", 2001), ("b", 2002)], names=["firm", "year"])
    assert list(read_table(frame).frame) == ["firm", "year", "x"]
    frame.index = pd.RangeIndex(2, name="step")
    assert list(read_table(frame).frame) == ["x"]
    assert list(read_table(frame, needed=["step"]).frame) == ["step", "x"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.array([1, None], "Int64"), [1.0, None]),
        (pd.array([1.5, None], "double[pyarrow]"), [1.5, None]),
        (pd.array([True, None], "boolean"), ["True", None]),
        (pd.arrays.SparseArray([0, 2]), [0.0, 2.0]),
        (pd.Categorical([1.0, None, 2.0]), ["1", None, "2"]),
        (pd.Categorical(["yes", "Yes"]), ["yes", "Yes"]),
        (["Yes", "yes ", "Yes"], ["Yes"] * 3),
        (["01", "2"], ["01", "2"]),
        (["1.5", "?"], [1.5, None]),
        ([Decimal("1.5"), None], [1.5, None]),
        ([[1], [2, 3]], ["[1]", "[2, 3]"]),
        (pd.to_timedelta(["1min", None]), [60.0, None]),
        ([datetime.date(2020, 1, 2), None], pd.to_datetime(["2020-01-02", None])),
        (pd.period_range("2020-01", periods=1, freq="M"), pd.to_datetime(["2020-01-01"])),
    ],
)
def test_column_types(values, expected):
    assert_frame_equal(read_table(pd.DataFrame({"v": values})).frame, pd.DataFrame({"v": expected}))


@pytest.mark.parametrize("dtype", ["timedelta64[s]", object])
def test_durations_name_their_unit(dtype):
    stays = pd.Series(pd.to_timedelta([2, 3], "D")).astype(dtype)
    frame = pd.DataFrame({"ward": ["a", "b"], "stay": stays}).set_axis(pd.Index([7, 9], name="id"))
    (note,) = read_table(frame).notes
    assert note.column == "stay" and "read as seconds" in note.message


@pytest.mark.parametrize("codes", [[1, 2], [1.0, 2.0], ["1", "2.0"], np.float32([1, 2])])
def test_codes_get_the_same_labels_from_any_source(codes):
    for source in (pd.DataFrame({"x1": codes}), pl.DataFrame({"x1": codes}), np.c_[codes]):
        assert read_table(source, kinds={"X1": "categorical"}).frame["x1"].tolist() == ["1", "2"]


def test_long_identifiers_stay_distinct(read):
    labels = [str(2**60), str(2**60 + 1)]
    kinds = {"id": "categorical"}
    assert read("id\n" + "\n".join(labels), kinds).frame["id"].tolist() == labels
    frame = pl.DataFrame({"id": [2**60, 2**60 + 1, None]})
    assert read_table(frame, kinds=kinds).frame["id"].tolist()[:2] == labels


def test_a_frame_takes_the_training_spellings():
    frame = pd.DataFrame({"v": ["YES ", "NA", None], "flag": [True, False, True]})
    result = read_like(
        frame, Schema({"v": "categorical", "flag": "numeric"}, {"v": ["Yes", "No"]})
    ).frame
    assert_frame_equal(result, pd.DataFrame({"v": ["Yes", None, None], "flag": [1.0, 0.0, 1.0]}))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros(3), "1-D"),
        (None, "NoneType"),
        (pd.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame(), "no columns"),
        (np.array([[1, np.inf]]), "'x2'.*row 1"),
    ],
)
def test_refused_objects(source, cause):
    with pytest.raises(InputError, match=cause):
        read_table(source)


def test_polars_needs_no_pyarrow_and_the_import_is_light():
    script = """
import datetime, sys
class NoArrow:
    def find_spec(self, name, *_):
        if name == "pyarrow":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoArrow())
from benchzoo.io import read_table
assert not {"polars", "pyreadstat", "python_calamine", "chardet"} & set(sys.modules)
import polars as pl
frame = pl.DataFrame({"n": [1, None], "s": ["a", None], "b": [True, None]}).with_columns(
    c=pl.col("s").cast(pl.Categorical),
    d=datetime.date(2020, 1, 2),
    t=pl.datetime(2020, 1, 2, time_zone="Asia/Tokyo"),
)
print(read_table(frame).frame.to_csv(index=False), end="")
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.splitlines() == [
        "n,s,b,c,d,t",
        "1.0,a,True,a,2020-01-02,2020-01-01 15:00:00",
        ",,,,2020-01-02,2020-01-01 15:00:00",
    ], result.stderr
