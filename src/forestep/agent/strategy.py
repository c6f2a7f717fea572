"""Strategies as text: `POLICY+SEARCH+CONTEXT`, with options after colons."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias, TypeVar

from forestep.core.configurable import Configurable
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.eot.baselines import NodeList, SoftPrompt, TextGraph
from forestep.eot.config import EncoderConfig
from forestep.eot.evaluator import learned_evaluator
from forestep.eot.soft_tokens import EoT, SoftTokenContext
from forestep.policy.context import Context
from forestep.policy.policies import Act, CoT, Policy, ReAct
from forestep.policy.preact import PreAct
from forestep.search.auto import Auto
from forestep.search.base import Search
from forestep.search.bfs import BFS
from forestep.search.lookahead import Lookahead
from forestep.search.mcts import MCTS
from forestep.search.refine import Refine
from forestep.search.reflexion import Reflexion
from forestep.search.retry import Retry
from forestep.search.vote import Vote

_POLICIES = (PreAct, ReAct, Act, CoT)
_SEARCHES = (Retry, Vote, Refine, Reflexion, BFS, MCTS, Auto, Lookahead)
_CONTEXTS = (TextGraph, NodeList, SoftPrompt, EoT)
PARTS: dict[str, type[Configurable]] = {part.name: part for part in (*_POLICIES, *_SEARCHES, *_CONTEXTS)}

OnePart = TypeVar("OnePart", bound=Configurable)
StrategyLike: TypeAlias = "str | Configurable | Sequence[str | Configurable] | Strategy"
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
        parts = _parts_of(strategy)
        policy = _only("policy", [part for part in parts if isinstance(part, Policy)])
        search = _only("search", [part for part in parts if isinstance(part, Search)]) or Search()
        context = _only("context", [part for part in parts if isinstance(part, Context)])
        if not defaults or search.name not in defaults:
            return cls(policy or PreAct(), search, context)
        default = cls.of(defaults[search.name])
        written: dict[str, Any] = {option: getattr(search, option) for option in search.model_fields_set}
        return cls(policy or default.policy, default.search.model_copy(update=written), context)

    @property
    def encoders(self) -> dict[str, EncoderConfig]:
        """The encoders that a resolved strategy uses, by folder."""
        configs = {}
        if isinstance(self.context, SoftTokenContext):
            configs[str(self.context.encoder)] = self.context.trained.config
        if learned := learned_evaluator(self.search):
            configs[str(learned.trained.folder)] = learned.trained.config
        return configs

    def read_encoders(self) -> None:
        """Load the encoders' files now, so that the strategy needs none later, even in another process."""
        if isinstance(self.context, SoftTokenContext):
            self.context.trained.load()
        if learned := learned_evaluator(self.search):
            learned.trained.load()

    async def check_encoders(self, model: Model) -> None:
        """Load the encoders, and refuse one that was trained for another model."""
        if self.context:
            await self.context.check(model)
        if learned := learned_evaluator(self.search):
            await learned.check()

    def __str__(self) -> str:
        parts: list[Configurable] = [self.policy]
        if type(self.search) is not Search:
            parts.append(self.search)
        if self.context:
            parts.append(self.context)
        return "+".join(map(str, parts))


def as_written(strategy: StrategyLike) -> str:
    """Write a strategy as briefly as the user did: objects show only the options that were passed to them."""
    if isinstance(strategy, str | Strategy):
        return str(strategy).strip()
    if isinstance(strategy, Configurable):
        return strategy.spelled(strategy.model_fields_set)
    return "+".join(map(as_written, strategy))


def listed(strategies: str | Configurable | Sequence[StrategyLike]) -> list[StrategyLike]:
    """Return each strategy in a list whose texts may hold several, with commas or with alternatives for a value."""
    if isinstance(strategies, str | Configurable):
        strategies = [strategies]
    found: list[StrategyLike] = []
    for strategy in strategies:
        if isinstance(strategy, str):
            for text in split(strategy, ","):
                found += sweep(text)
        else:
            found.append(strategy)
    return found


def split(text: str, separator: str) -> list[str]:
    """Split at a separator, except inside double quotes."""
    if text.count('"') % 2:
        raise UsageError(f"A quote is never closed in the strategy {text}.")
    return [piece.strip() for piece in re.split(rf'{re.escape(separator)}(?=(?:[^"]*"[^"]*")*[^"]*$)', text)]


def sweep(text: str) -> list[str]:
    """Return every strategy that a text stands for, where a value may list alternatives: `mcts:iterations=1|2|4`."""
    pieces = re.split(r'(?<==)((?:"[^"]*"|[^"+:|]+)(?:\|(?:"[^"]*"|[^"+:|]+))+)', text)
    choices = []
    for index, piece in enumerate(pieces):
        lists_alternatives = index % 2 == 1  # re.split puts what its group matched at the odd places.
        choices.append(split(piece, "|") if lists_alternatives else [piece])
    return ["".join(choice) for choice in product(*choices)]


def parse_part(kind: type[OnePart], written: str) -> OnePart:
    """Read `NAME:OPTION=VALUE:OPTION=VALUE`. An option that is true or false needs no value to be true."""
    name, *settings = split(written, ":")
    options = {}
    for setting in settings:
        option, equals, value = (piece.strip() for piece in setting.partition("="))
        is_switch = option in kind.model_fields and kind.model_fields[option].annotation is bool
        if is_switch and not equals:
            equals, value = "=", "true"
        if not equals or option in options:
            raise UsageError(f"Write each option of {name} once, as NAME=VALUE (found {setting!r}).")
        options[option] = value.removeprefix('"').removesuffix('"')
    return kind(**options)


def _parts_of(strategy: str | Configurable | Sequence[str | Configurable]) -> list[Configurable]:
    if isinstance(strategy, Configurable):
        return [strategy]
    if isinstance(strategy, str):
        return _parse(strategy)
    parts = []
    for piece in strategy:
        parts += _parts_of(piece)
    return parts


def _only(kind: str, parts: list[OnePart]) -> OnePart | None:
    if len(parts) > 1:
        raise UsageError(f"A strategy has one {kind}, but this has both {parts[0].name} and {parts[1].name}.")
    return parts[0] if parts else None


def _parse(text: str) -> list[Configurable]:
    parts = []
    for written in split(text, "+"):
        name = split(written, ":")[0]
        if name.lower() not in PARTS:
            raise UsageError(f"{name!r} is not part of any strategy. The parts are: {', '.join(PARTS)}.")
        parts.append(parse_part(PARTS[name.lower()], written))
    return parts
