"""promptfoo's tests: rows with `__expected`, and objects with `vars` and `assert`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from forestep.core.errors import UsageError
from forestep.tasks.columns import Columns
from forestep.tasks.layouts import assertions, messages, templates
from forestep.tasks.records import Record
from forestep.tasks.values import as_list, as_text, is_filled

_SPECIAL_COLUMN = re.compile(r"__(expected|prefix|suffix|providerOutput|config:)", re.IGNORECASE)
_EXPECTED_COLUMN = re.compile(r"__expected[ _]?[0-9]*", re.IGNORECASE)
_UNSUPPORTED_COLUMN = re.compile(r"__(providerOutput|config:.*)", re.IGNORECASE)
_UNSUPPORTED_IN_TEST = ("providerOutput", "assertScoringFunction", "$ref")
_UNSUPPORTED_OPTIONS = ("transform", "transformVars", "postprocess", "storeOutputAs")
_SETTINGS = ("vars", "assert", "options", "threshold", "provider", "providers", "prompts")

Fields = list[tuple[str, Any]]


def is_test(fields: Mapping[str, Any], columns: Columns) -> bool:
    """A task that has a question of its own may also have a column that is merely called `vars`."""
    checks = fields.get("assert")
    if isinstance(checks, list) and any(isinstance(check, Mapping) for check in checks):
        return True
    return is_filled(fields.get("vars")) and not columns.candidates("question", fields)


def flatten(record: Record, columns: Columns) -> Record:
    """A test as a plain record. A record that is no test comes back as it is."""
    fields = dict(record.fields)
    if len(fields) == 1:  # A list of tests may name files among them.
        templates.refuse_file(fields.get("question"), "the test")
    if is_test(fields, columns):
        return read_test(record.place, fields, columns, prompt=None)
    if any(map(_SPECIAL_COLUMN.match, fields)):
        variables = tuple(name for name in fields if not name.startswith("__"))
        return _read_row(record._replace(variables=variables), [], columns)
    return record


def read_test(place: str, test: Mapping[str, Any], columns: Columns, prompt: str | None) -> Record:
    """Write a test as the row that promptfoo's CSV layout would have for it, and read that."""
    variables = as_mapping(test.get("vars"), "'vars'")
    options = as_mapping(test.get("options"), "'options'")
    refuse_filled(test, _UNSUPPORTED_IN_TEST)
    refuse_filled(options, _UNSUPPORTED_OPTIONS)
    for name in columns.candidates("question", variables):
        templates.variable_text(name, variables)  # For its refusals.
    fields = list(variables.items())
    fields += [(name, value) for name, value in test.items() if name not in _SETTINGS]
    fields += [(f"__{name}", options[name]) for name in ("prefix", "suffix") if name in options]
    record = Record(place, fields, converted=True, variables=tuple(variables) if prompt is None else ())
    return _read_row(record, assertions_of(test), columns, prompt)


def _read_row(record: Record, checks: list[Any], columns: Columns, prompt: str | None = None) -> Record:
    variables = dict(record.fields)
    refuse_filled(variables, filter(_UNSUPPORTED_COLUMN.fullmatch, variables))
    fields, checks = _separate_checks(record.fields, checks, columns)
    if prompt is not None:
        fields = _with_prompt(fields, prompt, variables, columns)
    fields = _with_affixes(fields, columns)
    if not checks:
        return record._replace(fields=fields)
    expected = assertions.as_expected(checks, variables)
    private = tuple(templates.variables_in(as_text(checks)))
    converted = record.converted or expected.scorer is not None
    return record._replace(fields=fields, expected=expected, converted=converted, private=private)


def _separate_checks(fields: Fields, checks: list[Any], columns: Columns) -> tuple[Fields, list[Any]]:
    """The variables, and the assertions. If the user names an answer column, only that column counts."""
    named = columns.candidates("answer", dict(fields)) if columns.answer else []
    checks = [] if columns.answer else list(checks)
    variables: Fields = []
    for name, value in fields:
        is_check = _EXPECTED_COLUMN.fullmatch(name)
        counts = name in named or not columns.answer
        if is_check and counts and as_text(value).strip():
            checks.append(assertions.from_cell(as_text(value)))
        if name in named or not is_check:
            templates.refuse_file(value, repr(name))
            variables.append((name, value))
    return variables, checks


def _with_prompt(fields: Fields, prompt: str, variables: Mapping[str, Any], columns: Columns) -> Fields:
    """The filled prompt is the question. A variable that it shows is not the expected answer, whatever its name."""
    replaced = [name for name in variables if columns.candidates("question", [name])]
    if columns.answer is None:
        replaced += [name for name in templates.variables_in(prompt) if columns.candidates("answer", [name])]
    kept = [(name, value) for name, value in fields if name not in replaced]
    return [("question", templates.fill(prompt, variables)), *kept]


def _with_affixes(fields: Fields, columns: Columns) -> Fields:
    """`__prefix` and `__suffix` go around the question. A cell has lost its outer spaces, so one is put between."""
    values = dict(fields)
    prefix = as_text(values.get("__prefix")).strip()
    suffix = as_text(values.get("__suffix")).strip()
    if not prefix and not suffix:
        return fields
    question_names = columns.candidates("question", values)
    joined: Fields = []
    for name, value in fields:
        if name in question_names and is_filled(value):
            question = messages.as_question(value) or as_text(value)
            joined.append((name, f"{prefix} {question} {suffix}".strip()))
        elif name not in ("__prefix", "__suffix"):
            joined.append((name, value))
    return joined


def assertions_of(test: Mapping[str, Any]) -> list[Any]:
    written = test.get("assert")
    if not is_filled(written):
        return []
    return as_list(written) or [written]


def as_mapping(value: Any, what: str) -> Mapping[str, Any]:
    templates.refuse_file(value, what)
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise UsageError(f"{what} is {as_text(value)[:60]!r}, not names with values. Write them out here.")
    return {str(name): item for name, item in value.items()}


def refuse_filled(settings: Mapping[str, Any], names: Iterable[str]) -> None:
    for name in names:
        if is_filled(settings.get(name)):
            raise UsageError(f"promptfoo's {name!r} would change the tests, and is not supported. Remove it.")
