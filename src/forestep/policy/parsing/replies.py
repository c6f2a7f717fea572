"""Reading a text reply as a step. When in doubt it runs nothing, and tells the model why."""

import json
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from forestep.core import jsontext
from forestep.core.errors import Unusable
from forestep.core.graph import Call, Prediction, Step
from forestep.core.model import ToolSpec
from forestep.core.thinking import without_thinking
from forestep.policy.parsing.calls import checked_call, find_tool, read_call
from forestep.policy.parsing.leaked_calls import has_markup, marked_calls
from forestep.policy.parsing.plain_replies import is_for_user, mentions_call
from forestep.policy.parsing.sections import Section, split_sections
from forestep.policy.preact import read_predictions, read_verdict

CUT_OFF = "The reply was cut off before its end, so nothing ran. Write a shorter one."

_FINISH = re.compile(
    r"\W*+(?:finish|(?:final[ _])?answer)\W?\s*+(?:\[(.*)\]|\((.*)\)|:(.*))?\W{0,40}", re.I | re.DOTALL
)
_TOOL_NAME = re.compile(r"[`*\"'\[ ]*([^\W\d][\w.-]*)(?<!\.)[`*\"'\]]*[ ]*:?")
_WHOLE_FENCE = re.compile(r"```\w*[ \t]*\n(.*)\n```", re.DOTALL)
_BOLD_LINE = re.compile(r"^\*\*((?:Final Answer|Action|Thought): .+)\*\*[ \t]*$", re.MULTILINE | re.IGNORECASE)
_ENDS_WITH_ANSWER = re.compile(r"answer\W*$", re.IGNORECASE)
_LABEL_COLON = re.compile(r"[:\uff1a](?:[*_]{2,3}(?=\s|$))?")
_FILLED_BRACKET = re.compile(r"[(\[{]\s*[^\s)\]}]")
_JSON_START = re.compile(r"(?:^|```json)[ \t]*(?=\{)", re.MULTILINE)
_NO_ACTION = re.compile(r"\W*+(none|n/?a|null|nothing|no (action|tool)s?\b.*|(final[ _])?answer)?\W*", re.I)
"""What models write in place of a tool's name when they want none."""


def read_reply(reply: str, tools: Sequence[ToolSpec] | None, *, cut_off: bool = False, may_ask: bool = False) -> Step:
    """Return the step that a reply asks for, or raise `Unusable`.

    Args:
        tools: With None, actions are plain text.
        may_ask: Words that are plainly meant for the user count as the answer, though they lack its label.
    """
    reply = _markup_as_actions(_unwrapped(reply), tools)
    if not reply:
        raise Unusable("The reply was empty.")
    sections = split_sections(reply)
    preamble, decision = _split_at_decision(sections, tools)
    if _first_labelled(preamble, "observation"):
        raise Unusable("Never write an observation yourself. Write the action, then stop and wait for its result.")
    if decision:
        step = _labelled_step(reply, decision, tools)
        step.thought = _thought(preamble)
    elif may_ask and not mentions_call(reply) and (said := _said_to_user(sections)):
        step = said
    else:
        step = _read_json_reply(reply, tools or ())
    if cut_off and not _calls_are_complete(step, decision):
        raise Unusable(CUT_OFF)
    if matched := _first_labelled(preamble, "matched"):
        step.verdict = read_verdict(matched.text)
    if step.calls:
        step.predictions = _predictions(sections)
    return step


def answer_step(answer: Any) -> Step:
    """Return the step that gives this answer. One that is not text is given as JSON."""
    text = answer.strip() if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    if answer is None or not text:
        raise Unusable("The final answer is missing. Give it, or take an action.")
    return Step("answer", answer=text)


def asks_for_step(reply: str) -> bool:
    """Say whether a reply follows the text format, rather than being prose."""
    return "<tool_call>" in reply or has_labels(reply)


def has_labels(reply: str) -> bool:
    """Say whether a reply begins with one of the text format's labels."""
    for section in split_sections(reply):
        if section.label or section.text:
            return section.label in ("thought", "action", "answer", "matched")
    return False


