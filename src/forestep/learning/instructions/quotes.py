"""Noticing that a text gives away what is expected in a task, or a name or an id in its wording."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from forestep.core.jsontext import leaves
from forestep.core.personal import rare_names
from forestep.core.task import Task
from forestep.core.text import UNSPACED

Phrase: TypeAlias = tuple[str, ...]

_TASKS_OF_A_LABEL = 3
"""A value that so many tasks share is a label, which instructions may need to name."""
_SHORTEST_ID = 5
_EVERYDAY = {"true", "false", "none", "null", "unknown", "neither", "both", "nothing", "zero"}
_WORD = re.compile(rf"\d+\.\d+|[{UNSPACED}]|[^\W_{UNSPACED}]+")
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d),(?=\d{3}\b)")
_LIST_NUMBER = re.compile(r"^[\s*-]*\d+[.)]\s", re.MULTILINE)
_LIMIT = re.compile(
    r"""
    (?: \b(?: at\ most | at\ least | up\ to | (?:more|less|fewer)\ than | over | under | above | below | within
            | exceeds? | (?:limit|maximum|minimum)\ (?:of|is) ) | [<>≤≥]=? )
    \s* [$€£]? \d{1,6} (?:\.\d+)? \b
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""A number that is stated as a bound belongs to a rule, even where it is also some task's answer."""
_SENTENCE_END = re.compile(r"\n|(?<=[.!。])\s")


class QuoteFinder:
    """Finds the tasks' expected values in a text.

    A distinctive value counts wherever it stands. An ordinary one, such as "3" or "yes", and a rule's limit, such as
    "at most 175", count only in a sentence that also points to their task.
    What the agent is `already_shown` is no secret.
    """

    def __init__(self, tasks: Sequence[Task], already_shown: str) -> None:
        self._tasks = tasks
        self._shown = _words(already_shown)
        self._names = {name for name in rare_names(map(_wording, tasks)) if name.casefold() not in self._shown}
        self._tasks_with_value: Counter[Phrase] = Counter()
        self._tasks_with_word: Counter[str] = Counter()
        for task in tasks:
            self._tasks_with_value.update({_words(value) for value in _expected_values(task)})
            self._tasks_with_word.update(set(_words(_wording(task))))

    def find(self, text: str) -> str | None:
        """Return the first value of one task that the text gives away, or None."""
        text = _THOUSANDS_SEPARATOR.sub("", _LIST_NUMBER.sub("", text))
        words = _words_outside_limits(text)
        sentences = [(_words(sentence), _words_outside_limits(sentence)) for sentence in _SENTENCE_END.split(text)]
        for task in self._tasks:
            for value in _expected_values(task):
                phrase = _words(value)
                if _holds(words, phrase) and self._is_secret(value):
                    return value
                if any(self._pairs(sentence, pointers, phrase, task) for sentence, pointers in sentences):
                    return value
        ids = [word for word in words if self._is_id(word)]
        names = [word for word in _WORD.findall(text) if word in self._names and word.isalpha()]
        return next(iter(ids + names), None)

    def _is_id(self, word: str) -> bool:
        """Whether a word is a long number or code that only one task's user gives, such as an order's."""
        is_code = len(word) >= _SHORTEST_ID and any(map(str.isdigit, word)) and _is_distinctive(word)
        return is_code and self._tasks_with_word[word] == 1 and word not in self._shown

    def _is_secret(self, value: str) -> bool:
        phrase = _words(value)
        is_label = self._tasks_with_value[phrase] >= _TASKS_OF_A_LABEL
        return _is_distinctive(value) and not is_label and not _holds(self._shown, phrase)

    def _pairs(self, sentence: Phrase, pointers: Phrase, value: Phrase, task: Task) -> bool:
        """Whether the sentence has the value, and among its `pointers` a name or number that only this task has."""
        if not _holds(sentence, value) or _holds(self._shown, sentence):
            return False
        for name in _names_in(_wording(task)):
            is_unique = self._tasks_with_word[name] == 1 and name not in self._shown
            if is_unique and name in pointers and name not in value:
                return True
        return _holds(sentence, _words(task.question))


def _expected_values(task: Task) -> Iterator[str]:
    if task.answer:
        yield task.answer
    yield from task.alternatives
    yield from task.must_say or ()
    for call in task.expected_calls or ():
        yield from _argument_values(call.args)


def _wording(task: Task) -> str:
    """Return all that the task's user may say."""
    return "\n".join([task.question, task.user or "", *(task.turns or ())])


def _argument_values(args: dict[str, Any]) -> Iterator[str]:
    """Yield each value alone and after its name, since "order 7" gives away what "7" does not."""
    for name, value in leaves(args):
        if value != "" and not isinstance(value, bool):
            yield str(value)
            yield f"{name} {value}"


def _is_distinctive(value: str) -> bool:
    """Whether general advice is unlikely to hold the value by chance."""
    words = _words(value)
    joined = "".join(words)
    if joined.replace(".", "").isdigit():
        return len(joined.replace(".", "").strip("0")) >= 3
    if len(joined) < 4 or joined in _EVERYDAY:
        return False
    is_plain_word = len(words) == 1 and joined.isalpha() and value.islower()
    return not is_plain_word or len(joined) >= 12


def _names_in(question: str) -> Iterator[str]:
    """Yield a question's numbers, codes and capitalised words, apart from those that open a sentence."""
    for sentence in re.split(r"\n|(?<=[.!?])\s", question):
        for word in _WORD.findall(sentence)[1:]:
            if len(word) > 1 and not word.islower():
                yield from _words(word)


def _words(text: str) -> Phrase:
    """Split a text into words without case or punctuation, and with `1,200.0` as `1200`."""
    words = []
    for word in _WORD.findall(_THOUSANDS_SEPARATOR.sub("", text.casefold())):
        words.append(word.rstrip("0").rstrip(".") if "." in word else word)
    return tuple(words)


def _words_outside_limits(text: str) -> Phrase:
    return _words(_LIMIT.sub(" ", text))


def _holds(words: Phrase, phrase: Phrase) -> bool:
    return bool(phrase) and f" {' '.join(phrase)} " in f" {' '.join(words)} "
