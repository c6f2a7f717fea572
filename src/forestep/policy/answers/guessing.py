"""A best guess at the number that an answer gives, for a vote. A scorer may not guess at an agent's answer."""

import re
from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

from forestep.policy.answers.notation import caseless, plain, typeset
from forestep.policy.answers.numerals import SCALE_WORD, Mention, Number, find_mentions
from forestep.policy.answers.statements import REACH, SENTENCE_END, asserts, conclusion, is_asked

_OPERATOR = r"(?:[+*/^÷]|(?<= )[-x](?= )|\b(?:plus|minus|times|divided by)\b)"
_NOT_A_RESULT_AFTER = caseless(
    rf"(?:[\w)%] ?{_OPERATOR} ?\(?|(?:√|sqrt)[ (]?|[<>≤≥≠]=? ?|\b(?:step|under|over|below|above|up to|out of) )$"
)
_NOT_A_RESULT_BEFORE = caseless(
    rf"\)? ?{_OPERATOR} ?[-(${{.]*\d|\^|\+|-\d| ?\*? ?(?:π|√|\\?pi\b|\\?sqrt)|[xy]\b|[- ](?:third|quarter|fifth)s?\b"
    r"| and a half"
)
_LIMIT = caseless(r"\bat (?:least|most) $")
_ASKS_FOR_LIMIT = caseless(r"\b(?:least|most|minimum|maximum|fewest|needs?|needed)\b")
_ASKS_FOR_SCALE = caseless(rf"\b(?:how many|in) ({SCALE_WORD})s?\b")
_COUNTED = caseless(r"\bhow many (?:different |distinct )?(\w+)")
_RANGE_OR_CHOICE = caseless(r" to |(?: ?[a-z]+){0,2}[ ,.(]+or,? (?:[a-z']+ ){0,4}")
_ANOTHER = caseless(r"(?:,|;|,? and) ?[-$]*\d")
_PRONOUN = caseless(r"\b(?:the(?: \w+)?|this|that|which|each|any|every) $")
_STATED = caseless(r"(?:\b(?:is|are|was|were|be|equals|total of)|[:=≈]) ?(?:(?:about|approximately|exactly|only) )?$")
_ASIDE = caseless(r"\([^()\n]*\)|(?<=[\w,]) (?:because|since)\b.*?(?:\.\s|\n|$)|(?m:^ ?[-*•] .*)")
_BOLD = re.compile(r"\*\*(.+?)\*\*")
_NUMBERING = re.compile(r"(?m)^ ?\d{1,2}[.)] (?=\D)(?=.*\n+ ?\d{1,2}[.)] )|(?<=\n) ?\d{1,2}[.)] (?=\S)")


def guess_number(answer: str, question: str = "") -> Number | None:
    """Return the number that an answer gives as its result, or None if it gives none or several equally."""
    return _Guesser(answer, question).guess()


