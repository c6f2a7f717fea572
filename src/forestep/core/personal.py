"""Finding names, and contact and payment details, in text, and replacing them.

The patterns miss what is spelled out, and national forms that they do not list unless an English label precedes them.
They also take an order number that has one of their forms.
"""

import random
import re
import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeAlias

from forestep.core.graph import Prediction, Step
from forestep.core.text import UNSPACED

Rewrite: TypeAlias = Callable[[str], str]
Replacement: TypeAlias = Callable[[str, str], str]
"""Takes a value's kind and the value, and returns what stands in its place."""

FIELD_NAME = re.compile(r"[^\W\d]+\d?(?:[ .-][a-z]+)*")
"""Tells a key or a column such as `first name` from data in its place, such as `Ana Silva` or `card_4421`."""
_TEXTS_OF_A_COMMON_WORD = 3
_WORD = re.compile(rf"[^\W_{UNSPACED}]+")
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])(?<!\b[MD][rs]\.)(?<!\bMrs\.)\s")
_GAP = r"[ .\-\u00a0\u2010-\u2013\u202f]"
_LETTER = rf"[^\W{UNSPACED}]"  # In Thai, Japanese and Chinese no space ends an address.
_NUMBER_START = r"(?<!\d)(?<!\d\.)"
_AFTER_LABEL = r"""(?:[ _-]?(?:number|num|no|is|me|at|on)\b)*[\s\\"':=#.]{0,6}"""
_DETAIL = re.compile(
    rf"""
    (?<!\\)(?P<email> {_LETTER} (?:{_LETTER}|[.+'-]){{0,63}} (?:@|%40) (?:(?:{_LETTER}|-)+\.)+ (?!\d){_LETTER}{{2,}} )
    | (?<![A-Z\d])(?P<iban>
        [A-Z]{{2}}\d\d [A-Z\d]{{11,30}}
        | [A-Z]{{2}}\d\d (?:{_GAP}[A-Z\d]{{4}}){{2,7}} {_GAP}\d{{1,4}}
    )
    | {_NUMBER_START}(?P<card>
        [2-6]\d{{12,18}}
        | \d{{4}} (?:{_GAP}\d{{4}}){{3}} (?:{_GAP}\d{{3}})?
        | \d{{4}} {_GAP}\d{{6}} {_GAP}\d{{4,5}}
    )(?!\d)
    | {_NUMBER_START}(?P<phone>
        \+[1-9] (?:(?:{_GAP}|[()]){{0,2}}\d){{7,14}}
        | \(\d{{2,5}}\) {_GAP}?\d{{3,5}} {_GAP}?\d{{3,4}}
        | (?:1{_GAP})? \d{{3}} {_GAP}\d{{3,4}} {_GAP}\d{{4}}
        | (?!\d\d[./-]\d\d[./-]\d{{4}}) 0{{1,2}}[1-9] (?:(?:{_GAP}|/)?\d){{8,11}}  # It is no date.
        | \d{{3}}-(?![1-9]\d\d0)\d{{4}}  # It is no range, such as 500-1000.
    )(?!\d)
    | {_NUMBER_START}(?P<ssn> \d{{3}}-\d\d-\d{{4}} )(?!\d)
    | (?i:phone|\btel|mobile|\bcell|\bfax|\bcall|my\ number) {_AFTER_LABEL} (?P<phone_> \d(?:{_GAP}?\d){{6,14}} )(?!\d)
    | (?i:card) {_AFTER_LABEL} (?P<card_> \d(?:{_GAP}?\d){{11,18}} )(?!\d)
    | (?i:iban|account|routing) {_AFTER_LABEL} (?P<account> (?i:[a-z]{{2}})?\d(?:{_GAP}?\d){{7,29}} )
    | (?i:cv[vc]2?|security[ _]code) {_AFTER_LABEL} (?P<cvv> \d{{3,4}} )(?!\d)
    """,
    re.VERBOSE,
)
"""A group's name is the kind of detail. No check digit is tested, since a mistyped number gives nearly as much away."""


class Placeholders:
    """Names values by their kind: `<email>` for the first address, and `<email 2>` for another."""

    def __init__(self) -> None:
        self._by_value: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def __call__(self, kind: str, value: str) -> str:
        value = value.casefold()
        if value not in self._by_value:
            self._counts[kind] += 1
            count = self._counts[kind]
            self._by_value[value] = f"<{kind}>" if count == 1 else f"<{kind} {count}>"
        return self._by_value[value]


