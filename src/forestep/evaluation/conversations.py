"""The user in a conversation task: messages fixed in advance, or a model that follows a brief."""

import logging
from collections.abc import Container, Iterable, Sequence
from typing import Any

from forestep.agent.resolve import ResolvedAgent
from forestep.core.errors import ContextOverflow, ServiceError, UsageError, explain
from forestep.core.graph import Step, exchanges
from forestep.core.model import Message, Model, Reply, Request
from forestep.core.prompts import render, transcripts
from forestep.core.task import Task
from forestep.core.text import sanitize
from forestep.evaluation.user_replies import Exchange, Mistake, UserReply, awaits_answer, first_request, read_reply
from forestep.models.session import ModelSession
from forestep.policy import review
from forestep.runs.identity import mark_defaults
from forestep.search.base import Search

log = logging.getLogger("forestep")

MAX_TURNS = 10
MOST_TRIES = 3
"""How often the user's model is asked for one message, each time that an evaluation runs."""
_RETRY_TEMPERATURE = 0.7
_MESSAGE_GRAMMAR = r'start: "User: " /[^\s\[][^\n]{0,599}/'
_GRAMMAR = f'{_MESSAGE_GRAMMAR} | "[DONE]"'
_MISTAKES: dict[Mistake, str] = {
    "empty": "gave an empty reply",
    "form": "did not write one whole message",
    "brief": "gave away its brief or its thoughts",
    "agent": "played the agent",
    "restart": "began the conversation again",
    "unstated": "did not say what it wants",
}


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


class UserFailed(ServiceError):
    """The simulated user gave no usable message. As after an outage, the episode is tried again."""

    def __init__(self, why: str) -> None:
        super().__init__(f"The simulated user failed: {why}")
        self.code = "user_failed"


class FixedUser:
    """A user whose messages are fixed in advance."""

    warning = None

    def __init__(self, turns: Sequence[str]) -> None:
        self._turns = turns

    def is_done(self, path: list[Step]) -> bool:
        """Whether the user is known to have no more to say after `path`."""
        return len(exchanges(path)) > len(self._turns)

    async def reply(self, path: list[Step]) -> str | None:
        return self._turns[len(exchanges(path)) - 1]


class SimulatedUser:
    """A model that plays the user. It sees its brief and what was said, and none of the agent's thoughts or calls.

    Args:
        replayed: The keys of the replies that an earlier attempt at this episode saved. They use up no try.

    Attributes:
        warning: Why a failure of this episode may be the user's doing.
    """

    def __init__(self, brief: str, session: ModelSession, replayed: Container[str]) -> None:
        self.warning: str | None = None
        self._brief = sanitize(brief)
        self._session = session
        self._replayed = replayed
        self._farewells = 0
        """How many messages in a row came with the end mark."""

    def is_done(self, path: list[Step]) -> bool:
        """Whether the user has left. One mark beside a message is not enough, since that may have been a "yes"."""
        return self._farewells > 1 and not awaits_answer(path[-1].answer or "")

    async def reply(self, path: list[Step]) -> str | None:
        """Return the message that follows the answer at the end of `path`, or None to end the conversation."""
        said = exchanges(path)
        reply = await self._usable_reply(said)
        if not reply.message and awaits_answer(said[-1][1]):
            reply = await self._usable_reply(said, is_leaving=True)
            if not reply.message:
                self.warning = "The simulated user left without answering the agent's last question."
        self._farewells = self._farewells + 1 if reply.ends else 0
        return reply.message or None

    async def _usable_reply(self, said: list[Exchange], *, is_leaving: bool = False) -> UserReply:
        """Ask until a reply has no mistake, each time naming the last one. Raise `UserFailed` after `MOST_TRIES`."""
        mistake: Mistake | None = None
        tries = 0
        while True:
            written = await self._generate(self._request(said, mistake, is_leaving=is_leaving))
            reply = read_reply(review.said(written), self._brief, said)
            mistake = "form" if written.cut_off else reply.mistake
            if mistake is None:
                return reply
            tries += written.key not in self._replayed
            if tries == MOST_TRIES:
                raise UserFailed(f"it {_MISTAKES[mistake]} at the last of {tries} tries. Try another user model.")

    def _request(self, said: list[Exchange], mistake: Mistake | None, *, is_leaving: bool) -> Request:
        has_asked = first_request(said) is not None
        prompt = render(
            "evaluation/prompts/user",
            brief=self._brief,
            exchanges=said,
            has_asked=has_asked,
            is_leaving=is_leaving,
            mistake=mistake,
        )
        return Request(
            (*_opening(), Message("user", prompt)),
            "user",
            grammar=_GRAMMAR if has_asked else _MESSAGE_GRAMMAR,
            temperature=_RETRY_TEMPERATURE if mistake else 0.0,
        )

    async def _generate(self, request: Request) -> Reply:
        try:
            return await self._session.generate(request)
        except (ServiceError, ContextOverflow) as error:
            raise UserFailed(explain(error)) from error


def _opening() -> list[Message]:
    """Return the rules and examples. The chat is quoted, since a small model that is spoken to plays the agent."""
    messages = [Message("system", render("evaluation/prompts/user_rules"))]
    for example in transcripts("evaluation/prompts/user_examples"):
        asked, _, reply = example.rpartition("\n")
        messages += [Message("user", asked), Message("assistant", reply)]
    return messages
