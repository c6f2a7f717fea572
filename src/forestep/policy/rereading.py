"""`read_result`, the tool with which a model reads a result again that was cut or summarised.

It is answered from the path, as soon as the reply is read. So no world, approver or journal sees it.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from forestep.core.files import File
from forestep.core.graph import ERROR_LABEL, Call, Step
from forestep.core.model import ToolSpec
from forestep.core.text import result_id

_ROOM_FOR_FOOTER = 80
_LISTED_CHARACTERS = 100
_PARAMETERS = {
    "type": "object",
    "properties": {
        "id": {"type": "string", "description": "The result's id. Without it, all earlier results are listed."},
        "start": {"type": "integer", "description": "The character to start at. By default 0."},
    },
}


class ResultReader(ToolSpec):
    """The tool as the model sees it, under a name that none of the `others` has."""

    read_only = True

    def __init__(self, others: Iterable[ToolSpec]) -> None:
        name = "read_result"
        while any(tool.name == name for tool in others):
            name = f"agent_{name}"
        super().__init__(name, "Read an earlier result that was cut or removed, a page at a time.", _PARAMETERS)

    def check(self, args: dict[str, Any]) -> dict[str, Any]:
        if unknown := args.keys() - _PARAMETERS["properties"]:
            raise ValueError(f"there is no argument {min(unknown)}")
        if not str(args.get("start") or 0).isdecimal():
            raise ValueError("start must be a whole number, 0 or more")
        return args


def answer_rereads(step: Step, tools: Iterable[ToolSpec], path: list[Step], page_size: int) -> None:
    """Give their results to a draft's calls to `read_result`, if that is among the tools."""
    names = [tool.name for tool in tools if isinstance(tool, ResultReader)]
    for call in step.calls:
        call.rereads = call.tool in names
        if call.rereads and call.observation is None:
            _answer(call, path, page_size)


def has_hidden_text(path: list[Step], limit: int | None) -> bool:
    """Say whether a prompt that cuts results to `limit` shows less than the path holds, or once did."""
    for step in reversed(path):
        if step.summary:
            return True
        for call in step.calls:
            if call.whole or call.rereads or (limit and (len(call.result) > limit or call.files)):
                return True
    return False


def _answer(call: Call, path: list[Step], page_size: int) -> None:
    wanted = str(call.args.get("id") or "").strip()
    start = int(call.args.get("start") or 0)
    if not wanted:
        lines = [
            f"{result_id(text)}: {' '.join(title[:_LISTED_CHARACTERS].split())}" for title, text, _ in _texts(path)
        ]
        listing = "\n".join(lines)
        if start < len(listing):
            call.observation = _page(listing, start, page_size)
        else:  # The start was meant for a result.
            call.observation = f"{ERROR_LABEL}Give the result's id too. Leave both out, to list the ids."
            call.failed = True
        return
    for _, text, files in _texts(path):
        if result_id(text) == wanted:
            call.observation = _page(text, start, page_size)
            call.files = () if start else files
            return
    call.observation = f"{ERROR_LABEL}No result has the id {wanted:.20}. Leave the id out, to list them all."
    call.failed = True


def _texts(path: list[Step]) -> Iterator[tuple[str, str, tuple[File, ...]]]:
    """Yield all that can be read again, each with a title and its files."""
    for step in path:
        if step.kind == "task":
            yield f"User: {step.text}", step.text, step.files
        elif step.kind == "answer" and step.answer:
            yield f"Your answer: {step.answer}", step.answer, ()
        for call in step.calls:
            yield str(call), call.whole_result, call.files
        for inner_write in (write for call in step.calls if call.inner for write in call.inner.writes()):
            yield str(inner_write), inner_write.whole_result, ()


def _page(text: str, start: int, size: int) -> str:
    end = min(len(text), start + max(1, size - _ROOM_FOR_FOOTER))
    if start >= len(text):
        return f"[It has only {len(text):,} characters.]"
    if end < len(text):
        return f"{text[start:end]}\n[It has {len(text):,} characters, and goes on at {end}.]"
    return text[start:]
