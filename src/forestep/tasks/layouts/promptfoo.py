"""promptfoo's tests: rows with `__expected`, objects with `vars` and `assert`, and a whole `promptfooconfig.yaml`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.tasks.columns import Columns
from forestep.tasks.layouts import messages, promptfoo_assertions
from forestep.tasks.layouts.promptfoo_variables import fill_template, refuse_file, variable_text, variables_in
from forestep.tasks.records import Fields, Record, located
from forestep.tasks.values import as_list, as_text, is_filled

_SPECIAL_COLUMN = re.compile(r"__(expected|prefix|suffix|providerOutput|config:)", re.IGNORECASE)
_EXPECTED_COLUMN = re.compile(r"__expected[ _]?[0-9]*", re.IGNORECASE)
_UNSUPPORTED_COLUMN = re.compile(r"__(providerOutput|config:.*)", re.IGNORECASE)
_UNSUPPORTED_IN_TEST = ("providerOutput", "assertScoringFunction", "$ref")
_UNSUPPORTED_OPTIONS = ("transform", "transformVars", "postprocess", "storeOutputAs")
_SETTINGS = ("vars", "assert", "options", "threshold", "provider", "providers", "prompts")
MAX_CHARACTERS = 50_000_000
"""The most characters that a configuration's tests may have in all, each with the prompt and the defaults."""
_UNSUPPORTED_IN_CONFIG = ("scenarios", "redteam", "extensions")


def is_test(fields: Mapping[str, Any], columns: Columns) -> bool:
    """Whether an object is a promptfoo test. A task with a question of its own may have a column called `vars`."""
    checks = fields.get("assert")
    if isinstance(checks, list) and any(isinstance(check, Mapping) for check in checks):
        return True
    return is_filled(fields.get("vars")) and not columns.candidates("question", fields)


def flatten(record: Record, columns: Columns) -> Record:
    """Return a promptfoo test as a plain record, and any other record as it is."""
    fields = dict(record.fields)
    if len(fields) == 1:  # A list of tests may name files among them.
        refuse_file(fields.get("question"), "the test")
    if is_test(fields, columns):
        return _read_test(record.place, fields, columns, prompt=None)
    if any(map(_SPECIAL_COLUMN.match, fields)):
        variables = tuple(name for name in fields if not name.startswith("__"))
        return _read_flat_test(record._replace(variables=variables), [], columns)
    return record


def is_config(whole: Any) -> bool:
    if not isinstance(whole, dict):
        return False
    if "defaultTest" in whole or ("prompts" in whole and ("providers" in whole or "tests" in whole)):
        return True
    tests = whole.get("tests")
    for test in as_list(tests) or [tests]:
        in_file = isinstance(test, str) and test.startswith("file://")
        if in_file or (isinstance(test, dict) and is_test(test, Columns())):
            return True
    return False


def read_config(config: Mapping[str, Any], path: Path, columns: Columns) -> Iterator[Record]:
    """Yield a configuration's tests, each with the defaults, and with the prompt as its question.

    Its providers are left out, since the agent takes their place.
    """
    with located(str(path)):
        _refuse_filled(config, _UNSUPPORTED_IN_CONFIG)
        prompt = _only_prompt(config.get("prompts")) if columns.question is None else None
        defaults = _as_mapping(config.get("defaultTest"), "'defaultTest'")
        tests = config.get("tests") or []
        if not isinstance(tests, list):
            raise UsageError(
                f"its tests are in another file ({as_text(tests)[:60]!r}), which is not opened. "
                "Give that file as the tasks, or list the tests here."
            )
    size = 0
    for number, test in enumerate(tests, 1):
        place = f"test {number}"
        with located(f"{path}, {place}"):
            merged = _with_defaults(_as_mapping(test, "the test"), defaults)
            record = _read_test(place, merged, columns, prompt)
            size += len(as_text([record.fields, record.expected]))
            if size > MAX_CHARACTERS:
                raise UsageError(f"past the limit of {MAX_CHARACTERS:,} characters. Split the file.")
        yield record


def _read_test(place: str, test: Mapping[str, Any], columns: Columns, prompt: str | None) -> Record:
    """Write a test as the row that promptfoo's CSV layout would have for it, and read that."""
    variables = _as_mapping(test.get("vars"), "'vars'")
    options = _as_mapping(test.get("options"), "'options'")
    _refuse_filled(test, _UNSUPPORTED_IN_TEST)
    _refuse_filled(options, _UNSUPPORTED_OPTIONS)
    for name in columns.candidates("question", variables):
        variable_text(name, variables)  # Refuses a question that promptfoo would expand.
    fields = list(variables.items())
    fields += [(name, value) for name, value in test.items() if name not in _SETTINGS]
    fields += [(f"__{name}", options[name]) for name in ("prefix", "suffix") if name in options]
    record = Record(place, fields, foreign=True, variables=tuple(variables) if prompt is None else ())
    return _read_flat_test(record, _assertions_of(test), columns, prompt)


