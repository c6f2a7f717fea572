"""The two forms that a task has on its way in: a record as it was read, and a draft."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from forestep.core.errors import UsageError

Fields = list[tuple[str, Any]]
"""Names with their values. A header may repeat a name, so this is no dict."""


class Expected(NamedTuple):
    """A task's right answers, of which any one is enough, and the scorer that its file asks for."""

    answers: tuple[str, ...] = ()
    scorer: str | None = None


class Record(NamedTuple):
    """A row of a table or a JSON object, before it is a task."""

    place: str
    """Where its file has it, such as `row 3`."""
    fields: Fields
    expected: Expected | None = None
    """The expected answer, if the layout states it elsewhere than in an answer column."""
    foreign: bool = False
    """Whether it took another tool's conventions to read it."""
    from_table: bool = False
    """Whether it comes from a table, in which a list can only be written as text."""
    private: tuple[str, ...] = ()
    """The fields that the expected answer was made of."""
    variables: tuple[str, ...] = ()
    """The variables of a promptfoo test that came without its prompt, which may have shown them."""


@dataclass
class Draft:
    """A record whose question and answer have been found. The layouts' rules edit it before it becomes a `Task`."""

    record: Record
    where: str
    """The file and the place in it, for errors."""
    id: str
    question: str
    data: dict[str, Any]
    foreign: bool
    """Whether it took another tool's conventions to read it."""
    private: list[str]
    """The fields of `data` that environments must not see."""
    expected: Expected
    answer_column: str | None = None
    option_columns: list[str] = field(default_factory=list)
    """The fields of `data` whose options the question shows."""
    files: dict[int, list[Any]] = field(default_factory=dict)
    """The paths or the data of its images and PDFs, by their message. The question is 0."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Start the message of any refusal in the block with the place that it is about."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None
    except RecursionError:
        raise UsageError(f"{where}: a value is nested too deeply. Flatten it.") from None
