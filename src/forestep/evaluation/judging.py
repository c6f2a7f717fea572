"""Putting questions to a judge. Each reply is saved as it arrives, so the same command again resumes."""

from collections.abc import Callable, Sequence

from forestep.core.concurrency import gather
from forestep.core.errors import ContextOverflow
from forestep.core.journal import Journal
from forestep.core.model import Model, Reply
from forestep.evaluation.judge_questions import Question
from forestep.evaluation.store import Store
from forestep.models.caller import Caller


async def ask_judge(
    judge: Model,
    stores: Sequence[Store],
    questions: Sequence[Question],
    concurrency: int,
    on_progress: Callable[[int, int], object],
) -> None:
    """`on_progress` gets how many questions have been answered, and how many there are."""
    saved = {each.request: each.reply for store in stores for each in store.judgements() if each.judge == judge.name}
    caller, waiting, done = Caller(judge, lambda event: None, Journal()), iter(questions), 0

    async def work() -> None:
        nonlocal done
        for question in waiting:
            if (name := question.request.digest) not in saved:
                try:
                    saved[name] = (await caller.generate(question.request)).text
                except ContextOverflow:
                    saved[name] = "(The traces are too long for this judge.)"
            for store, judgement in question.judgements(judge.name, Reply(saved[name])):
                store.save_judgement(judgement)
            on_progress(done := done + 1, len(questions))

    try:
        await gather(work() for _ in range(concurrency))
    finally:
        await caller.close()
