"""What the page is given: one overview, and each episode when it is opened."""

from dataclasses import asdict, replace
from typing import Any

from pydantic_core import to_json

from forestep.core.errors import ForestepError
from forestep.core.files import File, Reader
from forestep.core.graph import Call, Step
from forestep.core.model import Message, Reply, Request
from forestep.core.task import EffectOnly, Task
from forestep.core.text import SOFT, shorten
from forestep.report.compare.summary import ReportRow, TaskKey
from forestep.report.diagnosis.kinds import ENDINGS
from forestep.report.loading import RunData
from forestep.report.render.charts import charts
from forestep.report.report import Report
from forestep.report.viewer.changes import changes
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome
from forestep.search.episode import CHOICE

MAX_QUESTION = 600
"""Characters shown, and searched, in the grid of tasks. A trace shows the whole question."""
MAX_REASON = 200


def as_json(contents: Any, files: set[File] | None = None) -> bytes:
    """Write contents as JSON. A file is written as a reference, and added to `files`."""

    def refer_to(file: File) -> dict[str, Any]:
        if files is not None:
            files.add(file)
        return file.reference | {"name": file.safe_name}

    return to_json(contents, inf_nan_mode="null", fallback=refer_to)


def file_url(read: Reader, digest: str) -> str | None:
    """Return a stored file as a data URL, or None if it is gone. Its own bytes give the type, so it is never a page."""
    try:
        return File(data=read(digest)).data_url
    except ForestepError:
        return None


class Listing:
    """A report's tasks and episodes as short lists that point into each other, since there may be many thousands.

    The lists only grow. An episode that was run again is listed again, and the later entry holds.
    """

    def __init__(self, report: Report) -> None:
        self.tasks: list[list[str]] = []
        self.episodes: list[list[Any]] = []
        self._task_indexes: dict[TaskKey, int] = {}
        self._variant_indexes = {row.label: index for index, row in enumerate(report.results)}
        for run in report.runs:
            self.add(run)

    def add(self, run: RunData) -> None:
        for task in run.tasks.values():
            if task.key not in self._task_indexes:
                self._task_indexes[task.key] = len(self.tasks)
                self.tasks.append([task.id, shorten(task.question, MAX_QUESTION)])
        for outcome in run.outcomes:
            task_index = self._task_indexes[run.tasks[outcome.task].key]
            variant_index = self._variant_indexes[run.labels[outcome.variant]]
            ending_index = ENDINGS.index(run.ending(outcome))
            entry = [task_index, variant_index, outcome.repeat, outcome.score, ending_index, outcome.id]
            if outcome.reason and outcome.score != 1:
                failure = run.failures.get(outcome)
                entry.append(shorten(failure.reason(None) if failure else outcome.reason, MAX_REASON))
            self.episodes.append(entry)


def overview(report: Report, listing: Listing) -> dict[str, Any]:
    runs = [_run(run.name, about) for run, about in zip(report.runs, report.descriptions, strict=True)]
    return {
        "runs": runs,
        "verdict": report.verdict,
        "stopped": report.stopped,
        "warnings": report.warnings,
        "variants": [_variant(report, row) for row in report.results],
        "changes": changes(report.runs),
        "comparisons": report.comparisons,
        "tables": report.tables,
        "charts": charts(report),
        "endings": ENDINGS,
        "tasks": listing.tasks,
        "episodes": listing.episodes,
        "counted": len(listing.episodes),
    }


def _run(name: str, about: str) -> dict[str, Any]:
    with RunReader(name) as reader:
        folder = reader.folder.resolve().name
        return {"name": name, "folder": folder, "about": about, "running": reader.is_being_written()}


def _variant(report: Report, row: ReportRow) -> dict[str, Any]:
    return vars(row) | {
        "by_task": None,
        "usage_by_task": None,
        "has_known_cost": row.has_known_cost,
        "marks": row.marks,
        "short_name": report.run_of(row).short_names[row.variant],
        "letter": report.letters[row.label],
        "run": [run.name for run in report.runs].index(report.run_of(row).name),
    }


def episode(reader: RunReader, outcome: Outcome, task: Task) -> dict[str, Any]:
    """Describe an episode. Prompts repeat each other, so messages are listed once, and calls give their indexes."""
    graph, last = reader.trace(outcome.id)
    message_indexes: dict[Message, int] = {}
    model_calls = []
    for request, reply in reader.model_calls(outcome.id):
        if request.purpose == CHOICE:
            continue
        for message in request.messages:
            message_indexes.setdefault(message, len(message_indexes))
        model_calls.append(_model_call(request, reply, message_indexes))
    return {
        "outcome": outcome,
        "expected": task.answer,
        "alternatives": task.alternatives,
        "brief": task.user,
        "expected_calls": None if task.expected_calls is None else list(map(_expected_call, task.expected_calls)),
        "must_say": task.must_say or [],
        "assertions": task.assertions or [],
        "steps": [_step(step) for step in graph],
        "last": last.id,
        "events": reader.events(outcome.id),
        "calls": model_calls,
        "messages": [_message(message) for message in message_indexes],
    }


def _expected_call(call: Call) -> dict[str, Any]:
    return {"text": str(call), "effect_only": isinstance(call, EffectOnly)}


def _model_call(request: Request, reply: Reply, message_indexes: dict[Message, int]) -> dict[str, Any]:
    return {
        "purpose": request.purpose,
        "messages": [message_indexes[message] for message in request.messages],
        "tools": [vars(tool) for tool in request.tools],
        "continuations": request.continuations,
        "temperature": request.temperature,
        "reply": asdict(reply) | {"raw": None},
    }


def _step(step: Step) -> dict[str, Any]:
    return asdict(replace(step, raw=None, calls=[])) | {"calls": list(map(_call, step.calls))}


def _call(call: Call) -> dict[str, Any]:
    """Describe a call as the model saw it, with the chosen path of the sub-agent that it ran."""
    described = asdict(replace(call, whole="", shell_state=None, inner=None)) | {"text": str(call), "key": call.key}
    if run := call.inner:
        described["inner"] = {"steps": list(map(_step, run.path)), "total": len(run.steps) - 1, "usage": run.usage}
    return described


def _message(message: Message) -> dict[str, Any]:
    content = message.content.replace(SOFT, "[soft token]")
    return {"role": message.role, "content": content, "calls": message.calls, "files": message.files}
