"""Taking the values out of an episode's tool results, and out of all that was copied from them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from forestep.core.graph import Call, Step
from forestep.core.personal import FIELD_NAME, Placeholders, details_hider, rewritten, texts_of
from forestep.core.prompts import render
from forestep.core.text import is_empty
from forestep.policy.memory import asked_in
from forestep.tools.calculator import calculator
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\d+(?:,\d{{3}})*(?:\.\d+)?(?![A-Za-z\d])|[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_NUMBER = re.compile(r"-?\d[\d,]*(\.\d+)?")
_PLACEHOLDER = re.compile(r"<[a-z_]+(?: \d+)?>")
_REPEATED_PLACEHOLDER = re.compile(rf"({_PLACEHOLDER.pattern})(?:[ ,._'/-]{{0,2}}\1)+")
_LABEL = re.compile(r'^[ *-]*([a-z_]+):\s|"([a-z_]+)":|\b([a-z_]+)=', re.MULTILINE)
_SEPARATOR = re.compile(r" ?\| ?|\t|,(?! )")
_PERSONAL_ARGUMENT = re.compile(r"name$|address|street|city|zip|postal|postcode|birth|\bdob\b|passport", re.IGNORECASE)
_CONDITION = re.compile(r"""(\w+)"? *(?:=|I?LIKE) *'%?([^'%]+)""", re.IGNORECASE)
"""In a query, a column and the text that it is compared with."""
_COMMON_WORDS = """
    a an and are as at be been but by can do done error for found from has have i if in is it its no not of on one only
    or row rows so such that the then there this to was we were which with yes you your
"""


def without_values(steps: Sequence[Step], tools: Sequence[Tool], instructions: str) -> list[Step]:
    """Return the steps with a placeholder for each value that a tool returned, and for each personal detail.

    Words of the `instructions` and of the tools' descriptions are nobody's data, since every task is shown them.
    """
    public = [_COMMON_WORDS, render("search/prompts/refused", reason=""), instructions]
    for tool in tools:
        public += [tool.name, tool.description, tool.instructions, json.dumps(tool.parameters, ensure_ascii=False)]
    databases = [tool.name for tool in tools if isinstance(tool, Database)]
    return _Shaper(steps, "\n".join(public), databases).shaped()


