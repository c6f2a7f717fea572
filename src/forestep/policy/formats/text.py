"""Tool calls written as text, which works with any model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from forestep.core.errors import Unusable
from forestep.core.graph import Step, admissible_after, files_of
from forestep.core.model import Message, Reply, Request
from forestep.core.prompts import render, transcripts
from forestep.core.thinking import without_thinking
from forestep.policy import preact
from forestep.policy.formats import grammar
from forestep.policy.formats.dialogue import QUESTION, Dialogue, alternating, as_turns, is_transcript, user_label
from forestep.policy.memory import LearnedExample
from forestep.policy.parsing.replies import CUT_OFF, read_reply
from forestep.policy.parsing.sections import split_sections
from forestep.policy.policies import Policy
from forestep.policy.rereading import ResultReader
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation

# A last line that may yet turn out to be a label, and an ending that may yet turn out to be a reasoning tag.
_UNDECIDED = re.compile(r"(\n(\*\*[^\n]*|[^\n:\uff1a]{0,30})|[<\[\u25c1][/|\w:>]{0,30})\Z")


class TextDialogue(Dialogue):
    """Steps as labelled lines. With `constrained`, each request carries a grammar that the model is held to."""

    def __init__(self, policy: Policy, setup: PromptSetup, *, constrained: bool = False) -> None:
        super().__init__(policy, setup)
        self.constrained = constrained

    def request(self, path: list[Step], truncation: Truncation) -> Request:
        messages = [self._system]
        if truncation.examples:
            messages += self._examples
            messages += learned_turns(self._recall(path), self.policy, self.setup)
        messages += self._history(path, truncation, after_examples=len(messages) > 1)
        if self.setup.rules.lists_admissible:
            commands = admissible_after(path)
            if commands:
                messages.append(Message("user", render("policy/formats/prompts/admissible", commands=commands)))
        reply_grammar = grammar.for_step(self.policy, self.setup, path) if self.constrained else None
        form = grammar.StepForm(self.policy, self.setup, path) if self.setup.tools else None
        stop = ("\nObservation:",)
        return Request(alternating(messages), stop=stop, grammar=reply_grammar, blank=self._blank, form=form)

    @cached_property
    def _blank(self) -> tuple[Message, ...]:
        return alternating([self._system, *self._examples, Message("user", "")])

    @cached_property
    def _system(self) -> Message:
        notes = [example for example in self.setup.examples if not is_transcript(example)]
        prompt = render(
            "policy/formats/prompts/text",
            policy=self.policy,
            setup=self.setup,
            prediction_request=preact.ask_in_text(self.setup.rules.outcomes) if self.policy.predicts else "",
            notes=notes,
        )
        return Message("system", prompt)

    @cached_property
    def _examples(self) -> list[Message]:
        """The setup's worked examples. General ones come first, unless it has a memory or its own show every tool."""
        own_examples = list(filter(is_transcript, self.setup.examples))
        own_text = "\n".join(own_examples)
        tools = [tool for tool in self.setup.tools or () if not isinstance(tool, ResultReader)]
        shows_every_tool = all(f"Action: {tool.name}" in own_text for tool in tools)
        messages: list[Message] = []
        if not shows_every_tool and not self.setup.memory:
            for example in transcripts("policy/formats/prompts/tool_examples"):
                messages += as_turns(example, self.policy)
            if not self.constrained:  # With no grammar to stop it, a small model would call the examples' tools.
                messages.append(Message("user", render("policy/formats/prompts/after_examples", setup=self.setup)))
        for example in own_examples:
            messages += as_turns(example, self.policy)
        return messages

    def read_partial(self, reply: Reply) -> Step | None:
        """Read only a reply that starts with a label. Any other may be reasoning that the prompt opened."""
        try:
            text = _UNDECIDED.sub("", without_thinking(reply.text))
            parts = [part for part in split_sections(text) if part.label or part.text]
            labels = [part.label for part in parts]
            if "answer" not in labels or not set(labels[: labels.index("answer")]) <= {"matched", "thought"}:
                return None
            later = parts[labels.index("answer") + 1 :]
            step = read_reply(text[: later[0].start] if later else text, tools=())
        except Unusable:
            return None
        return step if step.kind == "answer" else None

    def _read(self, reply: Reply) -> Step:
        try:
            step = read_reply(reply.text, self.setup.tools, cut_off=reply.cut_off, may_ask=self.setup.may_ask)
        except Unusable as problem:
            reminder = render("policy/formats/prompts/reminder", setup=self.setup)
            cause = CUT_OFF if reply.cut_off else str(problem)
            raise Unusable(f"{cause} {reminder}") from None
        if self.constrained and any(grammar.was_cut(call.args) for call in step.calls):
            raise Unusable(CUT_OFF)
        return step

    def step_messages(self, step: Step, *, with_predictions: bool) -> Iterator[Message]:
        return _step_messages(step, with_predictions=with_predictions)


def _step_messages(step: Step, *, with_predictions: bool) -> Iterator[Message]:
    yield Message("assistant", write(step, with_predictions=with_predictions))
    if step.calls:
        yield Message("user", "\n".join(f"Observation: {call.result}" for call in step.calls), files=files_of([step]))


def learned_turns(examples: Sequence[LearnedExample], policy: Policy, setup: PromptSetup) -> Iterator[Message]:
    """Yield learned examples and a note that they end, since the model might take their data for its own."""
    for example in examples:
        yield from example_turns(example, policy, setup)
    if examples:
        yield Message("user", render("policy/formats/prompts/after_learned"))


def example_turns(example: LearnedExample, policy: Policy, setup: PromptSetup) -> Iterator[Message]:
    """Yield a learned example as chat messages, without the parts that the policy does not write."""
    for step in example.steps:
        if step.kind == "task":
            label = QUESTION if step is example.steps[0] else user_label(setup)
            yield Message("user", label + step.text)
            continue
        thought = step.thought if policy.thinks else ""
        verdict = step.verdict if policy.predicts else None
        yield from _step_messages(replace(step, thought=thought, verdict=verdict), with_predictions=policy.predicts)


def write(step: Step, *, with_predictions: bool = False) -> str:
    """Write a step in the form that the model is asked to use."""
    lines = []
    if step.verdict is not None:
        lines.append(preact.write_verdict(step.verdict))
    if step.thought:
        lines.append(f"Thought: {step.thought}")
    for call in step.calls:
        lines.append(f"Action: {call}")
    if not step.calls:
        lines.append(f"Final Answer: {step.answer}")
    if with_predictions and step.predictions:
        lines.append(preact.write_predictions(step.predictions))
    return "\n".join(lines)


def lead_in(step: Step) -> str:
    """Return what a reply says before its action. The likelihood of an action is taken given this."""
    return write(step).removesuffix(write(replace(step, thought="", verdict=None)))


def action_text(step: Step) -> str:
    return "\n".join(map(str, step.calls))
