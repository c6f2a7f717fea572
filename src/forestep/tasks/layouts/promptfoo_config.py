"""A whole `promptfooconfig.yaml`: its tests, each with the defaults, and with the prompt as its question."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError
from forestep.tasks.columns import Columns
from forestep.tasks.layouts import messages
from forestep.tasks.layouts.promptfoo import as_mapping, assertions_of, is_test, read_test, refuse_filled
from forestep.tasks.records import Record, located
from forestep.tasks.values import as_list, as_text

MAX_CHARACTERS = 50_000_000
"""Of all of a configuration's tests, once each has the prompt and the defaults."""
_UNSUPPORTED = ("scenarios", "redteam", "extensions")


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
    """Its providers are left out, since the agent takes their place."""
    with located(str(path)):
        refuse_filled(config, _UNSUPPORTED)
        prompt = _only_prompt(config.get("prompts")) if columns.question is None else None
        defaults = as_mapping(config.get("defaultTest"), "'defaultTest'")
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
            merged = _with_defaults(as_mapping(test, "the test"), defaults)
            record = read_test(place, merged, columns, prompt)
            size += len(as_text([record.fields, record.expected]))
            if size > MAX_CHARACTERS:
                raise UsageError(f"past the limit of {MAX_CHARACTERS:,} characters. Split the file.")
        yield record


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
            merged[name] = {**as_mapping(defaults.get(name), repr(name)), **as_mapping(test.get(name), repr(name))}
    merged["assert"] = assertions_of(test)
    if not merged.get("options", {}).get("disableDefaultAsserts"):
        merged["assert"] = assertions_of(defaults) + merged["assert"]
    return merged
