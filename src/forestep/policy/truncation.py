"""How much of a path goes into a prompt."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from forestep.core.graph import Step, Summary, current_task
from forestep.core.model import Request
from forestep.core.text import cut_result, shorten

BRIEFEST = 250
"""The fewest characters that a result is cut to. All but the newest then lose their images and PDFs too."""
_DROPPABLE_KINDS = ("step", "rejected")
_WORD = re.compile(r"[A-Za-z]{1,7}|\S")

Builder: TypeAlias = Callable[["Truncation"], Request]
"""Builds a request, leaving out as much of the path as the truncation says."""


@dataclass(frozen=True, slots=True)
class Truncation:
    """What one request leaves out, besides the steps that a summary has replaced. `None` means no limit."""

    results: int | None = None
    """The most characters in a result."""
    steps: int | None = None
    """How many of the newest steps stay. The task and the summary always do."""
    examples: bool = True
    """Whether the worked examples stay."""
    newest_files: bool = True
    """Whether the last step's images and PDFs stay. The model has not seen them yet, so they go last."""

    def tighter(self, path: list[Step]) -> Iterator["Truncation"]:
        """Yield truncations that give ever smaller prompts. Results go first, since they can be read again."""
        shown = self.apply(path)
        limit = max((len(call.result) for step in shown for call in step.calls), default=0)
        while (limit := limit * 2 // 3) > BRIEFEST:
            yield replace(self, results=limit)
        truncation = replace(self, results=BRIEFEST)
        yield truncation

        truncation = replace(truncation, examples=False)
        yield truncation

        steps = len(shown)
        while steps > 1:
            steps = steps * 2 // 3
            yield replace(truncation, steps=steps)
        yield replace(truncation, steps=1, newest_files=False)

    def within(self, words: int | None, path: list[Step], build: Builder) -> "Truncation":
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
        shown = path
        if summary := latest_summary(path):
            kept = [path[depth] for depth in summary.kept]
            shown = _with_pinned([*kept, Step("summary", text=summary.text), *path[summary.end :]])
        if dropped := self._dropped(shown):
            shown = [step for step in shown if step not in dropped]
            while shown[0].kind not in ("task", "summary"):  # An earlier turn makes no sense without its question.
                del shown[0]
            shown[0] = replace(
                shown[0], text=f"{shown[0].text}\n\n(Earlier steps left out to save space: {len(dropped)}.)"
            )
            shown = _with_pinned(shown)
        return [self._shortened(step, is_newest=step is path[-1]) for step in shown] if self.results else shown

    def _dropped(self, path: list[Step]) -> set[Step]:
        """Return the oldest steps past the limit. Anything from an earlier turn may go, even its question."""
        if not self.steps:
            return set()
        start = path.index(current_task(path))
        droppable = [step for step in path[:start] if step.kind != "summary"]
        droppable += [step for step in path[start:] if step.kind in _DROPPABLE_KINDS]
        return set(droppable[: -self.steps])

    def _shortened(self, step: Step, *, is_newest: bool) -> Step:
        keeps_files = self.newest_files if is_newest else self.results != BRIEFEST
        calls = []
        for call in step.calls:
            observation = call.observation
            if observation and self.results and len(observation) > self.results:
                observation = cut_result(call.whole_result, self.results)
            files = call.files if keeps_files else ()
            if files != call.files:
                observation = f"{observation}\n(Its files are left out to save space.)"
            calls.append(replace(call, observation=observation, files=files))
        text = shorten(step.text, self.results) if step.kind == "rejected" else step.text
        return replace(step, calls=calls, text=text)


def latest_summary(path: list[Step]) -> Summary | None:
    """Return the summary that holds at the end of a path. A piece of a path has none, since its places differ."""
    for depth in reversed(range(len(path))):
        if summary := path[depth].summary:
            return summary if path[depth].depth == depth else None
    return None


def _with_pinned(shown: list[Step]) -> list[Step]:
    """Put the conversation's pinned texts before the first step, unless they are shown already."""
    task = current_task(shown)
    if lost := [text for text in task.pinned if not any(text in step.text for step in shown)]:
        return [replace(shown[0], text="\n\n".join([*lost, shown[0].text])), *shown[1:]]
    return shown


def _count_words(request: Request) -> int:
    return len(_WORD.findall(request.text))
