"""Tool calls in the provider's own format.

Many models write no text beside such a call, so the thought and the predictions travel as extra arguments.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from pydantic_core import from_json

from forestep.core import jsontext
from forestep.core.errors import Unusable
from forestep.core.graph import Call, Step
from forestep.core.model import Message, NativeCall, Reply, Request, ToolSpec
from forestep.core.prompts import render
from forestep.core.schema import portable
from forestep.core.thinking import without_thinking
from forestep.policy import preact
from forestep.policy.formats.dialogue import QUESTION, Dialogue, alternating, as_note
from forestep.policy.formats.text import example_turns
from forestep.policy.parsing.calls import checked_call, find_tool
from forestep.policy.parsing.leaked_calls import holds_call, leaked_calls
from forestep.policy.parsing.replies import CUT_OFF, answer_step, asks_for_step, has_labels, read_reply
from forestep.policy.policies import Policy
from forestep.policy.truncation import Truncation

_EXTRAS: dict[str, dict[str, Any]] = {
    "matched_prediction": preact.VERDICT_ARGUMENT,
    "thought": {"type": "string", "description": "What you know so far, and why this is the next step."},
    "predictions": preact.PREDICTIONS_ARGUMENT,
}
_WANTED_ON_EVERY_TURN = ("reasoning_content", "reasoning_items", "phase", "fallback")
"""DeepSeek's and Kimi's reasoning, the phase of OpenAI's messages, and which fallback model they came from."""
_PLACEHOLDERS = {"integer": 0, "string": "", "array": []}


