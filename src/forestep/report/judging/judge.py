"""Having a model judge how well the variants in stored runs planned. Each reply is saved as it arrives."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from forestep.core.concurrency import in_thread
from forestep.core.errors import require_positive
from forestep.core.model import Model
from forestep.models import require_named_model
from forestep.report.judging import questions
from forestep.report.judging.questions import JudgeQuestion, Solutions
from forestep.report.questioner import NoReply, OnProgress, Questioner
from forestep.runs.writer import RunWriter

MAX_OUTAGES_IN_A_ROW = 10


async def judge_runs(
    folders: Sequence[Path],
    judge: Model,
    metrics: Collection[str],
    *,
    solutions: Solutions = lambda run, task: None,
    limit: int | None = None,
    concurrency: int = 8,
    on_progress: OnProgress = lambda done, total: None,
) -> int:
    """Save a judge's scores in the runs. Return how many episodes had no reference to score their direction by."""
    require_positive(limit=limit, concurrency=concurrency)
    with ExitStack() as opened:
        runs = [opened.enter_context(RunWriter(folder)) for folder in folders]
        traces: list[questions.Trace] = []
        for run in runs:
            require_named_model(judge, {judgement.judge for judgement in run.judgements()}, run.folder)
            traces += questions.traces(run, limit)

        to_ask: list[JudgeQuestion] = []
        without_reference = 0
        if "diversity" in metrics:
            to_ask += questions.diversity(traces)
        if "direction" in metrics:
            about_steps = await in_thread(lambda: list(questions.direction(traces, solutions)))
            to_ask += about_steps
            with_reference = {id(question.about[0]) for question in about_steps}
            without_reference = len(traces) - len(with_reference)
        await _ask(judge, runs, to_ask, concurrency, on_progress)
    return without_reference


async def _ask(
    judge: Model, runs: Sequence[RunWriter], to_ask: Sequence[JudgeQuestion], concurrency: int, on_progress: OnProgress
) -> None:
    """Save the judge's reply to each question. What it has already said is not asked again."""
    replies: dict[str, str | NoReply] = {}
    for run in runs:
        for judgement in run.judgements():
            if judgement.judge == judge.name and not judgement.failed:
                replies[judgement.request] = judgement.reply

    async def answer(question: JudgeQuestion) -> None:
        digest = question.request.digest
        if digest not in replies:
            reply = await questioner.ask(question.request)
            replies[digest] = reply if isinstance(reply, NoReply) else reply.text
        question.save(judge.name, replies[digest])

    async with Questioner(judge, len(to_ask), on_progress, most_outages=MAX_OUTAGES_IN_A_ROW) as questioner:
        await questioner.for_each(to_ask, answer, concurrency)
