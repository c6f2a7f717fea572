"""Tool calls in a model's own markup, which its server should have parsed and left in the text instead."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from forestep.core import jsontext
from forestep.core.model import NativeCall
from forestep.policy.parsing.sections import split_sections

_NAME = r"([\w.-]{1,80})"
_DEEPSEEK = "<\uff5ctool\u2581{}\uff5c>"
_BEFORE_JSON_ARGUMENTS = [
    rf"\[TOOL_CALLS\]\s*{_NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?",  # Mistral
    rf"<function={_NAME}>",  # Llama
    rf"to=functions\.{_NAME}[^{{\n]{{0,80}}",  # gpt-oss
    rf"{_DEEPSEEK.format('call.begin')}(?:function{_DEEPSEEK.format('sep')})?{_NAME}[^{{]{{0,30}}",
    rf"<\|tool_call_begin\|>\s*{_NAME}[^{{]{{0,50}}",  # Kimi
]
_NAMED_JSON = re.compile(rf"(?:{'|'.join(_BEFORE_JSON_ARGUMENTS)})\s*(?=\{{)")
_TAGGED_JSON = re.compile(r"(?:<tool_calls?>|\[TOOL_CALLS\]|<\|python_tag\|>|<\|tool_call\|>)\s*(?=[\[{])", re.I)
_XML_CALL = re.compile(
    rf'<(?:function=|invoke name="){_NAME}"?>((?:(?!<function=|<invoke ).)*?)</(?:function|invoke)>', re.S
)
_XML_ARGUMENT = re.compile(rf'<parameter(?:=| name="){_NAME}"?>\n?((?:(?!<parameter[= ]).)*?)\n?</parameter>', re.S)
_MARKUP = re.compile(
    r"<\W?(?:\w+:)?tool.?calls?(?![a-z])|\[TOOL_CALLS\]|<\|python_tag\|>"
    r"|<function(?:=|_calls>)|invoke name=|to=functions\.",
    re.IGNORECASE,
)
_FENCE = re.compile(r"\A```(?:json)?\s|\s```\Z")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input")
_TAG = re.compile(
    r"(?:<\|(?:start|channel)\|>\w*|<\|\w+\|>|(?:```)?<\uff5c[^<>]{1,40}>|</?(?:\w+:)?(?:tool|function)\w*>)\s*",
    re.IGNORECASE,
)
"""A tag that stands around calls, and is no part of the prose."""
_NEXT_OBJECT = re.compile(r"[\s,;]*(?=\{)")
_QUOTING_LINE = re.compile(r"""\A\s*>|["'\u201c\u2018]\Z""")


class MarkedCalls(NamedTuple):
    """The calls that a reply makes in markup, and its prose before and after them."""

    before: str
    calls: list[Any]
    """Each is a JSON value, normally an object with a name and arguments."""
    after: str


def leaked_calls(text: str, tools: Collection[str]) -> list[NativeCall]:
    """Return the calls that the model surely meant to make, or none if any is unreadable or they are only quoted."""
    with suppress(ValueError, RecursionError):
        if not has_markup(text):
            return _bare_json_calls(_FENCE.sub("", text).strip(), tools)
        if marked := marked_calls(text):
            return _calls_in(marked.calls)
    return []


def marked_calls(text: str) -> MarkedCalls | None:
    """Return the calls in markup, or None if there are none, or any is unreadable or may be only an example."""
    prose = []
    calls: list[Any] = []
    # Each call is sought after the one before, so that markup in an argument stays text.
    while starts := [found for pattern in (_NAMED_JSON, _TAGGED_JSON, _XML_CALL) if (found := pattern.search(text))]:
        first = min(starts, key=lambda found: found.start())
        gap = text[: first.start()]
        if calls and ("<tool_response>" in gap or len(split_sections(gap)) > 1):
            break  # What follows rests on a result that the model imagined.
        prose.append(_TAG.sub("", gap))
        try:
            found_calls, text = _read_marked(first)
        except (ValueError, RecursionError):
            return None
        calls += found_calls
    after = _TAG.sub("", text.partition("<tool_response>")[0])
    if not calls or any(map(_ends_in_quotation, prose)) or _is_talked_about(prose[0], after):
        return None
    return MarkedCalls(prose[0], calls, after)


