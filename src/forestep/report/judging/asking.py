"""Putting questions to a judge. Each reply is saved as it arrives, so the same command again resumes."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from forestep.core.concurrency import gather
from forestep.core.errors import ContextOverflow, ServiceError, explain
from forestep.core.model import Model, Reply, Request
from forestep.core.text import scrub
from forestep.models.session import ModelSession
from forestep.report.judging.questions import Question
from forestep.runs.journal import Journal
from forestep.runs.writer import RunWriter

log = logging.getLogger("forestep")
MAX_FAILURES_IN_A_ROW = 10


class _Answer(NamedTuple):
    text: str
    failed: bool = False
    """The judge did not reply, and `text` says why."""


async def ask_judge(
    judge: Model,
    stores: Sequence[RunWriter],
    questions: Sequence[Question],
    concurrency: int,
    on_progress: Callable[[int, int], object],
) -> None:
    """`on_progress` gets how many questions have been answered, and how many there are."""
    replies = _saved_replies(judge, stores)
    session = _JudgeSession(judge)
    waiting = iter(questions)
    answered = 0

    async def worker() -> None:
        nonlocal answered
        for question in waiting:
            digest = question.request.digest
            if digest not in replies:
                replies[digest] = await session.ask(question.request)
            answer = replies[digest]
            for store, judgement in question.judgements(judge.name, Reply(answer.text), failed=answer.failed):
                store.save_judgement(judgement)
            answered += 1
            on_progress(answered, len(questions))

    try:
        await gather(worker() for _ in range(concurrency))
    finally:
        await session.close()
    failed = [answer.text for answer in replies.values() if answer.failed]
    if failed:
        log.warning("Questions that got no reply: %d. The same command asks them again. %s", len(failed), failed[-1])


def _saved_replies(judge: Model, stores: Sequence[RunWriter]) -> dict[str, _Answer]:
    """What this judge has already said, by the digest of the request."""
    replies = {}
    for store in stores:
        for judgement in store.judgements():
            if judgement.judge == judge.name and not judgement.failed:
                replies[judgement.request] = _Answer(judgement.reply)
    return replies


class _JudgeSession:
    """Turns a failure into a reply, so that a question that is too long, or is filtered, does not stop the rest."""

    def __init__(self, judge: Model) -> None:
        self._session = ModelSession(judge, lambda event: None, Journal())
        self._failures_in_a_row = 0

    async def ask(self, request: Request) -> _Answer:
        try:
            reply = await self._session.generate(request)
        except (ContextOverflow, ServiceError) as error:
            if isinstance(error, ServiceError):
                self._failures_in_a_row += 1
            if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                raise
            return _Answer(f"(No reply.) {scrub(explain(error))}", failed=True)
        self._failures_in_a_row = 0
        return _Answer(reply.text)

    async def close(self) -> None:
        await self._session.close()
