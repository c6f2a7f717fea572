"""Which of a task set's columns hold the question, the answer and the id."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

from forestep.core.errors import UsageError
from forestep.tables.rows import Row

_USUAL_NAMES = {
    "question": ["question", "input", "prompt", "problem", "instruction"],
    "answer": ["answer", "target", "expected", "expected answer", "expected output", "correct answer"],
    "id": ["id"],
}
# These count only when no usual name is there.
_OTHER_NAMES = {
    "question": ["questions", "inputs", "prompts", "problems", "query"],
    "answer": ["answers", "targets", "ground truth", "output", "ideal"],
    "id": ["task id", "question id", "problem id"],
}
# These come last, since a file of results may have a model's "final answer" beside the ground truth.
_LAST_NAMES = {
    "question": ["messages"],
    "answer": ["final answer", "answer key", "best answer", "gold answer", "ideal answer", "reference answer"],
    "id": [],
}
_ROLES = tuple(_USUAL_NAMES)


@lru_cache(maxsize=1024)
def fold_name(name: str) -> str:
    """Return a name without its case, spaces and marks, so that `Expected Answer:` equals `expected_answer`."""
    return re.sub(r"[\s_:*\ufeff\u200b-]+", "", unicodedata.normalize("NFKC", name).casefold())


def list_names(names: Iterable[str], limit: int = 12) -> str:
    """Join names for a message of one line, cutting long names and long lists short."""
    shown = [" ".join(name[:40].split()) for name in names if name]
    if len(shown) > limit:
        shown = [*shown[:limit], "..."]
    return ", ".join(shown)


@cache
def _folded_names(role: str) -> list[set[str]]:
    """Return the sets of names that may fill a role, the preferred set first."""
    return [set(map(fold_name, names[role])) for names in (_USUAL_NAMES, _OTHER_NAMES, _LAST_NAMES)]


def is_foreign_answer_name(name: str) -> bool:
    """Whether a name for the answer marks a file as another tool's."""
    return fold_name(name) in {"ideal", *_folded_names("answer")[-1]}


@dataclass(frozen=True)
class Columns:
    """The column names that the user gave. A role (question, answer or id) without one goes by its usual names."""

    question: str | None = None
    answer: str | None = None
    id: str | None = None

    def candidates(self, role: str, names: Collection[str]) -> list[str]:
        """Return those of the names that could fill a role: "question", "answer" or "id"."""
        given = getattr(self, role)
        if given is not None:
            if given in names:
                return [given]
            return [name for name in names if name and fold_name(name) == fold_name(given)]
        taken = {fold_name(name) for name in (self.question, self.answer, self.id) if name is not None}
        for known in _folded_names(role):
            free = known - taken
            found = [name for name in names if fold_name(name) in free]
            if found:
                return found
        return []

    def roles(self, names: Collection[str]) -> dict[str, list[str]]:
        """Return the roles that these names fill, each with its candidates."""
        roles = {}
        for role in _ROLES:
            candidates = self.candidates(role, names)
            if candidates:
                roles[role] = candidates
        return roles

    def require(self, names: Collection[str], source: str) -> dict[str, list[str]]:
        """Return the roles, and refuse names that lack a question or a column that the user named."""
        roles = self.roles(names)
        for role in _ROLES:
            given = getattr(self, role)
            required = role == "question" or given is not None
            if required and role not in roles:
                wanted = f"{role} column" if given is None else f"column {given!r}"
                raise UsageError(
                    f"{source} has no {wanted} (found: {list_names(names)}). Name one with --{role}-column."
                )
        return roles

    def rank_header(self, row: Row) -> tuple[int, ...]:
        """Rate a row as a header, for `find_header`. A row that names no question column gets `()`."""
        if not self.candidates("question", row.cells):
            return ()
        role_count = len(self.roles(row.cells))
        several_columns = row.filled > 1
        says_question = "question" in map(fold_name, row.cells)
        return role_count, several_columns, says_question