def _ends_in_quotation(prose: str) -> bool:
    """Say whether what follows this prose is inside code, quotation marks or a final answer."""
    last_line = prose.rpartition("\n")[2]
    in_code = prose.count("```") % 2 or last_line.count("`") % 2
    in_answer = any(section.label == "answer" for section in split_sections(prose))
    return bool(in_code or in_answer or _QUOTING_LINE.search(last_line))


def _is_talked_about(before: str, after: str) -> bool:
    """Say whether prose stands on both sides. A model that makes a call stops, or goes on to its next label."""
    starts_line = not before.rpartition("\n")[2].strip()
    going_on = split_sections(after)[0].text if starts_line else after
    return bool(before.strip() and going_on.strip())


def has_markup(text: str) -> bool:
    """Say whether a text has any model's marker for a call."""
    return _MARKUP.search(text) is not None


def holds_call(text: str, tools: Collection[str]) -> bool:
    """Say whether a reply has anything that looks like a call, and so cannot be an answer."""
    name = rf"(?:functions\.|default_api\.)?(?:{'|'.join(map(re.escape, tools))})"
    as_json = rf"""["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']{name}["']"""
    as_python = rf"^[ \t`]*(?:functools)?\[?(?:print\()?{name}(?:\(|[ ]?\{{)"
    has_arguments = re.search(rf"""["'](?:{"|".join(_ARGUMENT_KEYS)})["']\s*:""", text)
    ends_in_bracket = text.rstrip("` \n").endswith((")", "]", "}"))
    if has_arguments and re.search(as_json, text):
        return True
    if ends_in_bracket and re.search(as_python, text, re.MULTILINE):
        return True
    return has_markup(text)


def _bare_json_calls(text: str, tools: Collection[str]) -> list[NativeCall]:
    """Read calls that have no markup. They must be the whole reply and name real tools, as an answer may be JSON."""
    if not text.startswith(("{", "[")) or jsontext.bracketed(text) != text:
        return []
    calls = _calls_in(jsontext.loads(text))
    return calls if all(call.name.removeprefix("functions.") in tools for call in calls) else []


def _read_marked(markup: re.Match[str]) -> tuple[list[Any], str]:
    """Return the calls that one piece of markup holds or opens, and the text after them."""
    rest = markup.string[markup.end() :]
    if markup.re is _XML_CALL:
        return [{"name": markup[1], "arguments": _xml_arguments(markup[2])}], rest
    value, rest = _leading_json(rest)
    if markup.re is _NAMED_JSON:
        return [{"name": "".join(markup.groups(default="")), "arguments": value}], rest
    calls = _listed(value)
    while gap := _NEXT_OBJECT.match(rest):
        value, rest = _leading_json(rest[gap.end() :])
        calls.append(value)
    return calls, rest


def _leading_json(text: str) -> tuple[Any, str]:
    written = jsontext.bracketed(text)
    return jsontext.loads(written), text[len(written) :]


def _listed(value: Any) -> list[Any]:
    """Return the calls of a list, of a message with `tool_calls`, or of one object."""
    if isinstance(value, dict) and "tool_calls" in value:
        value = value["tool_calls"]
    return value if isinstance(value, list) else [value]


def _xml_arguments(body: str) -> dict[str, str]:
    if _XML_ARGUMENT.sub("", body).strip():
        raise ValueError("an argument is never closed")
    return dict(_XML_ARGUMENT.findall(body))


def _calls_in(value: object) -> list[NativeCall]:
    """Read calls from one object with a name and arguments, or from a list of them."""
    calls = []
    for fields in _listed(value):
        if isinstance(fields, dict) and isinstance(fields.get("function"), dict):
            fields = fields["function"]
        if not isinstance(fields, dict) or "name" not in fields or fields.keys().isdisjoint(_ARGUMENT_KEYS):
            raise ValueError("it is not a call")
        arguments = next(fields[key] for key in _ARGUMENT_KEYS if key in fields)
        calls.append(NativeCall("", str(fields["name"]), jsontext.dumps(arguments)))
    return calls
