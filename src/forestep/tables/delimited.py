"""Reading CSV files as people save them: any usual encoding and separator, with every cell left as typed."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from forestep.core.errors import UsageError
from forestep.tables.text import decode, unify_line_ends

SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 1_000_000
_DECLARED = re.compile(r'"?sep=([^"\w\n])"?[ \t,;]*\n', re.IGNORECASE)
_FENCED = re.compile(r"(\s*)```\w*[ \t]*(\n.*\n)```\s*", re.DOTALL)
_QUOTED = r' *"((?:[^"]++|"")*+)" *'


class Row(NamedTuple):
    number: int
    """The row's place in the file, counting from 1, as a spreadsheet shows it."""
    cells: list[str]


def read_text(data: bytes, path: Path, encoding: str | None = None) -> str:
    """A data file's text with one kind of line end, and without the code fence that it may have been copied in."""
    text = unify_line_ends(decode(data, path, encoding))
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def split_rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    """The rows that hold anything. A quote that is not closed is an error, since it would swallow rows unseen."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    lines = io.StringIO(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for number in count(1):
        start = lines.tell()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = _split_loosely(text[start : lines.tell()].removesuffix("\n"), separator, f"{path}, row {number}")
        if any(cells := [cell.strip() for cell in cells]):
            yield Row(number, cells)


def _split_loosely(line: str, separator: str, where: str) -> list[str]:
    """Split a line such as `"To be" is from?,Hamlet`. The csv module would either refuse it or drop its quotes."""
    mark = re.escape(separator)
    cells = re.findall(rf"(?:{_QUOTED}|([^{mark}]*)){mark}", line + separator)
    if any("\n" in bare or (bare.lstrip().startswith('"') and bare.count('"') % 2) for _, bare in cells):
        raise UsageError(f'{where}: a quote (") is not closed where its cell ends. Close it, or double it ("").')
    return [bare or quoted.replace('""', '"') for quoted, bare in cells]


def single_column(text: str) -> Iterator[Row]:
    """The rows of a file that has one column, in which commas need no quotes."""
    for number, match in enumerate(re.finditer(rf"(?:{_QUOTED}|(.*))\n", text + "\n"), 1):
        if cell := (match[2] if match[1] is None else match[1].replace('""', '"')).strip():
            yield Row(number, [cell])


def first_rows(text: str, separator: str, path: Path, limit: int) -> list[Row]:
    """Rows to judge a separator by. They end at a quoting fault, which a wrong separator may well cause."""
    rows = []
    with suppress(UsageError):
        for row in islice(split_rows(text[:_SAMPLE_CHARACTERS], separator, path), limit):
            rows.append(row)
    return rows


def declared_separator(text: str) -> tuple[str | None, str]:
    """The separator that Excel's `sep=;` line names, and the text with that line left blank."""
    declared = _DECLARED.match(text)
    return (declared[1], "\n" + text[declared.end() :]) if declared else (None, text)


def likeliest_separator(text: str, path: Path) -> str:
    """The separator that gives the most rows of one width, then the widest."""

    def evidence(separator: str) -> tuple[int, int]:
        widths = Counter(len(row.cells) for row in first_rows(text, separator, path, limit=200))
        return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))

    return max(SEPARATORS, key=evidence)
