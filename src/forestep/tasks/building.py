"""From records to tasks, whatever kind of file the records came from."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.tasks import attached
from forestep.tasks.columns import Columns, fold_name, is_foreign_answer_name, list_names
from forestep.tasks.conversations import with_conversations
from forestep.tasks.layouts import (
    attachments,
    exports,
    giveaways,
    messages,
    multiple_choice,
    promptfoo,
    promptfoo_assertions,
    promptfoo_variables,
    recorded,
    tau,
)
from forestep.tasks.records import Draft, Expected, Record, located
from forestep.tasks.values import as_data, as_list, as_text, is_filled

log = logging.getLogger("forestep")

_SURROGATE = re.compile(r"[\ud800-\udfff]")

Roles = Mapping[str, list[str]]
"""For "question", "answer" and "id", the names of the columns that may hold it."""


def make_tasks(items: Sequence[Task | Record], source: str, columns: Columns, folder: Path | None = None) -> list[Task]:
    """Make a task of each record, and check all the tasks together. `source` names their file, which is in `folder`."""
    names = _field_names(items)
    if not recorded.is_recorded(names):
        return _make_tasks(_in_plain_layout(items, source, columns), source, columns, folder)
    roles = columns.require(names, source)
    parts = [recorded.without_deps(item, roles) for item in items]
    tasks = _make_tasks([item for item, _ in parts], source, columns, folder)
    return [recorded.with_deps(task, deps, source) for task, (_, deps) in zip(tasks, parts, strict=True)]


def _make_tasks(items: Sequence[Task | Record], source: str, columns: Columns, folder: Path | None) -> list[Task]:
    drafts = _make_drafts(items, source, columns)
    reader = attached.FileReader(folder)
    tasks = []
    place_of_id: dict[str, str] = {}
    for number, item in enumerate(items, 1):
        place = item.place if isinstance(item, Record) else f"item {number}"
        with located(f"{source}, {place}"):
            task = _finish(drafts[number], reader) if isinstance(item, Record) else item
            _check_question(task.question)
            first_place = place_of_id.setdefault(task.id, place)
            if first_place != place:
                raise UsageError(
                    f"the id {task.id[:40]!r} is already that of {first_place}. "
                    "Give each task its own id, or name another column with --id-column."
                )
        tasks.append(task)
    return with_conversations(tasks, [f"{source}, {place}" for place in place_of_id.values()])


def _in_plain_layout(items: Sequence[Task | Record], source: str, columns: Columns) -> Sequence[Task | Record]:
    """Return one record for each task, with its question among its own fields."""
    if exports.is_export(_field_names(items)):
        return exports.distinct_tasks(items, source, columns)
    plain: list[Task | Record] = []
    for item in items:
        if isinstance(item, Record):
            with located(f"{source}, {item.place}"):
                item = item if columns.question else tau.flatten(item)
                item = promptfoo.flatten(exports.read_listed_task(item), columns)
        plain.append(item)
    return plain


def _field_names(items: Sequence[Task | Record]) -> Collection[str]:
    """Return each name that the records have once, in the order in which the names first appear."""
    names: dict[str, Any] = {}
    for item in items:
        if isinstance(item, Record):
            names.update(item.fields)
    return names.keys()


def _make_drafts(items: Sequence[Task | Record], source: str, columns: Columns) -> dict[int, Draft]:
    """Return a draft for each record, by its position from 1, with other tools' conventions applied."""
    names = _field_names(items)
    roles = columns.require(names, source) if names else {}
    answer_names = roles.get("answer", [])
    foreign_answers = [] if columns.answer else list(filter(is_foreign_answer_name, answer_names))
    is_gaia = _is_gaia(names, answer_names)
    is_inspect = _is_inspect(roles)
    by_position = {}
    for number, record in enumerate(items, 1):
        if not isinstance(record, Record):
            continue
        where = f"{source}, {record.place}"
        with located(where):
            draft = _make_draft(record, str(number), roles, where)
            attachments.refuse_embedded(field for field in record.fields if field[0] in roles["question"])
            if is_inspect:
                attachments.refuse_sandbox(draft.data)
            attached.take_column(draft)
            if is_gaia and attachments.names_file(draft.data.get("file_name")):
                attached.take_column(draft, "file_name")
        if is_gaia and draft.expected.answers == ("?",):  # Its test split withholds the answers.
            draft.expected = Expected()
        for name, value in record.fields:
            if name in foreign_answers:  # A user's scorer may look it up by that name.
                draft.data[name] = value
        if is_gaia or foreign_answers:
            draft.foreign = True
        by_position[number] = draft

    drafts = list(by_position.values())
    multiple_choice.show_options(drafts, is_inspect)
    if any(draft.foreign for draft in drafts):  # A plain file's columns are the user's own, and all stay visible.
        _check_other_fields(drafts)
    else:
        attachments.warn_of_unshown(drafts)
    if is_inspect:
        _warn_of_listed_targets(drafts)
    if columns.question is None:
        promptfoo_variables.refuse_unshown(drafts)
    return by_position


def _is_gaia(names: Collection[str], answer_names: Collection[str]) -> bool:
    """Whether these are the columns of GAIA's `metadata.jsonl`."""
    folded = set(map(fold_name, names))
    has_its_answer = "finalanswer" in map(fold_name, answer_names)
    return "annotatormetadata" in folded or (has_its_answer and "filename" in folded)


