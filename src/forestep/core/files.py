"""Images and PDFs, as they come with a question or a tool's result."""

import base64
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias
from urllib.parse import unquote

from pydantic_core import CoreSchema, core_schema

from forestep.core.errors import Abort, UsageError
from forestep.core.text import sanitize

MAX_MEGABYTES = 20
MAX_FILES = 20
LIMITS = f"{MAX_FILES} files, and {MAX_MEGABYTES} MB in all"
"""What one message or one tool's result may hold."""
ONLY_FILES = "See the attachment."
"""Stands for the text of a message that has only files."""
_MAX_BYTES = MAX_MEGABYTES * 10**6
_LONGEST_NAME = 80
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"(\xef\xbb\xbf)?\s*%PDF-",
}
_DIGEST = re.compile("[0-9a-f]{64}")
_URL = re.compile(r"\w{2,}://")

Reader: TypeAlias = Callable[[str], bytes]
"""Returns the bytes that have this digest, or raises `UsageError`."""


class File:
    """A PNG, JPEG, GIF or WebP image, or a PDF, given by its path or its `data`. Files with equal bytes are equal.

    The bytes decide the `media_type`, since names and labels are often wrong, and services refuse a mismatch.

    Pydantic writes a file as its `reference`, or as a `context` function describes it. It reads a reference back with
    a `Reader` as the context, and the bytes are then fetched only when they are needed.
    """

    named_as: str | None = None
    """The path by which a task names it."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        data: bytes | None = None,
        media_type: str | None = None,
        name: str | None = None,
    ) -> None:
        if isinstance(path, str | os.PathLike) and data is None:
            data = _read(path)
            name = name or os.fspath(path)
        elif path is not None or not isinstance(data, bytes | bytearray | memoryview):
            raise UsageError("Give File either a path, or bytes as data=.")
        data = bytes(data)
        self.media_type = _checked_type(data, f"{name or media_type or 'The data':.200}")
        self.name = _plain_name(name or "") or f"file{self._suffix}"
        self.size = len(data)
        self.digest = hashlib.sha256(data).hexdigest()
        self._source: bytes | Reader = data

    @classmethod
    def from_base64(cls, text: str, name: str | None = None) -> Self:
        """Read a data URL, or bare base64."""
        refuse_url(text)
        try:
            data = base64.b64decode(unquote(text.partition(",")[2] if text.startswith("data:") else text) + "==")
        except ValueError:
            raise UsageError(f"{name or 'The data':.200} is not valid base64.") from None
        return cls(data=data, name=name)

    @classmethod
    def on_disk(cls, path: Path, name: str) -> Self:
        """Return a file whose bytes are read again when they are needed, as a set of tasks may not fit in memory."""
        file = cls(path, name=name)
        file.named_as = name
        file._source = partial(_read_unchanged, path)
        return file

    @classmethod
    def of_reference(cls, reference: Any, read: Reader | None) -> "File":
        match reference:
            case File():
                return reference
            case {"digest": str(digest), "media_type": str(media_type), "name": str(name), "size": int(size)}:
                if read is None or media_type not in _SIGNATURES or not _DIGEST.fullmatch(digest):
                    raise ValueError("it refers to an image or a PDF that it does not hold")
                file = cls.__new__(cls)
                vars(file).update(digest=digest, media_type=media_type, name=name, size=size, _source=read)
                return file
        raise ValueError("it is not a File")

    @property
    def reference(self) -> dict[str, Any]:
        """All but its bytes, as JSON values."""
        return {"digest": self.digest, "media_type": self.media_type, "name": self.name, "size": self.size}

    @property
    def data(self) -> bytes:
        return self._source if isinstance(self._source, bytes) else self._source(self.digest)

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"

    @property
    def safe_name(self) -> str:
        """A name to save it under on any system, whose suffix is that of its content."""
        name = re.sub(r"[^\w .()-]", "_", self.name[-60:]).strip(" .")
        has_suffix = name.lower().replace(".jpg", ".jpeg").endswith(self._suffix)
        return name if has_suffix else name + self._suffix

    @property
    def _suffix(self) -> str:
        return "." + self.media_type.partition("/")[2]

    def __str__(self) -> str:
        """Stands for it in a text. With the digest, two results that differ only in a file still differ."""
        return f"[{'image' if self.is_image else 'PDF'} {self.name}, {self.digest[:8]}]"

    def __repr__(self) -> str:
        return f"File(name={self.name!r}, media_type={self.media_type!r}, digest={self.digest[:12]!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, File) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_source": self.data}  # Another machine has neither our disk nor our run.

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> CoreSchema:
        def write(file: File, info: core_schema.SerializationInfo) -> Any:
            return info.context(file) if callable(info.context) else file.reference

        return core_schema.with_info_plain_validator_function(
            lambda reference, info: cls.of_reference(reference, info.context),
            serialization=core_schema.plain_serializer_function_ser_schema(write, info_arg=True),
        )


Files: TypeAlias = File | str | os.PathLike[str] | Iterable[File | str | os.PathLike[str]] | None


def as_files(given: Files) -> tuple[File, ...]:
    """Return the files of one message, from `File`s or paths, or refuse them."""
    if given is None:
        return ()
    items = given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    files = tuple(item if isinstance(item, File) else File(item) for item in items)
    if not fit_one_message(files):
        raise UsageError(f"A message may have at most {LIMITS}. Send fewer, or smaller ones.")
    return files


def fit_one_message(files: Sequence[File]) -> bool:
    return len(files) <= MAX_FILES and sum(file.size for file in files) <= _MAX_BYTES


def digests(files: Iterable[File]) -> list[str]:
    return [file.digest for file in files]


def references(files: Sequence[File]) -> dict[str, Any]:
    """Return the field `files` for a JSON object, or no field if there are none."""
    return {"files": [file.reference for file in files]} if files else {}


def refuse_url(text: str) -> None:
    if _URL.match(text):
        raise UsageError("A file is given by its URL, which is never fetched. Give the file itself.")


def _read(path: str | os.PathLike[str]) -> bytes:
    """Read a file, up to one byte more than is allowed."""
    refuse_url(os.fspath(path))
    try:
        with Path(path).expanduser().open("rb") as stream:
            return stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {os.fspath(path):.200}: {error.strerror}.") from None
    except (RuntimeError, ValueError):  # An unknown ~user, or a character that no path has.
        raise UsageError(f"Cannot read {os.fspath(path)!r:.200}: there is no such path.") from None


def _read_unchanged(path: Path, digest: str) -> bytes:
    data = _read(path)
    if hashlib.sha256(data).hexdigest() != digest:
        raise Abort(f"{path} has changed since its task was read. Read the tasks again.")
    return data


def _checked_type(data: bytes, name: str) -> str:
    """Return the media type of some bytes, or refuse them."""
    if len(data) > _MAX_BYTES:
        raise UsageError(f"{name} is too large: the limit is {MAX_MEGABYTES} MB. Make it smaller, or split it.")
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return media_type
    raise UsageError(f"{name} is not a PNG, JPEG, GIF, WebP or PDF file. Convert it to one of those.")


def _plain_name(name: str) -> str:
    """Return a name without its folders, short and on one line."""
    last = re.split(r"[/\\]", sanitize(name))[-1]
    return "".join(filter(str.isprintable, last))[-_LONGEST_NAME:]
