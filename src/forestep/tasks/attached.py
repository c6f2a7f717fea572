"""A task's images and PDFs: reading its `files` column, and writing one."""

import functools
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.files import File, refuse_url
from forestep.tasks.columns import fold_name
from forestep.tasks.layouts.attachments import names_file
from forestep.tasks.records import Draft
from forestep.tasks.values import as_list, as_text, is_filled

COLUMN = "files"
_SEPARATOR = re.compile(r"[\n;|,]")
_RENAME = "If the column files is not meant for the model, rename it."


def take_column(draft: Draft, name: str = COLUMN) -> None:
    """Move what a column names from a draft's data to its files. A list of lists has one for each message."""
    for spelling in [each for each in draft.data if fold_name(each) == fold_name(name)]:
        cell = draft.data.pop(spelling)
        items = as_list(cell)
        if items is None:
            items = [cell]
        by_message = items if all(isinstance(item, list | tuple) for item in items) else [items]
        for number, sources in enumerate(by_message):
            draft.files.setdefault(number, []).extend(filter(is_filled, sources))


class FileReader:
    """Reads the files that tasks name. Those of a task file must lie in its `folder`, since it may be anyone's."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder and folder.resolve()
        self._at = functools.cache(self._read_path)

    def by_message(self, draft: Draft) -> list[list[File]]:
        """Return the files of a draft's question, and then those of each later turn."""
        by_message: list[list[File]] = [[] for _ in range(max(draft.files, default=0) + 1)]
        for number, sources in draft.files.items():
            for source in sources:
                by_message[number] += self._read(source)
        return by_message

    def _read(self, source: Any) -> list[File]:
        match source:
            case File():
                return [source]
            case bytes():
                return [File(data=source)]
            case {"bytes": bytes(data)}:  # As Hugging Face's datasets keep an image.
                return [File(data=data, name=source.get("path"))]
            case str() if source.startswith("data:"):
                return [File.from_base64(source)]
            case str() | Path():
                return [self._at(path) for path in self._paths_in(str(source).strip())]
        raise UsageError(f"files must be paths of images or PDFs, not {as_text(source):.60}. {_RENAME}")

    def _paths_in(self, cell: str) -> list[str]:
        """Split a cell that lists several paths, unless it is one file's whole name."""
        refuse_url(cell)
        parts = [part.strip() for part in _SEPARATOR.split(cell) if part.strip()]
        return [cell] if len(parts) > 1 and self._find(cell) else parts

    def _find(self, written: str) -> Path | None:
        """Return the file at a path that any system may have written, with its own slashes and form of accents."""
        for spelling in (written, *(unicodedata.normalize(form, written) for form in ("NFC", "NFD"))):
            path = (self._folder or Path()) / spelling.replace("\\", "/")
            if os.path.isfile(path):  # noqa: PTH113 (It never raises, even for a name that no file could have.)
                return path.resolve()
        return None

    def _read_path(self, written: str) -> File:
        refuse_url(written)
        path = self._find(written)
        if path and self._folder and not path.is_relative_to(self._folder):
            raise UsageError(f"{written[:200]} lies outside the task file's folder, or links there. Copy it inside.")
        try:
            if path is None:
                raise UsageError(f"{written[:200]} is not a file in {self._folder or Path.cwd()}.")
            return File.on_disk(path, written)
        except UsageError as error:
            raise error if names_file(written) else UsageError(f"{error} {_RENAME}") from None


def as_cell(by_message: Sequence[Sequence[File]]) -> dict[str, Any]:
    """Return the column for the files of a conversation's messages, or none if they have no file."""
    if not any(by_message):
        return {}
    return {COLUMN: list(map(list, by_message)) if any(by_message[1:]) else list(by_message[0])}