def _is_inspect(roles: Roles) -> bool:
    """Whether the question and the answer go by Inspect's names for them."""
    names = [*roles.get("question", []), *roles.get("answer", [])]
    return set(map(fold_name, names)) <= {"input", "target"}


def _make_draft(record: Record, default_id: str, roles: Roles, where: str) -> Draft:
    _, task_id = _field_for_role(record, "id", roles)
    _, question = _field_for_role(record, "question", roles)
    files = dict(enumerate(messages.files_by_turn(question)))
    question, *turns = messages.split_turns(question)
    chat = messages.as_question(question)
    text = as_text(question) if chat is None else chat
    _check_question(text)
    draft = Draft(
        record=record,
        where=where,
        id=as_text(task_id) or default_id,
        question=text,
        expected=record.expected or Expected(),
        data=_other_fields(record, roles),
        foreign=record.foreign or chat is not None,
        private=list(record.private),
        files=files,
    )
    if turns:
        if any(fold_name(name) in ("turns", "user") and is_filled(value) for name, value in draft.data.items()):
            raise UsageError("its question holds several turns, and it has turns or a user besides. Keep one of them.")
        draft.data["turns"] = turns
    if record.expected is None:
        _fill_answer(draft, roles)
    return draft


def _fill_answer(draft: Draft, roles: Roles) -> None:
    name, answer = _field_for_role(draft.record, "answer", roles)
    if name is None:
        return
    draft.answer_column = name
    if isinstance(answer, str):
        promptfoo_assertions.refuse_in_plain_column(name, answer)
    alternatives = _alternatives(name, answer, draft.record, roles)
    if alternatives is None:
        draft.expected = Expected((as_text(answer),))
        return
    texts = [as_text(alternative) for alternative in alternatives]
    draft.expected = Expected(tuple(dict.fromkeys(filter(str.strip, texts))))
    draft.foreign = True


def _alternatives(name: str, answer: Any, record: Record, roles: Roles) -> list[Any] | None:
    """Return the alternatives that OpenAI evals or Inspect list. Any other list is one answer: return None."""
    items = as_list(answer)
    if items is None:
        return None
    is_ideal = fold_name(name) == "ideal"
    lists_texts = any(isinstance(item, str) for item in items)
    if isinstance(answer, str):  # Text such as "[2, 1]" is what the model should write, unless a table lists so.
        return items if is_ideal and record.from_table and lists_texts else None
    return items if is_ideal or (_is_inspect(roles) and lists_texts) else None


def _field_for_role(record: Record, role: str, roles: Roles) -> tuple[str | None, Any]:
    """Return the name and value that fill a role. Several columns may hold it, if they do not disagree."""
    names = roles.get(role, [])
    filled = [(name, value) for name, value in record.fields if name in names and as_text(value).strip()]
    if len({as_text(value) for _, value in filled}) > 1:
        raise UsageError(
            f"more than one column could be the {role} ({list_names(name for name, _ in filled)}). "
            f"Rename one, or choose with --{role}-column."
        )
    return filled[0] if filled else (None, None)


def _other_fields(record: Record, roles: Roles) -> dict[str, Any]:
    """Return the fields that fill no role. A repeated name gets its column's number."""
    role_names = set(chain.from_iterable(roles.values()))
    data: dict[str, Any] = {}
    for number, (name, value) in enumerate(record.fields, 1):
        if name in role_names:
            continue
        while name in data:
            name = f"{name}_{number}"
        data[name] = value
    return data


def _check_other_fields(drafts: Sequence[Draft]) -> None:
    """Refuse the fields that name an attachment, and make private those that give the answer away."""
    for draft in drafts:
        with located(draft.where):
            attachments.refuse_named(draft.data)
            others = {name: value for name, value in draft.data.items() if name not in draft.option_columns}
            draft.private += giveaways.find(others, draft.expected)


def _warn_of_listed_targets(drafts: Sequence[Draft]) -> None:
    """Warn once that a list was read as alternatives, since it may hold the parts of one answer."""
    for draft in drafts:
        if draft.answer_column and len(draft.expected.answers) > 1 and not draft.option_columns:
            log.warning(
                "%s: a list under %r is read as Inspect reads it, so any one of its items is a right answer. "
                "If all of them are needed, call the column 'answer'.",
                draft.where,
                draft.answer_column,
            )
            return


def _finish(draft: Draft, reader: attached.FileReader) -> Task:
    answers = draft.expected.answers
    data = {name: as_data(value) for name, value in draft.data.items()}
    texts = [draft.id, draft.question, *answers, *data, *map(as_text, data.values())]
    if any(map(_SURROGATE.search, texts)):
        raise UsageError("a text holds half a character (a lone surrogate, such as \\ud83d). Remove it.")
    answer = answers[0] if answers else None
    fields = (draft.id, draft.question, answer, data, answers[1:], draft.expected.scorer)
    files, *later = reader.by_message(draft)
    return Task(*fields, tuple(dict.fromkeys(draft.private)), files=files, later_files=later)


def _check_question(question: str) -> None:
    if not question.strip():
        raise UsageError("the question is empty. Fill it in, or remove the task.")
