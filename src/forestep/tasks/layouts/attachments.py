"""Refusing tasks that come with files or a sandbox. The agent would not get them, and would fail unfairly."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from forestep.core.errors import UsageError
from forestep.tasks.columns import fold_name
from forestep.tasks.values import as_text, is_filled

_ATTACHMENT_NAME = re.compile(r"(file|image|audio|video|attachment)(s|name|path|url|[0-9])?")
_SANDBOX_NAMES = ("files", "sandbox")
_DATA_URL = re.compile(r"data:(image|audio|video|application)/[\w.+-]+;base64,")


def refuse_named(data: Mapping[str, Any]) -> None:
    """Refuse a task that names an attachment, as GAIA's `file_name` does."""
    for name, value in data.items():
        if _ATTACHMENT_NAME.fullmatch(fold_name(name)) and is_filled(value):
            raise _refusal(f"an attachment, {as_text(value)[:60]!r}", name)


def refuse_sandbox(data: Mapping[str, Any]) -> None:
    """Refuse a task for which Inspect would set up a sandbox. A `setup` alone may be the user's own column."""
    for name, value in data.items():
        if fold_name(name) in _SANDBOX_NAMES and is_filled(value):
            raise _refusal("a sandbox of its own", name)


def refuse_embedded(fields: Iterable[tuple[str, Any]]) -> None:
    """Refuse fields that hold bytes or a data URL."""
    for name, value in fields:
        if _is_embedded(value):
            raise UsageError(
                f"{name[:40]!r} holds an image or other binary data, but a question is only text. "
                "Remove the tasks that need it, or the column if none does."
            )


def _is_embedded(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_DATA_URL.match(value))
    if isinstance(value, Mapping):
        return any(map(_is_embedded, value.values()))
    if isinstance(value, list):
        return any(map(_is_embedded, value))
    return isinstance(value, bytes)


def _refusal(need: str, name: str) -> UsageError:
    return UsageError(
        f"the task needs {need} (under {name!r}), which the agent would not get. "
        "Remove such tasks, or rename the column if your tools or environment provide it."
    )
