"""A strategy's context: what a prompt shows of the other branches. The contexts themselves are in `eot/`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from forestep.core.configurable import Configurable
from forestep.core.errors import UsageError
from forestep.core.graph import Graph, Step
from forestep.core.model import Message, Model, Request


@dataclass(frozen=True)
class ContextBlock:
    """A context's part of one prompt."""

    text: str
    soft: tuple[bytes, ...] = ()
    """One vector for each `SOFT` mark in the text and the ending."""
    ending: str = ""
    """What follows the message's own words, and so stands nearest to the reply."""

    def on(self, request: Request, task: str = "") -> Request:
        """Put this block in a request's last user message, after any example's turn that was joined to it.

        It goes that late so that all before it, above all the instructions and examples, stays cached.
        The examples end where the question `task` begins.
        """
        messages = list(request.messages)
        last = messages[-1]
        if last.role == "user":
            start = _end_of_examples(last.content, task)
            messages[-1] = replace(
                last, content=f"{last.content[:start]}{self.text}\n\n{last.content[start:]}{self.ending}"
            )
        else:
            messages.append(Message("user", self.text + self.ending))
        return replace(request, messages=tuple(messages), soft=self.soft)


def _end_of_examples(content: str, task: str) -> int:
    position = content.rfind(f"\n\nQuestion: {task}")
    return position + 2 if task and position >= 0 else 0


class Context(Configurable):
    """What is shown while a search proposes and rates steps."""

    def resolve(self, model: Model, default_encoder: Path | None, *, searches_tree: bool, solves_alone: bool) -> Self:
        """Return this context with its defaults filled in. Refuse a model or a search that it cannot work with."""
        if not searches_tree:
            raise UsageError(f"{self.name} shows a search's other branches, so it needs bfs or mcts.")
        return self

    async def check(self, model: Model) -> None:
        """Make the checks that need a loaded model, and refuse a wrong one."""

    async def opening(self, model: Model) -> ContextBlock | None:
        """Return what is shown throughout an episode that has no tree."""
        return None

    async def block(
        self, graph: Graph, root: Step, parents: list[Step], here: Step | None, model: Model
    ) -> ContextBlock:
        """Return what to show of the graph while `parents` are expanded, `here` among them."""
        raise NotImplementedError

    @property
    def marks_path(self) -> bool:
        """Whether the block depends on `here`, so that each parent needs its own."""
        return False

    @property
    def needs_compact_prompt(self) -> bool:
        """Whether it was trained on a search's compact prompts, so that a search must send those."""
        return False

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)
