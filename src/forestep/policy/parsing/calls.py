"""From a tool's name and arguments, as a model wrote them, to a call that is safe to run."""

import re
from collections.abc import Sequence
from typing import Any

from forestep.core import jsontext
from forestep.core.environment import ToolSpec
from forestep.core.errors import Unusable, explain
from forestep.core.graph import Call

_FENCED = re.compile(r"```(?:\w*[ \t]*\n)?(.*?)```", re.DOTALL)
_NAMED_LINE = re.compile(r"[-*\s]*(\w+)\s*[:=]\s*(.+)")


def find_tool(name: str, tools: Sequence[ToolSpec]) -> ToolSpec:
    name = name.removeprefix("functions.")
    found = [tool for tool in tools if tool.name == name] or [
        tool for tool in tools if _plain(tool.name) == _plain(name)
    ]
    if len(found) != 1:
        offer = f"The tools are: {', '.join(tool.name for tool in tools)}." if tools else "Answer without one."
        raise Unusable(f"There is no tool called {name[:80]!r}. {offer}")
    return found[0]


def checked_call(tool: ToolSpec, args: Any) -> Call:
    try:
        if not isinstance(args, dict):
            args = {_sole_parameter(tool): args}
        return Call(tool.name, tool.check(args))
    except ValueError as error:
        raise _wrong_arguments(tool, error) from None


def read_call(tool: ToolSpec, written: str, *, inline: bool = False) -> Call:
    """Read `(...)`, `[...]`, `{...}`, a fenced block or bare text as the tool's arguments.

    `inline` arguments follow the tool's name. Elsewhere a leading bracket may be part of the text.
    """
    try:
        args = _arguments(tool, written.strip(), inline)
    except ValueError as error:
        raise _wrong_arguments(tool, error) from None
    return checked_call(tool, args)


def _arguments(tool: ToolSpec, written: str, inline: bool) -> Any:
    if written.startswith("```"):
        if not (fenced := _FENCED.match(written)):
            raise ValueError("the code block is never closed")
        written = fenced[1].strip()
        if not written.startswith("{"):
            return written
    elif quoted := re.match(r"`([^`]*)`", written):
        written = quoted[1].strip()
    if not written or (not _parameters(tool) and written.lower() in ("none", "null", "n/a")):
        return {}
    if written.startswith("{"):
        return jsontext.loads(jsontext.bracketed(written))
    if written.startswith(("(", "[")) and (inline or _is_one_group(written)):
        return _in_brackets(tool, written)
    return _bare(tool, written)


def _is_one_group(written: str) -> bool:
    try:
        return not written[len(jsontext.bracketed(written)) :].partition("\n")[0].strip()
    except ValueError:
        return True  # It was cut off, which reading it as a group reports.


def _in_brackets(tool: ToolSpec, written: str) -> Any:
    line = written.partition("\n")[0].rstrip("`*. ")
    try:
        group = jsontext.bracketed(written)
    except ValueError:
        if line[0] + line[-1] not in ("()", "[]") or re.match(r"""\s*(\w+\s*=\s*)?[{"']""", line[1:]):
            raise
        group = line  # An apostrophe in unquoted text, as in lookup[baker's dozen].
    if re.match(r"\s*[-+*/^%]", line[len(group) :]):
        raise ValueError("they must all be inside one pair of brackets")
    inner = group[1:-1].strip()
    if inner.startswith("{") and jsontext.bracketed(inner) == inner:
        return jsontext.loads(inner)
    try:
        positional, named = jsontext.call_arguments(f"({inner})")
    except ValueError:
        if inner.startswith("{") or inner.partition("=")[0].strip() in _parameters(tool):
            raise
        return inner
    names = list(_parameters(tool))
    if len(positional) == 1 and not named and isinstance(positional[0], dict):
        return positional[0]
    if len(names) == 1 and not named and positional:
        if _parameters(tool)[names[0]].get("type") == "array" and not isinstance(positional[0], list):
            return positional
        if len(positional) > 1 or not isinstance(positional[0], str | list):
            return inner  # Keeps 1,200 and 0x10 as they were written.
    if len(positional) > len(names) or named.keys() & set(names[: len(positional)]):
        raise ValueError("there are too many of them")
    return dict(zip(names, positional, strict=False)) | named


def _bare(tool: ToolSpec, written: str) -> Any:
    paragraph = written.partition("\n\n")[0].strip()
    if paragraph.partition("=")[0].strip() in _parameters(tool):
        return _in_brackets(tool, f"({', '.join(line.rstrip(', ') for line in paragraph.splitlines())})")
    lines = [_NAMED_LINE.fullmatch(line) for line in paragraph.splitlines()]
    if all(line and line[1] in _parameters(tool) for line in lines):
        return {line[1]: _unquoted(line[2].strip()) for line in lines if line}
    return _unquoted(paragraph)


def _unquoted(text: str) -> Any:
    if not text.startswith(("'", '"')):
        return text
    if text.count(text[0]) == 1:
        raise ValueError("a quote is never closed")
    try:
        return jsontext.loads(text)
    except ValueError:
        return text


def _parameters(tool: ToolSpec) -> dict[str, Any]:
    return dict(tool.parameters.get("properties", {}))


def _sole_parameter(tool: ToolSpec) -> str:
    names: list[str] = tool.parameters.get("required") or list(_parameters(tool))
    if len(names) != 1:
        raise ValueError("they must be a JSON object")
    return names[0]


def _wrong_arguments(tool: ToolSpec, error: ValueError) -> Unusable:
    shape = ", ".join(f'"{name}": ...' for name in _parameters(tool))
    cause = explain(error).removeprefix("ValueError: ")
    return Unusable(f"Wrong arguments for {tool.name}: {cause}. It takes {{{shape}}}.")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
