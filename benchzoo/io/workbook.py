"""Excel and OpenDocument workbooks."""

import io
from typing import Any

import numpy as np
import python_calamine as calamine

from benchzoo.common.text import listed
from benchzoo.errors import InputError
from benchzoo.io.cells import Cells, Hints, check_size, plain_value, written
from benchzoo.io.layout import Layout
from benchzoo.io.margins import trim
from benchzoo.io.names import matching_columns

_VISIBLE = (calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet)


def read_workbook(data: bytes, hints: Hints) -> Cells:
    sheet = hints.reading.sheet
    try:
        book = calamine.load_workbook(io.BytesIO(data))
        name = _named_sheet(book.sheet_names, str(sheet)) if sheet else _main_sheet(book)
        grid, merged = _grid(book, name)
    except calamine.CalamineError as error:
        what = "a ZIP archive, or a locked or damaged workbook"
        raise InputError(f"the file is {what} ({error}); unpack it or save it again") from error
    for (top, left), (bottom, right) in merged:
        if left == right:
            grid[top : bottom + 1, left : right + 1] = grid[top : top + 1, left : left + 1]
    layout = Layout([[written(cell) for cell in row] for row in grid[:100]], hints)
    for (top, left), (bottom, right) in merged:
        # Titles and footnotes are merged across as well, but they are no values.
        if layout.start <= top < bottom and right - left < grid.shape[1] - 1:
            grid[top : bottom + 1, left : right + 1] = grid[top : top + 1, left : left + 1]
    body, lines = grid[layout.start :], np.arange(layout.start, len(grid)) + 1
    cells = Cells(layout.names, list(body.T), f"Workbook, sheet {name!r}", lines, layout.header + 1)
    if not sheet and (others := [repr(other) for other in book.sheet_names if other != name]):
        message = f"Read the largest sheet, {name!r}; --sheet chooses another: {listed(others)}."
        cells.note("sheet", message)
    return trim(cells, layout, (body == "").all(axis=1), hints)


def _grid(book: Any, name: str) -> tuple[np.ndarray, list[Any]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # OpenDocument
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.end is None:
        raise InputError(f"sheet {name!r} is empty")
    check_size(sheet.end[0], sheet.end[1] + 1)
    rows = sheet.to_python(skip_empty_area=False)
    values = [[cell if type(cell) is float else plain_value(cell) for cell in row] for row in rows]
    return np.array(values, object), merged or []


def _named_sheet(names: list[str], wanted: str) -> str:
    if matches := matching_columns(wanted, names):
        return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"--sheet: no sheet {wanted!r}; the sheets are {listed([*map(repr, names)])}")


def _main_sheet(book: Any) -> str:
    """The visible sheet that is much larger than any other, such as a cover or a codebook."""
    names = [sheet.name for sheet in book.sheets_metadata if (sheet.visible, sheet.typ) == _VISIBLE]
    if not names:
        raise InputError("the workbook has no visible sheet; name one with --sheet")
    sizes = {name: _size(book, name) for name in names} if len(names) > 1 else {}
    rivals = [name for name, size in sizes.items() if 3 * size > max(sizes.values())] or names[:1]
    if len(rivals) > 1:
        sheets = listed([*map(repr, rivals)])
        raise InputError(f"the data could be on {sheets}; choose with --sheet")
    return rivals[0]


def _size(book: Any, name: str) -> int:
    """Filled cells, leaving out lines of prose, which fill only one in their row."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    filled = [len(row) - row.count("") for row in sheet.to_python()]
    return sum(count for count in filled if count > 1) or int(any(filled))
