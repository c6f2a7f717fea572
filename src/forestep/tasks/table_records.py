"""Finding the header of a table of tasks, and the records below it."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables import delimited
from forestep.tables.delimited import Row
from forestep.tasks.columns import Columns, Record, fold, listing

HEADER_ROWS = 30
MAX_CELLS = 2_000_000


def read_delimited(text: str, path: Path, columns: Columns) -> list[Record]:
    """The separator is the one under which a header appears, however many commas the questions hold."""
    declared, text = delimited.declared_separator(text)
    tops = {mark: delimited.first_rows(text, mark, path, HEADER_ROWS) for mark in declared or delimited.SEPARATORS}
    headers = {mark: header for mark, rows in tops.items() if (header := find_header(rows, columns))}
    if headers:
        separator = max(headers, key=lambda mark: _evidence(headers[mark], columns))
    else:
        separator = declared or delimited.likeliest_separator(text, path)
    if headers and len(headers[separator].cells) == 1:
        return records(delimited.single_column(text), str(path), columns)
    return records(delimited.split_rows(text, separator, path), str(path), columns, separator)


def find_header(rows: list[Row], columns: Columns) -> Row | None:
    """The first row that names a question column, unless it is a title such as `Questions` over a better one."""
    header = None
    for row in rows:
        if not columns.candidates("question", row.cells):
            continue
        if header is None or (all(map(_is_name, row.cells)) and _evidence(row, columns) > _evidence(header, columns)):
            header = row
    return header


def _evidence(row: Row, columns: Columns) -> tuple[int, bool, bool]:
    return len(columns.roles(row.cells)), _filled(row) > 1, "question" in map(fold, row.cells)


def _is_name(cell: str) -> bool:
    return len(cell.split()) <= 4 and not cell.endswith("?")


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def records(table: Iterable[Row], source: str, columns: Columns, separator: str | None = None) -> list[Record]:
    """Rows that were split at a `separator` may have slipped, and are checked for that."""
    rows = _gather(table, source)
    if not rows:
        return []
    top = rows[:HEADER_ROWS]
    header = find_header(top, columns) or max(top, key=_filled)
    roles = columns.require(header.cells, source)
    place = rows.index(header)
    _check_title(rows[:place], header, len(roles), source)
    # Files that were joined end to end repeat their header.
    again = list(map(fold, header.cells)) if _filled(header) > 1 else None
    body = [row for row in rows[place + 1 :] if not _reads(row, again)]
    if separator and body:
        needed = 1 + max(header.cells.index(name) for names in roles.values() for name in names)
        _check_widths(body, header, needed, separator, source)
    used = {index for row in (header, *body) for index, cell in enumerate(row.cells) if cell}
    names = {index: _cell(header, index) or f"column_{index + 1}" for index in sorted(used)}
    return [Record(f"row {row.number}", [(name, _cell(row, index)) for index, name in names.items()]) for row in body]


def _gather(table: Iterable[Row], source: str) -> list[Row]:
    rows: list[Row] = []
    width = 0
    for row in table:
        rows.append(row)
        width = max(width, len(row.cells))
        if width * len(rows) > MAX_CELLS:
            raise UsageError(f"{source} has more than the limit of {MAX_CELLS:,} cells. Split it into smaller files.")
    return rows


def _cell(row: Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _reads(row: Row, names: list[str] | None) -> bool:
    return names is not None and all(fold(_cell(row, index)) == name for index, name in enumerate(names))


def _check_title(above: list[Row], header: Row, roles: int, source: str) -> None:
    """Refuse to take rows of the table for its title, as when a sort has moved the header down."""
    block: list[Row] = []
    for row in reversed(above):
        adjacent = row.number == header.number - len(block) - 1
        remark = row.cells[0].startswith("#") or row.cells[0].endswith(":")
        if remark or not adjacent or _filled(row) < _filled(header):
            break
        block.append(row)
    # A line or two of one cell is a title. So is one line with a comma, if the header is beyond doubt.
    allowed = 2 if _filled(header) == 1 else 1 if roles > 1 else 0
    if len(block) > allowed:
        raise UsageError(
            f"{source}, row {header.number}: this looks like the header ({listing(header.cells)}), but the table seems "
            f"to start at row {block[-1].number}. Put an empty row below a title, or name a column of the true header "
            "with --question-column."
        )


def _check_widths(body: list[Row], header: Row, needed: int, separator: str, source: str) -> None:
    """Refuse a row whose cells may have slipped under the wrong names."""
    width = len(header.cells)
    named = 1 + max(index for index, name in enumerate(header.cells) if name)
    usual = max(width, Counter(len(row.cells) for row in body).most_common(1)[0][0])
    # Where the last column may be empty, an empty cell past it is as likely that column, pushed along.
    optional = any(not _cell(row, named - 1) for row in body)
    for row in body:
        size = len(row.cells)
        if size < needed:
            advice = f"Separate cells with {separator!r}, even empty ones, and put quotes around line breaks."
        elif (size > width and any(row.cells[named:])) or (size > usual and optional):
            advice = f"Put quotes around cells that hold {separator!r}."
        else:
            continue
        cells = "1 cell" if size == 1 else f"{size} cells"
        raise UsageError(f"{source}, row {row.number}: {cells} under a header of {width}. {advice}")
