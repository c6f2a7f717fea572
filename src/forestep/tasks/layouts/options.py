"""Finding a multiple-choice task's options among its fields."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from string import ascii_uppercase
from typing import Any, NamedTuple

from forestep.tasks.columns import fold_name
from forestep.tasks.values import as_list, as_text, is_filled

_LIST_COLUMNS = ("choices", "options", "answerchoices", "multiplechoicetargets", "targetscores")
# Not `answer1` and `answer2`, which are more likely two right answers.
_OPTION_COLUMN = re.compile(r"(option|choice|(?:answer|op)(?=[a-z])|)([a-z]|[0-9]{1,2})")
_OWN_LABEL = re.compile(r"\(?([A-Za-z])(?:\)\s*|[.:]\s+)(\S.*)", re.DOTALL)
_NUMBERS = [str(number) for number in range(100)]
_SEPARATORS = "\n|;,"


class Options(NamedTuple):
    texts: list[str]
    """The options' texts, or none if a `choices` column is in no known form."""
    columns: list[str]
    """The fields that the texts came from."""
    certain: bool
    """Whether those fields' names can only mean options. `options`, or `a` and `b`, may be the user's own."""
    labels: Sequence[str] = ()
    """What the file itself calls each option, if it says."""


def find_options(data: Mapping[str, Any]) -> Options | None:
    """Return the options that a task lists in one field or in several, or None if it has none."""
    for name in sorted(data, key=lambda name: fold_name(name) == "options"):  # It alone may be the user's own.
        value = data[name]
        folded = fold_name(name)
        if folded not in _LIST_COLUMNS or not is_filled(value):
            continue
        texts = list(value) if folded == "targetscores" and isinstance(value, Mapping) else _option_texts(value)
        if len(texts) > 1:
            return Options(_without_own_labels(texts), [name], folded != "options", _stated_labels(value))
        if folded == "choices" and not as_text(value).isdigit():
            return Options([], [name], certain=True)
    return _in_columns(data)


def _option_texts(value: Any) -> list[str]:
    """Return the options that one field holds, or none if it is in no known form."""
    if isinstance(value, Mapping):
        return _labelled_texts(value)
    items = as_list(value)
    if items is None:
        return _split(as_text(value))
    if all(isinstance(item, Mapping) for item in items):
        return _labelled_texts({as_text(item.get("label")): item.get("text") for item in items})
    if any(isinstance(item, Mapping) for item in items):
        return []
    return [as_text(item) for item in items]


def _labelled_texts(options: Mapping[Any, Any]) -> list[str]:
    """Return the options in `{"A": ..., "B": ...}`, or in ARC's lists of labels and texts."""
    if options.keys() == {"label", "text"}:
        options = dict(zip(as_list(options["label"]) or [], as_list(options["text"]) or [], strict=False))
    text_of_label = {as_text(label).upper(): as_text(text) for label, text in options.items() if text is not None}
    texts = _in_order(text_of_label)
    return texts if len(texts) == len(text_of_label) else []


def _stated_labels(value: Any) -> list[str]:
    """Return ARC's labels. It numbers the options of a few tasks, and their answer is then the number."""
    if isinstance(value, Mapping) and value.keys() == {"label", "text"}:
        return sorted(map(as_text, as_list(value["label"]) or []), key=lambda label: label.zfill(2))
    return []


def _split(cell: str) -> list[str]:
    if cell.lstrip().startswith(("[", "{")):
        return []
    separator = next((sign for sign in _SEPARATORS if sign in cell.strip()), ",")
    if separator == "," and ", " in cell and re.search(r",\S", cell):  # As in "1,000, 2,000".
        return []
    return [piece.strip() for piece in cell.strip().split(separator)]


def _in_columns(data: Mapping[str, Any]) -> Options | None:
    """Find options in columns such as `A` and `B`, `option_a` and `option_b`, or `choice1` and `choice2`."""
    families: dict[str, dict[str, str]] = {}
    for name in data:
        found = _OPTION_COLUMN.fullmatch(fold_name(name).strip("()."))
        if found and not name.isdigit():
            prefix, label = found.groups()
            families.setdefault(prefix, {})[label.upper()] = name
    for prefix, name_of_label in families.items():
        names = _in_order(name_of_label)
        texts = [as_text(data[name]) for name in names]
        while texts and not texts[-1].strip():
            texts.pop()
        if len(texts) > 1:
            return Options(_without_own_labels(texts), names, certain=prefix in ("option", "choice", "op"))
    return None


def _in_order(by_label: Mapping[str, str]) -> list[str]:
    """Return the values whose labels run without a gap from A, 0 or 1."""
    for labels in (ascii_uppercase, _NUMBERS, _NUMBERS[1:]):
        values = [by_label[label] for label in takewhile(by_label.__contains__, labels)]
        if values:
            return values
    return []


def _without_own_labels(texts: list[str]) -> list[str]:
    """Drop the letters that all the options start with, as in `(A) rowan`, so that none shows twice."""
    bare = []
    for letter, text in zip(ascii_uppercase, texts, strict=False):
        labelled = _OWN_LABEL.fullmatch(text.strip())
        if labelled and labelled[1].upper() == letter:
            bare.append(labelled[2])
    return bare if len(bare) == len(texts) else [text.strip() for text in texts]
