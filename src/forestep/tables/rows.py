"""A table's rows, whichever kind of file they came from, and finding its header below titles and notes."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

MAX_CELLS = 2_000_000
"""The most cells that a sheet, or a table of tasks, may have."""
SEARCHED_ROWS = 30
"""How many rows from the top are searched for a header with known names."""
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]{1,2})?")
_SHAPE_ROWS = 10


class Row(NamedTuple):
    number: int
    """The row's place in the file, counting from 1, as a spreadsheet shows it."""
    cells: list[str]

    @property
    def filled(self) -> int:
        """How many cells hold anything."""
        return len(self.cells) - self.cells.count("")

    def cell(self, index: int) -> str:
        """Return the cell at this index, or "" past the end of the row."""
        return self.cells[index] if index < len(self.cells) else ""


def find_header(rows: list[Row], rank: Callable[[Row], tuple[int, ...]] | None = None) -> Row | None:
    """Return the header among a table's first rows, or None if no row matches.

    Args:
        rank: How well a row matches the column names that the caller expects: higher is better, and `()` is no match.
            Without it, any names will do, and the shape of the rows decides.
    """
    if not rows:
        return None
    if rank is None:
        return _by_shape(rows[:_SHAPE_ROWS])
    return _by_names(rows[:SEARCHED_ROWS], rank)


def _by_names(rows: list[Row], rank: Callable[[Row], tuple[int, ...]]) -> Row | None:
    """Return the first row that matches, unless it is a title such as `Questions` over a better one."""
    matches = [row for row in rows if rank(row)]
    if not matches:
        return None
    first, *later = matches
    rivals = [row for row in later if all(map(_could_be_name, row.cells))]
    return max([first, *rivals], key=rank)


def _by_shape(rows: list[Row]) -> Row:
    """Skip what stands above a table: titles of one cell, narrower details set off by an empty row, group names."""
    first = next((index for index, row in enumerate(rows) if row.filled > 1), 0)
    for index in range(first + 1, len(rows)):
        above, row = rows[index - 1], rows[index]
        widest_so_far = row.filled > max(earlier.filled for earlier in rows[:index])
        holds_number = any(map(NUMBER.fullmatch, row.cells))
        below_empty_row = row.number > above.number + 1
        below_group_names = index == first + 1 and _has_gaps(above)
        if widest_so_far and not holds_number and (below_empty_row or below_group_names):
            return row
    return rows[first]


def _could_be_name(cell: str) -> bool:
    return len(cell.split()) <= 4 and not cell.endswith("?")


def _has_gaps(row: Row) -> bool:
    """Whether a row has an empty cell between names, as where a group's name spans several columns."""
    return any(not left and right for left, right in pairwise(row.cells[1:]))
