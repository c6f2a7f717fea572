"""Reading a file's bytes as text, in the encoding that the user names or that chardet detects."""

import logging
from pathlib import Path

import chardet

from forestep.core.errors import UsageError

log = logging.getLogger("forestep")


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
        encoding = chardet.detect(data, max_bytes=len(data) + 1)["encoding"] or "utf-8"
        if not encoding.lower().startswith(("ascii", "utf-8", "utf-16", "utf-32")):
            log.warning("%s was read as %s. If its text looks wrong, pass --encoding.", path, encoding)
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


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _not_text(path: Path, text_before: str, encoding: str, cause: str) -> UsageError:
    line = unify_line_ends(text_before).count("\n") + 1
    return UsageError(
        f"{path}, line {line}: this is not {encoding} text ({cause}). "
        "Save it as UTF-8, or name its encoding with --encoding."
    )
