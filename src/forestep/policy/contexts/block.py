"""What a prompt shows of the other branches, as text and soft tokens."""

from dataclasses import dataclass, replace

from forestep.core.graph_view import GraphView
from forestep.core.model import Message, Request
from forestep.core.text import SOFT
from forestep.prompts import render


@dataclass(frozen=True)
class ContextBlock:
    text: str
    soft: tuple[bytes, ...] = ()
    """One vector for each `SOFT` mark in the text."""
    task: str = ""
    """The question, by which the end of the examples is found."""

    def on(self, request: Request) -> Request:
        """The request with this block in its last user message, after any example's turn that was joined to it.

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


def as_paths(view: GraphView) -> str:
    """Every path of the graph, written out."""
    return render("graph_paths", view=view)


def as_nodes(view: GraphView, mark: str = SOFT, *, hide_task: bool = True) -> str:
    """Each node once, after its soft token. The root's text is the task, which the prompt holds already."""
    return render("graph_nodes", view=view, mark=mark, hide_task=hide_task)
