"""What the page is given: one overview, and each episode when it is opened."""

from dataclasses import asdict
from typing import Any

from pydantic_core import to_json

from forestep.core.model import Message
from forestep.core.text import SOFT, shorten
from forestep.report.charts import charts
from forestep.report.endings import ENDINGS, ending
from forestep.report.report import Report
from forestep.runs.reader import Outcome, RunReader

MAX_QUESTION = 600
"""In the grid of tasks, and so in its search. A trace shows the whole question."""


def as_json(contents: Any) -> bytes:
    return to_json(contents, inf_nan_mode="null")


def overview(report: Report) -> dict[str, Any]:
    """An episode is a short list, since there may be tens of thousands: task, strategy, repeat, score, ending, id."""
    columns = {row.label: place for place, row in enumerate(report.results)}
    tasks = {(task.id, task.question): task for run in report.runs for task in run.tasks.values()}
    places = {key: place for place, key in enumerate(tasks)}
    return {
        "runs": [
            {"name": run.name, "about": about} for run, about in zip(report.runs, report.descriptions, strict=True)
        ],
        "verdict": report.verdict,
        "warnings": report.warnings,
        "strategies": [
            vars(row)
            | {"by_task": None, "marks": row.marks, "letter": report.letters[row.label]}
            | {"run": next(place for place, run in enumerate(report.runs) if row.label in run.labels.values())}
            for row in report.results
        ],
        "comparisons": report.comparisons,
        "charts": charts(report),
        "endings": ENDINGS,
        "tasks": [[task.id, shorten(task.question, MAX_QUESTION)] for task in tasks.values()],
        "episodes": [
            [
                places[each.task, run.tasks[each.task].question],
                columns[run.labels[each.strategy]],
                each.repeat,
                each.score,
                ENDINGS.index(ending(each)),
                each.id,
            ]
            for run in report.runs
            for each in run.outcomes
        ],
    }


def episode(run: RunReader, outcome: Outcome) -> dict[str, Any]:
    """Prompts repeat each other, so each message is listed once, and a call gives its messages' places."""
    graph, last = run.trace(outcome.id)
    places: dict[Message, int] = {}
    calls = [
        {
            "purpose": request.purpose,
            "messages": [places.setdefault(message, len(places)) for message in request.messages],
            "tools": [vars(tool) for tool in request.tools],
            "continuations": request.continuations,
            "temperature": request.temperature,
            "reply": {name: value for name, value in asdict(reply).items() if name != "raw"},
        }
        for request, reply in run.model_calls(outcome.id)
    ]
    return {
        "outcome": outcome,
        "expected": run.task(outcome.task).answer,
        "steps": [
            asdict(step) | {"raw": None, "calls": [asdict(call) | {"text": str(call)} for call in step.calls]}
            for step in graph
        ],
        "last": last.id,
        "events": run.events(outcome.id),
        "calls": calls,
        "messages": [
            {"role": each.role, "content": each.content.replace(SOFT, "[soft token]"), "calls": each.calls}
            for each in places
        ],
    }
