"""One task of a set."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    question: str
    answer: str | None = None
    """The expected answer. Only a scorer sees it, unless a strategy says `feedback=oracle`."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """The task's other columns, for an environment or a scorer."""
    alternatives: tuple[str, ...] = ()
    """Other answers that are as right as `answer`."""
    scorer: str | None = None
    """The built-in scorer that this task asks for, in place of `auto`."""
    private: tuple[str, ...] = field(default=(), compare=False)
    """The columns of `data` that only scorers see. A field inside a column is named as in `metadata.solution`."""

    def without_expected(self) -> "Task":
        """The task as an environment may see it."""
        data = _without(self.data, self.private) if self.private else self.data
        return replace(self, answer=None, data=data, alternatives=(), private=())


def _without(data: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    kept = {}
    for name, value in data.items():
        if name in names:
            continue
        prefix = f"{name}."
        inner_names = [inner.removeprefix(prefix) for inner in names if inner.startswith(prefix)]
        if inner_names and isinstance(value, Mapping):
            value = _without(value, inner_names)
        kept[name] = value
    return kept
