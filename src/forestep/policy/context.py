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
    """One vector for each `SOFT` mark in the text."""
    task: str = ""
    """The question, by which the end of the examples is found."""

    def on(self, request: Request) -> Request:
        """Put this block in a request's last user message, after any example's turn that was joined to it.

        It goes that late so that all before it, above all the instructions and examples, stays cached.
        """
        messages = list(request.messages)
        last = messages[-1]
        if last.role == "user":
            start = self._end_of_examples(last.content)
            messages[-1] = replace(last, content=f"{last.content[:start]}{self.text}\n\n{last.content[start:]}")
        else:
            messages.append(Message("user", self.text))
        return replace(request, messages=tuple(messages), soft=self.soft)

    def _end_of_examples(self, content: str) -> int:
        position = content.rfind(f"\n\nQuestion: {self.task}")
        return position + 2 if self.task and position >= 0 else 0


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

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)
