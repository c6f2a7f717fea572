"""Putting made-up values in an episode's tool results, and in all that was copied from them."""

import json
import random
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from forestep.core.graph import Call, Step
from forestep.core.jsontext import leaves
from forestep.core.personal import FIELD_NAME, details_hider, rewritten, rewritten_value, texts_of
from forestep.core.prompts import render
from forestep.core.text import UNSPACED, is_empty
from forestep.policy.memory import asked_in
from forestep.tools.calculator import calculator
from forestep.tools.database.tool import Database
from forestep.tools.function import Tool

_WORD = re.compile(rf"\d+(?:,\d{{3}})*(?:\.\d+)?(?![A-Za-z\d])|[{UNSPACED}]|[^\W_{UNSPACED}]+")
_NUMBER = re.compile(r"-?\d[\d,]*(\.\d+)?")
_PLACEHOLDER = re.compile(r"<[a-z_]+(?: \d+)?>")
_SYLLABLES = [consonant + vowel for consonant in "bdklmnprstv" for vowel in "aeiou"]
_LABEL = re.compile(r'^[ *-]*([a-z_]+):\s|"([a-z_]+)":|\b([a-z_]+)=', re.MULTILINE)
_SEPARATOR = re.compile(r" ?\| ?|\t|,(?! )")
_PERSONAL_ARGUMENT = re.compile(r"name$|address|street|city|zip|postal|postcode|birth|\bdob\b|passport", re.IGNORECASE)
_CONDITION = re.compile(r"""(\w+)"? *(?:=|I?LIKE) *'%?([^'%]+)""", re.IGNORECASE)
"""In a query, a column and the text that it is compared with."""
_COMMON_WORDS = """
    a an and are as at be been but by can do for from has have i if in is it its no not of on one only or so such that
    the then there this to was we were which with yes you your
    changed column done error found names nearest row rows table
"""


def without_values(
    steps: Sequence[Step], tools: Sequence[Tool], instructions: str, seed: int, names: Collection[str] = ()
) -> list[Step]:
    """Return the steps with each value that a tool returned made up, and placeholders for personal details.

    Words of the `instructions` and of the tools' descriptions are nobody's data, since every task is shown them.
    Any other word of the user's that is among the `names` is made up too.
    """
    public = [_COMMON_WORDS, render("search/prompts/refused", reason=""), instructions]
    for tool in tools:
        public += [tool.name, tool.description, tool.instructions, json.dumps(tool.parameters, ensure_ascii=False)]
    databases = [tool.name for tool in tools if isinstance(tool, Database)]
    return _Shaper(steps, "\n".join(public), databases, seed).shaped(names)


