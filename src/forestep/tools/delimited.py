"""Reading CSV files as people save them: any usual encoding and separator, with every cell left as typed."""

import codecs
import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from forestep.core.errors import UsageError

SEPARATORS = ",;\t|"
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LEGACY = ["cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "big5", "cp949", "mac_roman"]
_DECLARED = re.compile(r'"?sep=(.)"?[ \t]*(?:\r\n|\r|\n)', re.IGNORECASE)


class Row(NamedTuple):
    number: int
    """The row's place in the file, counting from 1, as a spreadsheet shows it."""
    cells: list[str]


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            limit = max_megabytes * 1_000_000
            if path.stat().st_size > limit or len(data := file.read(limit + 1)) > limit:
                raise UsageError(f"{path} is larger than the limit of {max_megabytes} MB. Split it into smaller files.")
            return data
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def decode(data: bytes, path: Path) -> str:
    """The text of a file whose encoding is not stated."""
    try:
        text = data.decode(_encoding(data))
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{path} is not text in an encoding that can be recognised. Save it as UTF-8.")
    return text.lstrip("\ufeff").rstrip("\x1a")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if b"\0" in data[:1000]:
        return "utf-16-le" if data[1:1000:2].count(0) > data[:1000:2].count(0) else "utf-16-be"
    try:
        data.decode()
    except UnicodeError:
        pass
    else:
        return "utf-8"
    # Western text has its accents one or two at a time, and detectors often mistake so little evidence.
    western = not re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]|[A-Za-z][\x87\x88\x8e\x9f\xb3\xb9][a-z]", data)
    if western:
        return "cp1252"
    guess = charset_normalizer.from_bytes(data, cp_isolation=["cp1252", *_LEGACY]).best()
    return guess.encoding if guess else "utf-8"


def split_rows(text: str, separator: str, path: Path, limit: int | None = None) -> list[Row]:
    """The rows that hold anything. A quote that is never closed is an error, since it would swallow rows unseen."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    lines = io.StringIO(text, newline="")
    ran_out = False

    def feed() -> str:
        nonlocal ran_out
        ran_out = not (line := lines.readline())
        return line

    rows = []
    reader = csv.reader(iter(feed, ""), delimiter=separator, skipinitialspace=True)
    for number, cells in enumerate(islice(reader, limit), 1):
        if ran_out:
            raise UsageError(f'{path}, row {number}: a quote (") is never closed. Close it, or double it ("").')
        if any(cell.strip() for cell in cells):
            rows.append(Row(number, [cell.replace("\r\n", "\n").strip() for cell in cells]))
    return rows


def declared_separator(text: str) -> tuple[str | None, str]:
    """The separator that Excel's `sep=;` line names, and the text with that line left blank."""
    declared = _DECLARED.match(text)
    return (declared[1], "\n" + text[declared.end() :]) if declared else (None, text)


def likeliest_separator(text: str, path: Path) -> str:
    """The separator that gives the most rows of one width, then the widest."""

    def evidence(separator: str) -> tuple[int, int]:
        try:
            widths = Counter(len(row.cells) for row in split_rows(text, separator, path, limit=200))
        except UsageError:
            return 0, 0
        return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))

    return max(SEPARATORS, key=evidence)
