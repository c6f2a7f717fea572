"""A row of a table, whichever kind of file it came from."""

from typing import NamedTuple

MAX_CELLS = 2_000_000
"""Of a sheet or a table of tasks."""


class Row(NamedTuple):
    number: int
    """The row's place in the file, counting from 1, as a spreadsheet shows it."""
    cells: list[str]

    @property
    def filled(self) -> int:
        """How many cells hold anything."""
        return len(self.cells) - self.cells.count("")

    def cell(self, index: int) -> str:
        """Empty past the end of the row."""
        return self.cells[index] if index < len(self.cells) else ""