class _Guesser:
    """Weighs the numbers in one answer against each other."""

    def __init__(self, answer: str, question: str) -> None:
        ending = conclusion(answer)
        self.question = question
        self.declared = ending.declared
        self.markdown = without_distractions(ending.text, question)
        self.text = self.markdown.replace("**", "")
        self.mentions = find_mentions(self.text)
        self.hedged = self._find_hedged()
        self.sentence_ends = [found.start() for found in SENTENCE_END.finditer(self.text)]
        counted = _COUNTED.search(question)
        self.counted_noun = counted[1] if counted else None

    def guess(self) -> Number | None:
        candidates = [mention for mention in self.mentions if mention in self.hedged or self._can_be_result(mention)]
        if not candidates:
            return zero_in_words(self.text, self.question)
        if self.declared:
            opening = self._sentence_of(self.mentions[0])
            candidates = [mention for mention in candidates if self._sentence_of(mention) == opening]
        candidates = self._strongest(candidates)
        values = {mention.number.value for mention in candidates}
        if self.hedged.intersection(candidates) or len(values) != 1:
            return None
        return candidates[0].number

    def _strongest(self, candidates: list[Mention]) -> list[Mention]:
        """Narrow the candidates by each sign of being the result, the strongest sign first."""
        asides = self._positions_in_asides()
        candidates = _prefer(candidates, lambda mention: mention.start not in asides)

        repeated = self._values_repeated_from_question()
        candidates = _prefer(candidates, lambda mention: mention.number.value not in repeated or self._leads(mention))

        bold = self._bold_numbers()
        candidates = _prefer(candidates, lambda mention: mention.number in bold)

        last_sentence = max(map(self._sentence_of, candidates), default=0)
        candidates = _prefer(candidates, lambda mention: self._sentence_of(mention) == last_sentence)

        computed = [mention for mention in candidates if self._is_computed(mention)]
        if computed:
            candidates = [computed[-1]]

        candidates = _prefer(candidates, self._is_stated)
        if not self.hedged.intersection(candidates):
            candidates = _prefer(candidates, self._counts_what_was_asked)
        return candidates

    def _can_be_result(self, mention: Mention) -> bool:
        if is_operand_or_bound(self.text, mention, self.question):
            return False
        if mention.number.text.lower() == "one" and _PRONOUN.search(self._before(mention)):
            return False
        return asserts(self.text, mention.start, mention.end, self.question)

    def _find_hedged(self) -> set[Mention]:
        """Return the numbers at both ends of "4 or 5", "4 to 5" and "between 4 and 5"."""
        hedged = set()
        for first, second in pairwise(self.mentions):
            link = self.text[first.end : second.start]
            if len(link) >= REACH:
                continue
            if _RANGE_OR_CHOICE.fullmatch(link) or self._before(first).lower().endswith("between "):
                hedged |= {first, second}
        return hedged

    def _positions_in_asides(self) -> set[int]:
        positions: set[int] = set()
        for aside in _ASIDE.finditer(self.text):
            positions.update(range(aside.start(), aside.end()))
        return positions

    def _values_repeated_from_question(self) -> set[Fraction]:
        given = {mention.number.value for mention in find_mentions(plain(self.question))}
        computed = {mention.number.value for mention in self.mentions if self._is_computed(mention)}
        return given - computed

    def _bold_numbers(self) -> set[Number]:
        numbers = set()
        for phrase in _BOLD.findall(self.markdown):
            for mention in find_mentions(phrase):
                numbers.add(mention.number)
        return numbers

    def _is_computed(self, mention: Mention) -> bool:
        return self._before(mention).rstrip().endswith(("=", "≈", "equals"))

    def _is_stated(self, mention: Mention) -> bool:
        return bool(_STATED.search(self._before(mention))) or self._leads(mention)

    def _leads(self, mention: Mention) -> bool:
        """Whether a number opens a declared answer, and is not the first of a series."""
        return self.declared and mention.start == 0 and not _ANOTHER.match(self.text, mention.end)

    def _counts_what_was_asked(self, mention: Mention) -> bool:
        if not self.counted_noun:
            return False
        return self.text[mention.end :].lower().startswith(f" {self.counted_noun.lower()}")

    def _sentence_of(self, mention: Mention) -> int:
        return bisect_left(self.sentence_ends, mention.start)

    def _before(self, mention: Mention) -> str:
        return self.text[max(0, mention.start - 30) : mention.start]


def is_operand_or_bound(text: str, mention: Mention, question: str) -> bool:
    """Whether a number is part of a calculation or a limit, as in "3 + 4" or "under 5", so no result."""
    before = text[max(0, mention.start - 30) : mention.start]
    if _NOT_A_RESULT_AFTER.search(before) or _NOT_A_RESULT_BEFORE.match(text, mention.end):
        return True
    return bool(_LIMIT.search(before)) and not _ASKS_FOR_LIMIT.search(question)


def zero_in_words(text: str, question: str) -> Number | None:
    """Return zero if the text says "None." or "There are no orders." in reply to "How many orders?"."""
    counted = _COUNTED.search(question)
    if not counted:
        return None
    text = text.strip()
    found = re.search(rf"^(?:there (?:are|were) )?none\b(?! of)|\bno {counted[1]}\b", text, re.IGNORECASE)
    if not found or is_asked(text, found.end()) or not asserts(text, found.start(), found.end(), question):
        return None
    return Number(found[0], Fraction(0), percent=False, precision=None)


def without_distractions(text: str, question: str) -> str:
    """Remove the numbering of a text's lists, and a scale that the question already gives."""
    text = _NUMBERING.sub("- ", typeset(text))
    if scale := _ASKS_FOR_SCALE.search(question):  # To "How many dozen?", "7 dozen" is 7.
        text = text.replace(f" {scale[1].lower()}", "")
    return text


def _prefer(candidates: list[Mention], test: Callable[[Mention], bool]) -> list[Mention]:
    """Return the candidates that pass the test, or all of them if none does."""
    return list(filter(test, candidates)) or candidates