def _read_flat_test(record: Record, checks: list[Any], columns: Columns, prompt: str | None = None) -> Record:
    variables = dict(record.fields)
    _refuse_filled(variables, filter(_UNSUPPORTED_COLUMN.fullmatch, variables))
    fields, checks = _separate_checks(record.fields, checks, columns)
    if prompt is not None:
        fields = _with_prompt(fields, prompt, variables, columns)
    fields = _with_affixes(fields, columns)
    if not checks:
        return record._replace(fields=fields)
    expected = promptfoo_assertions.as_expected(checks, variables)
    private = tuple(variables_in(as_text(checks)))
    foreign = record.foreign or expected.scorer is not None
    return record._replace(fields=fields, expected=expected, foreign=foreign, private=private)


def _separate_checks(fields: Fields, checks: list[Any], columns: Columns) -> tuple[Fields, list[Any]]:
    """Split fields into variables and assertions. If the user names an answer column, only that one counts."""
    named = columns.candidates("answer", dict(fields)) if columns.answer else []
    checks = [] if columns.answer else list(checks)
    variables: Fields = []
    for name, value in fields:
        is_check = _EXPECTED_COLUMN.fullmatch(name)
        counts = name in named or not columns.answer
        if is_check and counts and as_text(value).strip():
            checks.append(promptfoo_assertions.from_cell(as_text(value)))
        if name in named or not is_check:
            refuse_file(value, repr(name))
            variables.append((name, value))
    return variables, checks


def _with_prompt(fields: Fields, prompt: str, variables: Mapping[str, Any], columns: Columns) -> Fields:
    """Make the filled prompt the question. A variable that it shows is never the answer, whatever its name."""
    replaced = [name for name in variables if columns.candidates("question", [name])]
    if columns.answer is None:
        replaced += [name for name in variables_in(prompt) if columns.candidates("answer", [name])]
    kept = [(name, value) for name, value in fields if name not in replaced]
    return [("question", fill_template(prompt, variables)), *kept]


def _with_affixes(fields: Fields, columns: Columns) -> Fields:
    """Put `__prefix` and `__suffix` around the question, with a space between, since cells lose theirs."""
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


def _assertions_of(test: Mapping[str, Any]) -> list[Any]:
    written = test.get("assert")
    if not is_filled(written):
        return []
    return as_list(written) or [written]


def _as_mapping(value: Any, what: str) -> Mapping[str, Any]:
    refuse_file(value, what)
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise UsageError(f"{what} is {as_text(value)[:60]!r}, not names with values. Write them out here.")
    return {str(name): item for name, item in value.items()}


def _refuse_filled(settings: Mapping[str, Any], names: Iterable[str]) -> None:
    for name in names:
        if is_filled(settings.get(name)):
            raise UsageError(f"promptfoo's {name!r} would change the tests, and is not supported. Remove it.")


def _only_prompt(prompts: Any) -> str | None:
    if not prompts:
        return None
    listed = prompts if isinstance(prompts, list) else [prompts]
    way_out = "or name the variable that is the question with --question-column."
    if len(listed) > 1:
        raise UsageError(f"it has {len(listed)} prompts, but a task has one question. Keep one, {way_out}")
    [prompt] = listed
    if isinstance(prompt, Mapping):
        prompt = prompt.get("raw") or prompt.get("id") or next(iter(prompt), "")
    text = messages.as_question(prompt) or as_text(prompt)
    if "{{" not in text:
        raise UsageError(
            f"the prompt {text[:60]!r} uses no variable, or is in another file, which is not opened. "
            f"Write it here with its variables, {way_out}"
        )
    return text


def _with_defaults(test: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    merged = {**defaults, **test}
    for name in ("vars", "options", "metadata"):
        if name in merged:
            merged[name] = {**_as_mapping(defaults.get(name), repr(name)), **_as_mapping(test.get(name), repr(name))}
    merged["assert"] = _assertions_of(test)
    if not merged.get("options", {}).get("disableDefaultAsserts"):
        merged["assert"] = _assertions_of(defaults) + merged["assert"]
    return merged
