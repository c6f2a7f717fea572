"""From records to tasks, whatever kind of file the records came from."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

from forestep.core.errors import UsageError
from forestep.core.task import Task
from forestep.tasks.columns import Columns, fold, is_foreign_answer_name, list_names
from forestep.tasks.conversations import with_conversations
from forestep.tasks.layouts import (
    assertions,
    attachments,
    exports,
    gaia,
    giveaways,
    messages,
    multiple_choice,
    promptfoo,
    unshown,
)
from forestep.tasks.records import Draft, Expected, Record, located
from forestep.tasks.values import as_data, as_list, as_text

log = logging.getLogger("forestep")

_SURROGATE = re.compile(r"[\ud800-\udfff]")

Roles = Mapping[str, list[str]]


def make_tasks(rows: Sequence[Task | Record], source: str, columns: Columns) -> list[Task]:
    rows = _in_plain_layout(rows, source, columns)
    names = _field_names(rows)
    roles = columns.require(names, source) if names else {}
    drafts = _make_drafts(rows, source, columns, roles)
    _apply_conventions(list(drafts.values()), roles)
    _warn_of_listed_targets(drafts.values(), roles)
    if columns.question is None:
        records = [row for row in rows if isinstance(row, Record)]
        unshown.check(zip(records, drafts.values(), strict=True), source)
    tasks = []
    place_of_id: dict[str, str] = {}
    for number, row in enumerate(rows, 1):
        place = row.place if isinstance(row, Record) else f"item {number}"
        with located(f"{source}, {place}"):
            task = _finish(drafts[number]) if isinstance(row, Record) else row
            _check_question(task.question)
            first_place = place_of_id.setdefault(task.id, place)
            if first_place != place:
                raise UsageError(
                    f"the id {task.id[:40]!r} is already that of {first_place}. "
                    "Give each task its own id, or name another column with --id-column."
                )
        tasks.append(task)
    return with_conversations(tasks, [f"{source}, {place}" for place in place_of_id.values()])


def _in_plain_layout(rows: Sequence[Task | Record], source: str, columns: Columns) -> Sequence[Task | Record]:
    """One record for each task, with its question among its own fields."""
    if exports.is_export(_field_names(rows)):
        return exports.distinct_tasks(rows, source, columns)
    plain: list[Task | Record] = []
    for row in rows:
        if isinstance(row, Record):
            with located(f"{source}, {row.place}"):
                row = promptfoo.flatten(exports.read_listed_task(exports.read_recorded_task(row)), columns)
        plain.append(row)
    return plain


def _field_names(rows: Sequence[Task | Record]) -> Collection[str]:
    """Each name once, in the order in which they first appear."""
    names: dict[str, Any] = {}
    for row in rows:
        if isinstance(row, Record):
            names.update(row.fields)
    return names.keys()


def _make_drafts(rows: Sequence[Task | Record], source: str, columns: Columns, roles: Roles) -> dict[int, Draft]:
    """A draft for each record, by its position."""
    answer_names = roles.get("answer", [])
    foreign_answers = [] if columns.answer else list(filter(is_foreign_answer_name, answer_names))
    is_gaia = gaia.is_gaia(_field_names(rows), answer_names)
    is_inspect = _is_inspect(roles)
    drafts = {}
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Record):
            continue
        where = f"{source}, {row.place}"
        with located(where):
            draft = _make_draft(row, str(number), roles, where)
            attachments.refuse_embedded(field for field in row.fields if field[0] in roles["question"])
            if is_inspect:
                attachments.refuse_sandbox(draft.data)
        if is_gaia:
            gaia.drop_withheld_answer(draft)
        for name, value in row.fields:
            if name in foreign_answers:  # A user's scorer may look it up by that name.
                draft.data[name] = value
        if is_gaia or foreign_answers:
            draft.converted = True
        drafts[number] = draft
    return drafts


def _is_inspect(roles: Roles) -> bool:
    names = [*roles.get("question", []), *roles.get("answer", [])]
    return set(map(fold, names)) <= {"input", "target"}


def _make_draft(record: Record, default_id: str, roles: Roles, where: str) -> Draft:
    _, task_id = _field_for_role(record, "id", roles)
    _, question = _field_for_role(record, "question", roles)
    chat = messages.as_question(question)
    text = as_text(question) if chat is None else chat
    _check_question(text)
    draft = Draft(
        where=where,
        id=as_text(task_id) or default_id,
        question=text,
        expected=record.expected or Expected(),
        answer_column=None,
        data=_other_fields(record, roles),
        converted=record.converted or chat is not None,
        private=list(record.private),
    )
    if record.expected is None:
        _fill_answer(draft, record, roles)
    return draft


def _fill_answer(draft: Draft, record: Record, roles: Roles) -> None:
    name, answer = _field_for_role(record, "answer", roles)
    if name is None:
        return
    draft.answer_column = name
    if isinstance(answer, str):
        assertions.refuse_in_plain_column(name, answer)
    alternatives = _alternatives(name, answer, record, roles)
    if alternatives is None:
        draft.expected = Expected((as_text(answer),))
        return
    texts = [as_text(alternative) for alternative in alternatives]
    draft.expected = Expected(tuple(dict.fromkeys(filter(str.strip, texts))))
    draft.converted = True


def _alternatives(name: str, answer: Any, record: Record, roles: Roles) -> list[Any] | None:
    """OpenAI evals and Inspect list alternatives. Any other list is one answer, of which every part is needed."""
    items = as_list(answer)
    if items is None:
        return None
    is_ideal = fold(name) == "ideal"
    lists_texts = any(isinstance(item, str) for item in items)
    if isinstance(answer, str):  # Text such as "[2, 1]" is what the model should write, unless a table lists so.
        return items if is_ideal and record.only_text and lists_texts else None
    return items if is_ideal or (_is_inspect(roles) and lists_texts) else None


def _field_for_role(record: Record, role: str, roles: Roles) -> tuple[str | None, Any]:
    """The name and value that fill a role. Several columns may hold it, so long as they do not disagree."""
    names = roles.get(role, [])
    filled = [(name, value) for name, value in record.fields if name in names and as_text(value).strip()]
    if len({as_text(value) for _, value in filled}) > 1:
        raise UsageError(
            f"more than one column could be the {role} ({list_names(name for name, _ in filled)}). "
            f"Rename one, or choose with --{role}-column."
        )
    return filled[0] if filled else (None, None)


def _other_fields(record: Record, roles: Roles) -> dict[str, Any]:
    """The fields that fill no role. A repeated name gets its column's number."""
    role_names = set(chain.from_iterable(roles.values()))
    data: dict[str, Any] = {}
    for number, (name, value) in enumerate(record.fields, 1):
        if name in role_names:
            continue
        while name in data:
            name = f"{name}_{number}"
        data[name] = value
    return data


