"""Chain of thought: the whole solution in one reply, with no tools."""

from collections.abc import Iterator
from functools import cached_property

from forestep.answers.statements import conclusion
from forestep.answers.thinking import without_thinking
from forestep.answers.voting import stated_answer
from forestep.core.errors import Unusable
from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.policy.formats.dialogue import Dialogue, alternating
from forestep.policy.formats.examples import as_turns, is_transcript
from forestep.policy.formats.text import write
from forestep.policy.parsing import sections
from forestep.policy.parsing.replies import CUT_OFF, answer_step
from forestep.policy.policies import CoT
from forestep.policy.truncation import Truncation
from forestep.prompts import render


class SolutionDialogue(Dialogue):
    def request(self, path: list[Step], truncation: Truncation) -> Request:
        messages = [self._system, *(self._examples if truncation.examples else ()), *self._history(path, truncation)]
        return Request(alternating(messages), stop=("\nQuestion:",), max_tokens=512)

    @cached_property
    def _system(self) -> Message:
        notes = [example for example in self.setup.examples if not is_transcript(example)]
        return Message("system", render("cot", setup=self.setup, notes=notes))

    @cached_property
    def _examples(self) -> list[Message]:
        shots = self.policy.shots if isinstance(self.policy, CoT) else None
        solutions = [each for each in self.setup.examples if is_transcript(each) and "\nAction:" not in each]
        return [message for solution in solutions[:shots] for message in as_turns(solution, self.policy)]

    def _read(self, reply: Reply) -> Step:
        if reply.cut_off:
            raise Unusable(CUT_OFF)
        text = without_thinking(reply.text)
        parts = sections.split(text)
        final = next((part for part in reversed(parts) if part.label == "answer"), None)
        reasoning = text[: final.start if final else None].strip().removeprefix("Thought:").strip()
        # A stated answer ends with its line, but JSON may take several.
        stated = conclusion(reasoning).text if self.setup.output else None
        stated = stated if stated and stated.startswith(("{", "[", "```")) else stated_answer(reasoning)
        step = answer_step(final.text if final else stated or reasoning)
        step.thought = reasoning
        return step

    def _turn(self, step: Step, *, with_predictions: bool) -> Iterator[Message]:
        yield Message("assistant", write(step))
