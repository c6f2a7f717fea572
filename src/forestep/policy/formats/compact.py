"""The prompt of a tuned model: the path alone. Its weights already hold the instructions and the examples."""

from collections.abc import Iterator
from dataclasses import replace

from forestep.core.graph import Step, files_of
from forestep.core.model import Message, Reply, Request
from forestep.policy.formats import grammar
from forestep.policy.formats.dialogue import alternating
from forestep.policy.formats.solution import SolutionDialogue
from forestep.policy.formats.text import TextDialogue, action_text, write
from forestep.policy.policies import Policy
from forestep.policy.setup import PromptSetup
from forestep.policy.truncation import Truncation

_NO_INSTRUCTIONS = Message("system", "")
"""An empty system message. Without one, many chat templates add a longer one of their own."""
_STATE = "The state is: "
"""The words before the state in the task of a world that gives a briefing. Each observation is the next state."""


class CompactDialogue(TextDialogue):
    """Steps in the fewest words. With `briefed`, the model sees the goal and the present state, and not the path."""

    def __init__(self, policy: Policy, setup: PromptSetup, *, constrained: bool, briefed: bool) -> None:
        super().__init__(policy, setup, constrained=constrained)
        self._briefed = briefed
        # A reply that can be nothing but a command needs no label.
        self._bare = setup.tools is None and not setup.takes_answer and not policy.thinks

    def request(self, path: list[Step], truncation: Truncation) -> Request:
        if self._briefed and (task := restated_task(path)):
            shown = [Message("user", task, files=path[0].files)]
        elif not self.setup.rules.shows_path and path[-1].calls:
            shown = [Message("user", path[-1].calls[-1].result)]
        else:
            shown = list(self._history(path, truncation))
        messages = [_NO_INSTRUCTIONS, *map(self._abridged, shown)]
        return Request(alternating(messages), grammar=self._grammar(path))

    def _abridged(self, message: Message) -> Message:
        if message.role != "user":
            return message
        return replace(message, content=self.setup.abridge(message.content))

    def write(self, step: Step, *, with_predictions: bool = False) -> str:
        """Write a step as the model is to write it."""
        if self._bare and step.calls:
            return action_text(step)
        return write(step, with_predictions=with_predictions)

    def _grammar(self, path: list[Step]) -> str | None:
        if not self.constrained:
            return None
        if self._bare:
            return grammar.for_command(self.setup, path)
        return grammar.for_step(self.policy, self.setup, path)

    def _read(self, reply: Reply) -> Step:
        if self._bare:
            command = reply.text.strip().removeprefix("Action:")
            reply = replace(reply, text=f"Action: {command}")
        return super()._read(reply)

    def step_messages(self, step: Step, *, with_predictions: bool) -> Iterator[Message]:
        yield Message("assistant", self.write(step, with_predictions=with_predictions))
        if step.calls:
            yield Message("user", "\n".join(call.result or "(empty)" for call in step.calls), files=files_of([step]))


class CompactSolutionDialogue(SolutionDialogue):
    def request(self, path: list[Step], truncation: Truncation) -> Request:
        messages = [_NO_INSTRUCTIONS, *self._history(path, truncation)]
        return Request(alternating(messages), max_tokens=512)


def is_compact(request: Request) -> bool:
    """Say whether a stored request has the compact prompt."""
    return request.messages[0] == _NO_INSTRUCTIONS


def restated_task(path: list[Step]) -> str | None:
    """Return the task with the latest state in place of the first, or None if it shows no state."""
    task = path[0].text
    if _STATE not in task:
        return None
    goal = task.partition(_STATE)[0]
    for step in path:
        for call in step.calls:
            if not call.failed:
                task = f"{goal}{_STATE}{call.result}."
    return task
