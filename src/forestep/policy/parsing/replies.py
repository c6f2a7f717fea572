"""Reading a text reply as a step. When in doubt it runs nothing, and tells the model why."""

import json
import re
from collections.abc import Sequence
from typing import Any

from forestep.answers.thinking import without_thinking
from forestep.core import jsontext
from forestep.core.environment import ToolSpec
from forestep.core.errors import Unusable
from forestep.core.graph import Call, Step
from forestep.policy.parsing import sections
from forestep.policy.parsing.calls import checked_call, find_tool, read_call
from forestep.policy.parsing.sections import Section

CUT_OFF = "The reply was cut off before its end, so nothing ran. Write a shorter one."

_NO_ACTION = re.compile(r"\W*(none|n/?a|null|nothing|no (action|tool)s?\b.*|(final[ _])?answer)?\W*", re.I)
_FINISH = re.compile(r"\W*(?:finish|(?:final[ _])?answer)\W?\s*(?:\[(.*)\]|\((.*)\)|:(.*))?\W*", re.I | re.DOTALL)
_TOOL_NAME = re.compile(r"[`*\"'\[ ]*([^\W\d][\w.-]*)(?<!\.)[`*\"'\]]*[ ]*:?")
_WHOLE_FENCE = re.compile(r"```\w*[ \t]*\n(.*)\n```", re.DOTALL)
_BOLD_LINE = re.compile(r"^\*\*((?:Final Answer|Action|Thought): .+)\*\*[ \t]*$", re.MULTILINE | re.IGNORECASE)
_JSON_STARTS = re.compile(r"(?:^|<tool_call>|```json)[ \t]*(?=\{)", re.MULTILINE)


def read_reply(reply: str, tools: Sequence[ToolSpec] | None, *, cut_off: bool = False) -> Step:
    """The step that a reply asks for. With `tools=None`, actions are plain-text commands. Raises `Unusable`."""
    reply = _BOLD_LINE.sub(r"\1", without_thinking(reply))
    if fenced := _WHOLE_FENCE.fullmatch(reply):
        reply = fenced[1]
    if not reply:
        raise Unusable("The reply was empty.")
    parts = sections.split(reply)
    decision = next((place for place, part in enumerate(parts) if _decides(part, tools)), None)
    before = parts[:decision]
    if any(part.label == "observation" for part in before):
        raise Unusable("Never write an observation yourself. Write the action, then stop and wait for its result.")
    step = _json_step(reply, tools) if decision is None else _labelled_step(reply, parts[decision:], tools)
    if cut_off and not (step.calls and parts[-1].label not in ("", "action", "input") and decision is not None):
        raise Unusable(CUT_OFF)
    if decision is not None:
        step.thought = "\n".join(part.text for part in before if part.label in ("", "thought") and part.text)
    step.verdict = next((sections.read_verdict(part.text) for part in before if part.label == "matched"), None)
    for part in parts if step.calls else ():
        if part.label == "observation":
            break
        if part.label == "predictions":
            step.predictions = sections.read_predictions(part.text)
    return step


def asks_for_step(reply: str) -> bool:
    """Whether a reply follows the text format, rather than being prose."""
    opening = [part for part in sections.split(reply) if part.label or part.text][:1]
    return "<tool_call>" in reply or any(part.label in ("thought", "action", "answer", "matched") for part in opening)


def _decides(part: Section, tools: Sequence[ToolSpec] | None) -> bool:
    if part.label == "action":
        named = part.text.lower() in (tool.name.lower() for tool in tools or ())
        return named or not _NO_ACTION.fullmatch(part.text)
    return part.label == "answer" or (part.label == "input" and bool(tools))


