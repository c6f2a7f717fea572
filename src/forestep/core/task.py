"""One task of a set."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from forestep.core.graph import Call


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
    _: KW_ONLY
    user: str | None = None
    """A brief for the model that plays the user. The question is that user's first message."""
    turns: Sequence[str] | None = None
    """The user's later messages, fixed in advance."""
    expected_calls: Sequence[Call] | None = None
    """The writes that solve the task. Empty means that nothing may change."""

    @property
    def is_conversation(self) -> bool:
        return bool(self.user or self.turns)

    def without_expected(self) -> "Task":
        """The task as an environment or `make_tools` may see it."""
        data = _without(self.data, self.private) if self.private else self.data
        return Task(self.id, self.question, data=data, scorer=self.scorer)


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
