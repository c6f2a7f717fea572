"""The ways to improve an agent, by name."""

from collections.abc import Sequence
from typing import Any

from forestep.agent.agent import Agent
from forestep.agent.strategy import parse_part, split
from forestep.core.errors import UsageError
from forestep.learning.examples import Examples
from forestep.learning.instructions import Instructions
from forestep.learning.method import Method
from forestep.learning.weights import Weights
from forestep.models.local import LocalModel

METHODS: dict[str, type[Method]] = {method.name: method for method in (Examples, Instructions, Weights)}
DEFAULT_METHODS = "examples,instructions"
"""Those that work on any model."""


def choose_methods(written: str | Sequence[str] | None, agent: Agent[Any], *, exports: bool) -> list[Method]:
    """Parse `--methods`, such as `examples,weights:epochs=2`. With `exports`, the default is none.

    Each is checked against the agent, so that one which cannot improve it is refused before anything is spent.
    """
    if written is None:
        if exports:
            return []
        written = DEFAULT_METHODS
    methods = _parse(written if isinstance(written, str) else ",".join(written))
    if exports and not isinstance(agent.model, LocalModel):  # Its provider does the tuning.
        methods = [method for method in methods if not isinstance(method, Weights)]
    for method in methods:
        method.check(agent)
    return methods


def _parse(written: str) -> list[Method]:
    methods = []
    for text in split(written, ","):
        name = split(text, ":")[0].lower()
        if name not in METHODS:
            raise UsageError(f"There is no method called {name!r}. Choose from {', '.join(METHODS)}.")
        methods.append(parse_part(METHODS[name], text))
    if len(set(methods)) < len(methods):
        raise UsageError("Give each method only once.")
    return methods
