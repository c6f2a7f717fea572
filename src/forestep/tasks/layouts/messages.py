"""A question that is written as chat messages, as OpenAI evals and Inspect allow."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from forestep.core.errors import UsageError
from forestep.tasks.columns import fold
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


class _Turn(NamedTuple):
    speaker: str
    text: str


def as_question(value: Any) -> str | None:
    """The text of chat messages, or `None` if the value is anything else. Only a dialogue names its speakers."""
    messages = [value] if _is_message(value) else as_list(value)
    if not messages or not any(map(_is_message, messages)):
        return None
    turns = [_read_turn(message) for message in messages]
    turns = [turn for turn in turns if turn.text.strip()]
    if turns and turns[-1].speaker == "Assistant":
        raise UsageError(
            "the messages end with the assistant's, which may be the answer. Move it to an answer column, or remove it."
        )
    if any(turn.speaker == "Assistant" for turn in turns):
        return "\n\n".join(f"{turn.speaker}: {turn.text}" for turn in turns)
    return "\n\n".join(turn.text for turn in turns)


def _is_message(value: Any) -> bool:
    return isinstance(value, Mapping) and "role" in value and "content" in value


def _read_turn(message: Any) -> _Turn:
    if isinstance(message, Mapping) and is_filled(message.get("tool_calls")):
        raise UsageError("a message holds tool calls, but a question is only text. Write them as text, or remove them.")
    if not _is_message(message):
        raise UsageError('a message lacks its role or content. Write it as {"role": "user", "content": "..."}.')
    role = as_text(message["role"])
    speaker = _EXAMPLE_SPEAKERS.get(as_text(message.get("name"))) or _SPEAKERS.get(fold(role))
    if speaker is None:
        raise UsageError(f"a message has the role {role[:40]!r}. Make it system, user or assistant, or remove it.")
    content = message["content"]
    if isinstance(content, str):
        return _Turn(speaker, content)
    parts = as_list(content) or [content]
    return _Turn(speaker, "\n".join(map(_part_text, parts)))


def _part_text(part: Any) -> str:
    if not isinstance(part, Mapping):
        return as_text(part)
    kind = as_text(part.get("type", "text"))
    if kind not in _TEXT_PARTS or "text" not in part:
        name = kind if "type" in part else as_text(list(part))
        raise UsageError(
            f"a message holds a part of type {name[:40]!r}, but a question is only text. "
            "Describe it in words, or remove the task."
        )
    return as_text(part["text"])
