"""The other side of a conversation: messages fixed in advance, or a model that follows a brief."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from forestep.core.errors import ContextOverflow, Halt, ServiceError, explain
from forestep.core.graph import Step
from forestep.core.model import Message, Request
from forestep.core.prompts import render, transcripts
from forestep.core.text import sanitize
from forestep.models.session import ModelSession
from forestep.policy import review

_DONE = re.compile(r"\[(?:DONE|END|STOP)\]|#+ ?(?:DONE|END|STOP) ?#+|^\W*DONE\W*$", re.MULTILINE)
_OWN_LABEL = re.compile(r"^\**(?:user|customer|you|me)\**:\**\s*", re.IGNORECASE)
_AGENT_LABEL = re.compile(r"\n\**(?:agent|assistant)\**:", re.IGNORECASE)
_GRAMMAR = r'start: "[DONE]" | "User: " /[^\s\[][^\n]{0,299}/'


class User(ABC):
    @abstractmethod
    def is_done(self, turns: int) -> bool:
        """Whether it is already known to have no more to say, after so many messages."""

    @abstractmethod
    async def reply(self, path: list[Step]) -> str | None:
        """The message that follows the agent's answer at the end of `path`, or `None` to end the conversation."""


class FixedUser(User):
    def __init__(self, turns: Sequence[str]) -> None:
        self._turns = turns

    def is_done(self, turns: int) -> bool:
        return turns > len(self._turns)

    async def reply(self, path: list[Step]) -> str | None:
        return self._turns[len(exchanges(path)) - 1]


class SimulatedUser(User):
    """It sees its brief and what was said, and none of the agent's thoughts or calls."""

    def __init__(self, brief: str, session: ModelSession) -> None:
        self._brief = sanitize(brief)
        self._session = session
        self._has_left = False

    def is_done(self, turns: int) -> bool:
        return self._has_left

    async def reply(self, path: list[Step]) -> str | None:
        said = exchanges(path)
        text = await self._ask(said)
        message = _AGENT_LABEL.split(text)[0]
        # Words beside the mark are still sent, since they may be the "yes" that the agent was waiting for.
        self._has_left = bool(_DONE.search(message))
        message = _OWN_LABEL.sub("", _DONE.sub("", message).strip()).strip()
        if not message and not self._has_left:
            raise Halt("The simulated user gave an empty reply. Try another user model.", "error")
        return message or None

    async def _ask(self, said: list[tuple[str, str]]) -> str:
        messages = (*_opening(), Message("user", render("evaluation/prompts/user", brief=self._brief, exchanges=said)))
        try:
            reply = await self._session.generate(Request(messages, "user", grammar=_GRAMMAR))
        except ServiceError as error:
            raise ServiceError(f"The simulated user failed: {explain(error)}") from error
        except ContextOverflow as error:
            raise Halt(f"The conversation is too long for the simulated user. {error}", "error") from error
        return review.said(reply)


def _opening() -> list[Message]:
    """The rules, and worked examples. The chat is quoted, since a small model that is spoken to plays the agent."""
    messages = [Message("system", render("evaluation/prompts/user_rules"))]
    for example in transcripts("evaluation/prompts/user_examples"):
        asked, _, reply = example.rpartition("\n")
        messages += [Message("user", asked), Message("assistant", reply)]
    return messages


def exchanges(path: list[Step]) -> list[tuple[str, str]]:
    """Each of the user's messages, with the answer that the agent settled on."""
    said = []
    for step in path:
        if step.kind == "task":
            said.append((step.text, ""))
        elif step.answer is not None:
            said[-1] = (said[-1][0], step.answer)
    return said
