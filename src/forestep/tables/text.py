"""A file's bytes as text."""

from pathlib import Path

from forestep.core.errors import UsageError
from forestep.tables.charsets import detect_encoding


def read_file(path: Path, max_megabytes: int) -> str:
    return decode(read_bytes(path, max_megabytes), path)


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
    encoding = detect_encoding(data, path)
    try:
        text = data.decode(encoding)
        fault = text.find("\0")
    except UnicodeDecodeError as error:
        text = data[: error.start].decode(encoding, errors="replace")
        fault = len(text)
    if fault >= 0:
        line = unify_line_ends(text[:fault]).count("\n") + 1
        raise UsageError(
            f"{path}, line {line}: this is not text in an encoding that can be recognised "
            "(a NUL, a damaged character or mixed encodings). Save it as UTF-8."
        )
    return text.lstrip("\ufeff").rstrip("\x1a")


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
