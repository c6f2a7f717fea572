"""Filling in promptfoo's `{{variables}}`. A task file is data, so no other template syntax is run."""

import re
from collections.abc import Mapping
from typing import Any

from forestep.core.errors import UsageError
from forestep.tasks.values import as_text

MAX_CHARACTERS = 1_000_000
"""Of one template, once it is filled in."""
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_OTHER_SYNTAX = re.compile(r"\{[{%].{0,30}")


def variables_in(template: str) -> list[str]:
    return _VARIABLE.findall(template)


def fill(template: str, variables: Mapping[str, Any]) -> str:
    other_syntax = _OTHER_SYNTAX.search(_VARIABLE.sub("", template))
    if other_syntax:
        raise UsageError(
            f"the template code {other_syntax[0]!r} is not run. Use only plain variables, such as {{{{question}}}}."
        )
    used = variables_in(template)
    texts = {name: variable_text(name, variables) for name in dict.fromkeys(used)}
    if sum(len(texts[name]) for name in used) > MAX_CHARACTERS:
        raise UsageError(f"a template fills to more than the limit of {MAX_CHARACTERS:,} characters. Shorten it.")
    return _VARIABLE.sub(lambda variable: texts[variable[1]], template)


def variable_text(name: str, variables: Mapping[str, Any]) -> str:
    if name not in variables:
        raise UsageError(f"a template uses the variable {name[:40]!r}, which this test lacks. Add it to its vars.")
    value = variables[name]
    if isinstance(value, list) and not any(isinstance(item, Mapping) for item in value):
        raise UsageError(
            f"the variable {name!r} is a list, of which promptfoo makes several tests. Write a test for each value."
        )
    text = as_text(value)
    if any(inner in variables for inner in variables_in(text)):
        raise UsageError(f"the variable {name!r} uses another variable. Write its text out.")
    return text


def refuse_file(value: Any, what: str) -> None:
    """promptfoo would load the file, or run it."""
    if isinstance(value, str) and value.startswith(("file://", "package:")):
        raise UsageError(f"{what} is in another file ({value[:60]!r}), which is not opened. Put its content here.")
