"""A question that is written as chat messages, as OpenAI evals and Inspect allow, or as turns of them, as in BFCL."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from forestep.core.errors import UsageError
from forestep.core.files import ONLY_FILES
from forestep.tasks.columns import fold_name
from forestep.tasks.values import as_list, as_text, is_filled

_SPEAKERS = {
    "system": "System",
    "developer": "System",
    "user": "User",
    "human": "User",
    "assistant": "Assistant",
}
# OpenAI evals writes few-shot turns as system messages with these names.
_EXAMPLE_SPEAKERS = {"example_user": "User", "example_assistant": "Assistant"}
_TEXT_PARTS = ("text", "input_text", "output_text")
_FILE_PARTS = {
    "image": "image",
    "document": "document",
    "image_url": "image_url",
    "input_image": "image_url",
    "file": "file",
    "input_file": "file_data",
}
"""The types of part that Inspect and OpenAI have for a file, each with the field that holds it."""


class _Message(NamedTuple):
    speaker: str
    text: str
    files: Sequence[str] = ()
    """The paths or data URLs of its images and PDFs."""


def split_turns(value: Any) -> list[Any]:
    """Split a list of turns, each a list of messages, into its first turn and the later ones' texts.

    Any other value is one turn.
    """
    turns = as_list(value) or []
    if not any(isinstance(turn, list) and any(map(_is_message, turn)) for turn in turns):
        return [value]
    texts = []
    for number, turn in enumerate(turns, 1):
        messages = [_read_message(message) for message in turn] if isinstance(turn, list) else []
        if not any(message.speaker == "User" and message.text.strip() for message in messages):
            raise UsageError(f"turn {number} is not a list with a message of the user's. Add one, or remove the task.")
        if number > 1 and any(message.speaker != "User" for message in messages):
            raise UsageError(f"turn {number} holds a message that is not the user's, which only turn 1 may. Remove it.")
        texts.append("\n\n".join(message.text for message in messages))
    return [turns[0], *texts[1:]]


def files_by_turn(value: Any) -> list[list[str]]:
    """Return the paths or data URLs in each turn's messages. A value that is no messages has none."""
    items = [value] if _is_message(value) else as_list(value) or []
    by_turn = []
    for turn in items if all(isinstance(item, list) for item in items) else [items]:
        by_turn.append([file for message in filter(_is_message, turn) for file in _read_message(message).files])
    return by_turn


def as_question(value: Any) -> str | None:
    """Return chat messages as one text, or None if the value is anything else. Only a dialogue names its speakers."""
    written = [value] if _is_message(value) else as_list(value)
    if not written or not any(map(_is_message, written)):
        return None
    messages = [message for message in map(_read_message, written) if message.text.strip()]
    if messages and messages[-1].speaker == "Assistant":
        raise UsageError(
            "the messages end with the assistant's, which may be the answer. Move it to an answer column, or remove it."
        )
    if any(message.speaker == "Assistant" for message in messages):
        return "\n\n".join(f"{message.speaker}: {message.text}" for message in messages)
    return "\n\n".join(message.text for message in messages)


def _is_message(value: Any) -> bool:
    return isinstance(value, Mapping) and "role" in value and "content" in value


def _read_message(message: Any) -> _Message:
    if isinstance(message, Mapping) and is_filled(message.get("tool_calls")):
        raise UsageError("a message holds tool calls, but a question is only text. Write them as text, or remove them.")
    if not _is_message(message):
        raise UsageError('a message lacks its role or content. Write it as {"role": "user", "content": "..."}.')
    role = as_text(message["role"])
    speaker = _EXAMPLE_SPEAKERS.get(as_text(message.get("name"))) or _SPEAKERS.get(fold_name(role))
    if speaker is None:
        raise UsageError(f"a message has the role {role[:40]!r}. Make it system, user or assistant, or remove it.")
    content = message["content"]
    if isinstance(content, str):
        return _Message(speaker, content)
    parts = as_list(content) or [content]
    files = list(filter(None, map(_part_file, parts)))
    text = "\n".join(_part_text(part) for part in parts if not _part_file(part))
    return _Message(speaker, text if text.strip() or not files else ONLY_FILES, files)


def _part_file(part: Any) -> str | None:
    """Return the path or the data URL of a part that holds a file."""
    held = part.get(_FILE_PARTS.get(as_text(part.get("type")), "")) if isinstance(part, Mapping) else None
    if isinstance(held, Mapping):
        held = held.get("url") or held.get("file_data")
    return held if isinstance(held, str) else None


def _part_text(part: Any) -> str:
    if not isinstance(part, Mapping):
        return as_text(part)
    kind = as_text(part.get("type", "text"))
    if kind not in _TEXT_PARTS or "text" not in part:
        name = kind if "type" in part else as_text(list(part))
        raise UsageError(
            f"a message holds a part of type {name[:40]!r}, but a question is only text, images and PDFs. "
            "Describe it in words, or remove the task."
        )
    return as_text(part["text"])
