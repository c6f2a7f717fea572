"""How much of a path goes into a prompt."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from forestep.core.graph import Step
from forestep.core.model import Request
from forestep.core.text import shorten

_BRIEF_CHARACTERS = 200
_DROPPABLE_KINDS = ("step", "rejected")
_WORD = re.compile(r"[A-Za-z]{1,7}|\S")


@dataclass(frozen=True, slots=True)
class Truncation:
    """What is cut so that a prompt fits the model. The task is never cut, and `None` means no limit.

    A result that is cut as short as can be loses its images and PDFs too.
    """

    old_observations: int | None = None
    """The most characters in an observation of any step but the newest."""
    newest_observation: int | None = None
    """The most characters in an observation of the newest step."""
    steps: int | None = None
    """How many of the newest steps stay."""
    examples: bool = True
    """Whether the worked examples stay."""

    def tighter(self, path: list[Step]) -> Iterator["Truncation"]:
        """Yield truncations that give ever smaller prompts, cutting the least useful text first."""
        truncation = replace(self, old_observations=_BRIEF_CHARACTERS)
        yield truncation

        steps = truncation.steps or len(path)
        while steps > 1:
            steps = steps * 2 // 3
            truncation = replace(truncation, steps=steps)
            yield truncation

        for limit in (4000, 1000, _BRIEF_CHARACTERS):
            current = truncation.newest_observation or limit
            truncation = replace(truncation, newest_observation=min(limit, current))
            yield truncation

        yield replace(truncation, examples=False)

    def within(self, words: int | None, path: list[Step], build: Callable[["Truncation"], Request]) -> "Truncation":
        """Drop the oldest steps until the prompt that `build` makes has at most `words` words, or one step is left."""
        if not words:
            return self
        truncation = self
        steps = self.steps or len(path)
        while steps > 1 and _count_words(build(truncation)) > words:
            steps -= 1
            truncation = replace(self, steps=steps)
        return truncation

    def apply(self, path: list[Step]) -> list[Step]:
        """Return the path as it will be shown. Steps that change are copies."""
        if self.old_observations is None and self.steps is None:
            return path
        dropped = self._dropped(path)
        shown = [self._shortened(step, newest=step is path[-1]) for step in path if step not in dropped]
        while shown[0].kind != "task":  # What is left of an earlier conversation makes no sense without its question.
            del shown[0]
        if dropped:
            pinned = next((step.pinned for step in reversed(path) if step.pinned), ())
            lost = [text for text in pinned if not any(text in step.text for step in shown)]
            note = f"(Earlier steps left out to save space: {len(dropped)}.)"
            shown[0] = replace(shown[0], text="\n\n".join([*lost, shown[0].text, note]))
        return shown

    def _dropped(self, path: list[Step]) -> set[Step]:
        """Return the oldest steps past the limit. Anything from an earlier turn may go, even its question."""
        if not self.steps:
            return set()
        current_task = max(index for index, step in enumerate(path) if step.kind == "task")
        droppable = path[:current_task]
        droppable += [step for step in path[current_task:] if step.kind in _DROPPABLE_KINDS]
        return set(droppable[: -self.steps])

    def _shortened(self, step: Step, *, newest: bool) -> Step:
        limit = self.newest_observation if newest else self.old_observations
        calls = []
        for call in step.calls:
            observation = call.observation
            if observation:
                observation = shorten(observation, limit)
            files = () if limit == _BRIEF_CHARACTERS else call.files
            if files != call.files:
                observation = f"{observation}\n(Its files are left out to save space.)"
            calls.append(replace(call, observation=observation, files=files))
        text = shorten(step.text, limit) if step.kind == "rejected" else step.text
        return replace(step, calls=calls, text=text)


def _count_words(request: Request) -> int:
    return len(_WORD.findall(request.text))