def _unwrapped(reply: str) -> str:
    """Strip a reply's thinking, bold marks around whole lines, and a code fence around all of it."""
    reply = _BOLD_LINE.sub(r"\1", without_thinking(reply))
    if fenced := _WHOLE_FENCE.fullmatch(reply):
        return fenced[1]
    return reply


def _markup_as_actions(reply: str, tools: Sequence[ToolSpec] | None) -> str:
    """Rewrite calls in a model's own markup as `Action:` lines, unless the reply gives its decision in another way."""
    marked = marked_calls(reply)
    if marked is None or tools is None:
        return reply
    _, earlier_decision = _split_at_decision(split_sections(marked.before), tools)
    _, *later = split_sections(marked.after)
    if earlier_decision or (later and later[0].label in ("action", "input")):
        return reply
    actions = [f"Action: {jsontext.dumps(call)}" for call in marked.calls]
    return "\n".join([marked.before, *actions, marked.after[later[0].start :] if later else ""])


def _split_at_decision(
    sections: list[Section], tools: Sequence[ToolSpec] | None
) -> tuple[list[Section], list[Section]]:
    """Return the sections before the first action or answer, and those from it on."""
    for index, section in enumerate(sections):
        if _is_decision(section, tools):
            return sections[:index], sections[index:]
    return sections, []


def _is_decision(section: Section, tools: Sequence[ToolSpec] | None) -> bool:
    if section.label == "action":
        return _is_tool_name(section.text, tools) or not _NO_ACTION.fullmatch(section.text)
    if section.label == "input":
        return bool(tools)
    return section.label == "answer"


def _first_labelled(sections: list[Section], *labels: str) -> Section | None:
    for section in sections:
        if section.label in labels:
            return section
    return None


def _thought(preamble: list[Section]) -> str:
    return "\n".join(section.text for section in preamble if section.label in ("", "thought") and section.text)


def _said_to_user(sections: list[Section]) -> Step | None:
    """Read a reply that speaks to the user as a whole, or in one line after a thought of one line.

    With more lines after a label, there is no telling where the thought ends.
    """
    if any(section.label not in ("", "matched", "thought") for section in sections):
        return None
    *earlier, last = sections
    said = last.text
    if last.label:
        first_line, _, rest = last.text.partition("\n")
        earlier.append(last._replace(text=first_line.strip()))
        said = rest.strip()
        if "\n" in said:
            return None
    return Step("answer", thought=_thought(earlier), answer=said) if is_for_user(said) else None


def _calls_are_complete(step: Step, decision: list[Section]) -> bool:
    """Say whether the reply went on to another section after its calls, so that no cut can have shortened them."""
    if not step.calls or not decision:
        return False
    return decision[-1].label not in ("action", "input")


def _predictions(sections: list[Section]) -> list[Prediction]:
    """Return the last predictions that were written before any imagined observation."""
    predictions = []
    for section in sections:
        if section.label == "observation":
            break
        if section.label == "predictions":
            predictions = read_predictions(section.text)
    return predictions


def _labelled_step(reply: str, decision: list[Section], tools: Sequence[ToolSpec] | None) -> Step:
    first, *rest = decision
    if first.label == "input":  # It follows `Action: Final Answer`, or no action at all.
        if not _ENDS_WITH_ANSWER.search(reply[: first.start]):
            raise Unusable("The action does not name a tool.")
        return answer_step(first.text)
    if first.label == "answer":
        # An answer given before the result of its own action is a guess, so the action wins.
        if action := _from_next_action(rest, tools):
            return _labelled_step(reply, action, tools)
        return answer_step(_answer_text(reply, first, rest))
    finish = _FINISH.fullmatch(first.text)
    if finish and not _starts_with_tool(first, tools):
        return answer_step(_finish_text(finish, rest))
    if tools is None:
        command = first.text.splitlines()[0].strip("`* ")
        return Step("step", calls=[Call.of_command(command)])
    return Step("step", calls=_consecutive_calls(decision, tools))


def _from_next_action(sections: list[Section], tools: Sequence[ToolSpec] | None) -> list[Section]:
    """Return the sections from the first call of a tool on, or none if a new question comes before any."""
    for index, section in enumerate(sections):
        if section.label == "question":
            break
        if section.label == "action" and _starts_with_tool(section, tools):
            return sections[index:]
    return []


