"""The apostrophe that keeps a spreadsheet from running a cell's text as a formula."""

import re

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_FORMULA_START = re.compile(r"[\t\r\n]|\s*[-=+@\uff0b\uff0d\uff1d\uff20]")  # The escapes are full-width + - = @.


def guarded(text: str) -> str:
    if _FORMULA_START.match(text) and not _NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def unguarded(cell: str) -> str:
    if cell.startswith("'") and _FORMULA_START.match(cell, 1):
        return cell[1:]
    return cell