def _labelled_step(reply: str, parts: list[Section], tools: Sequence[ToolSpec] | None) -> Step:
    first, *rest = parts
    if first.label == "input":  # It follows `Action: Final Answer`, or no action at all.
        if not re.search(r"answer\W*$", reply[: first.start], re.IGNORECASE):
            raise Unusable("The action does not name a tool.")
        return answer_step(first.text)
    if first.label == "answer":
        # An answer given before the result of its own action is a guess, so the action wins.
        acting = [place for place, part in enumerate(rest) if part.label == "action" and _names_tool(part, tools)]
        if acting and not any(part.label == "question" for part in rest[: acting[0]]):
            return _labelled_step(reply, rest[acting[0] :], tools)
        end = next((part.start for part in rest if part.label in ("predictions", "thought", "question")), len(reply))
        return answer_step(re.split(r"[:\uff1a](?:[*_]{2,3}(?=\s))?", reply[first.start : end], maxsplit=1)[1])
    if not _names_tool(first, tools) and (finish := _FINISH.fullmatch(first.text)):
        written = next((part.text for part in rest[:1] if part.label in ("input", "answer")), "")
        return answer_step("".join(filter(None, finish.groups())) or written)
    if tools is None:
        return Step("step", calls=[Call.of_command(first.text.splitlines()[0].strip("`* "))])
    calls = []
    for part, following in zip(parts, [*rest, None], strict=True):
        if part.label == "action" and _decides(part, tools):
            calls += _calls(part.text, following.text if following and following.label == "input" else None, tools)
        elif part.label != "input":
            break  # Whatever comes after a new thought or an observation rests on results that the model imagined.
    return Step("step", calls=calls)


def _names_tool(part: Section, tools: Sequence[ToolSpec] | None) -> bool:
    name = _TOOL_NAME.match(part.text)
    return name is not None and name[1].lower() in (tool.name.lower() for tool in tools or ())


def _calls(action: str, written: str | None, tools: Sequence[ToolSpec]) -> list[Call]:
    if fenced := _WHOLE_FENCE.match(action):
        action = fenced[1].strip()
    if action.startswith("{"):
        if calls := _json_step(action, tools).calls:
            return calls
        raise Unusable("The action does not name a tool.")
    name = _TOOL_NAME.match(action)
    if name is None:
        raise Unusable("The action does not begin with the name of a tool.")
    tool, inline = find_tool(name[1], tools), action[name.end() :].strip()
    if written is not None and not re.match(r"[(\[{]\s*[^\s)\]}]", inline):
        return [read_call(tool, written)]
    if inline and not inline.startswith(("(", "[", "{", "`", '"')) and not name[0].endswith(":"):
        raise Unusable(f"Write the arguments of {tool.name} as a JSON object in brackets, straight after its name.")
    return [read_call(tool, inline, inline=True)]


def _json_step(reply: str, tools: Sequence[ToolSpec] | None) -> Step:
    """Some models answer with a JSON object, or with their own <tool_call> tags, whatever they are asked."""
    objects, end = [], 0
    for start in _JSON_STARTS.finditer(reply):
        if start.start() >= end:
            try:
                written = jsontext.bracketed(reply[start.end() :])
                objects.append(jsontext.loads(written))
            except ValueError as error:
                raise Unusable(f"The JSON cannot be read: {error}.") from None
            end = start.end() + len(written)
    if not objects:
        raise Unusable("The reply has neither an action nor a final answer.")
    steps = [_object_step(each, tools or ()) for each in (objects if "<tool_call>" in reply else objects[:1])]
    steps[0].calls = [call for step in steps for call in step.calls] if steps[0].calls else []
    return steps[0]


def _object_step(fields: dict[str, Any], tools: Sequence[ToolSpec]) -> Step:
    nested = _first(fields, "action", "function")
    action = nested if isinstance(nested, dict) else fields
    name = str(_first(action, "tool_name", "tool", "name", "action") or "")
    args = _first(action, "tool_input", "action_input", "arguments", "args", "parameters", "input")
    finished = str(fields.get("is_done")).lower()
    named = name in (tool.name for tool in tools) or not _NO_ACTION.fullmatch(name)
    if named and (finished != "true" or name in (tool.name for tool in tools)):
        tool = find_tool(name, tools)
        call = read_call(tool, args) if isinstance(args, str) else checked_call(tool, {} if args is None else args)
        step = Step("step", calls=[call])
    elif finished == "false":
        raise Unusable("The reply is not done, yet it names no tool.")
    else:
        answer = _first(fields, "answer", "final_answer")
        step = answer_step(args if answer is None and name else answer)
    step.thought = str(fields.get("thought") or "")
    return step


def _first(fields: dict[str, Any], *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def answer_step(answer: Any) -> Step:
    text = answer.strip() if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    if answer is None or not text:
        raise Unusable("The final answer is missing. Give it, or take an action.")
    return Step("answer", answer=text)
