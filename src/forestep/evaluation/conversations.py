"""Conversations: the agent's answer goes to the user, whose reply continues the same episode."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from forestep.agent.attempt import Attempt
from forestep.agent.resolve import ResolvedAgent
from forestep.agent.spec import AgentSpec
from forestep.core.errors import UsageError
from forestep.core.model import Model
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.evaluation.users import User
from forestep.runs.identity import mark_defaults
from forestep.search.base import Search

log = logging.getLogger("forestep")

MAX_TURNS = 10


class Conversation(NamedTuple):
    result: Result[Any]
    """Of its last turn, with the whole conversation in its graph and its usage."""
    out_of_turns: bool = False


async def converse(attempt: Attempt, user: User, max_turns: int) -> Conversation:
    """A turn that ends without an answer, or that the environment ends, is the last."""
    result = await attempt.run()
    turns = 1
    while _awaits_reply(result) and not user.is_done(turns):
        if turns >= max_turns:
            return Conversation(result, out_of_turns=True)
        message = await user.reply(result.graph.path(result.last))
        if message is None:
            break
        result = await attempt.follow_up(message, result.last)
        turns += 1
    return Conversation(result)


def most_turns(task: Task, max_turns: int | None) -> int:
    """How many messages the user may send, the question included. By default all fixed turns are sent."""
    if task.user:
        return max_turns or MAX_TURNS
    fixed = 1 + len(task.turns or ())
    return min(fixed, max_turns or fixed)


def choose_user_model(given: Model | None, first_agent: AgentSpec | None, tasks: Sequence[Task]) -> Model | None:
    """`None` if no task has a brief."""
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
    """What a run's conversations must share. A model that was not named has the first agent's options."""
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
    environment = agent.spec.environment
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


def _awaits_reply(result: Result[Any]) -> bool:
    return result.status == "answered" and result.error is None and result.last.kind == "answer"