def _apply_conventions(drafts: list[Draft], roles: Roles) -> None:
    """A plain file shows all its columns to environments: they are the user's own."""
    multiple_choice.show_options(drafts, _is_inspect(roles))
    if not any(draft.converted for draft in drafts):
        return
    for draft in drafts:
        with located(draft.where):
            attachments.refuse_named(draft.data)
            others = {name: value for name, value in draft.data.items() if name not in draft.option_columns}
            draft.private += giveaways.find(others, draft.expected)


def _warn_of_listed_targets(drafts: Collection[Draft], roles: Roles) -> None:
    """Only the file's author knows whether it is Inspect's, or lists the parts of one answer."""
    if not _is_inspect(roles):
        return
    for draft in drafts:
        if draft.answer_column and len(draft.expected.answers) > 1 and not draft.option_columns:
            log.warning(
                "%s: a list under %r is read as Inspect reads it, so any one of its items is a right answer. "
                "If all of them are needed, call the column 'answer'.",
                draft.where,
                draft.answer_column,
            )
            return


def _finish(draft: Draft) -> Task:
    answers = draft.expected.answers
    data = {name: as_data(value) for name, value in draft.data.items()}
    texts = [draft.id, draft.question, *answers, *data, *map(as_text, data.values())]
    if any(map(_SURROGATE.search, texts)):
        raise UsageError("a text holds half a character (a lone surrogate, such as \\ud83d). Remove it.")
    answer = answers[0] if answers else None
    return Task(
        draft.id, draft.question, answer, data, answers[1:], draft.expected.scorer, tuple(dict.fromkeys(draft.private))
    )


def _check_question(question: str) -> None:
    if not question.strip():
        raise UsageError("the question is empty. Fill it in, or remove the task.")
