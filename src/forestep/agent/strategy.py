"""Strategies as text: `POLICY+SEARCH+CONTEXT`, with options after colons."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

from forestep.core.errors import UsageError
from forestep.core.part import Part
from forestep.policy.contexts.contexts import Context, EoT, SoftPrompt, TextGraph
from forestep.policy.policies import Act, CoT, Policy, PreAct, ReAct
from forestep.search.base import Search
from forestep.search.bfs import BFS
from forestep.search.mcts import MCTS
from forestep.search.refine import Refine
from forestep.search.reflexion import Reflexion
from forestep.search.retry import Retry
from forestep.search.vote import Vote

PARTS: dict[str, type[Part]] = {
    part.name: part
    for part in (PreAct, ReAct, Act, CoT, Retry, Vote, Refine, Reflexion, BFS, MCTS, TextGraph, SoftPrompt, EoT)
}

StrategyLike: TypeAlias = "str | Part | Sequence[str | Part] | Strategy"
Defaults: TypeAlias = Mapping[str, str]
"""A benchmark's own strategy for each search, by name. It fills in the policy and the options that are left out."""


@dataclass(frozen=True)
class Strategy:
    policy: Policy
    search: Search
    context: Context | None = None

    @classmethod
    def of(cls, strategy: StrategyLike, defaults: Defaults | None = None) -> "Strategy":
        if isinstance(strategy, Strategy):
            return strategy
        given = [strategy] if isinstance(strategy, str | Part) else strategy
        parts = [part for each in given for part in ([each] if isinstance(each, Part) else _parse(each))]
        policies = [part for part in parts if isinstance(part, Policy)]
        searches = [part for part in parts if isinstance(part, Search)]
        contexts = [part for part in parts if isinstance(part, Context)]
        for kind, found in (("policy", policies), ("search", searches), ("context", contexts)):
            if len(found) > 1:
                raise UsageError(f"A strategy has one {kind}, but this has both {found[0].name} and {found[1].name}.")
        search = searches[0] if searches else Search()
        usual = cls.of(defaults[search.name]) if defaults and search.name in defaults else cls(PreAct(), search)
        chosen: dict[str, Any] = {option: getattr(search, option) for option in search.model_fields_set}
        return cls(
            policies[0] if policies else usual.policy,
            usual.search.model_copy(update=chosen),
            next(iter(contexts), None),
        )

    def __str__(self) -> str:
        parts = [self.policy, None if type(self.search) is Search else self.search, self.context]
        return "+".join(str(part) for part in parts if part is not None)


def split(text: str, separator: str) -> list[str]:
    """Split at a separator, except inside double quotes."""
    if text.count('"') % 2:
        raise UsageError(f"A quote is never closed in the strategy {text}.")
    return [piece.strip() for piece in re.split(rf'{re.escape(separator)}(?=(?:[^"]*"[^"]*")*[^"]*$)', text)]


def sweep(text: str) -> list[str]:
    """Every strategy that a text stands for, where a value may list alternatives: `mcts:iterations=1|2|4`."""
    pieces = re.split(r'(?<==)((?:"[^"]*"|[^"+:|]+)(?:\|(?:"[^"]*"|[^"+:|]+))+)', text)
    choices = [split(piece, "|") if place % 2 else [piece] for place, piece in enumerate(pieces)]
    return ["".join(choice) for choice in product(*choices)]


def _parse(text: str) -> list[Part]:
    parts = []
    for written in split(text, "+"):
        name, *settings = split(written, ":")
        if name.lower() not in PARTS:
            raise UsageError(f"{name!r} is not part of any strategy. The parts are: {', '.join(PARTS)}.")
        options = {}
        for setting in settings:
            option, equals, value = (piece.strip() for piece in setting.partition("="))
            if not equals or option in options:
                raise UsageError(f"Write each option of {name} once, as NAME=VALUE (found {setting!r}).")
            options[option] = value.removeprefix('"').removesuffix('"')
        parts.append(PARTS[name.lower()](**options))
    return parts
