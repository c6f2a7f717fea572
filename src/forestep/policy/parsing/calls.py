"""From a tool's name and arguments, as a model wrote them, to a call that is safe to run."""

import re
from collections.abc import Sequence
from typing import Any

from forestep.core import jsontext
from forestep.core.errors import Unusable, explain_plainly
from forestep.core.graph import Call
from forestep.core.model import ToolSpec
from forestep.core.secrets import holds_hidden_key

_FENCED = re.compile(r"```(?:\w*[ \t]*\n)?(.*?)```", re.DOTALL)
_NAMED_LINE = re.compile(r"[-*\s]*(?P<name>\w+)\s*[:=]\s*(?P<value>.+)")
_OPENS_LITERAL = re.compile(r"""\s*(\w+\s*=\s*)?[{"']""")
_OPERATOR = re.compile(r"\s*[-+*/^%]")


def find_tool(name: str, tools: Sequence[ToolSpec]) -> ToolSpec:
    """Return the tool with this name, or else the only one whose name differs just in case and punctuation."""
    name = name.removeprefix("functions.").partition("<|")[0]  # gpt-oss may run on into its next marker.
    found = [tool for tool in tools if tool.name == name]
    if not found:
        found = [tool for tool in tools if _loose_name(tool.name) == _loose_name(name)]
    if len(found) == 1:
        return found[0]
    advice = "Answer without one."
    if tools:
        names = ", ".join(tool.name for tool in tools)
        advice = f"The tools are: {names}."
    raise Unusable(f"There is no tool called {name[:80]!r}. {advice}")


def checked_call(tool: ToolSpec, args: Any) -> Call:
    """Return a call whose arguments fit the tool, or raise `Unusable`. A lone value is its only parameter's."""
    try:
        if not isinstance(args, dict):
            args = {_sole_parameter(tool): args}
        if not tool.read_only and holds_hidden_key(str(args)):  # The marker would be written in the key's place.
            raise ValueError("a hidden key cannot be passed on, so leave it out")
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
        fenced = _FENCED.match(written)
        if not fenced:
            raise ValueError("the code block is never closed")
        written = fenced[1].strip()
        if not written.startswith("{"):
            return written
    elif quoted := re.match(r"`([^`]*)`", written):
        written = quoted[1].strip()
    says_none = written.lower() in ("none", "null", "n/a")
    if not written or (says_none and not _parameters(tool)):
        return {}
    if written.startswith("{"):
        return jsontext.loads(jsontext.bracketed(written))
    if written.startswith(("(", "[")) and (inline or _is_one_group(written)):
        return _in_brackets(tool, written)
    return _without_brackets(tool, written)


def _is_one_group(written: str) -> bool:
    """Say whether nothing follows the opening bracket's partner on its line, unlike in "(2 + 3) * 4"."""
    try:
        group = jsontext.bracketed(written)
    except ValueError:
        return True  # It was cut off, which reading it as a group reports.
    rest_of_line = written[len(group) :].partition("\n")[0]
    return not rest_of_line.strip()


def _in_brackets(tool: ToolSpec, written: str) -> Any:
    inner = _bracket_contents(written)
    if inner.startswith("{") and jsontext.bracketed(inner) == inner:
        return jsontext.loads(inner)
    try:
        positional, named = jsontext.call_arguments(f"({inner})")
    except ValueError:
        if inner.startswith("{") or _starts_with_keyword(tool, inner):
            raise
        return inner
    if positional and not named:
        return _only_positional(tool, positional, inner)
    return _by_name(tool, positional, named)


def _bracket_contents(written: str) -> str:
    line = written.partition("\n")[0].rstrip("`*. ")
    try:
        group = jsontext.bracketed(written)
    except ValueError:
        line_is_bracketed = line[0] + line[-1] in ("()", "[]")
        if not line_is_bracketed or _OPENS_LITERAL.match(line[1:]):
            raise
        group = line  # An apostrophe in unquoted text, as in lookup[baker's dozen].
    if _OPERATOR.match(line[len(group) :]):
        raise ValueError("they must all be inside one pair of brackets")
    return group[1:-1].strip()


def _only_positional(tool: ToolSpec, values: list[Any], written: str) -> Any:
    """Read values that have no names. For a tool with one parameter, they may together be its one argument."""
    first = values[0]
    if len(values) == 1 and isinstance(first, dict):
        return first
    parameters = _parameters(tool)
    if len(parameters) == 1:
        (schema,) = parameters.values()
        if schema.get("type") == "array" and not isinstance(first, list):
            return values
        if len(values) > 1 or not isinstance(first, str | list):
            return written  # Keeps 1,200 and 0x10 as they were written.
    return _by_name(tool, values, {})


def _by_name(tool: ToolSpec, positional: list[Any], named: dict[str, Any]) -> dict[str, Any]:
    names = list(_parameters(tool))
    by_position = dict(zip(names, positional, strict=False))
    given_twice = by_position.keys() & named.keys()
    if len(positional) > len(names) or given_twice:
        raise ValueError("there are too many of them")
    return by_position | named


def _without_brackets(tool: ToolSpec, written: str) -> Any:
    """Read the first paragraph as `a=1, b=2`, as lines of `a: 1`, or else as one value."""
    paragraph = written.partition("\n\n")[0].strip()
    lines = paragraph.splitlines()
    if _starts_with_keyword(tool, paragraph):
        arguments = ", ".join(line.rstrip(", ") for line in lines)
        return _in_brackets(tool, f"({arguments})")
    named_lines = []
    for line in lines:
        named_line = _NAMED_LINE.fullmatch(line)
        if not named_line or named_line["name"] not in _parameters(tool):
            return _unquoted(paragraph)
        named_lines.append(named_line)
    return {line["name"]: _unquoted(line["value"].strip()) for line in named_lines}


def _starts_with_keyword(tool: ToolSpec, text: str) -> bool:
    return text.partition("=")[0].strip() in _parameters(tool)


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
    cause = explain_plainly(error)
    return Unusable(f"Wrong arguments for {tool.name}: {cause}. It takes {{{shape}}}.")


def _loose_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
