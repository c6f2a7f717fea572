"""What a run gives back."""

import importlib
from dataclasses import asdict, dataclass, field
from typing import Any, Generic

from pydantic_core import to_jsonable_python
from typing_extensions import TypeVar

from forestep.core.errors import Status
from forestep.core.graph import Graph, Step
from forestep.core.usage import Usage

Answer = TypeVar("Answer", default=str)


@dataclass(frozen=True)
class Result(Generic[Answer]):
    answer: Answer | None
    status: Status
    error: str | None
    """One line on what cut the run short, if anything did."""
    usage: Usage
    seconds: float
    strategy: str
    """In full, with every option that a default could have set otherwise."""
    graph: Graph = field(repr=False)
    last: Step = field(repr=False)
    """The end of the chosen path."""

    @property
    def steps(self) -> list[Step]:
        """The chosen path, from after this run's question."""
        return self.graph.since(self.last, ("task",))

    def _repr_html_(self) -> str:
        # The one import from above this layer, made only when a notebook asks.
        return str(importlib.import_module("forestep.report.notebook").result_html(self))

    def to_dict(self) -> dict[str, Any]:
        """The result as `forestep run --json` prints it."""
        chosen = set(self.graph.path(self.last))
        return {
            "answer": to_jsonable_python(self.answer),
            "status": self.status,
            "error": self.error,
            "strategy": self.strategy,
            "usage": asdict(self.usage),
            "seconds": round(self.seconds, 3),
            "steps": [step.to_dict() for step in self.steps],
            "other_steps": [step.to_dict() for step in self.graph if step not in chosen],
        }
