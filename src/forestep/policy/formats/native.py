"""Tool calls in the provider's own format.

Many models write no text beside such a call, so the thought and the predictions travel as extra arguments.
"""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from forestep.answers.thinking import without_thinking
from forestep.core import jsontext
from forestep.core.environment import ToolSpec
from forestep.core.errors import Unusable
from forestep.core.graph import Call, Prediction, Step
from forestep.core.model import Message, NativeCall, Reply, Request
from forestep.policy.formats.dialogue import Dialogue, alternating
from forestep.policy.parsing import sections
from forestep.policy.parsing.calls import checked_call, find_tool
from forestep.policy.parsing.replies import CUT_OFF, answer_step, asks_for_step, read_reply
from forestep.policy.truncation import Truncation
from forestep.prompts import render

_PREDICTION = {
    "type": "object",
    "properties": {"outcome": {"type": "string"}, "plan": {"type": "string"}},
    "required": ["outcome", "plan"],
}
_EXTRAS: dict[str, dict[str, Any]] = {
    "matched_prediction": {"type": "integer", "description": "Which of your last predictions came true; 0 if none."},
    "thought": {"type": "string", "description": "What you know so far, and why this is the next step."},
    "predictions": {"type": "array", "items": _PREDICTION, "description": "Likely outcomes, with a plan for each."},
}


class NativeDialogue(Dialogue):
    def request(self, path: list[Step], truncation: Truncation) -> Request:
        system = self._system if truncation.examples else self._instruct(examples=[])
        return Request(alternating([system, *self._history(path, truncation)]), tools=self._offered)

    @cached_property
    def _system(self) -> Message:
        return self._instruct(list(self.setup.examples))

    def _instruct(self, examples: list[str]) -> Message:
        values = {"names": self._names, "finish": self._finish.name, "notes": examples}
        return Message("system", render("native", policy=self.policy, setup=self.setup, **values))

    @cached_property
    def _names(self) -> dict[str, str]:
        """What each extra argument is called, keeping clear of the tools' own parameters."""
        taken = {name for tool in self.setup.tools or () for name in tool.parameters.get("properties", {})}
        wanted = list(_EXTRAS) if self.policy.predicts else ["thought"] if self.policy.thinks else []
        return {extra: _unused(extra, taken) for extra in wanted}

    @cached_property
    def _finish(self) -> ToolSpec:
        answer: dict[str, Any] = dict(self.setup.output.schema) if self.setup.output else {"type": "string"}
        definitions = {"$defs": answer.pop("$defs")} if "$defs" in answer else {}
        parameters = {"type": "object", "properties": {"answer": answer}, "required": ["answer"], **definitions}
        name = _unused("final_answer", {tool.name for tool in self.setup.tools or ()})
        return ToolSpec(name, "Give the answer and finish.", parameters)

    @cached_property
    def _offered(self) -> tuple[ToolSpec, ...]:
        tools = [*(self.setup.tools or ()), *([self._finish] if self.setup.takes_answer else [])]
        return tuple(map(self._with_extras, tools))

    def _with_extras(self, tool: ToolSpec) -> ToolSpec:
        # Models write arguments in the schema's order: the thought must come before the action, predictions after.
        before = {name: _EXTRAS[extra] for extra, name in self._names.items() if extra != "predictions"}
        predicts = self.policy.predicts and tool is not self._finish
        after = {self._names["predictions"]: _EXTRAS["predictions"]} if predicts else {}
        properties = before | tool.parameters.get("properties", {}) | after
        required = [*before, *tool.parameters.get("required", ()), *after]
        return ToolSpec(tool.name, tool.description, tool.parameters | {"properties": properties, "required": required})

    def _read(self, reply: Reply) -> Step:
        if reply.cut_off:
            raise Unusable(CUT_OFF)
        text = without_thinking(reply.text)
        if not reply.calls:
            return read_reply(text, self.setup.tools) if asks_for_step(text) else answer_step(text)
        step = Step("step", thought=text, raw=reply.raw)
        for native in reply.calls:
            step.calls.append(self._call(native, step))
        finishing = [call for call in step.calls if call.tool == self._finish.name]
        if len(finishing) == len(step.calls) and not finishing[0].failed:
            answer = answer_step(finishing[0].args["answer"]).answer
            return Step("answer", thought=step.thought, answer=answer, verdict=step.verdict)
        for call in finishing:
            call.failed = True
            call.observation = call.observation or "Error: read the results of your other calls before you answer."
        if all(call.failed for call in step.calls):
            step.kind, step.notice = "rejected", " ".join(call.observation or "" for call in step.calls)
        return step

    def _call(self, native: NativeCall, step: Step) -> Call:
        """One call. A faulty one gets its error as its result, so that the others can still run."""
        args: Any = {}
        try:
            tool = find_tool(native.name, [*(self.setup.tools or ()), self._finish])
            try:
                args = jsontext.loads(native.arguments.strip() or "{}")
                args = jsontext.loads(args) if isinstance(args, str) else args
            except ValueError as error:
                raise Unusable(f"The arguments of {tool.name} cannot be read: {error}.") from None
            if isinstance(args, dict):
                _take_extras({extra: args.pop(name, None) for extra, name in self._names.items()}, step)
            call = checked_call(tool, {} if args is None else args)
        except Unusable as problem:
            written = args if isinstance(args, dict) else {}
            call = Call(native.name, written, observation=f"Error: {problem}", failed=True)
        call.id = native.id
        return call

    def _turn(self, step: Step, *, with_predictions: bool) -> Iterator[Message]:
        if not step.calls:
            yield Message("assistant", step.answer or "")
            return
        said = {"matched_prediction": step.verdict, "thought": step.thought or None}
        if step.raw and step.raw.get("content") == step.thought:
            del said["thought"]  # It was written beside the call, and is replayed there.
        before = {
            self._names[extra]: value for extra, value in said.items() if value is not None and extra in self._names
        }
        predictions = [{"outcome": each.outcome, "plan": each.plan} for each in step.predictions]
        after = {self._names["predictions"]: predictions} if with_predictions and predictions else {}
        arguments = [before | step.calls[0].args | after, *(call.args for call in step.calls[1:])]
        calls = tuple(
            NativeCall(call.id, call.tool, json.dumps(args, ensure_ascii=False))
            for call, args in zip(step.calls, arguments, strict=True)
        )
        yield Message("assistant", "", calls, raw=step.raw)
        for call in step.calls:
            yield Message("tool", call.result, call_id=call.id)


def _take_extras(extras: dict[str, Any], step: Step) -> None:
    thought = str(extras.get("thought") or "").strip()
    if thought not in step.thought:
        step.thought = f"{step.thought}\n{thought}".strip()
    if step.verdict is None:
        step.verdict = sections.read_verdict(extras.get("matched_prediction"))
    step.predictions += [each for each in _predictions(extras.get("predictions")) if each not in step.predictions]


def _predictions(written: Any) -> list[Prediction]:
    if isinstance(written, str):
        try:
            written = jsontext.loads(written)
        except ValueError:
            return sections.read_predictions(written)
    return [
        Prediction(str(each.get("outcome", "")), str(each.get("plan", "")))
        if isinstance(each, dict)
        else sections.read_prediction(str(each))
        for each in (written if isinstance(written, list) else [written])
        if each
    ]


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name = f"agent_{name}"
    return name
