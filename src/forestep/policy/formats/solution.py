"""Chain of thought: the whole solution in one reply, with no tools."""

from collections.abc import Iterator
from functools import cached_property

from forestep.core.errors import Unusable
from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.core.prompts import render
from forestep.core.thinking import without_thinking
from forestep.policy.answers.statements import conclusion
from forestep.policy.answers.voting import stated_answer
from forestep.policy.formats.dialogue import Dialogue, alternating, as_turns, is_transcript
from forestep.policy.formats.text import learned_turns, write
from forestep.policy.memory import LearnedExample
from forestep.policy.parsing.replies import CUT_OFF, answer_step
from forestep.policy.parsing.sections import split_sections
from forestep.policy.truncation import Truncation


class SolutionDialogue(Dialogue):
    def request(self, path: list[Step], truncation: Truncation) -> Request:
        messages = [self._system]
        if truncation.examples:
            messages += self._examples
            messages += learned_turns(self._learned(path), self.policy, self.setup)
        messages += self._history(path, truncation, after_examples=len(messages) > 1)
        return Request(alternating(messages), stop=("\nQuestion:",), max_tokens=512)

    @cached_property
    def _system(self) -> Message:
        notes = [example for example in self.setup.examples if not is_transcript(example)]
        return Message("system", render("policy/formats/prompts/cot", setup=self.setup, notes=notes))

    @cached_property
    def _solutions(self) -> list[str]:
        return [text for text in self.setup.examples if is_transcript(text) and "\nAction:" not in text]

    @cached_property
    def _examples(self) -> list[Message]:
        messages: list[Message] = []
        for solution in self._solutions[: self.policy.most_examples]:
            messages += as_turns(solution, self.policy)
        return messages

    def _learned(self, path: list[Step]) -> list[LearnedExample]:
        """Return the most similar learned examples, as many as the policy's cap leaves room for."""
        recalled = self._recall(path)
        if self.policy.most_examples is None:
            return recalled
        room = self.policy.most_examples - len(self._solutions)
        return recalled[-room:] if room > 0 else []

    def _read(self, reply: Reply) -> Step:
        if reply.cut_off:
            raise Unusable(CUT_OFF)
        text = without_thinking(reply.text)
        answers = [section for section in split_sections(text) if section.label == "answer"]
        end = answers[-1].start if answers else len(text)
        reasoning = text[:end].strip().removeprefix("Thought:").strip()
        step = answer_step(answers[-1].text if answers else self._answer_within(reasoning))
        step.thought = reasoning
        return step

    def _answer_within(self, reasoning: str) -> str:
        """Find the answer in reasoning that has no label for it. It ends with its line, but JSON may take several."""
        if self.setup.output:
            ending = conclusion(reasoning)
            if ending.startswith(("{", "[", "```")):
                return ending
        return stated_answer(reasoning) or reasoning

    def step_messages(self, step: Step, *, with_predictions: bool) -> Iterator[Message]:
        yield Message("assistant", write(step))