class _Shaper:
    """Reads an episode in order, and keeps track of which words the tools brought into it."""

    def __init__(self, steps: Sequence[Step], public: str, databases: Sequence[str], seed: int) -> None:
        self._steps = steps
        self._databases = databases
        self._random = random.Random(seed)
        self._made_up: dict[str, str] = {}
        self._hide_details = details_hider(texts_of(steps))
        self._known = set(_words(public))
        """Words that did not come from a tool."""
        self._hidden: dict[str, str] = {}
        """What is shown for each value, and for each word that is new in one."""
        self._phrases: set[str] = set()
        """The values of several words, which are replaced as a whole."""
        self._has_hidden_result = False

    def shaped(self, names: Collection[str]) -> list[Step]:
        self._hide_what_the_user_gave()
        self._hide_names(names)
        shaped = []
        for step in self._steps:
            if step.kind == "task":
                self._known.update(_words(self._hide_details(step.text)))
            written = replace(step, calls=[replace(call, observation=None) for call in step.calls])
            copy = rewritten(written, self._hide)
            self._known.update(set(_words("\n".join(texts_of([copy])))) & set(_words("\n".join(texts_of([written])))))
            for call, shown in zip(step.calls, copy.calls, strict=True):
                shown.observation = self._result(call, has_same_args=shown.args == call.args)
            shaped.append(copy)
        return shaped

    def _hide_what_the_user_gave(self) -> None:
        """Hide from the start the user's words that a call labels as personal, or that a result repeats."""
        said = asked_in(self._steps).casefold()
        for step in self._steps:
            for call in step.calls:
                for field, value in [*_fields(call.args), *_CONDITION.findall(str(call))]:
                    if _PERSONAL_ARGUMENT.search(field) and value.casefold() in said:
                        self._value(value)
                for _, value in _fields(self._parse(call)):
                    if _is_name_or_code(value) and value.casefold() in said:
                        self._value(value)

    def _hide_names(self, names: Collection[str]) -> None:
        """Hide from the start each of the `names` that the user says."""
        said = _PLACEHOLDER.sub(" ", self._hide_details(asked_in(self._steps)))
        for word in _WORD.findall(said):
            if word in names and _normal(word) not in self._known and _normal(word) not in self._hidden:
                self._value(word)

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
                lines.append(separator.join(map(self._value, row)))
            return "\n".join(lines)
        if (parsed := self._parse(call)) is not None:
            shape = self._json(parsed)
            return shape if isinstance(shape, str) else json.dumps(shape, ensure_ascii=False)
        if is_empty(call.result):
            return self._hide_details(call.result)
        self._known.update(_words(" ".join(map("".join, _LABEL.findall(call.result)))))
        self._hide_new_words(call.result, self._make_up(call.result))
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

    def _json(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._json(item) for item in value]
        if isinstance(value, bool):
            return "<boolean>"
        if not isinstance(value, dict):
            return rewritten_value(value, self._value)
        shape = {}
        for key, inner in value.items():
            if FIELD_NAME.fullmatch(key):
                self._known.update(_words(key))
                shape[key] = self._json(inner)
            else:
                shape[self._value(key)] = self._json(inner)
        return shape

    def _value(self, value: str) -> str:
        """Return what is shown in place of a value, and hide the value in all later text."""
        words = _words(value)
        if not words or value == "NULL":
            return value
        shown = self._hide_details(value)
        if not _PLACEHOLDER.fullmatch(shown):
            shown = self._make_up(value)
        self._hide_new_words(value, shown)
        if len(words) > 1:
            self._phrases.add(value)
            self._hidden[value.casefold()] = shown
        elif words[0] not in _COMMON_WORDS.split():
            self._hidden[words[0]] = shown
            if "." in words[0]:  # An answer may round it.
                for places in range(3):
                    self._hide_new_words(f"{float(words[0]):.{places}f}", shown)
        return shown

    def _make_up(self, value: str) -> str:
        """Return a value's made-up number or word. A small model would copy a placeholder into its own answers."""
        value = _normal(value)
        while value not in self._made_up:
            if _NUMBER.fullmatch(value):
                drawn = str(self._random.randrange(2, 100 + len(self._made_up) + len(self._known)))
            else:
                drawn = "".join(self._random.choices(_SYLLABLES, k=3)).title()
            if drawn not in self._made_up.values() and drawn not in self._known:
                self._made_up[value] = drawn
        return self._made_up[value]

    def _hide_new_words(self, text: str, shown: str) -> None:
        """Show each new word of a text as `shown`. A number among words, such as a house's, gets a number."""
        for word in _words(text):
            if word not in self._known:
                is_among_words = word[0].isdigit() and not shown.isdigit()
                self._hidden.setdefault(word, self._make_up(word) if is_among_words else shown)

    def _hide(self, text: str) -> str:
        """Replace the values in a text, and any new number, which may have been worked out from them."""
        used = set()

        def shown(found: re.Match[str]) -> str:
            word = _normal(found[0])
            if word in self._hidden:
                used.add(self._hidden[word])
                return self._hidden[word]
            is_new_number = word[0].isdigit() and len(word) > 1 and word not in self._known
            return self._make_up(word) if is_new_number and self._has_hidden_result else found[0]

        text = self._hide_details(text)
        folded = text.casefold()
        quoted = sorted((phrase for phrase in self._phrases if phrase.casefold() in folded), key=len, reverse=True)
        phrases = [rf"(?<!\w){re.escape(phrase)}(?!\w)" for phrase in quoted]
        text = re.sub("|".join([_PLACEHOLDER.pattern, *phrases, _WORD.pattern]), shown, text, flags=re.IGNORECASE)
        for word in used:
            if not word.isdigit():  # The words of one value become one word.
                text = re.sub(rf"{word}(?:[ ,._'/-]{{0,2}}{word})+", word, text)
        return text


def _fields(value: Any) -> list[tuple[str, str]]:
    return [(key, str(leaf)) for key, leaf in leaves(value)]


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