class StandIns:
    """Makes up details in the form of the real ones, for a model that must learn to copy them.

    A stand-in depends on the seed and on how many details came before, so it tells nothing of the real one.
    """

    def __init__(self, seed: str) -> None:
        self._seed = seed
        self._places: dict[str, int] = {}

    def __call__(self, kind: str, value: str) -> str:
        place = self._places.setdefault(re.sub(r"\W", "", value.casefold()), len(self._places))
        draw = random.Random(f"{self._seed} {place}").choices
        if kind == "email":
            return "".join(draw(string.ascii_lowercase, k=8)) + "@example.com"
        return re.sub(r"\d", lambda digit: draw("123456789")[0], value)  # JSON has no number with a leading zero.


def details_hider(texts: Iterable[str], replacement: Replacement | None = None, *, own: str = "") -> Rewrite:
    """Return a function that replaces the details which these texts hold, wherever it meets them.

    Args:
        replacement: By default, `Placeholders`.
        own: What the agent's author wrote. A detail in it, such as the help desk's address, is left alone.
    """
    replacement = replacement or Placeholders()
    public = _details_in([own])
    hidden = {detail: replacement(kind, detail) for detail, kind in _details_in(texts).items() if detail not in public}
    if not hidden:
        return str
    longest_first = sorted(hidden, key=len, reverse=True)
    pattern = re.compile("|".join(map(_outside_numbers, longest_first)))
    return lambda text: pattern.sub(lambda found: hidden[found[0]], text)


def hide_details(text: str, *, own: str = "") -> str:
    """Replace a text's contact and payment details with placeholders."""
    return details_hider([text], own=own)(text)


def rare_names(texts: Iterable[str]) -> set[str]:
    """Return the capitalised words that open no sentence and that at most two of the texts hold.

    Each text is what one task's user said. A word that more users say, such as a product's name, identifies nobody.
    """
    names: set[str] = set()
    texts_with: Counter[str] = Counter()
    for text in texts:
        texts_with.update(set(_WORD.findall(text.casefold())))
        for sentence in _SENTENCE_END.split(text):
            names.update(word for word in _WORD.findall(sentence)[1:] if len(word) > 1 and word[0].isupper())
    return {name for name in names if texts_with[name.casefold()] < _TEXTS_OF_A_COMMON_WORD}


def _details_in(texts: Iterable[str]) -> dict[str, str]:
    """Return the kind of each detail, in the order in which they first occur."""
    kinds: dict[str, str] = {}
    for text in texts:
        for found in _DETAIL.finditer(text):
            group = str(found.lastgroup)
            kinds.setdefault(found[group], group.rstrip("_"))
    return kinds


def _outside_numbers(detail: str) -> str:
    """Return a pattern for a detail. One that is all digits must not be part of a longer number."""
    return rf"(?<!\d){detail}(?!\d)" if detail.isdigit() else re.escape(detail)


def texts_of(steps: Iterable[Step]) -> Iterator[str]:
    """Yield all that the steps show to a model."""
    for step in steps:
        yield from (step.text, step.thought, step.answer or "", step.notice, *map(str, step.predictions))
        for call in step.calls:
            yield from (str(call), call.result)


def rewritten(step: Step, rewrite: Rewrite) -> Step:
    """Return a copy of a step in which each text that a model is shown, and each argument's value, is rewritten."""
    calls = []
    for call in step.calls:
        args = rewritten_value(call.args, rewrite)
        observation = call.observation and rewrite(call.observation)
        calls.append(replace(call, args=args, observation=observation, whole="", shell_state=None, inner=None))
    return replace(
        step,
        text=rewrite(step.text),
        thought=rewrite(step.thought),
        calls=calls,
        summary=None,
        predictions=[Prediction(rewrite(guess.outcome), rewrite(guess.plan)) for guess in step.predictions],
        answer=step.answer and rewrite(step.answer),
        notice=rewrite(step.notice),
        imagined=None,  # A preview may hold details that no result does.
        plan=None,
    )


def rewritten_value(value: Any, rewrite: Rewrite) -> Any:
    """Rewrite the texts and numbers in a JSON value. A number that is rewritten as digits stays a number."""
    if isinstance(value, dict):
        keys = [key if FIELD_NAME.fullmatch(key) else rewrite(key) for key in value]
        return dict(zip(keys, rewritten_value(list(value.values()), rewrite), strict=True))
    if isinstance(value, list):
        return [rewritten_value(inner, rewrite) for inner in value]
    if value is None or isinstance(value, bool):
        return value
    text = rewrite(str(value))
    if text == str(value):
        return value
    return int(text) if text.isdecimal() and not isinstance(value, str) else text
