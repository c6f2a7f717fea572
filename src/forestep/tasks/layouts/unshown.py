"""promptfoo tests without their prompt. It may have put other variables around the question."""

import logging
from collections.abc import Iterable

from forestep.core.errors import UsageError
from forestep.tasks.columns import list_names
from forestep.tasks.records import Draft, Record
from forestep.tasks.values import as_text, is_filled

log = logging.getLogger("forestep")

_WAY_OUT = "Write them into the question, or name the question with --question-column if it is whole."


def check(tests: Iterable[tuple[Record, Draft]], source: str) -> None:
    """Warn of the variables that the model will not see, and refuse tests that only they tell apart.

    A table of plain answers is not refused: it is an ordinary task file, whose environment may show its columns.
    """
    unshown: dict[str, str] = {}
    first_with_question: dict[str, tuple[Record, Draft]] = {}
    for record, draft in tests:
        variables = _unshown_variables(record, draft)
        unshown.update(variables)
        first_record, first = first_with_question.setdefault(draft.question, (record, draft))
        answers_differ = draft.expected.answers != first.expected.answers
        if record.converted and answers_differ and variables != _unshown_variables(first_record, first):
            raise UsageError(
                f"{draft.where}: {first_record.place} has the same question and another answer, "
                f"and the model is not shown the variables that tell them apart ({list_names(unshown)}). {_WAY_OUT}"
            )
    if unshown:
        log.warning(
            "%s has no prompt, so the model is not shown these variables: %s. %s", source, list_names(unshown), _WAY_OUT
        )


def _unshown_variables(record: Record, draft: Draft) -> dict[str, str]:
    variables = {}
    for name in record.variables:
        has_another_use = name in draft.private or name in draft.option_columns
        if is_filled(draft.data.get(name)) and not has_another_use:
            variables[name] = as_text(draft.data[name])
    return variables
