"""The conversations in a record. It stores each turn as an episode, whose path begins with the earlier turns."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from forestep.core.files import File
from forestep.core.graph import Call, Step
from forestep.core.task import Task
from forestep.core.text import MAX_RESULT, digest
from forestep.runs.reader import RunReader
from forestep.runs.records import Outcome
from forestep.runs.sessions import Sessions
from forestep.tools.database.engine import is_query


@dataclass(eq=False)
class RecordedTurn:
    """One message to a live agent, and what came of it."""

    task: Task
    outcome: Outcome
    session: str | None
    messages: list[str]
    """The user's messages up to this one."""
    files: list[Sequence[File]]
    """The images and PDFs of each of those messages."""
    writes: list[Call] | None
    """The writes that this turn made or tried, with the arguments that ran. None if no tool of its agent writes."""
    previous: "RecordedTurn | None" = field(default=None, repr=False)
    is_continued: bool = False

    @property
    def has_failed(self) -> bool:
        return self.outcome.has_failed or any(call.refused for call in self.writes or ())

    def so_far(self) -> list["RecordedTurn"]:
        """Return the recorded turns that led to this one, and this one last."""
        turns = [self]
        while turns[-1].previous:
            turns.append(turns[-1].previous)
        return turns[::-1]


def last_turns(run: RunReader, *, only_failed: bool) -> Iterator[RecordedTurn]:
    """Yield the last turn of each session, and of each conversation that was carried on without one.

    With `only_failed`, a session that dropped its last failed turn ends at that turn, so that its task asks for it.
    """
    conversations: dict[object, list[RecordedTurn]] = defaultdict(list)
    for turn in _linked_turns(run):
        conversations[turn.session or turn].append(turn)
    for turns in conversations.values():
        last = turns[-1]
        if last.is_continued:
            continue
        failed = [turn for turn in [*last.so_far(), *turns] if turn.has_failed]
        if not only_failed:
            yield last
        elif failed:
            was_kept = last.messages[: len(failed[-1].messages)] == failed[-1].messages
            yield last if was_kept else failed[-1]


def _linked_turns(run: RunReader) -> list[RecordedTurn]:
    """Read every turn, oldest first, and link each to the one that it went on from."""
    sessions = Sessions(run.folder).names()
    tools = {variant.key: variant.setup["tools"] for variant in run.variants()}
    outcomes = {outcome.task: outcome for outcome in run.outcomes()}
    ended_as: dict[str, list[RecordedTurn]] = defaultdict(list)
    turns = []
    for task in run.tasks():
        outcome = outcomes.get(task.id)
        if outcome is None:
            continue
        graph, last = run.trace(outcome.id)
        path = graph.path(last)
        *earlier, asked = [step for step in path if step.kind == "task"]
        messages = [*(step.text for step in earlier), task.question]
        writes = _writes(run, outcome, graph.after(asked), tools[outcome.variant])
        turn = RecordedTurn(
            task, outcome, sessions.get(task.id), messages, [*(step.files for step in earlier), task.files], writes
        )
        alike = next((ended_as[name] for name in _names(turn, path[: asked.depth]) if name in ended_as), None)
        if alike:
            while len(alike) > 1 and alike[-1].is_continued:
                alike.pop()
            turn.previous = alike[-1]
            turn.previous.is_continued = True
        for name in _names(turn, path):
            ended_as[name].append(turn)
        turns.append(turn)
    return turns


def _names(turn: RecordedTurn, path: Sequence[Step]) -> list[str]:
    """Return digests by which a later turn finds this path, the surest first. A client sends back only the texts."""
    said = [(step.answer or step.text).strip() for step in path if step.kind == "task" or step.answer]
    texts = digest(dict(turn.task.data), said, [file.digest for step in path for file in step.files])
    results = [(call.key, None if call.failed else call.observation) for step in path for call in step.calls]
    return [digest(texts, results, turn.session), digest(texts, results), texts]


def _writes(run: RunReader, outcome: Outcome, steps: Sequence[Step], tools: Mapping[str, Any]) -> list[Call] | None:
    """Return a turn's writes on every branch. The journal has an approver's corrections, which the steps lack."""
    writers = {name: tool for name, tool in tools.items() if not tool["read-only"]}
    if not writers or any("strategy" in tool for tool in writers.values()):  # A sub-agent's cannot be expected.
        return None
    if any("folder" in tool for tool in writers.values()):
        writers.setdefault("replace_in_file", {})  # A writable shell brings it.
    calls = []
    for _, text, result in run.tool_calls(outcome.id):
        name, _, arguments = text.partition("(")
        if name in writers and not (result and result.refused):
            call = Call(name, json.loads(arguments.removesuffix(")")), unsure=result is None)
            if result:
                result.note_on(call, MAX_RESULT)
            calls.append(call)
    journalled = {call.tool for call in calls}  # Earlier releases journalled no tool from make_tools.
    for call in (call for step in steps for call in step.calls if call.tool in writers):
        if call.refused or call.tool not in journalled or (call.observation is None and not call.unsure):
            calls.append(call)
    return [call for call in calls if not _only_selects(writers[call.tool], call)]


def _only_selects(tool: Mapping[str, Any], call: Call) -> bool:
    is_database = "data" in tool or "database" in tool
    return is_database and is_query(str(call.args.get("query", "")))
