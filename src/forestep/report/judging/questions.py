"""What a judge is asked about stored episodes: PreAct's diversity and directional strategy."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.core.prompts import render
from forestep.core.task import Task
from forestep.core.text import shorten
from forestep.policy import review
from forestep.report.judging.scores import SCALES
from forestep.report.questioner import NoReply
from forestep.runs.reader import RunReader
from forestep.runs.records import FUNCTION, Judgement, Outcome
from forestep.runs.writer import RunWriter

MAX_OBSERVATION = 400
_REASON = r'start: "Reason: " /[^\s][^\n]{0,399}/ '
_GRAMMARS = {
    "diversity": _REASON + r'"\nFirst: " MARK "\nSecond: " MARK' + "\nMARK: /100|[1-9]?[0-9]/",
    "direction": _REASON + r'"\nScore: " /-1|[0-3]/',
}

Solutions = Callable[[RunReader, Task], Sequence[str] | None]
"""Gives the actions that are known to solve a task of a run, if any are."""


@dataclass(frozen=True)
class Trace:
    """What a judge sees of an episode: the last trial on its chosen path, for each turn of a conversation."""

    run: RunWriter
    run_name: str
    task: Task
    outcome: Outcome
    opening: str
    steps: list[Step]


@dataclass(frozen=True)
class JudgeQuestion:
    request: Request
    about: tuple[Trace, ...]
    """One trace for direction; for diversity two, in the order shown."""
    step: int = 0

    def save(self, judge: str, reply: str | NoReply) -> None:
        """Read the scores in a reply, and store a judgement for each trace in that trace's run."""
        metric = self.request.purpose
        text = f"(No reply.) {reply.why}" if isinstance(reply, NoReply) else reply
        said = review.said(Reply(text))

        def store(trace: Trace, part: int, rival: str, score: float | None, rival_score: float | None) -> None:
            subject = (judge, metric, trace.outcome.id, part, rival)
            failed = isinstance(reply, NoReply)
            trace.run.save_judgement(Judgement(*subject, score, rival_score, self.request.digest, text, failed))

        if metric == "direction":
            store(self.about[0], self.step, "", _read_score(said, "score", metric), None)
            return
        first, second = self.about
        first_score = _read_score(said, "first", metric)
        second_score = _read_score(said, "second", metric)
        if first_score is None or second_score is None:
            first_score = second_score = None
        store(first, 0, _rival_name(first, second), first_score, second_score)
        store(second, 1, _rival_name(second, first), second_score, first_score)


def traces(run: RunWriter, limit: int | None) -> Iterator[Trace]:
    """Yield the traces of the first `limit` tasks, leaving out errors and functions, which show no planning."""
    tasks = {task.id: task for task in run.tasks()[:limit]}
    name = run.name()
    for outcome in run.outcomes():
        if outcome.task not in tasks or outcome.is_error or outcome.strategy == FUNCTION:
            continue
        path = run.path(outcome.id)
        steps = _last_trials(path)
        if steps:
            yield Trace(run, name, tasks[outcome.task], outcome, path[0].text_with_files, steps)


def _last_trials(path: Sequence[Step]) -> list[Step]:
    """Return the last trial of each turn, with the user's later messages between them."""
    steps: list[Step] = []
    turn_start = 0
    for step in path[1:]:
        if step.kind in ("reflection", "critique"):
            del steps[turn_start:]
            continue
        steps.append(step)
        if step.kind == "task":
            turn_start = len(steps)
    return steps


def diversity(traces: Sequence[Trace]) -> Iterator[JudgeQuestion]:
    """Ask about each two variants' traces of one task, in both orders, since judges favour a position."""
    for group in _by_task(traces):
        for one, other in combinations(group, 2):
            if one.outcome.repeat == other.outcome.repeat:
                yield _diversity_question(one, other)
                yield _diversity_question(other, one)


def direction(traces: Sequence[Trace], solutions: Solutions) -> Iterator[JudgeQuestion]:
    """Ask about each step of each trace that has a reference to be judged against."""
    for group in _by_task(traces):
        solution = solutions(group[0].run, group[0].task)
        for trace in group:
            reference = _reference(trace, group, solution)
            if not reference:
                continue
            for index, step in enumerate(trace.steps):
                if step.kind == "task":
                    continue
                request = _request(
                    "direction",
                    question=trace.opening,
                    reference=reference,
                    earlier=_transcript(trace.steps[:index]),
                    latest=_transcript([step], with_observations=False),
                )
                yield JudgeQuestion(request, (trace,), step.id)


def _diversity_question(first: Trace, second: Trace) -> JudgeQuestion:
    request = _request(
        "diversity", question=first.opening, first=_transcript(first.steps), second=_transcript(second.steps)
    )
    return JudgeQuestion(request, (first, second))


def _reference(judged: Trace, traces: Sequence[Trace], solution: Sequence[str] | None) -> str:
    """Write out a known solution, else another variant's shortest success, else nothing.

    A variant is never its own reference, since its wasted steps would then get full marks.
    """
    if solution:
        return "\n".join(f"Action: {action}" for action in solution)
    rivals = [trace for trace in traces if (trace.run, trace.outcome.variant) != (judged.run, judged.outcome.variant)]
    successes = [trace.steps for trace in rivals if trace.outcome.score == 1]
    return _transcript(min(successes, key=len, default=[]))


def _rival_name(trace: Trace, rival: Trace) -> str:
    if rival.run is trace.run:
        return rival.outcome.variant
    return f"{rival.run_name}: {rival.outcome.variant}"


def _by_task(traces: Sequence[Trace]) -> Iterable[list[Trace]]:
    groups = defaultdict(list)
    for trace in traces:
        groups[trace.task.key].append(trace)
    return groups.values()


def _transcript(steps: Sequence[Step], *, with_observations: bool = True) -> str:
    """Write out steps without predictions, verdicts on them or raw replies, which would give the policy away."""
    lines = []
    for step in steps:
        if step.thought:
            lines.append(f"Thought: {step.thought}")
        for call in step.calls:
            lines.append(f"Action: {call}")
            if with_observations:
                lines.append(f"Observation: {shorten(call.result, MAX_OBSERVATION)}")
        if step.calls:
            continue
        if step.kind == "task":
            lines.append(f"User: {step.text_with_files}")
        elif step.kind == "answer":
            lines.append(f"Final Answer: {step.answer}")
        else:
            lines.append("(a reply that was not usable)")
    return "\n".join(lines)


def _request(metric: str, **values: str) -> Request:
    prompt = Message("user", render(f"report/judging/{metric}", **values))
    return Request((prompt,), metric, grammar=_GRAMMARS[metric])


def _read_score(said: str, label: str, metric: str) -> float | None:
    """Return the last number after `label`, if it is on the metric's scale. A range, as in "1 or 2", is none."""
    pattern = rf"\b{label}(?: attempt)?[ *]*[:=][\s*]*([-+]?\d+(?:\.\d+)?)(?!\d|\s*(?:to|or|-)\s*\d)"
    numbers = re.findall(pattern, said.replace("\N{MINUS SIGN}", "-"), re.IGNORECASE)
    if not numbers:
        return None
    score = float(numbers[-1])
    lowest, highest = SCALES[metric]
    return score if lowest <= score <= highest else None
