"""gepa's search over versions of the texts, with our episodes, our writer and our limit."""

import asyncio
import queue
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch
from gepa.core.result import GEPAResult
from gepa.core.state import GEPAState
from gepa.strategies.proposal_sampling import ProposalTask

from forestep.core.concurrency import in_thread
from forestep.core.task import Task
from forestep.learning.instructions.cases import nearest_success, varied_failures
from forestep.learning.instructions.texts import AgentText, AgentTexts, Version
from forestep.learning.instructions.writer import Rewriter
from forestep.learning.method import Experience, Training

T = TypeVar("T")
_State = GEPAState[Any, int]
_STOP = object()


class Evolution:
    """Runs gepa, whose callbacks are the public methods after `run`.

    gepa keeps the versions that are best on some task, draws one to change, and decides whether a change stays.
    It is given no folder and a fixed seed, so it stores nothing, and a resumed run replays it from the start.
    """

    def __init__(self, training: Training, texts: AgentTexts, tasks: Sequence[Task], rounds: int, batch: int) -> None:
        self._training = training
        self._texts = texts
        self._tasks = list(tasks)
        self._rounds = rounds
        self._batch = batch
        self._writer = Rewriter(training, texts)
        self._bridge = _Bridge()
        self._random = random.Random(training.agent.settings.seed)
        self._turns: Counter[str] = Counter()
        self._played: dict[tuple[str, ...], list[Experience]] = {}
        """Each version's episodes of all the tasks, by the version's texts."""

    async def run(self) -> GEPAResult[Any, int]:
        return await self._bridge.run(self._optimize)

    def _optimize(self) -> GEPAResult[Any, int]:
        return optimize(
            seed_candidate=self._texts.seed,
            trainset=self._tasks,
            adapter=self,  # type: ignore[arg-type]  # gepa types `propose_new_texts` as a field, not a method.
            sampling_strategy=self,
            module_selector=self.choose_text,
            stop_callbacks=self.is_done,
            logger=self,
            seed=self._training.agent.settings.seed,
        )

    def is_done(self, gepa_state: _State) -> bool:
        rounds_done = gepa_state.i + 1
        is_solved = any(not any(each.failed for each in played) for played in self._played.values())
        return rounds_done >= self._rounds or is_solved

    def sample_tasks(
        self, state: _State, candidate_selector: Any, batch_sampler: Any, trainset: Any
    ) -> list[ProposalTask[int, Task]]:
        """Draw a version, and tasks that it failed. gepa's own batches would mostly miss a good agent's failures."""
        parent = candidate_selector.select_candidate_idx(state)
        version = state.program_candidates[parent]
        played = self._played[tuple(version.values())]
        places = [played.index(failure) for failure in varied_failures(played, self._batch, self._random)]
        return [ProposalTask(parent, version, places, trainset.fetch(places))]

    def evaluate(
        self, batch: list[Task], candidate: Version, capture_traces: bool = False
    ) -> EvaluationBatch[Experience, None]:
        options = self._texts.options(candidate)
        experiences = self._bridge.wait_for(lambda: self._training.try_out(options, batch))
        key = tuple(candidate.values())
        is_every_task = batch == self._tasks
        if key not in self._played:
            solved = sum(experience.succeeded for experience in experiences)
            who = "The rewrite" if options else "The original"
            which = "training tasks" if is_every_task else "that it was written for"
            self._training.report(f"{who} solves {solved:,} of the {len(batch):,} {which}.")
            if is_every_task:
                self._played[key] = experiences
        scores = [experience.outcome.score or 0.0 for experience in experiences]
        return EvaluationBatch([None] * len(batch), scores, experiences)

    def choose_text(
        self,
        state: _State,
        trajectories: list[Any],
        subsample_scores: list[float],
        candidate_idx: int,
        candidate: Version,
    ) -> list[str]:
        """Choose the instructions in every other round, and between them a tool that had a part in the failures."""
        text = self._texts.instructions
        if state.i % 2 and self._texts.descriptions:
            text = self._description_to_blame(trajectories)
        self._turns[text.name] += 1
        self._training.report(f"Round {state.i + 1} of {self._rounds}: rewriting {text.name}.")
        return [text.name]

    def make_reflective_dataset(
        self, candidate: Version, eval_batch: EvaluationBatch[Experience, None], components_to_update: list[str]
    ) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        records = [{"failure": failure} for failure in eval_batch.trajectories or ()]
        return dict.fromkeys(components_to_update, records)

    def propose_new_texts(
        self,
        candidate: Version,
        reflective_dataset: Mapping[str, Sequence[Mapping[str, Any]]],
        components_to_update: list[str],
    ) -> Version:
        [name] = components_to_update
        failures = [record["failure"] for record in reflective_dataset[name]]
        success = nearest_success(self._played[tuple(candidate.values())], failures)
        text = self._texts.by_name[name]
        written = self._bridge.wait_for(lambda: self._writer.rewrite(text, candidate, failures, success))
        return {name: written} if written else {}

    def log(self, message: str) -> None:
        """Drop a message that gepa would print."""

    def _description_to_blame(self, failures: Sequence[Experience]) -> AgentText:
        """Choose the most suspect tool. Each earlier rewrite halves its blame, so that the others get a turn."""
        descriptions = self._texts.descriptions
        return max(descriptions, key=lambda text: _blame(text, failures) / 2 ** self._turns[text.name])


def _blame(description: AgentText, failures: Sequence[Experience]) -> int:
    """Score how suspect a tool is: a little if it was called, and more if a call failed or the scorer names it."""
    name = description.tool.name if description.tool else ""
    blame = 1
    for failure in failures:
        calls = [call for step in failure.path for call in step.calls if call.tool == name]
        if any(call.failed for call in calls) or name in (failure.outcome.reason or ""):
            blame += 3
        elif calls:
            blame += 1
    return blame


class _Stopped(BaseException):
    """Unwinds gepa's thread. It is no `Exception`, since gepa catches those and carries on."""


class _Bridge:
    """Runs blocking code in a thread, from which it can call back into async code.

    Callbacks run in the caller's task, so neither their errors nor a cancellation pass through the blocking code.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._callbacks: asyncio.Queue[Callable[[], Awaitable[Any]] | None] = asyncio.Queue()
        self._results: queue.SimpleQueue[Any] = queue.SimpleQueue()

    async def run(self, function: Callable[[], T]) -> T:
        """Run `function` in a thread, and serve its calls to `wait_for`."""
        worker = asyncio.ensure_future(in_thread(function))
        worker.add_done_callback(lambda worker: self._callbacks.put_nowait(None))
        try:
            while callback := await self._callbacks.get():
                self._results.put(await callback())
            return worker.result()
        finally:
            worker.cancel()
            self._results.put(_STOP)

    def wait_for(self, callback: Callable[[], Awaitable[T]]) -> T:
        """Have the caller's task run `callback`, and return its result. Call this from the thread."""
        self._loop.call_soon_threadsafe(self._callbacks.put_nowait, callback)
        result: T = self._results.get()
        if result is _STOP:
            raise _Stopped
        return result
