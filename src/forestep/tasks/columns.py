"""Which of a task set's columns hold the question, the answer and the id."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from forestep.core.errors import UsageError

# For each role: its usual names, then the names that count only when no usual one is there.
_NAMES = {
    "question": ("question, input, prompt, problem, instruction", "questions, inputs, prompts, problems, query"),
    "answer": (
        "answer, target, expected, expected answer, expected output, correct answer",
        "answers, targets, ground truth, output",
    ),
    "id": ("id", "task id, question id, problem id"),
}


class Record(NamedTuple):
    """A row of a table or a JSON object, before it is a task."""

    place: str
    """Such as `row 3`."""
    fields: list[tuple[str, Any]]
    """Names and values. A header may repeat a name, so this is no dict."""


def fold(name: str) -> str:
    """`Expected Answer:` and `expected_answer` are one name."""
    return re.sub(r"[\s_:*\ufeff\u200b-]+", "", unicodedata.normalize("NFKC", name).casefold())


def listing(names: Iterable[str], limit: int = 12) -> str:
    """Names for a message of one line."""
    shown = [" ".join(name[:40].split()) for name in names if name]
    return ", ".join(shown[:limit]) + (", ..." if len(shown) > limit else "")


_FOLDED = {role: [set(map(fold, names.split(","))) for names in ranks] for role, ranks in _NAMES.items()}


@dataclass(frozen=True)
class Columns:
    """The names that the user gave. A role without one goes by its usual names."""

    question: str | None = None
    answer: str | None = None
    id: str | None = None

    def candidates(self, role: str, names: Collection[str]) -> list[str]:
        given = getattr(self, role)
        if given is not None:
            return [given] if given in names else [name for name in names if name and fold(name) == fold(given)]
        taken = {fold(name) for name in (self.question, self.answer, self.id) if name is not None}
        ranks = ([name for name in names if fold(name) in usual - taken] for usual in _FOLDED[role])
        return next(filter(None, ranks), [])

    def roles(self, names: Collection[str]) -> dict[str, list[str]]:
        """The roles that these names fill, each with its candidates."""
        return {role: found for role in _NAMES if (found := self.candidates(role, names))}

    def require(self, names: Collection[str], source: str) -> dict[str, list[str]]:
        """As `roles`, but refuse names that lack the question or a column that the user gave."""
        roles = self.roles(names)
        for role in _NAMES:
            given = getattr(self, role)
            if role not in roles and (role == "question" or given is not None):
                wanted = f"{role} column" if given is None else f"column {given!r}"
                raise UsageError(f"{source} has no {wanted} (found: {listing(names)}). Name one with --{role}-column.")
        return roles
