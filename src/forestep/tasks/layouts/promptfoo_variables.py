"""promptfoo's `{{variables}}`: filling them into templates, and refusing those that no prompt shows."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from forestep.core.errors import UsageError
from forestep.tasks.columns import list_names
from forestep.tasks.records import Draft
from forestep.tasks.values import as_text, is_filled

MAX_CHARACTERS = 1_000_000
"""The most characters that a template may have once it is filled in."""
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_OTHER_SYNTAX = re.compile(r"\{[{%].{0,30}")


def variables_in(template: str) -> list[str]:
    return _VARIABLE.findall(template)


def fill_template(template: str, variables: Mapping[str, Any]) -> str:
    """Fill in a template's variables. A task file is data, so any other template syntax is refused."""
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
    """Return a variable's text, and refuse a list or a nested variable, which promptfoo would expand."""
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
    """Refuse a value that names a file or a package, which promptfoo would load or run."""
    if isinstance(value, str) and value.startswith(("file://", "package:")):
        raise UsageError(f"{what} is in another file ({value[:60]!r}), which is not opened. Put its content here.")


def refuse_unshown(drafts: Iterable[Draft]) -> None:
    """Refuse a test with variables that no prompt shows the model, which may need them to answer."""
    for draft in drafts:
        used = {*draft.private, *draft.option_columns}
        unshown = [name for name in draft.record.variables if name not in used and is_filled(draft.data.get(name))]
        if unshown:
            raise UsageError(
                f"{draft.where}: there is no prompt, so the model would not be shown these variables: "
                f"{list_names(unshown)}. Write them into the question, "
                "or name the question with --question-column if it is whole."
            )
