"""Reading a reply that is a JSON object or has <tool_call> tags, as some models write whatever they are asked."""

import re
from collections.abc import Sequence
from typing import Any

from forestep.core import jsontext
from forestep.core.errors import Unusable
from forestep.core.graph import Call, Step
from forestep.core.model import ToolSpec
from forestep.policy.parsing.calls import checked_call, find_tool, read_call
from forestep.policy.parsing.final_answer import NO_ACTION, answer_step

_JSON_STARTS = re.compile(r"(?:^|<tool_call>|```json)[ \t]*(?=\{)", re.MULTILINE)


def read_json_reply(reply: str, tools: Sequence[ToolSpec]) -> Step:
    """The step in the reply's first object. With <tool_call> tags, later objects add their calls to its call."""
    objects = _find_objects(reply)
    if not objects:
        raise Unusable("The reply has neither an action nor a final answer.")
    step = _object_step(objects[0], tools)
    if "<tool_call>" in reply:
        for fields in objects[1:]:
            later_step = _object_step(fields, tools)
            if step.calls:
                step.calls += later_step.calls
    return step


def _find_objects(reply: str) -> list[dict[str, Any]]:
    objects = []
    previous_end = 0
    for opening in _JSON_STARTS.finditer(reply):
        if opening.start() < previous_end:
            continue  # It is nested in the previous object.
        try:
            written = jsontext.bracketed(reply[opening.end() :])
            objects.append(jsontext.loads(written))
        except ValueError as error:
            raise Unusable(f"The JSON cannot be read: {error}.") from None
        previous_end = opening.end() + len(written)
    return objects


def _object_step(fields: dict[str, Any], tools: Sequence[ToolSpec]) -> Step:
    action = _first_given(fields, "action", "function")
    if not isinstance(action, dict):
        action = fields
    name = str(_first_given(action, "tool_name", "tool", "name", "action") or "")
    args = _first_given(action, "tool_input", "action_input", "arguments", "args", "parameters", "input")
    is_done = str(fields.get("is_done")).lower()
    names_known_tool = any(tool.name == name for tool in tools)
    means_to_act = is_done != "true" and not NO_ACTION.fullmatch(name)
    if names_known_tool or means_to_act:
        step = Step("step", calls=[_call(find_tool(name, tools), args)])
    elif is_done == "false":
        raise Unusable("The reply is not done, yet it names no tool.")
    else:
        answer = _first_given(fields, "answer", "final_answer")
        if answer is None and name:  # As in {"action": "Final Answer", "action_input": 42}.
            answer = args
        step = answer_step(answer)
    step.thought = str(fields.get("thought") or "")
    return step


def _call(tool: ToolSpec, args: Any) -> Call:
    if isinstance(args, str):
        return read_call(tool, args)
    if args is None:
        return checked_call(tool, {})
    return checked_call(tool, args)


def _first_given(fields: dict[str, Any], *names: str) -> Any:
    """The value of the first of these fields that is there and not null."""
    for name in names:
        if fields.get(name) is not None:
            return fields[name]
    return None
