"""Putting questions to a judge. Each reply is saved as it arrives, so the same command again resumes."""

import logging
from collections.abc import Callable, Sequence

from forestep.core.concurrency import gather
from forestep.core.errors import ContextOverflow, ServiceError, explain
from forestep.core.model import Model, Reply, Request
from forestep.core.text import scrub
from forestep.judging.questions import Question
from forestep.models.session import ModelSession
from forestep.runs.journal import Journal
from forestep.runs.writer import RunWriter

log = logging.getLogger("forestep")
FAILURES_IN_A_ROW = 10
_NO_REPLY = "(No reply.)"


async def ask_judge(
    judge: Model,
    stores: Sequence[RunWriter],
    questions: Sequence[Question],
    concurrency: int,
    on_progress: Callable[[int, int], object],
) -> None:
    """`on_progress` gets how many questions have been answered, and how many there are."""
    earlier = (each for store in stores for each in store.judgements() if each.judge == judge.name)
    saved = {each.request: each.reply for each in earlier if not each.reply.startswith(_NO_REPLY)}
    session, waiting, done, failures = ModelSession(judge, lambda event: None, Journal()), iter(questions), 0, 0

    async def ask(request: Request) -> str:
        """A question that is too long, or that a filter blocks, must not keep the others from being asked."""
        nonlocal failures
        try:
            reply, failures = await session.generate(request), 0
        except (ContextOverflow, ServiceError) as error:
            failures += isinstance(error, ServiceError)
            if failures >= FAILURES_IN_A_ROW:
                raise
            return f"{_NO_REPLY} {scrub(explain(error))}"
        return reply.text

    async def work() -> None:
        nonlocal done
        for question in waiting:
            if (name := question.request.digest) not in saved:
                saved[name] = await ask(question.request)
            for store, judgement in question.judgements(judge.name, Reply(saved[name])):
                store.save_judgement(judgement)
            on_progress(done := done + 1, len(questions))

    try:
        await gather(work() for _ in range(concurrency))
    finally:
        await session.close()
    if failed := [reply for reply in saved.values() if reply.startswith(_NO_REPLY)]:
        log.warning("Questions that got no reply: %d. The same command asks them again. %s", len(failed), failed[-1])