class _Shaper:
    """Reads an episode in order, and keeps track of which words the tools brought into it."""

    def __init__(self, steps: Sequence[Step], public: str, databases: Sequence[str]) -> None:
        self._steps = steps
        self._databases = databases
        self._placeholder = Placeholders()
        self._hide_details = details_hider(texts_of(steps), self._placeholder)
        self._known = set(_words(public))
        """Words that did not come from a tool."""
        self._hidden: dict[str, str] = {}
        """The placeholder of each value, and of each word that is new in one."""
        self._phrases: set[str] = set()
        """The values of several words, which are replaced as a whole."""
        self._has_hidden_result = False

    def shaped(self) -> list[Step]:
        self._hide_what_the_user_gave()
        shaped = []
        for step in self._steps:
            if step.kind == "task":
                self._known.update(_words(self._hide_details(step.text)))
            copy = rewritten(replace(step, calls=[replace(call, observation=None) for call in step.calls]), self._hide)
            self._known.update(_words("\n".join(texts_of([copy]))))
            for call, shown in zip(step.calls, copy.calls, strict=True):
                shown.observation = self._result(call, has_same_args=shown.args == call.args)
            shaped.append(copy)
        return shaped

    def _hide_what_the_user_gave(self) -> None:
        """Hide from the start the user's words that a call labels as personal, or that a result repeats."""
        said = asked_in(self._steps).casefold()
        for step in self._steps:
            for call in step.calls:
                for field, value in [*_fields("", call.args), *_CONDITION.findall(str(call))]:
                    if _PERSONAL_ARGUMENT.search(field) and value.casefold() in said:
                        self._value(field, value)
                for field, value in _fields("", self._parse(call)):
                    if _is_name_or_code(value) and value.casefold() in said:
                        self._value(field, value)

    def _result(self, call: Call, *, has_same_args: bool) -> str:
        """Return the shape of a call's result. A game's text stays, and so does a sum of numbers that stay."""
        if call.command is not None or (call.tool == calculator.__name__ and has_same_args):
            self._known.update(_words(call.result))
            return self._hide_details(call.result)
        self._has_hidden_result = True
        if table := self._table(call):
            separator, header, rows = table
            self._known.update(_words(" ".join(header)))
            lines = [separator.join(map(self._hide, header))]
            for row in rows:
                lines.append(separator.join(map(self._value, header, row)))
            return "\n".join(lines)
        if (parsed := self._parse(call)) is not None:
            shape = self._json("", parsed)
            return shape if isinstance(shape, str) else json.dumps(shape, ensure_ascii=False)
        if is_empty(call.result):
            return self._hide_details(call.result)
        self._known.update(_words(" ".join(map("".join, _LABEL.findall(call.result)))))
        self._hide_new_words(call.result, "<text>")
        return self._hide(call.result)

    def _parse(self, call: Call) -> Any:
        """Return a result that is a table or JSON as Python values, and None for any other."""
        if table := self._table(call):
            _, header, rows = table
            return [dict(zip(header, row, strict=False)) for row in rows]
        try:
            return json.loads(call.result)
        except (ValueError, RecursionError):
            return None

    def _table(self, call: Call) -> tuple[str, list[str], list[list[str]]] | None:
        """Return the separator, the header and the rows of a result that is a table."""
        first, *rest = call.result.split("\n")
        if call.failed or not rest:
            return None
        if call.tool in self._databases:
            return " | ", first.split(" | "), [line.split(" | ", first.count(" | ")) for line in rest]
        first = first.strip("| \r")
        separator = _SEPARATOR.search(first)
        header = [cell.strip() for cell in _SEPARATOR.split(first)]
        if not separator or not all(map(FIELD_NAME.fullmatch, header)):
            return None
        rows = [line.strip("| \r").split(separator[0].strip(" "), len(header) - 1) for line in rest]
        return separator[0], header, [[cell.strip() for cell in row] for row in rows]

    def _json(self, field: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._json(field, item) for item in value]
        if isinstance(value, bool):
            return "<boolean>"
        if not isinstance(value, dict):
            return None if value is None else self._value(field, str(value))
        shape = {}
        for key, inner in value.items():
            if FIELD_NAME.fullmatch(key):
                self._known.update(_words(key))
                shape[key] = self._json(key, inner)
            else:
                shape[self._value("key", key)] = self._json(field, inner)
        return shape

    def _value(self, field: str, value: str) -> str:
        """Return a value's placeholder, and hide the value in all later text."""
        words = _words(value)
        if not words or value == "NULL":
            return value
        shown = self._hide_details(value)
        if not _PLACEHOLDER.fullmatch(shown):
            shown = self._placeholder(_kind(field, value), value)
        self._hide_new_words(value, shown)
        if len(words) > 1:
            self._phrases.add(value)
            self._hidden[value.casefold()] = shown
        elif words[0] not in _COMMON_WORDS.split():
            self._hidden[words[0]] = shown
        return shown

    def _hide_new_words(self, text: str, placeholder: str) -> None:
        for word in _words(text):
            if word not in self._known:
                self._hidden.setdefault(word, placeholder)

    def _hide(self, text: str) -> str:
        """Replace the values in a text, and any new number, which may have been worked out from them."""

        def shown(found: re.Match[str]) -> str:
            if _PLACEHOLDER.fullmatch(found[0]):
                return found[0]
            word = _normal(found[0])
            if word in self._hidden:
                return self._hidden[word]
            is_new_number = word[0].isdigit() and len(word) > 1 and word not in self._known
            return self._placeholder("number", word) if is_new_number and self._has_hidden_result else found[0]

        text = self._hide_details(text)
        quoted = sorted((phrase for phrase in self._phrases if phrase.casefold() in text.casefold()), key=len)
        phrases = [rf"(?<!\w){re.escape(phrase)}(?!\w)" for phrase in reversed(quoted)]
        pattern = "|".join([_PLACEHOLDER.pattern, *phrases, _WORD.pattern])
        return _REPEATED_PLACEHOLDER.sub(r"\1", re.sub(pattern, shown, text, flags=re.IGNORECASE))


def _fields(field: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield each text or number within a JSON value, after the key that it stands under."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(key, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(field, inner)
    elif value is not None:
        yield field, str(value)


def _kind(field: str, value: str) -> str:
    """Return the name for a value's placeholder: `number`, or else its field's name if that is a plain one."""
    if _NUMBER.fullmatch(value):
        return "number"
    return field.lower() if re.fullmatch(r"[A-Za-z_]+", field) else "text"


def _is_name_or_code(value: str) -> bool:
    """Whether a value is more than a plain word or a number, either of which a question may hold by chance."""
    is_plain = value.islower() and value.replace(" ", "").isalpha()
    return len(value) > 1 and not is_plain and not _NUMBER.fullmatch(value)


def _words(text: str) -> list[str]:
    return [_normal(word) for word in _WORD.findall(_PLACEHOLDER.sub(" ", text))]


def _normal(word: str) -> str:
    """Return a word without case, and `1,200.0` as `1200`."""
    if not _NUMBER.fullmatch(word):
        return word.casefold()
    digits = word.replace(",", "")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
