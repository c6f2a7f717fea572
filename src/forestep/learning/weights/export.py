"""Successful episodes as JSONL, in OpenAI's chat format for fine-tuning, which other trainers take too."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from forestep.core.concurrency import run_sync
from forestep.core.errors import UsageError
from forestep.core.model import Message
from forestep.core.text import digest, scrub
from forestep.learning.method import Training
from forestep.learning.weights.turns import TrainingTurn, dialogue_for, learnable_policy, successes, turns_to_learn
from forestep.runs.private import make_private_file


def export_chats(training: Training, file: Path) -> int:
    """Write the episodes with the prompts that the agent itself sends, and return the number of lines.

    Each export leaves a receipt that is named for its digest. A file that has none is the user's, and is not replaced.
    """
    lines = run_sync(_lines(training))
    content = "".join(lines).encode()
    try:
        training.folder.mkdir(parents=True, exist_ok=True)
        (training.folder / f"export-{digest(content)}").touch()
        present = file.read_bytes() if file.is_file() else b""
        if present and not (training.folder / f"export-{digest(present)}").exists():
            raise UsageError(
                f"{file} was edited, or was not exported from here, so it stays. Move it, or name another."
            )
        make_private_file(file)
        file.write_bytes(content)
    except OSError as error:
        raise UsageError(f"Cannot write {file}: {error.strerror}.") from None
    return len(lines)


async def _lines(training: Training) -> list[str]:
    experiences = successes(training)
    policy = learnable_policy(training.resolved.strategy.policy, experiences)
    lines = []
    for experience in experiences:
        dialogue = await dialogue_for(training.resolved, policy, experience.task)
        for chat in _chats(turns_to_learn(training, dialogue, experience)):
            lines.append(json.dumps(_write_chat(chat)) + "\n")
    return list(dict.fromkeys(lines))


def _chats(episode: Iterable[TrainingTurn]) -> Iterator[list[TrainingTurn]]:
    """Yield runs of turns in which each prompt extends the one before. Most often that is the whole episode."""
    chat: list[TrainingTurn] = []
    for turn in episode:
        if chat and not _extends(turn, chat[-1]):
            yield chat
            chat = []
        chat.append(turn)
    if chat:
        yield chat


def _extends(later: TrainingTurn, earlier: TrainingTurn) -> bool:
    said = (*earlier.request.messages, earlier.reply)
    return later.request.messages[: len(said)] == said


def _write_chat(chat: list[TrainingTurn]) -> dict[str, Any]:
    # These load the HTTP client, which `import forestep` must not.
    from forestep.models.chat import write_tools
    from forestep.models.remote import with_placeholders

    last = chat[-1]
    whole = with_placeholders(replace(last.request, messages=(*last.request.messages, last.reply)))
    learned = {len(turn.request.messages) for turn in chat}
    messages = []
    for index, message in enumerate(whole.messages):
        written = _write_message(message)
        if message.role == "assistant" and index not in learned:
            written["weight"] = 0  # A worked example, a mistake, or a step that another line teaches.
        messages.append(written)
    if whole.tools:
        return {"messages": messages, "tools": write_tools(whole)}
    return {"messages": messages}


def _write_message(message: Message) -> dict[str, Any]:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": scrub(message.content)}
    if not message.calls:
        return {"role": message.role, "content": scrub(message.content)}
    calls = []
    for call in message.calls:
        function = {"name": call.name, "arguments": scrub(call.arguments)}
        calls.append({"id": call.id, "type": "function", "function": function})
    return {"role": "assistant", "tool_calls": calls}
