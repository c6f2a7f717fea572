"""Conversations: the agent's answer goes to the user, whose reply continues the same episode."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from forestep.agent.attempt import Attempt
from forestep.agent.resolve import ResolvedAgent
from forestep.core.errors import UsageError
from forestep.core.result import Result
from forestep.core.task import Task
from forestep.evaluation.users import User
from forestep.search.base import Search

MAX_TURNS = 10


class Conversation(NamedTuple):
    result: Result[Any]
    """Of its last turn, with the whole conversation in its graph and its usage."""
    warning: str | None = None


async def converse(attempt: Attempt, user: User, max_turns: int) -> Conversation:
    """A turn that ends without an answer, or that the environment ends, is the last."""
    result = await attempt.run()
    turns = 1
    while _awaits_reply(result) and not user.is_done(turns):
        if turns >= max_turns:
            return Conversation(result, f"The conversation was stopped at its limit of turns ({max_turns}).")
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
