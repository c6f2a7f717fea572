"""The records below the header of a table of tasks. A table whose rows may have slipped is refused."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables import delimited
from forestep.tables.rows import MAX_CELLS, SEARCHED_ROWS, Row, find_header
from forestep.tasks.columns import Columns, fold, list_names
from forestep.tasks.layouts import mmlu
from forestep.tasks.records import Record


def read_delimited(text: str, path: Path, columns: Columns) -> list[Record]:
    """The separator is the one under which a header appears, however many commas the questions hold."""
    declared, text = delimited.declared_separator(text)
    headers: dict[str, Row] = {}
    for candidate in declared or delimited.SEPARATORS:
        first_rows = delimited.first_rows(text, candidate, path, SEARCHED_ROWS)
        if header := find_header(first_rows, columns.rank_header):
            headers[candidate] = header
    if headers:
        separator = max(headers, key=lambda candidate: columns.rank_header(headers[candidate]))
        if len(headers[separator].cells) == 1:
            return read_table(delimited.single_column(text), str(path), columns)
    else:
        separator = declared or delimited.likeliest_separator(text, path)
    return read_table(delimited.split_rows(text, separator, path), str(path), columns, separator)


def read_table(table: Iterable[Row], source: str, columns: Columns, separator: str | None = None) -> list[Record]:
    """Rows that were split at a `separator` may have slipped, and are checked for that."""
    rows = _collect_within_limit(table, source)
    if not rows:
        return []
    if mmlu.is_headerless_table(rows):
        return [mmlu.headerless_record(row) for row in rows]
    header = find_header(rows, columns.rank_header)
    if header is None and columns.question is None:
        mmlu.refuse_stray_row(rows, source)
    if header is None:  # `require` refuses the table, and lists this row's cells as the columns that it has.
        header = max(rows[:SEARCHED_ROWS], key=lambda row: row.filled)
    roles = columns.require(header.cells, source)
    header_index = rows.index(header)
    _check_title(rows[:header_index], header, len(roles), source)
    body = _drop_repeated_headers(rows[header_index + 1 :], header)
    if separator and body:
        _check_widths(body, header, _needed_width(header, roles), separator, source)
    names = _column_names(header, body)
    return [_record(row, names) for row in body]


def _collect_within_limit(table: Iterable[Row], source: str) -> list[Row]:
    rows: list[Row] = []
    width = 0
    for row in table:
        rows.append(row)
        width = max(width, len(row.cells))
        if width * len(rows) > MAX_CELLS:
            raise UsageError(f"{source} has more than the limit of {MAX_CELLS:,} cells. Split it into smaller files.")
    return rows


def _drop_repeated_headers(rows: list[Row], header: Row) -> list[Row]:
    """Files that were joined end to end repeat their header."""
    if header.filled <= 1:
        return rows
    names = [fold(name) for name in header.cells]

    def repeats_header(row: Row) -> bool:
        return all(fold(row.cell(index)) == name for index, name in enumerate(names))

    return [row for row in rows if not repeats_header(row)]


def _column_names(header: Row, body: list[Row]) -> dict[int, str]:
    """By index, for each column that holds anything."""
    used: set[int] = set()
    for row in (header, *body):
        used.update(index for index, cell in enumerate(row.cells) if cell)
    return {index: header.cell(index) or f"column_{index + 1}" for index in sorted(used)}


def _record(row: Row, names: dict[int, str]) -> Record:
    fields = [(name, row.cell(index)) for index, name in names.items()]
    return Record(f"row {row.number}", fields, only_text=True)


def _check_title(above: list[Row], header: Row, role_count: int, source: str) -> None:
    """Refuse to take rows of the table for its title, as when a sort has moved the header down."""
    like_data: list[Row] = []
    for row in reversed(above):
        adjacent = row.number == header.number - len(like_data) - 1
        remark = row.cells[0].startswith("#") or row.cells[0].endswith(":")
        if remark or not adjacent or row.filled < header.filled:
            break
        like_data.append(row)
    if header.filled == 1:
        title_rows = 2  # A line or two of one cell is a title.
    elif role_count > 1:
        title_rows = 1  # So is one line with a comma, if the header is beyond doubt.
    else:
        title_rows = 0
    if len(like_data) > title_rows:
        raise UsageError(
            f"{source}, row {header.number}: this looks like the header ({list_names(header.cells)}), "
            f"but the table seems to start at row {like_data[-1].number}. "
            "Put an empty row below a title, or name a column of the true header with --question-column."
        )


def _needed_width(header: Row, roles: dict[str, list[str]]) -> int:
    """How many cells a row needs to reach its question, answer and id."""
    width = 0
    for names in roles.values():
        for name in names:
            width = max(width, header.cells.index(name) + 1)
    return width


def _check_widths(body: list[Row], header: Row, needed_width: int, separator: str, source: str) -> None:
    """Refuse a row whose cells may have slipped under the wrong names."""
    header_width = len(header.cells)
    last_named = max(index for index, name in enumerate(header.cells) if name)
    [(commonest_width, _)] = Counter(len(row.cells) for row in body).most_common(1)
    usual_width = max(header_width, commonest_width)
    last_is_optional = any(not row.cell(last_named) for row in body)
    for row in body:
        width = len(row.cells)
        overflows = width > header_width and any(row.cells[last_named + 1 :])
        # Where the last column may be empty, an empty cell past it is as likely that column, pushed along.
        may_overflow = width > usual_width and last_is_optional
        if width < needed_width:
            advice = f"Separate cells with {separator!r}, even empty ones, and put quotes around line breaks."
        elif overflows or may_overflow:
            advice = f"Put quotes around cells that hold {separator!r}."
        else:
            continue
        cells = "1 cell" if width == 1 else f"{width} cells"
        raise UsageError(f"{source}, row {row.number}: {cells} under a header of {header_width}. {advice}")
