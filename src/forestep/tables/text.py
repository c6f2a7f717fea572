"""Reading a file's bytes as text, in the encoding that the user names or that chardet detects."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import chardet

from forestep.core.errors import UsageError

log = logging.getLogger("forestep")

# What chardet may choose from. Each rarer encoding that is added makes it misread more short files.
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_USUAL = [*_UNICODE, "ascii", "cp1252"]
_RARER = ["cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "mac-roman", "cp932", "cp949", "gb18030", "big5"]


def read_file(path: Path, max_megabytes: int, encoding: str | None = None) -> str:
    return decode(read_bytes(path, max_megabytes), path, encoding)


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    limit = max_megabytes * 1_000_000
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > limit:
        raise UsageError(f"{path} is larger than the limit of {max_megabytes} MB. Split it into smaller files.")
    return data


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    """Return a file's text without its byte order mark or end-of-file mark. Bytes that are no text are refused."""
    if encoding is None:
        encoding = _detect(data, path)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        text_before = data[: error.start].decode(encoding, errors="replace")
        raise _not_text(path, text_before, encoding, "a damaged character or mixed encodings") from None
    except (LookupError, ValueError):
        raise UsageError(
            f"Cannot read {path}: {encoding!r} is not a known text encoding. Give --encoding one such as cp1252."
        ) from None
    if "\0" in text:
        raise _not_text(path, text[: text.index("\0")], encoding, "it holds a NUL")
    return text.lstrip("\ufeff").rstrip("\x1a")


def checked_encoding(path: Path, max_megabytes: int, encoding: str | None = None) -> str:
    """Return the encoding to give `lines_of`, having checked that the whole file decodes in it."""
    data = read_bytes(path, max_megabytes)
    encoding = encoding or _detect(data, path)
    with suppress(LookupError, ValueError):  # Line by line, since the whole text may take four times the bytes' memory.
        if not any("\0" in line for line in lines_of(path, encoding)):
            return encoding
    decode(data, path, encoding)  # Raises the error that names the fault and its line.
    return encoding


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    """Yield a file's lines one at a time, as `decode` would give them but with one kind of line end."""
    with path.open(encoding=encoding) as file:
        for line in file:
            yield line.lstrip("\ufeff").rstrip("\x1a")


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _detect(data: bytes, path: Path) -> str:
    detected = chardet.detect(
        data.replace(b"\r", b"\n"),  # It would take CR line ends as a sign of Mac Roman.
        max_bytes=len(data) + 1,  # The first accent may come last.
        include_encodings=_USUAL + _RARER,
        compat_names=False,
    )
    # chardet names none for what it takes for binary, which includes a CSV file that starts with "BMI".
    encoding = detected["encoding"] or "utf-8"
    if encoding not in _USUAL:
        log.warning("%s was read as %s. If its text looks wrong, pass --encoding.", path, encoding)
    return encoding


def _not_text(path: Path, text_before: str, encoding: str, cause: str) -> UsageError:
    line = unify_line_ends(text_before).count("\n") + 1
    return UsageError(
        f"{path}, line {line}: this is not {encoding} text ({cause}). "
        "Save it as UTF-8, or name its encoding with --encoding."
    )
