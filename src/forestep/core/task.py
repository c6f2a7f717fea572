"""One task of a set, and how an episode can fall short of it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from forestep.core.files import File, as_files, digests
from forestep.core.graph import Call

CHECK_COLUMNS = ("expected_calls", "must_say", "assertions")
"""The checks that apply only to a task which has the column of that name."""


class EffectOnly(Call):
    """An expected call of which only the effect counts. If it reads, fails or changes nothing, it need not be made."""


@dataclass(frozen=True, slots=True)
class Task:
    """A question for an agent, with what is needed to set it up and to score it."""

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
    """The calls that solve the task. Empty means that nothing may change."""
    must_say: Sequence[str] | None = None
    """Texts that the agent's replies must hold."""
    assertions: Sequence[str] | None = None
    """Statements about the conversation, which a judge must find true."""
    files: Sequence[File] = ()
    """The images and PDFs that come with the question. Paths are read as files."""
    later_files: Sequence[Sequence[File]] = ()
    """Those that come with each of the `turns`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "files", as_files(self.files))
        later = list(map(as_files, self.later_files))
        while later and not later[-1]:
            later.pop()
        object.__setattr__(self, "later_files", tuple(later))

    @property
    def all_files(self) -> list[File]:
        return [file for files in (self.files, *self.later_files) for file in files]

    @property
    def file_digests(self) -> list[list[str]]:
        """The digests of each message's files. It is empty if the task has no file."""
        return list(map(digests, (self.files, *self.later_files))) if self.files or self.later_files else []

    @property
    def key(self) -> tuple[str, str]:
        """Its id and what it asks, by which two runs are known to hold the same task."""
        return self.id, f"{self.question}{self.file_digests or ''}"

    @property
    def is_conversation(self) -> bool:
        return bool(self.user or self.turns)

    @property
    def has_checks(self) -> bool:
        """Whether it can be scored without an expected answer."""
        return self.expected_calls is not None or bool(self.must_say or self.assertions)

    def without_expected(self) -> "Task":
        """Return the task as an environment or `make_tools` may see it, with nothing that gives the answer away."""
        data = _without(self.data, self.private) if self.private else self.data
        return Task(self.id, self.question, data=data, scorer=self.scorer, files=self.files)


def _without(data: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Return the data without the named columns. A dotted name stands for a field inside a column."""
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


@dataclass(frozen=True, slots=True)
class Shortfall:
    """What the scorer found wrong with an episode, as data. The score's reason says the same to people."""

    kind: Literal["answer", "writes", "state", "reads", "must_say", "assertions"]
    """What was wrong. `state` is a state that no write accounts for, and `reads` an expected read that was skipped."""
    missing: tuple[str, ...] = ()
    """The tools of the expected calls that were not made."""
    extra: tuple[str, ...] = ()
    """The tools of the writes that were not expected."""
