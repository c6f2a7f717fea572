"""CSV files as people save them: with any usual separator, and with every cell left as it was typed."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables.rows import Row
from forestep.tables.text import decode, unify_line_ends

SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 1_000_000
_MAX_CELL_CHARACTERS = 2**31 - 1
_DECLARED = re.compile(r'"?sep=([^"\w\n])"?[ \t,;]*\n', re.IGNORECASE)
_FENCED = re.compile(r"(\s*)```\w*[ \t]*(\n.*\n)```\s*", re.DOTALL)
_LINE = re.compile(r".*\n|.+")
_QUOTED = r' *"((?:[^"]++|"")*+)" *'
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_FORMULA_START = re.compile(r"[\t\r\n]|\s*[-=+@\uff0b\uff0d\uff1d\uff20]")  # The escapes are full-width + - = @.


def read_text(data: bytes, path: Path, encoding: str | None = None) -> str:
    """Return a data file's text with one kind of line end, and without a Markdown code fence around it."""
    text = unify_line_ends(decode(data, path, encoding))
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def split_lines(text: str, separator: str, path: Path) -> Iterator[Row]:
    """Yield the rows that hold anything. An unclosed quote is an error, since it would swallow rows unseen."""
    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    of_this_row: list[str] = []

    def noted() -> Iterator[str]:
        for line in _LINE.finditer(text):  # A StringIO would copy the text, at four bytes a character.
            of_this_row.append(line[0])
            yield line[0]

    reader = csv.reader(noted(), delimiter=separator, skipinitialspace=True, strict=True)
    for number in count(1):
        of_this_row.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = _split_loosely("".join(of_this_row).removesuffix("\n"), separator, f"{path}, row {number}")
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield Row(number, cells)


def _split_loosely(line: str, separator: str, where: str) -> list[str]:
    """Split a line such as `"To be" is from?,Hamlet`. The csv module would either refuse it or drop its quotes."""
    escaped = re.escape(separator)
    cells = []
    for quoted, bare in re.findall(rf"(?:{_QUOTED}|([^{escaped}]*)){escaped}", line + separator):
        left_open = bare.lstrip().startswith('"') and bare.count('"') % 2 == 1
        if left_open or "\n" in bare:
            raise UsageError(f'{where}: a quote (") is not closed where its cell ends. Close it, or double it ("").')
        cells.append(bare or quoted.replace('""', '"'))
    return cells


def single_column(text: str) -> Iterator[Row]:
    """Yield the rows of a file that has one column, in which commas need no quotes."""
    for number, match in enumerate(re.finditer(rf"(?:{_QUOTED}|(.*))\n", text + "\n"), 1):
        quoted, bare = match.groups(default="")
        cell = (bare or quoted.replace('""', '"')).strip()
        if cell:
            yield Row(number, [cell])


def first_rows(text: str, separator: str, path: Path, limit: int) -> list[Row]:
    """Return rows to judge a separator by. They end at a quoting fault, which a wrong separator may cause."""
    rows = []
    with suppress(UsageError):
        for row in islice(split_lines(text[:_SAMPLE_CHARACTERS], separator, path), limit):
            rows.append(row)
    return rows


def declared_separator(text: str) -> tuple[str | None, str]:
    """Return the separator that Excel's `sep=;` line names, and the text with that line left blank."""
    declared = _DECLARED.match(text)
    if declared is None:
        return None, text
    return declared[1], "\n" + text[declared.end() :]


def likeliest_separator(text: str, path: Path) -> str:
    """Return the separator that gives the most rows of one width, and among equals the widest rows."""

    def evidence(separator: str) -> tuple[int, int]:
        rows = first_rows(text, separator, path, limit=200)
        rows_by_width = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        counts_and_widths = [(row_count, width) for width, row_count in rows_by_width.items()]
        return max(counts_and_widths, default=(0, 0))

    return max(SEPARATORS, key=evidence)


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if _FORMULA_START.match(text) and not _NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_formula` put before a cell's text."""
    if cell.startswith("'") and _FORMULA_START.match(cell, 1):
        return cell[1:]
    return cell
