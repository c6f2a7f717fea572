"""Images and PDFs, as they come with a question or a tool's result."""

import base64
import hashlib
import os
import re
from pathlib import Path

from pydantic_core import CoreSchema, core_schema

from forestep.core.errors import UsageError
from forestep.core.text import sanitize

MAX_FILE_BYTES = 20_000_000
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"(\xef\xbb\xbf)?\s*%PDF-",
}


class File:
    """A PNG, JPEG, GIF or WebP image, or a PDF, given by its path or its `data`. Files with equal bytes are equal.

    The bytes decide the `media_type`, since names and labels are often wrong, and services refuse a mismatch.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        data: bytes | None = None,
        media_type: str | None = None,
        name: str | None = None,
    ) -> None:
        if isinstance(path, str | os.PathLike) and data is None:
            data = _read(Path(path))
            name = name or Path(path).name
        elif path is not None or not isinstance(data, bytes | bytearray | memoryview):
            raise UsageError("Give File either a path, or bytes as data=.")
        self.data = bytes(data)
        self.media_type = _checked_type(self.data, name or f"The {media_type or 'given'} data")
        self.name = sanitize(name or f"file.{self.media_type.partition('/')[2]}")
        self.digest = hashlib.sha256(self.data).hexdigest()

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, File) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"File(name={self.name!r}, media_type={self.media_type!r})"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> CoreSchema:
        by_digest = core_schema.plain_serializer_function_ser_schema(lambda file: file.digest)
        return core_schema.is_instance_schema(cls, serialization=by_digest)


def _read(path: Path) -> bytes:
    """Read a file, up to one byte more than is allowed."""
    try:
        with path.expanduser().open("rb") as stream:
            return stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {str(path)[:200]}: {error.strerror}.") from None


def _checked_type(data: bytes, name: str) -> str:
    """Return the media type of some bytes, or refuse them."""
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{name} is larger than {MAX_FILE_BYTES // 10**6} MB. Make it smaller, or split it.")
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return media_type
    raise UsageError(f"{name} is not a PNG, JPEG, GIF, WebP or PDF file. Convert it to one of those.")
