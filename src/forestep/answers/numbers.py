"""Finding the number that an answer gives as its result. Nothing here sees the expected answer."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from forestep.answers.statements import REACH, SENTENCE_END, asserts, caseless, conclusion, plain, typeset

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_SCALES = {"dozen": 12, "hundred": 100, "k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALE = "(?a:dozen|hundred|thousand|million|billion)"
_UNIT_WORD = "(?:one|two|three|four|five|six|seven|eight|nine)"
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS.split())})[- ]{_UNIT_WORD}|{'|'.join(_WORDS)})\b"
_CURRENCY = "[$€£¥₹]"
_NUMBER = caseless(
    rf"""(?x)
    (?<![\w^/{{]) (?<!\w[-.:]) (?<!\^-) (?<!\d,(?=\d{{3}}))     # not the tail of a code, a date or a power
    (?P<minus> -{_CURRENCY}? | {_CURRENCY}- | (?:minus|negative)[ ]{_CURRENCY}? )? \+? {_CURRENCY}?
    (?>
        (?:(?P<whole>\d{{1,300}})[ ])? (?P<over>\d{{1,300}})/(?P<under>[1-9]\d{{0,299}})
      | (?P<digits> (?:[1-9]\d{{0,2}}(?:[, ]\d{{3}}){{1,99}}(?!\d) | [1-9]\d{{0,299}} | 0) (?:\.\d{{1,300}})?
                  | \.\d{{1,300}} )
        (?:e(?P<power>[-+]?\d{{1,3}}))? (?P<scale>(?-i:k)\b | [ ]{_SCALE}\b)?
      | (?P<words> (?a: {_BELOW_100} (?:[ ]{_SCALE}\b (?:[ ](?:and[ ])?{_BELOW_100})?){{0,6}} ) )
    )
    (?! \d | [.:/]\d | -\d+-\d | [a-z]*+(?:_|\d\w|[014-9]) )    # nor the head of one; cm2 is a unit
    (?P<percent> [ ]?% | [ ]per[ ]?cent\b )?
    """
)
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
_ASKS_FOR_SCALE = caseless(rf"\b(?:how many|in) ({_SCALE})s?\b")
_COUNTED = caseless(r"\bhow many (?:different |distinct )?(\w+)")
_RANGE_OR_CHOICE = caseless(r" to |(?: ?[a-z]+){0,2}[ ,.(]+or,? (?:[a-z']+ ){0,4}")
_ANOTHER = caseless(r"(?:,|;|,? and) ?[-$]*\d")
_PRONOUN = caseless(r"\b(?:the(?: \w+)?|this|that|which|each|any|every) $")
_STATED = caseless(r"(?:\b(?:is|are|was|were|be|equals|total of)|[:=≈]) ?(?:(?:about|approximately|exactly|only) )?$")
_ASIDE = caseless(r"\([^()\n]*\)|(?<=[\w,]) (?:because|since)\b.*?(?:\.\s|\n|$)|(?m:^ ?[-*•] .*)")
_BOLD = re.compile(r"\*\*(.+?)\*\*")
_NUMBERING = re.compile(r"(?m)^ ?\d{1,2}[.)] (?=\D)(?=.*\n+ ?\d{1,2}[.)] )|(?<=\n) ?\d{1,2}[.)] (?=\S)")


@dataclass(frozen=True)
class Number:
    text: str
    value: Fraction
    """As written: 50 for "50%"."""
    percent: bool
    step: Fraction | None
    """The place of a decimal's last digit. Whole numbers and fractions are exact, and have none."""


def as_number(text: str) -> Number | None:
    """The number that the whole text is, if it is one. Codes such as 0044, dates and versions are not."""
    found = _NUMBER.fullmatch(re.sub(rf"(?<=\d) ?{_CURRENCY}$", "", plain(text).removesuffix(".")))
    return _number(found) if found else None


def read_number(answer: str, question: str = "") -> Number | None:
    """The one number that an answer gives as its result. None if it gives none, or several with equal claim."""
    ending = conclusion(answer)
    marked = _NUMBERING.sub("- ", typeset(ending.text))
    if unit := _ASKS_FOR_SCALE.search(question):  # To "How many dozen?", "7 dozen" is 7.
        marked = marked.replace(f" {unit[1].lower()}", "")
    text = marked.replace("**", "")
    mentions = list(_NUMBER.finditer(text))
    numbers = {mention: _number(mention) for mention in mentions}
    given = {_number(mention).value for mention in _NUMBER.finditer(plain(question))}
    bold = {_number(mention) for phrase in _BOLD.findall(marked) for mention in _NUMBER.finditer(phrase)}
    aside = {place for found in _ASIDE.finditer(text) for place in range(*found.span())}
    sentence_ends = [found.start() for found in SENTENCE_END.finditer(text)]
    hedged = set(_hedged(mentions))

    def sentence(mention: re.Match[str]) -> int:
        return bisect_left(sentence_ends, mention.start())

    def computed(mention: re.Match[str]) -> bool:
        return _before(mention).rstrip().endswith(("=", "≈", "equals"))

    def declared(mention: re.Match[str]) -> bool:
        return ending.declared and not mention.start() and not _ANOTHER.match(text, mention.end())

    def prefer(test: Callable[[re.Match[str]], object]) -> None:
        candidates[:] = [mention for mention in candidates if test(mention)] or candidates

    repeated = given - {numbers[mention].value for mention in mentions if computed(mention)}
    candidates = [mention for mention in mentions if mention in hedged or _can_be_result(mention, question)]
    counted = _COUNTED.search(question)
    if not candidates:
        return _none_of(counted[1], text, question) if counted else None
    if ending.declared:
        opening = sentence(mentions[0])
        candidates = [mention for mention in candidates if sentence(mention) == opening]
    # Each preference narrows the field unless it would empty it. The strongest comes first.
    prefer(lambda mention: mention.start() not in aside)
    prefer(lambda mention: numbers[mention].value not in repeated or declared(mention))
    prefer(lambda mention: numbers[mention] in bold)
    last = max(map(sentence, candidates), default=0)
    prefer(lambda mention: sentence(mention) == last)
    if results := [mention for mention in candidates if computed(mention)]:
        candidates = results[-1:]
    prefer(lambda mention: _STATED.search(_before(mention)) or declared(mention))
    if counted and not hedged.intersection(candidates):
        prefer(lambda mention: text[mention.end() :].lower().startswith(f" {counted[1].lower()}"))
    if hedged.intersection(candidates) or len({numbers[mention].value for mention in candidates}) != 1:
        return None
    return numbers[candidates[0]]


def _none_of(things: str, text: str, question: str) -> Number | None:
    """Zero, from "None." or "There are no orders."."""
    found = re.search(rf"^(?:there (?:are|were) )?none\b(?! of)|\bno {things}\b", text.strip(), re.IGNORECASE)
    if not found or not asserts(found.string, *found.span(), question):
        return None
    return Number(found[0], Fraction(0), percent=False, step=None)


def _before(mention: re.Match[str]) -> str:
    return mention.string[max(0, mention.start() - 30) : mention.start()]


def _can_be_result(mention: re.Match[str], question: str) -> bool:
    """False for an operand, a bound, the pronoun "one" and a number that is denied."""
    text, before = mention.string, _before(mention)
    return not (
        _NOT_A_RESULT_AFTER.search(before)
        or _NOT_A_RESULT_BEFORE.match(text, mention.end())
        or (_LIMIT.search(before) and not _ASKS_FOR_LIMIT.search(question))
        or (mention[0].lower() == "one" and _PRONOUN.search(before))
        or not asserts(text, *mention.span(), question)
    )


def _hedged(mentions: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    """Both ends of "4 or 5", "4 to 5" and "between 4 and 5"."""
    for first, second in pairwise(mentions):
        link = first.string[first.end() : second.start()]
        if len(link) < REACH and (_RANGE_OR_CHOICE.fullmatch(link) or _before(first).lower().endswith("between ")):
            yield from (first, second)


def _number(found: re.Match[str]) -> Number:
    step = None
    if digits := found["digits"]:
        scale = Fraction(10) ** int(found["power"] or 0) * _SCALES.get((found["scale"] or "").strip().casefold(), 1)
        value = Fraction(Decimal(digits.replace(",", "").replace(" ", ""))) * scale
        if places := len(digits.partition(".")[2]):
            step = scale / 10**places
    elif found["words"]:
        value = Fraction(_spelled(found["words"]))
    else:
        value = int(found["whole"] or 0) + Fraction(int(found["over"]), int(found["under"]))
    return Number(found[0], -value if found["minus"] else value, bool(found["percent"]), step)


def _spelled(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.casefold()):
        scale = _SCALES.get(word, 1)
        group = (group + _WORDS.get(word, 0)) * scale
        if scale >= 1000:
            total, group = total + group, 0
    return total + group
