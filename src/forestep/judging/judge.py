"""`judge_runs`: how well did the strategies in stored runs plan?"""

import functools
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from forestep.benchmarks import benchmark_named
from forestep.core.concurrency import in_thread
from forestep.core.errors import require_positive
from forestep.core.model import Model
from forestep.judging import questions
from forestep.judging.asking import ask_judge
from forestep.runs.writer import RunWriter
from forestep.tasks.suite import Suite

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
    def suite(store: RunWriter) -> Suite | None:
        setup = store.fact("setup")
        benchmark = setup.get("benchmark") or {}
        if benchmark.get("name") not in _WITH_SOLUTIONS:
            return None
        return benchmark_named(benchmark["name"]).suite(data, benchmark["split"], setup["seed"], {})

    def solution(trace: questions.Trace) -> list[str] | None:
        known = suite(trace.run)
        return [move.action for move in known.solution(trace.task.id)] if known and known.solution else None

    with ExitStack() as opened:
        stores = [opened.enter_context(RunWriter(folder)) for folder in folders]
        traces = [trace for store in stores for trace in questions.traces(store, limit)]
        pairs = list(questions.diversity(traces)) if "diversity" in metrics else []
        asked = traces if "direction" in metrics else []
        steps = await in_thread(lambda: list(questions.direction(asked, solution)))
        await ask_judge(judge, stores, [*pairs, *steps], concurrency, on_progress)
    return len(asked) - len({id(question.about[0]) for question in steps})
