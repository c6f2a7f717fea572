"""Refusing tasks with a sandbox, or with files outside the `files` column. The agent would fail them unfairly."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from forestep.core.errors import UsageError
from forestep.tasks.columns import fold_name
from forestep.tasks.records import Draft
from forestep.tasks.values import as_text, is_filled

log = logging.getLogger("forestep")

_ATTACHMENT_NAME = re.compile(r"(file|image|audio|video|attachment)(s|name|path|url|[0-9])?")
_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
_USE_FILES = "To show images or PDFs to the model, put them in a column called files."
_DATA_URL = re.compile(r"data:(image|audio|video|application)/[\w.+-]+;base64,")


def names_file(value: Any) -> bool:
    """Whether a value is the name of an image or a PDF."""
    return isinstance(value, str) and value.lower().endswith(_SUFFIXES)


def warn_of_unshown(drafts: Sequence[Draft]) -> None:
    """Warn once of a column such as `image` in a plain file. It may be meant for a tool, so it is no error."""
    for draft in drafts:
        for name, value in draft.data.items():
            if names_file(value) and _ATTACHMENT_NAME.fullmatch(fold_name(name)):
                log.warning("%s: the model is not shown the file under %r. %s", draft.where, name, _USE_FILES)
                return


def refuse_named(data: Mapping[str, Any]) -> None:
    """Refuse a task that names an attachment, as GAIA's `file_name` may name a workbook."""
    for name, value in data.items():
        if _ATTACHMENT_NAME.fullmatch(fold_name(name)) and is_filled(value):
            raise UsageError(f"{_refusal(f'an attachment, {as_text(value)[:60]!r}', name)} {_USE_FILES}")


def refuse_sandbox(data: Mapping[str, Any]) -> None:
    """Refuse a task for which Inspect would set up a sandbox. A `setup` alone may be the user's own column."""
    for name, value in data.items():
        fills_sandbox = fold_name(name) == "files" and as_text(value).startswith("{")
        if (fills_sandbox or fold_name(name) == "sandbox") and is_filled(value):
            raise UsageError(_refusal("a sandbox of its own", name))


def refuse_embedded(fields: Iterable[tuple[str, Any]]) -> None:
    """Refuse fields that hold bytes or a data URL."""
    for name, value in fields:
        if fold_name(name) != "files" and _is_embedded(value):
            raise UsageError(
                f"{name[:40]!r} holds an image or other binary data. {_USE_FILES} Remove any other such column."
            )


def _is_embedded(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_DATA_URL.match(value))
    if isinstance(value, Mapping):  # A chat message's own parts are read.
        return "role" not in value and any(map(_is_embedded, value.values()))
    if isinstance(value, list):
        return any(map(_is_embedded, value))
    return isinstance(value, bytes)


def _refusal(need: str, name: str) -> str:
    return (
        f"the task needs {need} (under {name!r}), which the agent would not get. "
        "Remove such tasks, or rename the column if your tools or environment provide it."
    )