class NativeDialogue(Dialogue):
    """Steps as native tool calls. The answer is a call too, to a tool of our own."""

    def request(self, path: list[Step], truncation: Truncation) -> Request:
        system = self._system_for(path) if truncation.examples else self._system_message(examples=[])
        messages = [system, *self._history(path, truncation)]
        return Request(alternating(messages), tools=self._offered_tools)

    @property
    def _user_label(self) -> str:
        """A user's message needs no label, since results come in messages of another role."""
        return "" if self.setup.conversational else QUESTION

    def _system_for(self, path: list[Step]) -> Message:
        learned = []
        for example in self._recall(path):
            turns = example_turns(example, self.policy, self.setup)
            learned.append("\n".join(message.content for message in turns))
        return self._system_message([*self._notes, *learned]) if learned else self._system

    @cached_property
    def _notes(self) -> list[str]:
        return [as_note(example, self.policy) for example in self.setup.examples]

    @cached_property
    def _system(self) -> Message:
        return self._system_message(self._notes)

    def _system_message(self, examples: list[str]) -> Message:
        prompt = render(
            "policy/formats/prompts/native",
            policy=self.policy,
            setup=self.setup,
            names=self._extra_names,
            prediction_request=preact.ask_in_calls(self._extra_names) if self.policy.predicts else "",
            finish=self._answer_tool.name,
            notes=examples,
        )
        return Message("system", prompt)

    @cached_property
    def _extra_names(self) -> dict[str, str]:
        """What each extra argument is called, keeping clear of the tools' own parameters."""
        taken: set[str] = set()
        for tool in self.setup.tools or ():
            taken.update(tool.parameters.get("properties", {}))
        return {extra: _unused(extra, taken) for extra in _extras_of(self.policy)}

    @cached_property
    def _answer_tool(self) -> ToolSpec:
        """The tool that the model calls to give its answer."""
        answer: dict[str, Any] = {"type": "string"}
        if self.setup.output:
            answer = dict(self.setup.output.schema)
        parameters = {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}
        if "$defs" in answer:
            parameters["$defs"] = answer.pop("$defs")  # References are resolved from the top of a schema.
        taken = {tool.name for tool in self.setup.tools or ()}
        return ToolSpec(_unused("final_answer", taken), "Give the answer and finish.", parameters)

    @cached_property
    def _offered_tools(self) -> tuple[ToolSpec, ...]:
        tools = list(self.setup.tools or ())
        if self.setup.takes_answer:
            tools.append(self._answer_tool)
        return tuple(map(self._with_extras, tools))

    def _with_extras(self, tool: ToolSpec) -> ToolSpec:
        # Models write arguments in the schema's order: the thought must come before the action, predictions after.
        before = {}
        after = {}
        for extra, name in self._extra_names.items():
            if extra != "predictions":
                before[name] = _EXTRAS[extra]
            elif tool is not self._answer_tool:
                after[name] = _EXTRAS[extra]
        properties = before | tool.parameters.get("properties", {}) | after
        required = [*before, *tool.parameters.get("required", ()), *after]
        parameters = tool.parameters | {"properties": properties, "required": required}
        offered = ToolSpec(tool.name, self.setup.description_of(tool), portable(parameters))
        offered.placeholders = {name: _PLACEHOLDERS[schema["type"]] for name, schema in (before | after).items()}
        return offered

    def read_partial(self, reply: Reply) -> Step | None:
        """Read only a call to the tool that answers. Plain text may still turn out to be a thought before a call."""
        if [call.name for call in reply.calls] != [self._answer_tool.name]:
            return None
        try:
            arguments = from_json(reply.calls[0].arguments, allow_partial="trailing-strings")
        except ValueError:
            return None
        if not isinstance(arguments, dict) or not isinstance(arguments.get("answer"), str):
            return None
        verdict = preact.read_verdict(arguments.get(self._extra_names.get("matched_prediction")))
        return Step("answer", answer=arguments["answer"].strip(), verdict=verdict)

    def read(self, reply: Reply, parent: Step) -> Step:
        """Read a reply, and keep what its service wants back even from a turn without calls."""
        step = super().read(reply, parent)
        if step.raw is None and reply.raw:
            step.raw = {name: reply.raw[name] for name in _WANTED_ON_EVERY_TURN if reply.raw.get(name)} or None
        return step

    def _read(self, reply: Reply) -> Step:
        if reply.cut_off:
            raise Unusable(CUT_OFF)
        text = without_thinking(reply.text)
        if reply.calls:
            return self._read_calls(reply.calls, Step("step", thought=text, raw=reply.raw))
        names = [tool.name for tool in self._offered_tools]
        if not has_labels(text) and (leaked := leaked_calls(text, names)):
            return self._read_calls(leaked, Step("step"))
        if asks_for_step(text):
            return read_reply(text, self.setup.tools, may_ask=self.setup.may_ask)
        if holds_call(text, names):
            finish = self._answer_tool.name if self.setup.takes_answer else None
            raise Unusable(render("policy/formats/prompts/leaked_call", finish=finish))
        return answer_step(text)

    def _read_calls(self, calls: Sequence[NativeCall], step: Step) -> Step:
        for native in calls:
            step.calls.append(self._read_call(native, step))

        answers = [call for call in step.calls if call.tool == self._answer_tool.name]
        only_answers = len(answers) == len(step.calls)
        if only_answers and not answers[0].failed:
            answer = answer_step(answers[0].args["answer"]).answer
            return Step("answer", thought=step.thought, answer=answer, verdict=step.verdict)
        for call in answers:
            call.failed = True
            call.observation = call.observation or "Error: read the results of your other calls before you answer."

        if all(call.failed for call in step.calls):
            step.kind = "rejected"
            step.notice = " ".join(call.observation or "" for call in step.calls)
        return step

    def _read_call(self, native: NativeCall, step: Step) -> Call:
        """Read one call, and move its extra arguments to `step`.

        A faulty call gets its error as its result, so that the others can still run.
        """
        args: Any = {}
        try:
            tool = find_tool(native.name, [*(self.setup.tools or ()), self._answer_tool])
            args = _parse_arguments(native.arguments, tool)
            if isinstance(args, dict):
                extras = {extra: args.pop(name, None) for extra, name in self._extra_names.items()}
                _record_extras(extras, step)
            call = checked_call(tool, args)
        except Unusable as problem:
            written = args if isinstance(args, dict) else {}
            call = Call(native.name, written, observation=f"Error: {problem}", failed=True)
        call.id = native.id
        return call

    def step_messages(self, step: Step, *, with_predictions: bool) -> Iterator[Message]:
        if not step.calls:
            yield Message("assistant", step.answer or "", raw=step.raw)
            return
        first, *others = step.calls
        calls = [_native_call(first, self._arguments_with_extras(step, with_predictions=with_predictions))]
        for call in others:
            calls.append(_native_call(call, call.args))
        yield Message("assistant", "", tuple(calls), raw=step.raw)
        for call in step.calls:
            yield Message("tool", call.result, call_id=call.id, files=call.files)

    def as_reply(self, step: Step) -> Message:
        """An answer is asked for as a call, though later prompts show it as text."""
        if not step.calls:
            text = step.answer or ""
            answer = self.setup.output.as_json(text) if self.setup.output else text
            step = replace(step, calls=[Call(self._answer_tool.name, {"answer": answer}, id=f"call_{step.depth}_0")])
        return super().as_reply(step)

    def _arguments_with_extras(self, step: Step, *, with_predictions: bool) -> dict[str, Any]:
        """Return the arguments of a step's first call, which carries the extras for the whole step."""
        names = self._extra_names
        arguments: dict[str, Any] = {}
        if "matched_prediction" in names and step.verdict is not None:
            arguments[names["matched_prediction"]] = step.verdict
        # A thought that was written beside the call is replayed there, with the provider's own message.
        thought_is_beside_call = step.raw is not None and step.raw.get("content") == step.thought
        if "thought" in names and step.thought and not thought_is_beside_call:
            arguments[names["thought"]] = step.thought
        arguments.update(step.calls[0].args)
        if with_predictions and step.predictions:
            arguments[names["predictions"]] = [asdict(prediction) for prediction in step.predictions]
        return arguments


def _extras_of(policy: Policy) -> list[str]:
    if policy.predicts:
        return list(_EXTRAS)
    if policy.thinks:
        return ["thought"]
    return []


def _native_call(call: Call, arguments: dict[str, Any]) -> NativeCall:
    name = re.sub(r"[^\w-]", "_", call.tool)[:64]  # A service refuses a name that no tool could have.
    return NativeCall(call.id, name, json.dumps(arguments, ensure_ascii=False))


def _parse_arguments(written: str, tool: ToolSpec) -> Any:
    try:
        args = jsontext.loads(written.strip() or "{}")
        if isinstance(args, str):  # The JSON was encoded twice.
            args = jsontext.loads(args)
    except ValueError as error:
        raise Unusable(f"The arguments of {tool.name} cannot be read: {error}.") from None
    return {} if args is None else args


def _record_extras(extras: dict[str, Any], step: Step) -> None:
    """Add one call's extra arguments to its step. What an earlier call already said is not repeated."""
    thought = str(extras.get("thought") or "").strip()
    if thought not in step.thought:
        step.thought = f"{step.thought}\n{thought}".strip()
    if step.verdict is None:
        step.verdict = preact.read_verdict(extras.get("matched_prediction"))
    predictions = preact.read_predictions_argument(extras.get("predictions"))
    step.predictions += [prediction for prediction in predictions if prediction not in step.predictions]


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name = f"agent_{name}"
    return name
