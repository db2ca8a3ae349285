"""Find the header among the first rows of a file or sheet."""

import re
from collections import Counter
from itertools import pairwise

from benchzoo.data.reading.cells import quoted
from benchzoo.data.reading.dates import is_date
from benchzoo.data.reading.numbers import UNIT, is_missing, is_number
from benchzoo.errors import InputError

Row = list[str]

_UNIT_WORD = re.compile(
    r"[(\[].*[)\]]|:?-{3,}:?|[$€£]|[ymd]{2,4}[-/.][ymd]{2,4}.*|(?:unit|year|month|week|day|hour|minute"
    r"|second|degree|gram|metre|meter|dollar|point|count)s?|percent|usd|eur|gbp|deg ?[cf]",
    re.IGNORECASE,
)
_LETTER = re.compile(r"[^\W\deE]|%")


class Layout:
    """What the lower rows of a sample, which are surely data, say of the table's columns."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.filled = [i for i, row in enumerate(rows) if any(row)]
        if not self.filled:
            raise InputError("the file is empty")
        self.body = [rows[i] for i in self.filled[len(self.filled) // 2 :][-20:]]
        cells = Counter(j for row in self.body for j, cell in enumerate(row) if cell)
        self.used = {j for j, count in cells.items() if 3 * count >= len(self.body)} or set(cells)
        self.numeric = {j for j in cells if self._holds_numbers(j)}

    def _column(self, j: int) -> list[str]:
        return [row[j] for row in self.body if j < len(row)]

    def _holds_numbers(self, j: int) -> bool:
        cells = [cell for cell in self._column(j)[:5] if not is_missing(cell)]
        return 2 * sum(map(is_number, cells)) > len(cells)

    def _over_numbers(self, row: Row) -> list[str]:
        return [cell for j, cell in enumerate(row) if j in self.numeric]

    def _spans(self, row: Row) -> bool:
        """Whether a row is wide enough to be the header, and not a title or a comment."""
        named = self.used.intersection(j for j, cell in enumerate(row) if cell)
        if len(row) < max(self.used) or row[0].startswith("```"):
            return False
        if row[0].startswith("#") and len(row) <= max(self.used):
            return False
        all_but_an_index = len(named) > 0 and named >= self.used - {min(self.used)}
        return all_but_an_index or (len(named) > 1 and 2 * len(named) >= len(self.used))

    def is_units(self, row: Row) -> bool:
        """Units above the numbers, and nothing that could be a value anywhere else."""
        words = {j: cell for j, cell in enumerate(row) if not is_missing(cell)}
        units = {
            j for j, cell in words.items() if _UNIT_WORD.fullmatch(cell) or UNIT.fullmatch(cell)
        }
        above = self.numeric.intersection(words)
        return (
            2 * len(units & above) >= len(above) > 0
            and not any(map(is_number, words.values()))
            and all(j in units and words[j] not in self._column(j) for j in words.keys() - above)
        )

    def header(self) -> int:
        best = next((i for i in self.filled if self._spans(self.rows[i])), self.filled[0])
        # Export details and rows of group names can be as wide as the header below them.
        for i in [i for i in self.filled if i > best][:30]:
            row, cells = self.rows[i], self._over_numbers(self.rows[i])
            if any(map(is_number, cells)):
                # Two cells may still be a detail such as "Year,2020".
                if sum(map(bool, row)) > 2 or (len(self.used) < 3 and all(map(is_number, cells))):
                    break
            elif cells and not any(map(is_missing, cells)) and not self.is_units(row):
                gain = len(set(row) - {""}) - len(set(self.rows[best]) - {""})
                if gain > 0 or (gain == 0 and not any(self.rows[i - 1]) and row != self.rows[best]):
                    best = i
        if self._is_data(self.rows[best]) and best != self.filled[-1]:
            start = quoted(" ".join(self.rows[best][:4]))
            raise InputError(f"the table starts with values ({start}); add a row of column names")
        return best

    def _is_data(self, row: Row) -> bool:
        cells = [cell for cell in self._over_numbers(row) if not is_missing(cell)]
        if not cells or not all(map(is_number, cells)):
            return False
        texts = {j: cell for j, cell in enumerate(row) if cell and j not in self.numeric}
        if any(is_date(cell) or cell in self._column(j) for j, cell in texts.items()):
            return True
        if any(_LETTER.search(cell) for cell in cells):  # names such as 24h, unless all have units
            return any(_LETTER.search(cell) for cell in self._over_numbers(self.body[-1]))
        worded = any(not re.search(r"\d", text) for text in texts.values())
        whole = "".join(cells).isdigit()
        # Years, positions, doses and wavelengths are names too: they come in order.
        steps = set()
        if all(re.fullmatch(r"-?\d+(?:\.\d+)?", cell) for cell in cells):
            steps = {float(a) < float(b) for a, b in pairwise(cells)}
        rising, long_run = steps == {True}, len(steps) == 1 and len(cells) > 7
        return not (long_run or (worded and whole) or (rising and (worded or whole)))
