"""The user in a conversation task: messages fixed in advance, or a model that follows a brief."""

import logging
import re
from collections.abc import Iterable, Sequence
from typing import Any

from forestep.agent.resolve import ResolvedAgent
from forestep.core.errors import ContextOverflow, Halt, ServiceError, UsageError, explain
from forestep.core.graph import Step
from forestep.core.model import Message, Model, Request
from forestep.core.prompts import render, transcripts
from forestep.core.task import Task
from forestep.core.text import sanitize
from forestep.models.session import ModelSession
from forestep.policy import review
from forestep.runs.identity import mark_defaults
from forestep.search.base import Search

log = logging.getLogger("forestep")

MAX_TURNS = 10
_DONE = re.compile(r"\[(?:DONE|END|STOP)\]|#+ ?(?:DONE|END|STOP) ?#+|^\W*DONE\W*$", re.MULTILINE)
_OWN_LABEL = re.compile(r"^\**(?:user|customer|you|me)\**:\**\s*", re.IGNORECASE)
_AGENT_LABEL = re.compile(r"\n\**(?:agent|assistant)\**:", re.IGNORECASE)
_GRAMMAR = r'start: "[DONE]" | "User: " /[^\s\[][^\n]{0,299}/'


def most_turns(task: Task, max_turns: int | None) -> int:
    """Return how many messages the user may send, the question included. By default all fixed turns are sent."""
    if task.user:
        return max_turns or MAX_TURNS
    fixed = 1 + len(task.turns or ())
    return min(fixed, max_turns or fixed)


def choose_user_model(given: Model | None, first_agent: ResolvedAgent | None, tasks: Sequence[Task]) -> Model | None:
    """Return the model that plays the user, or None if no task has a brief."""
    if not any(task.user for task in tasks):
        if given and any("user" in task.data and "user" not in task.private for task in tasks):
            log.warning("The column user holds names or other data, so no user is played. Write briefs as sentences.")
        return None
    if given:
        return given
    if first_agent is None:
        raise UsageError("A function has no model to play the user. Name one with --user-model or user_model=.")
    return first_agent.model


def describe_user(
    model: Model | None, max_turns: int | None, tasks: Sequence[Task], *, is_named: bool
) -> dict[str, Any]:
    """Return what a run's conversations must share. A model that was not named has the first agent's options."""
    described: dict[str, Any] = {}
    if any(task.is_conversation for task in tasks):
        described["max turns"] = max_turns or MAX_TURNS
    if model:
        described["user model"] = model.name
    if model and is_named:
        described["user model options"] = mark_defaults(model.settings, type(model))
        described["user temperature"] = model.temperature or None
    return described


def require_can_converse(agent: ResolvedAgent, tasks: Iterable[Task]) -> None:
    task = next((task for task in tasks if task.is_conversation), None)
    if task is None:
        return
    search = agent.strategy.search
    environment = agent.environment
    if search.uses_oracle:
        problem = "feedback=oracle cannot judge a turn before the last. Use feedback=judge, or a verify function"
    elif environment and not environment.kind.takes_answer:
        problem = f"{environment.kind.__name__} takes no answer that the user could reply to"
    elif environment and search.uses_model and type(search) is not Search:
        problem = (
            f"{search.name} would reset or fork the environment, and so lose the earlier turns. "
            "Use a strategy without a search, or tools in place of the environment"
        )
    else:
        return
    raise UsageError(f"Task {task.id} is a conversation, but {problem}.")


class FixedUser:
    """A user whose messages are fixed in advance."""

    def __init__(self, turns: Sequence[str]) -> None:
        self._turns = turns

    def is_done(self, turns: int) -> bool:
        """Whether the user is known to have no more to say, after so many messages."""
        return turns > len(self._turns)

    async def reply(self, path: list[Step]) -> str | None:
        return self._turns[len(exchanges(path)) - 1]


class SimulatedUser:
    """A model that plays the user. It sees its brief and what was said, and none of the agent's thoughts or calls."""

    def __init__(self, brief: str, session: ModelSession) -> None:
        self._brief = sanitize(brief)
        self._session = session
        self._has_left = False

    def is_done(self, turns: int) -> bool:
        return self._has_left

    async def reply(self, path: list[Step]) -> str | None:
        """Return the message that follows the answer at the end of `path`, or None to end the conversation."""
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
    """Return the rules and examples. The chat is quoted, since a small model that is spoken to plays the agent."""
    messages = [Message("system", render("evaluation/prompts/user_rules"))]
    for example in transcripts("evaluation/prompts/user_examples"):
        asked, _, reply = example.rpartition("\n")
        messages += [Message("user", asked), Message("assistant", reply)]
    return messages


def exchanges(path: list[Step]) -> list[tuple[str, str]]:
    """Return each of the user's messages, with the answer that the agent settled on."""
    said = []
    for step in path:
        if step.kind == "task":
            said.append((step.text, ""))
        elif step.answer is not None:
            said[-1] = (said[-1][0], step.answer)
    return said
