"""Excel and OpenDocument workbooks."""

import io
from typing import Any

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from benchzoo.data.names import matching_columns
from benchzoo.data.reading.cells import Cells, check_size, listed
from benchzoo.data.reading.frames import plain_value
from benchzoo.data.reading.layout import Layout
from benchzoo.data.reading.margins import trim
from benchzoo.errors import InputError


def read_workbook(data: bytes, sheet: str | None) -> Cells:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = _named_sheet(book.sheet_names, str(sheet)) if sheet else _main_sheet(book)
        rows = _rows(book, name)
    except CalamineError as error:
        what = (
            "a ZIP archive or a damaged workbook"
            if data[:2] == b"PK"
            else "a locked or damaged workbook"
        )
        raise InputError(f"the file is {what} ({error}); unpack it or save it again") from error
    if not rows:
        raise InputError(f"sheet {name!r} is empty")
    layout = Layout([[_text(cell) for cell in row] for row in rows[:100]])
    header = layout.header()
    if header == layout.filled[-1] and not any(c != "" for row in rows[100:] for c in row):
        raise InputError(f"sheet {name!r} has a header but no rows of data")
    cells = Cells(
        layout.rows[header],
        list(np.array(rows[header + 1 :], object).T),
        f"Workbook, sheet {name!r}",
        np.arange(header + 2, len(rows) + 1),
        header_line=header + 1,
    )
    if not sheet and (others := [repr(other) for other in book.sheet_names if other != name]):
        message = f"Read the largest sheet, {name!r}; --sheet chooses another: {listed(others)}."
        cells.note("sheet", None, message)
    return trim(cells, layout, header)


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) else str(cell).removesuffix(".0")


def _rows(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.end is None:
        return []
    check_size(sheet.end[0], sheet.end[1] + 1)
    rows = [
        [cell if type(cell) is float else plain_value(cell) for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    # A cell merged downwards stands for each of its rows.
    for (top, left), (bottom, right) in merged:
        if left == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _named_sheet(names: list[str], wanted: str) -> str:
    if matches := matching_columns(wanted, names):
        return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"--sheet: no sheet {wanted!r}; the sheets are {listed(map(repr, names), 12)}")


def _main_sheet(book: CalamineWorkbook) -> str:
    """The visible sheet that is much larger than any other, such as a cover or a codebook."""
    sizes = {}
    for entry in book.sheets_metadata:
        if entry.visible == SheetVisibleEnum.Visible and entry.typ == SheetTypeEnum.WorkSheet:
            sizes[entry.name] = 0 if len(book.sheet_names) == 1 else _size(book, entry.name)
    if not sizes:
        raise InputError("the workbook has no visible sheet; name one with --sheet")
    largest = max(sizes.values())
    rivals = [name for name, size in sizes.items() if 3 * size > largest] or list(sizes)[:1]
    if len(rivals) > 1:
        raise InputError(f"the data could be on {listed(map(repr, rivals))}; choose with --sheet")
    return rivals[0]


def _size(book: CalamineWorkbook, name: str) -> int:
    """Filled cells, leaving out lines of prose, which fill only one in their row."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    filled = [len(row) - row.count("") for row in sheet.to_python()]
    return sum(count for count in filled if count > 1) or int(any(filled))