def _answer_text(reply: str, answer: Section, later: list[Section]) -> str:
    """Return the answer as written. It is cut from the reply, since a line of it may look like a label."""
    ending = _first_labelled(later, "predictions", "thought", "question")
    end = ending.start if ending else len(reply)
    _label, text = _LABEL_COLON.split(reply[answer.start : end], maxsplit=1)
    return text


def _finish_text(finish: re.Match[str], later: list[Section]) -> str:
    """Return the answer in `Action: Finish[42]`, or else in the section that follows."""
    if inline := "".join(finish.groups(default="")):
        return inline
    if later and later[0].label in ("input", "answer"):
        return later[0].text
    return ""


def _consecutive_calls(decision: list[Section], tools: Sequence[ToolSpec]) -> list[Call]:
    calls = []
    for section, following in zip_longest(decision, decision[1:]):
        if section.label == "input":
            continue  # It was read with its action.
        if section.label != "action" or not _is_decision(section, tools):
            break  # Whatever comes after a new thought or an observation rests on results that the model imagined.
        action_input = None
        if following and following.label == "input":
            action_input = following.text
        calls += _read_action(section.text, action_input, tools)
    return calls


def _read_action(action: str, action_input: str | None, tools: Sequence[ToolSpec]) -> list[Call]:
    if fenced := _WHOLE_FENCE.match(action):
        action = fenced[1].strip()
    if action.startswith("{"):
        if calls := _read_json_reply(action, tools).calls:
            return calls
        raise Unusable("The action does not name a tool.")
    name = _TOOL_NAME.match(action)
    if name is None:
        raise Unusable("The action does not begin with the name of a tool.")
    tool = find_tool(name[1], tools)
    inline = action[name.end() :].strip()
    if action_input is not None and not _FILLED_BRACKET.match(inline):
        return [read_call(tool, action_input)]
    is_set_off = inline.startswith(("(", "[", "{", "`", '"')) or name[0].endswith(":")
    if inline and not is_set_off:
        raise Unusable(f"Write the arguments of {tool.name} as a JSON object in brackets, straight after its name.")
    return [read_call(tool, inline, inline=True)]


def _starts_with_tool(section: Section, tools: Sequence[ToolSpec] | None) -> bool:
    name = _TOOL_NAME.match(section.text)
    return name is not None and _is_tool_name(name[1], tools)


def _is_tool_name(name: str, tools: Sequence[ToolSpec] | None) -> bool:
    return any(tool.name.lower() == name.lower() for tool in tools or ())


# Some models reply with a JSON object, whatever they are asked.


def _read_json_reply(reply: str, tools: Sequence[ToolSpec]) -> Step:
    """Read the reply's first object as a step. One inside markup is a call that `marked_calls` has turned down."""
    opening = _JSON_START.search(reply)
    if has_markup(reply[: opening.start()] if opening else reply):
        raise Unusable("The call is broken, or only quoted, so nothing ran.")
    if opening is None:
        raise Unusable("The reply has neither an action nor a final answer.")
    try:
        fields = jsontext.loads(jsontext.bracketed(reply[opening.end() :]))
    except ValueError as error:
        raise Unusable(f"The JSON cannot be read: {error}.") from None
    return _object_step(fields, tools)


def _object_step(fields: dict[str, Any], tools: Sequence[ToolSpec]) -> Step:
    action = _first_given(fields, "action", "function")
    if not isinstance(action, dict):
        action = fields
    name = str(_first_given(action, "tool_name", "tool", "name", "action") or "")
    args = _first_given(action, "tool_input", "action_input", "arguments", "args", "parameters", "input")
    is_done = str(fields.get("is_done")).lower()
    names_known_tool = any(tool.name == name for tool in tools)
    means_to_act = is_done != "true" and not _NO_ACTION.fullmatch(name)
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
    return checked_call(tool, {} if args is None else args)


def _first_given(fields: dict[str, Any], *names: str) -> Any:
    """Return the value of the first of these fields that is there and not null."""
    for name in names:
        if fields.get(name) is not None:
            return fields[name]
    return None
