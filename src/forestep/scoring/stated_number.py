"""The number that an answer gives beyond doubt, if there is one. Nothing here sees the expected answer."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction

from forestep.policy.answers.guessing import is_operand_or_bound, without_distractions, zero_in_words
from forestep.policy.answers.notation import caseless, plain
from forestep.policy.answers.numerals import Mention, Number, find_mentions
from forestep.policy.answers.statements import SENTENCE_END, asserts, conclusion, is_asked, is_denied, reservations

_CONCLUDES = caseless(r"\W*(?:so|therefore|thus|hence)\b")
_EQUALS = re.compile(r"[=≈] ?$")
_DIGITS = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?|\.\d+")
_OPERATOR_AFTER_UNIT = re.compile(r"(?:[ /]?[A-Za-z]++){0,3} ?[-+*/x=] ?[$(.]*\d")  # "20 boxes x 4"
_LABEL = re.compile(r"([^\W\d]{4,}) #?$")
_CALCULATOR_NOTE = re.compile(r"<<[^<>\n]*>>")


@dataclass(frozen=True)
class StatedNumber:
    """The number that an answer clearly gives as its result, and those that it may mean."""

    text: str
    """The part of the answer that was read."""
    mentions: list[Mention]
    """Every number that the answer may mean as its result."""
    result: Number | None
    """The number that the answer clearly does mean, or None if that is in doubt."""


def read_stated_number(answer: str, question: str = "") -> StatedNumber:
    ending = conclusion(answer)
    reader = _ResultReader(ending.text, question, declared=ending.declared)
    if ending.declared and not reader.mentions:  # "I hope the answer is useful" declares nothing.
        return StatedNumber(reader.text, _ResultReader(answer, question, declared=False).mentions, reader.result())
    result = reader.result()
    if result is None:
        return StatedNumber(reader.text, reader.mentions, None)
    return StatedNumber(reader.text, [mention for mention in reader.mentions if not reader.is_echo(mention)], result)


class _ResultReader:
    """Finds the result among the numbers of one answer, and gives up wherever that would take a guess."""

    def __init__(self, text: str, question: str, *, declared: bool) -> None:
        self.text = without_distractions(_CALCULATOR_NOTE.sub("", text), question).replace("**", "").strip()
        self.question = plain(question)
        self.declared = declared
        self.mentions = [mention for mention in find_mentions(self.text) if not is_denied(self.text, mention.start)]
        self.sentence_ends = [found.end() for found in SENTENCE_END.finditer(self.text)]
        given = find_mentions(self.question)
        self.given_values = {mention.number.value for mention in given}
        self.given_labels = {_labelled(self.question, mention) for mention in given} - {None}

    def result(self) -> Number | None:
        start = self._start_of_result()
        if self._has_loose_end(start):
            return None
        candidates = self._candidates(start)
        if not candidates:
            return zero_in_words(self.text, self.question)
        if len({mention.number.value for mention in candidates}) > 1:
            return None
        chosen = candidates[-1]
        if is_operand_or_bound(self.text, chosen, self.question) or is_asked(self.text, chosen.end):
            return None
        if not asserts(self.text, chosen.start, chosen.end, self.question) or self._has_reservations(chosen):
            return None
        return chosen.number

    def is_echo(self, mention: Mention) -> bool:
        """Whether a number repeats one of the question's together with its label, as in "order 7"."""
        return _labelled(self.text, mention) in self.given_labels

    def _start_of_result(self) -> int:
        """Return where the working ends: 0, unless the last sentence with a number concludes or calculates."""
        if self.declared or not self.mentions:
            return 0
        start = self._start_of_sentence(self.mentions[-1])
        closing_values = {mention.number.value for mention in self.mentions if mention.start >= start}
        computed = [mention for mention in self.mentions if self._is_computed(mention)]
        if computed and self._has_arithmetic() and computed[-1].number.value in closing_values:
            start = max(start, computed[-1].start)
        elif not _CONCLUDES.match(self.text, start):
            return 0
        return start

    def _has_loose_end(self, end: int) -> bool:
        """Whether the working puts forward a new number that it never uses, and that may be the real result."""
        # By their digits, since the 84 of "84/2" is no mention of its own.
        last_uses = {_bare_digits(found[0]): found.start() for found in _DIGITS.finditer(self.text)}
        for mention in self.mentions:
            if mention.start >= end or mention.number.value in self.given_values or not self._is_claimed(mention):
                continue
            if _OPERATOR_AFTER_UNIT.match(self.text, mention.end):
                continue
            digits = _DIGITS.search(mention.number.text)
            if digits and last_uses.get(_bare_digits(digits[0]), 0) < mention.end:
                return True
        return False

    def _candidates(self, start: int) -> list[Mention]:
        mentions = [mention for mention in self.mentions if mention.start >= start and not self.is_echo(mention)]
        if self.declared and mentions:  # Working may follow, as long as it ends in the same number.
            opening = self._start_of_sentence(mentions[0])
            mentions = [mention for mention in mentions if self._start_of_sentence(mention) == opening] + mentions[-1:]
        if any(map(self._is_computed, mentions)):
            mentions = [mention for mention in mentions if not is_operand_or_bound(self.text, mention, self.question)]
        return [mention for mention in mentions if not self._is_repeated(mention)] or mentions

    def _is_repeated(self, mention: Mention) -> bool:
        return mention.number.value in self.given_values and not self._is_claimed(mention)

    def _is_claimed(self, mention: Mention) -> bool:
        """Whether a number is put forward as a result, even if the question has it too."""
        before = self.text[max(0, mention.start - 5) : mention.start]
        if is_operand_or_bound(self.text, mention, self.question):
            return False
        leads = self.declared and mention.start == 0
        return leads or before.endswith(("=", "= ", "≈ ", " is ", " are ", " was ", " or "))

    def _is_computed(self, mention: Mention) -> bool:
        follows_equals = _EQUALS.search(self.text[max(0, mention.start - 2) : mention.start])
        return bool(follows_equals) and not is_operand_or_bound(self.text, mention, self.question)

    def _has_arithmetic(self) -> bool:
        if any("/" in mention.number.text for mention in self.mentions):
            return True
        return any(is_operand_or_bound(self.text, mention, self.question) for mention in self.mentions)

    def _has_reservations(self, chosen: Mention) -> bool:
        """Whether its sentence, or a later one, has words of doubt. "4 more than Bo" and "4, not 5" cast none on 4."""
        text = re.sub(r"\bthan\b|\bnot \W?\d", "", self.text[self._start_of_sentence(chosen) :])
        found = reservations(text, self.question)
        rest_of_sentence = SENTENCE_END.split(self.text[chosen.end :], maxsplit=1)[0]
        if " if " not in rest_of_sentence:  # As in "If she has 3, then ..." and "Ask if you need more."
            found.discard("if")
        return bool(found)

    def _start_of_sentence(self, mention: Mention) -> int:
        index = bisect_left(self.sentence_ends, mention.start + 1)
        return self.sentence_ends[index - 1] if index else 0


def _labelled(text: str, mention: Mention) -> tuple[str, Fraction] | None:
    label = _LABEL.search(text[max(0, mention.start - 30) : mention.start])
    return (label[1].casefold(), mention.number.value) if label else None


def _bare_digits(number: str) -> str:
    """Return a number's digits in a form that is the same for 1,200.50 and 1200.5."""
    digits = number.replace(",", "").lstrip("0")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
