"""promptfoo's assertions, as an expected answer and the scorer that checks it."""

import csv
import re
from collections.abc import Mapping, Sequence
from typing import Any

from forestep.core.errors import UsageError
from forestep.tasks.columns import fold_name, list_names
from forestep.tasks.layouts.promptfoo_variables import fill_template, refuse_file, variables_in
from forestep.tasks.records import Expected
from forestep.tasks.values import as_list, as_text

_SCORERS = ("equals", "contains", "icontains", "starts-with", "regex")
_LIST_TYPES = ("contains-any", "icontains-any")
# What promptfoo takes for a type at the start of a cell. Any other cell, such as "Note: none", is the answer itself.
_CELL = re.compile(
    r"""
    (?P<type> (?:not-)? (?:
        equals | regex | starts-with | i?contains(?:-[a-z]+)? | is-(?:json|html|sql|xml|refusal|valid-[a-z-]+)
        | javascript | fn | eval | python | ruby | webhook | grade | llm-rubric | search-rubric | g-eval | pi
        | factuality | classifier | moderation | guardrails | similar | levenshtein | bleu | gleu | meteor | rouge-[a-z]
        | cost | latency | perplexity(?:-score)? | finish-reason | word-count | select-best | max-score
        | answer-relevance | conversation-relevance | tool-call-f1 | skill-used | trajectory
        | (?:context|model-graded|trace)-[a-z-]+
    ))
    (?P<threshold> \( [0-9.]+ \) )?
    (?: : (?P<value>.*) )?
    """,
    re.VERBOSE | re.DOTALL,
)
_UNMISTAKABLE = re.compile(r"(?:not-)?(?:equals|regex|starts-with|i?contains(?:-any|-all)?|llm-rubric):")
_WAY_OUT = "or put the answer in a column of its own and name it with --answer-column."


def from_cell(cell: str) -> dict[str, Any]:
    """Read an assertion from a cell such as `contains: ivy`. A cell that is only an answer has the type None."""
    found = _CELL.fullmatch(cell.strip())
    is_one_word = cell.strip().isalpha()  # Such as "python", which checks nothing without its code.
    if not found or is_one_word:
        return {"type": None, "value": cell}
    value = (found["value"] or "").strip()
    if found["type"] in _LIST_TYPES:
        return {"type": found["type"], "value": _split_values(value)}
    return {"type": found["type"], "value": value}


def refuse_in_plain_column(name: str, answer: str) -> None:
    """Refuse "contains: ivy" under `expected`, which is likely `__expected` without its underscores."""
    if fold_name(name) == "expected" and _UNMISTAKABLE.match(answer):
        raise UsageError(
            f"{answer[:40]!r} looks like one of promptfoo's assertions. "
            f"Rename {name!r} to '__expected' if it is, or to 'answer' if it is the answer itself."
        )


def _split_values(text: str) -> list[str]:
    return next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])


def as_expected(assertions: Sequence[Any], variables: Mapping[str, Any]) -> Expected:
    """Return the answers and the scorer that a test's assertions ask for. They must come to one check."""
    checks = {_read(assertion, variables): assertion["type"] or "equals" for assertion in assertions}
    if len(checks) > 1:
        raise UsageError(
            f"{len(checks)} assertions must all hold ({list_names(checks.values())}), but a task has one check. "
            f"Keep one, {_WAY_OUT}"
        )
    return next(iter(checks))


def _read(assertion: Any, variables: Mapping[str, Any]) -> Expected:
    if not isinstance(assertion, Mapping) or "type" not in assertion:
        raise UsageError(f"the assertion {as_text(assertion)[:60]!r} has no type. Write out its type and value.")
    kind = assertion["type"]
    if kind not in (None, *_SCORERS, *_LIST_TYPES):
        raise UsageError(
            f"the assertion {as_text(kind)[:40]!r} cannot be checked. "
            f"Use {', '.join(_SCORERS)} or contains-any, {_WAY_OUT}"
        )
    if assertion.get("transform"):
        raise UsageError(f"the assertion {kind!r} has a transform, which is not run. Remove it, {_WAY_OUT}")
    if assertion.get("weight") == 0:
        raise UsageError(f"the assertion {kind!r} has the weight 0, so it always passes. Remove it or its weight.")
    value = assertion.get("value")
    refuse_file(value, "the assertion")
    if kind is None:  # A plain answer may have braces of its own.
        is_template = any(name in variables for name in variables_in(as_text(value)))
        return Expected((fill_template(as_text(value), variables) if is_template else as_text(value),))
    values = _values(kind, value, variables)
    if kind == "regex":
        _check_pattern(values[0])
    return Expected(values, kind.removesuffix("-any"))


def _values(kind: str, value: Any, variables: Mapping[str, Any]) -> tuple[str, ...]:
    if kind not in _LIST_TYPES:
        written = [value]
    elif isinstance(value, str):
        written = _split_values(fill_template(value, variables))
    else:
        written = as_list(value) or [value]
    texts = []
    for item in written:
        if isinstance(item, Mapping | list):
            raise UsageError(f"the value of {kind!r} is a list or an object, but only text is compared. Quote it.")
        refuse_file(item, f"the value of {kind!r}")
        text = fill_template(as_text(item), variables)
        if text.strip():
            texts.append(text.strip() if kind in _LIST_TYPES else text)
    if not texts:
        raise UsageError(f"the assertion {kind!r} has no value. Give it one, or remove it.")
    return tuple(texts)


def _check_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise UsageError(f"the regex {pattern[:40]!r} is not valid in Python ({error}). Rewrite it.") from None
