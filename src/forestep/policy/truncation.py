"""How much of a path goes into a prompt."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from forestep.core.graph import Step
from forestep.core.model import Request
from forestep.core.text import shorten

_BRIEF = 200
_DROPPABLE = ("step", "rejected")
_WORD = re.compile(r"[A-Za-z]{1,7}|\S")


@dataclass(frozen=True, slots=True)
class Truncation:
    """What has been given up so that the prompt fits the model. The task never is."""

    old_observations: int | None = None
    newest_observation: int | None = None
    steps: int | None = None
    examples: bool = True

    def tighter(self, path: list[Step]) -> Iterator["Truncation"]:
        """Ever smaller prompts, giving up the least useful text first."""
        truncation = replace(self, old_observations=_BRIEF)
        yield truncation
        steps = truncation.steps or len(path)
        while steps > 1:
            steps = steps * 2 // 3
            yield (truncation := replace(truncation, steps=steps))
        for limit in (4000, 1000, _BRIEF):
            yield (
                truncation := replace(truncation, newest_observation=min(limit, truncation.newest_observation or limit))
            )
        yield replace(truncation, examples=False)

    def within(self, words: int | None, path: list[Step], build: Callable[["Truncation"], Request]) -> "Truncation":
        """This fit with as many of the newest steps as a prompt of so many words holds, and at least one."""
        truncation, steps = self, self.steps or len(path)
        while words and steps > 1 and len(_WORD.findall(build(truncation).text)) > words:
            truncation = replace(self, steps=(steps := steps - 1))
        return truncation

    def apply(self, path: list[Step]) -> list[Step]:
        """The path as it will be shown. Steps that change are copies."""
        if self.old_observations is None and self.steps is None:
            return path
        current = max(place for place, step in enumerate(path) if step.kind == "task")
        droppable = [step for place, step in enumerate(path) if place < current or step.kind in _DROPPABLE]
        dropped = set(droppable[: -self.steps] if self.steps else ())
        shown = [self._shortened(step, newest=step is path[-1]) for step in path if step not in dropped]
        while shown[0].kind != "task":  # What is left of an earlier conversation makes no sense without its question.
            del shown[0]
        if dropped:
            note = f"(Earlier steps left out to save space: {len(dropped)}.)"
            shown[0] = replace(shown[0], text=f"{shown[0].text}\n\n{note}")
        return shown

    def _shortened(self, step: Step, *, newest: bool) -> Step:
        limit = self.newest_observation if newest else self.old_observations
        calls = [
            replace(call, observation=call.observation and shorten(call.observation, limit)) for call in step.calls
        ]
        return replace(step, calls=calls, text=shorten(step.text, limit) if step.kind == "rejected" else step.text)
