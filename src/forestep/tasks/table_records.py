"""The records of a CSV file or a workbook. A table whose rows may have slipped is refused."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables import delimited
from forestep.tables.rows import MAX_CELLS, SEARCHED_ROWS, Row, find_header
from forestep.tables.workbook import Sheet, open_sheets
from forestep.tasks.columns import Columns, fold_name, list_names
from forestep.tasks.records import Record


def read_delimited(text: str, path: Path, columns: Columns) -> list[Record]:
    """Read CSV text with the separator under which a header appears, however many commas the questions hold."""
    declared, text = delimited.declared_separator(text)
    headers: dict[str, Row] = {}
    for candidate in declared or delimited.SEPARATORS:
        first_rows = delimited.first_rows(text, candidate, path, SEARCHED_ROWS)
        if header := find_header(first_rows, columns.rank_header):
            headers[candidate] = header
    if headers:
        separator = max(headers, key=lambda candidate: columns.rank_header(headers[candidate]))
        if len(headers[separator].cells) == 1:
            return _read_table(delimited.single_column(text), str(path), columns)
    else:
        separator = declared or delimited.likeliest_separator(text, path)
    return _read_table(delimited.split_lines(text, separator, path), str(path), columns, separator)


def read_workbook(
    data: bytes, path: Path, sheet_name: str | None, columns: Columns, max_megabytes: int
) -> list[Record]:
    with open_sheets(data, path, max_megabytes) as sheets:
        if sheet_name is None:
            sheet = _sheet_with_tasks(sheets, path, columns)
        else:
            sheet = _sheet_named(sheets, sheet_name, path)
        source = f"{path}, sheet {sheet.title!r}"
        return _read_table(sheet.rows(source), source, columns)


def _sheet_named(sheets: list[Sheet], name: str, path: Path) -> Sheet:
    for sheet in sheets:
        if sheet.title.strip().casefold() == name.strip().casefold():
            return sheet
    raise UsageError(f"{path} has no sheet {name!r} (found: {_titles(sheets)}). Name one with --sheet.")


def _sheet_with_tasks(sheets: list[Sheet], path: Path, columns: Columns) -> Sheet:
    """Return the only visible sheet with a question column. If none has one, return a sheet to refuse."""
    filled = []
    with_tasks = []
    for sheet in sheets:
        if not sheet.visible:
            continue
        first_rows = list(islice(sheet.rows(str(path), check_formulas=False), SEARCHED_ROWS))
        if first_rows:
            filled.append(sheet)
        if find_header(first_rows, columns.rank_header):
            with_tasks.append(sheet)
    if len(with_tasks) > 1:
        raise UsageError(f"{path} has tasks on several sheets ({_titles(with_tasks)}). Name one with --sheet.")
    if with_tasks:
        return with_tasks[0]
    if len(filled) > 1:
        raise UsageError(
            f"{path} has no question column on any sheet ({_titles(filled)}). Name one with --question-column."
        )
    return filled[0] if filled else sheets[0]


def _titles(sheets: list[Sheet]) -> str:
    return list_names(sheet.title for sheet in sheets)


def _read_table(table: Iterable[Row], source: str, columns: Columns, separator: str | None = None) -> list[Record]:
    """Return a record for each row below the header. Rows split at a `separator` are checked for slipped cells."""
    rows = _collect_within_limit(table, source)
    if not rows:
        return []
    other_rows = [row for row in rows if not _is_mmlu_row(row)]
    if not other_rows:
        return list(map(_mmlu_record, rows))
    header = find_header(rows, columns.rank_header)
    if header is None and columns.question is None and len(other_rows) <= len(rows) / 2:
        raise UsageError(
            f"{source}, row {other_rows[0].number}: other rows are a question, four options and a letter, but this is "
            "not. Correct or remove it. If it is the header, name its question column with --question-column."
        )
    if header is None:  # `require` refuses the table, and lists this row's cells as the columns that it has.
        header = max(rows[:SEARCHED_ROWS], key=lambda row: row.filled)
    roles = columns.require(header.cells, source)
    header_index = rows.index(header)
    _check_title(rows[:header_index], header, len(roles), source)
    body = _drop_repeated_headers(rows[header_index + 1 :], header)
    if separator and body:
        last_needed = max(map(header.cells.index, chain.from_iterable(roles.values())))
        _check_widths(body, header, last_needed + 1, separator, source)
    names = _column_names(header, body)
    return [_record(row, names) for row in body]


def _is_mmlu_row(row: Row) -> bool:
    """Whether a row is a question, four options and a letter, as in MMLU's files, which have no header."""
    return row.cell(5).upper() in ("A", "B", "C", "D") and not any(row.cells[6:])


def _mmlu_record(row: Row) -> Record:
    question, *options, letter = map(str, row.cells[:6])
    answer = f"({letter})"  # In brackets, it cannot be taken for the text of an option.
    return Record(f"row {row.number}", [("question", question), ("choices", options), ("answer", answer)])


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
    """Drop the rows that repeat the header, as in files that were joined end to end."""
    if header.filled <= 1:
        return rows
    names = [fold_name(name) for name in header.cells]

    def repeats_header(row: Row) -> bool:
        return all(fold_name(row.cell(index)) == name for index, name in enumerate(names))

    return [row for row in rows if not repeats_header(row)]


def _column_names(header: Row, body: list[Row]) -> dict[int, str]:
    """Return the name of each column that holds anything, by its index."""
    used: set[int] = set()
    for row in (header, *body):
        used.update(index for index, cell in enumerate(row.cells) if cell)
    return {index: str(header.cell(index)) or f"column_{index + 1}" for index in sorted(used)}


def _record(row: Row, names: dict[int, str]) -> Record:
    fields = [(name, str(row.cell(index))) for index, name in names.items()]
    return Record(f"row {row.number}", fields, from_table=True)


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


def _check_widths(body: list[Row], header: Row, needed_width: int, separator: str, source: str) -> None:
    """Refuse a row whose cells may have slipped. It needs `needed_width` to reach its question, answer and id."""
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
