"""Tool calls in a model's own markup, which its server should have parsed and left in the text instead."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from forestep.core import jsontext
from forestep.core.model import NativeCall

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


def leaked_calls(text: str, tools: Collection[str]) -> list[NativeCall]:
    """Return the calls that the model surely meant to make, or none if any is unreadable or they are only quoted."""
    markup = _MARKUP.search(text)
    with suppress(ValueError, RecursionError):
        if markup is None:
            return _bare_json_calls(_FENCE.sub("", text).strip(), tools)
        if "`" not in text[: markup.start()]:
            return list(_marked_calls(text))
    return []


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
    return _MARKUP.search(text) is not None


def _bare_json_calls(text: str, tools: Collection[str]) -> list[NativeCall]:
    """Read calls that have no markup. They must be the whole reply and name real tools, as an answer may be JSON."""
    if not text.startswith(("{", "[")) or jsontext.bracketed(text) != text:
        return []
    calls = _calls_in(jsontext.loads(text))
    return calls if all(call.name.removeprefix("functions.") in tools for call in calls) else []


def _marked_calls(text: str) -> Iterator[NativeCall]:
    """Yield the calls in markup. Each is sought after the one before, so that markup in an argument stays text."""
    while starts := [found for pattern in (_NAMED_JSON, _TAGGED_JSON, _XML_CALL) if (found := pattern.search(text))]:
        first = min(starts, key=lambda found: found.start())
        if "<tool_response>" in text[: first.start()]:
            return  # What follows rests on a result that the model imagined.
        text = text[first.end() :]
        if first.re is _XML_CALL:
            yield NativeCall("", first[1], json.dumps(_xml_arguments(first[2])))
            continue
        written = jsontext.bracketed(text)
        text = text[len(written) :]
        if first.re is _NAMED_JSON:
            yield NativeCall("", "".join(first.groups(default="")), written)
        else:
            yield from _calls_in(jsontext.loads(written))


def _xml_arguments(body: str) -> dict[str, str]:
    if _XML_ARGUMENT.sub("", body).strip():
        raise ValueError("an argument is never closed")
    return dict(_XML_ARGUMENT.findall(body))


def _calls_in(value: object) -> list[NativeCall]:
    """Read calls from one object with a name and arguments, or from a list of them."""
    if isinstance(value, dict) and "tool_calls" in value:
        value = value["tool_calls"]
    calls = []
    for fields in value if isinstance(value, list) else [value]:
        if isinstance(fields, dict) and isinstance(fields.get("function"), dict):
            fields = fields["function"]
        if not isinstance(fields, dict) or "name" not in fields or fields.keys().isdisjoint(_ARGUMENT_KEYS):
            raise ValueError("it is not a call")
        arguments = next(fields[key] for key in _ARGUMENT_KEYS if key in fields)
        calls.append(NativeCall("", str(fields["name"]), jsontext.dumps(arguments)))
    return calls
