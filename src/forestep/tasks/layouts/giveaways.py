"""Finding what in a task's data gives its answer away, since environments see the data."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from forestep.tasks.columns import fold_name
from forestep.tasks.records import Expected
from forestep.tasks.values import as_text

_TELLING_PART = re.compile(r"answer|explanation|rationale|annotator|groundtruth|^(worked|model|canonical)?solution")
_TELLING_NAME = re.compile(
    r"(ideal|target|label|gold|reference|reasoning|completion|output|cot(content)?|expected(output|value|result)?)s?"
    r"|(correct|gold|target|label)(option|choice|letter|label|index|idx|text|scores)?|cop|multiplechoicescores"
)
_NOTES = ("description", "metadata")


def find(data: Mapping[str, Any], expected: Expected, in_note: bool = False) -> Iterator[str]:
    """Yield the fields that are named for an answer or a solution, and the notes that state the answer."""
    for key, value in data.items():
        name = str(key)
        is_note = in_note or fold_name(name).startswith(_NOTES)
        if _is_telling(name):
            yield name
        elif isinstance(value, Mapping):
            for inner_name in find(value, expected, is_note):
                yield f"{name}.{inner_name}"
        elif is_note and _states_answer(value, expected):
            yield name


def _is_telling(name: str) -> bool:
    name = fold_name(name).removeprefix("metadata")  # As in promptfoo's `__metadata:answer`.
    return bool(_TELLING_PART.search(name) or _TELLING_NAME.fullmatch(name))


def _states_answer(value: Any, expected: Expected) -> bool:
    """Whether a note holds an expected answer. A number, such as a level, equals one only by chance."""
    if not isinstance(value, str | list):
        return False
    words = _spaced_words(as_text(value))
    return any(_spaced_words(answer) in words for answer in expected.answers)


def _spaced_words(text: str) -> str:
    """Return a text's words in lower case, between spaces. A lone letter keeps its case: option A is not "a"."""
    words = [word if len(word) == 1 else word.casefold() for word in re.findall(r"\w+", text)]
    return f" {' '.join(words)} "
