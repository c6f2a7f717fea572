"""What a judge is asked about stored episodes: PreAct's diversity and directional strategy."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from forestep.core.graph import Step
from forestep.core.model import Message, Reply, Request
from forestep.core.task import Task
from forestep.core.text import shorten
from forestep.policy import review
from forestep.prompts import render
from forestep.runs.reader import Judgement, Outcome, run_name
from forestep.runs.writer import RunWriter

MAX_OBSERVATION = 400
_REASON = r'start: "Reason: " /[^\s][^\n]{0,399}/ '
_GRAMMARS = {
    "diversity": _REASON + r'"\nFirst: " MARK "\nSecond: " MARK' + "\nMARK: /100|[1-9]?[0-9]/",
    "direction": _REASON + r'"\nScore: " /-1|[0-3]/',
}


@dataclass(frozen=True)
class Trace:
    """The last trial on an episode's chosen path."""

    run: RunWriter
    run_name: str
    task: Task
    outcome: Outcome
    opening: str
    steps: list[Step]


@dataclass(frozen=True)
class Question:
    request: Request
    about: tuple[Trace, ...]
    """One trace for direction; for diversity two, in the order shown."""
    step: int = 0

    def judgements(self, judge: str, reply: Reply) -> Iterator[tuple[RunWriter, Judgement]]:
        """One for each trace, to be kept in that trace's run."""
        said, metric = review.said(reply), self.request.purpose
        if metric == "direction":
            marks = [_mark(said, "score", -1, 3)]
        else:
            marks = [_mark(said, "first", 0, 100), _mark(said, "second", 0, 100)]
        for place, (trace, other) in enumerate(zip(self.about, reversed(self.about), strict=True)):
            paired, readable = trace is not other, None not in marks
            elsewhere = f"{other.run_name}: " if other.run is not trace.run else ""
            judgement = Judgement(
                judge=judge,
                metric=metric,
                episode=trace.outcome.id,
                part=place if paired else self.step,
                rival=f"{elsewhere}{other.outcome.strategy}" if paired else "",
                score=marks[place] if readable else None,
                rival_score=marks[1 - place] if paired and readable else None,
                request=self.request.digest,
                reply=reply.text,
            )
            yield trace.run, judgement


def traces(run: RunWriter, limit: int | None) -> Iterator[Trace]:
    """An episode that ended in an error says nothing of how its strategy plans."""
    tasks, name = {task.id: task for task in run.tasks()[:limit]}, run_name(run.fact("setup"))
    for outcome in run.outcomes():
        if outcome.task in tasks and not outcome.is_error:
            graph, last = run.trace(outcome.id)
            if steps := graph.trial(last):
                yield Trace(run, name, tasks[outcome.task], outcome, graph[0].text, steps)


def diversity(traces: Sequence[Trace]) -> Iterator[Question]:
    """Each two strategies' traces of one task, in both orders, since judges favour a position."""
    for group in _by_task(traces):
        for pair in combinations(group, 2):
            for first, second in (pair, pair[::-1]) if pair[0].outcome.repeat == pair[1].outcome.repeat else ():
                shown = {"first": _written(first.steps), "second": _written(second.steps)}
                yield Question(_request("diversity", question=first.opening, **shown), (first, second))


def direction(traces: Sequence[Trace], solution: Callable[[Trace], Sequence[str] | None]) -> Iterator[Question]:
    """Each step against its task's one reference: a known solution, else the shortest episode that succeeded."""
    for group in _by_task(traces):
        solved = min((each.steps for each in group if each.outcome.score == 1), key=len, default=[])
        reference = "\n".join(f"Action: {action}" for action in solution(group[0]) or ()) or _written(solved)
        for trace in group if reference else ():
            for place, step in enumerate(trace.steps):
                shown = {"earlier": _written(trace.steps[:place]), "latest": _written([step], observed=False)}
                request = _request("direction", question=trace.opening, reference=reference, **shown)
                yield Question(request, (trace,), step.id)


def _by_task(traces: Sequence[Trace]) -> Iterable[list[Trace]]:
    groups = defaultdict(list)
    for trace in traces:
        groups[trace.task.id, trace.task.question].append(trace)
    return groups.values()


def _written(steps: Sequence[Step], *, observed: bool = True) -> str:
    """Without predictions or verdicts on them, which would tell the judge the policy. A raw reply may hold both."""
    lines = []
    for step in steps:
        lines += [f"Thought: {step.thought}"] if step.thought else []
        for call in step.calls:
            lines += [f"Action: {call}", f"Observation: {shorten(call.result, MAX_OBSERVATION)}"][: 1 + observed]
        if not step.calls:
            lines.append(f"Final Answer: {step.answer}" if step.kind == "answer" else "(a reply that was not usable)")
    return "\n".join(lines)


def _request(metric: str, **values: str) -> Request:
    return Request((Message("user", render(metric, **values)),), metric, grammar=_GRAMMARS[metric])


def _mark(said: str, label: str, lowest: int, highest: int) -> float | None:
    pattern = rf"\b{label}(?: attempt)?[ *]*[:=][\s*]*([-+]?\d+(?:\.\d+)?)(?!\d|\s*(?:to|or|-)\s*\d)"
    marks = re.findall(pattern, said.replace("\u2212", "-"), re.IGNORECASE)
    return float(marks[-1]) if marks and lowest <= float(marks[-1]) <= highest else None
