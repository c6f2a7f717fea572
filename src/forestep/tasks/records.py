"""The two forms that a task has on its way in: a record as it was read, and a draft with its roles filled."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from forestep.core.errors import UsageError


class Expected(NamedTuple):
    answers: tuple[str, ...] = ()
    """Any one of them is enough."""
    scorer: str | None = None


class Record(NamedTuple):
    """A row of a table or a JSON object, before it is a task."""

    place: str
    """Such as `row 3`."""
    fields: list[tuple[str, Any]]
    """Names and values. A header may repeat a name, so this is no dict."""
    expected: Expected | None = None
    """Set by a layout that states it elsewhere than in the answer column."""
    converted: bool = False
    """Whether it took another tool's conventions to read it."""
    only_text: bool = False
    """Whether it comes from a table, in which a list can only be written as text."""
    private: tuple[str, ...] = ()
    """The fields that the expected answer was made of."""
    variables: tuple[str, ...] = ()
    """The fields that another tool's prompt may have shown, if that prompt is missing."""


@dataclass
class Draft:
    where: str
    """The file and the place in it, for errors."""
    id: str
    question: str
    expected: Expected
    answer_column: str | None
    data: dict[str, Any]
    converted: bool
    private: list[str] = field(default_factory=list)
    option_columns: list[str] = field(default_factory=list)
    """The columns of `data` whose options the question shows."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Start the message of any refusal in the block with the place that it is about."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None
    except RecursionError:
        raise UsageError(f"{where}: a value is nested too deeply. Flatten it.") from None
