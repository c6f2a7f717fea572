"""`judge_runs`: how well did the strategies in stored runs plan?"""

import functools
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from forestep.benchmarks.benchmark import benchmark_named
from forestep.benchmarks.suite import Suite
from forestep.core.concurrency import in_thread
from forestep.core.errors import require_positive
from forestep.core.model import Model
from forestep.models import require_named_model
from forestep.report.judging import questions
from forestep.report.judging.asking import ask_judge
from forestep.runs.writer import RunWriter

_WITH_SOLUTIONS = ("household", "blocksworld")


async def judge_runs(
    folders: Sequence[Path],
    judge: Model,
    metrics: Collection[str],
    *,
    data: Path | None = None,
    limit: int | None = None,
    concurrency: int = 8,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> int:
    """Save a judge's scores in the runs. Returns how many episodes had no reference to score their direction by."""
    require_positive(limit=limit, concurrency=concurrency)

    @functools.cache
    def suite_with_solutions(store: RunWriter) -> Suite | None:
        setup = store.fact("setup")
        benchmark = setup.get("benchmark") or {}
        if benchmark.get("name") not in _WITH_SOLUTIONS:
            return None
        return benchmark_named(benchmark["name"]).suite(data, benchmark["split"], setup["seed"], {})

    def solution(trace: questions.Trace) -> list[str] | None:
        suite = suite_with_solutions(trace.run)
        if not suite or not suite.solution:
            return None
        return [move.action for move in suite.solution(trace.task.id)]

    with ExitStack() as opened:
        stores = [opened.enter_context(RunWriter(folder)) for folder in folders]
        traces: list[questions.Trace] = []
        for store in stores:
            require_named_model(judge, {judgement.judge for judgement in store.judgements()}, store.folder)
            traces += questions.traces(store, limit)

        to_ask: list[questions.Question] = []
        without_reference = 0
        if "diversity" in metrics:
            to_ask += questions.diversity(traces)
        if "direction" in metrics:
            about_steps = await in_thread(lambda: list(questions.direction(traces, solution)))
            to_ask += about_steps
            with_reference = {id(question.about[0]) for question in about_steps}
            without_reference = len(traces) - len(with_reference)
        await ask_judge(judge, stores, to_ask, concurrency, on_progress)
    return without_reference
